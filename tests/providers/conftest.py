from contextlib import AsyncExitStack

import pytest

from tests.providers.client import Client
from tests.providers.loopback import Loopback


@pytest.fixture
async def cleanup():
    async with AsyncExitStack() as stack:
        yield stack


@pytest.fixture
def serve(cleanup):
    async def start(server):
        cleanup.push_async_callback(server.stop)
        return await server.start()

    return start


@pytest.fixture
def open_client(cleanup):
    async def open_(settings, **options):
        client = Client(settings, **options)
        cleanup.push_async_callback(client.providers.aclose)
        return await client.refresh()

    return open_


@pytest.fixture
def connect(open_client):
    """A client with one provider, `box`."""

    async def connect_(server, kind="openai-compatible", models=None, keys=None, **own):
        box = {"kind": kind, "base_url": server.url} | own
        return await open_client({"discover": False, "providers": {"box": box}, "models": models or {}}, keys=keys)

    return connect_


@pytest.fixture
async def server(serve):
    return await serve(Loopback())


@pytest.fixture
async def client(connect, server):
    return await connect(server)
