"""What the stages of one run know in common."""

from dataclasses import dataclass, field
from typing import Literal

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.company import Pipeline, Role, Stage
from dev3d_desktop.domain.handoffs import Intake, Plan, TechnicalPlan, bullets
from dev3d_desktop.engine.checker import Checker
from dev3d_desktop.engine.job import BUILDING, Section
from dev3d_desktop.engine.prompts import prompt
from dev3d_desktop.engine.run import Run
from dev3d_desktop.engine.stages import context
from dev3d_desktop.engine.stages.mentions import mentioned_files
from dev3d_desktop.engine.verdict import Verdict

DECISIONS = ("debate", "workshop", "design")
TITLES = {
    "plan": "The plan",
    "research": "What research found",
    "debate": "The debate's ruling",
    "workshop": "The workshop's decision",
    "design": "What the user will see",
    "architect": "The technical plan",
    "build": "What the builders say they did",
    "review": "The review",
    "test": "What QA says",
}


@dataclass
class Author:
    role: Role
    last_turn: str
    files: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Built:
    """One task's work: from the files that it started with to those that it left."""

    task: str
    start: str
    end: str


class Case:
    def __init__(self, run: Run, pipeline: Pipeline) -> None:
        self.run, self.pipeline = run, pipeline
        self.checker = Checker(run)
        self.intake: Intake | None = None
        self.prefix = ""
        """Sets apart the keys of stages that a follow-up goes through again."""
        self.build_key = "build"
        """Sets the company's build apart from that of the engineer who called it in."""
        self.builder_tools: tuple[str, ...] = BUILDING
        self.may_answer = False
        """Whether an engineer who changes nothing has answered a question, and not failed."""
        self.answer = ""
        self.clarified = ""
        """What the user has said since the brief."""
        self.plan: Plan | None = None
        self.tasks: TechnicalPlan | None = None
        self.built: list[Built] = []
        self.authors: dict[str, Author] = {}
        self.remarks: list[str] = []
        """For the outcome's summary."""

    @property
    def goal(self) -> str:
        """Reaches every turn. The user's words come last, and outrank what intake made of them."""
        brief = f"## The brief\n{self.run.state.brief}{self.clarified}"
        if not self.intake or not self.intake.acceptance:
            return brief
        return f"{prompt('acceptance', points=bullets(self.intake.acceptance))}\n\n{brief}"

    def role(self, role_id: str) -> Role:
        return self.run.floor.company.find(role_id)

    async def verdict(self) -> Verdict:
        """Costs little once the checks have run on these files."""
        return await self.checker.judge(self.run.tree)

    async def background(
        self, *handoffs: str, show: Literal["code", "map", "nothing"] = "map", about: str = "", tree: str = ""
    ) -> list[Section]:
        """Files that the brief names, the project's guidance and what to `show` of it, then any such hand-offs."""
        run, artifacts = self.run, self.run.state.artifacts
        attached = await mentioned_files(run, run.state.brief, run.state.base)
        sections = [*attached, await context.guidance(run)]
        if show != "nothing":
            about = about or run.state.brief + self.clarified
            sections += await context.the_project(
                run, about, tree or run.tree, with_code=show == "code", attached=attached
            )
        return sections + [Section(name, TITLES[name], artifacts[name].text) for name in handoffs if name in artifacts]

    async def hand_on(self, name: str, sender: Role, text: str, after: Stage, to: tuple[str, ...] = ()) -> None:
        """To the leader of the next stage, unless `to` says otherwise."""
        if not any(isinstance(e, ev.HandedOff) and (e.name, e.text) == (name, text) for e in self.run.state.events):
            kinds = [stage.kind for stage in self.pipeline.stages]
            later = self.pipeline.stages[kinds.index(after.kind) + 1 :] if after.kind in kinds else ()
            to = to or tuple(stage.owners[0] for stage in later[:1])
            await self.run.record(ev.HandedOff(name=name, employee=sender.id, to=to, text=text))

    async def credit(self, role: Role, turn: str, start: str, end: str) -> None:
        author = self.authors.setdefault(role.id, Author(role, turn))
        author.last_turn = turn
        author.files.update(await self.run.changed_files(start, end))

    def author_of(self, text: str) -> Author:
        """Whoever changed a file that the text names, by path or else by stem. Failing that, the first builder."""
        authors = list(self.authors.values())
        by_path = (a for a in authors if any(file in text for file in a.files))
        by_stem = (a for a in authors if any(context.mentions_stem(text, file) for file in a.files))
        return next(by_path, None) or next(by_stem, authors[0])
