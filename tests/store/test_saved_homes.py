"""What users stored with any version opens, whole, in this one."""

import tarfile
from pathlib import Path

import pytest

from dev3d_desktop.home import Home
from dev3d_desktop.store.floors import FloorFiles
from tests.store.save_home import HOMES, PLACE


@pytest.mark.parametrize("saved", sorted(HOMES.iterdir()), ids=lambda path: path.name)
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
        assert [each.subject for each in paused.waiting.values()] == ["Anything else?"]
        assert b"+    return a + b" in await engine.changes.patch(done.id)
        assert b"+kept" in await engine.changes.patch(paused.id)
        thread = await engine.runs.state(engine.threads.id_of(floor, "ceo"))
        assert thread.result.summary == "Hello."
        spent = sum(charge.usd for charge in await engine.insights.charges(floor))
        assert spent == pytest.approx(done.spent_usd + paused.spent_usd + thread.spent_usd)
        assert (await engine.floors.state(floor)).people["ceo"].turns == 4
        assert [fact.text for fact in await engine.extensions.memory.facts(floor)] == ["Sums are whole numbers."]
        assert (await engine.extensions.overview(floor)).floor.trust_skills

    studio.engine(look)
