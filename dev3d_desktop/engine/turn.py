"""One employee's turn: call the model, run its tools, and repeat until it hands something back."""

import asyncio
import json
import time
from contextlib import suppress
from dataclasses import replace
from typing import Literal, TypeVar

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.chat import ChatRequest, Message, ModelError
from dev3d_desktop.domain.handoffs import Part
from dev3d_desktop.domain.routes import CLAUSE_BREAK, TIERS, Needs, tier_above
from dev3d_desktop.domain.turn_state import TurnState
from dev3d_desktop.engine import prompts, sizes
from dev3d_desktop.engine.briefing import Briefing, briefing_for
from dev3d_desktop.engine.caller import USUAL_WINDOW, Caller
from dev3d_desktop.engine.code_taking import calls_for_code
from dev3d_desktop.engine.dispatch import Dispatcher, providers_of
from dev3d_desktop.engine.fitting import Window
from dev3d_desktop.engine.job import CALL_COMPANY, Job
from dev3d_desktop.engine.judging import judge
from dev3d_desktop.engine.mcp_tools import Granted, granted_to
from dev3d_desktop.engine.run import Run
from dev3d_desktop.engine.stops import Failed, Pause
from dev3d_desktop.engine.thinking import has_overthought
from dev3d_desktop.engine.toolbox import HAND_OFF, Toolbox
from dev3d_desktop.routing.habits import reading_tokens
from dev3d_desktop.routing.pool import pool

MAX_STEPS = 80
MAX_READING_STEPS = 25
MAX_INVALID = 3
MAX_CUT_OFF = 2
MAX_WITHOUT_AN_ANSWER = 3
MAX_CODE_REFUSED = 3
THOUGHTS_KEPT_TOKENS = 800
MAX_OPENING_TOKENS = 12_000
ROOM_TO_WORK_TOKENS = 1500
_NO_DIGITS = str.maketrans("", "", "0123456789")

Handoff = TypeVar("Handoff", bound=Part)


async def take_turn(run: Run, job: Job) -> ev.TurnFinished:
    """Raises `Failed` if the turn does. A turn that is in the log is not taken again."""
    if job.key not in run.state.turns or not run.state.turns[job.key].finished:
        briefing, granted = await asyncio.gather(briefing_for(run, job), granted_to(run, job))
        await _Turn(run, job, briefing, granted).take()
    finished = run.state.turns[job.key].finished
    assert finished
    if finished.status != "done":
        raise Failed(f"{job.role.name} could not finish {job.purpose}: {finished.text}")
    return finished


async def take_handoff(run: Run, job: Job, shape: type[Handoff]) -> Handoff:
    assert job.handoff is shape
    return shape.model_validate((await take_turn(run, job)).data)


