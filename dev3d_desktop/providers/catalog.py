"""Turns what a server offers, and the user's corrections, into catalog entries."""

import re
from dataclasses import dataclass

from dev3d_desktop.domain.routes import Hindrance, Model, Residence, Tier
from dev3d_desktop.domain.settings import ModelSettings
from dev3d_desktop.providers.errors import plain

Absence = tuple[Hindrance, str] | None
"""Why a server cannot serve a model now, for code and in words."""

_BY_BILLIONS: tuple[tuple[float, Tier], ...] = ((3, "nano"), (12, "small"), (40, "standard"), (float("inf"), "strong"))
_BY_MEAN_PRICE: tuple[tuple[float, Tier], ...] = (
    (0.3, "nano"), (1.2, "small"), (4, "standard"), (12, "strong"), (float("inf"), "max"),
)  # fmt: skip
_SIZE = re.compile(r"(?<![a-z\d.])(?:(\d+)x)?(\d+(?:\.\d+)?)([mbt])(?![a-z\d])", re.IGNORECASE)
_NOT_FOR_CHAT = re.compile(r"embed|rerank|minilm|whisper|(?<![a-z\d])(bge|gte|e5|tts)(?![a-z\d])", re.IGNORECASE)


@dataclass(frozen=True)
class Prices:
    """Dollars per million tokens."""

    input: float
    output: float
    dearest_input: float = 0
    dearest_output: float = 0


@dataclass(frozen=True)
class Offer:
    """A model as its server describes it."""

    name: str
    label: str = ""
    billions: float | None = None
    window: int | None = None
    tools: bool = True
    vision: bool = False
    remote: bool = False
    thinks: bool = False
    residence: Residence | None = None
    recency: tuple[str, int] = ("", 0)
    """Larger for newer models: when it was fetched, then its longest window, since no server gives a release date."""
    would_evict: bool = False
    prices: Prices | None = None


def billions_in(text: str) -> float | None:
    """The parameter count in `7B`, `26B-A4B`, `135M` or `mixtral-8x7b`."""
    sizes = (
        int(experts or 1) * float(size) * {"m": 0.001, "b": 1, "t": 1000}[unit.lower()]
        for experts, size, unit in _SIZE.findall(text[:300])
    )
    return max(sizes, default=None)


def named_for_chat(name: str) -> bool:
    """For servers that list embedding and speech models without saying which they are."""
    return not _NOT_FOR_CHAT.search(name)


def entry(provider: str, offer: Offer, correction: ModelSettings, *, remote: bool, absent: Absence = None) -> Model:
    remote = remote or offer.remote
    listed = offer.prices or Prices(0, 0)
    priced = offer.prices or (correction.input_price is not None and correction.output_price is not None)
    model = Model(
        id=f"{provider}/{offer.name}",
        name=plain(offer.label or offer.name),
        tier=correction.tier or _tier(offer),
        input_price=listed.input if correction.input_price is None else correction.input_price,
        output_price=listed.output if correction.output_price is None else correction.output_price,
        dearest_input_price=listed.dearest_input if correction.input_price is None else 0,
        dearest_output_price=listed.dearest_output if correction.output_price is None else 0,
        tools=offer.tools if correction.tools is None else correction.tools,
        vision=offer.vision if correction.vision is None else correction.vision,
        context=offer.window or correction.context,
        quality=correction.quality,
        fitness=correction.fitness,
        rating_source="" if correction.quality is None else "user",
        remote=remote,
        billions=offer.billions or billions_in(offer.name),
        thinks=offer.thinks,
        effort=correction.effort,
        edits=correction.edits,
        enabled=bool(correction.enabled),
        residence=offer.residence,
        would_evict=offer.would_evict,
    )
    if correction.enabled is False:
        return model.hindered("disabled", "disabled")
    if absent:
        return model.hindered(*absent)
    return model.hindered("unpriced", "unpriced: set its input and output prices") if remote and not priced else model


def _tier(offer: Offer) -> Tier:
    if billions := offer.billions or billions_in(offer.name):
        return next(tier for limit, tier in _BY_BILLIONS if billions < limit)
    if offer.prices and (mean := (offer.prices.input + offer.prices.output) / 2):
        return next(tier for limit, tier in _BY_MEAN_PRICE if mean < limit)
    return "standard"
