"""Turns a blend of poses into the place of every bone, for everyone at once."""

from functools import cache
from typing import NamedTuple

import numpy as np

from dev3d_desktop.domain.company import STATUS_LABELS
from dev3d_desktop.office.data import Triple, poses
from dev3d_desktop.office.maths import Array, frames

POSES = (*STATUS_LABELS, "speaking", "walking")

# Each bone's parent, and its joint as seen from the parent's. Parents come first.
_JOINTS: dict[str, tuple[str, Triple]] = {
    "hips": ("", (0, 0, 0)),
    "torso": ("hips", (0, 0.03, 0)),
    "head": ("torso", (0, 0.49, 0)),
    "left_arm": ("torso", (0.27, 0.4, 0)),
    "right_arm": ("torso", (-0.27, 0.4, 0)),
    "left_forearm": ("left_arm", (0, -0.22, 0)),
    "right_forearm": ("right_arm", (0, -0.22, 0)),
    "left_thigh": ("hips", (0.11, 0, 0)),
    "right_thigh": ("hips", (-0.11, 0, 0)),
    "left_shin": ("left_thigh", (0, -0.27, 0)),
    "right_shin": ("right_thigh", (0, -0.27, 0)),
}
BONES = tuple(_JOINTS)
HIPS, TORSO, HEAD, _RIGHT_ARM = (BONES.index(bone) for bone in ("hips", "torso", "head", "right_arm"))
_PARENTS = [BONES.index(parent) for parent, _ in _JOINTS.values() if parent]
_OFFSETS = np.array([offset for _, offset in _JOINTS.values()], np.float32)


class _Table(NamedTuple):
    """A row for each pose: three angles a bone, then the hips' height and the right arm's reach."""

    hold: Array
    swing: Array
    rates: Array


@cache
def _table() -> _Table:
    def row(angles: dict[str, Triple], *rest: float) -> list[float]:
        return [*np.radians([angles.get(bone, (0, 0, 0)) for bone in BONES]).ravel(), *rest]

    chosen = [poses()[name] for name in POSES]
    return _Table(
        np.array([row(poses()["seated"].hold | pose.hold, pose.height, pose.reach) for pose in chosen]),
        np.array([row(pose.swing, pose.bob, 0) for pose in chosen]),
        np.array([pose.rate for pose in chosen]),
    )


def bone_frames(weights: Array, clocks: Array | None, places: Array, headings: Array, glances: Array) -> Array:
    """4x4 frames by person and bone. `weights` is by person and pose; without `clocks`, poses are held still."""
    table = _table()
    channels = weights @ table.hold
    if clocks is not None:
        channels += (weights * np.sin(2 * np.pi * clocks[:, None] * table.rates)) @ table.swing
    angles = channels[:, :-2].reshape(len(weights), -1, 3)
    for bone, share in ((HIPS, 0.35), (TORSO, 0.25), (HEAD, 0.4)):
        angles[:, bone, 1] += glances * share
    angles[:, HIPS, 1] += headings
    bones = frames(angles, _OFFSETS)
    bones[:, HIPS, :3:2, 3] = places
    bones[:, HIPS, 1, 3] = channels[:, -2]
    # These arms are too short for a raised hand to clear the head.
    bones[:, _RIGHT_ARM, :3, 1] *= 1 + channels[:, -1:]
    for bone, parent in enumerate(_PARENTS, start=1):
        bones[:, bone] = bones[:, parent] @ bones[:, bone]
    return bones