class _Turn:
    def __init__(self, run: Run, job: Job, briefing: Briefing, granted: Granted) -> None:
        job = replace(job, route_note=CLAUSE_BREAK.join(filter(None, (job.route_note, granted.note))))
        self._run, self._job, self._briefing = run, job, briefing
        self._toolbox = Toolbox(run, job, granted.tools)
        self._bare = ChatRequest(
            system=prompts.system_prompt(job, "tools" if job.writes else None),
            messages=(Message(role="user", text=job.task + job.advice),),
            max_tokens=job.role.policy.max_output_tokens,
            tools=self._toolbox.specs(paged=False),
            json_schema=prompts.schema_of(job) if job.handoff and not job.tools else None,
        )
        self._bare_tokens = sizes.request_tokens(self._bare)
        needs = Needs(tools=bool(job.tools), context=self._bare_tokens + ROOM_TO_WORK_TOKENS)
        self._dispatcher = Dispatcher(run, job, needs, lambda model: briefing.reasons(model.context or USUAL_WINDOW))
        self._caller = Caller(run, job, self._dispatcher)
        self._began = time.monotonic()

    @property
    def _state(self) -> TurnState:
        return self._run.state.turns[self._job.key]

    async def take(self) -> None:
        try:
            if self._job.key not in self._run.state.turns:
                await self._open()
            await self._work()
        except Failed as failure:
            await self._finish("failed", str(failure))
        except (asyncio.CancelledError, Pause):
            turn = self._run.state.turns.get(self._job.key)
            if self._run.state.is_thread and turn and not turn.finished:  # the next message starts a new turn
                await self._finish("cancelled", "Stopped.")
            raise
        finally:
            self._dispatcher.finish()

    async def _open(self) -> None:
        run, job = self._run, self._job
        route, model = await self._dispatcher.route(sizes.input_bound(self._bare))
        size = model.context or USUAL_WINDOW
        job = replace(job, sections=[*job.sections, *self._briefing.sections(size)])
        if not model.context:
            with suppress(ModelError):  # the first call meets it again, and puts it on the turn's record
                size = await providers_of(run).prepare(model, lambda *_: None)
        window = Window(size, job.role.policy.max_output_tokens, run.services.models.token_factors.get(model.id, 1.0))
        share = 0.45 if job.tools else 0.8
        allowance = min(MAX_OPENING_TOKENS, int((window.room - self._bare_tokens) * share))
        reading = reading_tokens(model, await self._dispatcher.habits(model))
        edits = (await self._dispatcher.edit_style(model))[0] if job.writes else None
        system = prompts.system_prompt(job, edits)
        if edits == "blocks" and model.is_tiny and (job.prompt or job.stage) == "build" and not job.is_question:
            job = prompts.for_a_tiny_model(job)
            system = prompts.prompt("tiny_build")
        opening = await asyncio.to_thread(prompts.opening, job, allowance, reading, run.mask)
        await run.record(
            ev.TurnStarted(
                turn_id=job.key,
                employee=job.role.id,
                stage=job.stage,
                purpose=job.purpose,
                route=route,
                system=system,
                prompt=opening + prompts.steering(run.state.notes),
                follows=job.follows,
                edits=edits,
            )
        )

    async def _work(self) -> None:
        for _ in range(MAX_STEPS):
            await self._take_code()
            await self._run_calls()
            if await self._concluded():
                return
            await self._hear_notes()
            await self._break_loops()
            await self._caller.call(self._request)
        raise Pause("limit", f"{self._job.role.name} has taken {MAX_STEPS} steps {self._job.purpose}. Resume for more.")

    async def _run_calls(self) -> None:
        state, window = self._state, self._caller.window
        several = max(len(state.unanswered), len(state.last_reply.calls) if state.last_reply else 0)
        while state.unanswered:
            await self._toolbox.run(state, min(window.result_tokens, max(150, window.room // (2 * several))))

    async def _take_code(self) -> None:
        run, job, state = self._run, self._job, self._state
        if job.writes and not job.is_question and state.reply_is_fresh:
            calls = await calls_for_code(run, job, state)
            if calls:
                await run.record(ev.CodeTaken(turn_id=job.key, employee=job.role.id, calls=tuple(calls)))

    async def _concluded(self) -> bool:
        job, state = self._job, self._state
        if called := state.succeeded_with(CALL_COMPANY):
            await self._finish("done", called[0].arguments["reason"])
            return True
        reply = state.last_reply
        has_news = state.notes_heard < len(self._run.state.notes)  # the user spoke while that reply was being written
        final = reply if reply and not reply.calls and not has_news else None
        if final and not final.text:
            await self._ask_for_an_answer(final)
            return False
        if job.handoff:
            return await self._handed_off(final)
        if not final:
            return False
        if final.cut_off and job.stage not in ("chat", "report"):
            if state.nudges.count("cut_off") == MAX_CUT_OFF:
                raise Failed("its replies kept running past the length limit.")
            await self._nudge("cut_off", prompts.prompt("cut_off"))
            return False
        refusals = sum(call in state.taken and not result.ok for call, result in state.results)
        if state.code_failed and refusals < MAX_CODE_REFUSED:
            return False
        await self._judge_edit_style()
        await self._finish("done", final.text + "\n\n[Cut off at the length limit.]" * final.cut_off)
        return True

    async def _ask_for_an_answer(self, reply: ev.ModelReplied) -> None:
        """After a reply that is all thinking. Its thoughts go back as text, so that they need not be had again."""
        state = self._state
        tries = sum(cause in ("no_answer", "unfinished_thought", "overthought") for cause in state.nudges)
        if tries >= MAX_WITHOUT_AN_ANSWER:
            raise Failed("the model kept thinking and gave no answer.")
        models = (await self._dispatcher.catalog()).models
        cause: ev.NudgeCause = "no_answer"
        if reply.cut_off:
            model = next((each for each in models if each.id == reply.model), None)
            cause = "overthought" if has_overthought(model, state, reply) else "unfinished_thought"
        thoughts = sizes.ends_of(reply.reasoning, min(THOUGHTS_KEPT_TOKENS, self._caller.window.result_tokens))
        await self._nudge(cause, prompts.prompt(cause, thoughts=thoughts))

    async def _judge_edit_style(self) -> None:
        """Only a first go at a change says whether the model can edit in the way that it was asked to."""
        run, job, state = self._run, self._job, self._state
        if not state.started.edits or job.follows or job.is_question or job.stage != "build":
            return
        made = [call for call, result in state.results if result.ok]
        by_blocks = any(call in state.taken for call in made)
        if state.started.edits == "tools":
            await judge(run, state, "tools", success=bool(made) and not by_blocks)
        if by_blocks or (state.started.edits == "blocks" and not state.has_edited):
            await judge(run, state, "blocks", success=by_blocks)

    async def _handed_off(self, final: ev.ModelReplied | None) -> bool:
        accepted = [call.arguments for call in self._state.succeeded_with(HAND_OFF)]
        fault = ""
        if accepted or final:
            try:
                handoff = prompts.read_handoff(self._job, accepted[-1] if accepted else final.text if final else "")
            except ValueError as error:
                fault = str(error)
            else:
                await judge(self._run, self._state, "handoff", success=not self._invalid_handoffs())
                await self._finish("done", str(handoff), handoff)
                return True
        if self._invalid_handoffs() + bool(fault) >= MAX_INVALID:
            await judge(self._run, self._state, "handoff", success=False)
            raise Failed(f"{MAX_INVALID} hand-offs in a row were invalid{f' ({fault})' if fault else ''}.")
        if fault:
            await self._nudge("invalid", prompts.prompt("invalid", fault=fault))
        return False

    def _invalid_handoffs(self) -> int:
        by_tool = sum(call.name == HAND_OFF and not result.ok for call, result in self._state.results)
        return by_tool + self._state.nudges.count("invalid")

    async def _hear_notes(self) -> None:
        while self._state.notes_heard < len(self._run.state.notes):
            await self._nudge("steer", prompts.prompt("steer", note=self._run.state.notes[self._state.notes_heard]))

    async def _break_loops(self) -> None:
        """Told first, then moved to a stronger model, then stopped."""
        state = self._state
        warnings = state.nudges.count("loop")
        looping = bool(state.last_reply) and _repeats(state) >= 2 * (warnings + 1)
        only_reads = "write_file" not in self._job.tools
        if (
            only_reads
            and "wrap_up" not in state.nudges
            and (state.replies >= MAX_READING_STEPS or (looping and warnings))
        ):
            # Whoever only reads can still answer from what they have seen.
            await self._nudge("wrap_up", prompts.prompt("wrap_up"))
            return
        if not looping:
            return
        if warnings >= 2:
            raise Failed("it kept repeating the same calls with the same results, and was stopped.")
        await self._nudge("loop", prompts.prompt("loop"))
        if warnings == 1:
            bound, policy = sizes.input_bound(self._request(), state.counted), self._job.role.policy
            usable = pool((await self._dispatcher.catalog()).models, await self._dispatcher.basis(bound))
            stronger = set(TIERS[TIERS.index(state.route.tier) + 1 :]) & set(policy.band)
            if any(model.tier in stronger for model in usable) and not policy.pin:
                self._dispatcher.raise_floor(
                    tier_above(state.route.tier), f"moved up because {state.model} was looping"
                )
                await self._dispatcher.route(bound)

    def _request(self) -> ChatRequest:
        """From one call to the next only the end changes, so that the server's cache is hit."""
        job, state = self._job, self._state
        paged = any(prompts.PAGED in message.text for message in state.messages if message.role == "user")
        wrapping_up = "wrap_up" in state.nudges
        # A schema is the last resort in a turn with tools: enforcing one takes them away.
        needs_schema = not job.tools or wrapping_up or state.nudges.count("invalid") > 1
        schema = prompts.schema_of(job) if job.handoff and needs_schema else None
        # Not every server can forbid calls, so a model that goes on making them loses the tools.
        went_on_calling = any(result.output == prompts.prompt("wrap_up") for _, result in state.results)
        return ChatRequest(
            system=state.started.system,
            messages=tuple(state.messages),
            max_tokens=job.role.policy.max_output_tokens,
            tools=() if went_on_calling else self._toolbox.specs(paged=paged or state.was_shrunk),
            json_schema=schema,
            may_call=not wrapping_up and schema is None,
            edits=state.started.edits,
            turn_id=f"{job.key}#{state.replies}",
        )

    async def _nudge(self, cause: ev.NudgeCause, text: str) -> None:
        await self._run.record(ev.TurnNudged(turn_id=self._job.key, employee=self._job.role.id, cause=cause, text=text))

    async def _finish(
        self, status: Literal["done", "failed", "cancelled"], text: str, handoff: Part | None = None
    ) -> None:
        job, state = self._job, self._state
        await self._run.record(
            ev.TurnFinished(
                turn_id=job.key,
                employee=job.role.id,
                stage=job.stage,
                purpose=job.purpose,
                route=state.route,
                status=status,
                text=text,
                data=handoff.model_dump() if handoff else None,
                served_by=state.model,
                attempts=tuple(state.attempts),
                tokens=state.tokens,
                cost_usd=state.cost_usd,
                cost_is_estimate=state.cost_is_estimate,
                seconds=time.monotonic() - self._began,
            )
        )


def _repeats(state: TurnState) -> int:
    """How many calls in a row, up to now, had been made before with the same result. Timings do not count."""
    seen: set[tuple[str, str, str]] = set()
    streak = 0
    for call, result in state.results:
        output = result.output.translate(_NO_DIGITS) if call.name == "run_shell" else result.output
        step = (call.name, json.dumps(call.arguments, sort_keys=True), output)
        streak = streak + 1 if step in seen else 0
        seen.add(step)
    return streak
