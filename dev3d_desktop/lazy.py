"""Keeps modules that the window's first frame does not need out of its start-up."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType


def modules_on_demand(package: str) -> Callable[[str], ModuleType]:
    """For a package's `__getattr__`: `package.module` is imported when it is first used."""

    def load(name: str) -> ModuleType:
        if not find_spec(f"{package}.{name}"):
            raise AttributeError(name)
        return import_module(f"{package}.{name}")

    return load
