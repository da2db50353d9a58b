"""Files that hold both code and tests: Rust sources, Python with doctests, manifests and Makefiles.

Each kind can give its tests as text, and can put one version's tests into another version's code.
"""

import json
import posixpath
import re
import tomllib
from abc import ABC, abstractmethod
from collections.abc import Iterator

from dev3d_desktop.workspace.code.languages import language_named
from dev3d_desktop.workspace.code.syntax import Definition, Source, parse
from dev3d_desktop.workspace.edits import lines_of
from dev3d_desktop.workspace.evidence.check_files import MAKE_RULE, MAKEFILES, CheckFiles

_RUST_TEST = re.compile(r"#\[(cfg\((all\()?test\b|([\w:]+::)?test\b|rstest)")
_INI_SECTION = re.compile(r"(?ms)^\[([^\]\n]+)\].*?(?=^\[|\Z)")


class MixedFile(ABC):
    """One kind of file that holds both. A method may raise `ValueError` if the text is not of that kind after all."""

    is_settings = True
    """Its test part says how tests are run and judged, and holds no tests itself."""

    @abstractmethod
    def tests_in(self, text: str) -> str: ...

    @abstractmethod
    def graft(self, code: str, tests: str) -> str:
        """The first text, with the second's tests in place of its own."""


def mixed_kind(path: str, reached: CheckFiles) -> MixedFile | None:
    name = posixpath.basename(path)
    if name in MAKEFILES:
        return _Blocks(MAKE_RULE, reached.make_targets)
    if name in ("setup.cfg", "tox.ini"):
        return _Blocks(_INI_SECTION, reached.tools | ({"testenv"} if "tox" in reached.tools else set()))
    if name == "pyproject.toml":
        return _Toml([("tool", tool) for tool in sorted(reached.tools)])
    if name == "Cargo.toml":
        return _Toml([("test",), ("lib", "test"), ("lib", "doctest"), ("package", "autotests")])
    if name == "package.json":
        return _PackageJson(reached)
    if name.endswith(".rs"):
        return _Rust()
    return _Doctests() if name.endswith(".py") else None


class _Blocks(MixedFile):
    """A Makefile's rules or an INI file's sections, of which those with certain names are tests."""

    def __init__(self, block: re.Pattern[str], names: set[str]) -> None:
        self._block = block
        self._names = names

    def tests_in(self, text: str) -> str:
        return "".join(f"{block[0].rstrip()}\n" for block in self._block.finditer(text) if self._is_tests(block))

    def graft(self, code: str, tests: str) -> str:
        rest = self._block.sub(lambda block: "" if self._is_tests(block) else block[0], code)
        return f"{rest.rstrip()}\n{self.tests_in(tests)}"

    def _is_tests(self, block: re.Match[str]) -> bool:
        return not self._names.isdisjoint(re.split(r"[\s:]", block[1]))


class _Toml(MixedFile):
    def __init__(self, keys: list[tuple[str, ...]]) -> None:
        self._keys = keys

    def tests_in(self, text: str) -> str:
        found = self._values(tomllib.loads(text))
        return json.dumps(list(found.items()), indent=1, default=str) if found else ""

    def graft(self, code: str, tests: str) -> str:
        import tomlkit  # most changes leave manifests alone

        document = tomllib.loads(code)
        values = self._values(tomllib.loads(tests))
        for key in self._keys:
            *tables, name = key
            holder = document
            for table in tables:
                holder = holder.setdefault(table, {}) if key in values else holder.get(table, {})
            holder.pop(name, None)
            if key in values:
                holder[name] = values[key]
        return tomlkit.dumps({name: value for name, value in document.items() if value != {} or name == "workspace"})

    def _values(self, document: dict[str, object]) -> dict[tuple[str, ...], object]:
        found = {}
        for key in self._keys:
            value: object = document
            for part in key:
                value = value.get(part) if isinstance(value, dict) else None
            if value is not None:
                found[key] = value
        return found


