"""What moves, and why, with no window."""

from itertools import combinations

import numpy as np
import pytest

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.company import STATUS_COLOURS
from dev3d_desktop.office.maths import rgb
from dev3d_desktop.office.scene import Scene
from dev3d_desktop.office.skeleton import HEAD, POSES, bone_frames
from tests.office.pointing import points_on
from tests.office.staging import LEADS, Stage


class Windowless(Scene):
    on_event = Scene.notice


@pytest.fixture
def scene():
    return Windowless()


@pytest.fixture
def stage(scene):
    return Stage(13, scene)


def place_of(scene, role_id):
    return scene.storey.crowd.walks.places[scene.number_of(role_id)].copy()


def in_meeting_seats(scene):
    seats = {seat[:2] for seat in scene.storey.plan.meeting_seats}
    return {role_id for role_id in scene.storey.crowd.role_ids if tuple(place_of(scene, role_id)) in seats}


@pytest.mark.parametrize("headcount", [13, 200])
def test_walks_to_a_meeting_and_back_take_three_seconds_at_most(scene, headcount):
    stage = Stage(headcount, scene)
    called = list(stage.floor.people)[-5:]
    at_desks = scene.storey.crowd.walks.places.copy()
    stage.meet(*called)
    stage.wait(0.5)
    assert not in_meeting_seats(scene)
    stage.wait(2.5)
    assert in_meeting_seats(scene) == set(called)
    stage.meet()
    stage.wait(3)
    assert np.array_equal(scene.storey.crowd.walks.places, at_desks)


def test_an_overtaken_walk_turns_round_where_it_is(scene, stage):
    stage.meet("qa-lead")
    stage.wait(0.5)
    on_the_way = place_of(scene, "qa-lead")
    stage.wait(0.5)
    stage.meet()
    stage.wait(0.5)
    assert place_of(scene, "qa-lead") == pytest.approx(on_the_way)
    assert on_the_way != pytest.approx(scene.storey.plan.desks["qa-lead"][:2])


def test_a_walk_after_a_long_rest_starts_at_the_desk(scene, stage):
    desk = place_of(scene, "qa-lead")
    stage.meet("qa-lead")
    scene.advance(60, after_rest=True)
    assert 0 < np.linalg.norm(place_of(scene, "qa-lead") - desk) < 0.3


def test_those_without_a_seat_stay_at_their_desks(scene, stage):
    stage.meet(*stage.floor.people)
    stage.wait(3)
    assert len(in_meeting_seats(scene)) == len(scene.storey.plan.meeting_seats)
    assert len(np.unique(scene.storey.crowd.walks.places, axis=0)) == 13


@pytest.mark.parametrize("speaker", LEADS)
def test_listeners_face_the_speaker(scene, stage, speaker):
    stage.meet(*LEADS)
    stage.wait(3)
    stage.say(speaker, "I disagree.")
    stage.wait(1)
    for listener in set(LEADS) - {speaker}:
        gaze = scene.storey.crowd.bones[scene.number_of(listener), HEAD, :3:2, 2]
        towards = place_of(scene, speaker) - place_of(scene, listener)
        assert gaze @ towards / np.linalg.norm(towards) > 0.85


def test_a_status_blends_in_and_lights_only_its_owners_monitor(scene, stage):
    stage.work("cto")
    stage.wait(0.05)
    crowd, cto = scene.storey.crowd, scene.number_of("cto")
    assert 0.1 < crowd.status_weights[cto].max() < 0.9
    stage.wait(1)
    assert crowd.colours[cto] == pytest.approx(rgb(STATUS_COLOURS["working"]))
    assert np.flatnonzero(scene.storey.effects.parts()["glow"][::2]).tolist() == [cto]


def test_every_pose_differs_from_every_other_without_colour():
    count = len(POSES)
    bones = bone_frames(np.eye(count), None, np.zeros((count, 2)), np.zeros(count), np.zeros(count))
    tips = bones @ np.array([0, -0.25, 0, 1])
    for one, other in combinations(range(count), 2):
        assert np.linalg.norm(tips[one] - tips[other], axis=1).max() > 0.12, (POSES[one], POSES[other])


def test_a_hand_off_flies_from_desk_to_desk_and_ignores_strangers(scene, stage):
    stage.hand_off("cto", "qa-lead", "cto", "user")
    stage.hand_off("nobody", "qa-lead")
    stage.say("nobody", "Hello")
    (flight,) = scene.storey.effects.flights
    assert np.linalg.norm(flight.point(0)[::2] - place_of(scene, "cto")) < 0.8
    assert np.linalg.norm(flight.point(1)[::2] - place_of(scene, "qa-lead")) < 0.8
    stage.wait(2)
    assert not scene.storey.effects.flights
    assert not scene.storey.remarks


def test_only_the_latest_speech_stays_and_then_expires(scene, stage):
    for speaker in LEADS:
        stage.say(speaker, f"I am\n{speaker}.")
    assert [remark.text for remark in scene.storey.remarks.values()] == ["I am backend-lead.", "I am qa-lead."]
    stage.wait(5)
    assert not scene.storey.remarks


def test_reduced_motion_arrives_at_once_and_then_holds_still(scene, stage):
    scene.reduced_motion = True
    stage.meet(*LEADS)
    stage.work("ceo")
    scene.advance(0.01)
    assert in_meeting_seats(scene) == set(LEADS)
    before = scene.storey.crowd.parts.copy()
    assert not scene.advance(0.37)
    assert np.array_equal(scene.storey.crowd.parts, before)
    assert not scene.needs_quiet_frames


def test_another_state_of_the_same_floor_is_blended_to(scene, stage):
    storey, replay = scene.storey, Stage(name="shop, replayed")
    replay.meet("cto")
    scene.set_floors([replay.floor], 0)
    stage.wait(0.3)
    assert scene.storey is storey
    assert storey.crowd.walks.walking[scene.number_of("cto")]


def test_a_new_floor_does_not_take_an_open_floors_people(scene, stage):
    storey = scene.storey
    scene.set_floors([Stage(name="new").floor, stage.floor], 1)
    assert scene.storey is storey


def test_a_change_of_headcount_grows_the_floor(scene, stage):
    small = scene.storey.plan
    Stage(60, scene)
    assert len(scene.storey.plan.desks) == 60
    assert scene.storey.plan.width * scene.storey.plan.depth > 2 * small.width * small.depth


def test_switching_floors_glides_the_camera_and_hides_those_above(scene, stage):
    floors = [stage.floor, Stage(name="upstairs").floor]
    scene.set_floors(floors, 0)
    assert [storey.state for storey in scene.visible] == [stage.floor]
    heights = [scene.camera.eye[1]]
    scene.set_floors(floors, 1)
    for seconds in (0.1, 2):
        stage.wait(seconds)
        heights.append(scene.camera.eye[1])
    assert heights[0] < heights[1] < heights[2]
    assert len(scene.visible) == 2


def test_the_camera_follows_a_walker(scene, stage):
    scene.follow("qa-lead")
    stage.meet("qa-lead")
    stage.wait(5)
    assert points_on(scene, "qa-lead")[0] == pytest.approx(scene.camera.size / 2, abs=30)


def test_the_longest_wait_is_the_oldest_unanswered_question(scene, stage):
    assert scene.longest_waiting() == ""
    for role_id, at in (("ceo", 30), ("qa-lead", 10), ("cto", 20)):
        stage.ask(role_id, at=at)
    assert scene.longest_waiting() == "qa-lead"
    stage.emit(ev.Answered, key="qa-lead", answer="yes")
    assert scene.longest_waiting() == "cto"
