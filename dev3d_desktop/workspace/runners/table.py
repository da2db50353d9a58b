"""Every runner that dev3d knows. A new one subclasses `Runner` in a file of its own, and gets a place here."""

from dev3d_desktop.workspace.runners.cargo import Cargo
from dev3d_desktop.workspace.runners.go import Go
from dev3d_desktop.workspace.runners.jest import Jest
from dev3d_desktop.workspace.runners.junit import JUnit
from dev3d_desktop.workspace.runners.make import Make
from dev3d_desktop.workspace.runners.node import Node
from dev3d_desktop.workspace.runners.npm import Npm
from dev3d_desktop.workspace.runners.pytest import Pytest
from dev3d_desktop.workspace.runners.runner import Runner
from dev3d_desktop.workspace.runners.tap import Tap
from dev3d_desktop.workspace.runners.unittest import Unittest
from dev3d_desktop.workspace.runners.vitest import Vitest

RUNNERS: tuple[Runner, ...] = (Pytest(), Unittest(), Npm(), Jest(), Vitest(), Node(), Cargo(), Go())
"""Of two for one language, the first that is detected is used."""
FALLBACKS: tuple[Runner, ...] = (Make(), JUnit(), Tap())
"""Tried only where none of the others is detected, or has left a report."""
