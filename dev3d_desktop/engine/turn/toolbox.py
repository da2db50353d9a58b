"""The tools that a turn is offered, and the running of each call."""

import asyncio
from difflib import get_close_matches
from typing import Any

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.chat import ToolCall, ToolSpec
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.narration import first_line
from dev3d_desktop.domain.turn_state import TurnState
from dev3d_desktop.engine.core import sizes
from dev3d_desktop.engine.core.context import Context
from dev3d_desktop.engine.core.prompts import prompt
from dev3d_desktop.engine.tools.colleagues import READ_NOTE
from dev3d_desktop.engine.tools.files import EditFile
from dev3d_desktop.engine.tools.table import Tools
from dev3d_desktop.engine.tools.tool import Arguments, Tool, ToolContext, Unmasked
from dev3d_desktop.engine.turn.handoffs import HAND_OFF, InvalidHandoff, read_handoff, schema_of
from dev3d_desktop.engine.turn.spec import TurnSpec
from dev3d_desktop.store.database import StoreError
from dev3d_desktop.workspace.edits import ToolError
from dev3d_desktop.workspace.files import WrongPath
from dev3d_desktop.workspace.git import printable


class Toolbox:
    """Answers a turn's calls. The model is told of its own mistakes; a fault of dev3d's stops the run instead."""

    def __init__(self, context: Context, spec: TurnSpec, from_servers: Tools) -> None:
        self._context = context
        self._spec = spec
        granted = [tool for tool in spec.tools if tool.grant in (None, *spec.role.grants)]
        self._tools = {tool.name: tool for tool in (*granted, *from_servers, READ_NOTE)}
        self._tool_specs = [tool.spec for tool in self._tools.values()]

    def specs(self, *, paged: bool) -> tuple[ToolSpec, ...]:
        """`read_note` is offered only once something has been left out."""
        specs = [each for each in self._tool_specs if paged or each.name != READ_NOTE.name]
        if specs and self._spec.handoff:
            specs.append(ToolSpec(name=HAND_OFF, description="Ends your turn.", parameters=schema_of(self._spec)))
        return tuple(specs)

    async def run(self, turn: TurnState, allowed_tokens: int) -> None:
        """Answers the turn's next call."""
        call = turn.unanswered[0]
        activity = self._activity(turn, call)
        ok = False
        try:
            output = await self._carry_out(turn, call, activity, allowed_tokens)
            ok = True
        except StoreError:
            raise
        except WrongPath as error:
            output = await asyncio.to_thread(error.corrected, await self._context.copies.files_of(self._spec.tree))
        except (ToolError, UserError) as error:
            output = str(error)
        except OSError as error:  # a name that is too long, a file where a folder should be, and the like
            output = f"That failed: {error.strerror or error}."
        if not isinstance(output, Unmasked):
            output = await asyncio.to_thread(self._context.mask, output)
        finished = ev.ToolFinished(
            turn_id=self._spec.turn_id,
            employee=self._spec.role.id,
            call_id=call.id,
            tool=call.name,
            activity=activity,
            ok=ok,
            output=sizes.ends_of(printable(output), allowed_tokens + 100),
        )
        await self._context.record(finished)

    def _activity(self, turn: TurnState, call: ToolCall) -> str:
        if call.fault and call in turn.taken:
            return "placing the code"
        tool = self._tools.get(call.name)
        return first_line(tool.describe(call.arguments) if tool else call.name.replace("_", " "), 100)

    async def _carry_out(self, turn: TurnState, call: ToolCall, activity: str, allowed_tokens: int) -> str:
        if call.fault:
            raise ToolError(call.fault)
        if call.name == HAND_OFF and self._spec.handoff:
            return self._accept_handoff(call)
        tool = self._tools.get(call.name)
        if not tool:
            raise self._no_such_tool(call.name)
        if "wrap_up" in turn.nudges:
            raise ToolError(prompt("wrap_up"))
        given = tool.parse(call.arguments)
        tool_context = await self._tool_context(turn, allowed_tokens)
        if turn.running and tool.runs_once:
            raise ToolError(prompt("interrupted"))
        if tool.permit:
            await tool.permit(tool_context, given)
        output = await self._run_unless_done(turn, tool, tool_context, given, activity)
        return output + await tool.remark(tool_context, given) if tool.remark else output

    async def _run_unless_done(
        self, turn: TurnState, tool: Tool[Any], tool_context: ToolContext, given: Arguments, activity: str
    ) -> str:
        call = turn.unanswered[0]
        digest = ""
        if isinstance(given, EditFile):
            digest = await asyncio.to_thread(tool_context.files.digest, given.path)
            if turn.running and turn.running.digest != digest:  # it landed just before a kill
                return f"Edited {given.path}."
        started = ev.ToolStarted(
            turn_id=self._spec.turn_id,
            employee=self._spec.role.id,
            call_id=call.id,
            tool=call.name,
            activity=activity,
            digest=digest,
        )
        await self._context.record(started)
        return await tool.run(tool_context, given)

    def _accept_handoff(self, call: ToolCall) -> str:
        try:
            read_handoff(self._spec, call.arguments)
        except InvalidHandoff as error:
            raise ToolError(f"Invalid: {error}. Call {HAND_OFF} again.") from error
        return "Accepted."

    def _no_such_tool(self, name: str) -> ToolError:
        offered = [each.name for each in self.specs(paged=False)]
        guess = "".join(f" Did you mean {each}?" for each in get_close_matches(name, offered, 1))
        return ToolError(f"There is no tool '{name}' in this turn.{guess} Yours are: {', '.join(offered) or 'none'}.")

    async def _tool_context(self, turn: TurnState, allowed_tokens: int) -> ToolContext:
        spec = self._spec
        return ToolContext(
            context=self._context,
            employee=spec.role.id,
            copy=await self._context.copies.ready(spec.copy),
            tree=spec.tree,
            earlier_results=[result.output for _, result in turn.results],
            key=f"{spec.turn_id}/{len(turn.results)}",
            allowed_tokens=allowed_tokens,
            notes={**spec.notes, **{each.name: each.text for each in spec.sections if each.text}},
            may_write_only_tests=spec.stage == "test",
        )
