"""Finds names that new Python code has made up. It errs towards silence, since a name can come from anywhere."""

import builtins
import re
import symtable
import warnings
from collections.abc import Callable
from difflib import get_close_matches

from dev3d_desktop.workspace.edits import ToolError

MAX_SUGGESTIONS = 3

_BINDS_UNSEEN_NAMES = re.compile(r"import \*|\b(globals|setattr|__getattr__|exec)\(")
_PRIVATE_METHOD_CALL = re.compile(r"\bself\.(_[a-z]\w*)\(")


def refuse_made_up_names(path: str, old: str, new: str, defining: Callable[[str], list[str]]) -> None:
    """`defining` gives the project's files that define a name."""
    if not path.endswith(".py") or _BINDS_UNSEEN_NAMES.search(new):
        return
    try:
        made_up = _undefined(new) - _undefined(old)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    for name in set(_PRIVATE_METHOD_CALL.findall(new)):
        is_defined_here = name in old or re.search(rf"def {name}\b|\b{name} *[:=]", new)
        if not is_defined_here and not defining(name):
            made_up.add(name)
    if made_up:
        name = min(made_up)
        raise ToolError(f"Nothing was changed, because `{name}` is not defined there. {_advice(name, old, defining)}")


def _undefined(text: str) -> set[str]:
    with warnings.catch_warnings(action="ignore"):
        module = symtable.symtable(text.removeprefix("\ufeff"), "", "exec")
    used: set[str] = set()
    defined = set(dir(builtins))
    scopes = [module]
    while scopes:
        scope = scopes.pop()
        scopes += scope.get_children()
        for symbol in scope.get_symbols():
            if scope is module or symbol.is_global():
                is_bound = symbol.is_assigned() or symbol.is_imported()
                (defined if is_bound else used).add(symbol.get_name())
    return {name for name in used - defined if not name.startswith("__")}


def _advice(name: str, old: str, defining: Callable[[str], list[str]]) -> str:
    if name == "self":
        return "A method takes `self` as its first parameter. Send it again, inside its class."
    if homes := defining(name):
        return f"It is in {homes[0]}. Import it or do without it, and send the code again."
    near = get_close_matches(name, set(re.findall(r"\w+", old)) - {name}, MAX_SUGGESTIONS, 0.7)
    guess = f"Did you mean {' or '.join(near)}? " if near else ""
    return f"{guess}Send the code again, with only names that are defined or imported."
