"""Divides a floor into rooms and pods, to fit a company."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from dev3d_desktop.domain.company import Company
from dev3d_desktop.office.data import plan_rules

WALLED = ("office", "meeting")


class Occupant(NamedTuple):
    """As much of a role as decides where it sits."""

    id: str
    department: str
    seniority: str


Seating = tuple[Occupant, ...]


def seating_of(company: Company) -> Seating:
    return tuple(Occupant(role.id, role.department, role.seniority) for role in company.roles)


@dataclass
class Area:
    """One room or pod of desks, with the people in it."""

    kind: str
    """A room in plan.toml, or "pod"."""
    width: float
    staff: tuple[Occupant, ...] = ()
    x: float = 0
    z: float = 0


@dataclass
class Layout:
    """The size of a floor, and the areas on it."""

    width: float
    depth: float
    areas: list[Area]


def lay_out(seating: Seating) -> Layout:
    rules = plan_rules()
    executives = [role for role in seating if role.seniority == "executive"][: rules.most_offices]
    north = [*(_room("office", role) for role in executives), _room("meeting")]
    in_offices = {role.id for role in executives}
    pods = _pods([role for role in seating if role.id not in in_offices])
    rows = [[_room(kind) for kind in rules.always]]

    area = _width(north) * rules.room_depth + _width(pods + rows[0]) * rules.row_depth
    width = max(rules.least_width, _width(north), math.sqrt(area * rules.aspect))
    for pod in pods:
        if all(_width(row) + pod.width > width for row in rows):
            rows.append([])
        row = next(row for row in rows if _width(row) + pod.width <= width)
        row.insert(sum(each.kind == "pod" for each in row), pod)

    _spread(_filled(north, width), width, rules.room_depth / 2)
    south = rules.room_depth + rules.corridor
    for number, row in enumerate(rows):
        # Every other row runs backwards, so that the open areas do not all gather on one side.
        _spread(_filled(row, width)[:: -1 if number % 2 else 1], width, south + (number + 0.5) * rules.row_depth)
    return Layout(width, south + len(rows) * rules.row_depth + 0.2, [each for row in (north, *rows) for each in row])


def _room(kind: str, *staff: Occupant) -> Area:
    return Area(kind, plan_rules().rooms[kind].width, staff)


def _pods(roles: list[Occupant]) -> list[Area]:
    rules = plan_rules()
    pods = []
    for department in dict.fromkeys(role.department for role in roles):
        members = [role for role in roles if role.department == department]
        for first in range(0, len(members), rules.most_desks_in_a_pod):
            staff = tuple(members[first : first + rules.most_desks_in_a_pod])
            pods.append(Area("pod", math.ceil(len(staff) / 2) * rules.desk_width + rules.pod_aisle, staff))
    return pods


def _width(row: list[Area]) -> float:
    return sum(each.width for each in row)


def _filled(row: list[Area], width: float) -> list[Area]:
    """Adds to the row whatever open areas still fit."""
    before = 0
    while before < len(row):
        before = len(row)
        for kind in plan_rules().fillers:
            if _width(row) + _room(kind).width <= width:
                row.append(_room(kind))
    return row


def _spread(row: list[Area], width: float, z: float) -> None:
    slack = (width - _width(row)) / len(row)
    west = 0.0
    for each in row:
        each.width += slack
        each.x, each.z = west + each.width / 2, z
        west += each.width
