"""The secrets of one project: the files that hold them, wherever those are moved, and a mask for their values."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from dev3d_desktop.domain.settings import Grants
from dev3d_desktop.workspace.secrets.masking import Masker
from dev3d_desktop.workspace.secrets.names import is_secret
from dev3d_desktop.workspace.secrets.values import MIN_LENGTH, values_in
from dev3d_desktop.workspace.trees import Trees

MAX_BYTES_READ = 2_000_000
IGNORED_FILES_DEPTH = 2
"""Ignored secret files are looked for this many folders down, as in `apps/web/.env`."""


class Secrets:
    """Every method blocks."""

    def __init__(self, contents: Mapping[str, bytes], mask: Masker) -> None:
        self.mask = mask
        self._contents = contents
        self._names = {place.rpartition("/")[2] for place in contents}
        self._moved: set[str] = set()

    @classmethod
    def of(cls, project: Path, trees: Trees, snapshots: Mapping[str, Sequence[str]], grants: Grants) -> "Secrets":
        """`snapshots` gives each tree's files. Ignored files count too: their values may be repeated elsewhere."""
        contents: dict[str, bytes] = {}
        stored = []
        folders = {""}
        for tree, files in snapshots.items():
            named = list(filter(is_secret, files))
            places = [*named, *_linked_to(project, named)]
            for place, content in zip(places, trees.contents([f"{tree}:{each}" for each in places]), strict=True):
                if content is not None and not (project / place).is_symlink():
                    contents[place] = content
                    stored.append(content[:MAX_BYTES_READ])
            stored += [_read(project / place) for place in named]
            folders.update(file.rpartition("/")[0] for file in files if file.count("/") <= IGNORED_FILES_DEPTH)
        stored += [_read(project / place) for place in (*_secret_files_in(project, folders), *grants.files)]
        # Commands' output loses its NULs too, which would make the text of a UTF-16 file readable.
        texts = [content.replace(b"\0", b"").decode("utf-8-sig", "ignore") for content in set(stored)]
        granted = {name: os.environ[name] for name in grants.env if name in os.environ}
        texts += [f"{name}={value}" for name, value in granted.items()]
        whole = [value for value in granted.values() if len(value) >= MIN_LENGTH and not value.isalpha()]
        return cls(contents, Masker({value for text in texts for value in values_in(text)}, whole))

    @property
    def places(self) -> list[str]:
        return [*self._contents, *self._moved]

    def holds(self, path: str) -> bool:
        return path in self._contents or path in self._moved or is_secret(path)

    def is_at(self, copy: Path, place: str) -> bool:
        """Whether the copy has a secret file at this place."""
        return (self.holds(place) or place in self.places_in(copy)) and (copy / place).is_file()

    def places_in(self, copy: Path) -> list[str]:
        """A command cannot rename a secret file, but it can rename the folders above it."""
        if any(_read(copy / place) != content[:MAX_BYTES_READ] for place, content in self._contents.items()):
            self._moved = self._moved | {
                Path(folder, name).relative_to(copy).as_posix()
                for folder, _, names in os.walk(copy)
                for name in self._names.intersection(names)
            }
        return [place for place in set(self.places) if (copy / place).is_file()]


def _secret_files_in(project: Path, folders: Iterable[str]) -> Iterator[str]:
    for folder in folders:
        with suppress(OSError), os.scandir(project / folder) as entries:
            yield from filter(is_secret, (f"{folder}/{entry.name}".removeprefix("/") for entry in entries))


def _linked_to(project: Path, places: Iterable[str]) -> list[str]:
    targets = [Path(os.path.realpath(project / place)) for place in places if (project / place).is_symlink()]
    return [target.relative_to(project).as_posix() for target in targets if target.is_relative_to(project)]


def _read(file: Path) -> bytes:
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as opened:
                return opened.read(MAX_BYTES_READ)
    return b""
