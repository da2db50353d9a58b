"""Turns an address as someone typed it into one that works."""

import ipaddress
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

_PASTED_ENDPOINT = re.compile(r"/(chat/completions|completions|responses|messages|models)$")
_NATIVE_API = re.compile(r"^/api(/(chat|generate|tags|v[01](/chat)?))?$")
_ANY_INTERFACE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True)
class Address:
    """A server's address in parts."""

    scheme: str
    host: str
    port: int | None
    path: str

    @property
    def origin(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}" + (f":{self.port}" if self.port else "")

    @property
    def api(self) -> str:
        """Where `/models` and `/chat/completions` are."""
        return self.origin + (self.path or "/v1")

    @property
    def root(self) -> str:
        """Where a server's own, native endpoints are."""
        return self.origin + _NATIVE_API.sub("", self.path).removesuffix("/v1")

    @property
    def loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"


def read_address(typed: str, usual_port: int | None = None) -> Address:
    """Raises ValueError if it is not an HTTP address."""
    has_scheme = "://" in typed
    parts = urlsplit(typed if has_scheme else f"http://{typed}")
    host = parts.hostname or ("127.0.0.1" if typed.startswith(":") else "")
    if parts.scheme not in ("http", "https") or not re.fullmatch(r"[\w.:%-]+", host):
        raise ValueError("it is not an http or https address")
    if parts.username or parts.password or parts.query:
        raise ValueError("it may not hold a password or a query; give the key separately")
    path = _PASTED_ENDPOINT.sub("", re.sub(r"/+", "/", parts.path).rstrip("/"))
    path = re.sub(r"(/v1)+$", "/v1", path)
    port = parts.port or (None if has_scheme else usual_port)
    return Address(parts.scheme, _ANY_INTERFACE.get(host, host), port, path)