class _PackageJson(MixedFile):
    def __init__(self, reached: CheckFiles) -> None:
        self._scripts = reached.package_scripts
        self._keys = reached.tools | {f"{tool}Config" for tool in reached.tools}

    def tests_in(self, text: str) -> str:
        _, scripts, settings = self._parts(text)
        return json.dumps([scripts, settings], indent=1) if scripts or settings else ""

    def graft(self, code: str, tests: str) -> str:
        package, _, _ = self._parts(code)
        _, scripts, settings = self._parts(tests)
        package["scripts"] |= scripts
        return json.dumps(package | settings, indent=2)

    def _parts(self, text: str) -> tuple[dict[str, dict[str, object]], dict[str, object], dict[str, object]]:
        """The package without its tests' scripts and settings; those scripts; and those settings."""
        package = json.loads(text or "{}")
        if not isinstance(package, dict) or not isinstance(package.setdefault("scripts", {}), dict):
            raise ValueError("it is not a package")
        scripts = {name: package["scripts"].pop(name) for name in sorted(self._scripts & package["scripts"].keys())}
        settings = {name: package.pop(name) for name in sorted(self._keys & package.keys())}
        return package, scripts, settings


class _Doctests(MixedFile):
    """Docstrings that hold `>>>`. One whose function the other version lacks has no place there."""

    is_settings = False

    def tests_in(self, text: str) -> str:
        if ">>>" not in text:
            return ""
        lines = lines_of(text)
        docstrings = ["".join(lines[place.start : place.stop]) for place in self._places(text).values()]
        return "".join(each for each in docstrings if ">>>" in each)

    def graft(self, code: str, tests: str) -> str:
        if ">>>" not in code and ">>>" not in tests:
            return code
        lines = lines_of(code)
        others = lines_of(tests)
        theirs = self._places(tests)
        for name, place in sorted(self._places(code).items(), key=lambda each: -each[1].start):
            source = theirs.get(name, range(0))
            replacement = others[source.start : source.stop]
            if name in theirs and ">>>" in "".join([*lines[place.start : place.stop], *replacement]):
                lines[place.start : place.stop] = replacement
        return "".join(lines)

    def _places(self, text: str) -> dict[str, range]:
        definitions = _parsed(text, "python").every_definition()
        places = {each.full_name: each.docstring for each in definitions if each.docstring.start}
        opening = re.match(r'(?s)((?:#[^\n]*\n|\n)*)([rR]?("""|\'\'\').*?\3[^\n]*\n?)?', text)
        assert opening
        start = opening[1].count("\n")
        return places | {"": range(start, start + len(lines_of(opening[2] or "")))}


class _Rust(MixedFile):
    """Items that are marked as tests, and documentation that holds examples."""

    is_settings = False

    def tests_in(self, text: str) -> str:
        lines = lines_of(text)
        examples = [self._documentation(lines, each) for each in _parsed(text, "rust").every_definition()]
        crates_own = "".join(line for line in lines if line.startswith("//!"))
        documented = [each for each in (crates_own, *examples) if "```" in each]
        return "".join([*documented, *self._test_items(text)])

    def graft(self, code: str, tests: str) -> str:
        for item in self._test_items(code):
            code = code.replace(item, "", 1)
        lines = lines_of(code)
        others = lines_of(tests)
        theirs = {each.full_name: each for each in _parsed(tests, "rust").every_definition() if each.notes}
        for own in sorted(_parsed(code, "rust").every_definition(), key=lambda each: -each.notes.start):
            replacement = self._documentation(others, theirs[own.full_name]) if own.full_name in theirs else ""
            if "```" in replacement + self._documentation(lines, own):
                attributes = [line for line in lines[own.notes.start : own.notes.stop] if "///" not in line]
                lines[own.notes.start : own.notes.stop] = [replacement, *attributes]
        if "```" in "".join(line for line in (*lines, *others) if line.startswith("//!")):
            crates_own = [line for line in others if line.startswith("//!")]
            lines = [*crates_own, *(line for line in lines if not line.startswith("//!"))]
        return "".join([*lines, "\n", *self._test_items(tests)])

    def _documentation(self, lines: list[str], item: Definition) -> str:
        return "".join(line for line in lines[item.notes.start : item.notes.stop] if "///" in line)

    def _test_items(self, text: str) -> Iterator[str]:
        lines = lines_of(text)
        for item in _parsed(text, "rust").definitions:
            if _RUST_TEST.search("".join(lines[item.notes.start : item.notes.stop])):
                yield "".join(lines[item.span.start : item.span.stop])


def _parsed(text: str, language_name: str) -> Source:
    language = language_named(language_name)
    assert language
    return parse(text, language)
