"""What a step has to work with while it is carried out."""

from dataclasses import dataclass, field
from typing import Literal

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.company import Role, Stage
from dev3d_desktop.domain.handoffs import Intake, bullets
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.stages import STAGES, StageKind, TurnKind
from dev3d_desktop.domain.steps import Action, Step
from dev3d_desktop.engine.checks.checker import Checker
from dev3d_desktop.engine.core.context import RunContext
from dev3d_desktop.engine.core.prompts import prompt, quoted
from dev3d_desktop.engine.turn import background
from dev3d_desktop.engine.turn.dispatch import catalog_of
from dev3d_desktop.engine.turn.mentions import mentioned_files
from dev3d_desktop.engine.turn.spec import Section, TurnSpec
from dev3d_desktop.workspace.copies import Copy

DECISIONS: tuple[StageKind, ...] = ("debate", "workshop", "design")
"""The stages whose hand-offs bind everyone after them."""


@dataclass
class StepContext:
    """One step in hand. A step can be entered again after a pause, so it must build its turn from the state alone."""

    run: RunContext
    checker: Checker
    step: Step[Action]
    closing_events: list[ev.Event] = field(default_factory=list)
    """Logged together with the step's end, so that they happen exactly once."""

    @property
    def state(self) -> RunState:
        return self.run.state

    @property
    def stage(self) -> Stage:
        stage = self.state.pipeline.stage(self.step.stage) if self.step.stage else None
        assert stage, "this step belongs to no stage"
        return stage

    @property
    def tree(self) -> str:
        """The files that it works from, with any edits that the user has made since it started."""
        return self.state.tree_of(self.step.action.task)

    @property
    def copy(self) -> Copy:
        return self.run.copies.named(self.step.copy_name)

    def role(self, role_id: str) -> Role:
        return self.run.floor.company.find(role_id)

    async def is_tiny(self, model_id: str) -> bool:
        catalog = await catalog_of(self.run.services, demo=self.state.demo)
        return any(model.is_tiny for model in catalog.models if model.id == model_id)

    def turn(self, employee: str, kind: TurnKind, purpose: str, assignment: str = "") -> TurnSpec:
        """A turn with no background and no tools, which is told the user's words and then its own assignment."""
        return TurnSpec(
            turn_id=self.step.turn_id,
            role=self.role(employee),
            stage=kind,
            purpose=purpose,
            task="\n\n".join(filter(None, [self._acceptance(), *quoted(self.state.words), assignment])),
            words_heard=len(self.state.words),
            copy=self.copy,
            tree=self.tree,
            notes={name: handoff.text for name, handoff in self.state.handoffs.items()},
            about=self.state.brief,
        )

    def leaders_turn(self, purpose: str, assignment: str = "") -> TurnSpec:
        return self.turn(self.stage.owners[0], self.stage.kind, purpose, assignment)

    async def background(
        self, *stages: StageKind, show: Literal["code", "map", "nothing"] = "map", about: str = ""
    ) -> list[Section]:
        """Files that the brief names, the project's guidance, what to `show` of it, and these stages' hand-offs."""
        state = self.state
        attached = await mentioned_files(self.run, state.brief, state.base)
        sections = [*attached, await background.guidance(self.run)]
        if show != "nothing":
            about = about or "\n\n".join(each.text for each in state.words)
            with_code = show == "code"
            sections += await background.the_project(self.run, about, self.tree, with_code=with_code, attached=attached)
        handed_on = [kind for kind in stages if kind in state.handoffs]
        return sections + [Section(kind, STAGES[kind].handoff_title, state.handoffs[kind].text) for kind in handed_on]

    def hand_on(self, sender: str, text: str, to: tuple[str, ...] = ()) -> None:
        """Makes the text this stage's hand-off. It goes to the next stage's leader, unless `to` says otherwise."""
        stages = self.state.pipeline.stages
        later = stages[stages.index(self.stage) + 1 :]
        if later and not to:
            to = (later[0].owners[0],)
        self.closing_events.append(ev.HandedOff(name=self.stage.kind, employee=sender, to=to, text=text))

    def _acceptance(self) -> str:
        """It comes before the user's words, which outrank it."""
        intake = self.state.handoff_of("intake", Intake) if self.state.stages.get("intake") == "done" else None
        if not intake or not intake.acceptance:
            return ""
        return prompt("acceptance", points=bullets(intake.acceptance))
