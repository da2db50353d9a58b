"""Furnishes a layout: every fixed part, lamp, seat and obstacle of one floor."""

import math
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from dev3d_desktop.office import walls
from dev3d_desktop.office.data import Part, furniture, palette, plan_rules
from dev3d_desktop.office.layout import WALLED, Area, Seating, lay_out
from dev3d_desktop.office.maths import Array, frames
from dev3d_desktop.office.parts import bounds, carry, finished, to_parts, unmirrored

SEAT_TO_DESK = 0.68
_HALF_DESK_DEPTH = 0.39
_STEPPED_OVER = 0.12
NORTH_WALL = 1
WEST_WALL = 2


class Seat(NamedTuple):
    x: float
    z: float
    heading: float
    step: tuple[float, float]
    """Where its owner stands on getting up, to their left and ahead."""

    def offset(self, left: float, ahead: float) -> tuple[float, float]:
        sin, cos = math.sin(self.heading), math.cos(self.heading)
        return self.x + left * cos + ahead * sin, self.z - left * sin + ahead * cos


class Obstacle(NamedTuple):
    piece: str
    west: float
    north: float
    east: float
    south: float


class FloorPlan:
    """A layout with its furniture in place."""

    def __init__(self, seating: Seating) -> None:
        layout = lay_out(seating)
        self.width, self.depth = layout.width, layout.depth
        self.desks: dict[str, Seat] = {}
        self.meeting_seats: list[Seat] = []
        self.obstacles: list[Obstacle] = []
        self.lamps: list[tuple[Array, float]] = []
        """Where each is, and how far it reaches."""
        self._placed: list[Array] = []
        self._spares = 0

        departments = list(dict.fromkeys(role.department for role in seating))
        rugs = palette().rugs
        self._build_shell()
        for area in layout.areas:
            tint = rugs[departments.index(area.staff[0].department) % len(rugs) if area.staff else 0]
            if area.kind == "pod":
                self._furnish_pod(area, tint)
            else:
                self._furnish_room(area, tint)

        parts = np.concatenate(self._placed)
        self.glass = parts[finished(parts, "glass")]
        self.board = parts[finished(parts, "board")]
        self.solid = parts[~finished(parts, "glass", "board")]

    def _build_shell(self) -> None:
        self._placed.append(to_parts(walls.slab(self.width, self.depth)))
        self._build("wall", walls.outer_wall(self.width, tall=True), self.width / 2, 0)
        self._build("wall", walls.outer_wall(self.depth, tall=True), 0, self.depth / 2, 90)
        self._build("wall", walls.outer_wall(self.width, tall=False), self.width / 2, self.depth, 180)
        self._build("wall", walls.outer_wall(self.depth, tall=False), self.width, self.depth / 2, -90)
        hangings = plan_rules().west_wall
        count = int(self.depth / 1.9)
        for number in range(count):
            self._place(hangings[number % len(hangings)], 0, (number + 0.5) * self.depth / count, 90)

    def _furnish_room(self, area: Area, tint: str) -> None:
        rules = plan_rules()
        room = rules.rooms[area.kind]
        for place in room.places:
            self._place(place.piece, area.x + place.at[0], area.z + place.at[1], place.turn, tint)
        for number, spot in enumerate(room.seats):
            x, z = area.x + spot.at[0], area.z + spot.at[1]
            if area.kind == "meeting":
                self._place("stool", x, z)
                self.meeting_seats.append(Seat(x, z, math.radians(spot.turn), step=(0, -0.68)))
            else:
                self._add_desk(area.staff[number].id, x, z, spot.turn, tint)
        if area.kind in WALLED:
            self._enclose(area)
        elif area.z < rules.room_depth:
            self._place("window", area.x, 0)

    def _enclose(self, area: Area) -> None:
        rules = plan_rules()
        east = area.x + area.width / 2
        front = area.width - rules.door
        # The meeting room's door is at its west end and an office's at its east, so that they share a lobby.
        middle = area.x + rules.door / 2 * (1 if area.kind == "meeting" else -1)
        self._build("wall", walls.partition(front), middle, rules.room_depth)
        if east < self.width - 0.01:
            self._build("wall", walls.partition(rules.room_depth), east, area.z, 90)

    def _furnish_pod(self, area: Area, tint: str) -> None:
        rules = plan_rules()
        columns = math.ceil(len(area.staff) / 2)
        size = (columns * rules.desk_width + 0.8, 0.04, 3.3)
        rug = Part(colour="tint", at=(0, 0.005, 0), size=size, round=0.15, finish="rug")
        self._build("rug", [rug], area.x, area.z, tint=tint)
        for number in range(2 * columns):
            x = area.x + (number % columns - (columns - 1) / 2) * rules.desk_width
            side, turn = (-1, 0) if number < columns else (1, 180)
            if number < len(area.staff):
                self._add_desk(area.staff[number].id, x, area.z + side * (_HALF_DESK_DEPTH + SEAT_TO_DESK), turn, tint)
            else:
                self._place(rules.spare[self._spares % len(rules.spare)], x, area.z + _HALF_DESK_DEPTH, turn)
                self._spares += 1

    def _add_desk(self, role_id: str, x: float, z: float, turn: float, tint: str) -> None:
        clutter = plan_rules().clutter
        seat = Seat(x, z, math.radians(turn), step=(0.8, -0.15))
        self._place("chair", x, z, turn)
        for piece in ("desk", clutter[len(self.desks) % len(clutter)]):
            self._place(piece, *seat.offset(0, SEAT_TO_DESK), turn, tint)
        self.desks[role_id] = seat

    def _place(self, piece: str, x: float, z: float, turn: float = 0, tint: str = "") -> None:
        self._build(piece, furniture()[piece], x, z, turn, tint)

    def _build(self, piece: str, specs: Iterable[Part], x: float, z: float, turn: float = 0, tint: str = "") -> None:
        template, reaches = _template(tuple(specs), tint)
        parts = template.copy()
        parts["frame"] = carry(frames((0, math.radians(turn), 0), (x, 0, z)), parts["frame"])
        parts["on_wall"] *= WEST_WALL if turn else NORTH_WALL
        self._placed.append(parts)
        self.lamps += [(parts["frame"][index, :, 3], reach) for index, reach in reaches]
        low, high = bounds(parts)
        if high[:, 1].max() > _STEPPED_OVER:
            self.obstacles.append(Obstacle(piece, *low.min(axis=0)[::2].tolist(), *high.max(axis=0)[::2].tolist()))


@lru_cache(maxsize=4)
def plan_for(seating: Seating) -> FloorPlan:
    """Most floors have the shipped company, and can share its plan."""
    return FloorPlan(seating)


@cache
def _template(specs: tuple[Part, ...], tint: str) -> tuple[Array, list[tuple[int, float]]]:
    whole = unmirrored(specs)
    return to_parts(whole, {"tint": tint}), [(index, spec.light) for index, spec in enumerate(whole) if spec.light]
