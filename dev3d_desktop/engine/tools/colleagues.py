"""The tools that reach the user, the rest of the company, and what others wrote."""

from dev3d_desktop.engine.tools.tool import Arguments, Count, Text, Tool, ToolContext, Unmasked
from dev3d_desktop.extensions.skills import SKILL_NOTE
from dev3d_desktop.workspace.edits import ToolError
from dev3d_desktop.workspace.files import MAX_LINES_PER_READ, page


class AskUser(Arguments):
    question: Text


class CallCompany(Arguments):
    reason: Text


class ReadNote(Arguments):
    name: Text
    start_line: Count = 1


async def _ask_user(call: ToolContext, given: AskUser) -> str:
    return Unmasked(await call.context.user.answers(call.key, call.employee, given.question))


async def _call_company(call: ToolContext, given: CallCompany) -> str:
    return "The company takes over from here."


async def _read_note(call: ToolContext, given: ReadNote) -> str:
    if given.name in call.notes:
        text = call.notes[given.name]
    elif given.name.startswith(SKILL_NOTE):
        text = await call.context.services.library.skill_file(call.context.project.root, given.name)
    else:
        raise ToolError(f"There is no such note. There are: {', '.join(call.notes)}.")
    return await call.paged(lambda chars: page(text, given.start_line, MAX_LINES_PER_READ, chars))


ASK_USER = Tool(
    name="ask_user",
    description="Ask only what the project cannot tell you.",
    arguments=AskUser,
    activity="asking a question",
    run=_ask_user,
)
CALL_COMPANY = Tool(
    name="call_company",
    description="Hand a job that is too large for one person to a team, with planning, review and QA.",
    arguments=CallCompany,
    activity="calling in the company: {reason}",
    run=_call_company,
)
READ_NOTE = Tool(
    name="read_note",
    description="Read on in a section that was cut short.",
    arguments=ReadNote,
    activity="reading the {name} note",
    run=_read_note,
)
