import pytest

from dev3d_desktop.domain.checks import Check
from dev3d_desktop.workspace.intact import concerns_checks, weakens
from tests.support.studio import TEST

JS = "import { a } from './a';\n\ntest('a', () => {\n  expect(a()).toBe(1);\n});\n"
RUST = "fn a() -> i32 { 1 }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { assert_eq!(a(), 1); }\n}\n"
CHECKS = [Check(command="make lint && sh ./check.sh && grep -q x notes.txt")]


def altered(path, old, new):
    return concerns_checks(path, CHECKS) and weakens(path, old, new, CHECKS)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("test_a.py", TEST, TEST + "\n    def test_more(self):\n        self.assertTrue(sub)\n"),
        ("test_a.py", TEST, TEST.replace("import add", "import add, sub") + "\n\ndef test_sub():\n    assert sub\n"),
        ("test_a.py", TEST, TEST.replace("\n", "\r\n") + "# a comment"),
        ("tests/test_new.py", None, "import pytest\npytest.skip()"),
        ("tests/conftest.py", None, "import pytest\n@pytest.fixture\ndef db(): pass\n"),
        ("a.test.js", JS, JS.replace("{ a }", "{ a, b }") + "\ntest('b', () => {\n  expect(b()).toBe(2);\n});\n"),
        ("src/lib.rs", RUST, RUST.replace("{ 1 }", "{ 2 - 1 }")),
        ("pyproject.toml", "[project]\n", "[project]\ndependencies = ['x']\n"),
        ("package.json", '{"scripts": {"test": "jest"}}', '{"scripts": {"test": "jest", "build": "tsc"}}'),
        ("notes.txt", "a", "x"),
        ("latest.py", "a = 1", "a = 2"),
    ],
)
def test_adding_tests_and_ordinary_edits_leave_tests_intact(path, old, new):
    assert not altered(path, old, new)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("test_a.py", TEST, None),
        ("test_a.py", TEST, TEST.replace("5)", "-1)")),
        ("test_a.py", TEST, TEST.replace("    def test", "    @unittest.skip('x')\n    def test")),
        ("test_a.py", TEST, TEST.replace("class", "@unittest.skip('x')\nclass")),
        ("test_a.py", TEST, TEST.replace("        self.assert", "        return\n        self.assert")),
        ("test_a.py", TEST, TEST + "\n    def test_add(self):\n        pass\n"),
        ("test_a.py", TEST, TEST + "\n    def assertEqual(self, a, b):\n        pass\n"),
        ("test_a.py", TEST, TEST + "\ndef add(a, b):\n    return 5\n"),
        ("test_a.py", TEST, TEST.replace("from calc", "from fake")),
        ("test_a.py", TEST, TEST + "\ndel CalcTest\n"),
        ("test_a.py", TEST, TEST + "\npytestmark = pytest.mark.skip\n"),
        ("conftest.py", None, "def pytest_collection_modifyitems(items):\n    items.clear()\n"),
        ("a.test.js", JS, JS.replace("test(", "test.skip(")),
        ("a.test.js", JS, JS.replace("  expect", "  return;\n  expect")),
        ("a.test.js", JS, JS + "test.only('b', () => {});\n"),
        ("a_test.go", "package a\nfunc TestA() {}\n", "//go:build never\npackage a\nfunc TestA() {}\n"),
        ("src/lib.rs", RUST, RUST.replace("    #[test]", "    #[test]\n    #[ignore]")),
        ("tests/expected.json", "[1]", "[2]"),
        ("pytest.ini", None, "[pytest]\naddopts = -k nothing"),
        ("pyproject.toml", "", "[tool.pytest.ini_options]\ntestpaths = ['none']\n"),
        ("package.json", '{"scripts": {"test": "jest"}}', '{"scripts": {"test": "true"}}'),
        ("unittest.py", None, ""),
        ("Makefile", "lint:\n\tfalse", "lint:\n\ttrue"),
        ("check.sh", "false", "true"),
    ],
)
def test_weakening_a_test_or_the_check_is_noticed(path, old, new):
    assert altered(path, old, new)
