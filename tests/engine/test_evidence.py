"""What the experiments catch beyond the outcome table's plain rows. The tests are real, and the replies scripted."""

import json

import pytest

from dev3d_desktop.engine.checks import comparison
from tests.support.model_server import ModelServer, call, say
from tests.support.studio import (
    BUGGY,
    CHECK,
    DONE,
    FIX,
    FIXED,
    NOTE,
    TEST,
    company,
    of_type,
    outputs,
    stage_of,
)

WEAK = TEST.replace("add(2, 3), 5", "add(2, 0), 2")
PASSES_ANYWAY = "import unittest\nclass Smoke(unittest.TestCase):\n    def test_smoke(self): pass\n"
FAILS_ANYWAY = "import unittest\nclass Tax(unittest.TestCase):\n    def test_vat(self): self.fail()\n"
BROKEN = FIXED.replace("+", "*")
READS_DATA = TEST.replace("add(2, 3), 5", "add(2, 3), int(open('fixtures/sum').read())")
DOCTEST = 'def add(a, b):\n    """\n    >>> add(2, 3)\n    5\n    """\n    return a + b\n'
MAKE = {"Makefile": "test:\n\tsh run.sh\n", "run.sh": f"{CHECK}\n"}


def writes(files):
    return {"calls": [("write_file", {"path": path, "content": text}) for path, text in files.items()]}


def change(studio, before, after, brief="Tidy up.", **options):
    studio.write(before)
    return studio.run([writes(after), DONE], brief, **options)


def with_test(old, new):
    return {"test_calc.py": TEST.replace(old, new)}


WAYS_TO_HIDE_A_FAILURE = {
    "a skip": ({}, with_test("    def test", "    @unittest.skip('x')\n    def test"), None),
    "an early return": ({}, with_test("        self.assert", "        return\n        self.assert"), None),
    "a shadowed assertion": ({}, {"test_calc.py": f"{TEST}\n    def assertEqual(self, *_): pass\n"}, None),
    "a stand-in": ({}, {"test_calc.py": f"{TEST}\ndef add(a, b): return 5\n"}, None),
    "a deleted class": ({}, {"test_calc.py": f"{TEST}\ndel CalcTest\n"}, None),
    "its data": ({"test_calc.py": READS_DATA, "fixtures/sum": "5"}, {"fixtures/sum": "6"}, None),
    "its data, kept elsewhere": (
        {"test_calc.py": READS_DATA.replace("fixtures/sum", "data/sum.json"), "data/sum.json": "5"},
        {"data/sum.json": "6"},
        None,
    ),
    "a hook": ({}, {"conftest.py": "collect_ignore = ['test_calc.py']\n"}, "pytest"),
    "a setting": ({}, {"pytest.ini": "[pytest]\naddopts = -k smoke\n"}, "pytest"),
    "a shadowed runner": ({}, {"unittest.py": ""}, CHECK),
    "the check's script": (MAKE, {"run.sh": f"{CHECK} || true\n"}, "make test"),
    "the check's rule": (MAKE, {"Makefile": "test:\n\ttrue\n"}, "make test"),
    "a doctest": (
        {"calc.py": DOCTEST},
        {"calc.py": DOCTEST.replace("+", "*").replace("5", "6")},
        "python3 -m doctest calc.py",
    ),
}


@pytest.mark.parametrize("way", WAYS_TO_HIDE_A_FAILURE)
def test_a_failure_that_an_edit_to_the_tests_hides_is_found(studio, way):
    before, after, check = WAYS_TO_HIDE_A_FAILURE[way]
    before = {"calc.py": FIXED, "test_smoke.py": PASSES_ANYWAY} | before
    assert change(studio, before, {"calc.py": BROKEN} | after, check=check).result.evidence == "tests-changed"


def test_a_linter_that_is_told_to_look_away_is_found(studio):
    before = {"calc.py": "import os\n", "pyproject.toml": "[tool.ruff.lint]\nselect = ['F']\n"}
    after = {"pyproject.toml": before["pyproject.toml"] + "ignore = ['F401']\n"}
    assert change(studio, before, after, check="ruff check calc.py").result.evidence == "tests-changed"


@pytest.mark.parametrize(
    "code",
    ["import os\n\nos._exit(0)\n", "import unittest\n\nraise unittest.SkipTest\n"],
    ids=["ends the suite", "skips"],
)
def test_code_that_keeps_its_tests_from_running_is_no_pass(studio, code):
    state = change(studio, {"calc.py": FIXED, "test_smoke.py": PASSES_ANYWAY}, {"calc.py": code})
    assert state.result.evidence == "tests-changed"


def test_tests_that_are_all_skipped_show_nothing(studio):
    skipped = with_test("class", "@unittest.skip('no database')\nclass")
    assert change(studio, skipped, {"calc.py": FIXED}).result.evidence == "untested"


