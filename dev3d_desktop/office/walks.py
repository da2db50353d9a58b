"""Where everyone is: at their desk, in the meeting room, or somewhere on the path between."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from dev3d_desktop.office.maths import Array
from dev3d_desktop.office.paths import Paths
from dev3d_desktop.office.plan import FloorPlan

LONGEST_WALK_S = 2.8
_STROLL = 2.4  # metres a second


class Walk:
    def __init__(self, seat: int, corners: Array) -> None:
        self.seat = seat
        self.corners = corners
        self.marks = np.concatenate([[0], np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum()])
        self.length = float(self.marks[-1])
        self.gone = 0.0

    def point(self, distance: float) -> tuple[float, float]:
        x, z = (float(np.interp(distance, self.marks, axis)) for axis in self.corners.T)
        return x, z


class Walks:
    """A person keeps their meeting seat until they are back at their desk, so a walk can only ever turn round.

    Those for whom the room has no seat join in from their desks.
    """

    def __init__(self, plan: FloorPlan, role_ids: Sequence[str]) -> None:
        self._plan = plan
        self._desks = [plan.desks[role_id] for role_id in role_ids]
        self._walks: dict[int, Walk] = {}
        self.places = np.array([desk[:2] for desk in self._desks])
        self.headings = np.array([desk.heading for desk in self._desks])
        self.walking = np.zeros(len(role_ids), bool)
        self.away = np.zeros(len(role_ids), bool)

    @cached_property
    def _paths(self) -> Paths:
        return Paths(self._plan)

    def advance(self, in_meeting: Array, seconds: float) -> None:
        self._give_out_seats(in_meeting)
        for person, walk in list(self._walks.items()):
            direction = 1 if in_meeting[person] else -1
            speed = max(_STROLL, walk.length / LONGEST_WALK_S)
            walk.gone = min(max(walk.gone + direction * speed * seconds, 0), walk.length)
            self.places[person] = walk.point(walk.gone)
            self.walking[person] = walk.gone != (walk.length if in_meeting[person] else 0)
            if self.walking[person]:
                self.headings[person] = np.arctan2(*(walk.point(walk.gone + direction * 0.5) - self.places[person]))
            elif in_meeting[person]:
                self.headings[person] = self._plan.meeting_seats[walk.seat].heading
            else:
                self.headings[person] = self._desks[person].heading
                del self._walks[person]
            self.away[person] = person in self._walks

    def _give_out_seats(self, in_meeting: Array) -> None:
        taken = {walk.seat for walk in self._walks.values()}
        free = [seat for seat in range(len(self._plan.meeting_seats)) if seat not in taken]
        for person, seat in zip(np.flatnonzero(in_meeting & ~self.away).tolist(), free, strict=False):
            corners = self._paths.between(self._desks[person], self._plan.meeting_seats[seat])
            if corners is not None:
                self._walks[person] = Walk(seat, corners)
