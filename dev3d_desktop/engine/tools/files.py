"""The tools that list, read, search and change a copy's files."""

import asyncio
import re

from dev3d_desktop.engine.tools.tool import Arguments, Count, Text, Tool, ToolContext, Unmasked
from dev3d_desktop.workspace.code.faults import new_syntax_fault
from dev3d_desktop.workspace.code.languages import language_of
from dev3d_desktop.workspace.edits import ToolError
from dev3d_desktop.workspace.evidence.kinds import is_test_file, related_tests
from dev3d_desktop.workspace.files import MAX_LINES_PER_READ, WrongPath, format_matches, page

_A_NAME = re.compile(r"(?:\w+ )?(\w{3,80})(?:\\?\()?")


class ListDir(Arguments):
    path: Text = "."


class OnFile(Arguments):
    """The arguments of a tool that works on one file, which may be a secret one."""

    path: Text


class ReadFile(OnFile):
    start_line: Count = 1
    max_lines: Count = MAX_LINES_PER_READ


class Search(Arguments):
    pattern: Text
    path: Text = "."


class WriteFile(OnFile):
    content: str


class EditFile(OnFile):
    old: Text
    new: str


async def _list_dir(call: ToolContext, given: ListDir) -> str:
    return await asyncio.to_thread(call.files.list_dir, given.path)


async def _read_file(call: ToolContext, given: ReadFile) -> str:
    text = await asyncio.to_thread(call.files.plain_text, given.path)
    shown = await call.paged(lambda chars: page(text, given.start_line, given.max_lines, chars))
    was_approved = call.context.secrets.holds(call.files.locate(given.path))
    return Unmasked(shown) if was_approved else shown


async def _search(call: ToolContext, given: Search) -> str:
    place = call.files.locate(given.path)
    secrets = call.context.secrets
    # Even which lines match would give a secret away, one guess at a time.
    withheld = await asyncio.to_thread(secrets.places_in, call.copy.root)
    found = await asyncio.to_thread(call.copy.grep, given.pattern, place, withheld)
    if not found and not await asyncio.to_thread((call.copy.root / place).exists):
        raise WrongPath(given.path, "is not in the project", "Leave out the path to search everywhere.")
    name = _A_NAME.fullmatch(given.pattern)
    if not found and name and (near := await asyncio.to_thread(call.context.code.named, name[1])):
        places = ", ".join(f"{each.full_name} ({each.path}:{each.start + 1})" for each in near[:4])
        return f"No matches. Did you mean {places}?"
    note = "\n[Files that hold secrets were not searched.]" if withheld else ""
    return await call.paged(lambda chars: format_matches(found, chars, secrets)) + note


async def _write_file(call: ToolContext, given: WriteFile) -> str:
    return await asyncio.to_thread(call.files.write, given.path, given.content)


async def _edit_file(call: ToolContext, given: EditFile) -> str:
    return await asyncio.to_thread(call.files.edit, given.path, given.old, given.new)


async def _may_read(call: ToolContext, given: OnFile) -> None:
    place = call.files.locate(given.path)
    if await asyncio.to_thread(call.context.secrets.is_at, call.copy.root, place):
        await call.require(f"secret/{place}", "Show a file that may hold secrets to the model", place)


async def _may_write(call: ToolContext, given: OnFile) -> None:
    if call.may_write_only_tests and not is_test_file(call.files.locate(given.path)):
        raise ToolError("QA changes only test files. Leave the test failing, and the builders will fix the code.")
    await _may_read(call, given)


async def _remark_on_edit(call: ToolContext, given: OnFile) -> str:
    """Says at once if the file no longer parses, and names its tests the first time."""
    copies = call.context.copies
    place = call.files.locate(given.path)
    if is_test_file(place) and not language_of(place):  # a test's data may be broken on purpose
        return ""

    def fault() -> str:
        before = copies.trees.texts(call.tree, [place]).get(place)
        return new_syntax_fault(place, before, call.files.plain_text(given.path))

    remark = ""
    if found := await asyncio.to_thread(fault):
        remark += f" But it no longer parses ({found}). Fix that first."
    if tests := await asyncio.to_thread(related_tests, place, await copies.files_of(call.tree)):
        hint = f" Its tests: {', '.join(tests)}"
        if not any(hint in result for result in call.earlier_results):
            remark += hint
    return remark


LIST_DIR = Tool(
    name="list_dir",
    description="List a folder.",
    arguments=ListDir,
    activity="listing {path}",
    run=_list_dir,
)
READ_FILE = Tool(
    name="read_file",
    description="Read a file, or part of one.",
    arguments=ReadFile,
    activity="reading {path}",
    run=_read_file,
    permit=_may_read,
)
SEARCH = Tool(
    name="search",
    description="Find lines by regular expression, under path if given.",
    arguments=Search,
    activity="searching for {pattern}",
    run=_search,
)
WRITE_FILE = Tool(
    name="write_file",
    description="Create a file, or replace all of it.",
    arguments=WriteFile,
    activity="writing {path}",
    run=_write_file,
    permit=_may_write,
    remark=_remark_on_edit,
    grant="write",
)
EDIT_FILE = Tool(
    name="edit_file",
    description="Replace the text old, which must occur once, with new.",
    arguments=EditFile,
    activity="editing {path}",
    run=_edit_file,
    permit=_may_write,
    remark=_remark_on_edit,
    grant="write",
)
