"""Fetches one page as text, for the researcher."""

import asyncio
import ipaddress
import re
from html.parser import HTMLParser
from urllib.parse import urlsplit

from dev3d_desktop.workspace.edits import ToolError

MAX_PAGE_BYTES = 3_000_000
PATIENCE_S = 30
_BLOCKS = {"p", "div", "br", "li", "tr", "pre", "h1", "h2", "h3", "h4", "dt", "dd", "section"}


def host_of(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not re.fullmatch(r"[\w.:\[\]-]+", parts.netloc, re.ASCII):
        raise ToolError("Give a plain http or https address.")
    return parts.netloc.lower()


async def is_private(url: str) -> bool:
    found = await asyncio.get_running_loop().getaddrinfo(urlsplit(url).hostname, None)
    return not all(ipaddress.ip_address(entry[4][0]).is_global for entry in found)


async def fetch(url: str) -> str:
    """Follows no redirect: the model asks for the new address, whose host needs its own approval."""
    import httpx2

    body = bytearray()
    try:
        client = await asyncio.to_thread(httpx2.AsyncClient, trust_env=not await is_private(url))
        async with asyncio.timeout(PATIENCE_S), client, client.stream("GET", url, timeout=PATIENCE_S) as response:
            if response.is_redirect:
                return f"That page moved to {response.url.join(response.headers['location'])}"
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > MAX_PAGE_BYTES:
                    raise ToolError(f"That page is larger than {MAX_PAGE_BYTES // 1_000_000} MB.")
    except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError) as error:
        raise ToolError(f"The page could not be fetched: {str(error) or 'it took too long'}.") from error
    if response.is_error:
        raise ToolError(f"The server answered {response.status_code}.")
    text = body.decode(response.encoding or "utf-8", "replace")
    return await asyncio.to_thread(_readable, text) if "html" in response.headers.get("content-type", "") else text


class _TextOnly(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._in_code = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._in_code = tag in ("script", "style")
        self.pieces.append("\n" * (tag in _BLOCKS))

    def handle_endtag(self, tag: str) -> None:
        self._in_code = False

    def handle_data(self, data: str) -> None:
        self.pieces.append("" if self._in_code else data)


def _readable(html: str) -> str:
    parser = _TextOnly()
    parser.feed(html)
    parser.close()
    return "\n".join(line.rstrip() for line in "".join(parser.pieces).splitlines() if line.strip())
