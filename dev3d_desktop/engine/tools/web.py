"""The tool that fetches one page as text, for the researcher."""

import asyncio
import ipaddress
import re
from contextlib import suppress
from html.parser import HTMLParser
from urllib.parse import urlsplit

from dev3d_desktop.engine.tools.tool import Arguments, Count, Text, Tool, ToolContext
from dev3d_desktop.workspace.edits import ToolError
from dev3d_desktop.workspace.files import MAX_LINES_PER_READ, page

MAX_PAGE_BYTES = 3_000_000
PATIENCE_S = 30
_BLOCKS = {"p", "div", "br", "li", "tr", "pre", "h1", "h2", "h3", "h4", "dt", "dd", "section"}


class FetchPage(Arguments):
    url: Text
    start_line: Count = 1


async def _may_fetch(call: ToolContext, given: FetchPage) -> None:
    host = host_of(given.url)
    await call.require(f"fetch/{host}", f"Fetch pages from {host}", given.url, f"fetch/{host}")
    if await is_private(given.url):
        title = f"{host} is on your own machine or network. Fetch"
        await call.require(f"private/{host}", title, given.url, in_person=True)


async def _fetch_page(call: ToolContext, given: FetchPage) -> str:
    text = await fetch(given.url)
    return await call.paged(lambda chars: page(text, given.start_line, MAX_LINES_PER_READ, chars))


FETCH_PAGE = Tool(
    name="fetch_page",
    description="Fetch a web page as text.",
    arguments=FetchPage,
    activity="fetching {url}",
    run=_fetch_page,
    permit=_may_fetch,
    grant="fetch",
)


def host_of(url: str) -> str:
    with suppress(ValueError):  # unmatched brackets, or a name that no resolver takes
        parts = urlsplit(url)
        is_plain = parts.scheme in ("http", "https") and re.fullmatch(r"[\w.:\[\]-]+", parts.netloc, re.ASCII)
        if is_plain and (parts.hostname or "").encode("idna"):
            return parts.netloc.lower()
    raise ToolError("Give a plain http or https address.")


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
        if tag in _BLOCKS:
            self.pieces.append("\n")

    def handle_endtag(self, tag: str) -> None:
        self._in_code = False

    def handle_data(self, data: str) -> None:
        if not self._in_code:
            self.pieces.append(data)


def _readable(html: str) -> str:
    parser = _TextOnly()
    parser.feed(html)
    parser.close()
    return "\n".join(line.rstrip() for line in "".join(parser.pieces).splitlines() if line.strip())
