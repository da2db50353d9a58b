"""Which part a ray meets first."""

import numpy as np

from dev3d_desktop.office.maths import Array

_SLACK = 0.03  # metres; a near miss on a thin arm still counts


def first_hit(parts: Array, origin: Array, direction: Array) -> int | None:
    offsets = origin - parts["frame"][:, :, 3]
    unit = direction / np.linalg.norm(direction)
    miss = np.linalg.norm(offsets - np.outer(offsets @ unit, unit), axis=1)
    near = np.flatnonzero(miss < parts["size"].max(axis=1) + _SLACK)
    if not len(near):
        return None
    to_local = np.linalg.inv(parts["frame"][near, :, :3])
    start = np.einsum("nij,nj->ni", to_local, offsets[near])
    step = to_local @ unit
    step = np.where(np.abs(step) < 1e-9, 1e-9, step)
    half = parts["size"][near] / 2 + _SLACK
    crossings = np.stack([(-half - start) / step, (half - start) / step])
    enters = crossings.min(axis=0).max(axis=1)
    leaves = crossings.max(axis=0).min(axis=1)
    distances = np.where((enters <= leaves) & (enters > 0), enters, np.inf)
    return int(near[distances.argmin()]) if np.isfinite(distances).any() else None
