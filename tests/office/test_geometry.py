"""The camera, label layout and meshes."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dev3d_desktop.office import meshes
from dev3d_desktop.office.camera import Camera
from dev3d_desktop.office.labels import LabelLayout, Wish
from dev3d_desktop.office.maths import box_corners

ROOM = box_corners((0, 0, 0), (16, 3, 14))


def camera_on_room(width=700, height=480):
    camera = Camera()
    camera.frame(ROOM)
    camera.resize(width, height)
    return camera


@given(st.integers(240, 2500), st.integers(180, 1400), st.floats(-7, 7), st.floats(-2, 2))
def test_a_framed_floor_fills_the_view_from_any_angle(width, height, yaw, pitch):
    camera = camera_on_room(width, height)
    camera.orbit(yaw, pitch)
    camera.advance(None)
    pixels = camera.project(ROOM)
    assert ((pixels > 0) & (pixels < (width, height))).all()
    assert (camera.size - np.ptp(pixels, axis=0)).min() < 60


def test_a_ray_passes_through_what_was_projected_to_its_pixel():
    camera, point = camera_on_room(), np.array([3, 1, 9])
    ray, towards = camera.ray(*camera.project(point)), point - camera.eye
    assert ray / np.linalg.norm(ray) == pytest.approx(towards / np.linalg.norm(towards))


def test_zooming_keeps_its_place_under_the_pointer():
    camera, point = camera_on_room(), np.array([12, 1.5, 7])
    pointer = camera.project(point)
    camera.zoom(1.5, tuple(pointer))
    camera.advance(None)
    assert camera.project(point) == pytest.approx(pointer, abs=10)


def test_the_floor_cannot_be_panned_or_zoomed_out_of_sight():
    camera = camera_on_room()
    camera.pan(1e6, 1e6)
    camera.zoom(1e-9)
    camera.advance(None)
    pixels = camera.project(ROOM)
    assert ((pixels > 0) & (pixels < camera.size)).all(axis=1).any()
    assert np.ptp(pixels[:, 0]) > 150


labels = st.tuples(st.floats(0, 700), st.floats(0, 440), st.floats(2, 40), st.integers(30, 260), st.integers(16, 90))


@given(st.lists(labels, min_size=1, max_size=18))
def test_labels_stay_in_view_and_never_overlap(asked):
    wishes = [Wish(number, *label) for number, label in enumerate(asked)]
    placed = LabelLayout().place(wishes, (700, 440), np.array([[300, 200, 340, 260]]))
    assert 0 in placed
    boxes = [(x, y, x + wishes[key].width, y + wishes[key].height) for key, (x, y) in placed.items()]
    assert all(left >= 0 and top >= 0 and right <= 700 and bottom <= 440 for left, top, right, bottom in boxes)
    for one, other in combinations(boxes, 2):
        assert one[2] <= other[0] or other[2] <= one[0] or one[3] <= other[1] or other[3] <= one[1]


@pytest.mark.parametrize("smoothness", range(6))
@pytest.mark.parametrize("shape", [meshes.box, meshes.cylinder])
def test_meshes_are_closed_and_face_outwards(shape, smoothness):
    vertices, triangles = shape(smoothness)
    edges = {(a, b) for triangle in triangles.tolist() for a, b in zip(triangle, np.roll(triangle, 1), strict=True)}
    assert edges == {(b, a) for a, b in edges}
    a, b, c = (vertices[:, :3] + vertices[:, 3:] * 0.3)[triangles].transpose(1, 0, 2)
    assert ((np.cross(b - a, c - a) * a).sum(axis=1) > 0).all()
