"""Who works on a floor, and the pipelines that they follow."""

from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from dev3d_desktop.domain.base import AnyCase, UserInput
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.routes import Policy
from dev3d_desktop.domain.stages import STAGES, StageKind

Status = Literal["offline", "idle", "thinking", "working", "talking", "blocked", "error"]

STATUS_LABELS: dict[Status, str] = {
    "offline": "offline",
    "idle": "idle",
    "thinking": "thinking",
    "working": "working",
    "talking": "in a meeting",
    "blocked": "needs approval",
    "error": "error",
}
STATUS_COLOURS: dict[Status, str] = {
    "offline": "#64748b",
    "idle": "#38bdf8",
    "thinking": "#a78bfa",
    "working": "#a3e635",
    "talking": "#f0abfc",
    "blocked": "#fbbf24",
    "error": "#f87171",
}

Seniority = Annotated[Literal["engineer", "lead", "executive"], AnyCase]
Grant = Annotated[Literal["write", "shell", "fetch"], AnyCase]
Id = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_-]*$"), AnyCase]


class Role(UserInput):
    """One employee: who they are, what they may do, and how their turns are routed."""

    id: Id
    name: str = Field(min_length=1)
    title: str
    department: Id
    reports_to: Id | None = None
    seniority: Seniority = "engineer"
    voice: str = ""
    grants: tuple[Grant, ...] = ()
    """What they may do beyond reading the project, in the stages that need it."""
    skills: tuple[str, ...] = ()
    """Given to their turns whatever the task, in the stages that each skill is for."""
    policy: Policy


class Company(UserInput):
    """The employees of a floor, whose reporting lines form a tree."""

    version: Literal[1] = 1
    roles: tuple[Role, ...] = Field(min_length=1, max_length=1000)

    @model_validator(mode="after")
    def _is_a_tree(self) -> Self:
        if len(self.by_id) < len(self.roles):
            raise ValueError("two roles have the same id")
        for role in self.roles:
            chain = [role.id]
            while boss := self.by_id[chain[-1]].reports_to:
                if boss not in self.by_id:
                    raise ValueError(f"{chain[-1]} reports to '{boss}', which is not a role")
                if boss in chain:
                    raise ValueError(f"the reporting line of {role.id} is a circle")
                chain.append(boss)
        return self

    @cached_property
    def by_id(self) -> dict[str, Role]:
        return {role.id: role for role in self.roles}

    def find(self, id_or_name: str) -> Role:
        wanted = id_or_name.strip().lower()
        found = [role for role in self.roles if wanted in (role.id, role.name.lower())]
        found = found or [role for role in self.roles if wanted in role.name.lower().split()]
        if len(found) != 1:
            everyone = ", ".join(f"{role.id} ({role.name})" for role in found or self.roles)
            raise UserError(
                f"{'Several are' if found else 'Nobody here is'} called '{id_or_name}'. Choose from: {everyone}."
            )
        return found[0]


class Stage(UserInput):
    """One stage of a pipeline, with the employees who own it."""

    kind: StageKind
    owners: tuple[Id, ...] = Field(min_length=1)
    """The first owner leads: facilitates a meeting, or builds when nobody assigned tasks."""
    optional: bool = False
    rounds: int = Field(default=2, ge=1, le=10)


class Pipeline(UserInput):
    """The stages that a brief goes through, in order."""

    version: Literal[1] = 1
    id: Id
    description: str
    stages: tuple[Stage, ...] = Field(min_length=1)
    choices: tuple[Id, ...] = ()
    """Pipelines that intake picks from, smallest first. The chosen one's stages follow."""

    @model_validator(mode="after")
    def _stages_are_in_a_working_order(self) -> Self:
        kinds = [stage.kind for stage in self.stages]
        if self.choices and kinds != ["intake"]:
            raise ValueError("a pipeline with choices has one stage, intake")
        for at, stage in enumerate(self.stages):
            if fault := _fault_of(stage, earlier=kinds[:at], later=kinds[at + 1 :]):
                raise ValueError(f"stage {at + 1} ({stage.kind}): {fault}")
        return self

    def stage(self, kind: StageKind) -> Stage | None:
        return next((stage for stage in self.stages if stage.kind == kind), None)

    def staffing_fault(self, company: Company) -> str:
        """Why this company cannot run the pipeline, or empty."""
        for stage in self.stages:
            for owner in stage.owners:
                if owner not in company.by_id:
                    return f"its {stage.kind} stage needs the role '{owner}', which this floor does not have"
                if STAGES[stage.kind].writes_files and "write" not in company.by_id[owner].grants:
                    return f"its {stage.kind} stage needs '{owner}' to have the write grant"
        return ""


def _fault_of(stage: Stage, earlier: list[StageKind], later: list[StageKind]) -> str:
    """Why the stage cannot stand between these others, or empty."""
    facts = STAGES[stage.kind]
    if stage.kind in earlier:
        return "the pipeline already has this stage"
    if facts.needs_earlier and facts.needs_earlier not in earlier:
        return f"needs a {facts.needs_earlier} stage before it"
    if missing := [kind for kind in facts.needs_later if kind not in later]:
        return f"needs a {missing[0]} stage after it"
    if facts.must_follow_at_once and earlier[-1] != facts.needs_earlier:
        return f"must come straight after {facts.needs_earlier}"
    if facts.must_be_last and later:
        return "must be the last stage"
    if facts.is_meeting and len(set(stage.owners)) < 2:
        return "a meeting needs at least two owners"
    if stage.optional and not facts.can_be_optional:
        return "cannot be optional, because the change depends on it"
    return ""
