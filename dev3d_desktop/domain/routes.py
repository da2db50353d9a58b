"""What the router reads and what it decides."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from dev3d_desktop.domain.base import AnyCase, Frozen, UserInput
from dev3d_desktop.domain.remedies import Remedy

Tier = Annotated[Literal["nano", "small", "standard", "strong", "max"], AnyCase]
TIERS: tuple[Tier, ...] = ("nano", "small", "standard", "strong", "max")

Posture = Annotated[Literal["cheap", "balanced", "quality"], AnyCase]
POSTURES: tuple[Posture, ...] = ("cheap", "balanced", "quality")

TaskClass = Annotated[
    Literal[
        "intake", "planning", "research", "debate", "workshop", "design", "architecture",
        "coding", "review", "testing", "ops", "summarize", "chat",
    ],
    AnyCase,
]  # fmt: skip

Hindrance = Literal["disabled", "unpriced", "down", "not_offered", "unconfirmed"] | None

Effort = Annotated[Literal["off", "on", "low", "medium", "high"], AnyCase]
EditStyle = Annotated[Literal["tools", "blocks"], AnyCase]
"""How a model changes files: by calling tools, or by writing code blocks that the engine puts in place."""
Residence = Literal["loaded", "loaded_by_us", "on_disk"]

TINY_BELOW_BILLIONS = 7
CLAUSE_BREAK = " — "
RIVALS_ON_RECORD = 24
FALLBACKS_ON_RECORD = 6

Share = Annotated[float, Field(ge=0, le=1)]
Dollars = Annotated[float, Field(ge=0)]


def tier_above(tier: Tier) -> Tier:
    return TIERS[min(TIERS.index(tier) + 1, len(TIERS) - 1)]


class Model(UserInput):
    """One entry of the catalog. Prices are dollars per million tokens."""

    id: str = Field(min_length=1)
    tier: Tier
    name: str = ""
    input_price: Dollars = 0
    output_price: Dollars = 0
    dearest_input_price: Dollars = 0
    """Set where a higher rate can apply (cache writes, long prompts)."""
    dearest_output_price: Dollars = 0
    tools: bool = True
    vision: bool = False
    context: int | None = Field(default=None, gt=0)
    uptime: Share | None = None
    quality: Share | None = None
    fitness: dict[TaskClass, Share] = {}
    rating_source: str = ""
    remote: bool = False
    billions: float | None = None
    thinks: bool = False
    """Whether its server says that it can. Some that can are not marked."""
    effort: Effort | None = None
    edits: EditStyle | None = None
    enabled: bool = False
    """Whether the user has asked for it, so that it is never held in reserve."""
    residence: Residence | None = None
    """Only where its server loads models on demand."""
    reserve: str = ""
    """Why it gets work only when the user names it, in words; or empty."""
    would_evict: bool = False
    unroutable: str = ""
    """Why no turn may use it, in words; or empty."""
    hindrance: Hindrance = None
    """The same, for code."""

    @property
    def provider(self) -> str:
        return self.id.partition("/")[0]

    @property
    def mean_price(self) -> float:
        return (self.input_price + self.output_price) / 2

    @property
    def is_small(self) -> bool:
        return self.tier in ("nano", "small")

    @property
    def is_tiny(self) -> bool:
        """Too small to be trusted with tool calls, or with thinking at length."""
        return self.is_small and bool(self.billions and self.billions < TINY_BELOW_BILLIONS)

    @property
    def free(self) -> bool:
        return not self.worst_cost(1, 1)

    def hindered(self, hindrance: Hindrance, words: str) -> Self:
        return self.model_copy(update={"hindrance": hindrance, "unroutable": words})

    def cost(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input_price + output_tokens * self.output_price) / 1e6

    def worst_cost(self, input_tokens: int, output_tokens: int) -> float:
        input_price = max(self.input_price, self.dearest_input_price)
        output_price = max(self.output_price, self.dearest_output_price)
        return (input_tokens * input_price + output_tokens * output_price) / 1e6


class Server(Frozen):
    """A provider as last seen."""

    id: str
    kind: str
    base_url: str
    remote: bool = False
    problem: str = ""
    """The cause and the cure if it cannot serve, or empty."""
    remedy: Remedy | None = None


class Catalog(Frozen):
    """Every server and model that is known at one moment, usable or not."""

    servers: tuple[Server, ...] = ()
    models: tuple[Model, ...] = ()

    @property
    def routable(self) -> list[Model]:
        return [model for model in self.models if not model.unroutable]

    @property
    def choices_to_load(self) -> list[Model]:
        """If nothing is loaded or enabled, what is on disk, with the one that would be loaded first."""
        in_use = [model for model in self.routable if model.residence and not model.reserve]
        if any(model.residence != "on_disk" or model.enabled for model in in_use):
            return []
        return in_use + [model for model in self.routable if model.residence and model.reserve]

    @property
    def price_remedy(self) -> Remedy | None:
        unpriced = (model.id for model in self.models if model.hindrance == "unpriced")
        return next((Remedy(kind="set_prices", subject=name) for name in unpriced), None)


class Policy(UserInput):
    """A role's routing preferences: the tiers that it aims at and stays within."""

    default_tier: Tier
    min_tier: Tier
    max_tier: Tier
    by_task_class: dict[TaskClass, Tier] = {}
    escalate_at_complexity: Share | None = None
    escalate_to: Tier | None = None
    max_output_tokens: int = Field(default=4096, gt=0)
    pin: bool = False
    preferred_model_id: str | None = None

    @model_validator(mode="after")
    def _band_is_not_empty(self) -> Self:
        if not self.band:
            raise ValueError(f"min_tier {self.min_tier} is above max_tier {self.max_tier}")
        return self

    @property
    def band(self) -> tuple[Tier, ...]:
        return TIERS[TIERS.index(self.min_tier) : TIERS.index(self.max_tier) + 1]

    @property
    def bounds(self) -> str:
        return f"policy bounds {self.min_tier}..{self.max_tier}"


