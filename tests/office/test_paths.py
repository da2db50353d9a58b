"""Plans and paths, for companies of any shape."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dev3d_desktop.domain.company import Company
from dev3d_desktop.office.layout import seating_of
from dev3d_desktop.office.parts import bounds
from dev3d_desktop.office.paths import Paths
from dev3d_desktop.office.plan import FloorPlan
from tests.office.staging import company_of

SHOULDER_ROOM = 0.12


@st.composite
def companies(draw):
    headcount, departments = draw(st.integers(1, 200)), draw(st.integers(1, 40))
    executives, chance = draw(st.integers(0, 7)), draw(st.randoms(use_true_random=True))
    model = company_of(1).roles[0]
    changes = [
        {
            "id": f"person-{number}",
            "department": f"team-{chance.randrange(departments)}",
            "seniority": "executive" if number < executives else "engineer",
        }
        for number in range(headcount)
    ]
    return Company(roles=[model.model_copy(update=change) for change in changes])


def assert_walkable(plan, paths, desk, seat):
    """Checked exactly, against the parts that are drawn and not the grid that the search used."""
    corners = paths.between(desk, seat)
    assert corners is not None
    assert np.allclose(corners[[0, -1]], [desk[:2], seat[:2]])
    assert ((corners > 0) & (corners < (plan.width, plan.depth))).all()

    low, high = bounds(np.concatenate([plan.solid, plan.glass]))
    in_the_way = (high[:, 1] > 0.12) & (low[:, 1] < 1.6)
    for own_seat in corners[[0, -1]]:
        in_the_way &= np.linalg.norm((low + high)[:, ::2] / 2 - own_seat, axis=1) > 0.3
    low, high = low[in_the_way, ::2] - SHOULDER_ROOM, high[in_the_way, ::2] + SHOULDER_ROOM
    start, step = corners[:-1, None], np.diff(corners, axis=0)[:, None] + 1e-12
    crossings = np.stack([(low - start) / step, (high - start) / step])
    enters, leaves = crossings.min(axis=0).max(axis=-1), crossings.max(axis=0).min(axis=-1)
    assert not (np.maximum(enters, 0) < np.minimum(leaves, 1)).any()


@pytest.mark.parametrize("headcount", [1, 13, 200])
def test_everyone_has_a_clear_path_to_the_meeting_room(headcount):
    plan = FloorPlan(seating_of(company_of(headcount)))
    paths = Paths(plan)
    for number, desk in enumerate(plan.desks.values()):
        for seat in plan.meeting_seats if headcount < 200 else [plan.meeting_seats[number % 8]]:
            assert_walkable(plan, paths, desk, seat)


@settings(max_examples=25)
@given(companies(), st.data())
def test_no_path_crosses_a_wall_or_a_desk(company, data):
    plan = FloorPlan(seating_of(company))
    paths, seat = Paths(plan), data.draw(st.sampled_from(plan.meeting_seats))
    desks = list(plan.desks.values())
    for desk in [desks[0], desks[-1], *data.draw(st.lists(st.sampled_from(desks), min_size=6, max_size=6))]:
        assert_walkable(plan, paths, desk, seat)


@settings(max_examples=15)
@given(companies())
def test_everyone_has_a_desk_that_touches_no_other_and_no_wall(company):
    plan = FloorPlan(seating_of(company))
    assert plan.desks.keys() == company.by_id.keys()
    desks = np.array([each[1:] for each in plan.obstacles if each.piece == "desk"])
    solid = np.array([each[1:] for each in plan.obstacles if each.piece in ("desk", "wall")])
    touching = ((desks[:, None, :2] < solid[:, 2:]) & (desks[:, None, 2:] > solid[:, :2])).all(axis=-1)
    assert (touching.sum(axis=1) == 1).all()


def test_a_walled_in_desk_has_no_path():
    plan = FloorPlan(seating_of(company_of(13)))
    plan.obstacles.append(plan.obstacles[0]._replace(west=0, east=plan.width, north=4.7, south=4.9))
    assert Paths(plan).between(plan.desks["qa-lead"], plan.meeting_seats[0]) is None
