"""Finds the way from a desk to a meeting seat, round everything on the floor."""

import numpy as np

from dev3d_desktop.office.maths import Array
from dev3d_desktop.office.plan import FloorPlan, Seat

_CELL = 0.125
_CLEARANCE = 0.25
_UNREACHED = np.iinfo(np.int32).max


class Paths:
    def __init__(self, plan: FloorPlan) -> None:
        self._free = np.zeros((int(plan.width / _CELL) + 1, int(plan.depth / _CELL) + 1), bool)
        self._free[1:-1, 1:-1] = True
        for obstacle in plan.obstacles:
            west, north = (max(0, round((edge - _CLEARANCE) / _CELL)) for edge in obstacle[1:3])
            east, south = (round((edge + _CLEARANCE) / _CELL) for edge in obstacle[3:])
            self._free[west:east, north:south] = False
        self._neighbours = (1, -1, self._free.shape[1], -self._free.shape[1])
        self._steps_to: dict[Seat, Array] = {}

    def between(self, desk: Seat, seat: Seat) -> Array | None:
        """The corners of the walk, as x and z, or None if the furniture leaves no way through."""
        if seat not in self._steps_to:
            self._steps_to[seat] = self._flood(self._cell_beside(seat))
        steps = self._steps_to[seat]
        cells = [self._cell_beside(desk)]
        if steps[cells[0]] == _UNREACHED:
            return None
        while steps[cells[-1]]:
            cells.append(min((cells[-1] + way for way in self._neighbours), key=steps.__getitem__))
        points = (np.column_stack(np.unravel_index(cells, self._free.shape)) + 0.5) * _CELL
        return np.array([desk[:2], *self._pulled_tight(self._pulled_tight(points, 2), 1), seat[:2]])

    def _cell_beside(self, seat: Seat) -> int:
        x, z = seat.offset(*seat.step)
        return int(x / _CELL) * self._neighbours[2] + int(z / _CELL)

    def _flood(self, start: int) -> Array:
        steps = np.full(self._free.size, _UNREACHED, np.int32)
        unvisited = self._free.flatten()
        front = np.array([start])
        distance = 0
        while len(front):
            steps[front] = distance
            unvisited[front] = False
            around = (front[:, None] + self._neighbours).ravel()
            front = np.unique(around[unvisited[around]])
            distance = distance + 1
        return steps

    def _pulled_tight(self, points: Array, stride: int) -> Array:
        kept = [0]
        last = len(points) - 1
        while (here := kept[-1]) < last:
            reach = here + 1
            while reach < last and self._in_sight(points[here], points[min(reach + stride, last)]):
                reach = min(reach + stride, last)
            kept.append(reach)
        return points[kept]

    def _in_sight(self, start: Array, end: Array) -> bool:
        samples = int(np.abs(end - start).max() / _CELL * 2) + 2
        cells = ((start + (end - start) * (np.arange(samples + 1) / samples)[:, None]) / _CELL).astype(int)
        return bool(self._free[cells[:, 0], cells[:, 1]].all())
