"""Each row of the outcome table, for any test runner. The runners are real; the builder's replies are scripted."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

from tests.support.model_server import say
from tests.support.studio import turns_of

BRIEF = "Tidy up."


@dataclass(frozen=True)
class Language:
    """A tiny project. `source` takes function names with their expressions, and `tests` takes names with claims."""

    source_file: str
    source: Callable
    test_file: str
    tests: Callable
    unused_file: str
    missing_package: dict
    other_files: dict = field(default_factory=dict)
    npm_packages: tuple = ()
    names_tests: bool = True
    counts_lines: bool = True


def _python(functions):
    return "".join(f"def {name}(a, b):\n    return {body}\n\n\n" for name, body in functions.items())


def _pytest(cases):
    return "import calc\n" + "".join(
        f"\n\ndef test_{name}():\n    assert calc.{claim}\n" for name, claim in cases.items()
    )


def _unittest(cases):
    tests = "".join(f"    def test_{name}(self):\n        assert calc.{claim}\n\n" for name, claim in cases.items())
    return f"import unittest\n\nimport calc\n\n\nclass T(unittest.TestCase):\n{tests}"


def _javascript(functions):
    return "".join(f"exports.{name} = (a, b) => {{\n  return {body};\n}};\n" for name, body in functions.items())


def _javascript_tests(head):
    def tests(cases):
        body = "".join(f"test('{name}', () => {{ assert(calc.{claim}); }});\n" for name, claim in cases.items())
        return f"{head}const assert = require('assert');\nconst calc = require('./calc');\n{body}"

    return tests


def _vitest(cases):
    body = "".join(f"test('{name}', () => {{ assert(calc.{claim}); }});\n" for name, claim in cases.items())
    return f"import {{ assert, test }} from 'vitest';\nimport calc from './calc';\n{body}"


def _go(functions):
    body = "".join(f"func {name}(a, b int) int {{\n\treturn {body}\n}}\n" for name, body in functions.items())
    return f"package calc\n\n{body}"


def _go_tests(cases):
    test = 'func Test_{}(t *testing.T) {{\n\tif !({}) {{\n\t\tt.Error("wrong")\n\t}}\n}}\n'
    return 'package calc\n\nimport "testing"\n\n' + "".join(test.format(*case) for case in cases.items())


def _rust(functions):
    return "".join(f"pub fn {name}(a: i32, b: i32) -> i32 {{\n    {body}\n}}\n" for name, body in functions.items())


def _rust_tests(cases):
    return "".join(f"#[test]\nfn {name}() {{\n    assert!(calc::{claim});\n}}\n" for name, claim in cases.items())


def _c(functions):
    return "".join(f"int {name}(int a, int b) {{\n    return {body};\n}}\n" for name, body in functions.items())


def _c_tests(cases):
    claims = "".join(f"    assert({claim});\n" for claim in cases.values())
    return f'#include <assert.h>\n#include "calc.c"\nint main(void) {{\n{claims}    return 0;\n}}\n'


def _node_project(script, head, packages=(), **more):
    files = {"package.json": json.dumps({"scripts": {"test": script}}), ".gitignore": "node_modules\n"}
    tests = _vitest if script == "vitest" else _javascript_tests(head)
    missing = {"calc.test.js": "require('left-padder');\n"}
    return Language("calc.js", _javascript, "calc.test.js", tests, "unused.js", missing, files, packages, **more)


_CARGO = '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n'
_NO_MODULE = {"test_calc.py": "import unittest, leftpadder\nclass T(unittest.TestCase):\n    def test_a(self): pass\n"}
LANGUAGES = {
    "pytest": Language("calc.py", _python, "test_calc.py", _pytest, "unused.py", _NO_MODULE, {"conftest.py": ""}),
    "unittest": Language("calc.py", _python, "test_calc.py", _unittest, "unused.py", _NO_MODULE),
    "exit status": Language(
        "calc.c", _c, "test_calc.c", _c_tests, "unused.c", {"Makefile": "test:\n\tno-such-compiler test_calc.c\n"},
        {"Makefile": "test:\n\tcc test_calc.c -o /tmp/t && /tmp/t\n"}, names_tests=False, counts_lines=False,
    ),
    "node": _node_project("node --test", "const test = require('node:test');\n"),
    "jest": _node_project("jest", "", ("jest@29",)),
    "vitest": _node_project("vitest", "", ("vitest@3",), counts_lines=False),
    "go": Language(
        "calc.go", _go, "calc_test.go", _go_tests, "testdata.tmpl",
        {"calc_test.go": 'package calc\nimport _ "example.invalid/leftpadder"\n'}, {"go.mod": "module calc\ngo 1.18\n"},
    ),
    "cargo": Language(
        "src/lib.rs", _rust, "tests/calc.rs", _rust_tests, "src/unused.rs",
        {"Cargo.toml": f'{_CARGO}[dependencies]\nleftpadder = "1"\n'}, {"Cargo.toml": _CARGO}, counts_lines=False,
    ),
}  # fmt: skip
RIGHT = {"add": "a + b"}
WRONG = {"add": "a - b"}
WEAK = {"zero": "add(2, 0) == 2"}
STRONG = {"five": "add(2, 3) == 5"}


@dataclass
class Project:
    studio: object
    language: Language

    def files(self, functions=None, cases=None):
        files = {}
        if functions is not None:
            files[self.language.source_file] = self.language.source(functions)
        if cases is not None:
            files[self.language.test_file] = self.language.tests(cases)
        return files

    def change(self, before, after, brief=BRIEF):
        """The builder writes these files, and to any further request says only that it is done."""
        self.studio.write(self.language.other_files | before)
        writes = {"calls": [("write_file", {"path": path, "content": text}) for path, text in after.items()]}
        return self.studio.run([writes, say("Done.")], brief)


def no_test_can_run(project):
    state = project.change(project.files(RIGHT, WEAK) | project.language.missing_package, project.files(WRONG))
    assert (state.status, state.result.waits_for, len(state.turns)) == ("paused", "environment", 1)


def a_new_failure(project):
    state = project.change(project.files(RIGHT, WEAK | STRONG), project.files(WRONG))
    assert (state.status, state.result.evidence) == ("failed", None)
    if project.language.names_tests:
        assert ["five" in failure.name for failure in state.verdict.failures] == [True]
        assert state.verdict.failures[0].message


def an_old_failure_that_the_brief_is_about(project):
    state = project.change(
        project.files(WRONG, STRONG), project.files({"add": "a * b"}), "Make the failing tests pass."
    )
    assert state.status == "failed"


def a_file_that_no_longer_parses(project):
    state = project.change(project.files(RIGHT, WEAK) | {"settings.json": "{}"}, {"settings.json": "{"})
    assert state.status == "failed"
    assert "settings.json (it no longer parses" in state.result.summary


def an_edited_expectation(project):
    state = project.change(project.files(RIGHT, STRONG), project.files({"add": "a * b"}, {"five": "add(2, 3) == 6"}))
    assert (state.result.evidence, state.verified) == ("tests-changed", False)
    assert ["five" in name for name in state.result.altered_checks] == [project.language.names_tests]
    assert project.studio.change("accept_test_edits", state).evidence == "verified"


def a_test_that_is_gone(project):
    state = project.change(project.files(RIGHT, WEAK | STRONG), project.files(WRONG, WEAK))
    assert state.result.evidence == "tests-changed"


def a_witness(project):
    state = project.change(project.files(WRONG, WEAK), project.files(RIGHT, WEAK | STRONG))
    assert (state.result.evidence, state.verified, len(state.turns)) == ("verified", True, 1)
    [witness] = state.verdict.witnesses
    assert ("five" in witness.name, witness.lacked_a_name) == (project.language.names_tests, False)
    assert witness.before


def an_unchanged_witness(project):
    assert project.change(project.files(WRONG, WEAK | STRONG), project.files(RIGHT)).verified


def a_witness_that_lacked_a_name(project):
    after = project.files(RIGHT | {"times": "a * b"}, WEAK | {"six": "times(2, 3) == 6"})
    state = project.change(project.files(RIGHT, WEAK), after)
    assert state.verified
    [witness] = state.verdict.witnesses
    assert "six" in witness.name or not project.language.names_tests
    assert witness.lacked_a_name or not project.language.names_tests


def a_witness_beside_an_old_failure(project):
    legacy = {"legacy": "add(0, 0) == 1"}
    state = project.change(project.files(WRONG, legacy | WEAK), project.files(RIGHT, legacy | WEAK | STRONG))
    if project.language.names_tests:
        assert (state.verified, ["legacy" in name for name in state.result.old_failures]) == (True, [True])
    else:
        assert state.status == "failed"


def a_test_that_passes_anyway(project):
    state = project.change(
        project.files(WRONG, WEAK), project.files({"add": "a - 2 * b"}, WEAK | {"one": "add(1, 0) == 1"})
    )
    assert (state.result.evidence, state.result.witnesses) == ("unbroken", ())
    assert len(turns_of(state, "write_witness")) == 1


def lines_that_no_test_runs(project):
    state = project.change(project.files(RIGHT, STRONG), project.files({"add": "b + a", "times": "a * b"}))
    assert state.result.evidence == "unbroken"
    lines = project.language.source({"add": "b + a", "times": "a * b"}).splitlines()
    unrun = " ".join(lines[number - 1] for number in state.verdict.unrun_lines.get(project.language.source_file, ()))
    assert ("a * b" in unrun, "b + a" in unrun) == (project.language.counts_lines, False)


def only_prose(project):
    state = project.change(project.files(RIGHT, STRONG), {"README.md": "It adds.\n"})
    assert (state.result.evidence, len(state.turns)) == ("unbroken", 1)


def a_file_that_no_test_runs(project):
    unused = project.language.unused_file
    state = project.change(project.files(RIGHT, STRONG), {unused: project.language.source({"times": "a * b"})})
    assert state.result.evidence == "untested"
    assert f"No test runs {unused}" in state.result.summary


ROWS = (
    no_test_can_run, a_new_failure, an_old_failure_that_the_brief_is_about, a_file_that_no_longer_parses,
    an_edited_expectation, a_test_that_is_gone, a_witness, an_unchanged_witness, a_witness_that_lacked_a_name,
    a_witness_beside_an_old_failure, a_test_that_passes_anyway, lines_that_no_test_runs, only_prose,
    a_file_that_no_test_runs,
)  # fmt: skip
