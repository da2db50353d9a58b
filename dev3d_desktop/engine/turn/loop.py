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
from dev3d_desktop.engine.core import sizes
from dev3d_desktop.engine.core.context import Context
from dev3d_desktop.engine.core.prompts import prompt, quoted
from dev3d_desktop.engine.core.stops import Failed, Pause, Stuck
from dev3d_desktop.engine.tools.colleagues import CALL_COMPANY, READ_NOTE
from dev3d_desktop.engine.tools.mcp import Granted, granted_to
from dev3d_desktop.engine.turn import opening
from dev3d_desktop.engine.turn.briefing import Briefing, briefing_for
from dev3d_desktop.engine.turn.caller import USUAL_WINDOW, Caller
from dev3d_desktop.engine.turn.code_taking import calls_for_code
from dev3d_desktop.engine.turn.context_window import ContextWindow
from dev3d_desktop.engine.turn.dispatch import Dispatcher, providers_of
from dev3d_desktop.engine.turn.handoffs import HAND_OFF, InvalidHandoff, read_handoff, schema_of
from dev3d_desktop.engine.turn.rating import rate
from dev3d_desktop.engine.turn.spec import TurnSpec
from dev3d_desktop.engine.turn.thinking import has_overthought
from dev3d_desktop.engine.turn.toolbox import Toolbox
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

TurnStatus = Literal["done", "failed", "cancelled"]
Handoff = TypeVar("Handoff", bound=Part)


async def take_turn(context: Context, spec: TurnSpec) -> ev.TurnFinished:
    """Raises `Failed` if the turn does. It goes on from wherever its logged events have got to."""
    if spec.turn_id not in context.state.turns or not context.state.turns[spec.turn_id].finished:
        granting = granted_to(context, spec.role.id, uses_tools=bool(spec.tools))
        briefing, granted = await asyncio.gather(briefing_for(context, spec), granting)
        await _Turn(context, spec, briefing, granted).take()
    finished = context.state.turns[spec.turn_id].finished
    assert finished
    if finished.status != "done":
        raise Failed(f"{spec.role.name} could not finish {spec.purpose}: {finished.text}")
    return finished


async def take_handoff(context: Context, spec: TurnSpec, shape: type[Handoff]) -> Handoff:
    """Takes a turn that must end by handing back data of this shape."""
    finished = await take_turn(context, replace(spec, handoff=shape))
    return shape.model_validate(finished.data)


async def abandon_turn(context: Context, turn_id: str) -> None:
    """Closes the turn if it is open, because nothing will go on with it."""
    turn = context.state.turns.get(turn_id)
    if turn and not turn.finished:
        await context.record(_finished(turn, "cancelled", "Stopped.", time.time() - turn.started.at))


def _finished(turn: TurnState, status: TurnStatus, text: str, seconds: float) -> ev.TurnFinished:
    return ev.TurnFinished(
        turn_id=turn.started.turn_id,
        employee=turn.started.employee,
        stage=turn.started.stage,
        purpose=turn.started.purpose,
        route=turn.route,
        status=status,
        text=text,
        served_by=turn.model,
        attempts=tuple(turn.attempts),
        tokens=turn.tokens,
        cost_usd=turn.cost_usd,
        cost_is_estimate=turn.cost_is_estimate,
        seconds=seconds,
    )


