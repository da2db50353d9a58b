"""The two meshes that every part is an instance of.

A vertex is a corner and a direction, and sits at `corner * (half size - radius) + direction * radius`,
so one mesh gives boxes, capsules and balls whose bevels do not stretch.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from dev3d_desktop.office.maths import Array, box_corners

_CUBE_SIDES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


class Mesh(NamedTuple):
    vertices: Array
    triangles: Array


def smoothness_for(pixels_per_metre: float) -> int:
    """Steps in each rounded edge: as many as can be seen."""
    return int(np.searchsorted([22, 30, 75, 150], pixels_per_metre))


@cache
def box(smoothness: int) -> Mesh:
    if smoothness == 0:
        corners = box_corners(-1, 1)
        triangles = [triangle for a, b, c, d in _CUBE_SIDES for triangle in ((a, b, c), (a, c, d))]
        return Mesh(np.hstack([corners, corners * 0.8]).astype(np.float32), np.array(triangles, np.uint32))
    quarter = np.linspace(0, np.pi / 2, smoothness + 1)
    headings = np.concatenate([quarter + turn * np.pi / 2 for turn in range(4)])
    outline = np.repeat([(1, 1), (1, -1), (-1, -1), (-1, 1)], smoothness + 1, axis=0)
    return _lathe(outline, headings, smoothness)


@cache
def cylinder(smoothness: int) -> Mesh:
    headings = np.linspace(0, 2 * np.pi, 8 + 6 * smoothness, endpoint=False)
    return _lathe(np.column_stack([np.sin(headings), np.cos(headings)]), headings, max(1, smoothness - 1))


def _lathe(outline: Array, headings: Array, steps: int) -> Mesh:
    quarter = np.linspace(0, np.pi / 2, steps + 1)
    rings = [(-1, rise - np.pi / 2) for rise in quarter] + [(1, rise) for rise in quarter]
    vertices = [
        (x, side, z, np.sin(heading) * np.cos(rise), np.sin(rise), np.cos(heading) * np.cos(rise))
        for side, rise in rings
        for (x, z), heading in zip(outline, headings, strict=True)
    ]
    grid = np.arange(len(vertices)).reshape(len(rings), -1)
    beside = np.roll(grid, -1, axis=1)
    pieces = [
        (grid[:-1], beside[:-1], beside[1:]),
        (grid[:-1], beside[1:], grid[1:]),
        (grid[0, 0], grid[0, 2:], grid[0, 1:-1]),
        (grid[-1, 0], grid[-1, 1:-1], grid[-1, 2:]),
    ]
    triangles = np.vstack([np.stack(np.broadcast_arrays(*piece), -1).reshape(-1, 3) for piece in pieces])
    distinct, merged = np.unique(np.round(vertices, 5) + 0.0, axis=0, return_inverse=True)
    triangles = merged.reshape(-1)[triangles]
    has_area = (triangles != np.roll(triangles, 1, axis=1)).all(axis=1)
    return Mesh(distinct.astype(np.float32), triangles[has_area].astype(np.uint32))
