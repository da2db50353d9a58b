"""What one turn is asked to do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from dev3d_desktop.domain.company import Role
from dev3d_desktop.domain.handoffs import Part
from dev3d_desktop.domain.routes import Tier
from dev3d_desktop.domain.stages import TurnKind
from dev3d_desktop.engine.tools.files import WRITE_FILE
from dev3d_desktop.engine.tools.table import Tools
from dev3d_desktop.workspace.copies import Copy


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


@dataclass(frozen=True, kw_only=True)
class RouteWishes:
    """What a step asks of the router, beyond the role's own policy."""

    model: str | None = None
    gist: str = ""
    """Why `model` was asked for, as one plain sentence."""
    at_least: Tier | None = None
    note: str = ""
    """A clause for the route's reason."""


@dataclass(frozen=True, kw_only=True)
class TurnSpec:
    """Who takes a turn, what they are told and shown, which tools they have, and what they must hand back."""

    turn_id: str
    role: Role
    stage: TurnKind
    purpose: str
    """What the office shows, as in "reviewing the change"."""
    task: str
    """Stays in the context whole, however long the turn grows."""
    words_heard: int
    """How many of the things that the user has said are in `task`."""
    copy: Copy
    tree: str
    """The snapshot that the copy starts from."""

    sections: Sequence[Section] = ()
    notes: Mapping[str, str] = field(default_factory=dict)
    """Further texts that `read_note` can reach, by name."""
    tools: Tools = ()
    follows: str = ""
    """The earlier turn whose conversation this one carries on."""
    prompt: str = ""
    """Which instructions to use, if not the stage's own."""
    advice: str = ""
    """On how to go about it. It comes last, because small models follow what they have just read."""
    fresh_starts: int = 0
    """How often a tiny model has tried this before."""
    new_file: str = ""
    """The one file that it is to write. A reply's longest code block is then that file, with or without its path."""
    is_question: bool = False
    """Code in the reply is then part of an answer, and never an edit."""
    handoff: type[Part] | None = None
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The allowed values of hand-off fields, by field name."""

    about: str = ""
    """The text whose complexity is estimated, if not the task. The next two add to the estimate."""
    revisions: int = 0
    files: int = 0
    route: RouteWishes = field(default_factory=RouteWishes)

    @property
    def writes(self) -> bool:
        return WRITE_FILE in self.tools and "write" in self.role.grants
