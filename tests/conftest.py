import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.display import virtual_display
from tests.support.studio import Studio

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--live", action="store_true", help="also run tests/live, which downloads model servers")


def pytest_ignore_collect(collection_path, config):
    if collection_path == config.rootpath / "tests" / "live" and not config.getoption("--live"):
        return True
    return None


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test has its own app folder, with discovery off and no way to the user's keyring or skills."""
    folder = tmp_path_factory.mktemp("home")
    (folder / "config.toml").write_text("discover = false\n")
    monkeypatch.setenv("DEV3D_HOME", str(folder))
    monkeypatch.setenv("DEV3D_SKILLS", str(folder / "skills"))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    monkeypatch.delenv("DEV3D_ROUTING", raising=False)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return folder


@pytest.fixture
def studio(home, tmp_path):
    with Studio(home, tmp_path / "project") as studio:
        yield studio


@pytest.fixture
def empty(studio):
    """A studio whose project has no files."""
    for file in studio.project.iterdir():
        file.unlink()
    return studio


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def qapp():
    with virtual_display():
        from dev3d_desktop.ui.application import create_application

        yield create_application()
