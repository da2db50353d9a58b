"""Finds the scripts and settings that decide what a check runs and demands."""

import posixpath
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from dev3d_desktop.domain.checks import Check
from dev3d_desktop.workspace.runners.npm import scripts_in

MAKEFILES = ("Makefile", "GNUmakefile", "makefile")
MAKE_RULE = re.compile(r"(?m)^([^\s#:=][^:=\n]*):(?!=).*(?:\n\t.*|\n(?=\n*\t))*\n?")

_RUNNERS = frozenset({"pytest", "jest", "vitest", "mocha", "ava", "playwright", "coverage", "nextest"})
_OTHER_TOOLS = frozenset({
    "tox", "nox", "ruff", "mypy", "pyright", "flake8", "pylint", "black", "isort", "eslint", "prettier", "biome",
    "xo", "standard", "c8", "nyc", "tap", "clippy", "rustfmt", "golangci", "rubocop", "rspec", "phpunit",
})  # fmt: skip
_SETTINGS_NAME = re.compile(r"\.?([a-z0-9]+?)(?:rc(?:\.\w+)?|ignore|file\.py|\.(?:config|setup|workspace)\.\w+|\.\w+)?")
_SOURCE_NAME = re.compile(r"\w+(?<!file)\.(py|[cm]?[jt]sx?|go|rs|rb|c|h|md)")
_SHADOWS_A_RUNNER = re.compile(
    r"(src/)?(_?(pytest|unittest)(\.py|/.*)|(site|user)customize\.py|\.cargo/config(\.toml)?)"
)
_INTERPRETER = re.compile(r"(.*/)?(python[\d.]*|sh|bash|source|node|ruby|perl|pwsh|\.)(\.exe)?")
_RUNS_A_SCRIPT = re.compile(r"\b(?:npm|pnpm|yarn)(?: run(?:-script)?)?(?: -\S+)* ([\w:.-]+)")


@dataclass
class CheckFiles:
    """What a project's checks reach, by following their commands through Makefiles, packages' scripts and scripts."""

    folders: set[str] = field(default_factory=set)
    scripts: set[str] = field(default_factory=set)
    make_targets: set[str] = field(default_factory=set)
    package_scripts: set[str] = field(default_factory=set)
    tools: set[str] = field(default_factory=lambda: set(_RUNNERS))
    """The test runners, and the linters and the like that a check starts."""

    def follow(self, checks: Sequence[Check], read: Callable[[str], str]) -> None:
        """`read` gives a file's text, or nothing if there is no such file."""
        for check in checks:
            self.folders.add(check.folder)
            pending = [check.command]
            seen = set()
            while pending:
                if (text := pending.pop()) not in seen:
                    seen.add(text)
                    pending += self._started_by(text, partial(_inside, check.folder), read)

    def holds(self, path: str) -> bool:
        """Whether the whole file is such a script, or a tool's own settings."""
        name = posixpath.basename(path)
        settings = _SETTINGS_NAME.fullmatch(name)
        if path in self.scripts or (settings and settings[1] in self.tools and not _SOURCE_NAME.fullmatch(name)):
            return True
        return any(_SHADOWS_A_RUNNER.fullmatch(posixpath.relpath(path, folder or ".")) for folder in self.folders)

    def _started_by(self, text: str, place_of: Callable[[str], str], read: Callable[[str], str]) -> list[str]:
        """Notes what these commands name, and returns the further commands that they lead to."""
        words = set(re.findall(r"[\w:.-]+", text))
        self.tools |= _OTHER_TOOLS & set(re.findall(r"\w+", text))
        further = [read(place_of("tox.ini"))] if "tox" in words else []
        if words & {"make", "MAKE"}:
            further += self._rules_for(words, "".join(read(place_of(name)) for name in MAKEFILES))
        scripts = scripts_in(read(place_of("package.json"))) if _RUNS_A_SCRIPT.search(text) else {}
        for name in [hook + each for each in _RUNS_A_SCRIPT.findall(text) for hook in ("pre", "", "post")]:
            self.package_scripts.add(name)
            further.append(scripts.get(name, ""))
        for path in map(place_of, _programs_in(text)):
            if script := read(path):
                self.scripts.add(path)
                if path.endswith((".sh", ".bash")) or re.match(r"#!.*\b(ba)?sh\b", script):
                    further.append(script)
        return further

    def _rules_for(self, words: set[str], makefile: str) -> list[str]:
        """A rule that builds a file is code. Those that the check names, and the checks that they need, are not."""
        rules = {target: rule[0] for rule in MAKE_RULE.finditer(makefile) for target in rule[1].split()}
        named = [target for target in rules if target in words and not re.match(r"all$|build|install|clean", target)]
        for target in named:  # it grows as it is walked
            needed = rules[target].partition("\n")[0].partition(":")[2].split()
            checks = [each for each in needed if each in rules and re.fullmatch(r"[\w-]*(test|check|lint)[\w-]*", each)]
            named += [each for each in checks if each not in named]
        self.make_targets.update(named)
        return [re.sub(r"(?m)^\t[@+-]*", "", rules[target].partition("\n")[2]) for target in named]


def _inside(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))


def _programs_in(text: str) -> list[str]:
    """The words that stand where a program, or an interpreter's script, does."""
    programs = []
    for line in text.splitlines():
        try:
            lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
            words = list(lexer)
        except ValueError:
            words = line.split()
        expected = True
        for word in words:
            if word in (";", "&&", "||", "|", "exec") or _INTERPRETER.fullmatch(word):
                expected = True
            elif word in ("-m", "-c", "-e"):
                expected = False
            elif expected and not word.startswith("-") and "=" not in word:
                programs.append(word)
                expected = False
    return [word for word in programs if re.fullmatch(r"[\w.][\w./-]*", word) and ".." not in word]
