"""What a brief says about where its code is: names, paths, traceback lines and words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from dev3d_desktop.domain.words import MAX_CHARS_READ, telling_words
from dev3d_desktop.workspace.code.index import identifiers, spaced

MAX_WORDS = 60
MAX_NAMES = 30
MAX_PATHS = 30
MAX_FILES_PER_PATH = 3

_NOISE = re.compile(r"https?://\S+|(?m:^[\w-]+-[Bb]y: .*)")
_PATH = re.compile(r"""(?<![\w./\\-])([\w./\\-]*\w\.[A-Za-z]\w{0,7})\b(?:(?:", line |:|\()(\d{1,7}))?""")
_CODE_LIKE = re.compile(r"`([^`\n]{1,120})`|(?<![\w.])([\w.]+)\(|\b(\w+(?:\.\w+)+|\w*(?:[a-z][A-Z]|_)\w*)")
_CAPITALISED = re.compile(r"(?<=[\w,:] )[A-Z]\w{2,}")


@dataclass(frozen=True)
class Clues:
    words: list[str]
    headline: list[str]
    """The words of its first sentence."""
    prose: list[str]
    """Its words that are no part of any code."""
    names: list[str]
    """Words that are written as code."""
    plain_words: list[str]
    """Too common to search for, but a function may be called `add` or `get`."""
    files: list[str]
    frames: list[tuple[str, int]]
    """Each a file and one of its lines, counted from 0."""

    @property
    def phrases(self) -> list[str]:
        """A name of several words also counts as a whole."""
        wholes = [" ".join(re.findall(r"[^\W_]+", spaced(name))).lower() for name in self.names]
        return list(dict.fromkeys(filter(None, (*self.words, *wholes))))


def clues_in(brief: str, files: Sequence[str]) -> Clues:
    text = _NOISE.sub(" ", brief[:MAX_CHARS_READ])
    named_files = []
    frames = []
    for written, line in list(dict.fromkeys(_PATH.findall(text)))[-MAX_PATHS:]:
        found = files_ending_like(written, files)
        if len(found) <= MAX_FILES_PER_PATH:
            named_files += found
            frames += [(file, int(line) - 1) for file in found if line]
    as_code = " ".join(["".join(groups) for groups in _CODE_LIKE.findall(text)] + _CAPITALISED.findall(text))
    return Clues(
        words=telling_words(text)[:MAX_WORDS],
        headline=telling_words(re.split(r"\n|[.!?]\s", text.strip())[0]),
        prose=telling_words(_CODE_LIKE.sub(" ", text)),
        names=identifiers(as_code)[:MAX_NAMES],
        plain_words=[word for word in identifiers(text)[1:MAX_WORDS] if not telling_words(word)],
        files=list(dict.fromkeys(named_files)),
        frames=frames,
    )


def files_ending_like(written: str, files: Sequence[str]) -> list[str]:
    """Those that share the most trailing folders with a path, which may be from another machine or in another case."""
    parts = written.replace("\\", "/").lower().split("/")
    length = len(parts[-1])
    found = [file for file in files if file[-length:].lower() == parts[-1]] if length else []
    best: list[str] = []
    for count in range(1, len(parts) + 1):
        ending = "/" + "/".join(parts[-count:])
        found = [file for file in found if f"/{file.lower()}".endswith(ending)]
        best = found or best
    return best
