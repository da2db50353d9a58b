"""Tells adding tests apart from weakening them. A passing check proves nothing if the change rewrote the check."""

import ast
import difflib
import re
import shlex
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from dev3d_desktop.domain.checks import Check
from dev3d_desktop.workspace.detect import package_settings

_TEST_FILE = re.compile(
    r"(?i)(^|/)(tests?|__tests__|__snapshots__|specs?|testdata)/"
    r"|(^|/)(test_[^/]*|tests?\.\w+|conftest\.py|[^/]*[_.](test|spec)\.\w+|(?-i:[^/]*Tests?\.\w+))$"
)
_RUNNER_SETTINGS = re.compile(
    r"(^|/)(\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|(site|user)customize\.py|\.mocharc\.\w+"
    r"|(jest|vitest|playwright)\.(config|setup|workspace)\.\w+|\.cargo/config(\.toml)?)$"
)
_SHADOWS_A_RUNNER = re.compile(r"(src/)?_?(pytest|unittest)(\.py|/.*)")
_DISABLING = re.compile(
    r"\.(skip|only|todo)\b|\b(xit|xtest|xdescribe|fit|fdescribe)\(|\.Skip(Now|f)?\(|#\[ignore|@(Disabled|Ignore)"
    r"|go:build|process\.exit|\bTestMain\b|/\*(?!.*\*/)(?!\*)"
)
_NEW_DEFINITION = re.compile(r"\s*((it|test|describe)\b[.(]|func |(pub |async )?(fn|function) |#\[|@Test|def )")
_HARMLESS = re.compile(r"""\s*($|//(?!go:build)|#(?!\[)|(import|use) |.*\brequire\(|.*\bfrom ["']|"[\w./-]+"\s*$)""")
_RUNNER_HOOK = re.compile(r"(?i)pytest|collect_ignore|__test__|__unittest|load_tests|set_?up|run$")
_INTERPRETER = re.compile(r"(.*/)?(python[\d.]*|sh|bash|node|ruby|perl|pwsh)(\.exe)?")


def is_test_file(path: str) -> bool:
    return bool(_TEST_FILE.search(path))


def concerns_checks(path: str, checks: Sequence[Check]) -> bool:
    """Cheap, by name alone: whether `weakens` needs to look at the file."""
    watched = ("pyproject.toml", "setup.cfg", "package.json", "Cargo.toml", ".rs")
    return is_test_file(path) or path.endswith(watched) or ".config." in path or _is_part_of(path, checks)


def weakens(path: str, old: str | None, new: str | None, checks: Sequence[Check]) -> bool:
    """Whether this edit deletes, skips or changes an existing test, or changes how the check runs."""
    name = path.rpartition("/")[2]
    if _is_part_of(path, checks) and not (is_test_file(path) and not _RUNNER_SETTINGS.search(path)):
        return True
    if name in ("pyproject.toml", "setup.cfg", "package.json", "Cargo.toml") or name.startswith("vite.config."):
        sets_up_a_new_check = old is None and not any(check.folder == path.rpartition("/")[0] for check in checks)
        return not sets_up_a_new_check and _test_settings(name, old or "") != _test_settings(name, new or "")
    if not is_test_file(path):
        inline_old, inline_new = ((text or "").partition("#[cfg(test)]")[2] for text in (old, new))
        return path.endswith(".rs") and bool(inline_old) and _lines_weakened(inline_old, inline_new)
    if new is None:
        return True
    if path.endswith(".py") and (old is not None or name in ("conftest.py", "__init__.py")):
        return _python_weakened(old or "", new)
    return old is not None and _lines_weakened(old, new)


def _is_part_of(path: str, checks: Sequence[Check]) -> bool:
    if _RUNNER_SETTINGS.search(path):
        return bool(checks)
    file = PurePosixPath(path)
    for check in (each for each in checks if file.is_relative_to(each.folder)):
        local = file.relative_to(check.folder).as_posix()
        if _SHADOWS_A_RUNNER.fullmatch(local) or local in _scripts(check.command):
            return True
    return False


