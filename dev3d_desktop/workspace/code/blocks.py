"""Finds the code blocks in a model's reply, and the file that each says it is for."""

import re
from dataclasses import dataclass

from markdown_it import MarkdownIt

from dev3d_desktop.workspace.code.languages import Language, language_named

_NOT_A_FILE = ("bash", "sh", "shell", "console", "text", "plaintext", "txt", "output", "log", "powershell", "cmd")
_PATH = r"[\w./\\@+-]*\w\.[A-Za-z]\w{0,9}|(?:[\w.-]+/)*(?:Makefile|Dockerfile|\.\w+)"
_PATH_ALONE = re.compile(
    rf"[\s#*>`'\"\d.)-]*?(?:(?:file(?:name)?|path|in)\W{{1,4}})?[*`'\"]*({_PATH})[*`'\"]*"
    r"(?:,? ?\(?lines? \d.*|,? \(?in \S+)?[:*\s]*",
    re.IGNORECASE,
)
_PATH_COMMENT = re.compile(
    rf"\s*(?:#|//|--|/\*|<!--)\s*(?:(?:file(?:name)?|path|in):? *)?({_PATH})(?:,.*|\s*\*/|\s*-->)?\s*", re.IGNORECASE
)
_PATH_IN_PROSE = re.compile(rf"(?<![\w./\\@+-])({_PATH})(?![\w(])")
_IS_A_DIFF = re.compile(r"(?m)^(@@ -\d|<{7} SEARCH|--- a/)")


@dataclass(frozen=True)
class Block:
    """One fenced block of a reply, with the words around it that may name its file."""

    code: str
    tag: str
    """What its fence calls the language."""
    label: str
    """A path that stands by itself above the block, in its fence or as its first line; or empty."""
    mentions: tuple[str, ...]
    """What look like paths in the words before it, nearest first."""
    closed: bool

    @property
    def language(self) -> Language | None:
        return language_named(self.tag)

    @property
    def is_diff(self) -> bool:
        return self.tag in ("diff", "patch") or bool(_IS_A_DIFF.search(self.code))


def blocks_in(reply: str) -> list[Block]:
    """Without those that are commands or their output."""
    lines = reply.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    blocks = []
    position = 0
    for token in MarkdownIt().parse(reply):
        if token.type != "fence" or not token.map:
            continue
        start, stop = token.map
        above = [line[:400] for line in lines[position:start] if line.strip()]
        position = stop
        tag, *rest = re.split(r"[\s:=\"]+", token.info.strip()[:400])
        code, label = _labelled(token.content, [tag, *rest, *above[-1:]])
        mentions = tuple(reversed(_PATH_IN_PROSE.findall(" ".join(above[-4:]))))
        closed = stop - start > 1 and lines[stop - 1].lstrip(" \t>").startswith(token.markup)
        # A block inside it, with a fence as long as its own, has ended it early.
        closed = closed and not re.search(rf"(?m)^ {{0,3}}{token.markup}", code)
        is_a_command = tag.lower() in _NOT_A_FILE and not label.endswith((f".{tag}", ".sh", ".txt", "file"))
        if code.strip() and not is_a_command:
            blocks.append(Block(code, tag.lower(), label, mentions, closed))
    return blocks


def _labelled(code: str, candidates: list[str]) -> tuple[str, str]:
    first, _, rest = code.partition("\n")
    inside = _PATH_COMMENT.fullmatch(first[:400]) or re.fullmatch(rf"(\S+/(?:{_PATH}))", first[:400])
    if inside:
        return re.sub(r"\A```\w+\n", "", rest), inside[1]  # a path in a fence of its own
    return code, next((found[1] for each in candidates if (found := _PATH_ALONE.fullmatch(each))), "")
