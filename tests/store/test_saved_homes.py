"""What users stored with any version opens, whole, in this one."""

import json
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from dev3d_desktop.domain.narration import outcome_word
from dev3d_desktop.home import Home
from dev3d_desktop.store.floors import FloorFiles
from tests.store.save_home import HOMES, PLACE
from tests.support.studio import BUGGY, DEV3D, DONE, FIX, FIXED, TEST, write


@pytest.mark.parametrize("saved", sorted(HOMES.glob("format-?.tar.gz")), ids=lambda path: path.name)
def test_a_saved_home_opens_whole(studio, saved):
    with tarfile.open(saved) as archive:
        archive.extractall(studio.home, filter="data")
    project = Path(PLACE / "calc")
    floor = FloorFiles(Home.locate().floor_config(project)).load(project, demo=False)
    assert (floor.settings.budget_usd, floor.posture, len(floor.company.roles)) == (3, "cheap", 13)
    assert "mine" in floor.pipelines

    async def look(engine):
        assert engine.models.settings.models["box/coder"].tier == "strong"
        paused, done = [await engine.runs.state(each.id) for each in await engine.runs.history(floor)]
        assert (done.verified, done.last_move, len(done.turns)) == (True, "applied", 20)
        assert outcome_word(done.status, done.result) == ("check passed" if "format-1" in saved.name else "verified")
        assert [each.subject for each in paused.waiting.values()] == ["Anything else?"]
        assert b"+    return a + b" in await engine.changes.patch(done.id)
        assert b"+kept" in await engine.changes.patch(paused.id)
        thread = await engine.threads.state(engine.threads.id_of(floor, "ceo"))
        assert thread.result.summary == "Hello."
        spent = sum(charge.usd for charge in await engine.insights.charges(floor))
        assert spent == pytest.approx(done.spent_usd + paused.spent_usd + thread.spent_usd)
        assert (await engine.floors.state(floor)).people["ceo"].turns == 4
        assert [fact.text for fact in await engine.extensions.memory.facts(floor)] == ["Sums are whole numbers."]
        assert (await engine.extensions.overview(floor)).floor.trust_skills

    studio.engine(look)


def at_the_saved_place(saved, folder):
    """Unpacks a home, and gives the start of a command that sees it, and its project, where they were saved."""
    with tarfile.open(saved) as archive:
        archive.extractall(folder / "home", filter="data")
    return ["bwrap", "--dev-bind", "/", "/", "--bind", folder, PLACE, "--setenv", "DEV3D_HOME", PLACE / "home"]


@pytest.mark.parametrize("saved", sorted(HOMES.glob("format-?.tar.gz")), ids=lambda path: path.name)
def test_a_saved_homes_run_is_resumed_and_applied_and_its_thread_goes_on(studio, tmp_path, saved):
    there = at_the_saved_place(saved, tmp_path)
    write(tmp_path / "calc", {"calc.py": FIXED, "test_calc.py": TEST})
    studio.server.configure(tmp_path / "home")

    def dev3d(*arguments):
        return subprocess.check_output([*there, "--chdir", PLACE / "calc", DEV3D, *arguments], text=True)

    paused, applied = [json.loads(line)["run_id"] for line in dev3d("runs", "--json").splitlines()]
    studio.script([FIX, DONE])
    dev3d("resume", paused, "--answer", "Nothing else")
    first = studio.server.requests[0]
    assert ("note.txt" in first.text, first.last) == (True, "Nothing else")
    dev3d("apply", paused)
    dev3d("undo", applied)
    assert [(tmp_path / "calc" / name).read_text() for name in ("note.txt", "calc.py")] == ["kept\n", BUGGY]
    studio.script([DONE])
    dev3d("ask", "ceo", "Again")
    assert "Hello." in studio.server.requests[0].text


@pytest.mark.timeout(600)
@pytest.mark.parametrize("saved", sorted(HOMES.glob("*-stopped.tar.xz")), ids=lambda path: path.name)
def test_runs_paused_at_every_turn_go_on_from_their_saved_work(tmp_path, saved):
    resume_all = [sys.executable, "-m", "tests.store.save_stopped_runs", "--resume"]
    done = subprocess.run([*at_the_saved_place(saved, tmp_path), *resume_all], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) > 30
