"""Questions about routes and money. None of them calls a model."""

import csv
import io
from datetime import UTC, datetime
from typing import NamedTuple

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.changes import Charge, Forecast
from dev3d_desktop.domain.company import Pipeline, Role
from dev3d_desktop.domain.floor import Floor
from dev3d_desktop.domain.remedies import Remediable
from dev3d_desktop.domain.routes import Basis, Catalog, Model, Needs, Policy, Posture, Route
from dev3d_desktop.domain.settings import NO_OPTIONS, RunOptions
from dev3d_desktop.domain.stages import STAGES, TURN_KINDS, TurnKind
from dev3d_desktop.engine.core.services import Services
from dev3d_desktop.engine.turn.dispatch import basis_for, catalog_of, with_observations
from dev3d_desktop.routing.complexity import estimate
from dev3d_desktop.routing.pool import NoModel, decide
from dev3d_desktop.routing.ratings import rated
from dev3d_desktop.store import event_log, ledger, observations

MIN_RUNS_FOR_A_FORECAST = 3


class _TurnSize(NamedTuple):
    """Tokens read and written, for a floor with no history."""

    with_tools: tuple[int, int]
    without_tools: tuple[int, int]


_SHORT_TURN = _TurnSize((8_000, 600), (1_000, 200))
_LONG_TURN = _TurnSize((120_000, 6_000), (5_000, 800))


class Insights:
    """Previews and explains routes, forecasts a brief's cost, and lists what was spent."""

    def __init__(self, services: Services) -> None:
        self._services = services

    async def catalog(self, floor: Floor | None = None) -> Catalog:
        """With ratings and uptime as the router sees them. A demo floor has its own."""
        catalog = await catalog_of(self._services, demo=bool(floor and floor.demo))
        observed = await self._services.database.read(observations.observed)
        models = tuple(rated(model, observed.get(model.id)) for model in catalog.models)
        return catalog.model_copy(update={"models": models})

    async def preview(
        self, floor: Floor, role: Role, stage: TurnKind, text: str, options: RunOptions = NO_OPTIONS
    ) -> Route:
        """The route that such a turn would get now. The role need not be saved yet."""
        complexity = estimate(text, stage, seniority=role.seniority)
        catalog = await catalog_of(self._services, demo=floor.demo)
        needs = Needs(tools=TURN_KINDS[stage].uses_tools)
        basis = await with_observations(
            self._services, floor, basis_for(floor, options, role.policy, stage, complexity.value, needs)
        )
        return _decide(catalog.models, basis).model_copy(update={"complexity": complexity})

    async def explain(
        self, decision: ev.RoutingDecision, posture: Posture | None = None, policy: Policy | None = None
    ) -> Route:
        """A past decision with every candidate and its score's terms; or what another posture or policy would give."""
        basis = decision.basis
        catalog = await self._services.saved_catalogs.load(basis.catalog) if basis else None
        if not basis or not catalog:
            return decision.route
        ask = basis.ask.model_copy(
            update={"posture": posture or basis.ask.posture, "policy": policy or basis.ask.policy}
        )
        route = _decide(catalog.models, basis.model_copy(update={"ask": ask}))
        unchanged = {"reason": decision.route.reason, "gist": decision.route.gist} if ask == basis.ask else {}
        return route.model_copy(update={"complexity": decision.route.complexity, **unchanged})

    async def forecast(self, floor: Floor, brief: str, options: RunOptions = NO_OPTIONS) -> Forecast:
        pipeline = floor.staffed_pipeline(options.pipeline or floor.settings.pipeline)
        if floor.demo:
            return Forecast((0, 0), (0, 1), "scripted")
        candidates = floor.choices(pipeline) or [pipeline]
        past = [
            cost
            for each in candidates
            for cost in await self._services.database.read(event_log.run_costs, str(floor.project), each.id)
        ]
        budget = floor.budget_for(options)
        if len(past) >= MIN_RUNS_FOR_A_FORECAST:
            usd, seconds = zip(*past, strict=True)
            minutes = (min(seconds) / 60, max(seconds) / 60)
            return Forecast((min(*usd, budget), min(max(usd), budget)), minutes, f"from {len(past)} runs here")
        least = await self._guessed_cost(floor, candidates[0], brief, options, _SHORT_TURN)
        most = await self._guessed_cost(floor, candidates[-1], brief, options, _LONG_TURN)
        return Forecast((min(least, most, budget), min(max(least, most), budget)), None, "a rough guess")

    async def _guessed_cost(
        self, floor: Floor, pipeline: Pipeline, brief: str, options: RunOptions, size: _TurnSize
    ) -> float:
        models = {model.id: model for model in (await catalog_of(self._services, demo=floor.demo)).models}
        usd = 0.0
        for stage in pipeline.stages:
            route = await self.preview(floor, floor.company.by_id[stage.owners[0]], stage.kind, brief, options)
            turns = len(stage.owners) if STAGES[stage.kind].is_meeting else 1
            tokens = size.with_tools if STAGES[stage.kind].uses_tools else size.without_tools
            usd += turns * models[route.model].cost(*tokens)
        return usd

    async def charges(self, floor: Floor) -> list[Charge]:
        """Every settled call on the floor, oldest first."""
        return await self._services.database.read(ledger.charges, str(floor.project))

    async def charges_csv(self, floor: Floor) -> str:
        text = io.StringIO()
        writer = csv.DictWriter(text, Charge.model_fields)
        writer.writeheader()
        for charge in await self.charges(floor):
            row = charge.model_dump() | {"at": datetime.fromtimestamp(charge.at, UTC).isoformat(timespec="seconds")}
            writer.writerow({name: _no_formula(value) for name, value in row.items()})
        return text.getvalue()


def _decide(models: tuple[Model, ...], basis: Basis) -> Route:
    try:
        return decide(models, basis)
    except NoModel as error:
        raise Remediable(f"No model can serve this ({error}).", "examine") from error


def _no_formula(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
