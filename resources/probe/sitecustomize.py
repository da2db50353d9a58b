"""Notes which changed lines of a project run during its check. The project's own Python loads this at start.

Tracing would slow every call. Instead, a changed file is compiled with a marker before each changed statement, and
all other code runs as it is. This must work on old Pythons too, and import next to nothing.
"""

import builtins
import os
import sys
from importlib.machinery import SourceFileLoader

HERE = os.path.dirname(__file__)
# Kept now, since tests may patch them.
_open, _write, _close, _realpath = os.open, os.write, os.close, os.path.realpath
_get_code = SourceFileLoader.get_code
_noted = set()

with open(os.path.join(HERE, "wanted")) as file:
    WANTED = eval(file.read())  # dev3d's own dict of paths and line numbers; json would be slow to import
NAMES = tuple(os.path.basename(path) for path in WANTED)
SEEN = os.path.join(HERE, "seen")


def note(record):
    """Written at once, so that it survives any kind of exit, and several processes."""
    if record in _noted:
        return
    _noted.add(record)
    try:
        descriptor = _open(SEEN, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        _write(descriptor, record.encode("utf-8", "replace"))
        _close(descriptor)
    except OSError:
        pass


def record_of(what, lines, path):
    return "{} {} {}\n".format(what, ",".join(map(str, lines)), path)


def mark_statements(ast, tree, path):
    """Each changed line belongs to the innermost statement around it. Returns the lines that have a marker."""
    wanted = set(WANTED[path])
    owners = {}
    blocks = []
    for node in ast.walk(tree):  # outer ones come first
        for _, block in ast.iter_fields(node):
            if isinstance(block, list) and block and isinstance(block[0], ast.stmt):
                blocks.append(block)
                for statement in block:
                    first = min(each.lineno for each in [statement, *getattr(statement, "decorator_list", [])])
                    span = range(first, getattr(statement, "end_lineno", first) + 1)
                    owners.update(dict.fromkeys(wanted.intersection(span), statement))
    lines_by_owner = {}
    for line, statement in sorted(owners.items()):
        is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        if not is_docstring and getattr(statement, "module", None) != "__future__":
            lines_by_owner.setdefault(statement, []).append(line)
    for block in blocks:
        for at, statement in reversed(list(enumerate(block))):
            if statement in lines_by_owner:
                record = ast.Constant(record_of("ran", lines_by_owner[statement], path))
                marker = ast.Expr(ast.Call(ast.Name("__dev3d_note__", ast.Load()), [record], []))
                block.insert(at, ast.fix_missing_locations(ast.copy_location(marker, statement)))
    return [line for lines in lines_by_owner.values() for line in lines]


def get_code(loader, name):
    path = loader.get_filename(name)
    if type(loader) is not SourceFileLoader or not path.endswith(NAMES) or _realpath(path) not in WANTED:
        return _get_code(loader, name)
    import ast

    tree = ast.parse(loader.get_data(path), path)
    note(record_of("loaded", mark_statements(ast, tree, _realpath(path)), _realpath(path)))
    return compile(tree, path, "exec", dont_inherit=True)


builtins.__dev3d_note__ = note
SourceFileLoader.get_code = get_code

# The environment may have a module of this name too.
sys.path[:] = [each for each in sys.path if each != HERE]
_own = sys.modules.pop(__name__)
try:
    import sitecustomize  # noqa: F401
except ImportError:
    sys.modules[__name__] = _own
