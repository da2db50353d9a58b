"""What every part of the engine shares."""

import logging
from collections.abc import Callable
from pathlib import Path

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.floor import Floor
from dev3d_desktop.engine.core.models import Models
from dev3d_desktop.extensions.library import Library
from dev3d_desktop.home import Home
from dev3d_desktop.store.catalogs import SavedCatalogs
from dev3d_desktop.store.database import Database
from dev3d_desktop.workspace.project import Project

Listener = Callable[[Path | None, ev.Event | ev.Live], None]

log = logging.getLogger(__name__)


class Services:
    """What outlives any one run: the database, the models, the extensions, the open floors and the listeners."""

    def __init__(self, home: Home, attended: bool) -> None:
        self.home = home
        self.attended = attended
        self.database = Database(home.database)
        self.saved_catalogs = SavedCatalogs(self.database)
        self.listeners: list[Listener] = []
        self.library = Library(home)
        self.models = Models(home, self.library, lambda catalog: self.publish(None, ev.CatalogChanged(catalog=catalog)))
        self.floors: dict[Path, Floor] = {}
        """As last read or saved, so that a running turn sees a change of posture or budget."""

    def project(self, root: Path) -> Project:
        return Project(root, self.home.project_data(root), (self.home.config, self.home.data, self.home.logs))

    def publish(self, project: Path | None, event: ev.Event | ev.Live) -> None:
        for listener in list(self.listeners):
            try:
                listener(project, event)
            except Exception:  # a fault in a view must not cost the run its work
                log.exception("A listener failed on %s", event.type)
