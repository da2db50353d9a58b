"""Finds room on the screen for name tags and bubbles, so that none overlap."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from dev3d_desktop.office.maths import Array

_GAP = 2
# Places to try, in label widths across and steps up from just above the anchor, nearest first.
_TRIES = np.array(
    sorted(
        ((across, up) for across in (0, -0.3, 0.3, -0.62, 0.62, -1, 1) for up in range(-6, 8)),
        key=lambda way: abs(way[0]) * 3.2 + (way[1] if way[1] >= 0 else -way[1] * 0.8),
    )
)
_STEP = 13
_COVERING_A_FACE = len(_TRIES) * 0.6
_STAYING_PUT = 6


class Wish(NamedTuple):
    key: Hashable
    x: float
    y: float
    width: float
    height: float


class LabelLayout:
    def __init__(self) -> None:
        self._last_tries: dict[Hashable, int] = {}

    def place(self, wishes: Sequence[Wish], size: Array, faces: Array, reserved: Array) -> dict[Hashable, Array]:
        """Boxes as left, top, right, bottom. Earlier wishes choose first, and one with no room is left out.

        Labels stay inside `size` and off `reserved` boxes, and off `faces` where they can.
        """
        if not wishes:
            return {}
        asked = np.array([wish[1:] for wish in wishes])
        x, y, width, height = asked.T[:, :, None]
        left = np.clip(x + width * (_TRIES[:, 0] - 0.5), _GAP, size[0] - width - _GAP).round()
        top = np.clip(y - height - _TRIES[:, 1] * _STEP, _GAP, size[1] - height - _GAP).round()
        boxes = np.stack([left, top, left + width, top + height]).astype(np.float32)
        costs = np.arange(len(_TRIES)) + _COVERING_A_FACE * _overlap(boxes[..., None], faces.T).any(axis=-1)
        costs[_overlap(boxes[..., None], reserved.T).any(axis=-1) | (left < 0) | (top < 0)] = np.inf

        placed, tries = {}, {}
        for number, wish in enumerate(wishes):
            if wish.key in self._last_tries:
                costs[number, self._last_tries[wish.key]] -= _STAYING_PUT
            best = int(costs[number].argmin())
            if costs[number, best] < np.inf:
                placed[wish.key], tries[wish.key] = boxes[:, number, best], best
                costs[_overlap(boxes, boxes[:, number, best] + (-_GAP, -_GAP, _GAP, _GAP))] = np.inf
        self._last_tries = tries
        return placed


def _overlap(boxes: Array, others: Array) -> Array:
    return np.asarray((boxes[0] < others[2]) & (boxes[2] > others[0]) & (boxes[1] < others[3]) & (boxes[3] > others[1]))
