"""The only code that writes to the user's folder."""

import errno
import os
import shutil
import stat
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from dev3d_desktop.atomic import staging_path
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.events import Attributes
from dev3d_desktop.workspace.git import printable
from dev3d_desktop.workspace.trees import ABSENT, EXECUTABLE, LINK, Change, Trees


class NotWritten(UserError):
    """The folder is as it was."""


def attributes_at(project: Path, changes: Sequence[Change], renames: Mapping[str, str]) -> dict[str, Attributes]:
    """Of all that the changes could replace or remove, folders included. Git records none of this.

    A new name in `renames` gets those of the old one, even if that is not among the changes.
    """
    places = {place for change in changes for place in (Path(change.path), *Path(change.path).parents[:-1])}
    for change in changes:
        if not (project / change.path).is_symlink():
            places.update(Path(folder).relative_to(project) for folder, _, _ in os.walk(project / change.path))
    found = {}
    for place in sorted(places):
        source = place if os.path.lexists(project / place) else renames.get(place.as_posix(), place)
        with suppress(OSError):
            found[printable(place.as_posix())] = _attributes(project / source)
    return found


class Writer:
    """Turns the folder from `before` into `after`, and gives back the attributes in `earlier` to what it restores.

    A file that is not as it was in `before` is left alone, so the same writer also finishes an interrupted attempt.
    """

    def __init__(self, trees: Trees, project: Path, before: str, after: str, earlier: Mapping[str, Attributes]) -> None:
        if not project.is_dir():
            raise UserError(f"The folder {project} is gone.")
        self._trees = trees
        self._project = project
        self._before = before
        self._after = after
        self._earlier = earlier
        self._changes = trees.changes(before, after)
        self._staged: dict[str, Path] = {}
        self._in_place: set[str] = set()
        self._renamed_from: dict[str, str] = {}

    def write(self, found: Mapping[str, Attributes], *, fresh: bool) -> None:
        """All or nothing. `found` holds the attributes from before the first attempt."""
        due = self._due()
        if fresh and len(due) < len(self._changes):
            raise NotWritten("Nothing was written: one of the files was edited just now.")
        try:
            self._carry_out(due, found)
        except OSError as error:
            back = Writer(self._trees, self._project, self._after, self._before, found)
            back._carry_out(back._due(), {})
            where = f" ({printable(os.fsdecode(error.filename2 or error.filename))})" if error.filename else ""
            raise NotWritten(f"Nothing was written to {self._project}: {error.strerror}{where}.") from error

    def _due(self) -> list[tuple[Change, bytes | None]]:
        """Each with its new content."""
        olds = self._trees.contents([change.old_blob for change in self._changes])
        news = self._trees.contents([change.new_blob for change in self._changes])
        return [
            (change, new)
            for change, old, new in zip(self._changes, olds, news, strict=True)
            if self._content(change.path) == old or self._was_half_written(change.path, new)
        ]

    def _carry_out(self, due: list[tuple[Change, bytes | None]], found: Mapping[str, Attributes]) -> None:
        """What is likely to fail comes first, and changes nothing. The rest only removes and renames."""
        self._renamed_from = self._trees.renames(self._before, self._after)
        try:
            for change, content in due:
                if content is not None:
                    self._stage(change, content, found)
            for change, content in due:
                if content is None:
                    (self._project / change.path).unlink()
            for path, staged in self._staged.items():
                self._put(path, staged, found)
        finally:
            for change in self._changes:
                for staged in self._staging_paths(change.path):
                    with suppress(OSError):
                        staged.unlink()
        self._tidy_folders()

    def _stage(self, change: Change, content: bytes, found: Mapping[str, Attributes]) -> None:
        target = self._project / change.path
        staged = self._staging_paths(change.path)[0]
        staged.unlink(missing_ok=True)
        self._staged[change.path] = staged
        wanted = self._wanted(change, found)
        if change.new_mode == LINK:
            staged.symlink_to(os.fsdecode(content))
            _give(staged, wanted)
            return
        is_rewrite = change.old_mode not in (ABSENT, LINK)
        with staged.open("xb") as file:
            if is_rewrite:
                shutil.copystat(target, staged)  # for its access lists and other extended attributes
            mode = wanted.mode if wanted and stat.S_ISREG(wanted.mode) else staged.stat().st_mode
            if bool(mode & stat.S_IXUSR) != (change.new_mode == EXECUTABLE) and os.name == "posix":
                mode = mode | (mode & 0o444) >> 2 if change.new_mode == EXECUTABLE else mode & ~0o111
            staged.chmod(stat.S_IMODE(mode))
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.utime(staged)
        if not _give(staged, wanted and wanted.model_copy(update={"mode": mode})) and is_rewrite:
            self._in_place.add(change.path)

    def _wanted(self, change: Change, found: Mapping[str, Attributes]) -> Attributes | None:
        earlier = self._earlier.get(printable(change.path))
        if change.kind == "added":
            return earlier or found.get(printable(self._renamed_from.get(change.path, change.path)))
        return earlier if earlier and change.old_mode != change.new_mode else _attributes(self._project / change.path)

    def _put(self, path: str, staged: Path, found: Mapping[str, Attributes]) -> None:
        target = self._project / path
        if not target.is_symlink():
            for folder, _, _ in os.walk(target, topdown=False):
                Path(folder).rmdir()
        self._make_folders(path, found)
        if path not in self._in_place:
            try:
                staged.replace(target)
            except OSError as error:
                if error.errno != errno.EBUSY or staged.is_symlink():
                    raise
            else:
                return
        # It is a mount point, or has an owner whom we cannot give a new file.
        shutil.copyfile(staged, target)
        if staged.stat().st_mode != target.stat().st_mode:
            shutil.copymode(staged, target)

    def _make_folders(self, path: str, found: Mapping[str, Attributes]) -> None:
        """A folder that takes another's place is as private as that one."""
        sources = dict(zip(Path(path).parents, Path(self._renamed_from.get(path, "")).parents, strict=False))
        for folder in reversed(Path(path).parents):
            if not (self._project / folder).is_dir():
                source = sources.get(folder, Path()).as_posix()
                self._make_folder(
                    folder, self._earlier.get(printable(folder.as_posix())) or found.get(printable(source))
                )

    def _make_folder(self, folder: Path, attributes: Attributes | None) -> None:
        (self._project / folder).mkdir()
        _give(self._project / folder, attributes if attributes and stat.S_ISDIR(attributes.mode) else None)

    def _tidy_folders(self) -> None:
        """Those that were emptied go, unless they were there earlier. Empty ones that were there come back."""
        folders = {place: each for place, each in self._earlier.items() if stat.S_ISDIR(each.mode)}
        for change in self._changes:
            with suppress(OSError):
                for parent in Path(change.path).parents[:-1] if change.kind == "deleted" else ():
                    if printable(parent.as_posix()) not in folders:
                        (self._project / parent).rmdir()
        for place, attributes in sorted(folders.items()):
            if "\ufffd" not in place and self._is_real((self._project / place).parent):
                with suppress(OSError):
                    self._make_folder(Path(place), attributes)

    def _staging_paths(self, path: str) -> list[Path]:
        """In each folder above it that exists, nearest first: a rename cannot cross a mount point."""
        folders = [self._project / folder for folder in Path(path).parents]
        return [staging_path(self._project / path, folder) for folder in folders if self._is_real(folder)]

    def _was_half_written(self, path: str, new: bytes | None) -> bool:
        if new is None or not any(staged.exists() for staged in self._staging_paths(path)):
            return False
        content = self._content(path)
        return content is not None and content != new and new.startswith(content)

    def _content(self, path: str) -> bytes | None:
        entry = self._project / path
        if not self._is_real(entry.parent):
            return None
        if entry.is_symlink():
            return os.fsencode(entry.readlink())
        return entry.read_bytes() if entry.is_file() else None

    @staticmethod
    def _is_real(folder: Path) -> bool:
        return folder.is_dir() and folder.resolve() == folder


def _attributes(entry: Path) -> Attributes:
    info = entry.lstat()
    return Attributes(mode=info.st_mode, owner=info.st_uid, group=info.st_gid)


def _give(entry: Path, attributes: Attributes | None) -> bool:
    """False if that owner could not be set. What is new to the project belongs to whoever owns its folder."""
    wanted = attributes or _attributes(entry.parent)
    has = _attributes(entry)
    given = True
    if (has.owner, has.group) != (wanted.owner, wanted.group) and (attributes or os.geteuid() == 0):
        try:
            os.lchown(entry, wanted.owner, wanted.group)
        except OSError:
            given = False
    if attributes and not entry.is_symlink():
        entry.chmod(stat.S_IMODE(attributes.mode))  # after the owner, since setting that clears some bits
    return given
