"""What can take the middle of the window."""

from typing import TYPE_CHECKING

from dev3d_desktop.lazy import modules_on_demand

if TYPE_CHECKING:
    from dev3d_desktop.ui.pages import activity, costs, review

    __all__ = ["activity", "costs", "review"]
else:
    __getattr__ = modules_on_demand(__name__)
