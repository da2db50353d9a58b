"""A floor's settings, company and pipelines. They live outside the project, so that it can grant nothing."""

import os
from dataclasses import dataclass
from pathlib import Path

from dev3d_desktop.bundled import RESOURCES
from dev3d_desktop.domain.company import Company, Pipeline
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.floor import Floor
from dev3d_desktop.domain.routes import POSTURES, Posture
from dev3d_desktop.domain.settings import FloorSettings
from dev3d_desktop.store import toml_files


@dataclass(frozen=True)
class FloorFiles:
    """The places of one floor's files, and the reading of them into a `Floor`."""

    folder: Path

    @property
    def settings(self) -> Path:
        return self.folder / "floor.toml"

    @property
    def company(self) -> Path:
        return self.folder / "company.toml"

    def pipeline(self, pipeline_id: str) -> Path:
        return self.folder / "pipelines" / f"{pipeline_id}.toml"

    def load(self, project: Path, *, demo: bool) -> Floor:
        settings = toml_files.read(self.settings, FloorSettings)
        company = toml_files.read(self.company if self.company.exists() else RESOURCES / "company.toml", Company)
        files = [file for folder in (RESOURCES, self.folder) for file in sorted(folder.glob("pipelines/*.toml"))]
        pipelines = {each.id: each for each in (toml_files.read(file, Pipeline) for file in files)}
        posture = settings.posture or _default_posture()
        return Floor(project, self.folder, settings, company, pipelines, posture, demo)


def _default_posture() -> Posture:
    typed = os.environ.get("DEV3D_ROUTING", "").strip().lower() or "balanced"
    for posture in POSTURES:
        if typed == posture:
            return posture
    raise UserError(f"DEV3D_ROUTING is '{typed}'. Set it to one of: {', '.join(POSTURES)}.")
