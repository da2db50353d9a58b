"""A small HTTP server that gives a test control of every byte, and sees when the client hangs up."""

import asyncio
import inspect
import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

HANG = object()
"""As a part of a response: send nothing more, until the client leaves."""
DROP = object()
"""As a part of a response: break the connection."""


@dataclass
class Request:
    method: str
    path: str
    query: str
    headers: dict[str, str]
    body: Any


@dataclass
class Response:
    """Parts are text, bytes, seconds to wait, an asyncio.Event to wait for, HANG or DROP."""

    parts: list
    status: int = 200
    content_type: str = "text/event-stream"
    headers: dict[str, str] = field(default_factory=dict)


def as_json(body, status=200, **headers):
    return Response([json.dumps(body)], status, "application/json", headers)


def event(data, name=""):
    return (f"event: {name}\n" if name else "") + f"data: {json.dumps(data)}\n\n"


def chunk(finish=None, **delta):
    return event(
        {"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}
    )


def call_delta(index=0, id=None, name=None, arguments=""):
    return chunk(tool_calls=[{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}])


def stream(*chunks, finish="stop", usage=None):
    counts = [event({"choices": [], "usage": usage})] if usage else []
    return Response([*chunks, chunk(finish), *counts, "data: [DONE]\n\n"])


def says(*pieces, **ending):
    return stream(*(chunk(content=piece) for piece in pieces), **ending)


class Loopback:
    """Lists the model `m`, and answers chat requests from `replies`."""

    chat_path = "/v1/chat/completions"

    def __init__(self):
        self.routes = {"/v1/models": {"object": "list", "data": [{"id": "m"}]}, self.chat_path: self.chat}
        self.replies = []
        self.requests = []
        self.port = 0
        self.running = self.most_running = 0
        self._hanging, self._hung_up = asyncio.Event(), asyncio.Event()
        self._handlers = set()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def chats(self):
        return self.bodies(self.chat_path)

    def bodies(self, path):
        return [request.body for request in self.requests if request.path == path]

    def chat(self, request):
        return self.replies.pop(0) if self.replies else says("Hello.")

    def unknown(self, request):
        return Response(["<html>Not found</html>"], 404, "text/html")

    def answer(self, request):
        return self.routes.get(request.path, self.unknown)

    async def start(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", self.port)
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    async def stop(self):
        self._server.close()
        for handler in self._handlers:
            handler.cancel()
        await asyncio.gather(*self._handlers, return_exceptions=True)

    async def cancel_while_it_hangs(self, task):
        """Fails unless the connection closes."""
        await asyncio.wait_for(self._hanging.wait(), 60)
        await asyncio.sleep(0.1)  # the client reads what was sent
        task.cancel()
        await asyncio.wait_for(self._hung_up.wait(), 60)
        await asyncio.wait([task], timeout=60)
        assert task.cancelled()

    async def _serve(self, reader, writer):
        self._handlers.add(asyncio.current_task())
        with suppress(ConnectionError, asyncio.IncompleteReadError, asyncio.CancelledError):
            request = await _read(reader)
            self.requests.append(request)
            answer = self.answer(request)
            answer = answer(request) if callable(answer) else answer
            answer = await answer if inspect.isawaitable(answer) else answer
            chatting = request.path == self.chat_path
            self.running += chatting
            self.most_running = max(self.most_running, self.running)
            try:
                await self._send(answer if isinstance(answer, Response) else as_json(answer), reader, writer)
            finally:
                self.running -= chatting
        writer.close()

    async def _send(self, response, reader, writer):
        headers = {"Content-Type": response.content_type, "Transfer-Encoding": "chunked", "Connection": "close"}
        lines = [f"{name.replace('_', '-')}: {value}\r\n" for name, value in (headers | response.headers).items()]
        head = f"HTTP/1.1 {response.status} X\r\n{''.join(lines)}\r\n".encode()
        for part in response.parts:
            if part is HANG:
                self._hanging.set()
                with suppress(ConnectionError):
                    await reader.read()
                self._hung_up.set()
            if part is HANG or part is DROP:
                return
            if isinstance(part, asyncio.Event):
                await part.wait()
            elif isinstance(part, float):
                await asyncio.sleep(part)
            elif data := part.encode() if isinstance(part, str) else part:
                writer.write(head + b"%x\r\n%s\r\n" % (len(data), data))
                head = b""
                await writer.drain()
        writer.write(head + b"0\r\n\r\n")


async def _read(reader):
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
    method, target, _ = first.split()
    headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    body = await reader.readexactly(int(headers.get("content-length", 0)))
    path, _, query = target.partition("?")
    return Request(method, path, query, headers, json.loads(body) if body else None)
