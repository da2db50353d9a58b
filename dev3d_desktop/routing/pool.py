"""Leaves out the models that a turn may not use, then routes over the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from dev3d_desktop.domain.routes import Basis, Considered, Hindrance, Model, Route
from dev3d_desktop.routing import gist
from dev3d_desktop.routing.ratings import is_rated, rated
from dev3d_desktop.routing.router import route

REASONS_SHOWN = 4


@dataclass(frozen=True)
class LeftOut:
    """Why a model may not take a turn."""

    cause: Hindrance | Literal["not_chosen", "remote", "busier", "unaffordable", "reserve"]
    reason: str


class NoModel(Exception):
    """Nothing can serve the turn now. The message gives the cause."""

    def __init__(self, left_out: Mapping[str, LeftOut]) -> None:
        shown = [f"{id}: {left_out[id].reason.rstrip('.')}" for id in sorted(left_out)[:REASONS_SHOWN]]
        super().__init__("; ".join(shown) or "no model was found")
        self.unaffordable = {id for id, why in left_out.items() if why.cause == "unaffordable"}


def why_left_out(model: Model, basis: Basis) -> LeftOut | None:
    if basis.only_model not in (None, model.id):
        return LeftOut("not_chosen", f"this run uses only {basis.only_model}")
    if model.unroutable:
        return LeftOut(model.hindrance, model.unroutable)
    if model.remote and not basis.remote_allowed:
        return LeftOut("remote", "remote, which is set to never")
    if model.remote and model.provider in basis.declined:
        return LeftOut("remote", "remote, and not approved for this run")
    if model.id in basis.left_out:
        return LeftOut("busier", basis.left_out[model.id])
    left = basis.ask.budget_left
    if left is not None and model.worst_cost(*basis.call_tokens) > max(left, 0):
        return LeftOut("unaffordable", "unaffordable: one call could cost more than is left")
    return None


def all_left_out(catalog: Sequence[Model], basis: Basis) -> dict[str, LeftOut]:
    """Also those held in reserve, which depends on what else there is."""
    left_out = {model.id: why for model in catalog if (why := why_left_out(model, basis))}
    band = basis.ask.policy.band
    named = {basis.only_model, basis.ask.policy.preferred_model_id}
    named.update(name for rule in basis.ask.rules for name in rule.prefer_model_ids)
    hosted = [model for model in catalog if model.remote and not model.unroutable and not model.reserve]
    with_ratings = {model.id for model in hosted if is_rated(model)}
    rated_hosts = {model.provider for model in hosted if model.id in with_ratings and model.tier in band}
    for model in catalog:
        if model.id in named or model.enabled:
            continue
        if model.reserve and not model.unroutable:
            left_out[model.id] = LeftOut("reserve", model.reserve)
        elif model.remote and model.provider in rated_hosts and model.id not in with_ratings:
            left_out.setdefault(
                model.id, LeftOut("reserve", f"unrated and not enabled, and {model.provider} has rated models")
            )
    return left_out


def pool(catalog: Sequence[Model], basis: Basis) -> list[Model]:
    return _rated_but_for(all_left_out(catalog, basis), catalog, basis)


def _rated_but_for(left_out: Mapping[str, LeftOut], catalog: Sequence[Model], basis: Basis) -> list[Model]:
    return [rated(model, basis.observed.get(model.id)) for model in catalog if model.id not in left_out]


def decide(catalog: Sequence[Model], basis: Basis) -> Route:
    left_out = all_left_out(catalog, basis)
    usable = _rated_but_for(left_out, catalog, basis)
    ask = basis.ask
    causes = {why.cause for why in left_out.values()}
    # Waiting for the band's models beats quietly handing their work to a much weaker one.
    in_band = {model.id for model in catalog if model.tier in ask.policy.band}
    for_now = {id: why for id, why in left_out.items() if id in in_band and why.cause in ("down", "unaffordable")}
    if not usable or (for_now and in_band <= left_out.keys()):
        raise NoModel(for_now or left_out)

    if "unaffordable" not in causes and all(model.free for model in usable):
        ask = ask.model_copy(update={"budget_left": None})
    decision = route(ask, usable)
    absent = (Considered(model=id, reason=left_out[id].reason) for id in sorted(left_out))
    briefly = gist.ONLY_MODEL if basis.only_model else gist.LESS_BUSY if "busier" in causes else decision.gist
    return decision.model_copy(update={"considered": (*decision.considered, *absent), "gist": briefly})
