"""Keeps a growing view at its end, for as long as the reader has not scrolled away."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QScrollBar


class Tail(QObject):
    def __init__(self, bar: QScrollBar) -> None:
        super().__init__(bar)
        self._bar = bar
        self._following = True
        bar.rangeChanged.connect(self._keep_up)
        bar.actionTriggered.connect(self._on_scrolled)

    def follow(self, on: bool = True) -> None:
        self._following = on
        self._keep_up()

    def _keep_up(self) -> None:
        if self._following:
            self._bar.setValue(self._bar.maximum())

    def _on_scrolled(self) -> None:
        self._following = self._bar.sliderPosition() >= self._bar.maximum()