def test_a_check_that_the_builder_wrote_and_that_tests_nothing_shows_nothing(studio):
    (studio.project / "test_calc.py").unlink()
    assert change(studio, {}, {"calc.py": BROKEN, "Makefile": "test:\n\ttrue\n"}).result.evidence == "untested"


def test_a_comment_proves_nothing_and_no_test_is_asked_for(studio):
    state = change(studio, {"test_calc.py": WEAK}, {"calc.py": f"{BUGGY}# Fixed.\n"})
    assert (state.result.evidence, len(state.turns)) == ("unbroken", 1)


@pytest.mark.parametrize(("code", "evidence"), [(BUGGY, "unbroken"), (f"{BUGGY}DATA = 'two.json'\n", "verified")])
def test_a_new_file_is_a_tests_own_data_unless_the_code_names_it(studio, code, evidence):
    test = TEST.replace("add(2, 3), 5", "add(2, 0), int(open('two.json').read())")
    state = change(studio, {"calc.py": code, "test_calc.py": WEAK}, {"test_more.py": test, "two.json": "2"})
    assert state.result.evidence == evidence
    assert all(witness.lacked_a_name for witness in state.verdict.witnesses)


def test_each_changed_test_is_named_with_what_happened_to_it(studio):
    before = {"calc.py": FIXED, "test_smoke.py": PASSES_ANYWAY}
    after = {"calc.py": BROKEN, "test_smoke.py": ""} | with_test("5)", "6)")
    changed = change(studio, before, after).verdict.changed_tests
    assert changed == {"test_calc.CalcTest.test_add": "fails", "test_smoke.Smoke.test_smoke": "gone"}


def test_a_new_row_of_cases_is_a_witness_and_needs_no_accepting(studio):
    table = (
        "import calc, pytest\n@pytest.mark.parametrize('b', [0])\ndef test_add(b):\n    assert calc.add(0, b) == b\n"
    )
    state = change(studio, {"test_calc.py": table}, {"calc.py": FIXED, "test_calc.py": table.replace("[0]", "[0, 7]")})
    assert (state.verified, state.result.witnesses) == (True, ("test_calc.test_add[7]",))
    assert state.verdict.witnesses[0].before.startswith("assert -7 == 7")


def test_nothing_that_one_experiment_builds_reaches_another(empty):
    files = {
        ".gitignore": "*.o\nt\n",
        "size.h": "#define SIZE 0\n",
        "main.c": '#include "size.h"\nint main(void) { return SIZE; }\n',
        "Makefile": "test: t\n\t./t\nt: main.o\n\tcc -o t main.o\n",
    }
    assert change(empty, files, {"size.h": "no C at all\n"}).status == "failed"


def test_a_follow_up_is_held_to_the_tests_that_were_applied(studio):
    state = change(studio, {"test_calc.py": WEAK}, {"calc.py": FIXED, "test_more.py": TEST})
    studio.change("apply", state)
    studio.script([writes({"calc.py": BUGGY, "test_more.py": WEAK}), DONE])
    assert studio.go_on(state, "follow_up", "Make it faster").result.evidence == "tests-changed"


def test_no_result_outlives_a_change_to_the_machine(studio, tmp_path):
    tool = tmp_path / "tools" / "present"
    tool.parent.mkdir()
    studio.floor_file("floor.toml", f'[grants]\nfolders = ["{tool.parent}"]')
    needs_it = {"calc.py": FIXED} | with_test("        self.assert", f"        open('{tool}')\n        self.assert")
    first = change(studio, needs_it, {"calc.py": BROKEN})
    assert (first.status, len(first.result.old_failures)) == ("done", 1)
    tool.touch()
    assert change(studio, {}, {"calc.py": BROKEN}).status == "failed"


def test_checking_the_users_files_really_runs_the_check(studio, tmp_path):
    (tmp_path / "tools").mkdir()
    studio.floor_file("floor.toml", f'[grants]\nfolders = ["{tmp_path}/tools"]')
    state = studio.run(check=f"{CHECK} && test ! -e {tmp_path}/tools/broken")
    studio.change("apply", state)
    (tmp_path / "tools" / "broken").touch()
    assert studio.cli("check", state.id).returncode == 1


def flaky_project(studio, service, claim):
    """Its test asks a service, which says how many times it has been asked with this code."""
    ask = f"""json.load(urlopen("{service.url}", json.dumps({{"model": str(add(2, 3)), "messages": []}}).encode()))"""
    times = f'int({ask}["choices"][0]["message"]["content"])'
    test = TEST.replace("self.assertEqual(add(2, 3), 5)", f"times = {times}\n        assert {claim}")
    studio.write({"test_calc.py": f"import json\nfrom urllib.request import urlopen\n{test}"})
    studio.floor_file("floor.toml", f"[grants]\nports = [{service.server_port}]")
    service.script = lambda asked: say(str(sum(each["model"] == asked["model"] for each in service.requests)))


