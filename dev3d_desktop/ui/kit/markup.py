"""The only place where foreign text meets HTML. Everything that comes in is escaped, and nothing can load."""

from functools import cache, lru_cache
from html import escape
from typing import TYPE_CHECKING

from dev3d_desktop.ui.kit.syntax import coloured
from dev3d_desktop.ui.kit.theme import colours, monospace
from dev3d_desktop.ui.kit.words import TICKED, revealed

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

WEB_SCHEMES = ("http://", "https://")
ACTION_SCHEME = "do:"
LONGEST_SHOWN = 30_000


def text(words: str, colour: str = "", *, bold: bool = False, small: bool = False) -> str:
    rules = {f"color:{colour};": colour, "font-weight:600;": bold, "font-size:12px;": small}
    style = "".join(rule for rule, applies in rules.items() if applies)
    return f'<span style="white-space:pre-wrap;{style}">{escape(_bounded(words))}</span>'


def message(words: str) -> str:
    """Text, with the commands that it quotes set as code."""
    pieces = TICKED.split(_bounded(words))
    return "".join(_inline_code(piece) if number % 2 else text(piece) for number, piece in enumerate(pieces))


def faint(words: str) -> str:
    return text(words, colours().faint, small=True)


def link(words: str, action: str, colour: str = "") -> str:
    """A click hands `action` to the view's owner. Markdown cannot make such a link."""
    target = ACTION_SCHEME + action.encode().hex()
    return f'<a href="{target}" style="text-decoration:none">{text(words, colour or colours().link, small=True)}</a>'


def line(*parts: str) -> str:
    return f'<p style="margin:2px 0">{"&nbsp; ".join(part for part in parts if part)}</p>'


def heading(words: str) -> str:
    return line(text(words, colours().faint, bold=True, small=True))


def code(source: str, language: str = "") -> str:
    pieces = coloured(revealed(_bounded(source).replace("\r\n", "\n").rstrip()), language, colours().dark)
    body = "".join(
        f'<span style="color:{ink}">{escape(piece)}</span>' if ink else escape(piece) for piece, ink in pieces
    )
    style = f"white-space:pre-wrap;margin:0;font-size:12px;font-family:'{monospace().family()}'"
    return f'<pre style="{style};background-color:{colours().background}">{body}</pre>'


def markdown(source: str) -> str:
    return _rendered(_bounded(source), colours().dark)


@lru_cache(maxsize=256)
def _rendered(source: str, dark: bool) -> str:
    return str(_parser().render(source))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    class WebLinksOnly(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            return url.lower().startswith(WEB_SCHEMES)

    options = {"html": False, "breaks": True, "highlight": lambda source, language, _: code(source, language)}
    parser = WebLinksOnly("commonmark", options).enable(["table", "strikethrough"]).disable(["image", "code"])
    # A reply is a few paragraphs in a narrow dock, where real headings would shout.
    parser.add_render_rule("heading_open", lambda *_: "<p><b>")
    parser.add_render_rule("heading_close", lambda *_: "</b></p>")
    parser.add_render_rule("code_inline", lambda _, tokens, at, *__: _inline_code(tokens[at].content))
    return parser


def _inline_code(source: str) -> str:
    return f'<code style="background-color:{colours().line}">{escape(source)}</code>'


def _bounded(words: str) -> str:
    more = len(words) - LONGEST_SHOWN
    return words if more <= 0 else f"{words[:LONGEST_SHOWN]}\n[{more:,} more characters, which an export has]"
