"""The route inspector: why a turn got its model, and what it would have got otherwise."""

from PySide6.QtWidgets import QWidget

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.narration import dollars
from dev3d_desktop.domain.proof import counted
from dev3d_desktop.domain.routes import CLAUSE_BREAK, POSTURES, TIERS, Considered, Route
from dev3d_desktop.domain.turn_state import TurnState
from dev3d_desktop.ui.kit import markup
from dev3d_desktop.ui.kit.cards import Card, CardView
from dev3d_desktop.ui.kit.chart_loading import load_charts
from dev3d_desktop.ui.kit.forms import Form, as_options, edited
from dev3d_desktop.ui.kit.layouts import MARGIN, column, row
from dev3d_desktop.ui.kit.sheets import Sheet
from dev3d_desktop.ui.kit.table import Column, Table
from dev3d_desktop.ui.kit.widgets import label, say
from dev3d_desktop.ui.kit.words import dotted
from dev3d_desktop.ui.model.workbench import Workbench

_TERMS = ("fitness", "quality", "affinity", "cost", "uptime", "rules", "eviction")
_BARS = 8
_COLUMNS: list[Column[Considered]] = [
    Column("Candidate", lambda each: each.model, 180),
    Column("Score", lambda each: "" if each.score is None else f"{each.score:.3f}", 60),
    Column("Outcome", lambda each: each.reason),
]


def inspect_route(parent: QWidget, bench: Workbench, decision: ev.RoutingDecision) -> None:
    async def show() -> None:
        await load_charts()
        RouteInspector(parent, bench, decision)

    bench.tasks.spawn(show(), replacing=RouteInspector)


def reason_html(route: Route) -> str:
    clauses = "".join(f"<li>{markup.faint(clause)}</li>" for clause in route.reason.split(CLAUSE_BREAK))
    return f"{markup.line(markup.text(route.gist))}<ul>{clauses}</ul>"


class RouteInspector(Sheet):
    def __init__(self, parent: QWidget, bench: Workbench, decision: ev.RoutingDecision) -> None:
        from dev3d_desktop.ui.kit.charts import StackedBars

        super().__init__(parent, bench.tasks, f"Why {bench.name_of(decision.employee)} got this model", 940)
        self._bench = bench
        self._decision = decision
        self.facts = CardView("The decision")
        self.chart = StackedBars("Each candidate's score, term by term", _TERMS)
        self.candidates = Table("Candidates", _COLUMNS)
        self.verdict = label(look="info", wrap=True)
        ask = decision.basis.ask if decision.basis else None
        self.what_if = Form({"posture": ask.posture, **ask.policy.model_dump()} if ask else {})
        self.what_if.choice("posture", "Posture", as_options(POSTURES))
        self.what_if.choice("aim", "Aim at", as_options(TIERS, "what the policy says"))
        self.what_if.choice("min_tier", "Lowest tier", as_options(TIERS))
        self.what_if.choice("max_tier", "Highest tier", as_options(TIERS))
        self.what_if.setEnabled(bool(ask))
        self.what_if.changed.connect(lambda: self.attempt(self._explain()))
        left = column(self.facts, label("What if (no model is called)", "heading"), self.what_if, self.verdict)
        right = column(self.chart, self.candidates)
        body = row(left, right, gap=2 * MARGIN)
        for layout, stretches in ((body, (2, 3)), (right, (1, 1))):
            for place, stretch in enumerate(stretches):
                layout.setStretch(place, stretch)
        self.resize(980, 600)
        self.present(body)
        self.verdict.hide()
        self.attempt(self._explain())

    async def _explain(self) -> None:
        decision = self._decision
        engine = self._bench.engine
        values = self.what_if.values
        posture = values.pop("posture")
        aim = values.pop("aim")
        policy = None
        if decision.basis:
            policy = edited(
                decision.basis.ask.policy, values | ({"default_tier": aim, "by_task_class": {}} if aim else {})
            )
        supposed = bool(decision.basis and (posture, policy) != (decision.basis.ask.posture, decision.basis.ask.policy))
        route = await engine.insights.explain(decision, posture, policy)
        run = self._bench.state.runs.get(decision.run_id) if self._bench.state else None
        turn = (run or await engine.conversations.state(decision.run_id)).turns.get(decision.turn_id)
        estimate = await self._estimate(route)
        candidates = [Considered(model=route.model, score=route.score, reason="chosen", terms=route.terms)]
        candidates += route.considered
        self.candidates.display(candidates)
        self.chart.display({each.model: each.terms for each in candidates[:_BARS] if each.terms})
        self.facts.display(_facts(route, estimate, turn))
        same = "still " if route.model == decision.route.model else ""
        say(self.verdict, f"The turn would {same}have gone to {route.model}." if supposed else "")

    async def _estimate(self, route: Route) -> str:
        opened = self._bench.current
        basis = self._decision.basis
        catalog = await self._bench.engine.insights.catalog(opened.floor if opened else None)
        model = next((model for model in catalog.models if model.id == route.model), None)
        if not model or not basis:
            return ""
        return f"Estimated: at most {dollars(model.worst_cost(*basis.call_tokens))} for the first call"


def _facts(route: Route, estimate: str, turn: TurnState | None) -> list[Card]:
    def section(title: str, lines: list[str]) -> list[Card]:
        body = "".join(markup.line(markup.text(line, small=True)) for line in lines if line)
        return [Card(title, markup.heading(title) + body)] if body else []

    title = markup.line(markup.text(route.model, bold=True), markup.faint(dotted(route.tier, route.task_class)))
    cards = [Card("reason", title + reason_html(route))]
    if route.complexity:
        terms = [f"{name} {value:+.2f}" for name, value in route.complexity.terms.items()]
        cards += section(f"Complexity {route.complexity.value:.2f}", [dotted(*terms) or "Nothing added to it."])
    cost = dollars(turn.cost_usd, turn.cost_is_estimate) if turn else ""
    actual = f"Actual: {cost} for {counted(turn.tokens, 'token')} on {turn.model}" if turn else ""
    cards += section("Cost", [estimate, actual])
    fallbacks = f"Fallbacks: {', '.join(route.fallbacks) or 'none'}"
    return cards + section("Failover", [*(turn.attempts if turn and turn.attempts else ["No call failed."]), fallbacks])
