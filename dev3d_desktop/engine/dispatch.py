"""Puts a turn to the router: which models it may use, and with how much money."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.company import TurnKind
from dev3d_desktop.domain.floor import Floor
from dev3d_desktop.domain.narration import dollars
from dev3d_desktop.domain.remedies import Remedy
from dev3d_desktop.domain.routes import (
    RIVALS_ON_RECORD,
    TIERS,
    Ask,
    Basis,
    Catalog,
    EditStyle,
    Habits,
    Model,
    Needs,
    Policy,
    Route,
    Tier,
)
from dev3d_desktop.domain.settings import RunOptions
from dev3d_desktop.engine.job import Job
from dev3d_desktop.engine.run import Run
from dev3d_desktop.engine.services import Services
from dev3d_desktop.engine.stops import Pause
from dev3d_desktop.providers.demo import DEMO_CATALOG, DemoProvider
from dev3d_desktop.routing import habits
from dev3d_desktop.routing.complexity import STAGES, estimate
from dev3d_desktop.routing.pool import NoModel, decide, why_left_out
from dev3d_desktop.store import ledger, observations
from dev3d_desktop.store.floors import FloorFiles
from dev3d_desktop.workspace.git import printable

if TYPE_CHECKING:
    from dev3d_desktop.providers.pool import Providers

BUSY = "its server is busier than one with an equal model"


async def catalog_of(services: Services, *, demo: bool) -> Catalog:
    return DEMO_CATALOG if demo else services.models.catalog or await services.models.refresh()


def providers_of(run: Run) -> "Providers | DemoProvider":
    return DemoProvider(paced=run.services.attended) if run.state.demo else run.services.models.providers


def limits_of(run: Run) -> ledger.Limits:
    # In a thread, each message has a budget of its own.
    earlier = sum(turn.cost_usd for turn in run.state.turns.values() if turn.finished) if run.state.is_thread else 0
    return ledger.Limits(earlier + run.floor.budget_for(run.state.options), run.floor.settings.monthly_budget_usd)


def basis_for(
    floor: Floor, options: RunOptions, policy: Policy, stage: TurnKind, complexity: float, needs: Needs
) -> Basis:
    ask = Ask(
        task_class=STAGES[stage][0],
        policy=policy,
        complexity=complexity,
        posture=options.posture or floor.posture,
        budget_left=floor.budget_for(options),
        needs=needs,
        rules=(*floor.settings.rules, *floor.plugin_rules),
    )
    return Basis(ask=ask, only_model=options.model, remote_allowed=floor.remote_for(options) != "never")


async def with_observations(services: Services, floor: Floor, basis: Basis) -> Basis:
    observed = {} if floor.demo else await services.database.read(observations.observed)
    return basis.model_copy(update={"observed": observed})


class Dispatcher:
    def __init__(
        self, run: Run, job: Job, needs: Needs, skills_on: Callable[[Model], tuple[str, ...]] = lambda _: ()
    ) -> None:
        self._run, self._job, self._needs, self._skills_on = run, job, needs, skills_on
        self._complexity = estimate(
            job.about or job.task, job.stage, revisions=job.revisions, files=job.files, seniority=job.role.seniority
        )

    async def catalog(self) -> Catalog:
        return await catalog_of(self._run.services, demo=self._run.state.demo)

    async def habits(self, model: Model) -> Habits:
        return await self._run.services.database.read(observations.habits, model.id)

    async def edit_style(self, model: Model) -> tuple[EditStyle, str]:
        """With the reason. A conversation keeps its style for as long as it keeps its model."""
        turns = self._run.state.turns
        earlier = turns.get(self._job.key) or turns.get(self._job.follows)
        style, reason = habits.edit_style(model, await self.habits(model))
        is_bound = earlier and (earlier.model == model.id or self._job.key in turns)
        if earlier and is_bound and earlier.started.edits not in (None, style):
            return earlier.started.edits or style, "edits in the way that this conversation began"
        return style, reason

    async def basis(self, input_bound: int) -> Basis:
        basis = await self._basis_among((await self.catalog()).routable, input_bound)
        return await with_observations(self._run.services, self._run.floor, basis)

    async def may_call(self, model: Model, input_bound: int) -> bool:
        """By the settings and the money of this moment. Asks for consent if the model is remote."""
        return not why_left_out(model, await self._basis_among([model], input_bound)) and await self._consents_to(model)

    async def route(self, input_bound: int) -> tuple[Route, Model]:
        """Decides, asks for consent if the choice is remote, and puts the decision on record."""
        run, job = self._run, self._job
        while True:
            catalog, basis = await self.catalog(), await self.basis(input_bound)
            try:
                basis = self._spread(catalog, basis)
                route = decide(catalog.models, basis)
                run.services.models.turns_on[self] = route.provider
            except NoModel as error:
                raise await self._pause(error, catalog, basis) from error
            model = next(each for each in catalog.models if each.id == route.model)
            if await self._consents_to(model):
                break
        as_asked = route.model == job.model and route.tier in basis.ask.policy.band and not basis.only_model
        update = {"complexity": self._complexity, "gist": job.model_gist if as_asked else route.gist}
        route = route.for_the_record().noting(job.route_note).model_copy(update=update)
        if job.writes:
            route = route.noting((await self.edit_style(model))[1])
        basis = basis.model_copy(update={"catalog": await run.services.saved_catalogs.save(catalog)})
        skills = self._skills_on(model)
        await run.record(
            ev.RoutingDecision(turn_id=job.key, employee=job.role.id, route=route, basis=basis, skills=skills)
        )
        return route, model

    def raise_floor(self, tier: Tier, note: str) -> None:
        self._job = replace(self._job, at_least=tier, model=None, route_note=note)

    def finish(self) -> None:
        self._run.services.models.turns_on.pop(self, None)

    async def _basis_among(self, models: Sequence[Model], input_bound: int) -> Basis:
        """Reads the ledger only if one of these models costs money."""
        run, job = self._run, self._job
        left = None if all(model.free for model in models) else (await self.balance()).left
        policy = _at_least(job.role.policy, job.at_least)
        policy = policy.model_copy(update={"preferred_model_id": job.model or policy.preferred_model_id})
        basis = basis_for(run.floor, run.state.options, policy, job.stage, self._complexity.value, self._needs)
        update = {
            "ask": basis.ask.model_copy(update={"budget_left": left}),
            "call_tokens": (input_bound, policy.max_output_tokens),
            "declined": tuple(filter(self._is_declined, sorted({model.provider for model in models if model.remote}))),
        }
        return basis.model_copy(update=update)

    def _spread(self, catalog: Catalog, basis: Basis) -> Basis:
        """Among models that tie for best, leaves out those whose server has more turns at work."""
        load = Counter(provider for turn, provider in self._run.services.models.turns_on.items() if turn is not self)
        if not load or basis.ask.policy.preferred_model_id:
            return basis
        route = decide(catalog.models, basis)
        equals = {route.model, *(each.model for each in route.considered if each.score == route.score)}
        price = next(model.mean_price for model in catalog.models if model.id == route.model)
        tied = [m for m in catalog.models if m.id in equals and (m.tier, m.mean_price) == (route.tier, price)]
        least = min(load[model.provider] for model in tied)
        busier = [model.id for model in tied if load[model.provider] > least]
        return basis.model_copy(update={"left_out": dict.fromkeys(busier[:RIVALS_ON_RECORD], BUSY)})

    def _asks_first(self) -> bool:
        return self._run.floor.remote_for(self._run.state.options) == "ask"

    def _is_declined(self, provider: str) -> bool:
        state = self._run.state
        return self._asks_first() and (
            state.options.approve == "none" or state.answers.get(_consent_key(provider)) == "no"
        )

    async def _consents_to(self, model: Model) -> bool:
        if not model.remote or not self._asks_first():
            return True
        subject = f"{model.provider}, starting with {model.id}"
        title = "Send this project's code to a remote provider"
        key = _consent_key(model.provider)
        return await self._run.user.approves(key, self._job.role.id, title, subject, remember_as=key)

    async def balance(self) -> ledger.Balance:
        run = self._run
        return await run.services.database.read(ledger.balance, str(run.project.root), run.state.id, limits_of(run))

    async def _pause(self, error: NoModel, catalog: Catalog, basis: Basis) -> Pause:
        if error.unaffordable:
            needed = min(m.worst_cost(*basis.call_tokens) for m in catalog.models if m.id in error.unaffordable)
            return out_of_money(self._run, await self.balance(), needed)
        self._run.models_found_wanting = {model.id for model in catalog.routable}
        problems = " ".join(server.problem for server in catalog.servers if server.problem)
        message = f"No model can take this turn. {problems or f'{error}.'}"
        if any((why := why_left_out(model, basis)) and why.cause == "remote" for model in catalog.models):
            return Pause(
                "server", f"{message} Remote models are not allowed for this run.", Remedy(kind="allow_remote")
            )
        if not catalog.servers:
            message += " Start LM Studio's server or Ollama, or try the demo."
        remedies = [*(server.remedy for server in catalog.servers), catalog.price_remedy]
        return Pause("server", message, next(filter(None, remedies), None))


def _consent_key(provider: str) -> str:
    return f"remote/{provider}"


def out_of_money(run: Run, balance: ledger.Balance, needed: float) -> Pause:
    short = f"The next call could cost up to {dollars(needed)}, and {dollars(max(0, balance.left))} is left of the"
    if balance.run_left <= balance.month_left:
        return Pause("budget", f"{short} run's budget.")
    remedy = Remedy(kind="raise_monthly_budget", subject=printable(str(FloorFiles(run.floor.config_folder).settings)))
    return Pause("environment", f"{short} floor's monthly budget. Raise that in the floor's settings.", remedy)


def _at_least(policy: Policy, tier: Tier | None) -> Policy:
    if not tier or TIERS.index(tier) <= TIERS.index(policy.min_tier):
        return policy
    return policy.model_copy(update={"min_tier": min(tier, policy.max_tier, key=TIERS.index)})
