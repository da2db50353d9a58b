"""Many copies of one mesh, in one draw call."""

import ctypes

import numpy as np
from OpenGL import GL

from dev3d_desktop.office.maths import Array
from dev3d_desktop.office.meshes import Mesh


class Batch:
    """Attributes 0 and 1 come from the mesh. Each four floats of an instance's row make one more."""

    def __init__(self, instances: Array) -> None:
        self._array = GL.glGenVertexArrays(1)
        self._buffers = self._vertices, self._triangles, self._instances = tuple(GL.glGenBuffers(3))
        self._mesh: Mesh | None = None
        GL.glBindVertexArray(self._array)
        GL.glBindBuffer(GL.GL_ELEMENT_ARRAY_BUFFER, self._triangles)
        _describe(self._vertices, range(2), floats=3, divisor=0)
        _describe(self._instances, range(2, 2 + instances.itemsize // 16), floats=4, divisor=1)
        self.fill(instances)

    def fill(self, instances: Array) -> "Batch":
        self._count = len(instances)
        if self._count:
            _upload(GL.GL_ARRAY_BUFFER, self._instances, np.ascontiguousarray(instances).view(np.float32))
        return self

    def draw(self, mesh: Mesh) -> None:
        if not self._count:
            return
        GL.glBindVertexArray(self._array)
        if mesh is not self._mesh:
            self._mesh = mesh
            _upload(GL.GL_ARRAY_BUFFER, self._vertices, mesh.vertices)
            _upload(GL.GL_ELEMENT_ARRAY_BUFFER, self._triangles, mesh.triangles)
        GL.glDrawElementsInstanced(GL.GL_TRIANGLES, mesh.triangles.size, GL.GL_UNSIGNED_INT, None, self._count)

    def release(self) -> None:
        GL.glDeleteVertexArrays(1, [self._array])
        GL.glDeleteBuffers(3, self._buffers)


def _describe(buffer: int, attributes: range, floats: int, divisor: int) -> None:
    GL.glBindBuffer(GL.GL_ARRAY_BUFFER, buffer)
    for number, attribute in enumerate(attributes):
        GL.glEnableVertexAttribArray(attribute)
        offset = ctypes.c_void_p(number * floats * 4)
        GL.glVertexAttribPointer(attribute, floats, GL.GL_FLOAT, False, len(attributes) * floats * 4, offset)
        GL.glVertexAttribDivisor(attribute, divisor)


def _upload(target: int, buffer: int, values: Array) -> None:
    GL.glBindBuffer(target, buffer)
    GL.glBufferData(target, values.nbytes, values, GL.GL_DYNAMIC_DRAW)
