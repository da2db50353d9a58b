"""Builds the provider that a piece of settings describes."""

from collections.abc import Mapping

from dev3d_desktop.domain.settings import ProviderKind, ProviderSettings, Settings
from dev3d_desktop.providers.addresses import read_address
from dev3d_desktop.providers.connection import Connection, KeyLookup
from dev3d_desktop.providers.hosted.provider import HostedProvider
from dev3d_desktop.providers.hosted.vendors import VENDORS
from dev3d_desktop.providers.provider import Provider
from dev3d_desktop.providers.servers.loading import OwnLoads
from dev3d_desktop.providers.servers.provider import ServerProvider

UsualPorts = Mapping[ProviderKind, tuple[int, ...]]

USUAL_PORTS: UsualPorts = {"lmstudio": (1234,), "ollama": (11434,), "llamacpp": (8080, 9931), "vllm": (8000,)}

_HOW_TO_START = {
    "lmstudio": "Start the server in LM Studio's Developer tab, or run `lms server start`.",
    "ollama": "Open Ollama, or run `ollama serve`.",
    "llamacpp": "Run `llama-server -m MODEL.gguf`.",
    "vllm": "Run `vllm serve MODEL`.",
}


def build(
    provider: str, own: ProviderSettings, settings: Settings, key_for: KeyLookup, own_loads: OwnLoads
) -> Provider:
    """Raises ValueError if its address is unusable."""
    prefix = f"{provider}/"
    corrections = {name.removeprefix(prefix): fix for name, fix in settings.models.items() if name.startswith(prefix)}
    if vendor := VENDORS.get(own.kind):
        typed = own.base_url or vendor.base_url
        hint = "Check the network and any proxy."
        address = read_address(typed if "://" in typed else f"https://{typed}")
        connection = Connection(provider, own, address, key_for, start_hint=hint, headers=vendor.headers)
        return HostedProvider(connection, own, corrections)
    address = read_address(own.base_url or "127.0.0.1", USUAL_PORTS.get(own.kind, (None,))[0])
    hint = _HOW_TO_START.get(own.kind, "Start the server, or check its address.")
    return ServerProvider(Connection(provider, own, address, key_for, start_hint=hint), own, corrections, own_loads)
