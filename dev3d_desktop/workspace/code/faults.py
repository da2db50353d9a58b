"""Says whether an edit has left a file that no longer parses."""

import ast
import json
import re
import tomllib
import warnings

from tree_sitter import Parser

from dev3d_desktop.workspace.code.languages import Language, grammar_of, language_of, suffix_of

MAX_CHARS = 1_000_000
_JSON_WITH_COMMENTS = re.compile(r"(^|/)([jt]sconfig[^/]*|\.[^/]*|\.vscode/[^/]*|devcontainer|deno|biome)\.json$")


def new_syntax_fault(path: str, before: str | None, after: str) -> str:
    """Where and how it is broken. Empty if it parses, or if it never did.

    Of new files only Python ones count, since a grammar can lag behind its language.
    """
    if (before is None and suffix_of(path) != ".py") or len(after) > MAX_CHARS:
        return ""
    fault = _fault(path, after)
    return fault if fault and not (before and _fault(path, before)) else ""


def _fault(path: str, text: str) -> str:
    suffix = suffix_of(path)
    language = language_of(path)
    try:
        if suffix == ".toml":
            tomllib.loads(text)
        elif suffix == ".json" and not _JSON_WITH_COMMENTS.search(path):
            json.loads(text)
    except (ValueError, RecursionError) as error:
        return str(error)
    if language and suffix == ".py":
        return _python_fault(text, language)
    return _grammar_fault(text, language) if language else ""


def _python_fault(text: str, language: Language) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except SyntaxError as error:
        # The project's Python may be newer than ours, so the grammar must object too. It overlooks indentation.
        if isinstance(error, IndentationError) or _grammar_fault(text, language):
            return f"line {error.lineno}: {error.msg}"
    except (ValueError, RecursionError, MemoryError):
        return ""
    return ""


def _grammar_fault(text: str, language: Language) -> str:
    node = Parser(grammar_of(language)).parse(text.encode(errors="replace")).root_node
    if not node.has_error:
        return ""
    while not node.is_error and (inner := next((each for each in node.children if each.has_error), None)):
        node = inner
    fault = f"`{node.type}` is missing" if node.is_missing else "invalid syntax"
    return f"line {node.start_point[0] + 1}: {fault}"
