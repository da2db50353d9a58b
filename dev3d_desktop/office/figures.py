"""Dresses people, and hangs their parts on their bones."""

from functools import cache
from typing import NamedTuple

import numpy as np

from dev3d_desktop.office.data import Part, wardrobe
from dev3d_desktop.office.maths import Array, rgb
from dev3d_desktop.office.parts import carry, to_parts, unmirrored
from dev3d_desktop.office.skeleton import BONES

_OFFLINE_GREY = np.array([0.52, 0.55, 0.6], np.float32)
_DRESSED = ("skin", "hair", "shirt", "trousers", "lamp")


class Tints(NamedTuple):
    """One entry a person."""

    status: Array
    wash: Array
    grey: Array
    highlight: Array


class Figures:
    def __init__(self, headcount: int) -> None:
        outfits = [_outfit(person) for person in range(headcount)]
        specs = [spec for outfit, _ in outfits for spec in outfit]
        # Details go last, so that leaving them out is a slice.
        order = np.argsort([spec.detail for spec in specs], kind="stable")
        self.without_details = sum(not spec.detail for spec in specs)
        self.owners = np.repeat(np.arange(headcount), [len(outfit) for outfit, _ in outfits])[order]
        self.parts = np.concatenate([parts for _, parts in outfits])[order]
        self._bones = self.owners * len(BONES) + np.array([BONES.index(spec.bone) for spec in specs])[order]
        self._local = self.parts["frame"].copy()
        self._own_colours = self.parts["colour"].copy()
        worn_as = np.array([spec.colour for spec in specs])[order]
        self._shirts = np.flatnonzero(worn_as == "shirt")
        self._lamps = np.flatnonzero(worn_as == "lamp")

    def pose(self, bones: Array, detailed: bool) -> Array:
        """Returns the parts worth drawing."""
        shown = slice(None if detailed else self.without_details)
        self.parts["frame"][shown] = carry(bones.reshape(-1, 4, 4).take(self._bones[shown], axis=0), self._local[shown])
        return self.parts[shown]

    def tint(self, tints: Tints) -> None:
        colours = self._own_colours.copy()
        wearers = self.owners[self._shirts]
        colours[self._shirts] += (tints.status[wearers] - colours[self._shirts]) * tints.wash[wearers, None]
        if tints.grey.any():
            colours += (_OFFLINE_GREY - colours) * tints.grey[self.owners, None] * 0.8
        if tints.highlight.any():
            colours += (1 - colours) * tints.highlight[self.owners, None] * 0.22
        colours[self._lamps] = tints.status[self.owners[self._lamps]]
        self.parts["colour"] = colours
        self.parts["glow"][self._lamps] = 1


def _outfit(person: int) -> tuple[list[Part], Array]:
    choices = wardrobe()
    # The second term stops lists of equal length from always pairing up.
    specs, template, worn_as = _cut(person % len(choices.haircuts), (person + person // 5) % len(choices.extras))
    parts = template.copy()
    for name, colours in zip(_DRESSED, (choices.skins, choices.hairs, choices.shirts, choices.trousers), strict=False):
        parts["colour"][worn_as == name] = rgb(colours[person % len(colours)])
    return specs, parts


@cache
def _cut(haircut: int, extra: int) -> tuple[list[Part], Array, Array]:
    choices = wardrobe()
    specs = unmirrored([*choices.body, *[*choices.haircuts.values()][haircut], *[*choices.extras.values()][extra]])
    return specs, to_parts(specs, dict.fromkeys(_DRESSED, "#000000")), np.array([spec.colour for spec in specs])
