"""Facts reach the turns that they concern, on their own floor."""

import json

import pytest

from dev3d_desktop.domain.errors import UserError
from tests.extensions.samples import on_floor
from tests.support.model_server import say
from tests.support.studio import DONE, FIX

ROUNDING = "Amounts are rounded half to even."


def remember(studio, text, **options):
    return on_floor(studio, lambda engine, floor: engine.extensions.memory.add(floor, text, **options))


def first_prompt(studio, brief):
    studio.run([FIX, DONE], brief)
    return studio.server.requests[0].prompt


def test_a_turn_gets_matching_and_standing_facts_only(studio):
    remember(studio, ROUNDING, kind="decision")
    remember(studio, "The staging server is slow.")
    remember(studio, "Indent with tabs.", always=True)
    prompt = first_prompt(studio, 'Fix the rounding "NEAR( AND * in add.')
    assert f"- Convention: Indent with tabs.\n- Decision: {ROUNDING}\n" in prompt
    assert "staging" not in prompt


def test_facts_that_do_not_fit_are_counted(studio):
    studio.offer(coder="context = 4096")

    async def fill(engine, floor):
        for number in range(60):
            await engine.extensions.memory.add(floor, f"Rule {number}: {'be careful ' * 20}.", always=True)

    on_floor(studio, fill)
    prompt = first_prompt(studio, "Fix add.")
    assert f"[{60 - prompt.count('- Convention')} more left out" in prompt


def test_facts_are_listed_edited_and_deleted_on_their_own_floor(studio, tmp_path):
    def listed(*options):
        return [fact["text"] for fact in json.loads(studio.cli("memory", "--json", *options).stdout)]

    (other := tmp_path / "other").mkdir()
    assert studio.cli("memory", "add", ROUNDING).returncode == 0
    assert listed("--project", str(other)) == []
    assert "no fact 1" in studio.cli("memory", "delete", "1", cwd=other).stderr
    studio.cli("memory", "edit", "1", "Dates are in UTC.")
    assert (listed("--search", "date"), listed("--search", "rounding")) == (["Dates are in UTC."], [])
    studio.cli("memory", "delete", "1")
    assert listed() == []


def test_a_runs_words_are_remembered_only_once_accepted(studio):
    state = studio.run([FIX, say(f"Done. I corrected the sign in calc.py. {ROUNDING}")])
    assert ROUNDING not in first_prompt(studio, "Fix the rounding.")
    assert f"2  {ROUNDING}" in studio.cli("memory", "from", state.id).stdout
    assert studio.cli("memory", "from", state.id, "2").returncode == 0
    assert ROUNDING in first_prompt(studio, "Fix the rounding.")


@pytest.mark.parametrize(("text", "named"), [(" \n", "empty"), ("x" * 401, "400"), (ROUNDING.upper(), "already")])
def test_an_unusable_fact_is_refused(studio, text, named):
    remember(studio, ROUNDING)
    with pytest.raises(UserError, match=named):
        remember(studio, text)
