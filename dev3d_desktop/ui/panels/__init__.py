"""What stands around the office."""

from typing import TYPE_CHECKING

from dev3d_desktop.lazy import modules_on_demand

if TYPE_CHECKING:
    from dev3d_desktop.ui.panels import person, thread

    __all__ = ["person", "thread"]
else:
    __getattr__ = modules_on_demand(__name__)
