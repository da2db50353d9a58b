"""What one turn is asked to do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from dev3d_desktop.domain.company import Role, TurnKind
from dev3d_desktop.domain.handoffs import Part
from dev3d_desktop.domain.routes import Tier
from dev3d_desktop.workspace.copies import Copy

READING = ("list_dir", "read_file", "search")
EDITING = (*READING, "write_file", "edit_file", "run_shell")
BUILDING = (*EDITING, "install", "ask_user")
CALL_COMPANY = "call_company"


@dataclass(frozen=True)
class Section:
    """Background that is paged if the window is short of room. The model reads the rest with `read_note`."""

    name: str
    title: str
    text: str
    shorten: Callable[[int], str] | None = None
    """A better way to fit it into so many characters than keeping its start."""
    share: float | None = None
    """The most that it may take of what this model has time to read."""
    glimpses: Sequence[str] = ()
    """What a tiny model that has to write code is shown instead, one for each fresh start."""


@dataclass(frozen=True)
class Job:
    key: str
    """The turn's id: the same whenever the run is replayed up to here."""
    role: Role
    stage: TurnKind
    purpose: str
    task: str
    """Stays in the context whole, however long the turn grows."""
    sections: Sequence[Section] = ()
    tools: Sequence[str] = ()
    follows: str = ""
    advice: str = ""
    """On how to go about it. It comes last, because small models follow what they have just read."""
    fresh_starts: int = 0
    """How often a tiny model has tried this job before."""
    copy: Copy | None = None
    """The run's main copy unless given."""
    start: str = ""
    """The snapshot that its copy starts from, if not the run's present one."""
    is_question: bool = False
    """Code in the reply is then part of an answer, and never an edit."""
    prompt: str = ""
    """Which instructions to use, if not the stage's own."""
    handoff: type[Part] | None = None
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The allowed values of hand-off fields, by field name."""
    about: str = ""
    """The text whose complexity is estimated, if not the task."""
    revisions: int = 0
    files: int = 0
    model: str | None = None
    model_gist: str = ""
    """Why `model` was asked for, as one plain sentence."""
    at_least: Tier | None = None
    route_note: str = ""

    @property
    def writes(self) -> bool:
        return "write_file" in self.tools and "write" in self.role.grants
