"""Puts a turn to the router: which models it may use, and with how much money."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from dev3d_desktop.domain import events as ev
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
from dev3d_desktop.domain.stages import TURN_KINDS, TurnKind
from dev3d_desktop.engine.core.context import Context
from dev3d_desktop.engine.core.services import Services
from dev3d_desktop.engine.core.stops import NoUsableModel, Pause
from dev3d_desktop.engine.turn.spec import RouteWishes, TurnSpec
from dev3d_desktop.providers.demo import DEMO_CATALOG, DemoProvider
from dev3d_desktop.routing import habits
from dev3d_desktop.routing.complexity import estimate
from dev3d_desktop.routing.pool import NoModel, decide, why_left_out
from dev3d_desktop.store import ledger, observations
from dev3d_desktop.store.floors import FloorFiles
from dev3d_desktop.workspace.git import printable

if TYPE_CHECKING:
    from dev3d_desktop.providers.pool import Providers

BUSY = "its server is busier than one with an equal model"


async def catalog_of(services: Services, *, demo: bool) -> Catalog:
    return DEMO_CATALOG if demo else services.models.catalog or await services.models.refresh()


def providers_of(context: Context) -> "Providers | DemoProvider":
    return DemoProvider(paced=context.services.attended) if context.state.demo else context.services.models.providers


def limits_of(context: Context) -> ledger.Limits:
    state = context.state
    budget_usd = state.budget_starts_at_usd + context.floor.budget_for(state.options)
    return ledger.Limits(budget_usd, context.floor.settings.monthly_budget_usd)


def basis_for(
    floor: Floor, options: RunOptions, policy: Policy, stage: TurnKind, complexity: float, needs: Needs
) -> Basis:
    ask = Ask(
        task_class=TURN_KINDS[stage].task_class,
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
    """Gathers what the pure router needs to know for one turn, asks for any consent, and logs the route."""

    def __init__(
        self,
        context: Context,
        spec: TurnSpec,
        needs: Needs,
        skills_on: Callable[[Model], tuple[str, ...]] = lambda _: (),
    ) -> None:
        self._context = context
        self._spec = spec
        self._needs = needs
        self._skills_on = skills_on
        self._complexity = estimate(
            spec.about or spec.task,
            spec.stage,
            revisions=spec.revisions,
            files=spec.files,
            seniority=spec.role.seniority,
        )

    async def catalog(self) -> Catalog:
        return await catalog_of(self._context.services, demo=self._context.state.demo)

    async def habits(self, model: Model) -> Habits:
        return await self._context.services.database.read(observations.habits, model.id)

    async def edit_style(self, model: Model) -> tuple[EditStyle, str]:
        """With the reason. A conversation keeps its style for as long as it keeps its model."""
        turns = self._context.state.turns
        earlier = turns.get(self._spec.turn_id) or turns.get(self._spec.follows)
        style, reason = habits.edit_style(model, await self.habits(model))
        is_bound = earlier and (earlier.model == model.id or self._spec.turn_id in turns)
        if earlier and is_bound and earlier.started.edits not in (None, style):
            return earlier.started.edits or style, "edits in the way that this conversation began"
        return style, reason

    async def basis(self, input_bound: int) -> Basis:
        basis = await self._basis_among((await self.catalog()).routable, input_bound)
        return await with_observations(self._context.services, self._context.floor, basis)

    async def may_call(self, model: Model, input_bound: int) -> bool:
        """By the settings and the money of this moment. Asks for consent if the model is remote."""
        return not why_left_out(model, await self._basis_among([model], input_bound)) and await self._consents_to(model)

    async def route(self, input_bound: int) -> tuple[Route, Model]:
        """Decides, asks for consent if the choice is remote, and puts the decision on record."""
        context = self._context
        spec = self._spec
        while True:
            catalog = await self.catalog()
            basis = await self.basis(input_bound)
            try:
                basis = self._spread(catalog, basis)
                route = decide(catalog.models, basis)
                context.services.models.turns_on[self] = route.provider
            except NoModel as error:
                raise await self._pause(error, catalog, basis) from error
            model = next(each for each in catalog.models if each.id == route.model)
            if await self._consents_to(model):
                break
        as_asked = route.model == spec.route.model and route.tier in basis.ask.policy.band and not basis.only_model
        update = {"complexity": self._complexity, "gist": spec.route.gist if as_asked else route.gist}
        route = route.for_the_record().noting(spec.route.note).model_copy(update=update)
        if spec.writes:
            route = route.noting((await self.edit_style(model))[1])
        basis = basis.model_copy(update={"catalog": await context.services.saved_catalogs.save(catalog)})
        skills = self._skills_on(model)
        await context.record(
            ev.RoutingDecision(turn_id=spec.turn_id, employee=spec.role.id, route=route, basis=basis, skills=skills)
        )
        return route, model

    def raise_floor(self, tier: Tier, note: str) -> None:
        self._spec = replace(self._spec, route=RouteWishes(at_least=tier, note=note))

    def finish(self) -> None:
        self._context.services.models.turns_on.pop(self, None)

    async def _basis_among(self, models: Sequence[Model], input_bound: int) -> Basis:
        """Reads the ledger only if one of these models costs money."""
        context = self._context
        spec = self._spec
        left = None if all(model.free for model in models) else (await self.balance()).left
        policy = _at_least(spec.role.policy, spec.route.at_least)
        policy = policy.model_copy(update={"preferred_model_id": spec.route.model or policy.preferred_model_id})
        basis = basis_for(context.floor, context.state.options, policy, spec.stage, self._complexity.value, self._needs)
        update = {
            "ask": basis.ask.model_copy(update={"budget_left": left}),
            "call_tokens": (input_bound, policy.max_output_tokens),
            "declined": tuple(filter(self._is_declined, sorted({model.provider for model in models if model.remote}))),
        }
        return basis.model_copy(update=update)

    def _spread(self, catalog: Catalog, basis: Basis) -> Basis:
        """Among models that tie for best, leaves out those whose server has more turns at work."""
        load = Counter(
            provider for turn, provider in self._context.services.models.turns_on.items() if turn is not self
        )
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
        return self._context.floor.remote_for(self._context.state.options) == "ask"

    def _is_declined(self, provider: str) -> bool:
        state = self._context.state
        return self._asks_first() and (
            state.options.approve == "none" or state.answers.get(_consent_key(provider)) == "no"
        )

    async def _consents_to(self, model: Model) -> bool:
        if not model.remote or not self._asks_first():
            return True
        subject = f"{model.provider}, starting with {model.id}"
        title = "Send this project's code to a remote provider"
        key = _consent_key(model.provider)
        return await self._context.user.approves(key, self._spec.role.id, title, subject, remember_as=key)

    async def balance(self) -> ledger.Balance:
        context = self._context
        return await context.services.database.read(
            ledger.balance, str(context.project.root), context.state.id, limits_of(context)
        )

    async def _pause(self, error: NoModel, catalog: Catalog, basis: Basis) -> Pause:
        if error.unaffordable:
            needed = min(m.worst_cost(*basis.call_tokens) for m in catalog.models if m.id in error.unaffordable)
            return out_of_money(self._context, await self.balance(), needed)
        models_up = {model.id for model in catalog.routable}
        problems = " ".join(server.problem for server in catalog.servers if server.problem)
        message = f"No model can take this turn. {problems or f'{error}.'}"
        if any((why := why_left_out(model, basis)) and why.cause == "remote" for model in catalog.models):
            message += " Remote models are not allowed for this run."
            return NoUsableModel(message, Remedy(kind="allow_remote"), models_up)
        if not catalog.servers:
            message += " Start LM Studio's server or Ollama, or try the demo."
        remedies = [*(server.remedy for server in catalog.servers), catalog.price_remedy]
        return NoUsableModel(message, next(filter(None, remedies), None), models_up)


def _consent_key(provider: str) -> str:
    return f"remote/{provider}"


def out_of_money(context: Context, balance: ledger.Balance, needed: float) -> Pause:
    short = f"The next call could cost up to {dollars(needed)}, and {dollars(max(0, balance.left))} is left of the"
    if balance.run_left <= balance.month_left:
        return Pause("budget", f"{short} run's budget.")
    remedy = Remedy(
        kind="raise_monthly_budget", subject=printable(str(FloorFiles(context.floor.config_folder).settings))
    )
    return Pause("environment", f"{short} floor's monthly budget. Raise that in the floor's settings.", remedy)


def _at_least(policy: Policy, tier: Tier | None) -> Policy:
    if not tier or TIERS.index(tier) <= TIERS.index(policy.min_tier):
        return policy
    return policy.model_copy(update={"min_tier": min(tier, policy.max_tier, key=TIERS.index)})
