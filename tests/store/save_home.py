"""Saves a home folder as this version writes it, for later versions to prove that they open it whole.

    python -m tests.store.save_home

`save_stopped_runs` saves another, with a run paused at each kind of turn.
A saved home of a released version is never replaced.
"""

import os
import subprocess
import sys
import tarfile
from pathlib import Path

from dev3d_desktop.domain.settings import FloorSettings
from dev3d_desktop.store.event_log import FORMAT
from tests.support.model_server import call, say
from tests.support.studio import DONE, FIX, Studio, company

HOMES = Path(__file__).with_name("homes")
PLACE = Path("/srv")
"""Mounted privately, so that the saved paths say nothing of the machine."""


def fill(home):
    with Studio(home, PLACE / "calc") as studio:
        studio.offer(coder='tier = "strong"\ninput_price = 1\noutput_price = 2')

        async def set_up(engine):
            floor = await engine.floors.open(studio.project)
            await engine.floors.save_settings(floor, FloorSettings(budget_usd=3, posture="cheap"))
            await engine.floors.save_company(floor, floor.company)
            await engine.floors.save_pipeline(floor, floor.pipelines["solo"].model_copy(update={"id": "mine"}))
            await engine.extensions.trust_skills(floor, True)
            await engine.extensions.memory.add(floor, "Sums are whole numbers.")

        studio.engine(set_up)
        studio.change("apply", studio.run(company(), pipeline="product-build", check="grep -q + calc.py"))
        note = call("write_file", path="note.txt", content="kept\n")
        studio.run([note, call("ask_user", question="Anything else?"), FIX, DONE], "Write a note.", check="true")
        studio.script([say("Hello.")])
        studio.ask("Hi")


if __name__ == "__main__":
    if "--inside" not in sys.argv:
        private = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", PLACE]
        sys.exit(subprocess.run([*private, sys.executable, "-m", __spec__.name, "--inside"]).returncode)
    os.environ.update(DEV3D_HOME=str(PLACE / "home"), DEV3D_SKILLS=str(PLACE / "none"))
    (PLACE / "home").mkdir()
    fill(PLACE / "home")
    HOMES.mkdir(exist_ok=True)
    with tarfile.open(HOMES / f"format-{FORMAT}.tar.gz", "w:gz") as archive:
        archive.add(PLACE / "home", ".")
