"""Reads source text into its definitions. Positions are whole lines, counted from 0."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from tree_sitter import Node, Parser

from dev3d_desktop.workspace.code.languages import Language, grammar_of

Kind = Literal["function", "container", "value"]

MAX_NESTING = 12
_READ_BYTES = 16_384
_WRAPPERS = ("decorated_definition", "export_statement", "expression_statement", "template_declaration")
_TRANSPARENT = ("preproc_ifdef", "preproc_if", "preproc_else", "linkage_specification", "declaration_list")
_PYTHON_BRANCHES = ("if_statement", "elif_clause", "else_clause", "try_statement", "except_clause", "block")
_NOTES = ("comment", "line_comment", "block_comment", "attribute_item", "decorator")
_HEADINGS = ("package_clause", "package_declaration", "php_tag", "hash_bang_line", "pass_statement", "empty_statement")
_NAME_HOLDERS = ("variable_declarator", "type_spec", "const_spec", "var_spec")
_LINE_ENDS = re.compile(rb"[\s;,]*(#|//|/\*|$)")
_REQUIRES = re.compile(rb"(const|let|var)\b[^=]+=\s*require\(|require(_relative)? ")


@dataclass(frozen=True)
class Definition:
    """A function, class or named value that has its lines to itself."""

    name: str
    owner: str
    """The full name of the class that it belongs to, or empty."""
    kind: Kind
    lines: range
    notes: range
    """The comments straight above it."""
    docstring: range
    """Empty if it has none, and then at the first line of its body."""
    members: tuple["Definition", ...] = ()

    @property
    def full_name(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name

    @property
    def span(self) -> range:
        """Its lines with their comments."""
        return range(self.notes.start, self.lines.stop)

    def and_members(self) -> Iterator["Definition"]:
        yield self
        for member in self.members:
            yield from member.and_members()


@dataclass
class Source:
    """What stands at the top level of a file or a snippet."""

    broken: bool
    definitions: list[Definition] = field(default_factory=list)
    imports: list[range] = field(default_factory=list)
    statements: list[range] = field(default_factory=list)
    """Everything else but comments."""

    def every_definition(self) -> list[Definition]:
        return [each for definition in self.definitions for each in definition.and_members()]


def parse(text: str, language: Language) -> Source:
    data = text.removeprefix("\ufeff").encode(errors="replace")
    # Handing the text over in parts lets other threads run: the parser keeps the interpreter's lock otherwise.
    tree = Parser(grammar_of(language)).parse(lambda offset, _: data[offset : offset + _READ_BYTES])
    source = Source(broken=tree.root_node.has_error)
    _Reader(data, language).read(tree.root_node, "", source, 0)
    return source


def quoted_lines(text: str, language: Language) -> frozenset[int]:
    """The lines that begin inside a string. Docstrings do not count: their indentation follows the code's."""
    lines: set[int] = set()
    nodes = [Parser(grammar_of(language)).parse(text.encode(errors="replace")).root_node]
    while nodes:
        node = nodes.pop()
        if "string" in node.type:
            lines.update(_lines_of(node)[1:])
        elif len(_lines_of(node)) > 1 and not _is_docstring(node):
            nodes += node.named_children
    return frozenset(lines)


def tokens_of(text: str, language: Language) -> list[tuple[int, str]]:
    """What the code does, without comments, docstrings or layout: each token, and how deeply it is nested."""
    tokens = []
    nodes = [(0, Parser(grammar_of(language)).parse(text.encode(errors="replace")).root_node)]
    while nodes:
        depth, node = nodes.pop()
        if "comment" in node.type or _is_docstring(node):
            continue
        if node.children and "string" not in node.type:
            nodes += [(depth + 1, child) for child in reversed(node.children)]
        else:
            tokens.append((depth, (node.text or b"").decode(errors="replace")))
    return tokens


