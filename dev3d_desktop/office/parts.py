"""Parts: the rounded boxes and cylinders that everything is made of, as rows that the renderer draws directly."""

from collections.abc import Iterable, Mapping, Sequence
from typing import get_args

import numpy as np

from dev3d_desktop.office.data import Finish, Part, palette
from dev3d_desktop.office.maths import Array, frames, rgb

# The order is that of the attributes in parts.vert.
PART = np.dtype(
    [
        ("frame", "f4", (3, 4)),
        ("size", "f4", 3), ("round", "f4"),
        ("colour", "f4", 3), ("glow", "f4"),
        ("taper", "f4"), ("finish", "f4"), ("on_wall", "f4"), ("cylinder", "f4"),
    ]
)  # fmt: skip
FINISHES: tuple[Finish, ...] = get_args(Finish)


def unmirrored(specs: Iterable[Part]) -> list[Part]:
    whole = []
    for spec in specs:
        copies = [spec]
        for axis in spec.mirror:
            copies += [_mirror_image(copy, axis) for copy in copies]
        whole += copies
    return whole


def _mirror_image(spec: Part, axis: str) -> Part:
    (x, y, z) = spec.at
    (pitch, yaw, roll) = spec.turn
    if axis == "x":
        return spec.model_copy(update={"at": (-x, y, z), "turn": (pitch, -yaw, -roll)})
    return spec.model_copy(update={"at": (x, y, -z), "turn": (-pitch, -yaw, roll)})


def to_parts(specs: Sequence[Part], colours: Mapping[str, str] | None = None) -> Array:
    """One row for each spec. `colours` adds names to the palette's."""
    named = {**palette().colours, **(colours or {})}
    turns, places = np.reshape([[spec.turn for spec in specs], [spec.at for spec in specs]], (2, -1, 3))
    rows = [
        (
            frame[:3],
            spec.size, spec.round,
            rgb(named[spec.colour]), spec.glow,
            spec.taper, FINISHES.index(spec.finish), spec.on_wall, spec.shape == "cylinder",
        )
        for spec, frame in zip(specs, frames(np.radians(turns), places), strict=True)
    ]  # fmt: skip
    return np.array(rows, PART)


def carry(frame: Array, local: Array) -> Array:
    """The 3x4 frames of parts, once carried by one 4x4 frame or by one each."""
    carried = frame[..., :3, :3] @ local
    carried[..., 3] += frame[..., :3, 3]
    return np.asarray(carried)


def bounds(parts: Array) -> tuple[Array, Array]:
    """The low and high corners of each part's box, along the floor's axes."""
    half = parts["size"] / 2
    half[:, ::2] *= np.maximum(parts["taper"], 1)[:, None]
    reach = np.einsum("nij,nj->ni", np.abs(parts["frame"][:, :, :3]), half)
    middle = parts["frame"][:, :, 3]
    return middle - reach, middle + reach


def finished(parts: Array, *finishes: Finish) -> Array:
    return np.isin(parts["finish"], [FINISHES.index(finish) for finish in finishes])
