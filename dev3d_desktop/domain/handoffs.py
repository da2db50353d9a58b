"""What each stage hands to the next. A field's description is also its instruction to the model."""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from dev3d_desktop.domain.base import AnyCase, Frozen
from dev3d_desktop.domain.company import Id

Text = Annotated[str, Field(min_length=1)]
MAX_TASKS = 12


def bullets(lines: Iterable[object]) -> str:
    return "\n".join(f"- {line}" for line in lines)


class Part(Frozen):
    """The base of a hand-off and of its parts. It is lenient, because a model fills it in."""

    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)


class Intake(Part):
    """The brief restated, with the results that would show it is done."""

    objective: Text = Field(description="one sentence")
    acceptance: list[Text] = Field(max_length=12, description="a few results that can be observed, all from the brief")
    size: Annotated[Literal["small", "medium", "large"], AnyCase] = Field(description="small, medium or large")
    question: str = Field(default="", description="empty, unless only the user can settle what they want")

    def __str__(self) -> str:
        accepted = f"\nAccepted when:\n{bullets(self.acceptance)}" if self.acceptance else ""
        return f"Objective: {self.objective}{accepted}"


class Triage(Intake):
    """An intake that also proposes a pipeline."""

    pipeline: Id = Field(description="the smallest pipeline that fits")
    reason: Text = Field(description="why, in one sentence")


class Plan(Part):
    """The workstreams of a large job, and whether it needs research or a design."""

    workstreams: list[Text] = Field(min_length=1, max_length=8, description="one line each")
    needs_research: bool = Field(description="true if facts must be looked up first")
    needs_design: bool = Field(description="true if it changes a screen, page or command line that people use")

    def __str__(self) -> str:
        return bullets(self.workstreams)


class Fact(Part):
    """One finding of research."""

    fact: Text
    source: Text


class Research(Part):
    """What the researcher found."""

    findings: list[Fact] = Field(description="each a `fact` with its `source`: file and line, or URL")

    def __str__(self) -> str:
        return bullets(f"{each.fact} ({each.source})" for each in self.findings) or "Nothing was found."


class Remark(Part):
    """What one person says in a meeting."""

    text: Text = Field(description="what you say to the others, in at most four sentences")
    agree: bool = Field(description="false only if you object to something that was said")

    def __str__(self) -> str:
        return self.text


class Ruling(Part):
    """The decision that closes a meeting."""

    decision: Text = Field(description="what will be done, concretely")
    rejected: list[Text] = Field(description="each idea that was turned down, with why")

    def __str__(self) -> str:
        return self.decision + (f"\n\nRejected:\n{bullets(self.rejected)}" if self.rejected else "")


class Design(Part):
    """What the user will see once the change is built."""

    sees: list[Text] = Field(min_length=1, description="each screen, message or state, with its exact wording")

    def __str__(self) -> str:
        return bullets(self.sees)


class Task(Part):
    """One engineer's part of a technical plan."""

    id: Id = Field(max_length=40)
    engineer: Id
    instructions: Text
    files: list[Text] = []
    after: list[Id] = []

    def __str__(self) -> str:
        return self.instructions + (f"\nFiles: {', '.join(self.files)}" if self.files else "")


class TechnicalPlan(Part):
    """The architect's tasks, which can be built at the same time unless one waits for another."""

    tasks: list[Task] = Field(
        min_length=1,
        max_length=MAX_TASKS,
        description="each with a short `id` (a-z, 0-9, -), its `engineer`, `instructions`, "
        "the `files` it will change, and `after`: ids of tasks whose code it needs",
    )

    @model_validator(mode="after")
    def _can_be_ordered(self) -> Self:
        ids = {task.id for task in self.tasks}
        if len(ids) < len(self.tasks):
            raise ValueError("two tasks have the same id")
        if unknown := {each for task in self.tasks for each in task.after} - ids:
            raise ValueError(f"`after` names no task: {', '.join(sorted(unknown))}")
        try:
            self.in_order()
        except CycleError as error:
            raise ValueError(f"tasks wait for each other: {' > '.join(error.args[1])}") from error
        return self

    def in_order(self) -> list[Task]:
        by_id = {task.id: task for task in self.tasks}
        return [by_id[each] for each in TopologicalSorter({t.id: t.after for t in self.tasks}).static_order()]

    def __str__(self) -> str:
        return bullets(
            f"{task.id} ({task.engineer}{', after ' + ', '.join(task.after) if task.after else ''}): {task}"
            for task in self.tasks
        )


class Objection(Part):
    """One finding of a review."""

    file: Text
    problem: Text

    def __str__(self) -> str:
        return f"{self.file}: {self.problem}"


class Review(Part):
    """A reviewer's verdict, with what must be fixed."""

    findings: list[Objection] = Field(default=[], description="each a `file` and the `problem` that must be fixed")
    verdict: Annotated[Literal["approve", "changes"], AnyCase] = Field(description="approve or changes")

    @model_validator(mode="after")
    def _changes_are_named(self) -> Self:
        if self.verdict == "changes" and not self.findings:
            raise ValueError("the verdict `changes` needs at least one finding")
        return self

    def __str__(self) -> str:
        return f"{'Approved.' if self.verdict == 'approve' else 'Changes needed.'}\n{bullets(self.findings)}".strip()
