"""Numbers and foreign text, as they are shown."""

import re
from html import escape

# Controls, and the invisible marks that can make a command or a line of code read as something else.
_HIDDEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028\u2029\u202a-\u202e\u2066-\u2069\ufeff]")
TICKED = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else f"{seconds // 60:.0f} min {int(seconds % 60)} s"


def dotted(*parts: str) -> str:
    return " · ".join(part for part in parts if part)


def revealed(text: str) -> str:
    return _HIDDEN.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def requoted(message: str) -> str:
    """The engine's messages put commands between backticks, which only a terminal's user expects."""
    return TICKED.sub(r"“\1”", message)


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is HTML, so make it HTML that says exactly this."""
    return f'<p style="white-space:pre-wrap">{escape(text[:2000])}</p>' if text else ""
