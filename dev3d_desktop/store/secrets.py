"""API keys: a named variable, else the system keyring. They are never written to a file."""

import asyncio
import logging
import os

from dev3d_desktop.domain.remedies import Remediable
from dev3d_desktop.domain.settings import ProviderSettings

SERVICE = "dev3d"
KEYRING_PATIENCE_S = 20

log = logging.getLogger(__name__)


async def key_for(provider_id: str, provider: ProviderSettings) -> str | None:
    if provider.api_key_env:
        return os.environ.get(provider.api_key_env, "").strip() or None
    try:
        return await asyncio.wait_for(asyncio.to_thread(_stored_key, provider_id), KEYRING_PATIENCE_S)
    except Exception as error:  # each backend fails in its own way, and all of them mean "no key"
        log.info("The keyring gave no key for %s: %s", provider_id, type(error).__name__)
        return None


def _stored_key(provider_id: str) -> str | None:
    import keyring

    return keyring.get_password(SERVICE, provider_id)


def store_key(provider_id: str, key: str) -> None:
    import keyring.errors

    try:
        keyring.set_password(SERVICE, provider_id, key.strip())
    except keyring.errors.KeyringError as error:
        raise Remediable(
            "This system has no usable keyring, so the key was not saved. "
            "Put it in an environment variable, and name that in the provider's settings.",
            "set_key",
            provider_id,
        ) from error