class Rule(UserInput):
    """A floor's or a plugin's adjustment to the routing of one class of task."""

    id: str
    description: str = ""
    task_class: TaskClass | None = None
    tier: Tier | None = None
    prefer_model_ids: tuple[str, ...] = ()
    prefer_provider_ids: tuple[str, ...] = ()
    avoid_model_ids: tuple[str, ...] = ()


class Needs(UserInput):
    """What a model must be able to do to take a turn."""

    tools: bool = False
    vision: bool = False
    context: int = Field(default=0, ge=0)


class Ask(UserInput):
    """What a turn asks of the router."""

    task_class: TaskClass
    policy: Policy
    complexity: Share = 0
    posture: Posture = "balanced"
    budget_left: float | None = None
    needs: Needs = Needs()
    exclude: tuple[str, ...] = ()
    rules: tuple[Rule, ...] = ()


class RouteRequest(Ask):
    """The input of `dev3d route --request`."""

    models: tuple[Model, ...]

    @model_validator(mode="after")
    def _models_are_usable(self) -> Self:
        if not self.models:
            raise ValueError("models: give at least one model")
        if len({model.id for model in self.models}) < len(self.models):
            raise ValueError("models: two models have the same id")
        return self


class Tally(Frozen):
    """Successes out of tries."""

    wins: int = 0
    trials: int = 0


class Observed(Frozen):
    """What this user's own calls and outcomes say about one model."""

    uptime: float | None = None
    by_class: dict[TaskClass, Tally] = {}
    tasks: Tally = Tally()
    """Build tasks that a check judged."""
    task_cost_usd: float = 0


class Habits(Frozen):
    """How one model has behaved for this user."""

    by_edit_style: dict[EditStyle, Tally] = {}
    """How often it wrote an edit that could be made, when it was asked in that way."""
    tokens_read_per_s: float | None = None
    thinks: bool = False


class Basis(Frozen):
    """All that a decision depended on. With the catalog, it replays the decision exactly."""

    ask: Ask
    catalog: str = ""
    """The digest under which the catalog is stored, once for all the turns that saw it."""
    observed: dict[str, Observed] = {}
    only_model: str | None = None
    remote_allowed: bool = True
    declined: tuple[str, ...] = ()
    """Remote providers that the user has not approved for this run."""
    left_out: dict[str, str] = {}
    """Models passed over to spread the load, each with its reason."""
    call_tokens: tuple[int, int] = (0, 0)
    """The most that the first call can read and write."""


class Considered(Frozen):
    """A model that the router weighed, with its score or why it was left out."""

    model: str
    score: float | None = None
    reason: str
    terms: dict[str, float] = {}


class Complexity(Frozen):
    """How hard a task looks, from 0 to 1, with the terms that add up to that."""

    value: float
    terms: dict[str, float] = {}


class Route(Frozen):
    """The router's decision for one turn: the model, its fallbacks, and the reasons."""

    model: str
    provider: str
    tier: Tier
    target_tier: Tier
    task_class: TaskClass
    quality: float
    fitness: float
    score: float
    reason: str
    gist: str = "The router chose it for this turn."
    """The reason as one plain sentence. The default stands in where a stored route has none."""
    terms: dict[str, float] = {}
    fallbacks: tuple[str, ...] = ()
    considered: tuple[Considered, ...] = ()
    complexity: Complexity | None = None

    def for_the_record(self) -> "Route":
        """The closest rivals only, so that a large catalog does not swell the log. `Basis` explains the rest."""
        rivals = tuple(each.model_copy(update={"terms": {}}) for each in self.considered[:RIVALS_ON_RECORD])
        return self.model_copy(update={"considered": rivals, "fallbacks": self.fallbacks[:FALLBACKS_ON_RECORD]})

    def noting(self, clause: str) -> "Route":
        return self.model_copy(update={"reason": self.reason + CLAUSE_BREAK + clause}) if clause else self
