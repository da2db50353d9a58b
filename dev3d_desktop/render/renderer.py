"""Draws a scene.

Furniture is drawn into a backdrop, and again only when the view changes. Every frame copies the backdrop with
its depth, adds what moves, and shrinks the result into the window, which smooths every edge.
"""

from collections.abc import Callable

import numpy as np
from OpenGL import GL

from dev3d_desktop.office import meshes, walls
from dev3d_desktop.office.effects import MARK
from dev3d_desktop.office.lighting import TO_SUN
from dev3d_desktop.office.maths import Array, rgb
from dev3d_desktop.office.parts import PART
from dev3d_desktop.office.scene import Scene
from dev3d_desktop.office.storey import Storey
from dev3d_desktop.render.batch import Batch
from dev3d_desktop.render.fixtures import Fixtures
from dev3d_desktop.render.program import Program, Uniforms
from dev3d_desktop.render.quality import Quality, choose_quality, is_software
from dev3d_desktop.render.target import EVERYTHING, Target

_SQUARE = meshes.Mesh(
    np.array([(x, 0, z, 0, 1, 0) for x in (-1, 1) for z in (-1, 1)], np.float32),
    np.array([(0, 1, 3), (0, 3, 2)], np.uint32),
)


class Renderer:
    """Made, used and released with its context current."""

    def __init__(self) -> None:
        self.name: str = GL.glGetString(GL.GL_RENDERER).decode()
        self.software = is_software(self.name)
        self._programs = {
            name: Program("parts.vert", "surface.glsl", f"{name}.frag")
            for name in ("furniture", "people", "props", "glass", "board", "depth")
        } | {name: Program(f"{name}.vert", f"{name}.frag") for name in ("mark", "ground")}
        self._people = Batch(np.zeros(0, PART))
        self._props = Batch(np.zeros(0, PART))
        self._marks = Batch(np.zeros(0, MARK))
        self._ground = Batch(np.zeros(1, MARK))
        self._backdrop = Target()
        self._frame = Target()
        self._backdrop_shows: object = None
        self._fixtures: dict[Storey, Fixtures] = {}

    def draw(self, scene: Scene, board: Callable[[Storey], Array], framebuffer: int, size: tuple[int, int]) -> None:
        """`board` gives the picture on a floor's whiteboard."""
        GL.glEnable(GL.GL_DEPTH_TEST)
        GL.glEnable(GL.GL_CULL_FACE)
        GL.glBlendFuncSeparate(GL.GL_SRC_ALPHA, GL.GL_ONE_MINUS_SRC_ALPHA, GL.GL_ZERO, GL.GL_ONE)
        _blend(False)
        self._prepare_fixtures(scene)
        quality = choose_quality(self.software, size[0] * size[1], scene.view_is_moving)
        large = (size[0] * quality.supersampling, size[1] * quality.supersampling)
        floors = {storey: _uniforms(scene, storey) | self._fixtures[storey].uniforms for storey in scene.visible}

        shows = (large, quality, scene.theme, scene.camera.matrix.tobytes(), [(each, each.fade) for each in floors])
        if shows != self._backdrop_shows:
            self._backdrop_shows = shows
            self._backdrop.bind(large)
            self._draw_backdrop(scene, floors, quality)
        self._frame.bind(large)
        self._backdrop.copy_to(self._frame.framebuffer, large, EVERYTHING)
        for storey, uniforms in floors.items():
            self._fixtures[storey].write_on_board(board(storey))
            self._draw_moving_things(scene, storey, uniforms)
        self._frame.copy_to(framebuffer, size)
        GL.glBindVertexArray(0)

    def release(self) -> None:
        for program in self._programs.values():
            program.release()
        for fixtures in self._fixtures.values():
            fixtures.release()
        for each in (self._people, self._props, self._marks, self._ground, self._backdrop, self._frame):
            each.release()

    def _prepare_fixtures(self, scene: Scene) -> None:
        for closed in self._fixtures.keys() - scene.storeys:
            self._fixtures.pop(closed).release()
        for storey in scene.visible:
            if storey not in self._fixtures:
                self._fixtures[storey] = Fixtures(storey.plan, self._programs["depth"])

    def _draw_backdrop(self, scene: Scene, floors: dict[Storey, Uniforms], quality: Quality) -> None:
        red, green, blue = rgb(scene.theme.background)
        GL.glClearColor(red, green, blue, 1)
        GL.glClear(EVERYTHING)
        # A still backdrop is drawn once, so it can afford bevels however far away it is.
        smoothness = scene.smoothness if scene.view_is_moving and self.software else scene.smoothness + 1
        style: Uniforms = {"shadow_taps": quality.shadow_taps, "all_faceted": smoothness == 0}
        for storey, uniforms in reversed(floors.items()):
            self._fixtures[storey].bind_textures()
            self._programs["furniture"].use(uniforms | style)
            self._fixtures[storey].draw_furniture(smoothness)
        if scene.storeys and (lowest := scene.storeys[0]) in floors:
            half = np.array([lowest.plan.width, 0, lowest.plan.depth]) / 2
            _blend(True)
            middle = half + np.array([0.2, -walls.SLAB - 0.03, 0.1])
            self._programs["ground"].use(floors[lowest] | {"middle": middle, "half_size": half})
            self._ground.draw(_SQUARE)
            _blend(False)

    def _draw_moving_things(self, scene: Scene, storey: Storey, uniforms: Uniforms) -> None:
        fixtures = self._fixtures[storey]
        rounded = meshes.box(scene.smoothness)
        plain = meshes.box(0)
        fixtures.bind_textures()
        self._programs["people"].use(uniforms)
        self._people.fill(storey.crowd.parts).draw(rounded)
        self._programs["props"].use(uniforms)
        self._props.fill(storey.effects.parts()).draw(rounded)
        self._programs["board"].use(uniforms)
        fixtures.board.draw(plain)

        _blend(True)
        selected = scene.number_of(scene.selected) if storey is scene.storey else None
        self._programs["mark"].use(uniforms)
        self._marks.fill(storey.effects.marks(scene.clock, selected, rgb(scene.theme.accent))).draw(_SQUARE)
        self._programs["glass"].use(uniforms)
        fixtures.glass.draw(plain)
        _blend(False)


def _blend(on: bool) -> None:
    (GL.glEnable if on else GL.glDisable)(GL.GL_BLEND)
    GL.glDepthMask(not on)


def _uniforms(scene: Scene, storey: Storey) -> Uniforms:
    theme = scene.theme
    view = scene.camera.matrix.copy()
    view[:, 3] += view[:, :3] @ storey.origin
    eye = scene.camera.eye - storey.origin
    return {
        "view": view,
        "eye": -view[3, :3],
        "walls_shown": (1, eye[2] > 0, eye[0] > 0),
        "to_sun": TO_SUN,
        "sun": theme.sun,
        "sky": theme.sky,
        "bounce": theme.bounce,
        "lamps": theme.lamps,
        "boost": theme.people,
        "night": theme.night,
        "horizon": rgb(theme.outside[0]),
        "zenith": rgb(theme.outside[1]),
        "fade": (*rgb(theme.background), storey.fade),
        "clock": (scene.clock or 0) % 1000,
    }
