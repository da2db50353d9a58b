"""The building itself: slab, outer walls and glass partitions."""

import math

import numpy as np

from dev3d_desktop.office.data import Part

HEIGHT = 3.1
SLAB = 0.45
THICKNESS = 0.2
_KERB = 0.16
_PANELLING = 0.85
_LOW_WALL = 0.5
_GLASS_TOP = 1.45


def slab(width: float, depth: float) -> list[Part]:
    x = width / 2
    z = depth / 2
    rim = 2 * THICKNESS
    return [
        Part(colour="floor", at=(x, -0.05, z), size=(width + 0.1, 0.1, depth + 0.1), finish="planks"),
        Part(
            colour="plinth", at=(x, -SLAB / 2 - 0.03, z), size=(width + rim + 0.1, SLAB, depth + rim + 0.1), round=0.05
        ),
    ]


def outer_wall(length: float, tall: bool) -> list[Part]:
    """Runs along x, with its inner face on z = 0. Only the kerb stays when a tall wall is cut away."""
    middle = -THICKNESS / 2
    whole = length + 2 * THICKNESS
    kerb = Part(colour="plaster", at=(0, _KERB / 2 - 0.03, middle), size=(whole, _KERB, THICKNESS), round=0.025)
    upright = [
        Part(colour="plaster", at=(0, HEIGHT / 2, middle), size=(whole - 0.01, HEIGHT, THICKNESS - 0.01)),
        Part(colour="plinth", at=(0, HEIGHT, middle), size=(whole + 0.03, 0.06, THICKNESS + 0.03)),
        Part(colour="panelling", at=(0, _PANELLING / 2, 0), size=(length, _PANELLING, 0.04)),
        Part(colour="white", at=(0, _PANELLING, 0), size=(length, 0.05, 0.07)),
    ]
    return [kerb, *(part.model_copy(update={"on_wall": True}) for part in upright if tall)]


def partition(length: float) -> list[Part]:
    """A low wall under glass, along x."""
    pane = _GLASS_TOP - _LOW_WALL
    rise = (_GLASS_TOP + _LOW_WALL) / 2
    posts = np.linspace(-1, 1, math.ceil(length / 1.7) + 1) * (length / 2 - 0.03)
    return [
        Part(colour="plaster", at=(0, _LOW_WALL / 2, 0), size=(length, _LOW_WALL, 0.13)),
        Part(colour="oak", at=(0, _LOW_WALL, 0), size=(length + 0.03, 0.045, 0.17)),
        Part(colour="glass", at=(0, rise, 0), size=(length, pane, 0.02), round=0.004, finish="glass"),
        Part(colour="white", at=(0, _GLASS_TOP, 0), size=(length, 0.035, 0.045)),
        *(Part(colour="white", at=(x, rise, 0), size=(0.045, pane, 0.05)) for x in posts),
    ]
