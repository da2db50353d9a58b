"""Puts definitions into a file's text, each in place of its namesake. Nothing else in the file changes."""

import ast
import re
import textwrap
import warnings
from dataclasses import dataclass
from itertools import pairwise

from dev3d_desktop.workspace.code.languages import Language
from dev3d_desktop.workspace.code.syntax import Definition, Source, parse, tokens_of
from dev3d_desktop.workspace.edits import indent_of, lines_of

_EXPORTED = re.compile(r"\s*(?:export (?:default )?|pub(?:\(\w+\))? )")
_WITHOUT_SELF = ("@staticmethod", "@classmethod")
_NESTED_IMPORT = re.compile(r"(?m)^[ \t]+(?:from \S+ )?import .*")
_NOT_A_NAME_BROUGHT = re.compile(
    r"^from \S+|\bfrom ['\"].*|= *require.*|[\w.]+ as |\b(import|use|using|const|let|var)\b"
)


@dataclass(frozen=True)
class Given:
    """A definition as a model wrote it."""

    definition: Definition
    snippet: tuple[str, ...]
    """The lines of the block that it is in."""
    quoted: frozenset[int]
    """Those of them that begin inside a string."""

    @property
    def code(self) -> str:
        return text_at(self.snippet, self.definition.lines)


class SourceFile:
    """A file's text while it is being changed, with plain line endings."""

    def __init__(self, text: str, language: Language) -> None:
        self.language = language
        self._set(lines_of(text))

    @property
    def text(self) -> str:
        return "".join(self.lines)

    def named(self, given: Definition) -> list[Definition]:
        """A method may be given without its class, but never under another one."""
        namesakes = [each for each in self.source.every_definition() if each.name == given.name]
        if given.owner:
            return [each for each in namesakes if f".{each.owner}".endswith(f".{given.owner}")]
        return namesakes

    def code_of(self, definition: Definition) -> str:
        return text_at(self.lines, definition.lines)

    def logic_of(self, definition: Definition) -> str:
        """Its code without its docstring."""
        return "".join(self.lines[at] for at in definition.lines if at not in definition.docstring)

    def rewritten(self, old: Definition, given: Given, *, keep_docstring: bool = False) -> list[str]:
        """The definition's new lines. Decorators, `export` and a docstring are kept if the model left them out."""
        new = given.definition
        indent = indent_of(self.lines[old.lines.start])
        lines = _indented(given, new.lines, indent)
        if old.docstring and new.docstring.start and (keep_docstring or not new.docstring):
            at = new.docstring.start - new.lines.start
            docstring = self.lines[old.docstring.start : old.docstring.stop]
            docstring[0] = indent_of(lines[at]) + docstring[0].lstrip()
            lines[at : at + len(new.docstring)] = docstring
        heading = self.lines[old.lines.start]
        if (exported := _EXPORTED.match(heading)) and not _EXPORTED.match(lines[0]) and "@" not in lines[0]:
            lines[0] = exported[0] + lines[0].lstrip()
        if heading.lstrip().startswith("@") and not lines[0].lstrip().startswith("@"):
            takes_self = re.search(r"\(\s*self\b", lines[0])
            lines[:0] = [each for each in self._decorators(old) if not (takes_self and each.strip() in _WITHOUT_SELF)]
        return lines

    def replace(self, old: Definition, given: Given, *, keep_docstring: bool) -> None:
        new = given.definition
        indent = indent_of(self.lines[old.lines.start])
        lines = self.rewritten(old, given, keep_docstring=keep_docstring)
        has_new_notes = old.notes and 2 * len(new.notes) > len(old.notes) and self._notes_look_alike(old, given)
        start = old.notes.start if has_new_notes else old.lines.start
        notes = _indented(given, new.notes, indent) if has_new_notes else []
        self._set([*self.lines[:start], *notes, *lines, *self.lines[old.lines.stop :]])

    def add(self, given: Given, owner: Definition | None, before: Definition | None = None) -> None:
        """As the last member of `owner`, or else at the top level."""
        siblings = owner.members if owner else [each for each in self.source.definitions if not each.owner]
        indent = ""
        if owner:
            indent = indent_of(self.lines[siblings[-1].lines.start]) if siblings else "    "
        lines = _indented(given, given.definition.span, indent)
        is_python = self.language.names[0] == "python"
        gap = ["\n"] * (2 if is_python and not owner else 1)
        if before:
            self._insert(before.span.start, [*lines, *gap])
        elif owner:
            self._insert(owner.lines.stop if is_python else owner.lines.stop - 1, [*gap, *lines])
        else:
            last = [each for each in siblings if each.kind != "value"][-1:]
            self._insert(last[0].lines.stop if last else len(self.lines), [*gap, *lines])

    def add_import(self, statement: str) -> None:
        """Only if it brings a name that the file uses and does not have."""
        imports = [text_at(self.lines, each) for each in self.source.imports] + _NESTED_IMPORT.findall(self.text)
        known = {*re.findall(r"\w+", " ".join(imports)), *(each.name for each in self.source.definitions)}
        brought = set(re.findall(r"\w+", _NOT_A_NAME_BROUGHT.sub("", statement.strip())))
        tokens = [token for _, token in tokens_of(self.text, self.language)]
        used = {token for before, token in pairwise(["", *tokens]) if before != "."}
        used.update(word for token in tokens if re.match("f['\"]|`", token) for word in re.findall(r"{(\w+)", token))
        if not (brought - known) & used:
            return
        if self.source.imports:
            self._insert(self.source.imports[-1].stop, lines_of(statement))
            return
        starts = [
            *(each.span.start for each in self.source.definitions),
            *(each.start for each in self.source.statements),
        ]
        self._insert(min(starts, default=len(self.lines)), [*lines_of(statement), "\n"])

    def _decorators(self, old: Definition) -> list[str]:
        lines = self.lines[old.lines.start : old.lines.stop]
        heading = re.compile(rf"\s*[^@\s].*\b{re.escape(old.name)}\b")
        return lines[: next((at for at, line in enumerate(lines) if heading.match(line)), 0)]

    def _notes_look_alike(self, old: Definition, given: Given) -> bool:
        """Unlike a remark such as `// fixed`, in place of a documentation comment."""
        first_words = (self.lines[old.notes.start].split()[:2], given.snippet[given.definition.notes.start].split()[:2])
        return first_words[0] == first_words[1]

    def _insert(self, at: int, lines: list[str]) -> None:
        before = self.lines[:at]
        if before and not before[-1].endswith("\n"):
            before[-1] += "\n"
        self._set([*before, *lines, *self.lines[at:]])

    def _set(self, lines: list[str]) -> None:
        self.lines = lines
        self.source: Source = parse(self.text, self.language)


def text_at(lines: list[str] | tuple[str, ...], where: range) -> str:
    return "".join(lines[where.start : where.stop])


def same_code(one: str, other: str) -> bool:
    def bare(code: str) -> list[str]:
        return [line.rstrip() for line in textwrap.dedent(code).splitlines() if line.strip()]

    return bare(one) == bare(other)


def syntax_fault(text: str, language: Language) -> str:
    """Empty if there is none."""
    if language.names[0] != "python":
        return "it has a syntax error" if parse(text, language).broken else ""
    try:  # the grammar forgives wrong indentation, which Python does not
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return f"it has a syntax error ({getattr(error, 'msg', error)})"
    return ""


def _indented(given: Given, where: range, indent: str) -> list[str]:
    """Lines inside a string stay as they are, since their spaces are part of its value."""
    own = indent_of(given.snippet[given.definition.lines.start])
    lines = []
    for number in where:
        line = given.snippet[number]
        if number in given.quoted or not line.startswith(own):
            lines.append(line)
        elif line.strip():
            deeper = indent_of(line)[len(own) :]
            lines.append(indent + (deeper.replace("    ", "\t") if "\t" in indent else deeper) + line.lstrip(" \t"))
        else:
            lines.append("\n")
    return lines
