"""Makes a turn's model calls: paid for in advance, fitted to the window, retried, and failed over."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.chat import ChatRequest, ModelError, Progress, Reply, Usage
from dev3d_desktop.domain.routes import TIERS, Model
from dev3d_desktop.domain.turn_state import TurnState
from dev3d_desktop.engine.core import sizes
from dev3d_desktop.engine.core.context import Context
from dev3d_desktop.engine.core.prompts import prompt
from dev3d_desktop.engine.core.settling import settle_if_dead
from dev3d_desktop.engine.core.stops import Failed, Pause, Stuck
from dev3d_desktop.engine.turn.context_window import ContextWindow, make_room
from dev3d_desktop.engine.turn.dispatch import Dispatcher, limits_of, out_of_money, providers_of
from dev3d_desktop.engine.turn.retries import Retries
from dev3d_desktop.engine.turn.spec import TurnSpec
from dev3d_desktop.engine.turn.thinking import Allowance, allowance_for

FEWEST_TOKENS_TIMED = 400
RESERVATION_POLL_S = 0.05
USUAL_WINDOW = 8192


class Caller:
    """Gets one reply at a time for a turn, from its routed model or else from a fallback."""

    def __init__(self, context: Context, spec: TurnSpec, dispatcher: Dispatcher) -> None:
        self._context = context
        self._spec = spec
        self._dispatcher = dispatcher
        self.window = ContextWindow(USUAL_WINDOW, spec.role.policy.max_output_tokens)
        self._has_thought: dict[str, bool] = {}

    @property
    def _turn(self) -> TurnState:
        return self._context.state.turns[self._spec.turn_id]

    async def call(self, request: Callable[[], ChatRequest]) -> None:
        """Ends with a reply in the log. `request` is asked again after the history has been shrunk."""
        refused: dict[str, ModelError] = {}
        too_dear: set[str] = set()
        retries: dict[str, Retries] = defaultdict(Retries)
        while True:
            model = await self._next_model(request(), refused)
            if not model:
                await self._wait_or_stop(refused, retries)
                continue
            try:
                return await self._call_with_retries(model, request, retries[model.id])
            except Pause:
                # Other turns spent the money while this call waited. Choosing again may find a cheaper model.
                if model.id in too_dear:
                    raise
                too_dear.add(model.id)
            except ModelError as error:
                if error.kind == "down":
                    self._context.services.models.mark_down(model.provider, str(error))
                else:
                    refused[model.id] = error

    async def _wait_or_stop(self, refused: dict[str, ModelError], retries: dict[str, Retries]) -> None:
        """With no model left to try, waits for one that is only busy."""
        for name, error in refused.items():
            if (wait_s := retries[name].wait_while_busy(error)) is not None:
                self._progress("activity", f"waiting {wait_s:.0f} s for {name}, which is busy")
                await asyncio.sleep(wait_s)
                del refused[name]
                return
        causes = "; ".join(f"{name}: {error}" for name, error in refused.items())
        curable = next((error for error in refused.values() if error.curable), None)
        if curable:
            raise Pause("environment", causes, curable.remedy)
        if all(error.kind == "unusable" for error in refused.values()):
            raise Stuck(causes)
        raise Failed(causes)

    async def _next_model(self, request: ChatRequest, refused: dict[str, ModelError]) -> Model | None:
        turn = self._turn
        dispatcher = self._dispatcher
        models = {model.id: model for model in (await dispatcher.catalog()).models}
        # A server that is only restarting is worth waiting for, where the alternative is much weaker.
        chosen = models.get(turn.route.model)
        is_down = bool(chosen and chosen.hindrance == "down")
        weakest = max(0, TIERS.index(turn.route.tier) - 1) if is_down else 0
        for name in dict.fromkeys((turn.model, turn.route.model, *turn.route.fallbacks)):
            model = models.get(name)
            suits = model and name not in refused and TIERS.index(model.tier) >= weakest
            if model and suits and await dispatcher.may_call(model, self._input_bound(model, request)):
                return model
        if refused:
            return None
        if is_down:
            dispatcher.raise_floor(TIERS[weakest], f"routed again because {turn.route.model} is down")
        _, model = await dispatcher.route(sizes.input_bound(request))
        return model

    def _input_bound(self, model: Model, request: ChatRequest) -> int:
        counted = self._turn.counted
        return sizes.input_bound(request, counted if counted and counted.model == model.id else None)

    async def _call_with_retries(self, model: Model, request: Callable[[], ChatRequest], retries: Retries) -> None:
        context = self._context
        spec = self._spec
        while True:
            try:
                await self._measure(model, retries)
                await make_room(context, spec, self.window, request, partial(self._send, model, retries, aside=True))
                await self._send(model, retries, request())
                return
            except ModelError as error:
                wait_s = retries.wait_after(error)
                if wait_s is None:
                    raise
                retries.used += 1
                if error.kind == "overflow" and not (error.window and error.window < self.window.size):
                    size = sizes.request_tokens(request())
                    factor = max(self.window.factor * 1.3, self.window.room / size * 1.3)
                    context.services.models.token_factors[model.id] = factor
                elif error.kind == "unusable":
                    text = prompt("unusable")
                    await context.record(
                        ev.TurnNudged(turn_id=spec.turn_id, employee=spec.role.id, cause="no_answer", text=text)
                    )
                self._progress("activity", f"trying again in {wait_s:.0f} s")
                await asyncio.sleep(wait_s)

    async def _measure(self, model: Model, retries: Retries) -> None:
        try:
            size = await providers_of(self._context).prepare(model, self._progress)
        except ModelError as error:
            await self._log_failure(model, error, retries, 0)
            raise
        if model.id not in self._has_thought:
            self._has_thought[model.id] = (await self._dispatcher.habits(model)).thinks
        factor = self._context.services.models.token_factors.get(model.id, 1.0)
        self.window = ContextWindow(size, self._allowance(model).tokens, factor)

    def _allowance(self, model: Model) -> Allowance:
        answer_tokens = self._spec.role.policy.max_output_tokens
        return allowance_for(model, self._turn, answer_tokens, has_thought=self._has_thought[model.id])

    async def _affordable(self, model: Model, input_bound: int, wanted: int) -> int:
        """Room beyond the answer's own is given only as far as the budget could pay for it."""
        answer_tokens = self._spec.role.policy.max_output_tokens
        if wanted <= answer_tokens or not model.worst_cost(0, 1):
            return wanted
        left = (await self._dispatcher.balance()).left - model.worst_cost(input_bound, 0)
        return max(answer_tokens, min(wanted, int(left / model.worst_cost(0, 1)) - 1))

    async def _send(self, model: Model, retries: Retries, request: ChatRequest, *, aside: bool = False) -> Reply:
        context = self._context
        spec = self._spec
        estimate = sizes.request_tokens(request)
        bound = sizes.input_bound(request) if aside else self._input_bound(model, request)
        allowance = self._allowance(model)
        max_tokens = await self._affordable(model, bound, min(allowance.tokens, self.window.left_after(estimate)))
        manner = {"effort": allowance.effort, "curb": allowance.curb, "is_for_tiny_model": model.is_tiny}
        request = request.model_copy(update={"max_tokens": max_tokens, **manner})
        worst = model.worst_cost(bound, max_tokens)
        started = time.monotonic()
        sent = False

        def on_progress(kind: Progress, text: str) -> None:
            if kind != "text" or not (aside or request.json_schema):  # a summary or raw JSON is not for reading
                self._progress(kind, text)

        async def before_sending() -> None:
            """Money is reserved only now, so that a call which never leaves our own queue costs nothing."""
            nonlocal started, sent
            await self._reserve(model, worst)
            started = time.monotonic()
            sent = True

        try:
            reply = await providers_of(context).complete(model, request, on_progress, before_sending)
        except ModelError as error:
            cost = model.cost(error.usage.input_tokens, error.usage.output_tokens) if error.usage else worst
            await self._log_failure(model, error, retries, cost if sent and (error.usage or error.generated) else 0)
            raise
        except asyncio.CancelledError:
            stopped = "stopped before it finished"
            cost = worst if sent else 0
            await context.record(
                ev.ModelFailed(
                    turn_id=spec.turn_id, employee=spec.role.id, model=model.id, error=stopped, cost_usd=cost
                )
            )
            raise
        written = sizes.tokens(reply.reasoning + reply.text)
        usage = reply.usage or Usage(input_tokens=estimate, output_tokens=written, estimated=True)
        # With no report, only the worst case is sure not to be less than the bill.
        cost = model.cost(usage.input_tokens, usage.output_tokens) if reply.usage else worst
        if reply.usage:
            self._calibrate(model, usage.input_tokens / estimate)
        await context.record(
            ev.ModelReplied(
                turn_id=spec.turn_id,
                employee=spec.role.id,
                model=model.id,
                usage=usage,
                cost_usd=cost if reply.cost_usd is None else reply.cost_usd,
                seconds=time.monotonic() - started,
                aside=aside,
                window=self.window.size,
                tokens_read_per_s=self._reading_speed(reply, usage),
                **{name: getattr(reply, name) for name in ("text", "reasoning", "calls", "cut_off", "echo")},
            )
        )
        return reply

    def _reading_speed(self, reply: Reply, usage: Usage) -> float | None:
        """Only for the start of a conversation, since few servers say how much came from their cache."""
        tokens = usage.input_tokens - usage.cached_tokens
        if len(self._turn.messages) > 1 or tokens < FEWEST_TOKENS_TIMED or not reply.reading_s:
            return None
        return round(tokens / reply.reading_s, 1)

    def _calibrate(self, model: Model, ratio: float) -> None:
        """Up at once, down slowly and never far: some servers leave cached tokens out of their count."""
        factors = self._context.services.models.token_factors
        factors[model.id] = max(0.85, min(4, ratio * 1.05), 0.9 * factors.get(model.id, 1.0))

    async def _reserve(self, model: Model, usd: float) -> None:
        context = self._context
        spec = self._spec
        call = ev.CallReserved(turn_id=spec.turn_id, employee=spec.role.id, stage=spec.stage, model=model.id, usd=usd)
        while balance := await context.journal.reserve(call, limits_of(context)):
            if usd > balance.left:
                raise out_of_money(context, balance, usd)
            self._progress("activity", "waiting for other turns to settle their cost")
            for holder in set(balance.holders) - {context.state.id}:
                await settle_if_dead(context.services, holder)
            await asyncio.sleep(RESERVATION_POLL_S)

    async def _log_failure(self, model: Model, error: ModelError, retries: Retries, cost_usd: float) -> None:
        failure = ev.ModelFailed(
            turn_id=self._spec.turn_id,
            employee=self._spec.role.id,
            model=model.id,
            error=str(error),
            cost_usd=cost_usd,
            usage=error.usage,
            # A laptop that slept, or a server that its user restarted, says nothing about the model.
            against_uptime=model.remote and error.kind in ("busy", "transient"),
            retry_in_s=retries.wait_after(error),
        )
        await self._context.record(failure)

    def _progress(self, kind: Progress, text: str) -> None:
        self._context.journal.show(
            ev.Streamed(turn_id=self._spec.turn_id, employee=self._spec.role.id, kind=kind, text=text)
        )
