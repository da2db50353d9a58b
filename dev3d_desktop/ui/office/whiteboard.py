"""What the meeting room's whiteboard says: the run's stages and spend."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QImage, QPen

from dev3d_desktop.domain.narration import dollars, outcome_word
from dev3d_desktop.domain.proof import counted
from dev3d_desktop.domain.run_state import RunState, StageStatus
from dev3d_desktop.office.maths import Array
from dev3d_desktop.office.storey import Storey
from dev3d_desktop.ui.office.drawing import CENTRE, INK, blank, draw_text, font, painting

_WIDTH = 1000
_HEIGHT = 400
_MARGIN = 36
_FAINT = "#7d766c"
_PROOF = "#3f7d3a"
_PAPER = "#fdfcf9"
_NOTES: dict[StageStatus, tuple[str, str]] = {
    "waiting": ("#ebe6dc", _FAINT),
    "running": ("#4f7cac", _PAPER),
    "done": ("#b5d0a6", INK),
    "skipped": (_PAPER, "#b5aea3"),
    "failed": ("#d9776f", _PAPER),
}
_MARKS: dict[StageStatus, str] = {"done": "✓ ", "failed": "✗ "}


class Writing(NamedTuple):
    headline: str
    spend: str = ""
    stages: tuple[tuple[str, StageStatus], ...] = ()
    proof: str = ""


def writing_for(run: RunState | None) -> Writing:
    if run is None:
        return Writing("No run yet")
    running = [stage for stage, status in run.stages.items() if status == "running" and run.status == "running"]
    headline = running[-1] if running else outcome_word(run.status, run.result)
    spend = dollars(run.spent_usd) if run.spent_usd < 0.01 else f"${run.spent_usd:.2f}"
    if run.spent_is_estimate:
        spend = f"~{spend}"
    witnesses = len(run.result.witnesses) if run.result else 0
    proof = f"{counted(witnesses, 'test')} went from red to green" if witnesses else ""
    return Writing(headline.capitalize(), spend, tuple(run.stages.items()), proof)


class Whiteboards:
    def __init__(self) -> None:
        self._painted: WeakKeyDictionary[Storey, tuple[Writing, Array]] = WeakKeyDictionary()

    def picture(self, storey: Storey) -> Array:
        """The same array until the writing changes."""
        writing = writing_for(storey.state.run)
        if storey not in self._painted or self._painted[storey][0] != writing:
            self._painted[storey] = writing, _paint(writing)
        return self._painted[storey][1]


def _paint(writing: Writing) -> Array:
    image = blank(_WIDTH, _HEIGHT, 1)
    image.fill(QColor(_PAPER))
    top = QRectF(_MARGIN, 14, _WIDTH - 2 * _MARGIN, 130)
    with painting(image) as painter:
        if writing.proof:
            draw_text(painter, top.adjusted(0, 0, 0, -44), writing.headline, font(76, bold=True), INK)
            draw_text(painter, top.adjusted(2, 84, 0, 0), writing.proof, font(38), _PROOF)
        else:
            draw_text(painter, top, writing.headline, font(92, bold=True), INK if writing.spend else _FAINT)
        right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        draw_text(painter, top, writing.spend, font(72), "#4f7cac", right)
        notes = writing.stages or (("", "waiting"),) * 4
        columns = 3 if len(notes) in (5, 6, 9) else min(4, max(2, len(notes)))
        width, height = top.width() / columns, min(110, 226 / -(-len(notes) // columns))
        for number, (stage, status) in enumerate(notes):
            row, column = divmod(number, columns)
            note = QRectF(_MARGIN + column * width, 152 + row * height, width, height).adjusted(5, 5, -5, -5)
            fill, ink = _NOTES[status]
            painter.setPen(QPen(QColor("#ddd6ca"), 2) if status == "skipped" else QPen(Qt.PenStyle.NoPen))
            painter.setBrush(QColor(fill))
            painter.drawRoundedRect(note, 14, 14)
            text = _MARKS.get(status, "") + stage
            face = font(34, bold=status == "running")
            face.setStrikeOut(status == "skipped")
            text = QFontMetrics(face).elidedText(text, Qt.TextElideMode.ElideRight, int(note.width()))
            draw_text(painter, note, text, face, ink, CENTRE)
    rgba = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.frombuffer(rgba.constBits(), np.uint8).reshape(_HEIGHT, _WIDTH, 4).copy()
