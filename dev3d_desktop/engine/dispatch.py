"""Puts a turn to the router: which models it may use, and with how much money."""

import hashlib
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.company import TurnKind
from dev3d_desktop.domain.floor import Floor
from dev3d_desktop.domain.narration import dollars
from dev3d_desktop.domain.routes import RIVALS_ON_RECORD, TIERS, Ask, Basis, Catalog, Model, Needs, Policy, Route, Tier
from dev3d_desktop.domain.settings import RunOptions
from dev3d_desktop.engine.job import Job
from dev3d_desktop.engine.run import Run
from dev3d_desktop.engine.services import Services
from dev3d_desktop.engine.stops import Pause
from dev3d_desktop.providers.demo import DEMO_CATALOG, DemoProvider
from dev3d_desktop.routing.complexity import STAGES, estimate
from dev3d_desktop.routing.pool import UNAFFORDABLE, NoModel, decide, why_left_out
from dev3d_desktop.store import documents, ledger, observations
from dev3d_desktop.store.floors import FloorFiles

if TYPE_CHECKING:
    from dev3d_desktop.providers.pool import Providers

BUSY = "its server is busier than one with an equal model"
DECLINED = "remote, and not approved for this run"


async def catalog_of(services: Services, *, demo: bool) -> Catalog:
    return DEMO_CATALOG if demo else services.models.catalog or await services.models.refresh()


def providers_of(run: Run) -> "Providers | DemoProvider":
    return DemoProvider(paced=run.services.attended) if run.state.demo else run.services.models.providers


def limits_of(run: Run) -> ledger.Limits:
    # In a thread, each message has a budget of its own.
    earlier = sum(turn.cost_usd for turn in run.state.turns.values() if turn.finished) if run.is_thread else 0
    return ledger.Limits(earlier + run.floor.budget_for(run.state.options), run.floor.settings.monthly_budget_usd)


