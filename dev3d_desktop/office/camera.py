"""A camera that orbits a point, and glides to wherever it is sent."""

import math

import numpy as np

from dev3d_desktop.office.maths import Array, ease

_HALF_VIEW = math.tan(math.radians(8))
_HOME_YAW = math.radians(28)
_HOME_PITCH = math.radians(35)
_PITCHES = math.radians(14), math.radians(85)
_NEAREST = 10.0
_GLIDE_RATE = 9
_MARGINS = np.array([[10, 40], [10, 10]])
"""Pixels kept clear at the left and bottom (for the legend), and at the right and top."""

# A camera's position is one vector, so that it glides as one.
_TARGET = slice(0, 3)
_YAW = 3
_PITCH = 4
_LOG_DISTANCE = 5


def look_at(backwards: Array, eye: Array) -> Array:
    x, y, z = backwards
    right = np.array([z, 0, -x]) / math.hypot(x, z)
    view = np.eye(4)
    view[:3, :3] = right, (y * right[2], z * right[0] - x * right[2], -y * right[0]), backwards
    view[:3, 3] = -view[:3, :3] @ eye
    return view


def _backwards(yaw: float, pitch: float) -> Array:
    return np.array([math.sin(yaw) * math.cos(pitch), math.sin(pitch), math.cos(yaw) * math.cos(pitch)])


class Camera:
    def __init__(self) -> None:
        self.size = np.array([640, 480])
        self._goal = np.array([0, 0, 0, _HOME_YAW, _HOME_PITCH, 3.0])
        self._now = self._goal.copy()
        self._subject = np.zeros((1, 3))
        self._farthest = math.inf
        self._framed = True
        """Until the user pans or zooms, the whole subject is kept in view."""
        self._update()

    @property
    def pixels_per_metre(self) -> float:
        return float(self.size[1] / (2 * _HALF_VIEW * math.exp(self._now[_LOG_DISTANCE])))

    def resize(self, width: int, height: int) -> None:
        self.size = np.maximum((width, height), 100)
        self._fit()
        self.advance(None)

    def frame(self, subject: Array) -> None:
        """Fills the view with these points, from the present angle."""
        self._subject = subject
        self._framed = True
        self._fit()

    def reset(self) -> None:
        self._goal[_YAW] -= math.remainder(self._goal[_YAW] - _HOME_YAW, math.tau)
        self._goal[_PITCH] = _HOME_PITCH
        self.frame(self._subject)

    def orbit(self, yaw: float, pitch: float) -> None:
        self._goal[_YAW] += yaw
        self._goal[_PITCH] = np.clip(self._goal[_PITCH] + pitch, *_PITCHES)
        self._fit()

    def pan(self, right: float, down: float) -> None:
        """Drags the floor by so many pixels."""
        yaw = self._goal[_YAW]
        pitch = self._goal[_PITCH]
        across = np.array([math.cos(yaw), 0, -math.sin(yaw)])
        towards = _backwards(yaw, 0)
        self._move_to(self._goal[_TARGET] - (across * right + towards * down / math.sin(pitch)) / self.pixels_per_metre)

    def zoom(self, factor: float, at: tuple[float, float] | None = None) -> None:
        """Above one moves closer, keeping what is under the pixel `at` about where it is."""
        before = math.exp(self._goal[_LOG_DISTANCE])
        after = min(max(before / factor, _NEAREST), self._farthest)
        self._goal[_LOG_DISTANCE] = math.log(after)
        self._framed = False
        if at is not None:
            self.pan(*(self.size / 2 - at) * (before - after) / math.exp(self._now[_LOG_DISTANCE]))

    def close_in(self, metres_across: float) -> None:
        self._goal[_LOG_DISTANCE] = math.log(metres_across / (2 * _HALF_VIEW))
        self._framed = False

    def look_at(self, point: Array) -> None:
        self._goal[_TARGET] = point
        self._framed = False

    def advance(self, seconds: float | None) -> bool:
        """With no `seconds` it arrives at once. Returns whether it moved."""
        moved = ease(self._now, self._goal, 1 if seconds is None else 1 - math.exp(-_GLIDE_RATE * seconds))
        if moved or seconds is None:
            self._update()
        return moved

    def project(self, points: Array) -> Array:
        """Pixels from the top left. Points behind the camera land far outside the view."""
        clip = points @ self.matrix[:, :3].T + self.matrix[:, 3]
        pixels = (clip[..., :2] / np.maximum(clip[..., 3:], 1e-6) * (1, -1) + 1) * self.size / 2
        return np.where(clip[..., 3:] > 0.1, pixels, -1e6)

    def ray(self, x: float, y: float) -> Array:
        """The direction from the eye through a pixel."""
        right, down = (np.array([x, y]) - self.size / 2) * 2 * _HALF_VIEW / self.size[1]
        return np.asarray(self._view[:3, :3].T @ (right, -down, -1))

    def _move_to(self, target: Array) -> None:
        self.look_at(target.clip(self._subject.min(axis=0), self._subject.max(axis=0)))

    def _fit(self) -> None:
        """Finds the nearest eye whose four side planes all clear the subject."""
        axes = look_at(_backwards(self._goal[_YAW], self._goal[_PITCH]), np.zeros(3))[:3, :3]
        points = self._subject @ axes.T
        across = points[:, :2]
        depth = points[:, 2:]
        low_slope, high_slope = (self.size / 2 - _MARGINS) * 2 * _HALF_VIEW / self.size[1]
        low = (across - depth * low_slope).min(axis=0)
        high = (across + depth * high_slope).max(axis=0)
        eye_depth = ((high - low) / (low_slope + high_slope)).max()
        eye_across = (low + high + eye_depth * (low_slope - high_slope)) / 2
        eye = np.array([*eye_across, eye_depth]) @ axes
        distance = max((eye[1] - self._subject[:, 1].mean()) / axes[2, 1], _NEAREST)
        self._farthest = 2 * distance
        if self._framed:
            self._goal[_TARGET] = eye - axes[2] * distance
            self._goal[_LOG_DISTANCE] = math.log(distance)

    def _update(self) -> None:
        distance = math.exp(self._now[_LOG_DISTANCE])
        backwards = _backwards(self._now[_YAW], self._now[_PITCH])
        self.eye = self._now[_TARGET] + backwards * distance
        self._view = look_at(backwards, self.eye)
        self.up = self._view[1, :3]
        near = distance * 0.15
        far = distance * 3 + 60
        lens = np.diag([self.size[1] / self.size[0] / _HALF_VIEW, 1 / _HALF_VIEW, (far + near) / (near - far), 0])
        lens[2, 3] = 2 * far * near / (near - far)
        lens[3, 2] = -1
        self.matrix = lens @ self._view
