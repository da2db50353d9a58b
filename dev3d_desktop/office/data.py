"""The files under `resources/office`, as types."""

import tomllib
from functools import cache
from typing import Any, Literal

from dev3d_desktop.bundled import RESOURCES
from dev3d_desktop.domain.base import UserInput

Triple = tuple[float, float, float]
Finish = Literal["plain", "faceted", "planks", "rug", "tiles", "window", "board", "glass", "screen"]


class Part(UserInput):
    """One coloured shape of a piece of furniture or of a body."""

    colour: str
    at: Triple
    size: Triple
    shape: Literal["box", "cylinder"] = "box"
    round: float = 0.012
    turn: Triple = (0, 0, 0)
    taper: float = 1
    mirror: Literal["", "x", "z", "xz"] = ""
    finish: Finish = "plain"
    glow: float = 0
    light: float = 0
    on_wall: bool = False
    """Hidden with its wall when the camera goes behind it."""
    bone: str = "head"
    detail: bool = False
    """Left out when its person is only a few pixels tall."""


class Spot(UserInput):
    at: tuple[float, float]
    turn: float = 0


class Place(Spot):
    piece: str


class Room(UserInput):
    width: float
    seats: tuple[Spot, ...] = ()
    places: tuple[Place, ...] = ()


class PlanRules(UserInput):
    least_width: float
    aspect: float
    room_depth: float
    corridor: float
    row_depth: float
    door: float
    most_offices: int
    most_desks_in_a_pod: int
    desk_width: float
    pod_aisle: float
    clutter: tuple[str, ...]
    spare: tuple[str, ...]
    west_wall: tuple[str, ...]
    always: tuple[str, ...]
    fillers: tuple[str, ...]
    rooms: dict[str, Room]


class Theme(UserInput):
    background: str
    panel: str
    text: str
    faint: str
    line: str
    accent: str
    sun: Triple
    sky: Triple
    bounce: Triple
    lamps: Triple
    people: float
    """How much more light people get than the furniture."""
    outside: tuple[str, str]
    night: float


class Palette(UserInput):
    rugs: tuple[str, ...]
    colours: dict[str, str]
    themes: dict[str, Theme]


class Wardrobe(UserInput):
    skins: tuple[str, ...]
    hairs: tuple[str, ...]
    shirts: tuple[str, ...]
    trousers: tuple[str, ...]
    body: tuple[Part, ...]
    haircuts: dict[str, tuple[Part, ...]]
    extras: dict[str, tuple[Part, ...]]


class Pose(UserInput):
    """How a body is held and moved for one status."""

    hold: dict[str, Triple] = {}
    swing: dict[str, Triple] = {}
    rate: float = 0
    height: float = 0.45
    bob: float = 0
    reach: float = 0


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((RESOURCES / "office" / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def plan_rules() -> PlanRules:
    return PlanRules(**_read("plan"))


@cache
def palette() -> Palette:
    return Palette(**_read("palette"))


@cache
def wardrobe() -> Wardrobe:
    return Wardrobe(**_read("people"))


@cache
def furniture() -> dict[str, tuple[Part, ...]]:
    return {name: tuple(Part(**part) for part in parts) for name, parts in _read("furniture").items()}


@cache
def poses() -> dict[str, Pose]:
    return {name: Pose(**pose) for name, pose in _read("poses").items()}
