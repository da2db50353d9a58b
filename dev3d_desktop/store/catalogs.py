"""The catalogs that turns saw, each stored once, so that their routes can be replayed."""

import hashlib

from pydantic import TypeAdapter

from dev3d_desktop.domain.routes import Catalog
from dev3d_desktop.store import documents
from dev3d_desktop.store.database import Database
from dev3d_desktop.store.stored_types import read_stored


class SavedCatalogs:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._newest: Catalog | None = None
        self._newest_key = ""

    async def save(self, catalog: Catalog) -> str:
        """Returns its key. Most turns see the very catalog that the turn before them saw, which costs nothing."""
        if catalog is not self._newest:
            body = catalog.model_dump_json(exclude_defaults=True)
            key = f"catalog/{hashlib.sha256(body.encode()).hexdigest()[:24]}"
            await self._database.write(documents.put, key, body)
            self._newest = catalog
            self._newest_key = key
        return self._newest_key

    async def load(self, key: str) -> Catalog | None:
        body = await self._database.read(documents.get, key)
        return read_stored(TypeAdapter(Catalog), body) if body else None
