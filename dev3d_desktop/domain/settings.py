"""The installation's `config.toml`, a floor's `floor.toml`, and the options of one run."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from dev3d_desktop.domain.base import AnyCase, UserInput
from dev3d_desktop.domain.checks import Check
from dev3d_desktop.domain.routes import Dollars, EditStyle, Effort, Posture, Rule, Share, TaskClass, Tier

ProviderKind = Annotated[
    Literal[
        "lmstudio", "ollama", "llamacpp", "vllm", "openai-compatible",
        "openai", "anthropic", "openrouter", "deepseek", "gemini",
    ],
    AnyCase,
]  # fmt: skip
Remote = Annotated[Literal["never", "ask", "always"], AnyCase]
Approve = Annotated[Literal["ask", "all", "none"], AnyCase]

DEFAULT_BUDGET_USD = 5.0


class ProviderSettings(UserInput):
    """One `[providers.NAME]` table: a model server or a hosted provider."""

    kind: ProviderKind
    base_url: str | None = None
    api_key_env: str | None = None
    local: bool | None = None
    parallel: int | None = Field(default=None, ge=1, le=256)

    @model_validator(mode="after")
    def _has_an_address(self) -> Self:
        if self.kind == "openai-compatible" and not self.base_url:
            raise ValueError('an openai-compatible provider needs a base_url, such as "http://127.0.0.1:1234/v1"')
        return self


class ModelSettings(UserInput):
    """Corrections to what discovery found, and how the user wants the model run."""

    enabled: bool | None = None
    tier: Tier | None = None
    context: int | None = Field(default=None, gt=0)
    tools: bool | None = None
    vision: bool | None = None
    input_price: Dollars | None = None
    output_price: Dollars | None = None
    quality: Share | None = None
    fitness: dict[TaskClass, Share] = {}
    effort: Effort | None = None
    edits: EditStyle | None = None
    temperature: float | None = Field(default=None, ge=0, le=2)
    top_p: float | None = Field(default=None, gt=0, le=1)
    seed: int | None = Field(default=None, ge=0, lt=2**31)

    @property
    def sampling(self) -> dict[str, float]:
        return self.model_dump(include={"temperature", "top_p", "seed"}, exclude_none=True)


class Settings(UserInput):
    """The installation's `config.toml`."""

    version: Literal[1] = 1
    discover: bool = True
    default_model: str | None = None
    """The local model to load when none is loaded."""
    theme: Annotated[Literal["system", "light", "dark"], AnyCase] = "system"
    reduced_motion: bool = False
    providers: dict[Annotated[str, Field(pattern=r"^[\w.-]+$")], ProviderSettings] = {}
    models: dict[str, ModelSettings] = {}


class Grants(UserInput):
    """What confined commands may reach beyond their copy. Only the user sets these, outside the project."""

    ports: tuple[Annotated[int, Field(ge=1, le=65535)], ...] = ()
    sockets: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    """Names only: the values come from the app's own environment."""
    files: tuple[str, ...] = ()
    """Ignored or secret files of the project, such as `.env`."""
    folders: tuple[str, ...] = ()
    """Read-only, outside the project."""


class FloorSettings(UserInput):
    """A floor's `floor.toml`."""

    version: Literal[1] = 1
    pipeline: Annotated[str, AnyCase] = "auto"
    checks: tuple[Check, ...] = ()
    check_timeout_s: float = Field(default=1800, gt=0)
    budget_usd: Dollars = DEFAULT_BUDGET_USD
    monthly_budget_usd: Dollars = 100
    posture: Posture | None = None
    remote: Remote = "ask"
    grants: Grants = Grants()
    always_allow: tuple[str, ...] = ()
    """Approvals that the user asked to have remembered."""
    rules: tuple[Rule, ...] = ()


class RunOptions(UserInput):
    """What the user chose for one run. None leaves it to the floor's settings."""

    pipeline: Annotated[str, AnyCase] | None = None
    check: str | None = None
    budget_usd: Dollars | None = None
    minutes: float | None = Field(default=None, gt=0)
    posture: Posture | None = None
    model: str | None = None
    remote: Remote | None = None
    approve: Approve | None = None

    def overridden_by(self, other: "RunOptions") -> "RunOptions":
        return self.model_copy(update=other.model_dump(exclude_none=True))


NO_OPTIONS = RunOptions()
