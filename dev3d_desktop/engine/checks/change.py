"""A change taken apart for its experiments."""

from collections.abc import Sequence
from dataclasses import dataclass

from dev3d_desktop.domain.checks import Check
from dev3d_desktop.workspace.code.faults import new_syntax_fault
from dev3d_desktop.workspace.evidence.split import Splitter
from dev3d_desktop.workspace.trees import Trees


@dataclass(frozen=True)
class Standard:
    """What a change is held to."""

    old: str
    """The user's files, with as much of the run as they have applied."""
    users_tests: str
    """The tree whose tests the user last had or accepted."""
    qa_trees: tuple[str, ...]
    accepted: frozenset[str]
    """The tests whose loss the user has accepted."""


@dataclass(frozen=True)
class SplitChange:
    """The trees that cross old code with new tests and the reverse, and what differs between them."""

    old: str
    new: str
    old_code_new_tests: str
    new_code_earlier_tests: dict[str, bool]
    """A tree for each earlier set of tests that differs from the new, and whether those were the user's or QA's."""
    files_of: dict[str, list[str]]
    code_paths: list[str]
    lines: dict[str, list[int]]
    """The changed lines of code, by file."""
    can_have_witnesses: bool
    """False if only tests and comments changed."""
    test_paths: list[str]
    test_users: list[str]
    """Other test files that may import the changed ones."""
    edited_tests: set[str]
    settings_changed: bool
    loosened: list[str]
    accepted: frozenset[str]
    syntax_faults: dict[str, str]


def split_change(trees: Trees, checks: Sequence[Check], standard: Standard, new: str) -> SplitChange:
    """Blocks."""
    old = standard.old
    splitter = Splitter(trees, checks, old, new)
    old_code_new_tests = splitter.with_tests_of(old, new)
    earlier = {splitter.with_tests_of(new, tree): False for tree in standard.qa_trees}
    earlier[splitter.with_tests_of(new, standard.users_tests)] = True
    earlier.pop(new, None)
    pairs = [(old, old_code_new_tests), *((tree, new) for tree in earlier)]
    test_paths = sorted({change.path for pair in pairs for change in trees.changes(*pair)})
    code = splitter.changed_code(old, new)
    readable = [(each.change.path, each.before, each.after) for each in code if each.after]
    faults = {path: new_syntax_fault(path, before, after) for path, before, after in readable}
    return SplitChange(
        old=old,
        new=new,
        old_code_new_tests=old_code_new_tests,
        new_code_earlier_tests=earlier,
        files_of={tree: trees.files(tree) for tree in {old, new, old_code_new_tests, *earlier}},
        code_paths=[each.change.path for each in code],
        lines=splitter.changed_lines(code),
        can_have_witnesses=bool(code or splitter.changed_prose(old, new)),
        test_paths=test_paths,
        test_users=splitter.importers(new, test_paths),
        edited_tests=splitter.edited_definitions(old, new, test_paths),
        settings_changed=any(map(splitter.is_settings, test_paths)),
        loosened=splitter.loosened(standard.users_tests, new),
        accepted=standard.accepted,
        syntax_faults={path: fault for path, fault in faults.items() if fault},
    )
