"""`@path` and `@"a path"` in the user's text. Anything else with an @ is left as the text that it is."""

import asyncio
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from dev3d_desktop.domain import events as ev
from dev3d_desktop.engine.core.context import Context
from dev3d_desktop.engine.turn.spec import Section
from dev3d_desktop.workspace.git import printable
from dev3d_desktop.workspace.secrets.names import is_secret

MAX_MENTIONS = 20

_MENTION = re.compile(r'(?<![\w@])@(?:"([^"\n]+)"|(\S+))')
_LINE_NUMBERS = re.compile(r":\d+([-:]\d+)?$")
_USUAL_ENDINGS = {"py", "js", "ts", "tsx", "rs", "go", "md", "txt", "toml", "yaml", "yml", "csv"}


@dataclass
class Mentions:
    """The files and folders that a text names, and a warning for each that cannot be attached."""

    found: dict[str, list[str]] = field(default_factory=dict)
    """By its place in the project: the file itself, or those in the folder."""
    warnings: list[str] = field(default_factory=list)


def mentions_in(text: str, files: Sequence[str], holds_secrets: Callable[[str], bool] = is_secret) -> Mentions:
    mentions = Mentions()
    typed = [quoted or bare.rstrip(".,;:!?)'\"`") for quoted, bare in _MENTION.findall(text)]
    project = _Listing(files if typed else ())
    for word in dict.fromkeys(filter(None, typed)):
        path = _LINE_NUMBERS.sub("", word).replace("\\", "/")
        name = PurePosixPath(path).as_posix()
        if (file := project.file(name)) and holds_secrets(file):
            mentions.warnings.append(f"@{word} may hold secrets, so it was not attached.")
        elif file:
            mentions.found[file] = [file]
        elif inside := project.files_under(name):
            mentions.found[name] = inside
        elif project.could_be_meant_by(path):
            mentions.warnings.append(
                f"@{word} was not attached: the project has no such file or folder, or ignores it."
            )
    if extra := list(mentions.found)[MAX_MENTIONS:]:
        mentions.warnings.append(
            f"Only the first {MAX_MENTIONS} @paths were attached, which leaves out {', '.join(extra)}."
        )
        mentions.found = dict(list(mentions.found.items())[:MAX_MENTIONS])
    return mentions


async def mention_warnings(context: Context, text: str, tree: str) -> list[ev.Warned]:
    mentions = await _mentions_at(context, text, tree)
    return [ev.Warned(text=printable(warning)) for warning in mentions.warnings]


async def mentioned_files(context: Context, text: str, tree: str) -> list[Section]:
    """A folder gives its listing."""
    sections = []
    for name, files in (await _mentions_at(context, text, tree)).found.items():
        if files == [name]:
            content = (await asyncio.to_thread(context.copies.trees.texts, tree, files))[name].replace("\r\n", "\n")
            sections.append(Section(name, f"The file {name}", "(binary)" if "\0" in content else content))
        else:
            sections.append(Section(name, f"The folder {name}", printable("\n".join(files))))
    return sections


async def _mentions_at(context: Context, text: str, tree: str) -> Mentions:
    if "@" not in text:
        return Mentions()
    return await asyncio.to_thread(mentions_in, text, await context.copies.files_of(tree), context.secrets.holds)


class _Listing:
    """A project's files, in any letter case. Pasted code can hold hundreds of @words, so none costs a search."""

    def __init__(self, files: Sequence[str]) -> None:
        self._exact = set(files)
        self._by_lowered = {file.lower(): file for file in files}
        self._tops = {file.partition("/")[0] for file in self._by_lowered if "/" in file}
        self._endings = {file.rpartition(".")[2] for file in self._by_lowered if "." in file} | _USUAL_ENDINGS

    def file(self, name: str) -> str | None:
        return name if name in self._exact else self._by_lowered.get(name.lower())

    def files_under(self, folder: str) -> list[str]:
        prefix = f"{folder.lower()}/"
        if prefix.partition("/")[0] not in self._tops:
            return []
        return [file for lowered, file in self._by_lowered.items() if lowered.startswith(prefix)]

    def could_be_meant_by(self, path: str) -> bool:
        """Unlike `@app.get("/")`, `@pytest.fixture`, `@types/node` and `@sam`."""
        if re.search(r"[(\[{<=@]", path):
            return False
        top, slash, _ = path.lower().partition("/")
        in_a_folder = bool(slash) and (path.endswith("/") or top in self._tops or top in ("", ".", "..", "~"))
        return in_a_folder or PurePosixPath(path).suffix[1:].lower() in self._endings
