"""The file tools: reading and changing one folder, with no way out of it."""

import hashlib
import os
import re
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path, PurePosixPath

from dev3d_desktop.atomic import write_atomically
from dev3d_desktop.workspace import edits
from dev3d_desktop.workspace.code.clues import files_ending_like
from dev3d_desktop.workspace.edits import ToolError
from dev3d_desktop.workspace.git import printable
from dev3d_desktop.workspace.secrets.known import Secrets
from dev3d_desktop.workspace.secrets.masking import MASK

MAX_FILE_BYTES = 50_000_000
MAX_LINES_PER_READ = 400
MAX_MATCH_LENGTH = 200
MAX_SUGGESTIONS = 4


class WrongPath(ToolError):
    """A path that leads nowhere. Whoever knows the project's files can say which was meant."""

    def __init__(self, path: str, fault: str, advice: str) -> None:
        super().__init__(f"{path} {fault}. {advice}".strip())
        self._path = path
        self._fault = fault

    def corrected(self, files: Sequence[str]) -> str:
        folders = {parent.as_posix() for file in files for parent in PurePosixPath(file).parents} - {"."}
        places = [*files, *sorted(folders)]
        written = self._path.strip().rstrip("/\\")
        meant = files_ending_like(written, places)
        if not meant:
            names = {place.rpartition("/")[2] for place in places}
            close = get_close_matches(PurePosixPath(written).name, names, 2, 0.7)
            meant = [
                place for name in close for place in files_ending_like(f"{written.rpartition('/')[0]}/{name}", places)
            ]
        if not meant:
            return str(self)
        return f"{self._path} {self._fault}. Did you mean {' or '.join(meant[:MAX_SUGGESTIONS])}?"


class Files:
    """The files of one copy, as a model may reach them. Every method blocks."""

    def __init__(self, root: Path, project: Path) -> None:
        """Commands see the copy at the project's own path, so models may name files by that path too."""
        self._root = root
        self._project = project

    def locate(self, path: str) -> str:
        """The real place of `path` inside the folder, with links followed."""
        given = Path(path.strip() or ".")
        if given.is_relative_to(self._project):
            given = given.relative_to(self._project)
        try:
            target = (self._root / given).resolve()
        except (OSError, RuntimeError, ValueError) as error:
            raise ToolError(f"{path!r} is not a usable path.") from error
        if not target.is_relative_to(self._root):
            raise WrongPath(path, "is outside the project", "Use a path relative to its top folder.")
        relative = target.relative_to(self._root)
        if any(part.rstrip(". ").lower() in (".git", "git~1") for part in relative.parts):
            raise ToolError(f"{path} belongs to git, and is off limits.")
        return relative.as_posix()

    def list_dir(self, path: str) -> str:
        folder = self._root / self.locate(path)
        if not folder.is_dir():
            raise WrongPath(path, "is not a folder", "")
        with os.scandir(folder) as entries:
            listed = [f"{each.name}/" if each.is_dir(follow_symlinks=False) else each.name for each in entries]
        names = sorted(map(printable, listed))
        return "\n".join(name for name in names if name != "__pycache__/") or "(empty)"

    def plain_text(self, path: str) -> str:
        """As a model is shown it."""
        text = self._text(path).removeprefix("\ufeff").encode(errors="surrogateescape").decode(errors="replace")
        return text.replace("\r\n", "\n")

    def write(self, path: str, content: str) -> str:
        exists = (self._root / self.locate(path)).exists()
        before = self._text(path) if exists else ""
        self._store(path, before, edits.rewrite(before, content), content)
        return f"Wrote {path}."

    def edit(self, path: str, old: str, new: str) -> str:
        before = self._text(path)
        # Bytes that are not UTF-8 were shown as U+FFFD, so they can be neither matched nor typed back.
        after = edits.replace_once(before, old, new)
        if after == before:
            raise ToolError("`new` is the same as `old`, so nothing changed.")
        self._store(path, before, after, new)
        return f"Edited {path}."

    def digest(self, path: str) -> str:
        return hashlib.sha256(self._text(path).encode(errors="surrogateescape")).hexdigest()[:16]

    def _text(self, path: str) -> str:
        file = self._root / self.locate(path)
        if file.is_dir():
            raise ToolError(f"{path} is a folder. Use list_dir.")
        if not file.is_file():
            raise WrongPath(path, "is not a file in the project", "Use list_dir or search to find it.")
        if file.stat().st_size > MAX_FILE_BYTES:
            raise ToolError(f"{path} is larger than {MAX_FILE_BYTES // 1_000_000} MB. Use search or a command.")
        content = file.read_bytes()
        if b"\0" in content:
            raise ToolError(f"{path} is binary or UTF-16, so the file tools cannot handle it.")
        return content.decode(errors="surrogateescape")

    def _store(self, path: str, before: str, after: str, typed: str) -> None:
        if MASK in typed and after.count(MASK) > before.count(MASK):
            raise ToolError(f"{MASK} stands for a value that is hidden from you. Edit around it, with edit_file.")
        if not typed.isascii() and re.search("[\udc80-\udcff]", before):
            raise ToolError(f"{path} is not UTF-8, so only ASCII text can be put in it without mixing encodings.")
        write_atomically(self._root / self.locate(path), after.encode(errors="surrogateescape"))


def page(text: str, start_line: int, max_lines: int, max_chars: int) -> str:
    """Part of a text, ending with how to get the rest. A line longer than a page continues on further lines."""
    lines = edits.lines_of(text)
    if not lines:
        return "(empty file)"
    if start_line > len(lines):
        raise ToolError(f"There are only {len(lines)} lines.")
    shown: list[str] = []
    size = 0
    for line in lines[start_line - 1 : start_line - 1 + max_lines]:
        if shown and size + len(line) > max_chars:
            break
        if len(line) > max_chars:
            line = f"{line[:max_chars]} [line cut: it has {len(line):,} characters; use search or a command]\n"
        shown.append(line)
        size += len(line)
    last = start_line - 1 + len(shown)
    if start_line == 1 and last == len(lines):
        return "".join(shown)
    more = f"; continue with start_line={last + 1}" if last < len(lines) else ""
    return "".join(shown).removesuffix("\n") + f"\n[lines {start_line}-{last} of {len(lines)}{more}]"


def format_matches(grep_output: bytes, max_chars: int, secrets: Secrets) -> str:
    """`grep_output` may have been cut short."""
    matches = re.findall(rb"([^\0]+)\0(\d+)\0([^\n]*)\n?", grep_output)
    shown: list[str] = []
    size = 0
    for at, (raw_path, number, raw_text) in enumerate(matches, 1):
        path = raw_path.decode(errors="replace")
        if secrets.holds(path):
            continue
        text = secrets.mask(raw_text[:2000].decode(errors="replace").rstrip())[:MAX_MATCH_LENGTH]
        shown.append(f"{path}:{number.decode()}: {text}")
        size += len(shown[-1]) + 1
        if size > max_chars - 2 * MAX_MATCH_LENGTH and at < len(matches):
            shown.append(f"[at least {len(matches) - at:,} more matches; narrow the pattern or give a path]")
            break
    else:
        if grep_output and not grep_output.endswith(b"\n"):
            shown.append("[there may be more matches; narrow the pattern or give a path]")
    return "\n".join(shown) or "No matches."
