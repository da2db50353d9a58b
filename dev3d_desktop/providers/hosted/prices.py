"""The price list that ships in genai-prices."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

from genai_prices import calc_price
from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import AbstractUsage, ModelInfo, ModelPrice, TieredPrices

from dev3d_desktop.providers.catalog import Offer, Prices

get_snapshot()  # read with the import, which is off the event loop


def priced(offer: Offer, price_list: str) -> Offer:
    """Fills in the prices and the window that the provider's own list left out."""
    try:
        info = get_snapshot().find_provider_model(offer.name, None, price_list, None)[1]
    except LookupError:
        return offer
    offer = replace(offer, window=offer.window or info.context_window)
    today = info.get_prices(datetime.now(UTC))
    if today.input_mtok is None or today.output_mtok is None:
        return offer
    prices = offer.prices or Prices(next(_rates(today, "input_mtok")), next(_rates(today, "output_mtok")))
    dearest_input = max(prices.dearest_input, _dearest(info, "input_mtok", "cache_write_mtok"))
    dearest_output = max(prices.dearest_output, _dearest(info, "output_mtok", "output_reasoning_mtok"))
    return replace(offer, prices=Prices(prices.input, prices.output, dearest_input, dearest_output))


def cost(name: str, price_list: str, usage: AbstractUsage) -> float | None:
    try:
        calculation = calc_price(usage, name, provider_id=price_list)
    except (LookupError, ValueError):  # not on the list, or counts that contradict each other
        return None
    return float(calculation.total_price) or None


def _dearest(info: ModelInfo, *keys: str) -> float:
    """Over every prompt length and time of day."""
    midnight = datetime.now(UTC).replace(hour=0, minute=0)
    day = (info.get_prices(midnight.replace(hour=hour, minute=minute)) for hour in range(24) for minute in (1, 31))
    distinct = {id(prices): prices for prices in day}.values()
    return max((rate for prices in distinct for key in keys for rate in _rates(prices, key)), default=0)


def _rates(prices: ModelPrice, key: str) -> Iterator[float]:
    """The base rate first."""
    price = getattr(prices, key, None)
    if isinstance(price, TieredPrices):
        yield from map(float, (price.base, *(tier.price for tier in price.tiers)))
    elif price is not None:
        yield float(price)
