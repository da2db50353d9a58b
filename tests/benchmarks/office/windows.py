"""The windows that are compared. Each has a `gl` widget, and a `step` that asks for its next frame."""

import math

import numpy as np
from OpenGL import GL
from pyqtgraph import Transform3D, Vector
from pyqtgraph.opengl import GLMeshItem, GLViewWidget
from PySide6.QtOpenGLWidgets import QOpenGLWidget

from dev3d_desktop.office import meshes
from dev3d_desktop.ui.office.view import OfficeView
from tests.office.staging import Stage

STEP_S = 1 / 30
_Z_UP = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])


class Empty(QOpenGLWidget):
    def __init__(self):
        super().__init__()
        self.gl = self

    def step(self):
        self.update()

    def paintGL(self):
        GL.glClearColor(0.9, 0.9, 0.9, 1)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT | GL.GL_DEPTH_BUFFER_BIT)


class Busy(OfficeView):
    """Everyone types, except for eight who walk to the meeting room and back without a rest."""

    def __init__(self, headcount):
        super().__init__()
        self.gl = self.canvas
        self.stage = Stage(headcount, self)
        self.stage.reach("build")
        for role_id in self.stage.floor.people:
            self.stage.work(role_id)
        self.orbiting = False
        self._steps = 0

    def step(self):
        if self._steps % 30 == 0:
            self.stage.meet(*list(self.stage.floor.people)[: 0 if self._steps % 60 else 8])
        self._steps += 1
        if self.orbiting:
            self.scene.camera.orbit(0.01 * math.cos(self._steps / 10), 0)
        self.advance(STEP_S)


class ItemPerPart(GLViewWidget):
    """The parts that an office draws, as one `GLMeshItem` each, with its coarsest meshes and no shadows or tags."""

    def __init__(self, office):
        super().__init__()
        self.gl = self
        self._storey = storey = office.scene.storey
        plan = storey.plan
        for part in np.concatenate([plan.solid, plan.glass, plan.board, storey.effects.parts()]):
            self._add(part)
        self._moving = [self._add(part) for part in storey.crowd.parts]
        middle = Vector(plan.width / 2, -plan.depth / 2, 0)
        self.setCameraPosition(pos=middle, distance=plan.width * 1.7, elevation=35, azimuth=-60)

    def step(self):
        for item, frame in zip(self._moving, self._storey.crowd.parts["frame"], strict=True):
            item.setTransform(Transform3D(_Z_UP @ np.vstack([frame, (0, 0, 0, 1)])))

    def _add(self, part):
        mesh = meshes.cylinder(0) if part["cylinder"] else meshes.box(0)
        half = part["size"] / 2
        radius = np.minimum(part["round"], half)
        vertices = mesh.vertices[:, :3] * (half - radius) + mesh.vertices[:, 3:] * radius
        item = GLMeshItem(vertexes=vertices, faces=mesh.triangles, color=(*part["colour"], 1), shader="shaded")
        item.setTransform(Transform3D(_Z_UP @ np.vstack([part["frame"], (0, 0, 0, 1)])))
        self.addItem(item)
        return item
