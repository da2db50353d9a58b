"""Where the floor's money went, what the router has to choose from, and the posture that it chooses by."""

import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QTabWidget

from dev3d_desktop.domain.changes import Charge
from dev3d_desktop.domain.narration import dollars
from dev3d_desktop.domain.proof import counted
from dev3d_desktop.domain.routes import POSTURES
from dev3d_desktop.ui.dialogs.models import catalog_table
from dev3d_desktop.ui.kit.chart_loading import load_charts
from dev3d_desktop.ui.kit.forms import as_options
from dev3d_desktop.ui.kit.layouts import GAP, column, framed, row
from dev3d_desktop.ui.kit.table import Column, Table
from dev3d_desktop.ui.kit.theme import colours
from dev3d_desktop.ui.kit.widgets import Choice, Elided, action_button, label
from dev3d_desktop.ui.kit.words import dotted
from dev3d_desktop.ui.model.open_floor import OpenFloor
from dev3d_desktop.ui.model.workbench import Workbench
from dev3d_desktop.ui.panels.panel import Panel

if TYPE_CHECKING:
    from dev3d_desktop.ui.kit.charts import RunningTotal


@dataclass(frozen=True)
class Share:
    """What one person, stage or model accounts for."""

    name: str
    calls: int
    tokens: int
    usd: float
    is_estimate: bool


_SHARE_COLUMNS: list[Column[Share]] = [
    Column("Name", lambda share: share.name),
    Column("Calls", lambda share: f"{share.calls:,}", 70),
    Column("Tokens", lambda share: f"{share.tokens:,}", 100),
    Column("Spend", lambda share: dollars(share.usd, share.is_estimate), 90),
]


def _is_estimate(charges: list[Charge]) -> bool:
    return any(charge.estimated and charge.usd for charge in charges)


class CostsPage(Panel):
    def __init__(self, bench: Workbench, actions: Mapping[str, QAction]) -> None:
        super().__init__(bench)
        self.total = Elided("title")
        self.facts = Elided("faint")
        self.posture = Choice("Posture", as_options(POSTURES))
        self.chart: RunningTotal | None = None
        self._chart_title = label(look="heading")
        self._chart_place = column(self._chart_title, gap=2, margin=GAP)
        self.shares = {
            by: Table(f"Spend by {by}", _SHARE_COLUMNS, "No model has been called on this floor.")
            for by in ("person", "stage", "model")
        }
        self.catalog = catalog_table()
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Breakdowns")
        for by, table in self.shares.items():
            self.tabs.addTab(framed(column(GAP, table)), f"By {by}")
        self.tabs.addTab(framed(column(GAP, self.catalog)), "Catalog")
        totals = column(self.total, self.facts, gap=0)
        export = action_button(actions["export_csv"], "Export CSV…")
        self._chart_card = framed(self._chart_place, "card")
        self._chart_card.setFixedHeight(170)
        self._posture_box = framed(row(label("Posture", "faint"), self.posture))
        header = row(totals, self._posture_box, export, grow=totals)
        self.setLayout(column(header, self._chart_card, self.tabs, grow=self.tabs))
        self._chart_card.hide()
        self._loaded: object = None
        self.posture.activated.connect(self._on_posture)

    def refresh(self) -> None:
        opened = self.bench.current
        self._posture_box.setVisible(bool(opened))
        tokens = sum(person.tokens + person.spent_usd for person in opened.state.people.values()) if opened else 0
        if (basis := (opened and opened.floor, tokens, self.bench.catalog, colours())) != self._loaded:
            self._loaded = basis
            self.bench.tasks.spawn(self._load(opened), replacing=self)

    async def _load(self, opened: OpenFloor | None) -> None:
        insights = self.bench.engine.insights
        charges = await insights.charges(opened.floor) if opened else []
        self.catalog.display((await insights.catalog(opened.floor if opened else None)).models)
        spent = sum(charge.usd for charge in charges)
        month = time.gmtime()[:2]
        total = dollars(spent, _is_estimate(charges))
        self.total.setText(f"{total} {'of pretend money' if opened and opened.floor.demo else 'spent'}")
        facts = [counted(len(charges), "call")]
        if opened:
            self.posture.choose(opened.floor.posture)
        if opened and not opened.floor.demo:
            this_month = sum(charge.usd for charge in charges if time.gmtime(charge.at)[:2] == month)
            facts.append(f"{dollars(this_month)} of {dollars(opened.floor.settings.monthly_budget_usd)} this month")
        if estimated := sum(charge.estimated for charge in charges):
            facts.append(f"{estimated:,} estimated")
        self.facts.setText(dotted(*facts))
        for by, table in self.shares.items():
            table.display(self._shares(charges, by))
        if charges and not self.chart:
            await load_charts()
        self._draw(charges, in_dollars=spent > 0)

    def _shares(self, charges: list[Charge], by: str) -> list[Share]:
        groups = defaultdict(list)
        for charge in charges:
            groups[self.bench.name_of(charge.employee) if by == "person" else getattr(charge, by)].append(charge)
        shares = [
            Share(name, len(own), sum(map(_tokens, own)), sum(each.usd for each in own), _is_estimate(own))
            for name, own in groups.items()
        ]
        return sorted(shares, key=lambda share: (-share.usd, -share.tokens))

    def _draw(self, charges: list[Charge], in_dollars: bool) -> None:
        self._chart_card.setVisible(bool(charges))
        if not charges:
            return
        if not self.chart:
            from dev3d_desktop.ui.kit.charts import RunningTotal

            self.chart = RunningTotal("Spend over time")
            self._chart_place.addWidget(self.chart, 1)
        self._chart_title.setText("Dollars over time" if in_dollars else "Tokens over time, all of them free")
        amounts = [charge.usd if in_dollars else _tokens(charge) for charge in charges]
        self.chart.display([charge.at for charge in charges], list(accumulate(amounts)))

    def _on_posture(self) -> None:
        if opened := self.bench.current:
            self.bench.tasks.spawn(self.bench.set_for_floor(opened, {"posture": self.posture.value}))


def _tokens(charge: Charge) -> int:
    return charge.input_tokens + charge.output_tokens
