"""Divides a floor into rooms and pods, to fit a company."""

import math
from dataclasses import dataclass

from dev3d_desktop.domain.company import Company, Role
from dev3d_desktop.office.data import plan_rules

WALLED = ("office", "meeting")


@dataclass
class Area:
    kind: str
    """A room in plan.toml, or "pod"."""
    width: float
    staff: tuple[Role, ...] = ()
    x: float = 0
    z: float = 0


@dataclass
class Layout:
    width: float
    depth: float
    areas: list[Area]


def lay_out(company: Company) -> Layout:
    rules = plan_rules()
    executives = [role for role in company.roles if role.seniority == "executive"][: rules.most_offices]
    north = [*(_room("office", role) for role in executives), _room("meeting")]
    in_offices = {role.id for role in executives}
    open_plan = _pods([role for role in company.roles if role.id not in in_offices])
    open_plan += [_room(kind) for kind in rules.always]

    area = _width(north) * rules.room_depth + _width(open_plan) * rules.row_depth
    width = max(rules.least_width, _width(north), math.sqrt(area * rules.aspect))
    rows: list[list[Area]] = []
    for each in open_plan:
        row = next((row for row in rows if _width(row) + each.width <= width), None)
        if row is None:
            rows.append([each])
        else:
            row.append(each)

    _spread(north, width, rules.room_depth / 2)
    south = rules.room_depth + rules.corridor
    for number, row in enumerate(rows):
        _spread(row, width, south + (number + 0.5) * rules.row_depth)
    return Layout(width, south + len(rows) * rules.row_depth + 0.2, [each for row in (north, *rows) for each in row])


def _room(kind: str, *staff: Role) -> Area:
    return Area(kind, plan_rules().rooms[kind].width, staff)


def _pods(roles: list[Role]) -> list[Area]:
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


def _spread(row: list[Area], width: float, z: float) -> None:
    """Fills the row with whatever fits, and shares out the rest of its width."""
    before = 0
    while before < len(row):
        before = len(row)
        for kind in plan_rules().fillers:
            if _width(row) + _room(kind).width <= width:
                row.append(_room(kind))
    slack = (width - _width(row)) / len(row)
    west = 0.0
    for each in row:
        each.width += slack
        each.x, each.z = west + each.width / 2, z
        west += each.width