async def basis_for(
    services: Services,
    floor: Floor,
    options: RunOptions,
    policy: Policy,
    stage: TurnKind,
    complexity: float,
    needs: Needs,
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
    return Basis(
        ask=ask,
        observed={} if floor.demo else await services.database.read(observations.observed),
        only_model=options.model,
        remote_allowed=(options.remote or floor.settings.remote) != "never",
    )


class Dispatcher:
    def __init__(
        self, run: Run, job: Job, needs: Needs, skills_on: Callable[[Model], tuple[str, ...]] = lambda _: ()
    ) -> None:
        self._run, self._job, self._needs, self._skills_on = run, job, needs, skills_on
        self._complexity = estimate(
            job.about or job.task, job.stage, revisions=job.revisions, files=job.files, seniority=job.role.seniority
        )

    async def basis(self, input_bound: int) -> Basis:
        run, job = self._run, self._job
        policy = _at_least(job.role.policy, job.at_least)
        policy = policy.model_copy(update={"preferred_model_id": job.model or policy.preferred_model_id})
        options, complexity = run.state.options, self._complexity.value
        basis = await basis_for(run.services, run.floor, options, policy, job.stage, complexity, self._needs)
        return await self.brought_up_to_date(basis, input_bound)

    async def brought_up_to_date(self, basis: Basis, input_bound: int) -> Basis:
        declined = [key.removeprefix("remote/") for key, answer in self._run.state.answers.items() if answer == "no"]
        catalog = await self.catalog()
        no_consent = self._run.state.options.approve == "none" and self._asks_first()
        left_out = {
            model.id: DECLINED
            for model in catalog.models
            if model.remote and (no_consent or model.provider in declined)
        }
        update = {
            "ask": basis.ask.model_copy(update={"budget_left": (await self._balance()).left}),
            "call_tokens": (input_bound, self._job.role.policy.max_output_tokens),
            "left_out": left_out if self._asks_first() else {},
        }
        return basis.model_copy(update=update)

    async def catalog(self) -> Catalog:
        return await catalog_of(self._run.services, demo=self._run.state.demo)

    async def consents_to(self, model: Model) -> bool:
        if not model.remote or not self._asks_first():
            return True
        subject = f"{model.provider}, starting with {model.id}"
        title = "Send this project's code to a remote provider"
        key = f"remote/{model.provider}"
        return await self._run.user.approves(key, self._job.role.id, title, subject, remember_as=key)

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
            if await self.consents_to(model):
                break
        stored = catalog.model_dump_json(exclude_defaults=True)
        digest = f"catalog/{hashlib.sha256(stored.encode()).hexdigest()[:24]}"
        await run.services.database.write(documents.put, digest, stored)
        route = route.for_the_record().noting(job.route_note).model_copy(update={"complexity": self._complexity})
        basis = basis.model_copy(update={"catalog": digest})
        skills = self._skills_on(model)
        await run.record(
            ev.RoutingDecision(turn_id=job.key, employee=job.role.id, route=route, basis=basis, skills=skills)
        )
        return route, model

    def finish(self) -> None:
        self._run.services.models.turns_on.pop(self, None)

    def _spread(self, catalog: Catalog, basis: Basis) -> Basis:
        """Among models that tie for best, leaves out those whose server has more turns at work."""
        load = Counter(provider for turn, provider in self._run.services.models.turns_on.items() if turn is not self)
        if not load or basis.ask.policy.preferred_model_id:
            return basis
        route = decide(catalog.models, basis)
        equals = {route.model, *(each.model for each in route.considered if each.reason.startswith("tied"))}
        price = next(model.mean_price for model in catalog.models if model.id == route.model)
        tied = [model for model in catalog.models if model.id in equals and model.mean_price == price]
        busier = [model.id for model in tied if load[model.provider] > min(load[each.provider] for each in tied)]
        return basis.model_copy(update={"left_out": basis.left_out | dict.fromkeys(busier[:RIVALS_ON_RECORD], BUSY)})

    def raise_floor(self, tier: Tier, note: str) -> None:
        self._job = replace(self._job, at_least=tier, model=None, route_note=note)

    def _asks_first(self) -> bool:
        return (self._run.state.options.remote or self._run.floor.settings.remote) == "ask"

    async def _balance(self) -> ledger.Balance:
        run = self._run
        return await run.services.database.read(ledger.balance, str(run.project.root), run.state.id, limits_of(run))

    async def _pause(self, error: NoModel, catalog: Catalog, basis: Basis) -> Pause:
        reasons = [(model, why_left_out(model, basis)) for model in catalog.models]
        if error.for_lack_of_money:
            needed = min(model.worst_cost(*basis.call_tokens) for model, why in reasons if why == UNAFFORDABLE)
            return out_of_money(self._run, await self._balance(), needed)
        problems = " ".join(server.problem for server in catalog.servers if server.problem)
        cure = "" if catalog.servers else " Start LM Studio's server or Ollama, or try the demo."
        if any(why.startswith("remote") for _, why in reasons):
            cure = " To allow remote models, give `--remote always`, or set `remote` in the floor's settings."
        return Pause("server", f"No model can take this turn. {problems or f'{error}.'}{cure}")


def out_of_money(run: Run, balance: ledger.Balance, needed: float) -> Pause:
    short = f"The next call could cost up to {dollars(needed)}, and {dollars(max(0, balance.left))} is left of the"
    if balance.run_left <= balance.month_left:
        return Pause("budget", f"{short} run's budget.")
    file = FloorFiles(run.floor.config_folder).settings
    return Pause("environment", f"{short} floor's monthly budget. Raise monthly_budget_usd in Settings or in {file}.")


def _at_least(policy: Policy, tier: Tier | None) -> Policy:
    if not tier or TIERS.index(tier) <= TIERS.index(policy.min_tier):
        return policy
    return policy.model_copy(update={"min_tier": min(tier, policy.max_tier, key=TIERS.index)})
