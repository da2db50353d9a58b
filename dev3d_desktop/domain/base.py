"""The base of every stored or exchanged type."""

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError


class Frozen(BaseModel):
    # Deferred building keeps types that a command never touches out of its start-up time.
    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)


class Edited(Frozen):
    """Data that people type: a misspelt key is an error, never a setting that silently does nothing."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)


class UserError(Exception):
    """Bad usage or settings. The message names the cause and the cure, and is shown without a traceback."""


AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


def explain(error: ValidationError) -> str:
    """Each fault as `key.path: what is wrong`."""
    faults = []
    for fault in error.errors(include_url=False):
        key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"] if part != "[key]")
        message = "unknown key" if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, ")
        faults.append(f"{key}: {message}" if key else message)
    return "; ".join(faults)
