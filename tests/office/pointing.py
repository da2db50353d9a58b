"""Where on the screen a person is, for tests that click on them."""

import numpy as np
from PySide6.QtCore import QPoint, QPointF

from dev3d_desktop.office.skeleton import HEAD


def points_on(scene, role_id):
    """The pixels of each part of a person, head first."""
    number, crowd = scene.number_of(role_id), scene.storey.crowd
    own = crowd.parts["frame"][crowd.figures.owners[: len(crowd.parts)] == number, :, 3]
    neck = crowd.bones[number, HEAD, :3]
    return scene.camera.project(np.vstack([neck[:, 3] + neck[:, 1] * 0.25, own]) + scene.storey.origin)


def person_position(view, role_id):
    """A point where a click selects that person: on their body, or on their tag if the body is covered."""
    overlay = view.surface.overlay
    points = [QPoint(round(x), round(y)) for x, y in points_on(view.scene, role_id).tolist()]
    points += [label.box.center().toPoint() for label in overlay.labels if label.role_id == role_id]
    return next((point for point in points if overlay.person_at(QPointF(point)) == role_id), points[0])
