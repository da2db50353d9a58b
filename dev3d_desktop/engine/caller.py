"""Makes a turn's model calls: paid for in advance, fitted to the window, retried, and failed over."""

import asyncio
import time
from collections.abc import Callable
from functools import partial

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.chat import ChatRequest, ModelError, Progress, Reply, Usage
from dev3d_desktop.domain.routes import TIERS, Model
from dev3d_desktop.engine import locks, sizes
from dev3d_desktop.engine.dispatch import Dispatcher, limits_of, out_of_money, providers_of
from dev3d_desktop.engine.fitting import Window, make_room
from dev3d_desktop.engine.job import Job
from dev3d_desktop.engine.run import Run
from dev3d_desktop.engine.stops import Failed, Pause
from dev3d_desktop.store import ledger

RETRIES = 2
FIRST_RETRY_S = 0.5
LONGEST_RETRY_S = 120
RESERVATION_POLL_S = 0.05
USUAL_WINDOW = 8192


class Caller:
    def __init__(self, run: Run, job: Job, dispatcher: Dispatcher) -> None:
        self._run, self._job, self._dispatcher = run, job, dispatcher
        self.window = Window(USUAL_WINDOW, job.role.policy.max_output_tokens)

    async def call(self, request: Callable[[], ChatRequest]) -> None:
        """Ends with a reply in the log. `request` is asked again after the history has been shrunk."""
        refused: dict[str, ModelError] = {}
        too_dear: set[str] = set()
        while True:
            model = await self._next_model(sizes.input_bound(request()), refused)
            try:
                return await self._call_with_retries(model, request)
            except Pause:
                # Other turns spent the money while this call waited. Choosing again may find a cheaper model.
                if model.id in too_dear:
                    raise
                too_dear.add(model.id)
            except ModelError as error:
                if error.kind == "down":
                    self._run.services.models.mark_down(model.provider, str(error))
                else:
                    refused[model.id] = error

    async def _next_model(self, input_bound: int, refused: dict[str, ModelError]) -> Model:
        turn, dispatcher = self._run.state.turns[self._job.key], self._dispatcher
        models = {model.id: model for model in (await dispatcher.catalog()).models}
        # A server that is only restarting is worth waiting for, where the alternative is much weaker.
        chosen = models.get(turn.route.model)
        is_down = bool(chosen and chosen.hindrance == "down")
        weakest = max(0, TIERS.index(turn.route.tier) - 1) if is_down else 0
        for name in dict.fromkeys((turn.model, turn.route.model, *turn.route.fallbacks)):
            model = models.get(name)
            suits = model and name not in refused and TIERS.index(model.tier) >= weakest
            if model and suits and await dispatcher.may_call(model, input_bound):
                return model
        if refused:
            causes = "; ".join(f"{name}: {error}" for name, error in refused.items())
            curable = next((error for error in refused.values() if error.curable), None)
            raise Pause("environment", causes, curable.remedy) if curable else Failed(causes)
        if is_down:
            dispatcher.raise_floor(TIERS[weakest], f"routed again because {turn.route.model} is down")
        _, model = await dispatcher.route(input_bound)
        return model

    async def _call_with_retries(self, model: Model, request: Callable[[], ChatRequest]) -> None:
        factors = self._run.services.models.token_factors
        for attempt in range(RETRIES + 1):
            try:
                await self._measure(model, attempt)
                await make_room(
                    self._run, self._job, self.window, request, partial(self._send, model, attempt, aside=True)
                )
                await self._send(model, attempt, request())
                return
            except ModelError as error:
                wait_s = _retry_delay(error, attempt)
                if wait_s is None:
                    raise
                if error.kind == "overflow" and not (error.window and error.window < self.window.size):
                    size = sizes.request_tokens(request())
                    factors[model.id] = max(self.window.factor * 1.3, self.window.room / size * 1.3)
                self._progress("activity", f"trying again in {wait_s:.0f} s")
                await asyncio.sleep(wait_s)

    async def _measure(self, model: Model, attempt: int) -> None:
        try:
            size = await providers_of(self._run).prepare(model, self._progress)
        except ModelError as error:
            await self._log_failure(model, error, attempt, 0)
            raise
        factor = self._run.services.models.token_factors.get(model.id, 1.0)
        self.window = Window(size, self._job.role.policy.max_output_tokens, factor)

    async def _send(self, model: Model, attempt: int, request: ChatRequest, *, aside: bool = False) -> Reply:
        run, job, estimate = self._run, self._job, sizes.request_tokens(request)
        request = request.model_copy(update={"max_tokens": min(request.max_tokens, self.window.left_after(estimate))})
        worst = model.worst_cost(sizes.input_bound(request), request.max_tokens)
        started, sent = time.monotonic(), False

        def on_progress(kind: Progress, text: str) -> None:
            if kind != "text" or not (aside or request.json_schema):  # a summary or raw JSON is not for reading
                self._progress(kind, text)

        try:
            await self._reserve(model, worst)
            started, sent = time.monotonic(), True
            reply = await providers_of(run).complete(model, request, on_progress)
        except ModelError as error:
            await self._log_failure(model, error, attempt, worst if error.generated else 0)
            raise
        except asyncio.CancelledError:
            stopped = "stopped before it finished"
            cost = worst if sent else 0
            await run.record(
                ev.ModelFailed(turn_id=job.key, employee=job.role.id, model=model.id, error=stopped, cost_usd=cost)
            )
            raise
        usage = reply.usage or Usage(input_tokens=estimate, output_tokens=sizes.tokens(reply.text), estimated=True)
        # With no report, only the worst case is sure not to be less than the bill.
        cost = model.cost(usage.input_tokens, usage.output_tokens) if reply.usage else worst
        if reply.usage:
            self._calibrate(model, usage.input_tokens / estimate)
        await run.record(
            ev.ModelReplied(
                turn_id=job.key,
                employee=job.role.id,
                model=model.id,
                usage=usage,
                cost_usd=cost if reply.cost_usd is None else reply.cost_usd,
                seconds=time.monotonic() - started,
                aside=aside,
                **{name: getattr(reply, name) for name in ("text", "reasoning", "calls", "cut_off", "echo")},
            )
        )
        return reply

    def _calibrate(self, model: Model, ratio: float) -> None:
        """Up at once, down slowly and never far: some servers leave cached tokens out of their count."""
        factors = self._run.services.models.token_factors
        factors[model.id] = max(0.85, min(4, ratio * 1.05), 0.9 * factors.get(model.id, 1.0))

    async def _reserve(self, model: Model, usd: float) -> None:
        run, job = self._run, self._job
        call = ev.CallReserved(turn_id=job.key, employee=job.role.id, stage=job.stage, model=model.id, usd=usd)
        while balance := await run.journal.reserve(call, limits_of(run)):
            if usd > balance.left:
                raise out_of_money(run, balance, usd)
            self._progress("activity", "waiting for other turns to settle their cost")
            for holder in set(balance.holders) - {run.state.id}:
                if not await locks.is_held(run.services.home, holder):
                    await run.services.database.write(ledger.write_off, holder)
            await asyncio.sleep(RESERVATION_POLL_S)

    async def _log_failure(self, model: Model, error: ModelError, attempt: int, cost_usd: float) -> None:
        failure = ev.ModelFailed(
            turn_id=self._job.key,
            employee=self._job.role.id,
            model=model.id,
            error=str(error),
            cost_usd=cost_usd,
            # A laptop that slept, or a server that its user restarted, says nothing about the model.
            against_uptime=model.remote and error.kind == "transient",
            retry_in_s=_retry_delay(error, attempt),
        )
        await self._run.record(failure)

    def _progress(self, kind: Progress, text: str) -> None:
        self._run.journal.show(ev.Streamed(turn_id=self._job.key, employee=self._job.role.id, kind=kind, text=text))


def _retry_delay(error: ModelError, attempt: int) -> float | None:
    if attempt == RETRIES or error.kind in ("down", "refused"):
        return None
    if error.kind == "overflow":
        return 0
    wait_s = FIRST_RETRY_S * 4**attempt if error.retry_after_s is None else error.retry_after_s
    return wait_s if wait_s <= LONGEST_RETRY_S else None
