"""Where the app keeps things."""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

import platformdirs


@dataclass(frozen=True)
class Home:
    """The folders for settings, data and logs, and the places of the files in them."""

    config: Path
    data: Path
    logs: Path

    @classmethod
    def locate(cls) -> "Home":
        if chosen := os.environ.get("DEV3D_HOME", "").strip():
            root = Path(chosen).expanduser().resolve()
            return cls(root, root / "data", root / "logs")
        dirs = platformdirs.PlatformDirs("dev3d", appauthor=False)
        return cls(dirs.user_config_path.resolve(), dirs.user_data_path.resolve(), dirs.user_log_path.resolve())

    @property
    def settings_file(self) -> Path:
        return self.config / "config.toml"

    @property
    def database(self) -> Path:
        return self.data / "log.sqlite3"

    @property
    def own_loads(self) -> Path:
        return self.data / "loaded"

    @property
    def window_log(self) -> Path:
        return self.logs / "window.log"

    def floor_config(self, project: Path) -> Path:
        return self.config / "floors" / _folder_name(project)

    def project_data(self, project: Path) -> Path:
        return self.data / "projects" / _folder_name(project)

    def run_data(self, run_id: str) -> Path:
        return self.data / "runs" / run_id

    def run_lock(self, run_id: str) -> Path:
        return self.data / "locks" / run_id


def project_digest(project: Path) -> str:
    return hashlib.sha256(os.fsencode(project)).hexdigest()[:10]


def _folder_name(project: Path) -> str:
    return f"{re.sub(r'[^A-Za-z0-9_-]+', '-', project.name)[:32]}-{project_digest(project)}"
