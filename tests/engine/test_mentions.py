"""An @path in a brief is attached, or the user is told why not."""

import pytest

from dev3d_desktop.engine.turn.mentions import MAX_MENTIONS, mentions_in
from tests.support.model_server import call
from tests.support.studio import DONE, FIX, FIXED, NOTE, company, of_type

FILES = ["src/App.vue", "src/calc.py", "Makefile"]


def warnings_of(state):
    return [event.text for event in of_type(state, "run.warned")]


def test_mentions_go_first_into_the_context(studio):
    studio.write({"docs/a b.md": "spaced\n", ".env": "KEY=hunter2hunter2"})
    state = studio.run(brief='Fix @calc.py:2, see @docs and @"docs/a b.md", not @.env or me@example.org')
    prompt = studio.server.requests[0].prompt
    assert prompt.startswith("## The file calc.py\ndef add")
    assert "## The folder docs\ndocs/a b.md" in prompt
    assert "spaced" in prompt
    assert "hunter2" not in prompt
    assert warnings_of(state) == ["@.env may hold secrets, so it was not attached."]


def test_an_unknown_path_is_warned_of_once(studio):
    state = studio.run([call("ask_user", question="Which?"), FIX, DONE], brief="Fix add in @calk.py.")
    assert studio.go_on(state, answer="calc.py").verified
    assert studio.cli("show", state.id).stdout.count("@calk.py was not attached") == 1


def test_a_follow_up_attaches_files_as_the_run_left_them_and_is_warned_of_each_time(studio):
    state = studio.run([NOTE, FIX, DONE], brief="Fix add, and write @note.py.")
    for _ in range(2):
        studio.script(lambda _: DONE)
        state = studio.go_on(state, "follow_up", "Check @note.py and @calc.py against @spec.md")
        said = studio.server.requests[0]["messages"][-1]["content"]
        assert "## The file note.py\nx = 1" in said
        assert f"## The file calc.py\n{FIXED}" in said
    assert [each.split()[0] for each in warnings_of(state)] == ["@note.py", "@spec.md", "@spec.md"]


def test_a_follow_up_question_attaches_files(studio):
    state = studio.run(company(), brief="What does add do?", pipeline="quick-answer")
    studio.go_on(state, "follow_up", "And @test_calc.py?")
    assert "## The file test_calc.py\nimport unittest" in studio.server.requests[-1].text


@pytest.mark.parametrize(
    "typed", ["calk.py", "notes.md", "Ap.vue", "src/utils", "src\\gone", "./run", "lib/", '"a b.txt"']
)
def test_what_looks_like_a_path_is_warned_of(typed):
    assert len(mentions_in(f"See @{typed}, please.", FILES).warnings) == 1


def test_decorators_addresses_packages_and_names_are_not_paths():
    text = """Ask @sam, @org/team or me@example.py about @types/node and @example.com @ noon:
    @property @pytest.fixture @app.get("/src/a.py") @media @@ -1 +1 @@"""
    mentions = mentions_in(text, FILES)
    assert (mentions.found, mentions.warnings) == ({}, [])


def test_only_real_paths_count_towards_the_limit_and_the_rest_are_named():
    files = [f"{n}.py" for n in range(MAX_MENTIONS + 1)]
    mentions = mentions_in(" ".join(f"@name{file[:-3]} @{file}" for file in files), files)
    assert list(mentions.found) == files[:-1]
    assert mentions.warnings == ["Only the first 20 @paths were attached, which leaves out 20.py."]
