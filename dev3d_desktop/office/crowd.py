"""The people of one floor, blending towards whatever its state says."""

import math

import numpy as np

from dev3d_desktop.domain.company import STATUS_COLOURS, STATUS_LABELS
from dev3d_desktop.domain.floor_state import FloorState
from dev3d_desktop.office.figures import Figures, Tints
from dev3d_desktop.office.maths import Array, ease, rgb, shortest_turn
from dev3d_desktop.office.plan import FloorPlan
from dev3d_desktop.office.skeleton import POSES, bone_frames
from dev3d_desktop.office.walks import LONGEST_WALK_S, Walks

STATUSES = tuple(STATUS_LABELS)
_NUMBERS = {status: number for number, status in enumerate(STATUSES)}
OFFLINE, IDLE, THINKING, WORKING, TALKING, BLOCKED, ERROR = range(len(STATUSES))
_COLOURS = np.array([rgb(STATUS_COLOURS[status]) for status in STATUSES])
_WASH = np.array([0.25 if status == "idle" else 0.75 for status in STATUSES])
_BLEND_RATE = 11
_SEATED_HEAD = 1.3
_RISES = np.array([{"walking": 0.18, "blocked": 0.2, "error": -0.1}.get(pose, 0) for pose in POSES])
_WIDEST_GLANCE = math.radians(100)


class Crowd:
    """Each person's place, pose and colour, as arrays."""

    def __init__(self, plan: FloorPlan, state: FloorState) -> None:
        self.role_ids = list(state.people)
        self.numbers = {role_id: number for number, role_id in enumerate(self.role_ids)}
        count = len(self.role_ids)
        self.walks = Walks(plan, self.role_ids)
        self.figures = Figures(count)
        self.speaker: int | None = None
        self.hovered: int | None = None
        self.status_weights = np.zeros((count, len(STATUSES)))
        self._pose_weights = np.zeros((count, len(POSES)))
        self._headings, self._glances, self._highlights = np.zeros((3, count))
        self._phases = np.arange(count) * 1.618
        self.advance(state, 0, clock=None, detailed=True)

    @property
    def steady_heads(self) -> Array:
        """About where heads are, without the sway that would make their tags tremble."""
        heights = _SEATED_HEAD + self._pose_weights @ _RISES
        return np.insert(self.walks.places, 1, heights, axis=1)

    @property
    def colours(self) -> Array:
        return np.asarray(self.status_weights @ _COLOURS)

    def advance(self, state: FloorState, seconds: float, clock: float | None, detailed: bool) -> bool:
        """With no `clock`, everyone arrives at once and holds still. Returns whether anyone is in lively motion."""
        people = state.people.values()
        self.statuses: Array = np.array([_NUMBERS[person.status] for person in people])
        self.in_meeting: Array = np.array([bool(person.meetings) for person in people])
        self.walks.advance(self.in_meeting, 2 * LONGEST_WALK_S if clock is None else seconds)

        share = 1 if clock is None else 1 - math.exp(-_BLEND_RATE * seconds)
        recoloured = ease(self.status_weights, np.eye(len(STATUSES))[self.statuses], share)
        recoloured |= ease(self._highlights, np.arange(len(self.role_ids)) == self.hovered, share)
        if recoloured:
            weights = self.status_weights
            self.figures.tint(Tints(self.colours, weights @ _WASH, weights[:, OFFLINE], self._highlights))
        moved = ease(self._pose_weights, np.eye(len(POSES))[self._poses()], share)
        moved |= ease(self._headings, self._headings + shortest_turn(self.walks.headings - self._headings), share)
        moved |= ease(self._glances, self._glances_at_speaker(), share)

        clocks = None if clock is None else clock + self._phases
        self.bones = bone_frames(self._pose_weights, clocks, self.walks.places, self._headings, self._glances)
        self.parts = self.figures.pose(self.bones, detailed)
        at_work = ((self.statuses >= THINKING) & (self.statuses <= BLOCKED)).any()
        return clock is not None and bool(recoloured or moved or at_work or self.walks.walking.any())

    def _poses(self) -> Array:
        poses = self.statuses.copy()
        if self.speaker is not None and poses[self.speaker] == TALKING:
            poses[self.speaker] = POSES.index("speaking")
        poses[self.walks.walking] = POSES.index("walking")
        return poses

    def _glances_at_speaker(self) -> Array:
        """The seated turn to whoever is speaking; the speaker, or everyone in a pause, to the middle of the group."""
        places = self.walks.places
        seated = self.in_meeting & ~self.walks.walking
        if not seated.any():
            return np.zeros(len(places))
        targets = np.tile(places[self.in_meeting].mean(axis=0), (len(places), 1))
        if self.speaker is not None:
            targets[np.arange(len(places)) != self.speaker] = places[self.speaker]
        ahead = np.column_stack([np.sin(self.walks.headings), np.cos(self.walks.headings)])
        towards = targets + ahead * 0.5 - places
        turns = shortest_turn(np.arctan2(towards[:, 0], towards[:, 1]) - self.walks.headings)
        return np.where(seated, turns.clip(-_WIDEST_GLANCE, _WIDEST_GLANCE), 0)
