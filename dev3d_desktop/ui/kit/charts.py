"""Two charts. pyqtgraph is slow to import, so import this module only when one is first needed."""

from collections.abc import Mapping, Sequence

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from dev3d_desktop.ui.kit.layouts import column, row
from dev3d_desktop.ui.kit.theme import colours
from dev3d_desktop.ui.kit.widgets import label

_TERM_COLOURS = ("#4f7cac", "#84a5a2", "#c4a877", "#c08262", "#9d92ab", "#93a58c", "#b98d86")
_LONGEST_NAME = 28
_SHORTEST_SPAN_S = 30  # any less, and the axis counts milliseconds


class _Chart(QWidget):
    def __init__(self, name: str, time_axis: bool = False) -> None:
        super().__init__()
        self.setAccessibleName(name)
        axes = {"bottom": pg.DateAxisItem()} if time_axis else {}
        self.plot = pg.PlotWidget(background=None, enableMenu=False, axisItems=axes)
        self.plot.setStyleSheet("background: transparent")
        self.plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot.setMouseEnabled(x=False, y=False)
        self.plot.hideButtons()
        self.parts = column(self.plot, gap=2, grow=self.plot)
        self.setLayout(self.parts)

    def _wipe(self) -> None:
        self.plot.clear()
        font = self.font()
        font.setPixelSize(11)
        for side in ("left", "bottom"):
            axis = self.plot.getAxis(side)
            axis.setPen(colours().line)
            axis.setTextPen(colours().faint)
            axis.setTickFont(font)


class StackedBars(_Chart):
    """A bar for each name, with gains stacked to the right of zero and losses to the left."""

    def __init__(self, name: str, terms: Sequence[str]) -> None:
        super().__init__(name)
        self._colours = dict(zip(terms, _TERM_COLOURS, strict=False))
        legend = row(None, gap=4)
        for term, colour in self._colours.items():
            swatch = label()
            swatch.setFixedSize(10, 10)
            swatch.setStyleSheet(f"background: {colour}; border-radius: 2px")
            legend.addLayout(row(swatch, label(term, "faint"), 6, gap=4))
        self.parts.addLayout(legend)
        self.plot.invertY()

    def display(self, bars: Mapping[str, Mapping[str, float]]) -> None:
        self._wipe()
        for place, terms in enumerate(bars.values()):
            ends = {True: 0.0, False: 0.0}
            for term, value in terms.items():
                brush = self._colours.get(term, colours().faint)
                start = ends[value > 0]
                ends[value > 0] += value
                shape = {"x0": [start], "x1": [start + value], "y": [place], "height": 0.66}
                self.plot.addItem(pg.BarGraphItem(**shape, brush=brush, pen=pg.mkPen(None)))
        names = [name if len(name) <= _LONGEST_NAME else f"…{name[-_LONGEST_NAME:]}" for name in bars]
        axis = self.plot.getAxis("left")
        axis.setTicks([list(enumerate(names))])
        axis.setWidth(max((self.fontMetrics().horizontalAdvance(name) for name in names), default=0) + 4)
        self.plot.setYRange(-0.6, len(bars) - 0.4, padding=0)


class RunningTotal(_Chart):
    def __init__(self, name: str) -> None:
        super().__init__(name, time_axis=True)
        self.plot.getAxis("left").setWidth(52)

    def display(self, times: Sequence[float], totals: Sequence[float]) -> None:
        self._wipe()
        wash = QColor(colours().accent)
        wash.setAlpha(60)
        if times:
            end = max(times[-1], times[0] + _SHORTEST_SPAN_S)
            steps = [*_twice(times), end], [0, *_twice(totals)]
            self.plot.plot(*steps, pen=pg.mkPen(colours().accent, width=2), fillLevel=0, brush=wash, antialias=True)


def _twice(values: Sequence[float]) -> list[float]:
    return [value for value in values for _ in range(2)]
