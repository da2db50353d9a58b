"""The kinds of stage that a pipeline can have, and every fact about each.

What a stage does is in `engine/stages`, and its instructions to the model are in `resources/prompts.toml`.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

from dev3d_desktop.domain.base import AnyCase
from dev3d_desktop.domain.routes import TaskClass

StageKind = Annotated[
    Literal[
        "intake", "plan", "research", "debate", "workshop", "design",
        "architect", "build", "integrate", "review", "test", "report",
    ],
    AnyCase,
]  # fmt: skip
TurnKind = StageKind | Literal["chat"]
"""A turn belongs to a stage, or answers the user directly."""


@dataclass(frozen=True, kw_only=True)
class StageFacts:
    """What the router, the prompts, the pipeline editor and a pipeline's validation know about one kind of stage."""

    task_class: TaskClass
    """The kind of work, which models are rated by."""
    complexity: float
    """The estimate for its turns before their text is read, from 0 to 1."""
    handoff_title: str = ""
    """The heading under which later stages are shown its hand-off."""
    uses_tools: bool = True
    writes_files: bool = False
    is_clerical: bool = False
    """Its turns get no thinking, and only the skills that name the stage."""
    is_meeting: bool = False
    has_rounds: bool = False
    is_gate: bool = False
    """It vets the change, so a follow-up still goes through it unless the run has passed it."""
    can_be_optional: bool = True
    must_be_last: bool = False
    needs_earlier: StageKind | None = None
    must_follow_at_once: bool = False
    """Nothing may come between it and `needs_earlier`."""
    needs_later: tuple[StageKind, ...] = ()


STAGES: dict[StageKind, StageFacts] = {
    "intake": StageFacts(task_class="intake", complexity=0.15, uses_tools=False, is_clerical=True),
    "plan": StageFacts(task_class="planning", complexity=0.40, handoff_title="The plan", uses_tools=False),
    "research": StageFacts(task_class="research", complexity=0.35, handoff_title="What research found"),
    "debate": StageFacts(
        task_class="debate",
        complexity=0.50,
        handoff_title="The debate's ruling",
        uses_tools=False,
        is_meeting=True,
        has_rounds=True,
    ),
    "workshop": StageFacts(
        task_class="workshop",
        complexity=0.55,
        handoff_title="The workshop's decision",
        uses_tools=False,
        is_meeting=True,
        has_rounds=True,
    ),
    "design": StageFacts(task_class="design", complexity=0.45, handoff_title="What the user will see"),
    "architect": StageFacts(
        task_class="architecture",
        complexity=0.60,
        handoff_title="The technical plan",
        can_be_optional=False,
        needs_later=("build", "integrate"),
    ),
    "build": StageFacts(
        task_class="coding",
        complexity=0.50,
        handoff_title="What the builders say they did",
        writes_files=True,
        has_rounds=True,
        can_be_optional=False,
    ),
    "integrate": StageFacts(
        task_class="ops",
        complexity=0.60,
        writes_files=True,
        has_rounds=True,
        can_be_optional=False,
        needs_earlier="build",
        must_follow_at_once=True,
    ),
    "review": StageFacts(
        task_class="review",
        complexity=0.40,
        handoff_title="The review",
        has_rounds=True,
        is_gate=True,
        needs_earlier="build",
    ),
    "test": StageFacts(
        task_class="testing",
        complexity=0.40,
        handoff_title="What QA says",
        writes_files=True,
        has_rounds=True,
        is_gate=True,
        needs_earlier="build",
    ),
    "report": StageFacts(
        task_class="summarize",
        complexity=0.20,
        handoff_title="The report",
        uses_tools=False,
        is_clerical=True,
        must_be_last=True,
    ),
}
TURN_KINDS: dict[TurnKind, StageFacts] = {**STAGES, "chat": StageFacts(task_class="chat", complexity=0.30)}  # type: ignore[dict-item]