class _Reader:
    def __init__(self, data: bytes, language: Language) -> None:
        self._data = data
        self._language = language
        self._kinds: dict[str, Kind] = {
            **dict.fromkeys(language.functions, "function"),
            **dict.fromkeys(language.containers, "container"),
            **dict.fromkeys(language.values, "value"),
        }
        self._is_python = language.names[0] == "python"

    def read(self, parent: Node, owner: str, source: Source, depth: int) -> None:
        notes = range(0)
        for node in parent.named_children:
            lines = _lines_of(node)
            above = notes if notes and notes.stop == lines.start else range(lines.start, lines.start)
            notes = range(0)
            if node.type in _NOTES:
                notes = range(above.start, lines.stop) if self._starts_its_line(node) else notes
            elif node.type in self._language.imports or _REQUIRES.match(self._data, node.start_byte, node.end_byte):
                source.imports.append(lines)
            elif definition := self._definition(node, owner, above, depth):
                source.definitions.append(definition)
            elif node.type not in _HEADINGS and not _is_docstring(node):
                source.statements.append(lines)
                if self._may_hold_definitions(node) and depth < MAX_NESTING:
                    inside = Source(broken=False)
                    self.read(node, owner, inside, depth + 1)
                    source.definitions += [each for each in inside.definitions if each.kind != "value"]

    def _may_hold_definitions(self, node: Node) -> bool:
        return node.type in (_PYTHON_BRANCHES if self._is_python else _TRANSPARENT)

    def _definition(self, outer: Node, owner: str, notes: range, depth: int) -> Definition | None:
        node = outer
        while node.type in _WRAPPERS and (inner := [each for each in node.named_children if each.type not in _NOTES]):
            node = inner[-1]
        kind = self._kinds.get(node.type)
        name = self._name(node) if kind else ""
        if not kind or not name or not self._starts_its_line(outer) or not self._ends_its_line(outer):
            return None
        if receiver := node.child_by_field_name("receiver"):  # Go's methods stand outside their type
            owner = self._text(receiver).strip("()").partition("[")[0].split()[-1].lstrip("*")
        body = node.child_by_field_name("body")
        inside = Source(broken=False)
        if kind == "container" and body and depth < MAX_NESTING:
            self.read(body, f"{owner}.{name}" if owner else name, inside, depth + 1)
        return Definition(name, owner, kind, _lines_of(outer), notes, self._docstring(body), tuple(inside.definitions))

    def _name(self, node: Node) -> str:
        holder = next((each for each in node.named_children if each.type in _NAME_HOLDERS), node)
        candidates = (holder.child_by_field_name(each) for each in ("name", "declarator", "left", "property", "type"))
        named = next(filter(None, candidates), None)
        while named and (inner := named.child_by_field_name("declarator")):
            named = inner
        name = self._text(named).partition("<")[0] if named else ""
        return name if re.fullmatch(r"[\w$#.:~?!=]{1,200}", name) else ""

    def _docstring(self, body: Node | None) -> range:
        first = next((each for each in body.named_children if each.type not in _NOTES), None) if body else None
        if not first or not self._is_python or not self._starts_its_line(first):
            return range(0)
        lines = _lines_of(first)
        return lines if _is_docstring(first) else lines[:0]

    def _text(self, node: Node) -> str:
        return self._data[node.start_byte : node.end_byte].decode(errors="replace")

    def _starts_its_line(self, node: Node) -> bool:
        return not self._data[node.start_byte - node.start_point[1] : node.start_byte].strip()

    def _ends_its_line(self, node: Node) -> bool:
        rest = self._data[node.end_byte : node.end_byte + 200].partition(b"\n")[0]
        return not node.end_point[1] or bool(_LINE_ENDS.match(rest))


def _lines_of(node: Node) -> range:
    row, column = node.end_point
    return range(node.start_point[0], row + 1 if column else row)


def _is_docstring(node: Node) -> bool:
    return node.type == "expression_statement" and [each.type for each in node.named_children] == ["string"]
