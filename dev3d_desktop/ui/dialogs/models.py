"""The catalog, and corrections to it."""

from PySide6.QtWidgets import QWidget

from dev3d_desktop.domain.routes import TIERS, Model
from dev3d_desktop.domain.settings import ModelSettings
from dev3d_desktop.ui.kit.forms import Form, as_options, edited
from dev3d_desktop.ui.kit.layouts import column, row
from dev3d_desktop.ui.kit.sheets import Sheet
from dev3d_desktop.ui.kit.table import Column, Table
from dev3d_desktop.ui.kit.theme import colours
from dev3d_desktop.ui.kit.widgets import button, label
from dev3d_desktop.ui.model.workbench import Workbench
from dev3d_desktop.ui.panels.panel import Panel


def catalog_table() -> Table[Model]:
    columns: list[Column[Model]] = [
        Column("Model", lambda model: model.id),
        Column("Tier", lambda model: model.tier, 76),
        Column("$/M in, out", _price, 92),
        Column("Rating", _rating, 130),
        Column("Routable", lambda model: model.unroutable or "yes", 110, _routable_colour),
    ]
    return Table("Catalog", columns, "No server offers a model.")


class ModelsTab(Panel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.table = catalog_table()
        self.correct = button("Correct…", self._on_correct)
        hint = label(
            "Correct a model's tier, window or price where its server is wrong or silent.",
            "faint",
            wrap=True,
        )
        self.setLayout(column(self.table, row(hint, self.correct, grow=hint)))
        self.table.opened.connect(self._on_correct)
        self.table.moved.connect(self.refresh)

    def refresh(self) -> None:
        self.table.display(self.bench.catalog.models if self.bench.catalog else ())
        self.correct.setEnabled(self.table.current is not None)

    def _on_correct(self) -> None:
        if model := self.table.current:
            _correct(self, self.bench, model)


def _correct(parent: QWidget, bench: Workbench, model: Model) -> None:
    own = bench.engine.models.settings.models.get(model.id, ModelSettings())
    form = Form(own.model_dump())
    form.flag("enabled", "May be routed to")
    form.choice("tier", "Tier", as_options(TIERS, "as found"))
    form.text("context", "Context window", f"{model.context} tokens" if model.context else "unknown")
    form.yes_or_no("tools", "Calls tools", "as found")
    form.yes_or_no("vision", "Sees images", "as found")
    form.text("input_price", "$ a million tokens in", f"{model.input_price:g}")
    form.text("output_price", "$ a million tokens out", f"{model.output_price:g}")
    form.text("quality", "Your rating", "0 to 1")

    async def save() -> None:
        settings = bench.engine.models.settings
        await bench.save_settings(edited(settings, {"models": {**settings.models, model.id: edited(own, form.values)}}))

    Sheet(parent, bench.tasks, f"Correct {model.id}").present(column(form), "Save", save)


def _price(model: Model) -> str:
    return f"{model.input_price:g}, {model.output_price:g}" if model.mean_price else "none"


def _rating(model: Model) -> str:
    return "unrated" if model.quality is None else f"{model.quality:.2f} {model.rating_source}"


def _routable_colour(model: Model) -> str:
    return colours().warn if model.unroutable else colours().text