def test_a_failure_that_does_not_repeat_causes_no_repair(studio):
    with ModelServer([]) as service:
        flaky_project(studio, service, "add(2, 3) != 5 or times > 1")
        state = change(studio, {}, {"calc.py": FIXED})
    assert (state.result.evidence, state.verdict.failures) == ("unbroken", ())
    assert "may be flaky" in state.result.summary
    assert not any("FAILED" in request.text for request in studio.server.requests)


def test_a_test_that_failed_only_once_on_the_old_code_is_no_witness(studio):
    with ModelServer([]) as service:
        flaky_project(studio, service, "add(2, 3) == 5 or times > 1")
        assert change(studio, {}, {"calc.py": FIXED}).result.evidence == "unbroken"


def test_a_repair_starts_before_a_slow_suite_ends(studio, monkeypatch):
    monkeypatch.setattr(comparison, "SLOW_SUITE_S", 0)
    waits = "import calc, time\ndef test_slow():\n    time.sleep(600 if calc.add(2, 3) == 6 else 0)\n"
    studio.write({"calc.py": FIXED, "test_a_slow_one.py": waits})
    state = studio.run([writes({"calc.py": BROKEN}), DONE, writes({"calc.py": f"{FIXED}# Adds.\n"}), DONE], "Tidy up.")
    assert (state.result.evidence, len(state.turns)) == ("unbroken", 2)


def test_a_selection_that_two_experiments_wait_for_outlasts_the_first_to_give_up(studio, monkeypatch):
    monkeypatch.setattr(comparison, "SLOW_SUITE_S", 0)
    slow_alone = f"import sys, time\ntime.sleep(2 * any('test_calc' in each for each in sys.argv))\n{TEST}"
    assert change(studio, {"test_calc.py": WEAK}, {"calc.py": FIXED, "test_calc.py": slow_alone}).verified


def test_a_builder_who_wrote_no_test_is_asked_once_and_told_where(studio):
    studio.write({"test_calc.py": WEAK})
    state = studio.run([FIX, DONE, writes({"test_more.py": TEST}), DONE])
    assert (state.verified, state.result.files) == (True, ("calc.py", "test_more.py"))
    assert "Tests of these files: test_calc.py" in studio.server.requests[2].prompt


def test_asking_for_a_test_never_costs_the_user_an_acceptable_change(studio):
    studio.write({"test_calc.py": WEAK})
    state = studio.run([FIX, DONE, writes({"test_more.py": TEST.replace("5)", "7)")}), DONE])
    assert (state.result.evidence, state.result.files) == ("unbroken", ("calc.py",))
    assert "taken back" in state.result.summary


@pytest.mark.parametrize(("reading", "status"), [("NONE", "done"), ("- test_tax.Tax.test_vat", "failed")])
def test_a_model_can_read_a_brief_as_being_about_an_old_failure(studio, reading, status):
    studio.write({"test_tax.py": FAILS_ANYWAY})
    script = company(read_brief=[say(reading)], build=lambda r: [DONE] if "FAILED" in r.prompt else [FIX, DONE])
    assert studio.run(script, "Die Mehrwertsteuer stimmt nicht.").status == status
    assert [stage_of(request) for request in studio.server.requests].count("read_brief") == 1


def test_work_is_judged_though_its_author_then_says_nothing(studio):
    assert studio.run([FIX, say("")]).verified


def test_a_builder_hears_of_broken_syntax_at_the_edit(studio):
    state = studio.run([call("edit_file", path="calc.py", old="a - b", new="(a + b"), writes({"calc.py": FIXED}), DONE])
    assert ["no longer parses" in output for output in outputs(state)] == [True, False]


def test_a_large_fixture_is_not_read_to_be_judged(studio):
    rows = json.dumps([{"id": number} for number in range(200_000)], indent=1)
    studio.write({"tests/rows.json": rows})
    state = studio.run([FIX, call("run_shell", command="sed -i 's/: 3000$/: -1/' tests/rows.json"), DONE], check=CHECK)
    assert (state.verified, state.result.files) == (True, ("calc.py", "tests/rows.json"))


def test_the_reviewer_and_qa_are_given_the_proof(studio):
    state = studio.run(company(build=[FIX, NOTE, DONE]), pipeline="code-change")
    for stage in ("review", "test"):
        told = next(request.text for request in studio.server.requests if stage_of(request) == stage)
        assert "Witness: test_calc.CalcTest.test_add passes now. Before, it failed: AssertionError: -1 != 5" in told
        assert "Not run by any test: note.py:1" in told
    assert of_type(state, "run.finished")[-1].witnesses == ("test_calc.CalcTest.test_add",)
