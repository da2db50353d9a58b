"""Turns the code blocks in a reply into ordinary calls of the file tools."""

import asyncio
import re
from functools import cache
from itertools import pairwise

from dev3d_desktop.domain.chat import ToolCall
from dev3d_desktop.domain.intent import asks_for_a_removal, is_about_wording
from dev3d_desktop.domain.turn_state import TurnState
from dev3d_desktop.engine.core.context import Context
from dev3d_desktop.engine.turn.spec import TurnSpec
from dev3d_desktop.workspace.edits import ToolError, as_one_edit
from dev3d_desktop.workspace.files import Files

_STARTS_AS_CODE = re.compile(r"\s*(import|from|const|package|use|#include) ")


async def calls_for_code(context: Context, spec: TurnSpec, turn: TurnState) -> list[ToolCall]:
    """Empty if the newest reply has no code to take. A refusal is one call with a fault, which the model is told."""
    reply = turn.last_reply
    if not reply or reply.cut_off:
        return []
    if spec.new_file and (code := _only_code(reply.text)):
        return _numbered(turn, [_call(spec.new_file, "", code)])
    if not ("```" in reply.text or "~~~" in reply.text):
        return []
    was_asked_for = turn.started.edits == "blocks"
    copy = await context.copies.ready(spec.copy)
    tree = await context.copies.snapshot(copy)
    assert tree
    # Whoever has edited with tools, or is still calling them, only quotes code.
    edited_by_tools = tree != spec.tree and not turn.taken
    if not was_asked_for and (reply.calls or edited_by_tools):
        return []
    files = [path for path in await context.copies.files_of(tree) if not context.secrets.holds(path)]
    calls = await asyncio.to_thread(_calls, context, turn, Files(copy.root, context.project.root), files, was_asked_for)
    return _numbered(turn, calls)


def _only_code(reply: str) -> str:
    """Its longest code block. Asked for nothing but code, a model may leave out the opening fence, or both."""
    if _STARTS_AS_CODE.match(reply):
        return reply.partition("```")[0].strip() + "\n"
    return max(re.findall(r"(?ms)^```\w*\n(.*?)^```", reply), key=len, default="")


def _numbered(turn: TurnState, calls: list[ToolCall]) -> list[ToolCall]:
    return [
        call.model_copy(update={"id": f"{turn.started.turn_id}#{turn.replies}.{at}"}) for at, call in enumerate(calls)
    ]


def _calls(context: Context, turn: TurnState, folder: Files, files: list[str], was_asked_for: bool) -> list[ToolCall]:
    # Most runs never need the Markdown parser, which is slow to import.
    from dev3d_desktop.workspace.code.blocks import blocks_in
    from dev3d_desktop.workspace.code.placing import Fragment, Surroundings, place

    assert turn.last_reply
    if not (blocks := blocks_in(turn.last_reply.text)):
        return []
    conversation = _conversation(turn)
    used = [str(call.arguments.get("path")) for message in turn.messages for call in message.calls]
    read = cache(lambda path: context.mask(folder.plain_text(path)))
    users_words = [each.text for each in context.state.words]
    surroundings = Surroundings(
        files=files,
        read=read,
        defining=lambda name: [
            each.path for each in context.code.named(name) if each.name == name and each.path in files
        ],
        shown=_shown_files(conversation, used, files),
        conversation=conversation,
        wording_counts=bool(turn.started.follows or users_words[1:]) or is_about_wording(users_words[0]),
        may_remove=any(map(asks_for_a_removal, users_words)),
    )
    try:
        texts = place(blocks, surroundings)
    except Fragment as refusal:
        return [_refused(str(refusal))] if was_asked_for and not turn.last_reply.calls else []
    except ToolError as refusal:
        return [_refused(str(refusal))]
    return [_call(path, read(path) if path in files else "", text) for path, text in texts.items()]


def _conversation(turn: TurnState) -> str:
    """All that came before the newest reply."""
    texts = [message.text for message in turn.messages[:-1]]
    arguments = [str(value) for message in turn.messages for call in message.calls for value in call.arguments.values()]
    return "\n".join([*texts, *arguments])


def _shown_files(conversation: str, used: list[str], files: list[str]) -> list[str]:
    """Files whose code it holds: those above a code block, or that a call was made on."""
    lines = conversation.splitlines()
    headings = [line.partition(", line ")[0] for line, below in pairwise(lines) if below.startswith("```")]
    attached = [line.removeprefix("## The file ") for line in lines if line.startswith("## The file ")]
    known = set(files)
    return [path for path in dict.fromkeys((*attached, *headings, *used)) if path in known]


def _call(path: str, before: str, after: str) -> ToolCall:
    if not before.strip():
        return ToolCall(id="", name="write_file", arguments={"path": path, "content": after})
    old, new = as_one_edit(before, after)
    return ToolCall(id="", name="edit_file", arguments={"path": path, "old": old, "new": new})


def _refused(reason: str) -> ToolCall:
    return ToolCall(id="", name="edit_file", fault=reason)
