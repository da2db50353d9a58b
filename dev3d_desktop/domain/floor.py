"""One project folder with everything that is set for it."""

from dataclasses import dataclass
from pathlib import Path

from dev3d_desktop.domain.company import Company, Pipeline, Role
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.remedies import Remediable
from dev3d_desktop.domain.routes import Posture, Rule
from dev3d_desktop.domain.settings import FloorSettings, Remote, RunOptions


@dataclass(frozen=True)
class Floor:
    """A project folder with its settings, its company and its pipelines. The office draws it as one storey."""

    project: Path
    config_folder: Path
    settings: FloorSettings
    company: Company
    pipelines: dict[str, Pipeline]
    posture: Posture
    """The floor's own, else the installation's."""
    demo: bool = False
    plugin_rules: tuple[Rule, ...] = ()
    templates: tuple[Role, ...] = ()
    """Roles that plugins offer for hire."""

    def budget_for(self, options: RunOptions) -> float:
        return self.settings.budget_usd if options.budget_usd is None else options.budget_usd

    def remote_for(self, options: RunOptions) -> Remote:
        return options.remote or self.settings.remote

    def staffed_pipeline(self, pipeline_id: str) -> Pipeline:
        pipeline = self.pipelines.get(pipeline_id)
        if not pipeline:
            raise UserError(f"There is no pipeline '{pipeline_id}'. Choose one of: {', '.join(self.pipelines)}.")
        if fault := pipeline.staffing_fault(self.company):
            vacant = {owner for stage in pipeline.stages for owner in stage.owners} - self.company.by_id.keys()
            refusal = f"The pipeline '{pipeline_id}' cannot start: {fault}."
            if offered := next((role.id for role in self.templates if role.id in vacant), ""):
                raise Remediable(f"{refusal} A plugin offers '{offered}' for hire.", "hire", offered)
            raise UserError(refusal)
        if pipeline.choices and not self.choices(pipeline):
            raise UserError(f"The pipeline '{pipeline_id}' cannot start: this floor can staff none of its choices.")
        return pipeline

    def choices(self, pipeline: Pipeline) -> list[Pipeline]:
        known = [self.pipelines[each] for each in pipeline.choices if each in self.pipelines]
        return [each for each in known if not each.choices and not each.staffing_fault(self.company)]
