"""Reading each runner's report. `samples/` holds real ones, of three tests: one passes, one fails, one is skipped."""

import shutil
from pathlib import Path
from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dev3d_desktop.workspace.runners.invocation import Invocation
from dev3d_desktop.workspace.runners.junit import read_junit
from dev3d_desktop.workspace.runners.report import Report
from dev3d_desktop.workspace.runners.runner import Leavings, Request
from dev3d_desktop.workspace.runners.tap import read_tap

SAMPLES = Path(__file__).with_name("samples").resolve()
PRINTED = sorted(file.name for file in SAMPLES.glob("*.txt"))
NOWHERE = SAMPLES / "none"
NAMES = st.text(st.characters(categories=["L", "N"]), min_size=1, max_size=8).map("t{}".format)
RESULTS = st.dictionaries(NAMES, st.sampled_from(["passed", "failed", "skipped"]), min_size=1)


def read(command, output="", temp=NOWHERE, xml_files=()):
    return Invocation.of(command, "").read(Leavings(output, temp, Path("/project"), lambda: list(xml_files)))


def printed(name):
    return (SAMPLES / name).read_text()


def statuses(report):
    return {name: outcome.status for name, outcome in report.tests.items()}


@pytest.mark.parametrize(
    ("command", "sample", "failing"),
    [
        ("python3 -m pytest", "pytest.junit", "test_calc.T.test_divides"),
        ("python3 -m unittest", "unittest-verbose.txt", "test_calc.T.test_divides"),
        ("node --test", "node-tap.txt", "calc › divides"),
        ("node --test", "node-tree.txt", "calc › divides"),
        ("tape test.js", "tape.txt", "calc › divides"),
        ("jest", "jest.json", "calc.test.js › calc › divides"),
        ("vitest", "vitest.json", "calc.test.js › calc › divides"),
        ("go test ./...", "go.txt", "calc.TestDivides"),
        ("cargo test", "cargo.txt", "calc::divides"),
    ],
)
@pytest.mark.parametrize("through_make", [False, True])
def test_every_test_is_named(tmp_path, command, sample, failing, through_make):
    shutil.copy(SAMPLES / sample, tmp_path)
    output = printed(sample) if sample in PRINTED else ""
    report = read("make test" if through_make else command, output, tmp_path.resolve())
    assert sorted(statuses(report).values()) == ["failed", "passed", "skipped"]
    assert list(report.failed) == [failing]
    assert "one is not two" in report.failed[failing].message


@pytest.mark.parametrize(
    ("sample", "failing"),
    [
        ("unittest.txt", "test_calc.T.test_divides"),
        ("jest.txt", "./calc.test.js › calc › divides"),
        ("vitest.txt", "calc.test.js › calc › divides"),
    ],
)
def test_a_runner_that_cannot_be_asked_for_more_still_names_its_failures(sample, failing):
    report = read("make test", printed(sample))
    assert (list(report.failed), report.passes) == ([failing], 1)


def test_any_runners_junit_file_is_read_and_other_xml_is_not(tmp_path):
    (tmp_path / "pom.xml").write_text("<project><testcase name='no'/></project>")
    (tmp_path / "broken.xml").write_text("<testsuite")
    others = list(tmp_path.resolve().iterdir())
    assert read("./gradlew test", xml_files=others) is None
    assert read("./gradlew test", xml_files=[*others, SAMPLES / "pytest.junit"]).passes == 1


def test_a_link_in_place_of_a_report_is_not_followed(tmp_path):
    (tmp_path / "pytest.junit").symlink_to(SAMPLES / "pytest.junit")
    assert read("pytest", temp=tmp_path.resolve()) is None


def test_a_go_package_that_does_not_build_stands_for_its_tests():
    output = "# calc [calc.test]\n./calc_test.go:4:2: undefined: Times\nFAIL\tcalc [build failed]\nFAIL\n"
    [(name, outcome)] = read("go test ./...", output).failed.items()
    assert (name, outcome.is_load_error, outcome.message) == ("calc", True, "./calc_test.go:4:2: undefined: Times")


def test_a_position_is_no_part_of_a_name():
    report = Report()
    for line in (3, 9):
        report.add(f"src/lib.rs - add (line {line})", "passed")
        report.add(f"test_it[<Thing at 0x7f{line}0>]", "passed")
    assert list(report.tests) == ["src/lib.rs - add", "test_it[<Thing>]"]


@given(RESULTS)
def test_tap_gives_back_what_was_written(results):
    forms = {"passed": "ok {} - {}", "failed": "not ok {} - {}", "skipped": "ok {} - {} # SKIP no database"}
    lines = [forms[status].format(number, name) for number, (name, status) in enumerate(results.items(), 1)]
    assert statuses(read_tap("\n".join([f"1..{len(lines)}", *lines]))) == results


@given(RESULTS)
def test_junit_gives_back_what_was_written(results):
    inner = {"passed": "", "failed": "<failure/>", "skipped": "<skipped/>"}
    cases = "".join(f"<testcase name={quoteattr(name)}>{inner[status]}</testcase>" for name, status in results.items())
    assert statuses(read_junit([f"<testsuite>{cases}</testsuite>"])) == results


@given(st.sampled_from(PRINTED), st.integers(0, 1800), st.text(max_size=20))
def test_output_that_is_cut_or_garbled_is_read_without_inventing_tests(sample, at, noise):
    text = printed(sample)
    for output in (text[:at], text[:at] + noise + text[at:]):
        report = read("make test", output) or Report()
        assert len(report.tests) <= 4  # the three, and their group


@pytest.mark.parametrize(
    ("command", "script", "ending"),
    [
        ("python3 -m pytest -q", "", " ./a.test"),
        ("npm test --silent", "eslint . && jest", " --runTestsByPath ./a.test"),
        ("pytest | tee log", "", "tee log"),
        ("npm test", "jest && echo done", "npm test"),
        ("make test", "", "make test"),
    ],
)
def test_a_selection_is_appended_only_where_it_reaches_the_runner(command, script, ending):
    invocation = Invocation.of(command, f'{{"scripts": {{"test": "{script}"}}}}')
    assert invocation.command_for(Request(Path("/tmp"), ("a.test",))).endswith(ending)
