"""Finds room on the screen for name tags and bubbles, so that none overlap."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from dev3d_desktop.office.maths import Array

_GAP = 2
_COVERING = 170  # the cost of hiding all of something, where a pixel of distance costs about one
_CROSSING_A_POINTER = 60
_STAYING_PUT = 8


class _Try(NamedTuple):
    """Where a label's middle goes from the middle of a head, as so many of each measure, and at what cost."""

    widths: float
    radii_across: float
    heights: float
    radii_down: float
    pixels_down: float
    cost: float


_SLIDES = (0, -0.2, 0.2, -0.42, 0.42, -0.7, 0.7)
_TRIES = _Try(
    *np.array(
        [_Try(slide, 0, -0.5, -1.3, -up, up + abs(slide) * 30) for slide in _SLIDES for up in (4, 13, 24, 38, 56)]
        + [_Try(side / 2, side * 2, 0, 0, down, 20 + abs(down)) for side in (-1, 1) for down in (0, -9, 9, 20)]
        + [_Try(slide, 0, 0.5, 4.4, down, 40 + down + abs(slide) * 30) for slide in _SLIDES for down in (0, 12, 26)],
        np.float32,
    ).T
)


class Wish(NamedTuple):
    key: Hashable
    x: float
    y: float
    head_radius: float
    width: float
    height: float


class LabelLayout:
    def __init__(self) -> None:
        self._last_tries: dict[Hashable, int] = {}
        self._last_question: object = None
        self._placed: dict[Hashable, tuple[float, float]] = {}

    def place(
        self, wishes: Sequence[Wish], size: tuple[float, float], sights: Array
    ) -> dict[Hashable, tuple[float, float]]:
        """Top left corners. Earlier wishes choose first, and one with no room is left out.

        Labels stay inside `size`, and off the `sights` (rows of left, top, right, bottom) where they can.
        """
        question = (wishes, size, sights.tobytes())
        if question != self._last_question:
            self._last_question = question
            self._placed = self._solve(wishes, size, sights.astype(np.float32)) if wishes else {}
        return self._placed

    def _solve(
        self, wishes: Sequence[Wish], size: tuple[float, float], sights: Array
    ) -> dict[Hashable, tuple[float, float]]:
        x, y, radius, width, height = np.array([wish[1:] for wish in wishes], np.float32).T[:, :, None]
        left = x + width * (_TRIES.widths - 0.5) + radius * _TRIES.radii_across
        top = y + height * (_TRIES.heights - 0.5) + radius * _TRIES.radii_down + _TRIES.pixels_down
        left = np.floor(left.clip(_GAP, size[0] - width - _GAP))
        top = np.floor(top.clip(_GAP, size[1] - height - _GAP))
        boxes = np.stack([left, top, left + width, top + height])
        areas = np.minimum((sights[:, 2:] - sights[:, :2]).prod(axis=1), width * height).clip(1)
        costs = _TRIES.cost + _COVERING * (_shared_area(boxes[..., None], sights.T) / areas[:, None]).sum(axis=-1)
        costs[(left < 0) | (top < 0)] = np.inf

        placed = {}
        tries = {}
        for number, wish in enumerate(wishes):
            if wish.key in self._last_tries:
                costs[number, self._last_tries[wish.key]] -= _STAYING_PUT
            best = int(costs[number].argmin())
            if costs[number, best] < np.inf:
                box = boxes[:, number, best]
                placed[wish.key] = (float(box[0]), float(box[1]))
                tries[wish.key] = best
                costs[_shared_area(boxes, box + np.array([-_GAP, -_GAP, _GAP, _GAP], np.float32)) > 0] = np.inf
                costs += _CROSSING_A_POINTER * (_shared_area(boxes, _pointer_box(wish, *box.tolist())) > 0)
        self._last_tries = tries
        return placed


def _pointer_box(wish: Wish, left: float, top: float, right: float, bottom: float) -> Array:
    x, y = min(max(wish.x, left), right), min(max(wish.y, top), bottom)
    return np.array([min(x, wish.x) - 1, min(y, wish.y) - 1, max(x, wish.x) + 1, max(y, wish.y) + 1], np.float32)


def _shared_area(boxes: Array, others: Array) -> Array:
    across = np.minimum(boxes[2], others[2]) - np.maximum(boxes[0], others[0])
    down = np.minimum(boxes[3], others[3]) - np.maximum(boxes[1], others[1])
    return np.asarray(np.maximum(across, 0) * np.maximum(down, 0))
