"""Frame times of the 3D scene alone, through EGL, for a GPU with no display. Tags and the window are not included.

python -m tests.benchmarks.office.headless
"""

import ctypes
import json
import os
import statistics
import time

os.environ["PYOPENGL_PLATFORM"] = "egl"

import numpy as np
from OpenGL import EGL, GL
from OpenGL.EGL.EXT.device_enumeration import eglQueryDevicesEXT
from OpenGL.EGL.EXT.platform_base import eglGetPlatformDisplayEXT
from OpenGL.EGL.EXT.platform_device import EGL_PLATFORM_DEVICE_EXT

from dev3d_desktop.office.scene import Scene
from dev3d_desktop.render.renderer import Renderer
from dev3d_desktop.render.target import Target
from tests.office.staging import Stage

SIZE, FRAMES = (1280, 720), 120
BLANK_BOARD = np.full((8, 8, 4), 255, np.uint8)


def make_context():
    device, count = (EGL.EGLDeviceEXT * 1)(), EGL.EGLint()
    eglQueryDevicesEXT(1, device, ctypes.pointer(count))
    display = eglGetPlatformDisplayEXT(EGL_PLATFORM_DEVICE_EXT, device[0], None)
    EGL.eglInitialize(display, None, None)
    EGL.eglBindAPI(EGL.EGL_OPENGL_API)
    core_3_3 = [EGL.EGL_CONTEXT_MAJOR_VERSION, 3, EGL.EGL_CONTEXT_MINOR_VERSION, 3, EGL.EGL_NONE]
    context = EGL.eglCreateContext(display, EGL.EGLConfig(), EGL.EGL_NO_CONTEXT, (EGL.EGLint * 5)(*core_3_3))
    EGL.eglMakeCurrent(display, EGL.EGL_NO_SURFACE, EGL.EGL_NO_SURFACE, context)


def frame_ms(renderer, target, headcount, orbiting):
    stage, scene = Stage(headcount), Scene()
    for role_id in stage.floor.people:
        stage.work(role_id)
    scene.resize(*SIZE)
    times = []
    for frame in range(FRAMES):
        if frame % 30 == 0:
            stage.meet(*list(stage.floor.people)[: 0 if frame % 60 else 8])
            scene.set_floors([stage.floor], 0)
        started = time.perf_counter()
        if orbiting:
            scene.camera.orbit(0.002, 0)
        scene.advance(1 / 30)
        renderer.draw(scene, lambda _: BLANK_BOARD, target.framebuffer, SIZE)
        GL.glFinish()
        times.append(time.perf_counter() - started)
    return round(statistics.median(times) * 1000, 2)


def main():
    make_context()
    renderer, target = Renderer(), Target()
    target.bind(SIZE)
    cases = {f"{n}{'_orbiting' * orbiting}": (n, orbiting) for n in (200, 13) for orbiting in (True, False)}
    figures = {f"frame_ms_{name}": frame_ms(renderer, target, *case) for name, case in cases.items()}
    print(json.dumps({"renderer": renderer.name, **figures}))


if __name__ == "__main__":
    main()
