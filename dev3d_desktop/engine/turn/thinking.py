"""How much a model may think and write in one reply. Thinking gets room of its own, and a cut-off reply gets more."""

from dataclasses import dataclass

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.routes import Effort, Model
from dev3d_desktop.domain.stages import TURN_KINDS
from dev3d_desktop.domain.turn_state import TurnState
from dev3d_desktop.engine.core import sizes

THINKING_TOKENS = 24_576
SMALL_THINKING_TOKENS = 8192
MAX_DOUBLINGS = 3


@dataclass(frozen=True)
class Allowance:
    """The tokens that one reply may take, and how hard its model is asked to think."""

    tokens: int
    effort: Effort | None
    curb: bool


def allowance_for(model: Model, turn: TurnState, answer_tokens: int, *, has_thought: bool) -> Allowance:
    """`has_thought` is whether it was ever seen to think, which matters where its server does not say."""
    effort = _effort(model, turn)
    growth = 2 ** min(turn.cut_offs, MAX_DOUBLINGS)
    if effort == "off" or not (effort or has_thought or turn.has_thought):
        thinking = 0
    elif model.is_small and effort != "high":
        thinking = SMALL_THINKING_TOKENS
    else:
        thinking = THINKING_TOKENS * min(growth, 2)
    return Allowance(answer_tokens * growth + thinking, effort, curb=model.is_tiny and effort != "high")


def has_overthought(model: Model | None, turn: TurnState, reply: ev.ModelReplied) -> bool:
    """For a reply that was cut off before its thinking ended: whether more room would only be used up too."""
    if model and model.effort != "high":
        thought = max(reply.usage.output_tokens, sizes.tokens(reply.reasoning))
        if model.is_tiny or (model.is_small and thought >= SMALL_THINKING_TOKENS):
            return True
    return "unfinished_thought" in turn.nudges


def _effort(model: Model, turn: TurnState) -> Effort | None:
    if "overthought" in turn.nudges:
        return "off"
    if model.effort or not model.thinks:
        return model.effort
    return "off" if TURN_KINDS[turn.started.stage].is_clerical else "on"
