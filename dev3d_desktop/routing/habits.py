"""How to put a turn to one model, from what it is and how it has behaved."""

from dev3d_desktop.domain.routes import EditStyle, Habits, Model, Tally
from dev3d_desktop.routing.ratings import blend

READING_TOKENS = 3000
"""The most of the project that a turn opens with."""
LEAST_READING_TOKENS = 1000
TINY_READING_TOKENS = 1500
READING_PATIENCE_S = 30

_STYLE_NAMES: dict[EditStyle, str] = {"tools": "tool calls", "blocks": "code blocks"}
_EXPECTED: dict[EditStyle, float] = {"tools": 0.8, "blocks": 0.5}
_EXPECTED_OF_TINY: dict[EditStyle, float] = {"tools": 0.3, "blocks": 0.8}
_WEIGHT_OF_EXPECTATION = 6


def edit_style(model: Model, habits: Habits) -> tuple[EditStyle, str]:
    """The way in which it is likeliest to get an edit made, and a clause that says why."""
    if model.edits:
        return model.edits, f"edits by {_STYLE_NAMES[model.edits]}, as you set"
    if not model.tools:
        return "blocks", "edits by code blocks, since it cannot call tools"
    expected = _EXPECTED_OF_TINY if model.is_tiny else _EXPECTED
    tallies = {style: habits.by_edit_style.get(style, Tally()) for style in expected}
    style = max(expected, key=lambda each: blend(expected[each], _WEIGHT_OF_EXPECTATION, tallies[each]))
    record = [f"{_STYLE_NAMES[each]} worked in {t.wins} of {t.trials} turns" for each, t in tallies.items() if t.trials]
    why = ", ".join(record) or (
        "they suit a model of this size" if model.is_tiny else "nothing speaks against them yet"
    )
    return style, f"edits by {_STYLE_NAMES[style]}: {why}"


def reading_tokens(model: Model, habits: Habits) -> int:
    """A slow model is shown less, so that it starts to answer within about half a minute."""
    most = TINY_READING_TOKENS if model.is_tiny else READING_TOKENS
    if habits.tokens_read_per_s is None:
        return most
    return max(LEAST_READING_TOKENS, min(READING_TOKENS, int(habits.tokens_read_per_s * READING_PATIENCE_S)))