def _scripts(command: str) -> Iterator[str]:
    """The project's files that the command executes."""
    try:
        words = list(shlex.shlex(command, posix=True, punctuation_chars=True))
    except ValueError:
        words = command.split()
    for previous, word in zip([";", *words], words, strict=False):
        if word == "make":
            yield from ("Makefile", "GNUmakefile", "makefile")
        elif previous in (";", "&&", "||", "|") or _INTERPRETER.fullmatch(previous):
            yield word.removeprefix("./")


def _test_settings(name: str, text: str) -> object:
    if name == "package.json":
        return package_settings(text)
    if name == "setup.cfg":
        return [each.split() for each in re.findall(r"(?ms)^\[(?:tool:pytest|coverage:report)\].*?(?=^\[|\Z)", text)]
    if name == "Cargo.toml":
        return re.findall(r"(?m)^\s*(?:autotests|doctest|harness|test)\s*=.*?(\w+)\s*$", text)
    if name == "pyproject.toml":
        try:
            tool = tomllib.loads(text).get("tool", {})
        except tomllib.TOMLDecodeError:
            return text
        return [tool.get(runner) for runner in ("pytest", "tox", "coverage")]
    return "".join(re.findall(r"(?s)\btest\s*:.*", text)).split()


def _lines_weakened(old: str, new: str) -> bool:
    before, after = ([line.rstrip() for line in text.splitlines() if not _HARMLESS.match(line)] for text in (old, new))
    for action, _, _, start, end in difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        added = after[start:end]
        if action in ("replace", "delete"):
            return True
        # Lines put inside an old test can end it early, so whatever is added must hold a test or helper of its own.
        if action == "insert" and (any(map(_DISABLING.search, added)) or not any(map(_NEW_DEFINITION.match, added))):
            return True
    return False


def _python_weakened(old: str, new: str) -> bool:
    try:
        before = ast.parse(old)
        after = ast.parse(new)
    except (SyntaxError, ValueError, RecursionError):
        return not new.startswith(old)
    in_use = {getattr(node, "id", None) or getattr(node, "attr", "") for node in ast.walk(before)}
    return _body_weakened(before.body, after.body, in_use)


def _body_weakened(old: list[ast.stmt], new: list[ast.stmt], words_in_use: set[str]) -> bool:
    (old_names, old_rest) = _bindings(old)
    (new_names, new_rest) = _bindings(new)
    for name, was in old_names.items():
        now = new_names.get(name)
        if isinstance(was, ast.ClassDef) and isinstance(now, ast.ClassDef):
            heads = [[ast.dump(part) for part in (*each.bases, *each.decorator_list)] for each in (was, now)]
            if heads[0] != heads[1] or _body_weakened(was.body, now.body, words_in_use):
                return True
        elif not (ast.dump(now) == ast.dump(was) if now else isinstance(was, ast.ImportFrom)):  # imports may go
            return True
    for name in new_names.keys() - old_names.keys():
        steers_the_runner = _RUNNER_HOOK.match(name) or "autouse" in ast.dump(new_names[name])
        shadows = name in words_in_use and not name.startswith("test")
        if (steers_the_runner or shadows) and not isinstance(new_names[name], ast.ImportFrom):
            return True
    return old_rest != new_rest


def _bindings(body: list[ast.stmt]) -> tuple[dict[str, ast.stmt], list[str]]:
    """What each name finally stands for, and the statements that do more than bind a name."""
    names: dict[str, ast.stmt] = {}
    rest = []
    for statement in body:
        match statement:
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
                names[name] = statement
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                names[name] = statement
            case ast.Import() | ast.ImportFrom():
                module = getattr(statement, "module", None)
                level = getattr(statement, "level", 0)
                names |= {each.asname or each.name: ast.ImportFrom(module, [each], level) for each in statement.names}
            case ast.Pass() | ast.Expr(value=ast.Constant()) | ast.If(test=ast.Compare(left=ast.Name(id="__name__"))):
                pass
            case _:
                rest.append(ast.dump(statement))
    return names, rest
