"""Every page and dialog at the smallest size that is promised."""

import asyncio

import pytest
from PySide6.QtWidgets import QLineEdit, QWidget

from dev3d_desktop.ui.kit.theme import DARK, LIGHT
from dev3d_desktop.ui.kit.widgets import label
from tests.support.model_server import ModelServer
from tests.ui.window.looks import faults_in
from tests.ui.window.tour import MODELS, PRICES, empty_tour, full_tour

SIZE = (1280, 720)


@pytest.fixture
def faults():
    return {}


@pytest.fixture
def look(faults):
    async def note_faults(name, window):
        for _ in range(40):  # a layout takes a few turns of the loop to settle
            await asyncio.sleep(0.2)
            faults[name] = [
                *faults_in(window),
                *["too large"] * (window.width() > SIZE[0] or window.height() > SIZE[1]),
            ]
            if not faults[name]:
                del faults[name]
                return

    return note_faults


@pytest.fixture
def long_named_models(home, script):
    with ModelServer(script, MODELS) as server:
        yield server.configure(home, PRICES)


async def test_with_nothing_to_show(look, faults):
    await empty_tour(SIZE, look)
    assert not faults


@pytest.mark.timeout(400)
async def test_full_of_long_names_and_markup(project, script, long_named_models, look, faults):
    await full_tour(SIZE, look, project, script)
    assert not faults


def test_a_clipped_label_and_a_nameless_box_are_faults():
    window, cut = QWidget(), label("Far too long for its place")
    cut.setParent(window)
    cut.resize(20, 20)
    QLineEdit(window)
    window.resize(400, 100)
    window.show()
    assert [fault.split()[-1] for fault in faults_in(window)] == ["clipped", "name"]
    window.close()


@pytest.mark.parametrize("theme", [LIGHT, DARK])
def test_text_has_the_contrast_that_wcag_asks_for(theme):
    def luminance(colour):
        channels = [each / 255 for each in bytes.fromhex(colour[1:])]
        linear = [each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in channels]
        return 0.05 + sum(share * each for share, each in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    grounds = (
        theme.background,
        theme.panel,
        theme.raised,
        theme.tint,
        theme.good_tint,
        theme.warn_tint,
        theme.bad_tint,
    )
    inks = (theme.text, theme.faint, theme.link, theme.good, theme.warn, theme.bad)
    pairs = [("#ffffff", theme.button), *((ink, ground) for ink in inks for ground in grounds)]
    assert not [pair for pair in pairs if max(map(luminance, pair)) / min(map(luminance, pair)) < 4.5]
