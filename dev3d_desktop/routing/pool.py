"""Leaves out the models that a turn may not use, then routes over the rest."""

from collections.abc import Sequence

from dev3d_desktop.domain.routes import Basis, Considered, Model, Route
from dev3d_desktop.routing.ratings import rated
from dev3d_desktop.routing.router import route

UNAFFORDABLE = "unaffordable: one call could cost more than is left"


class NoModel(Exception):
    """Nothing can serve the turn now. The message gives the cause."""

    def __init__(self, message: str, *, for_lack_of_money: bool = False) -> None:
        super().__init__(message)
        self.for_lack_of_money = for_lack_of_money


def why_left_out(model: Model, basis: Basis) -> str:
    if basis.only_model not in (None, model.id):
        return f"this run uses only {basis.only_model}"
    if model.unroutable:
        return model.unroutable
    if model.remote and not basis.remote_allowed:
        return "remote, which is set to never"
    if reason := basis.left_out.get(model.id) or basis.left_out.get(model.provider):
        return reason
    left = basis.ask.budget_left
    if left is not None and model.worst_cost(*basis.call_tokens) > max(left, 0):
        return UNAFFORDABLE
    return ""


def pool(catalog: Sequence[Model], basis: Basis) -> list[Model]:
    return [rated(model, basis.observed.get(model.id)) for model in catalog if not why_left_out(model, basis)]


def decide(catalog: Sequence[Model], basis: Basis) -> Route:
    usable, band = pool(catalog, basis), basis.ask.policy.band
    left_out = {model.id: why for model in catalog if (why := why_left_out(model, basis))}
    # Waiting for the band's models beats quietly handing their work to a much weaker one.
    for_now = [m for m in catalog if m.tier in band and left_out.get(m.id, "").startswith(("down", UNAFFORDABLE))]
    if not usable or (for_now and not any(model.tier in band for model in usable)):
        reasons = {model.id: left_out[model.id] for model in for_now or catalog}
        shown = "; ".join(f"{id}: {why.rstrip('.')}" for id, why in sorted(reasons.items())[:4]) or "no model was found"
        raise NoModel(shown, for_lack_of_money=UNAFFORDABLE in reasons.values())

    ask = basis.ask
    if not any(model.mean_price for model in catalog if left_out.get(model.id, UNAFFORDABLE) == UNAFFORDABLE):
        ask = ask.model_copy(update={"budget_left": None})
    decision = route(ask, usable)
    absent = (Considered(model=id, reason=why) for id, why in sorted(left_out.items()))
    return decision.model_copy(update={"considered": (*decision.considered, *absent)})
