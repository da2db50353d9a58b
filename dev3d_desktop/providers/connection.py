"""HTTP to one provider: its key, its proxy rule and its limits. Every failure leaves here as a ServerError."""

import asyncio
import json
import ssl
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Mapping
from contextlib import aclosing, asynccontextmanager
from typing import Any

import anyio
import httpx2

from dev3d_desktop.domain.settings import ProviderSettings
from dev3d_desktop.providers.addresses import Address
from dev3d_desktop.providers.errors import ServerError, error_in, interpret, key_needed, misaddressed, plain
from dev3d_desktop.providers.framing import Framing
from dev3d_desktop.providers.loose import Json, parse

KeyLookup = Callable[[str, ProviderSettings], Awaitable[str | None]]

CONNECT_S = 10
SILENCE_S = 1200
"""A large model on a small machine can read a prompt, or write a call that its server holds back, for this long."""
MAX_RESPONSE_BYTES = 64 * 2**20


def bearer(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


class Connection:
    """The HTTP client of one provider."""

    def __init__(
        self,
        provider: str,
        settings: ProviderSettings,
        address: Address,
        key_for: KeyLookup,
        *,
        start_hint: str,
        headers: Callable[[str], dict[str, str]] = bearer,
    ) -> None:
        self.provider = provider
        self.address = address
        self.api = address.api
        self.key = ""
        self._settings = settings
        self._key_for = key_for
        self._start_hint = start_hint
        self._headers = headers
        self._direct = address.loopback or bool(settings.local)
        self._client: httpx2.AsyncClient | None = None
        self._opening = asyncio.Lock()

    async def look_up_key(self) -> bool:
        """Whether there is now a key that has not been tried."""
        key = (await self._key_for(self.provider, self._settings) or "").strip()
        if not (key.isascii() and key.isprintable()):  # the HTTP library would quote it in its error
            raise key_needed(self.provider, rejected=True)
        changed = key != self.key
        self.key = key
        return changed and bool(key)

    async def client(self) -> httpx2.AsyncClient:
        async with self._opening:
            if self._client is None:
                if self._settings.api_key_env or not self._direct:
                    await self.look_up_key()
                self._client = await asyncio.to_thread(self._open)
        return self._client

    def _open(self) -> httpx2.AsyncClient:
        anyio.get_available_backends()  # the first request would import these on the event loop
        # Plain HTTP needs no certificates, and loading them is slow.
        secure = self.address.scheme == "https"
        try:
            return httpx2.AsyncClient(
                verify=httpx2.create_ssl_context() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
                trust_env=not self._direct,
                timeout=httpx2.Timeout(SILENCE_S, connect=CONNECT_S),
                limits=httpx2.Limits(max_connections=None),
            )
        except (ImportError, ValueError, OSError, httpx2.InvalidURL) as error:
            cause = f"the proxy or certificate settings in the environment are unusable ({type(error).__name__})"
            raise ServerError("refused", f"Cannot reach {self.provider}: {cause}.") from None

    async def aclose(self) -> None:
        if self._client:
            await self._client.aclose()

    async def ask(self, url: str, body: Json | None = None) -> Any:
        """GETs, or POSTs the body, and returns the JSON reply."""
        async with self._response(url, body) as response:
            answer = await self._whole(response)
        if error_in(answer):
            raise self.error(200, answer)
        return answer

    async def probe(self, url: str, *, expected: bool = False) -> Any:
        """Asks for something that only some servers have. None if this one does not.

        Plain servers answer unknown paths with any error. Where it is `expected`, a passing fault is not a no.
        """
        try:
            return await self.ask(url)
        except ServerError as error:
            if error.kind == "down" or (expected and error.cause != "no_path"):
                raise
            return None

    async def stream(self, url: str, body: Json) -> AsyncGenerator[Any]:
        """Each JSON value of the reply as it arrives."""
        framing = Framing()
        started = False
        async with self._response(url, body) as response, aclosing(self._bytes(response)) as pieces:
            while not framing.done and (data := await anext(pieces, None)) is not None:
                for value in framing.feed(data):
                    if error_in(value):
                        error = self.error(200, value)
                        error.generated = started
                        raise error
                    started = True
                    yield value
        if framing.leftover.lstrip().startswith("<"):
            raise misaddressed("refused", self.provider, f"{self.provider} answered with a web page.", "no_path")
        if framing.leftover:
            raise ServerError("transient", f"{self.provider} sent a reply that is not valid JSON.", generated=True)

    def error(self, status: int, body: Any, headers: Mapping[str, str] | None = None) -> ServerError:
        return interpret(self.provider, status, body, headers or {}, self.key)

    def broken(self, error: BaseException) -> ServerError:
        """What a failure of the network means."""
        if isinstance(error, httpx2.ConnectError) and "SSL" in str(error):
            return ServerError("down", f"No secure connection to {self.address.origin}: {plain(str(error))}")
        if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError | TimeoutError):
            return ServerError("down", f"{self.provider} does not answer at {self.address.origin}. {self._start_hint}")
        if isinstance(error, httpx2.TimeoutException):
            return ServerError(
                "transient", f"{self.provider} was silent for {SILENCE_S // 60} minutes.", generated=True
            )
        return ServerError("transient", f"The connection to {self.provider} broke off.", generated=True)

    @asynccontextmanager
    async def _response(self, url: str, body: Json | None) -> AsyncIterator[httpx2.Response]:
        client = await self.client()
        method, content = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        try:
            for may_look_up in (True, False):
                sent = self.key
                headers = self._headers(sent) | ({"Content-Type": "application/json"} if content else {})
                async with client.stream(method, url, content=content, headers=headers) as response:
                    if response.is_success:
                        yield response
                        return
                    error = self.error(response.status_code, await self._whole(response), response.headers)
                if not (error.cause == "key" and may_look_up and (self.key != sent or await self.look_up_key())):
                    raise error
        except (httpx2.InvalidURL, UnicodeError):
            raise misaddressed("refused", self.provider, f"No request can be made to {self.provider}.") from None
        except (httpx2.HTTPError, OSError) as error:
            raise self.broken(error) from None

    async def _whole(self, response: httpx2.Response) -> Any:
        """The body as JSON, or as text if it is not JSON."""
        text = b"".join([data async for data in self._bytes(response)]).decode(errors="replace")
        value = await asyncio.to_thread(parse, text) if len(text) > 200_000 else parse(text)
        return text if value is None else value

    async def _bytes(self, response: httpx2.Response) -> AsyncGenerator[bytes]:
        size = 0
        async for data in response.aiter_bytes():
            size += len(data)
            if size > MAX_RESPONSE_BYTES:
                limit = f"{MAX_RESPONSE_BYTES >> 20} MiB"
                raise ServerError("refused", f"{self.provider} sent more than {limit} in one reply.", generated=True)
            yield data
        yield b"\n"  # ends a last line that the server left open
