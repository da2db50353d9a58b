"""Play, pause and scrub a replay."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider

from dev3d_desktop.ui.kit.layouts import GAP, row
from dev3d_desktop.ui.kit.theme import set_icon, set_look
from dev3d_desktop.ui.kit.widgets import Choice, button, icon_button, label
from dev3d_desktop.ui.kit.words import duration
from dev3d_desktop.ui.model.workbench import Workbench
from dev3d_desktop.ui.panels.panel import Panel


class ReplayBar(Panel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        set_look(self, "card")
        self.play = icon_button("play", "Play or pause", self._on_play)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Position in the run")
        self.speed = Choice("Speed", [(speed, f"{speed}× speed") for speed in ("1", "2", "4", "16")])
        self._clock = label(look="faint")
        self._clock.setMinimumWidth(76)
        parts = label("Replay", "info"), self.play, self.slider, self._clock, self.speed
        self.setLayout(row(*parts, button("Back to live", bench.stop_replay), margin=GAP, grow=self.slider))
        self.slider.valueChanged.connect(self._on_scrubbed)
        self.speed.activated.connect(self.refresh)

    def refresh(self) -> None:
        if replay := self.bench.replay:
            replay.speed = float(self.speed.value)
            with QSignalBlocker(self.slider):
                self.slider.setRange(1, len(replay.events))
                self.slider.setValue(replay.position)
            self._clock.setText(duration(replay.elapsed_s))
            set_icon(self.play, "pause" if replay.playing else "play")

    def _on_play(self) -> None:
        if replay := self.bench.replay:
            replay.pause() if replay.playing else replay.play()
            self.refresh()

    def _on_scrubbed(self, position: int) -> None:
        if self.bench.replay:
            self.bench.replay.seek(position)
