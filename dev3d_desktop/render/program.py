"""Shader programs, from the files under `resources/shaders`."""

from typing import Any

import numpy as np
from OpenGL import GL

from dev3d_desktop.bundled import RESOURCES
from dev3d_desktop.office.parts import FINISHES

Uniforms = dict[str, Any]

_HEADER = "#version 330 core\n" + "".join(f"#define {name.upper()} {code}\n" for code, name in enumerate(FINISHES))


class ShaderError(RuntimeError):
    """The driver would not compile or link a shader."""


class Program:
    def __init__(self, vertex_file: str, *fragment_files: str) -> None:
        self.id = GL.glCreateProgram()
        for kind, files in ((GL.GL_VERTEX_SHADER, (vertex_file,)), (GL.GL_FRAGMENT_SHADER, fragment_files)):
            shader = _compile(kind, files)
            GL.glAttachShader(self.id, shader)
            GL.glDeleteShader(shader)
        GL.glLinkProgram(self.id)
        if not GL.glGetProgramiv(self.id, GL.GL_LINK_STATUS):
            raise ShaderError(f"{fragment_files[-1]} did not link: {GL.glGetProgramInfoLog(self.id)!r}")
        self._uniforms: dict[str, tuple[int, int]] = {}
        for index in range(GL.glGetProgramiv(self.id, GL.GL_ACTIVE_UNIFORMS)):
            name, _, kind = GL.glGetActiveUniform(self.id, index)
            text = bytes(name).rstrip(b"\0").decode()
            self._uniforms[text] = GL.glGetUniformLocation(self.id, text), int(kind)

    def use(self, values: Uniforms) -> None:
        """Takes the values that this program has uniforms for. One that is missing is a KeyError."""
        GL.glUseProgram(self.id)
        for name, (location, kind) in self._uniforms.items():
            value = values[name]
            match kind:
                case GL.GL_FLOAT_MAT4:
                    GL.glUniformMatrix4fv(location, 1, True, np.asarray(value, np.float32).tobytes())
                case GL.GL_FLOAT_VEC4:
                    GL.glUniform4f(location, *np.asarray(value).tolist())
                case GL.GL_FLOAT_VEC3:
                    GL.glUniform3f(location, *np.asarray(value).tolist())
                case GL.GL_FLOAT:
                    GL.glUniform1f(location, value)
                case _:  # a sampler takes its texture unit
                    GL.glUniform1i(location, value)

    def release(self) -> None:
        GL.glDeleteProgram(self.id)


def _compile(kind: int, files: tuple[str, ...]) -> int:
    shader: int = GL.glCreateShader(kind)
    sources = [(RESOURCES / "shaders" / name).read_text(encoding="utf-8") for name in files]
    GL.glShaderSource(shader, "\n".join([_HEADER, *sources]))
    GL.glCompileShader(shader)
    if not GL.glGetShaderiv(shader, GL.GL_COMPILE_STATUS):
        raise ShaderError(f"{files[-1]} did not compile: {GL.glGetShaderInfoLog(shader)!r}")
    return shader
