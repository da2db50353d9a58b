"""Holds models in reserve: those that work only when the user enables or names them."""

import re
from collections.abc import Mapping, Sequence

from dev3d_desktop.domain.routes import Model, Tier

FREE_ROUTE = "a free route, which is rationed and may train on your code"

# Nobody knows how much memory is free, so the sizes that most machines can load come before the largest.
_TIERS_TO_LOAD: tuple[Tier, ...] = ("nano", "max", "strong", "small", "standard")
_FOR_CODING = re.compile(r"code|devstral|gpt-oss", re.IGNORECASE)


def with_reserves(
    models: Sequence[Model], default_model: str | None, recency: Mapping[str, tuple[str, int]]
) -> list[Model]:
    """Of the models that servers load on demand, those that the user loaded or enabled work; or else just one."""
    library = [model for model in models if model.residence and not model.remote and not model.unroutable]
    working = [model for model in library if model.residence == "loaded"]
    working += [model for model in library if model.enabled]
    if library and not working:
        working = [max(library, key=lambda model: _merit(model, default_model, recency[model.id]))]
    idle = {model.id for model in library} - {model.id for model in working}

    def reserve(model: Model) -> str:
        if model.id in idle:
            state = "is loaded" if working[0].residence == "loaded" else "is used"
            return f"not enabled, and {working[0].id} {state}"
        return FREE_ROUTE if model.remote and model.id.endswith(":free") and not model.enabled else ""

    return [model.model_copy(update={"reserve": why}) if (why := reserve(model)) else model for model in models]


def _merit(model: Model, default_model: str | None, recency: tuple[str, int]) -> tuple[object, ...]:
    return (
        model.id == default_model,
        model.residence == "loaded_by_us",
        model.tools,
        not model.is_tiny,
        bool(_FOR_CODING.search(model.id)),
        _TIERS_TO_LOAD.index(model.tier),
        recency,
        model.id,
    )
