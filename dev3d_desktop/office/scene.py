"""Everything on show: the stack of floors, the camera and the selection."""

import math
from collections.abc import Sequence

import numpy as np

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.floor_state import FloorState
from dev3d_desktop.office.camera import Camera
from dev3d_desktop.office.data import Theme, palette
from dev3d_desktop.office.maths import Array, ease
from dev3d_desktop.office.meshes import smoothness_for
from dev3d_desktop.office.picking import first_hit
from dev3d_desktop.office.storey import Storey

STOREY_HEIGHT = 4.2
_FLOORS_SHOWN_BELOW = 2
_CLOSE_UP_METRES = 6.5
_SETTLING_S = 0.2


class Scene:
    """What the renderer draws and the overlay labels. It knows nothing of Qt or OpenGL."""

    def __init__(self) -> None:
        self.camera = Camera()
        self.theme: Theme = palette().themes["light"]
        self.storeys: list[Storey] = []
        self.selected = self.hovered = self.followed = ""
        self.reduced_motion = False
        self.pixel_ratio = 1.0
        self._unsettled_s = 0.0
        self._current = 0
        self._level = np.zeros(1)
        self._elapsed = 0.0

    @property
    def storey(self) -> Storey | None:
        return self.storeys[self._current] if self.storeys else None

    @property
    def visible(self) -> list[Storey]:
        return [storey for storey in self.storeys if storey.fade < 1]

    @property
    def clock(self) -> float | None:
        return None if self.reduced_motion else self._elapsed

    @property
    def smoothness(self) -> int:
        return smoothness_for(self.camera.pixels_per_metre * self.pixel_ratio)

    @property
    def view_is_moving(self) -> bool:
        """Stays true through the short pauses of a drag."""
        return self._unsettled_s > 0

    @property
    def needs_quiet_frames(self) -> bool:
        """Whether the picture changes with time alone: idle people bob, and remarks expire."""
        return any(storey.remarks or not self.reduced_motion for storey in self.visible)

    def set_floors(self, floors: Sequence[FloorState], current: int) -> None:
        before = self.storey
        level_before = self._current
        self.storeys = _reusing(self.storeys, floors)
        self._current = max(0, min(current, len(floors) - 1))
        if self.storey and (self.storey is not before or self._current != level_before):
            self.followed = self.hovered = ""
            self.camera.frame(self.storey.outline + self._resting_place(self._current))
            if before is None:
                self._level[0] = self._current
                self.camera.advance(None)
        self._stack()

    def notice(self, event: ev.Event | ev.Live) -> None:
        if self.storey and isinstance(event, ev.Speech):
            self.storey.hear(event)
        elif self.storey and isinstance(event, ev.HandedOff) and not self.reduced_motion:
            self.storey.hand_off(event)

    def resize(self, width: int, height: int) -> None:
        self.camera.resize(width, height)
        self._unsettled_s = _SETTLING_S

    def advance(self, seconds: float, after_rest: bool = False) -> bool:
        """Returns whether anything is in lively motion.

        What starts to move `after_rest` starts from the beginning, however long the rest was.
        """
        self._elapsed += seconds
        for storey in self.storeys:
            storey.age_remarks(seconds)
        if after_rest:
            seconds = min(seconds, 1 / 30)
        share = 1 if self.reduced_motion else 1 - math.exp(-8 * seconds)
        moved = ease(self._level, np.array([self._current]), share)
        self._stack()
        lively = False
        for storey in self.visible:
            storey.crowd.hovered = self.number_of(self.hovered) if storey is self.storey else None
            lively |= storey.advance(seconds, self.clock, detailed=self.smoothness > 0)
        if self.storey and (followed := self.number_of(self.followed)) is not None:
            self.camera.look_at(np.insert(self.storey.crowd.walks.places[followed], 1, 1) + self.storey.origin)
        moved |= self.camera.advance(None if self.reduced_motion else seconds)
        self._unsettled_s = _SETTLING_S if moved else self._unsettled_s - seconds
        return lively or self.view_is_moving

    def number_of(self, role_id: str) -> int | None:
        return self.storey.crowd.numbers.get(role_id) if self.storey else None

    def follow(self, role_id: str) -> None:
        if self.number_of(role_id) is not None:
            self.followed = role_id
            self.camera.close_in(_CLOSE_UP_METRES)

    def longest_waiting(self) -> str:
        people = self.storey.state.people if self.storey else {}
        since = [(person.waiting_since, role_id) for role_id, person in people.items() if person.waiting_on]
        return min(since)[1] if since else ""

    def person_at(self, x: float, y: float) -> str:
        if not self.storey:
            return ""
        crowd = self.storey.crowd
        hit = first_hit(crowd.parts, self.camera.eye - self.storey.origin, self.camera.ray(x, y))
        return "" if hit is None else crowd.role_ids[crowd.figures.owners[hit]]

    def _resting_place(self, number: int) -> Array:
        return np.array([0, number * STOREY_HEIGHT, 0])

    def _stack(self) -> None:
        """Floors above the one in view would hide it, so they lift away; those below fade with depth."""
        for number, storey in enumerate(self.storeys):
            above = number - float(self._level[0])
            storey.origin = self._resting_place(number) + np.array([0, max(above, 0) * 7 * STOREY_HEIGHT, 0])
            storey.fade = min(1, max(above * 1.3, math.sqrt(max(-above, 0) / (_FLOORS_SHOWN_BELOW + 1))))


def _reusing(storeys: list[Storey], floors: Sequence[FloorState]) -> list[Storey]:
    """A floor keeps its storey for as long as its seating is the same, so that its people blend to each new state."""
    unused = list(storeys)
    kept = {}
    names = [storey.state.name for storey in storeys]
    for number, state in sorted(enumerate(floors), key=lambda floor: floor[1].name not in names):
        fitting = [storey for storey in unused if storey.fits(state)]
        if fitting:
            kept[number] = max(fitting, key=lambda each: (each.state is state, each.state.name == state.name))
            kept[number].show(state)
            unused.remove(kept[number])
    return [kept.get(number) or Storey(state) for number, state in enumerate(floors)]
