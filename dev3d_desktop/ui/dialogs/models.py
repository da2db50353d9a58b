"""The catalog, and corrections to it."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from dev3d_desktop.domain.routes import TIERS, Model
from dev3d_desktop.domain.settings import ModelSettings
from dev3d_desktop.ui.kit.forms import Form, as_options, edited
from dev3d_desktop.ui.kit.layouts import column, row
from dev3d_desktop.ui.kit.sheets import Sheet
from dev3d_desktop.ui.kit.table import Column, Table
from dev3d_desktop.ui.kit.theme import colours
from dev3d_desktop.ui.kit.widgets import button, label
from dev3d_desktop.ui.kit.words import dotted
from dev3d_desktop.ui.model.workbench import Workbench
from dev3d_desktop.ui.panels.panel import Panel


def catalog_table() -> Table[Model]:
    columns: list[Column[Model]] = [
        Column("Model", lambda model: model.id),
        Column("Tier", lambda model: model.tier, 76),
        Column("$/M in, out", _price, 92),
        Column("Rating", _rating, 130),
        Column(
            "Routable",
            lambda model: model.unroutable or ("in reserve" if model.reserve else "yes"),
            110,
            _routable_colour,
        ),
    ]
    return Table("Catalog", columns, "No server offers a model.")


class ModelsTab(Panel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.table = catalog_table()
        self.correct = button("Correct…", self._on_correct)
        hint = label(
            "Correct what a server reports, or give work to a model in reserve, which gets none unless you name it.",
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
    form.yes_or_no("enabled", "Gets work", "unless it is in reserve")
    form.choice("tier", "Tier", as_options(TIERS, "as found"))
    form.text("context", "Context window", f"{model.context} tokens" if model.context else "unknown")
    form.yes_or_no("tools", "Calls tools", "as found")
    form.yes_or_no("vision", "Sees images", "as found")
    form.choice("edits", "Edits by", [("", "whichever works"), ("tools", "tool calls"), ("blocks", "code blocks")])
    form.choice("effort", "Thinking", as_options(("off", "on", "low", "medium", "high"), "where the work deserves it"))
    form.text("temperature", "Temperature", "as its server has it")
    form.text("input_price", "$ a million tokens in", f"{model.input_price:g}")
    form.text("output_price", "$ a million tokens out", f"{model.output_price:g}")
    form.text("quality", "Your rating", "0 to 1")

    async def save() -> None:
        settings = bench.engine.models.settings
        await bench.save_settings(edited(settings, {"models": {**settings.models, model.id: edited(own, form.values)}}))

    Sheet(parent, bench.tasks, f"Correct {model.id}").present(column(form), "Save", save)


def choose_model_to_load(parent: QWidget, bench: Workbench, choices: list[Model], then: Callable[[], object]) -> None:
    """The first choice is the one that is suggested."""
    form = Form({"default_model": choices[0].id})
    form.note("No model is loaded. dev3d will load this one, now and whenever you have not loaded another yourself.")
    form.choice("default_model", "Model", [(model.id, _described(model)) for model in choices])

    async def save() -> None:
        await bench.save_settings(edited(bench.engine.models.settings, form.values))
        then()

    Sheet(parent, bench.tasks, "Which model should do the work?").present(column(form), "Load it and start", save)


def _described(model: Model) -> str:
    size = f"{model.billions:.3g}B" if model.billions else ""
    return dotted(model.id, size, "" if model.tools else "no tool calling")


def _price(model: Model) -> str:
    return f"{model.input_price:g}, {model.output_price:g}" if model.mean_price else "none"


def _rating(model: Model) -> str:
    return "unrated" if model.quality is None else f"{model.quality:.2f} {model.rating_source}"


def _routable_colour(model: Model) -> str:
    if model.unroutable:
        return colours().warn
    return colours().faint if model.reserve else colours().text
