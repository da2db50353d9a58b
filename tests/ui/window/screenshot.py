"""Saves a picture of the window in the middle of the demo's debate."""

import argparse
import os
import tempfile
from pathlib import Path

from dev3d_desktop.ui.application import create_application
from dev3d_desktop.ui.loop import run_on_qt_loop
from tests.support.display import virtual_display
from tests.ui.window.user import at_the_window

SPEECHES = 4


async def photograph(file):
    async with at_the_window(demo=True, size=(1600, 900), still=False) as user:
        view = user.interior.office.view
        await user.sees(lambda: user.bench.run and len(user.bench.run.spoken) >= SPEECHES)
        view.pacer.stop()
        # No await from here on, so the run holds still while everyone reaches their seat.
        for _ in range(12):
            view.advance(0.1)
        assert not view.scene.view_is_moving
        user.bench.changed.emit()
        view.setFocus()
        assert user.window.grab().save(str(file))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--theme", choices=("light", "dark"), default="light")
    options = parser.parse_args()
    options.file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as home, virtual_display():
        Path(home, "config.toml").write_text(f'discover = false\ntheme = "{options.theme}"\n')
        os.environ.update(DEV3D_HOME=home, DEV3D_DEMO_PACE="1")
        create_application().setQuitOnLastWindowClosed(False)
        run_on_qt_loop(photograph(options.file))


if __name__ == "__main__":
    main()
