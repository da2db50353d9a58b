"""Windows that open over the main one."""

from typing import TYPE_CHECKING

from dev3d_desktop.lazy import modules_on_demand

if TYPE_CHECKING:
    from dev3d_desktop.ui.dialogs import extensions, jump, models, people, pipelines, providers, route, runs, settings

    __all__ = ["extensions", "jump", "models", "people", "pipelines", "providers", "route", "runs", "settings"]
else:
    __getattr__ = modules_on_demand(__name__)
