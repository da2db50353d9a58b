"""Opening floors, and changing what is set for them."""

import asyncio
import shutil
from pathlib import Path

from dev3d_desktop.bundled import RESOURCES
from dev3d_desktop.domain.checks import Check
from dev3d_desktop.domain.company import Company, Pipeline
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.floor import Floor
from dev3d_desktop.domain.floor_state import FloorState
from dev3d_desktop.domain.settings import FloorSettings
from dev3d_desktop.engine.core.services import Services
from dev3d_desktop.extensions.plugins import role_templates
from dev3d_desktop.store import event_log, toml_files
from dev3d_desktop.store.floors import FloorFiles

DEMO = RESOURCES / "demo"


class Floors:
    """Reads and writes each floor's settings, company and pipelines."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._demo_project = services.home.data / "demo" / "tally"

    async def open(self, project: Path) -> Floor:
        """Reads the floor's files afresh. Writes nothing."""
        floor = await asyncio.to_thread(self._load, project)
        self._services.floors[floor.project] = floor
        return floor

    async def open_demo(self) -> Floor:
        """A floor of its own, on a scratch copy of the sample project, with scripted models."""
        await asyncio.to_thread(self._restore_demo)
        return await self.open(self._demo_project)

    @staticmethod
    async def demo_brief() -> str:
        return (await asyncio.to_thread((DEMO / "brief.txt").read_text, "utf-8")).strip()

    async def role_templates(self) -> Company:
        """The shipped roles, then those of plugins."""
        shipped = await asyncio.to_thread(toml_files.read, RESOURCES / "company.toml", Company)
        return Company(roles=(*shipped.roles, *role_templates(self._services.library.manifests)))

    async def company_of(self, project: Path) -> Company:
        """Even if the project's folder is gone."""
        files = FloorFiles(self._services.home.floor_config(project))
        return (await asyncio.to_thread(files.load, project, demo=False)).company

    async def state(self, floor: Floor) -> FloorState:
        """Everyone's totals, last route and recent turns, with no run loaded. Fold further events into it."""
        state = FloorState(floor.project.name, floor.company, floor.demo)
        await self._services.database.read(event_log.restore_people, str(floor.project), state.people)
        return state

    async def files(self, floor: Floor) -> list[str]:
        """The project's files that a run would see."""
        return sorted(await asyncio.to_thread(self._services.project(floor.project).visible_files))

    async def checks(self, floor: Floor) -> tuple[Check, ...]:
        """What a run would use: the floor's own, else those detected in the project."""
        return floor.settings.checks or await asyncio.to_thread(self._services.project(floor.project).detect_checks)

    async def save_settings(self, floor: Floor, settings: FloorSettings) -> Floor:
        await asyncio.to_thread(toml_files.write, FloorFiles(floor.config_folder).settings, settings)
        return await self.open(floor.project)

    async def save_company(self, floor: Floor, company: Company) -> Floor:
        """`Pipeline.staffing_fault` tells beforehand which pipelines this would leave unstaffed."""
        await asyncio.to_thread(toml_files.write, FloorFiles(floor.config_folder).company, company)
        return await self.open(floor.project)

    async def save_pipeline(self, floor: Floor, pipeline: Pipeline) -> Floor:
        await asyncio.to_thread(toml_files.write, FloorFiles(floor.config_folder).pipeline(pipeline.id), pipeline)
        return await self.open(floor.project)

    async def reset_pipeline(self, floor: Floor, pipeline_id: str) -> Floor:
        """Removes the floor's own version. A shipped pipeline of that id applies again."""
        await asyncio.to_thread(FloorFiles(floor.config_folder).pipeline(pipeline_id).unlink, missing_ok=True)
        return await self.open(floor.project)

    def _restore_demo(self) -> None:
        """Blocks. The script fits the sample only as it was shipped."""
        home = self._services.home
        sample = DEMO / "project"
        home.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        for file in self._demo_project.rglob("*.*"):
            if file.is_file() and not (sample / file.relative_to(self._demo_project)).exists():
                file.unlink(missing_ok=True)
        settings = FloorFiles(home.floor_config(self._demo_project)).settings
        sources = {self._demo_project / file.relative_to(sample): file for file in sample.rglob("*.*")}
        for target, source in (sources | ({} if settings.exists() else {settings: DEMO / "floor.toml"})).items():
            if source.suffix != ".pyc" and not (target.exists() and target.read_bytes() == source.read_bytes()):
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)

    def _load(self, given: Path) -> Floor:
        home = self._services.home
        project = given.expanduser().resolve()
        if not project.is_dir():
            raise UserError(f"{project} is not a folder.")
        if (shown := str(project).encode(errors="replace").decode()) != str(project):
            raise UserError(f"The name of {shown} is not valid UTF-8. Rename the folder.")
        floor = FloorFiles(home.floor_config(project)).load(project, demo=project == self._demo_project)
        return self._services.library.added_to(floor)
