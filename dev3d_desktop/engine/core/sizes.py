"""Counts tokens without a tokenizer, and clips text to a count."""

import json
import math
import string
from collections.abc import Callable, Iterable

from dev3d_desktop.domain.chat import ChatRequest, Message
from dev3d_desktop.domain.turn_state import Counted

PER_MESSAGE = 8
PROTOCOL_TOKENS = 170
"""What a chat template, or the instructions for calling tools through JSON, can add."""
PROTOCOL_BOUND = 1000

_WORDS = (string.ascii_letters + " ").encode()
_MARKS = (string.punctuation + "\n\t").encode()


def tokens(text: str) -> int:
    """Digits, punctuation and other scripts take several times the tokens that English does."""
    data = text.encode(errors="replace")
    not_words = data.translate(None, _WORDS)
    rest = not_words.translate(None, _MARKS)
    digits = len(rest) - len(rest.translate(None, string.digits.encode()))
    words = len(data) - len(not_words)
    marks = len(not_words) - len(rest)
    return math.ceil(words / 4 + marks * 0.65 + digits + (len(rest) - digits) / 2)


def text_of(message: Message) -> str:
    return message.text + "".join(
        f"{call.name} {json.dumps(call.arguments, ensure_ascii=False)}" for call in message.calls
    )


def message_tokens(messages: Iterable[Message]) -> int:
    return sum(
        tokens(text_of(message) + message.reasoning) + PER_MESSAGE * (1 + len(message.calls)) for message in messages
    )


def _preamble(request: ChatRequest) -> str:
    schemas = [tool.model_dump() for tool in request.tools] or request.json_schema or ""
    return request.system + json.dumps(schemas, separators=(",", ":"))


def request_tokens(request: ChatRequest) -> int:
    return tokens(_preamble(request)) + PROTOCOL_TOKENS + message_tokens(request.messages)


def input_bound(request: ChatRequest, counted: Counted | None = None) -> int:
    """What a call is reserved at: the model's own count where there is one, and a token a byte for the rest."""
    known = request.messages[: counted.messages] if counted else ()
    # Some servers leave cached tokens out of their count, so it is not believed below the estimate.
    known_tokens = max(counted.tokens, message_tokens(known)) if counted else 0
    rest = request.messages[len(known) :]
    texts = [_preamble(request), *(text_of(message) + message.reasoning + message.echo for message in rest)]
    framing = sum(4 * PER_MESSAGE * (1 + len(message.calls)) for message in rest)
    return known_tokens + sum(len(text.encode(errors="replace")) for text in texts) + framing + PROTOCOL_BOUND


def fitted(part: Callable[[int], str], allowed_tokens: int) -> str:
    """`part` takes a number of characters. Dense text needs further, shorter tries."""
    chars = allowed_tokens * 4
    text = part(chars)
    for _ in range(3):
        if tokens(text) > allowed_tokens:
            chars = min(chars_for(text, allowed_tokens), int(chars * 0.95))
            text = part(chars)
    return text


def chars_for(text: str, allowed_tokens: int) -> int:
    """About how many characters of text like this fit."""
    sample = text[: allowed_tokens * 4]
    return max(0, int(allowed_tokens * len(sample) / max(1, tokens(sample))))


def ends_of(text: str, allowed_tokens: int) -> str:
    """The start and the end, where errors and summaries are, with what was left out said in between."""
    if len(text) <= allowed_tokens * 4 and tokens(text) <= allowed_tokens:
        return text
    head = chars_for(text, allowed_tokens // 3)
    tail = max(1, chars_for(text[: -allowed_tokens * 4 - 1 : -1], allowed_tokens * 2 // 3 - 20))
    return f"{text[:head]}\n[{max(0, len(text) - head - tail):,} characters left out]\n{text[-tail:]}"
