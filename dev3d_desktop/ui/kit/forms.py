"""Forms that edit the domain's types. Those types do the validating, so each rule is written once."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QListWidget, QListWidgetItem, QPlainTextEdit, QWidget

from dev3d_desktop.domain.base import explain
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.ui.kit.layouts import GAP
from dev3d_desktop.ui.kit.widgets import Choice, label, line_edit

Shape = TypeVar("Shape", bound=BaseModel)


def validated(shape: type[Shape], values: Mapping[str, Any]) -> Shape:
    try:
        return shape.model_validate(values)
    except ValidationError as error:
        raise UserError(explain(error)) from error


def edited(original: Shape, changes: Mapping[str, Any]) -> Shape:
    return validated(type(original), {**original.model_dump(exclude_unset=True), **changes})


def retitled(refusal: str, titles: Mapping[str, str]) -> str:
    """A refusal names fields by their keys, and a form shows them under titles."""

    def title(found: re.Match[str]) -> str:
        if not (name := titles.get(found["field"] or found["word"])):
            return found[0]
        return f"{name}:" if found["field"] else f"“{name}”"

    return re.sub(
        r"(?:^|(?<=; ))(?:[^\s:]+\.)?(?P<field>[a-z_]+)(?:\.\d+)?:|\b(?P<word>[a-z]+_[a-z_]+)", title, refusal
    )


def as_options(values: Iterable[str], unset: str = "") -> list[tuple[str, str]]:
    """`unset` is the title of a first option that stands for None."""
    return [*([("", unset)] if unset else []), *((value, value) for value in values)]


class Form(QWidget):
    """Rows of labelled editors, which give their values as a dict."""

    changed = Signal()

    def __init__(self, values: Mapping[str, Any]) -> None:
        super().__init__()
        self._start = values
        self._readers: dict[str, Callable[[], Any]] = {}
        self.titles: dict[str, str] = {}
        self._rows = QFormLayout(self)
        self._rows.setContentsMargins(0, 0, 0, 0)
        self._rows.setSpacing(GAP)
        self._rows.setLabelAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self._rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

    @property
    def values(self) -> dict[str, Any]:
        return {key: read() for key, read in self._readers.items()}

    def text(self, key: str, title: str, hint: str = "", *, blank: str | None = None) -> QLineEdit:
        """For numbers too."""
        start = self._start.get(key)
        editor = line_edit(title)
        editor.setPlaceholderText(hint)
        if isinstance(start, float):
            editor.setText(str(start).removesuffix(".0"))
        elif start is not None:
            editor.setText(str(start))
        editor.textChanged.connect(self.changed)
        self._add(key, title, editor, lambda: editor.text().strip() or blank)
        return editor

    def choice(self, key: str, title: str, options: Sequence[tuple[str, str]]) -> Choice:
        start = self._start.get(key)
        editor = Choice(title, options)
        editor.choose("" if start is None else str(start).lower() if isinstance(start, bool) else str(start))
        editor.currentIndexChanged.connect(self.changed)
        self._add(key, title, editor, lambda: editor.value or None)
        return editor

    def yes_or_no(self, key: str, title: str, unset: str) -> None:
        self.choice(key, title, [("", unset), ("true", "yes"), ("false", "no")])

    def flag(self, key: str, title: str) -> None:
        editor = QCheckBox(title)
        editor.setChecked(bool(self._start.get(key)))
        editor.toggled.connect(self.changed)
        self._add(key, "", editor, editor.isChecked)

    def lines(self, key: str, title: str, hint: str, height: int = 48) -> None:
        editor = QPlainTextEdit(placeholderText=hint, tabChangesFocus=True)
        editor.setAccessibleName(title)
        editor.setPlainText("\n".join(map(str, self._start.get(key, ()))))
        editor.setFixedHeight(height)
        self._add(
            key, title, editor, lambda: [each.strip() for each in editor.toPlainText().split("\n") if each.strip()]
        )

    def ticks(self, key: str, title: str, options: Iterable[str]) -> None:
        """Any number of the options. What was chosen before stays on offer."""
        chosen = self._start.get(key, ())
        editor = QListWidget()
        editor.setAccessibleName(title)
        editor.setFixedHeight(96)
        items = [QListWidgetItem(name, editor) for name in dict.fromkeys((*chosen, *options))]
        for item in items:
            item.setCheckState(Qt.CheckState.Checked if item.text() in chosen else Qt.CheckState.Unchecked)
        self._add(key, title, editor, lambda: [i.text() for i in items if i.checkState() == Qt.CheckState.Checked])

    def note(self, text: str) -> None:
        self._rows.addRow(label(text, "faint", wrap=True))

    def _add(self, key: str, title: str, editor: QWidget, read: Callable[[], Any]) -> None:
        self._readers[key] = read
        self.titles[key] = title
        self._rows.addRow(label(title), editor)
