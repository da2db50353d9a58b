"""Where each hosted provider is, how it takes a key, and how it lists its models."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from dev3d_desktop.providers.addresses import Address
from dev3d_desktop.providers.catalog import Offer, Prices, named_for_chat
from dev3d_desktop.providers.connection import bearer
from dev3d_desktop.providers.loose import Json, count_at, dig, list_at, parse, records_at, text_at

_OTHER_WORK = re.compile(
    r"dall-e|image|sora|veo|audio|realtime|transcribe|moderation|search|davinci|babbage|computer-use|turbo-instruct|batch"
)


@dataclass(frozen=True)
class Vendor:
    """The fixed facts about one hosted provider."""

    base_url: str
    price_list: str
    """Its name in genai-prices."""
    headers: Callable[[str], dict[str, str]] = bearer
    listing: Callable[[Address], str] = lambda address: f"{address.api}/models"


def gemini_root(address: Address) -> str:
    return address.root.removesuffix("/v1beta")


VENDORS = {
    "openai": Vendor("https://api.openai.com/v1", "openai"),
    "openrouter": Vendor("https://openrouter.ai/api/v1", "openrouter"),
    "deepseek": Vendor("https://api.deepseek.com/v1", "deepseek"),
    "anthropic": Vendor(
        "https://api.anthropic.com",
        "anthropic",
        lambda key: {"x-api-key": key, "anthropic-version": "2023-06-01"},
        lambda address: f"{address.root}/v1/models?limit=1000",
    ),
    "gemini": Vendor(
        "https://generativelanguage.googleapis.com",
        "google",
        lambda key: {"x-goog-api-key": key},
        lambda address: f"{gemini_root(address)}/v1beta/models?pageSize=1000",
    ),
}


def listed_offers(listing: Any) -> list[Offer]:
    """The chat models in any vendor's list."""
    offers = []
    for record in records_at(listing, "data") or records_at(listing, "models"):
        name = text_at(record, "id") or text_at(record, "name").removeprefix("models/")
        chats = "generateContent" in (list_at(record, "supportedGenerationMethods") or ["generateContent"])
        if name and chats and named_for_chat(name) and not _OTHER_WORK.search(name):
            offers.append(_offer(name, record))
    return offers


def _offer(name: str, record: Json) -> Offer:
    windows = (count_at(record, key) for key in ("max_input_tokens", "inputTokenLimit", "context_length"))
    return Offer(
        name,
        label=text_at(record, "display_name") or text_at(record, "displayName"),
        window=max(windows) or None,
        tools="tools" in (list_at(record, "supported_parameters") or ["tools"]),
        vision="image" in (list_at(record, "architecture", "input_modalities") or ()),
        prices=_listed_prices(record),
    )


def _listed_prices(record: Json) -> Prices | None:
    """OpenRouter lists dollars per token, and -1 where the price depends on where it sends the request."""

    def per_million(key: str) -> float:
        price = parse(str(dig(record, "pricing", key)))
        return round(price * 1e6, 6) if isinstance(price, int | float) and 0 <= price < 1 else -1

    prompt = per_million("prompt")
    completion = per_million("completion")
    if min(prompt, completion) < 0:
        return None
    dearest_output = max(completion, per_million("internal_reasoning"))
    return Prices(prompt, completion, max(prompt, per_million("input_cache_write")), dearest_output)