class _Turn:
    """The loop of one turn. All that it knows of the turn so far is in the folded `TurnState`."""

    def __init__(self, context: Context, spec: TurnSpec, briefing: Briefing, granted: Granted) -> None:
        route_note = CLAUSE_BREAK.join(filter(None, (spec.route.note, granted.note)))
        spec = replace(spec, route=replace(spec.route, note=route_note))
        self._context = context
        self._spec = spec
        self._briefing = briefing
        self._toolbox = Toolbox(context, spec, granted.tools)
        self._bare = ChatRequest(
            system=opening.system_prompt(spec, "tools" if spec.writes else None),
            messages=(Message(role="user", text=spec.task + spec.advice),),
            max_tokens=spec.role.policy.max_output_tokens,
            tools=self._toolbox.specs(paged=False),
            json_schema=schema_of(spec) if spec.handoff and not spec.tools else None,
        )
        self._bare_tokens = sizes.request_tokens(self._bare)
        needs = Needs(tools=bool(spec.tools), context=self._bare_tokens + ROOM_TO_WORK_TOKENS)
        self._dispatcher = Dispatcher(
            context, spec, needs, lambda model: briefing.reasons(model.context or USUAL_WINDOW)
        )
        self._caller = Caller(context, spec, self._dispatcher)
        self._began = time.monotonic()

    @property
    def _state(self) -> TurnState:
        return self._context.state.turns[self._spec.turn_id]

    async def take(self) -> None:
        try:
            if self._spec.turn_id not in self._context.state.turns:
                await self._open()
            await self._work()
        except Failed as failure:
            if isinstance(failure, Stuck) and await self._has_changed_files():  # the tests will say what that is worth
                await self._finish("done", f"[Stopped after making its edits: {failure}]")
            else:
                await self._finish("failed", str(failure))
        finally:
            self._dispatcher.finish()

    async def _has_changed_files(self) -> bool:
        spec = self._spec
        return spec.writes and await self._context.copies.snapshot(spec.copy) not in (None, spec.tree)

    async def _open(self) -> None:
        context = self._context
        spec = self._spec
        route, model = await self._dispatcher.route(sizes.input_bound(self._bare))
        size = model.context or USUAL_WINDOW
        spec = replace(spec, sections=[*spec.sections, *self._briefing.sections(size)])
        if not model.context:
            with suppress(ModelError):  # the first call meets it again, and puts it on the turn's record
                size = await providers_of(context).prepare(model, lambda *_: None)
        window = ContextWindow(
            size, spec.role.policy.max_output_tokens, context.services.models.token_factors.get(model.id, 1.0)
        )
        share = 0.45 if spec.tools else 0.8
        allowance = min(MAX_OPENING_TOKENS, int((window.room - self._bare_tokens) * share))
        reading = reading_tokens(model, await self._dispatcher.habits(model))
        edits = (await self._dispatcher.edit_style(model))[0] if spec.writes else None
        system = opening.system_prompt(spec, edits)
        if edits == "blocks" and model.is_tiny and (spec.prompt or spec.stage) == "build" and not spec.is_question:
            spec = opening.for_a_tiny_model(spec)
            system = prompt("tiny_build")
        first_message = await asyncio.to_thread(opening.first_message, spec, allowance, reading, context.mask)
        await context.record(
            ev.TurnStarted(
                turn_id=spec.turn_id,
                employee=spec.role.id,
                stage=spec.stage,
                purpose=spec.purpose,
                route=route,
                system=system,
                prompt=first_message,
                words_heard=spec.words_heard,
                follows=spec.follows,
                edits=edits,
            )
        )

    async def _work(self) -> None:
        for _ in range(MAX_STEPS):
            await self._take_code()
            await self._run_calls()
            if await self._concluded():
                return
            await self._hear_the_user()
            await self._break_loops()
            await self._caller.call(self._request)
        raise Pause(
            "limit", f"{self._spec.role.name} has made {MAX_STEPS} calls {self._spec.purpose}. Resume for more."
        )

    async def _run_calls(self) -> None:
        state = self._state
        window = self._caller.window
        several = max(len(state.unanswered), len(state.last_reply.calls) if state.last_reply else 0)
        while state.unanswered:
            await self._toolbox.run(state, min(window.result_tokens, max(150, window.room // (2 * several))))

    async def _take_code(self) -> None:
        context = self._context
        spec = self._spec
        state = self._state
        if spec.writes and not spec.is_question and state.reply_is_fresh:
            calls = await calls_for_code(context, spec, state)
            if calls:
                await context.record(ev.CodeTaken(turn_id=spec.turn_id, employee=spec.role.id, calls=tuple(calls)))

    async def _concluded(self) -> bool:
        spec = self._spec
        state = self._state
        if called := state.succeeded_with(CALL_COMPANY.name):
            await self._finish("done", called[0].arguments["reason"])
            return True
        reply = state.last_reply
        has_news = self._context.state.unheard_by(state)  # the user spoke while that reply was being written
        final = reply if reply and not reply.calls and not has_news else None
        if final and not final.text:
            await self._ask_for_an_answer(final)
            return False
        if spec.handoff:
            return await self._handed_off(final)
        if not final:
            return False
        if final.cut_off and spec.stage not in ("chat", "report"):
            if state.nudges.count("cut_off") == MAX_CUT_OFF:
                raise Stuck("its replies kept running past the length limit.")
            await self._nudge("cut_off", prompt("cut_off"))
            return False
        refusals = sum(call in state.taken and not result.ok for call, result in state.results)
        if state.code_failed and refusals < MAX_CODE_REFUSED:
            return False
        await self._judge_edit_style()
        ending = "\n\n[Cut off at the length limit.]" if final.cut_off else ""
        await self._finish("done", final.text + ending)
        return True

    async def _ask_for_an_answer(self, reply: ev.ModelReplied) -> None:
        """After a reply that is all thinking. Its thoughts go back as text, so that they need not be had again."""
        state = self._state
        tries = sum(cause in ("no_answer", "unfinished_thought", "overthought") for cause in state.nudges)
        if tries >= MAX_WITHOUT_AN_ANSWER:
            raise Stuck("the model kept thinking and gave no answer.")
        models = (await self._dispatcher.catalog()).models
        cause: ev.NudgeCause = "no_answer"
        if reply.cut_off:
            model = next((each for each in models if each.id == reply.model), None)
            cause = "overthought" if has_overthought(model, state, reply) else "unfinished_thought"
        thoughts = sizes.ends_of(reply.reasoning, min(THOUGHTS_KEPT_TOKENS, self._caller.window.result_tokens))
        await self._nudge(cause, prompt(cause, thoughts=thoughts))

    async def _judge_edit_style(self) -> None:
        """Only a first go at a change says whether the model can edit in the way that it was asked to."""
        context = self._context
        spec = self._spec
        state = self._state
        if not state.started.edits or spec.follows or spec.is_question or spec.stage != "build":
            return
        made = [call for call, result in state.results if result.ok]
        by_blocks = any(call in state.taken for call in made)
        if state.started.edits == "tools":
            await rate(context, state, "tools", success=bool(made) and not by_blocks)
        if by_blocks or (state.started.edits == "blocks" and not state.has_edited):
            await rate(context, state, "blocks", success=by_blocks)

    async def _handed_off(self, final: ev.ModelReplied | None) -> bool:
        accepted = [call.arguments for call in self._state.succeeded_with(HAND_OFF)]
        fault = ""
        as_text = final.text if final else None
        given = accepted[-1] if accepted else as_text
        if given is not None:
            try:
                handoff = read_handoff(self._spec, given)
            except InvalidHandoff as error:
                fault = str(error)
            else:
                await rate(self._context, self._state, "handoff", success=not self._invalid_handoffs())
                await self._finish("done", str(handoff), handoff)
                return True
        if self._invalid_handoffs() + bool(fault) >= MAX_INVALID:
            await rate(self._context, self._state, "handoff", success=False)
            raise Failed(f"{MAX_INVALID} hand-offs in a row were invalid{f' ({fault})' if fault else ''}.")
        if fault:
            await self._nudge("invalid", prompt("invalid", fault=fault))
        return False

    def _invalid_handoffs(self) -> int:
        by_tool = sum(call.name == HAND_OFF and not result.ok for call, result in self._state.results)
        return by_tool + self._state.nudges.count("invalid")

    async def _hear_the_user(self) -> None:
        state = self._context.state
        if unheard := state.unheard_by(self._state):
            await self._nudge("steer", "\n\n".join(quoted(unheard)), words_heard=len(state.words))

    async def _break_loops(self) -> None:
        """Told first, then moved to a stronger model, then stopped."""
        state = self._state
        warnings = state.nudges.count("loop")
        looping = bool(state.last_reply) and _repeats(state) >= 2 * (warnings + 1)
        only_reads = not self._spec.writes
        if (
            only_reads
            and "wrap_up" not in state.nudges
            and (state.replies >= MAX_READING_STEPS or (looping and warnings))
        ):
            # Whoever only reads can still answer from what they have seen.
            await self._nudge("wrap_up", prompt("wrap_up"))
            return
        if not looping:
            return
        if warnings >= 2:
            raise Stuck("it kept repeating the same calls with the same results, and was stopped.")
        await self._nudge("loop", prompt("loop"))
        if warnings == 1:
            bound = sizes.input_bound(self._request(), state.counted)
            policy = self._spec.role.policy
            usable = pool((await self._dispatcher.catalog()).models, await self._dispatcher.basis(bound))
            stronger = set(TIERS[TIERS.index(state.route.tier) + 1 :]) & set(policy.band)
            if any(model.tier in stronger for model in usable) and not policy.pin:
                self._dispatcher.raise_floor(
                    tier_above(state.route.tier), f"moved up because {state.model} was looping"
                )
                await self._dispatcher.route(bound)

    def _request(self) -> ChatRequest:
        """From one call to the next only the end changes, so that the server's cache is hit."""
        spec = self._spec
        state = self._state
        paged = any(READ_NOTE.name in message.text for message in state.messages if message.role == "user")
        wrapping_up = "wrap_up" in state.nudges
        # A schema is the last resort in a turn with tools: enforcing one takes them away.
        needs_schema = not spec.tools or wrapping_up or state.nudges.count("invalid") > 1
        schema = schema_of(spec) if spec.handoff and needs_schema else None
        # Not every server can forbid calls, so a model that goes on making them loses the tools.
        went_on_calling = any(result.output == prompt("wrap_up") for _, result in state.results)
        return ChatRequest(
            system=state.started.system,
            messages=tuple(state.messages),
            max_tokens=spec.role.policy.max_output_tokens,
            tools=() if went_on_calling else self._toolbox.specs(paged=paged or state.was_shrunk),
            json_schema=schema,
            may_call=not wrapping_up and schema is None,
            edits=state.started.edits,
            cue=(self._cue(), state.replies),
        )

    def _cue(self) -> str:
        """As in `reviewing the change/backend-lead/2`, for that person's second such turn."""
        own = self._state.started
        turns = [turn.started for turn in self._context.state.turns.values()]
        alike = [turn for turn in turns if (turn.purpose, turn.employee) == (own.purpose, own.employee)]
        return f"{own.purpose}/{own.employee}/{len(alike)}"

    async def _nudge(self, cause: ev.NudgeCause, text: str, words_heard: int | None = None) -> None:
        spec = self._spec
        await self._context.record(
            ev.TurnNudged(turn_id=spec.turn_id, employee=spec.role.id, cause=cause, text=text, words_heard=words_heard)
        )

    async def _finish(self, status: TurnStatus, text: str, handoff: Part | None = None) -> None:
        finished = _finished(self._state, status, text, time.monotonic() - self._began)
        await self._context.record(finished.model_copy(update={"data": handoff.model_dump() if handoff else None}))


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
