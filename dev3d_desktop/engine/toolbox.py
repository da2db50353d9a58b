"""The tools that a turn is offered, and the running of each call."""

import asyncio
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.chat import ToolCall, ToolSpec
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.narration import first_line
from dev3d_desktop.domain.turn_state import TurnState
from dev3d_desktop.engine import prompts, sizes
from dev3d_desktop.engine.job import Job
from dev3d_desktop.engine.run import Run
from dev3d_desktop.engine.tools import TOOLS, Bench, Tool
from dev3d_desktop.store.database import StoreError
from dev3d_desktop.workspace.edits import ToolError
from dev3d_desktop.workspace.files import WrongPath
from dev3d_desktop.workspace.git import printable

HAND_OFF = "hand_off"


class Toolbox:
    def __init__(self, run: Run, job: Job, from_servers: Sequence[Tool]) -> None:
        self._run, self._job = run, job
        granted = [TOOLS[name] for name in job.tools if TOOLS[name].grant in (None, *job.role.grants)]
        self._tools = {tool.name: tool for tool in (*granted, *from_servers, TOOLS[prompts.PAGED])}

    def specs(self, *, paged: bool) -> tuple[ToolSpec, ...]:
        """`read_note` is offered only once something has been left out."""
        specs = [tool.spec for tool in self._tools.values() if paged or tool.name != prompts.PAGED]
        if specs and self._job.handoff:
            specs.append(
                ToolSpec(name=HAND_OFF, description="Ends your turn.", parameters=prompts.schema_of(self._job))
            )
        return tuple(specs)

    async def run(self, turn: TurnState, allowed_tokens: int) -> None:
        """Answers the turn's next call."""
        run, job, call = self._run, self._job, turn.unanswered[0]
        tool = self._tools.get(call.name)
        activity = first_line(tool.activity(call.arguments) if tool else call.name.replace("_", " "), 100)
        if call.fault and call in turn.taken:
            activity = "placing the code"
        try:
            ok, output = True, await self._carry_out(turn, call, activity, allowed_tokens)
        except StoreError:
            raise
        except WrongPath as error:
            ok, output = False, await asyncio.to_thread(error.corrected, await run.files_of(job.start or run.tree))
        except (ToolError, UserError) as error:
            ok, output = False, str(error)
        except (OSError, ValueError) as error:
            ok, output = False, f"That failed: {getattr(error, 'strerror', None) or error}."
        if not ok:
            output = await asyncio.to_thread(run.mask, output)
        output = sizes.ends_of(printable(output), allowed_tokens + 100)
        where = {"turn_id": job.key, "employee": job.role.id, "call_id": call.id, "tool": call.name}
        await run.record(ev.ToolFinished.model_validate({**where, "activity": activity, "ok": ok, "output": output}))

    async def _carry_out(self, turn: TurnState, call: ToolCall, activity: str, allowed_tokens: int) -> str:
        run, job = self._run, self._job
        if call.fault:
            raise ToolError(call.fault)
        if call.name == HAND_OFF and job.handoff:
            try:
                prompts.read_handoff(job, call.arguments)
            except ValueError as error:
                raise ToolError(f"Invalid: {error}. Call {HAND_OFF} again.") from error
            return "Accepted."
        tool = self._tools.get(call.name)
        if not tool:
            offered = [spec.name for spec in self.specs(paged=False)]
            guess = "".join(f" Did you mean {name}?" for name in get_close_matches(call.name, offered, 1))
            raise ToolError(
                f"There is no tool '{call.name}' in this turn.{guess} Yours are: {', '.join(offered) or 'none'}."
            )
        if "wrap_up" in turn.nudges:
            raise ToolError(prompts.prompt("wrap_up"))
        arguments = _checked(tool, call.arguments)
        bench = Bench(run, job, await run.ready(job.copy or run.main), f"{job.key}/{len(turn.results)}", allowed_tokens)
        if turn.running and tool.runs_once:
            raise ToolError(prompts.prompt("interrupted"))
        if tool.permit:
            await tool.permit(bench, **arguments)
        digest = await asyncio.to_thread(bench.files.digest, arguments["path"]) if tool.name == "edit_file" else ""
        if turn.running and turn.running.digest != digest:
            return f"Edited {arguments['path']}."
        where = {"turn_id": job.key, "employee": job.role.id, "call_id": call.id, "tool": call.name}
        await run.record(ev.ToolStarted.model_validate({**where, "activity": activity, "digest": digest}))
        output = await tool.action(bench, **arguments)
        secret_file = await asyncio.to_thread(bench.secret_file, arguments["path"]) if tool.name == "read_file" else ""
        is_from_the_user = bool(secret_file) or tool.name == "ask_user"  # they approved it, or typed it
        return output if is_from_the_user else await asyncio.to_thread(run.mask, output)


def _is_blank(name: str, value: object) -> bool:
    return value is None or (name not in ("content", "new") and not str(value).strip())


def _checked(tool: Tool, given: dict[str, Any]) -> dict[str, Any]:
    """Small models quote their numbers and invent extra arguments; neither is worth a round trip."""
    if tool.schema is not None:  # its server checks them
        return given
    if missing := [name for name in tool.required if _is_blank(name, given.get(name))]:
        raise ToolError(f"{tool.name} needs {' and '.join(missing)}. Its arguments are: {', '.join(tool.parameters)}.")
    arguments: dict[str, Any] = {}
    for name, kind in tool.parameters.items():
        value = given.get(name)
        if kind == "string" and isinstance(value, str):
            arguments[name] = value
        elif kind == "integer" and str(value).isdecimal():
            arguments[name] = max(1, int(str(value)))
        elif kind == "boolean" and str(value).lower() in ("true", "false"):
            arguments[name] = str(value).lower() == "true"
        elif value not in (None, ""):
            raise ToolError(f"{name} must be {'a positive integer' if kind == 'integer' else f'a {kind}'}.")
    return arguments
