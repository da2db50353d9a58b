"""What moves besides people: monitors, hand-offs in flight, and marks on the floor."""

from dataclasses import dataclass

import numpy as np

from dev3d_desktop.office.crowd import BLOCKED, ERROR, THINKING, WORKING, Crowd
from dev3d_desktop.office.data import Part
from dev3d_desktop.office.maths import Array, frames
from dev3d_desktop.office.parts import carry, to_parts
from dev3d_desktop.office.plan import SEAT_TO_DESK, FloorPlan

# The order is that of the attributes in mark.vert. A `ring` of zero is a soft spot.
MARK = np.dtype([("at", "f4", 3), ("radius", "f4"), ("colour", "f4", 3), ("opacity", "f4"), ("ring", "f4", 4)])
FLIGHT_S = 1.6
_DESK_TOP = 0.69
_ABOVE_RUGS = 0.035
_MONITOR = (
    Part(colour="ink", at=(0, 1.01, 0.125), size=(0.7, 0.4, 0.012), round=0.003, finish="screen"),
    # A light on the back, so that a lit monitor shows from either side.
    Part(colour="ink", at=(0, 1.12, 0.172), size=(0.56, 0.07, 0.016), round=0.03),
)
_FOLDER = (
    Part(colour="folder", at=(0, 0, 0), size=(0.56, 0.05, 0.42), round=0.02, glow=0.7),
    Part(colour="white", at=(0, 0.035, -0.03), size=(0.46, 0.025, 0.42), glow=0.7),
    Part(colour="folder", at=(0, 0.06, 0.08), size=(0.56, 0.025, 0.26), glow=0.7),
)


@dataclass
class Flight:
    """A hand-off on its way from one desk to another."""

    start: Array
    end: Array
    progress: float = 0

    def point(self, progress: float) -> Array:
        along = progress * progress * (3 - 2 * progress)
        rise = 4 * along * (1 - along) * (1.3 + 0.14 * np.linalg.norm(self.end - self.start))
        return np.asarray(self.start + (self.end - self.start) * along + (0, rise, 0))


class Effects:
    def __init__(self, plan: FloorPlan, crowd: Crowd) -> None:
        self._crowd = crowd
        seats = [plan.desks[role_id] for role_id in crowd.role_ids]
        self._desk_tops = np.insert([seat.offset(0, SEAT_TO_DESK) for seat in seats], 1, _DESK_TOP, axis=1)
        desks = frames([(0, seat.heading, 0) for seat in seats], self._desk_tops * (1, 0, 1))
        self._monitors = np.tile(to_parts(_MONITOR), len(seats))
        self._monitors["frame"] = carry(desks.repeat(len(_MONITOR), axis=0), self._monitors["frame"])
        self._folder = to_parts(_FOLDER)
        self._spark = to_parts([Part(colour="white", at=(0, 0, 0), size=(1, 1, 1), round=1, glow=1)])
        self.flights: list[Flight] = []

    def hand_off(self, sender: int, receiver: int) -> None:
        self.flights.append(Flight(self._desk_tops[sender], self._desk_tops[receiver]))

    def advance(self, seconds: float) -> bool:
        for flight in self.flights:
            flight.progress += seconds / FLIGHT_S
        self.flights = [flight for flight in self.flights if flight.progress < 1]
        return bool(self.flights)

    def parts(self) -> Array:
        lit = self._crowd.status_weights[:, [THINKING, WORKING, BLOCKED, ERROR]].sum(axis=1, keepdims=True)
        self._monitors["colour"] = (self._crowd.colours * lit + 0.2 * (1 - lit)).repeat(len(_MONITOR), axis=0)
        self._monitors["glow"] = lit.repeat(len(_MONITOR))
        if not self.flights:
            return self._monitors
        return np.concatenate([self._monitors, *(self._in_flight(flight) for flight in self.flights)])

    def _in_flight(self, flight: Flight) -> Array:
        folder = self._folder.copy()
        frame = frames((0.6, 0.5, 0.3 * np.sin(flight.progress * 9)), flight.point(flight.progress))
        frame[:3, :3] *= min(1.25, 0.1 + 8 * min(flight.progress, 1 - flight.progress))
        folder["frame"] = carry(frame, folder["frame"])
        lags = np.arange(1, 8)
        trail = np.tile(self._spark, len(lags))
        trail["frame"][:, :, 3] = [flight.point(max(0, flight.progress - 0.035 * lag)) for lag in lags]
        trail["size"] = (0.17 - 0.016 * lags)[:, None]
        return np.concatenate([folder, trail])

    def marks(self, clock: float | None, selected: int | None, accent: Array) -> Array:
        crowd = self._crowd
        feet = np.insert(crowd.walks.places, 1, _ABOVE_RUGS, axis=1)
        colours = crowd.colours
        weights = crowd.status_weights
        at_desk = weights[:, THINKING] + weights[:, WORKING]
        waiting = weights[:, BLOCKED]
        troubled = waiting + weights[:, ERROR]
        lit = at_desk > 0
        calling = waiting > 0
        stopped = troubled > 0
        pulse = 0.45 if clock is None else clock / 1.4 % 1
        chosen = [] if selected is None else [selected]
        return np.concatenate(
            [
                _marks(feet[crowd.walks.away], 0.55, (0.1, 0.07, 0.05), 0.45),
                _marks(self._desk_tops[lit], 0.45, colours[lit], at_desk[lit] * 0.5),
                _marks(feet[stopped], 1.35, colours[stopped], troubled[stopped] * 0.8),
                _marks(feet[calling], 0.6 + pulse * 0.9, colours[calling], waiting[calling] * (1 - pulse**2), 0.1),
                _marks(feet[chosen], 0.92, (1, 1, 1), 0.95, 0.22),
                _marks(feet[chosen], 0.885, accent, 1, 0.145),
            ]
        )


def _marks(at: Array, radius: float, colour: object, opacity: object, ring: float = 0) -> Array:
    marks = np.empty(len(at), MARK)
    marks["at"] = at
    marks["radius"] = radius
    marks["colour"] = colour
    marks["opacity"] = opacity
    marks["ring"] = ring
    return marks
