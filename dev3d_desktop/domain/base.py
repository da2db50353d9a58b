"""The base of every stored or exchanged type."""

from difflib import get_close_matches

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

MAX_FAULTS_SHOWN = 8


class Frozen(BaseModel):
    """An immutable value that can be stored as JSON."""

    # Deferred building keeps types that a command never touches out of its start-up time.
    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)


class UserInput(Frozen):
    """Data that people type: a misspelt key is an error, never a setting that silently does nothing."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)


AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


def explain(error: ValidationError, shape: type[BaseModel] | None = None) -> str:
    """Each fault as `key.path: what is wrong`. Given the shape, an unknown key gets a suggestion."""
    faults = []
    for fault in error.errors(include_url=False)[:MAX_FAULTS_SHOWN]:
        key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"] if part != "[key]")
        message = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            close = get_close_matches(str(fault["loc"][-1]).lower(), _key_names(shape), 1) if shape else []
            message = f"unknown key here; did you mean '{close[0]}'?" if close else "unknown key; remove it"
            if close == [fault["loc"][-1]]:
                message = "this key belongs elsewhere; keys for the whole file go above the first [table]"
        faults.append(f"{key}: {message}" if key else message)
    return "; ".join(faults)


def _key_names(shape: type[BaseModel]) -> list[str]:
    schema = shape.model_json_schema()
    return [name for each in (schema, *schema.get("$defs", {}).values()) for name in each.get("properties", ())]
