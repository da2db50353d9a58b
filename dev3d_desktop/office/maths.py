"""Small array helpers. y is up; a heading of zero faces +z."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def rgb(colour: str) -> Array:
    return np.array(list(bytes.fromhex(colour.removeprefix("#"))), np.float32) / 255


def frames(angles: ArrayLike, at: ArrayLike) -> Array:
    """4x4 matrices that turn about z, then x, then y, and then move to `at`."""
    radians = np.asarray(angles, np.float32)
    cos, sin = np.cos(radians), np.sin(radians)
    cx = cos[..., 0]
    cy = cos[..., 1]
    cz = cos[..., 2]
    sx = sin[..., 0]
    sy = sin[..., 1]
    sz = sin[..., 2]
    out = np.zeros((*radians.shape[:-1], 4, 4), np.float32)
    out[..., 0, 0] = cy * cz + sy * sx * sz
    out[..., 0, 1] = sy * sx * cz - cy * sz
    out[..., 0, 2] = sy * cx
    out[..., 1, 0] = cx * sz
    out[..., 1, 1] = cx * cz
    out[..., 1, 2] = -sx
    out[..., 2, 0] = cy * sx * sz - sy * cz
    out[..., 2, 1] = sy * sz + cy * sx * cz
    out[..., 2, 2] = cy * cx
    out[..., :3, 3] = at
    out[..., 3, 3] = 1
    return out


def box_corners(low: ArrayLike, high: ArrayLike) -> Array:
    return np.where(np.indices((2, 2, 2)).reshape(3, -1).T, high, low)


def shortest_turn(radians: Array) -> Array:
    return np.asarray((radians + np.pi) % (2 * np.pi) - np.pi)


def ease(values: Array, goals: Array, share: float) -> bool:
    """Moves `values` in place by a share of the way, landing exactly. Returns whether they had any way to go."""
    gap = goals - values
    widest = np.abs(gap).max()
    if widest < 0.004:
        values[...] = goals
    else:
        values += gap * share
    return bool(widest > 1e-6)
