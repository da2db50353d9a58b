"""A verdict's proof in words, for the terminal, the exports, the reviewer and QA."""

from collections.abc import Iterable
from itertools import groupby

from dev3d_desktop.domain.checks import TestChange, Verdict, Witness

NAMES_SHOWN = 8
TEST_CHANGES: dict[TestChange, str] = {
    "fails": "Old tests that fail on the new code",
    "gone": "Tests that are gone, renamed or skipped",
    "loosened": "Check settings that were loosened",
}


def proof_lines(verdict: Verdict, most: int = NAMES_SHOWN) -> list[str]:
    """Each failure and each witness, then the changed lines that no test ran."""
    lines = [f"Fails: {each.name}: {each.message}" for each in verdict.failures[:most]]
    lines += [f"Witness: {each.name} passes now. {how_it_failed(each)}" for each in verdict.witnesses[:most]]
    if left_out := max(0, len(verdict.failures) - most) + max(0, len(verdict.witnesses) - most):
        lines.append(f"And {left_out} more.")
    if verdict.acceptable and verdict.unrun_lines:
        places = [f"{path}:{line_ranges(numbers)}" for path, numbers in verdict.unrun_lines.items()]
        lines.append(f"Not run by any test: {listed(places, most)}")
    return lines


def how_it_failed(witness: Witness) -> str:
    if witness.lacked_a_name:
        return f"Before, what it uses was missing, which is weaker proof: {witness.before}"
    return f"Before, it failed: {witness.before}" if witness.before else "Before, it failed."


def line_ranges(numbers: Iterable[int]) -> str:
    """As in `3-5,9`."""
    ranges = []
    for _, pairs in groupby(enumerate(sorted(numbers)), key=lambda pair: pair[1] - pair[0]):
        first, *others = [number for _, number in pairs]
        ranges.append(f"{first}-{others[-1]}" if others else str(first))
    return ",".join(ranges)


def listed(names: Iterable[str], most: int = NAMES_SHOWN) -> str:
    every = list(names)
    more = f" and {len(every) - most} more" if len(every) > most else ""
    return ", ".join(every[:most]) + more


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
