"""Light that never changes, worked out once for a floor."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dev3d_desktop.office import walls
from dev3d_desktop.office.camera import look_at
from dev3d_desktop.office.maths import Array, box_corners
from dev3d_desktop.office.parts import bounds
from dev3d_desktop.office.plan import FloorPlan

TO_SUN = np.array([-0.42, 0.78, 0.46]) / np.linalg.norm([-0.42, 0.78, 0.46])
_MARGIN = 0.6
_FINEST_CELL = 0.1
_MOST_COLUMNS = 50_000


class LightField(NamedTuple):
    cells: Array
    """Indexed by z, y and x: how crowded each cell's surroundings are, and how much lamplight reaches it."""
    origin: Array
    extent: Array


def sun_view(plan: FloorPlan) -> Array:
    """The orthographic matrix from which the floor's shadow map is drawn."""
    view = look_at(TO_SUN, np.zeros(3))
    corners = box_corners((-1, -1, -1), (plan.width + 1, walls.HEIGHT, plan.depth + 1)) @ view[:3, :3].T + view[:3, 3]
    low = corners.min(axis=0)
    high = corners.max(axis=0)
    fit = np.diag([*(2 / (high - low) * (1, 1, -1)), 1])
    fit[:3, 3] = -(high + low) / (high - low) * (1, 1, -1)
    return np.asarray(fit @ view)


@lru_cache(maxsize=4)
def light_field(plan: FloorPlan) -> LightField:
    origin = np.full(3, -_MARGIN)
    extent = np.array([plan.width, walls.HEIGHT, plan.depth]) + 2 * _MARGIN
    across = max(_FINEST_CELL, np.sqrt(extent[0] * extent[2] / _MOST_COLUMNS))
    shape = np.ceil(extent / (across, _FINEST_CELL, across)).astype(int)
    edges = [np.linspace(origin[axis], origin[axis] + extent[axis], shape[axis] + 1) for axis in range(3)]
    channels = np.stack([_soften(_matter(plan, edges)), _lamplight(plan, edges)], axis=-1)
    cells = (channels.clip(0, 1) * 255).astype(np.uint8).transpose(2, 1, 0, 3)
    return LightField(np.ascontiguousarray(cells), origin, extent)


def _matter(plan: FloorPlan, edges: list[Array]) -> Array:
    matter = np.zeros([len(axis) - 1 for axis in edges], np.float32)
    low, high = bounds(plan.solid)
    cell = np.array([axis[1] - axis[0] for axis in edges])
    first = np.floor((low + _MARGIN) / cell + 0.4).astype(int).clip(0)
    last = np.maximum(np.ceil((high + _MARGIN) / cell - 0.4).astype(int), first + 1)
    # A part thinner than its cells fills them only partly, but a sheet still blocks more than its volume says.
    density = np.sqrt((plan.solid["size"].prod(axis=1) / ((last - first) * cell).prod(axis=1)).clip(0, 1))
    density[high[:, 1] < 0.05] *= 0.5
    for (x0, y0, z0), (x1, y1, z1), amount in zip(first.tolist(), last.tolist(), density.tolist(), strict=True):
        matter[x0:x1, y0:y1, z0:z1] += amount
    return np.asarray(matter.clip(0, 1))


def _soften(cells: Array) -> Array:
    for axis in range(3):
        for step in (1, 1, 2):
            cells = (np.roll(cells, step, axis) + np.roll(cells, -step, axis) + cells) / 3
    return cells


def _lamplight(plan: FloorPlan, edges: list[Array]) -> Array:
    light = np.zeros([len(axis) - 1 for axis in edges], np.float32)
    middles = [((axis[1:] + axis[:-1]) / 2).astype(np.float32) for axis in edges]
    for at, reach in plan.lamps:
        x, y, z = (np.exp(-(((middles[axis] - at[axis]) / reach) ** 2)) for axis in range(3))
        west, east = np.searchsorted(middles[0], (at[0] - 2.4 * reach, at[0] + 2.4 * reach))
        north, south = np.searchsorted(middles[2], (at[2] - 2.4 * reach, at[2] + 2.4 * reach))
        light[west:east, :, north:south] += x[west:east, None, None] * np.sqrt(y)[:, None] * z[north:south]
    return np.asarray(1 - np.exp(-light))
