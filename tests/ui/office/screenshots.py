"""Saves pictures of the office in each state and theme: python -m tests.ui.office.screenshots FOLDER"""

import argparse
import os
from pathlib import Path

from tests.office.staging import SCENES, Stage
from tests.support.display import virtual_display


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", type=int, nargs=2, default=(1280, 720))
    parser.add_argument("--scale", default="1")
    parser.add_argument("--people", type=int, default=13)
    parser.add_argument("--scenes", nargs="+", choices=SCENES, default=list(SCENES))
    parser.add_argument("--themes", nargs="+", choices=("light", "dark"), default=("light", "dark"))
    options = parser.parse_args()
    os.environ["QT_SCALE_FACTOR"] = options.scale
    options.folder.mkdir(parents=True, exist_ok=True)
    with virtual_display():
        from PySide6.QtTest import QTest

        from dev3d_desktop.ui.application import create_application
        from dev3d_desktop.ui.office.view import OfficeView

        application = create_application()
        view = OfficeView()
        view.resize(*options.size)
        view.show()
        QTest.qWaitForWindowExposed(view)
        view.pacer.stop()
        for name in options.scenes:
            view.set_floors([], 0)
            view.select("")
            SCENES[name](Stage(options.people, view))
            for theme in options.themes:
                view.set_dark(theme == "dark")
                view.advance(0)
                QTest.qWait(100)
                path = options.folder / f"{name}-{theme}-{options.size[0]}x{options.size[1]}@{options.scale}.png"
                application.primaryScreen().grabWindow(view.winId()).save(str(path))
                print(path)


if __name__ == "__main__":
    main()
