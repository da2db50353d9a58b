"""One floor of the building: its plan, its people, and what they are saying."""

from dataclasses import dataclass

import numpy as np

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.company import Company
from dev3d_desktop.domain.floor_state import FloorState
from dev3d_desktop.office import walls
from dev3d_desktop.office.crowd import Crowd
from dev3d_desktop.office.effects import Effects
from dev3d_desktop.office.figures import Figures
from dev3d_desktop.office.layout import seating_of
from dev3d_desktop.office.lighting import light_field
from dev3d_desktop.office.maths import Array, box_corners
from dev3d_desktop.office.parts import bounds
from dev3d_desktop.office.plan import plan_for

_MOST_REMARKS = 2
_LONGEST_REMARK = 400
_READING_SPEED = 18  # characters a second


@dataclass
class Remark:
    """A speech bubble, for as long as it stays up."""

    text: str
    seconds_left: float
    seen: bool = False


class Storey:
    """One floor as the office draws it."""

    def __init__(self, state: FloorState) -> None:
        self.state = state
        self.plan = plan_for(seating_of(state.company))
        self.crowd = Crowd(self.plan, state)
        self.effects = Effects(self.plan, self.crowd)
        self.remarks: dict[int, Remark] = {}
        """By person, oldest first."""
        self.origin = np.zeros(3)
        self.fade = 0.0
        """How far it has melted into the background."""

    @property
    def outline(self) -> Array:
        """Points that a view of the whole floor has to include."""
        edge = walls.THICKNESS
        corners = box_corners(
            (-edge, -walls.SLAB, -edge), (self.plan.width + edge, walls.HEIGHT, self.plan.depth + edge)
        )
        corners[-1, 1] = 1  # no tall wall reaches the south-east corner
        return corners

    @property
    def board_corners(self) -> Array:
        return np.vstack([corner + self.origin for corner in bounds(self.plan.board)])

    def fits(self, state: FloorState) -> bool:
        return state.company is self.state.company or seating_of(state.company) == seating_of(self.state.company)

    def show(self, state: FloorState) -> None:
        """Takes another state that fits, as when a replay is scrubbed."""
        if state is not self.state:
            self.state = state
            self.remarks.clear()

    def hear(self, speech: ev.Speech) -> None:
        person = self.crowd.numbers.get(speech.employee)
        text = " ".join(speech.text[:_LONGEST_REMARK].split())
        if person is not None and text:
            self.remarks.pop(person, None)
            self.remarks[person] = Remark(text, min(3 + len(text) / _READING_SPEED, 10))
            self.remarks = dict(list(self.remarks.items())[-_MOST_REMARKS:])

    def hand_off(self, event: ev.HandedOff) -> None:
        numbers = self.crowd.numbers
        for receiver in event.to:
            if event.employee in numbers and receiver in numbers and receiver != event.employee:
                self.effects.hand_off(numbers[event.employee], numbers[receiver])

    def age_remarks(self, seconds: float) -> None:
        for remark in self.remarks.values():
            remark.seconds_left -= seconds if remark.seen else 0
            remark.seen = True
        self.remarks = {person: remark for person, remark in self.remarks.items() if remark.seconds_left > 0}

    def advance(self, seconds: float, clock: float | None, detailed: bool) -> bool:
        self.crowd.speaker = next((person for person in reversed(self.remarks) if self.crowd.in_meeting[person]), None)
        return self.crowd.advance(self.state, seconds, clock, detailed) | self.effects.advance(seconds)


def prepare_storey(company: Company) -> None:
    """Blocks, on any thread. Fills the caches that make a storey for this company quick to build and draw."""
    light_field(plan_for(seating_of(company)))
    Figures(len(company.roles))
