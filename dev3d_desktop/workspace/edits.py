"""Changes to a file's text that touch only what they mean to."""

import difflib
import re

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_PLACEHOLDER = re.compile(
    r"(?im)^[ \t]*(?:#|//|/\*|\{/\*|<!--|--|\.\.\.|…|\[)[ \t.…(\[]*"
    r"(?:(?:keep )?(?:the )?(?:rest|remainder|remaining|existing|previous|other|original|everything else)\b"
    r"[^\n]{0,60}?(?:unchanged|the same|as before|as is|omitted|\bhere\b|\.\.\.|…)"
    r"|rest of (?:the )?(?:code|file|function|class|method|implementation)\b|(?:code )?unchanged[ \t.…)\]*/>}-]*$)"
)
MAX_LINES_COMPARED = 20_000


class ToolError(Exception):
    """A tool call that cannot be carried out. The message tells the model what to do instead."""


def lines_of(text: str) -> list[str]:
    """Unlike `splitlines`, breaks only where editors and git do."""
    return _LINE.findall(text)


def replace_once(text: str, old: str, new: str) -> str:
    """Forgives indentation and line endings in `old` if the match is still unique."""
    if not old.strip():
        raise ToolError("`old` is empty. Give the text to replace, or use write_file for a whole file.")
    refuse_placeholder(old, new)
    found = _exact_matches(text, old)
    if len(found) == 1 and not _starts_inside_indentation(text, found[0].start(), old, new):
        start, end = found[0].span()
        return text[:start] + _with_endings_of(text[start:], new, text) + text[end:]
    if len(found) > 1:
        raise _ambiguous([text.count("\n", 0, match.start()) for match in found[:6]])
    return _replace_lines(text, old, new)


def rewrite(text: str, content: str) -> str:
    """New content for a whole file, with its line endings and byte order mark."""
    refuse_placeholder(text, content)
    mark = "\ufeff" if text.startswith("\ufeff") and not content.startswith("\ufeff") else ""
    return mark + (_with_endings_of(text, content, text) if "\n" in text else content)


def as_one_edit(before: str, after: str) -> tuple[str, str]:
    """The fewest whole lines that `replace_once` can turn from one text into the other."""
    old = lines_of(before)
    new = lines_of(after)
    head = _common_lines(old, new)
    tail = _common_lines(old[head:][::-1], new[head:][::-1])
    margin = 0
    while True:
        start = max(0, head - margin)
        kept = max(0, tail - margin)
        text = "".join(old[start : len(old) - kept])
        if (text.strip() and before.find(text) == before.rfind(text)) or start == kept == 0:
            return text, "".join(new[start : len(new) - kept])
        margin = 2 * margin + 1


def _common_lines(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (mine, theirs) in pairs if mine != theirs), min(len(one), len(other)))


def _exact_matches(text: str, old: str) -> list[re.Match[str]]:
    pattern = r"(?:\r\n|(?<!\r)\n)".join(map(re.escape, re.split(r"\r?\n", old)))
    first = re.compile(pattern).search(text)
    # A second match may overlap the first.
    return [first, *re.compile(pattern).finditer(text, first.start() + 1)] if first else []


def _starts_inside_indentation(text: str, start: int, old: str, new: str) -> bool:
    """One under-indented line matches exactly, yet further lines of its replacement would land too far left."""
    lead = text[text.rfind("\n", 0, start) + 1 : start]
    line = text[start:].partition("\n")[0]
    first, second, *_ = [*new.splitlines(), "", ""]
    if not lead or lead.strip() or old.rstrip() != line.rstrip() or not second.strip():
        return False
    opens_a_block = first.rstrip().endswith((":", "{", "(", "["))
    return (
        len(indent_of(second)) <= len(lead + indent_of(old)) if opens_a_block else indent_of(second) == indent_of(old)
    )


def _replace_lines(text: str, old: str, new: str) -> str:
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    lines = lines_of(text.removeprefix(mark))
    old_lines = _trimmed(old)
    stripped = [line.strip() for line in lines]
    wanted = [line.strip() for line in old_lines]
    starts = [at for at, line in enumerate(stripped) if line == wanted[0] and stripped[at : at + len(wanted)] == wanted]
    if len(starts) > 1:
        raise _ambiguous(starts)
    if not starts:
        raise ToolError("`old` was not found." + _nearest(lines, stripped, wanted))
    start = starts[0]
    end = starts[0] + len(wanted)
    pairs = zip(old_lines, lines[start:end], strict=True)
    indents = {indent_of(given): indent_of(real) for given, real in pairs if given.strip()}
    replacement = "".join(_reindent(line, indents) + "\n" for line in _trimmed(new))
    if not lines[end - 1].endswith("\n"):
        replacement = replacement.removesuffix("\n")
    return mark + "".join(lines[:start]) + _with_endings_of(lines[start], replacement, text) + "".join(lines[end:])


def _trimmed(text: str) -> list[str]:
    """Its lines, without blank ones at either end."""
    lines = re.split(r"\r?\n", text)
    filled = [at for at, line in enumerate(lines) if line.strip()]
    return lines[filled[0] : filled[-1] + 1] if filled else []


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _reindent(line: str, indents: dict[str, str]) -> str:
    """`indents` maps the model's indentation to the file's."""
    if not line.strip():
        return ""
    given = indent_of(line)
    body = line.lstrip(" \t")
    known = max((each for each in indents if given.startswith(each)), key=len, default=None)
    if known is None:  # further left than anything in `old`
        shallowest = min(indents, key=len)
        dedent = len(shallowest) - len(given)
        return indents[shallowest][: max(0, len(indents[shallowest]) - dedent)] + body
    deeper = given[len(known) :]
    if any("\t" in real for real in indents.values()):
        deeper = deeper.replace("    ", "\t")
    return indents[known] + deeper + body


def _with_endings_of(nearby: str, new: str, whole: str) -> str:
    ending = re.search(r"\r?\n", nearby) or re.search(r"\r?\n", whole)
    return re.sub(r"\r?\n", ending[0] if ending else "\n", new)


def _ambiguous(starts: list[int]) -> ToolError:
    places = ", ".join(str(start + 1) for start in starts[:6])
    return ToolError(f"`old` matches more than once (lines {places}). Add neighbouring lines to make it unique.")


def _nearest(lines: list[str], stripped: list[str], wanted: list[str]) -> str:
    anchor = max(wanted, key=len)
    candidates = {line[:200]: at for at, line in reversed(list(enumerate(stripped[:MAX_LINES_COMPARED])))}
    close = difflib.get_close_matches(anchor[:200], candidates, 1, 0.5)
    if not close:
        return " Read the file again and copy the text exactly."
    start = max(0, candidates[close[0]] - wanted.index(anchor))
    shown = "".join(line[:300] for line in lines[start : start + min(len(wanted) + 1, 15)])
    return f" The nearest text starts at line {start + 1}:\n{shown}"


def refuse_placeholder(before: str, after: str) -> None:
    for match in _PLACEHOLDER.finditer(after):
        dropped = {line.strip() for line in before.splitlines()} - {line.strip() for line in after.splitlines()}
        if match[0].strip() not in before and len(dropped - {""}) > 0:
            raise ToolError(
                f"Refused: '{match[0].strip()}' would replace real code with a placeholder. "
                "Give the full text, or use edit_file on just the lines that change."
            )
