"""The texts that models are sent, from `resources/prompts.toml`."""

import tomllib
from collections.abc import Iterable
from functools import cache

from dev3d_desktop.bundled import RESOURCES
from dev3d_desktop.domain.conversation_state import UserWords


def prompt(name: str, /, **values: object) -> str:
    return _texts()[name].strip().format(**values)


def quoted(words: Iterable[UserWords]) -> list[str]:
    """A paragraph for each thing that the user said, in the order in which they said them."""
    return [
        prompt(f"user_{each.kind}", text=each.text, question=each.asked.subject if each.asked else "") for each in words
    ]


@cache
def _texts() -> dict[str, str]:
    return tomllib.loads((RESOURCES / "prompts.toml").read_text("utf-8"))
