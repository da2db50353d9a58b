import pytest

from dev3d_desktop.ui.office.view import OfficeView
from tests.office.staging import Stage


@pytest.fixture
def live_view(qtbot):
    """A real window that paces its own frames."""
    view = OfficeView()
    qtbot.addWidget(view)
    view.resize(700, 480)
    with qtbot.waitSignal(view.first_frame, timeout=60_000):
        view.show()
    assert view.canvas.renderer, view.fault
    return view


@pytest.fixture
def view(live_view):
    """The same, with time moving only when the test says so."""
    live_view.pacer.stop()
    return live_view


@pytest.fixture
def stage(view):
    stage = Stage(13, view)
    stage.wait(0.3)
    return stage
