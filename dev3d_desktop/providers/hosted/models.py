"""Builds pydantic-ai's model for each vendor, importing only that vendor's SDK."""

import httpx2
from pydantic_ai.models import Model

from dev3d_desktop.providers.addresses import Address
from dev3d_desktop.providers.hosted.vendors import gemini_root

# The SDKs never see a key: HostedProvider signs each request. Without this they would look for one themselves.
_NO_KEY = "set-on-sending"


def build(kind: str, name: str, address: Address, http: httpx2.AsyncClient) -> Model:
    return {"anthropic": _anthropic, "gemini": _gemini}.get(kind, _openai_style)(kind, name, address, http)


def _openai_style(kind: str, name: str, address: Address, http: httpx2.AsyncClient) -> Model:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel, OpenAIResponsesModelSettings
    from pydantic_ai.models.openrouter import OpenRouterModel, OpenRouterModelSettings
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.deepseek import DeepSeekProvider
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openrouter import OpenRouterProvider

    client = AsyncOpenAI(api_key=_NO_KEY, base_url=address.api, http_client=http, max_retries=0)
    strict = OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True)  # or half a reply passes as whole
    if kind == "deepseek":
        return OpenAIChatModel(name, provider=DeepSeekProvider(openai_client=client), profile=strict)
    if kind == "openrouter":
        cached = OpenRouterModelSettings(openrouter_cache_instructions=True, openrouter_cache_messages=True)
        return OpenRouterModel(name, provider=OpenRouterProvider(openai_client=client), profile=strict, settings=cached)
    # Newer models refuse tools on chat completions while they reason.
    unstored = OpenAIResponsesModelSettings(openai_store=False)
    return OpenAIResponsesModel(name, provider=OpenAIProvider(openai_client=client), settings=unstored)


def _anthropic(_: str, name: str, address: Address, http: httpx2.AsyncClient) -> Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel, AnthropicModelSettings
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropic(api_key=_NO_KEY, base_url=address.root, http_client=http, max_retries=0)
    cached = AnthropicModelSettings(anthropic_cache=True)
    return AnthropicModel(name, provider=AnthropicProvider(anthropic_client=client), settings=cached)


def _gemini(_: str, name: str, address: Address, http: httpx2.AsyncClient) -> Model:
    from google.genai.types import HttpRetryOptions
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    once = HttpRetryOptions(attempts=1)
    provider = GoogleProvider(api_key=_NO_KEY, base_url=gemini_root(address), http_client=http, retry_options=once)
    return GoogleModel(name, provider=provider)
