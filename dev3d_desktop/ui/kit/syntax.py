"""Colours for code."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# By the start of Pygments' name for a token, in light and in dark.
_COLOURS = {
    "Token.Comment": ("#756e64", "#948f99"),
    "Token.Keyword": ("#8a4a9e", "#cfa3e3"),
    "Token.Operator.Word": ("#8a4a9e", "#cfa3e3"),
    "Token.Literal.String": ("#3b7246", "#a3cf97"),
    "Token.Literal.Number": ("#a3541f", "#e8ad7c"),
    "Token.Name.Function": ("#33639a", "#8fb8e6"),
    "Token.Name.Class": ("#33639a", "#8fb8e6"),
    "Token.Name.Tag": ("#33639a", "#8fb8e6"),
    "Token.Name.Builtin": ("#22757a", "#83c9c6"),
    "Token.Generic.Inserted": ("#3b7246", "#a3cf97"),
    "Token.Generic.Deleted": ("#ac3a32", "#f29a92"),
}
_LONGEST_LEXED = 20_000


def coloured(code: str, language: str, dark: bool) -> Iterator[tuple[str, str]]:
    """Pieces of the code, each with a colour or none. `language` is a name or a file's name."""
    lexer = lexer_for(language)
    if not lexer or len(code) > _LONGEST_LEXED:
        yield code, ""
        return
    for token, text in lexer.get_tokens(code):
        name = str(token)
        yield text, next((pair[dark] for start, pair in _COLOURS.items() if name.startswith(start)), "")


@lru_cache(maxsize=64)
def lexer_for(language: str) -> "Lexer | None":
    if not language:
        return None
    from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
    from pygments.util import ClassNotFound

    try:
        find = get_lexer_for_filename if "." in language else get_lexer_by_name
        return find(language, stripnl=False, ensurenl=False)
    except ClassNotFound:
        return None
