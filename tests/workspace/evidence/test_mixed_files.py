"""Files that hold both code and tests come apart, and go together with another version's tests."""

import pytest

from dev3d_desktop.domain.checks import Check
from dev3d_desktop.workspace.evidence.check_files import CheckFiles
from dev3d_desktop.workspace.evidence.mixed_files import mixed_kind

# CODE and TEST mark what two versions differ in.
FILES = {
    "src/lib.rs": "fn a() -> i32 { CODE }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { TEST; }\n}\n",
    "src/docs.rs": "/// ```\n/// assert!(TEST);\n/// ```\n#[inline]\npub fn a() -> i32 { CODE }\n",
    "calc.py": 'def a():\n    """\n    >>> a()\n    TEST\n    """\n    return CODE\n',
    "module.py": '"""\n>>> A\nTEST\n"""\nA = CODE\n',
    "Makefile": "app: app.c\n\tcc CODE\n\ntest: app lint\n\t./app\n\nlint:\n\truff check TEST\n",
    "pyproject.toml": '[project]\ndependencies = ["CODE"]\n\n[tool.ruff]\nexclude = ["TEST"]\n',
    "setup.cfg": "[options]\ninstall_requires = CODE\n\n[tool:pytest]\naddopts = TEST\n",
    "Cargo.toml": '[package]\nname = "CODE"\n\n[[test]]\nname = "TEST"\n',
    "package.json": '{"scripts": {"build": "CODE", "test": "npm run unit", "unit": "jest TEST"}}',
}


def version(path, code, test):
    return FILES[path].replace("CODE", code).replace("TEST", test)


def kind_of(path):
    reached = CheckFiles()
    reached.follow([Check(command="make test"), Check(command="npm test")], lambda name: FILES.get(name, ""))
    return mixed_kind(path, reached)


@pytest.mark.parametrize("path", FILES)
def test_only_the_test_part_counts_as_tests(path):
    tests = kind_of(path).tests_in(version(path, "old_code", "old_test"))
    assert ("old_test" in tests, "old_code" in tests) == (True, False)


@pytest.mark.parametrize("path", FILES)
def test_the_old_code_is_given_the_new_tests(path):
    crossed = kind_of(path).graft(version(path, "old_code", "old_test"), version(path, "new_code", "new_test"))
    assert [mark for mark in ("old_code", "new_code", "old_test", "new_test") if mark in crossed] == [
        "old_code",
        "new_test",
    ]
