"""Why a model won, in one sentence that needs no knowledge of the score."""

from collections.abc import Sequence

from dev3d_desktop.routing.score import Scored

PREFERRED = "It is the preferred model for this role."
ONLY_MODEL = "You chose it for every turn of this run."
LESS_BUSY = "An equally good model was passed over, because its server is busier."


def gist_of(eligible: Sequence[Scored], survivors: int) -> str:
    """`eligible` is best first, and its first won on score."""
    winner, *rivals = eligible
    if survivors == 1:
        return "It is the only model that can take this turn."
    if not rivals:
        return "It is the only usable model in the tiers that this turn allows."
    if tied := [each for each in rivals if each.score == winner.score]:
        cheapest = all(each.model.mean_price > winner.model.mean_price for each in tied)
        others = "another model" if len(tied) == 1 else f"{len(tied)} other models"
        return f"It tied for best with {others}, and {'costs the least' if cheapest else 'its name broke the tie'}."
    unrated = all(each.model.quality is None for each in eligible)
    if unrated and all(each.position > winner.position for each in rivals):
        return "No candidate is rated yet, and its tier suits this kind of work best."
    return f"It scored best of {len(eligible)} for this kind of work."
