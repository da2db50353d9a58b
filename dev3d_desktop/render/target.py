"""An off-screen picture with depth."""

from OpenGL import GL

_ATTACHMENTS = ((GL.GL_COLOR_ATTACHMENT0, GL.GL_RGBA8), (GL.GL_DEPTH_STENCIL_ATTACHMENT, GL.GL_DEPTH24_STENCIL8))
EVERYTHING = GL.GL_COLOR_BUFFER_BIT | GL.GL_DEPTH_BUFFER_BIT | GL.GL_STENCIL_BUFFER_BIT


class Target:
    def __init__(self) -> None:
        self.framebuffer = GL.glGenFramebuffers(1)
        self._buffers = tuple(GL.glGenRenderbuffers(2))
        self._size = (0, 0)

    def bind(self, size: tuple[int, int]) -> None:
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self.framebuffer)
        GL.glViewport(0, 0, *size)
        if size != self._size:
            self._size = size
            for buffer, (attachment, storage) in zip(self._buffers, _ATTACHMENTS, strict=True):
                GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, buffer)
                GL.glRenderbufferStorage(GL.GL_RENDERBUFFER, storage, *size)
                GL.glFramebufferRenderbuffer(GL.GL_FRAMEBUFFER, attachment, GL.GL_RENDERBUFFER, buffer)

    def copy_to(self, framebuffer: int, size: tuple[int, int], what: int = GL.GL_COLOR_BUFFER_BIT) -> None:
        """Leaves `framebuffer` bound. Copying to half the size averages each four pixels."""
        GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, self.framebuffer)
        GL.glBindFramebuffer(GL.GL_DRAW_FRAMEBUFFER, framebuffer)
        GL.glBlitFramebuffer(
            0, 0, *self._size, 0, 0, *size, what, GL.GL_NEAREST if size == self._size else GL.GL_LINEAR
        )
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, framebuffer)

    def release(self) -> None:
        GL.glDeleteFramebuffers(1, [self.framebuffer])
        GL.glDeleteRenderbuffers(2, self._buffers)
