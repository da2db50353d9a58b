"""What is prepared once for a floor: its furniture's buffers, shadow map and light field."""

import numpy as np
from OpenGL import GL

from dev3d_desktop.office import meshes
from dev3d_desktop.office.lighting import light_field, sun_view
from dev3d_desktop.office.maths import Array
from dev3d_desktop.office.plan import FloorPlan
from dev3d_desktop.render.batch import Batch
from dev3d_desktop.render.program import Program, Uniforms

_SHADOW_SIZE = 2048
_PENUMBRA_METRES = 0.06
_SHADOWS, _LIGHT_FIELD, _WRITING = range(3)
_KINDS = (GL.GL_TEXTURE_2D, GL.GL_TEXTURE_3D, GL.GL_TEXTURE_2D)


class Fixtures:
    """One floor's buffers and textures on the graphics card."""

    def __init__(self, plan: FloorPlan, depth_only: Program) -> None:
        # Highest first: seen from above, the depth test then spares most hidden pixels their shading.
        solid = plan.solid[np.argsort(-plan.solid["frame"][:, 1, 3], kind="stable")]
        self._boxes, self._cylinders = (Batch(solid[solid["cylinder"] == flag]) for flag in (0, 1))
        self.glass = Batch(plan.glass)
        self.board = Batch(plan.board)
        self._textures = tuple(GL.glGenTextures(3))
        self._writing: Array | None = None
        for unit in range(3):
            self._activate(unit)
            for setting in (GL.GL_TEXTURE_MIN_FILTER, GL.GL_TEXTURE_MAG_FILTER):
                GL.glTexParameteri(_KINDS[unit], setting, GL.GL_LINEAR)
            for setting in (GL.GL_TEXTURE_WRAP_S, GL.GL_TEXTURE_WRAP_T, GL.GL_TEXTURE_WRAP_R):
                GL.glTexParameteri(_KINDS[unit], setting, GL.GL_CLAMP_TO_EDGE)

        field = light_field(plan)
        sun = sun_view(plan)
        self._upload_light_field(field.cells)
        self._draw_shadows(depth_only, sun)
        self.uniforms: Uniforms = {
            "shadows": _SHADOWS,
            "light_field": _LIGHT_FIELD,
            "writing": _WRITING,
            "sun_view": sun,
            "field_origin": field.origin,
            "field_extent": field.extent,
            "shadow_softness": float(_PENUMBRA_METRES * np.linalg.norm(sun[0, :3]) / 2),
        }

    def bind_textures(self) -> None:
        for unit in reversed(range(3)):
            self._activate(unit)

    def draw_furniture(self, smoothness: int) -> None:
        self._cylinders.draw(meshes.cylinder(smoothness))
        self._boxes.draw(meshes.box(smoothness))

    def write_on_board(self, picture: Array) -> None:
        """Takes rows of RGBA bytes, and uploads them only when handed a different array."""
        if picture is not self._writing:
            self._writing = picture
            height, width, _ = picture.shape
            self._activate(_WRITING)
            GL.glTexImage2D(
                GL.GL_TEXTURE_2D, 0, GL.GL_RGBA8, width, height, 0, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, picture.tobytes()
            )
            GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MIN_FILTER, GL.GL_LINEAR_MIPMAP_LINEAR)
            GL.glGenerateMipmap(GL.GL_TEXTURE_2D)

    def release(self) -> None:
        for batch in (self._boxes, self._cylinders, self.glass, self.board):
            batch.release()
        GL.glDeleteTextures(self._textures)

    def _activate(self, unit: int) -> None:
        GL.glActiveTexture(GL.GL_TEXTURE0 + unit)
        GL.glBindTexture(_KINDS[unit], self._textures[unit])

    def _upload_light_field(self, cells: Array) -> None:
        self._activate(_LIGHT_FIELD)
        GL.glPixelStorei(GL.GL_UNPACK_ALIGNMENT, 1)
        depth, height, width, _ = cells.shape
        GL.glTexImage3D(
            GL.GL_TEXTURE_3D, 0, GL.GL_RG8, width, height, depth, 0, GL.GL_RG, GL.GL_UNSIGNED_BYTE, cells.tobytes()
        )
        GL.glPixelStorei(GL.GL_UNPACK_ALIGNMENT, 4)  # Qt's own uploads count on it

    def _draw_shadows(self, depth_only: Program, sun: Array) -> None:
        self._activate(_SHADOWS)
        size = (_SHADOW_SIZE, _SHADOW_SIZE)
        GL.glTexImage2D(
            GL.GL_TEXTURE_2D, 0, GL.GL_DEPTH_COMPONENT16, *size, 0, GL.GL_DEPTH_COMPONENT, GL.GL_FLOAT, None
        )
        GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_COMPARE_MODE, GL.GL_COMPARE_REF_TO_TEXTURE)
        framebuffer = GL.glGenFramebuffers(1)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, framebuffer)
        GL.glFramebufferTexture(GL.GL_FRAMEBUFFER, GL.GL_DEPTH_ATTACHMENT, self._textures[_SHADOWS], 0)
        GL.glDrawBuffer(GL.GL_NONE)
        GL.glReadBuffer(GL.GL_NONE)
        GL.glViewport(0, 0, *size)
        GL.glClear(GL.GL_DEPTH_BUFFER_BIT)
        # The tall walls come and go with the camera, so they cast nothing.
        depth_only.use({"view": sun, "walls_shown": (1, 0, 0)})
        self.draw_furniture(smoothness=1)
        GL.glDeleteFramebuffers(1, [framebuffer])
