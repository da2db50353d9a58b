"""What one run of a check said about each test, whichever runner wrote it."""

import re
from dataclasses import dataclass, field, replace
from typing import Literal

Status = Literal["passed", "failed", "skipped"]

MAX_MESSAGE_CHARS = 300
MAX_DETAIL_CHARS = 6000

_WORSE_LAST: tuple[Status, ...] = ("skipped", "passed", "failed")
# Where a test stands in its file, or its parameter in memory, is no part of its identity.
_POSITION = re.compile(r" \(line \d+\)| at 0x[0-9a-fA-F]+|(?<=\.[a-z]{2})(:\d+){1,2}\b|(?<=\.[a-z]{3})(:\d+){1,2}\b")


@dataclass(frozen=True)
class Outcome:
    """How one test ended."""

    status: Status
    message: str = ""
    """Why it failed, in one line."""
    detail: str = ""
    """Its traceback or output."""
    is_load_error: bool = False
    """It stands for a file or package whose tests could not even be loaded."""
    failures: int = 0
    """How many tests, or cases of one test, failed under this name."""


@dataclass
class Report:
    """The outcome of each test, by name."""

    tests: dict[str, Outcome] = field(default_factory=dict)
    unnamed_passes: int = 0
    """Some runners name only their failures, unless they can be asked for more."""

    @property
    def failed(self) -> dict[str, Outcome]:
        return {name: outcome for name, outcome in self.tests.items() if outcome.status == "failed"}

    @property
    def passes(self) -> int:
        return self.unnamed_passes + sum(outcome.status == "passed" for outcome in self.tests.values())

    def has_passed(self, name: str) -> bool:
        if name in self.tests:
            return self.tests[name].status == "passed"
        return self.unnamed_passes > 0

    def add(self, name: str, status: Status, message: str = "", detail: str = "", *, load_error: bool = False) -> None:
        """Tests that share a name are one test, with the worst of their outcomes."""
        name = _POSITION.sub("", name.strip())
        message = " ".join(message.split())[:MAX_MESSAGE_CHARS]
        outcome = Outcome(status, message, detail.strip("\n")[-MAX_DETAIL_CHARS:], load_error)
        earlier = self.tests.get(name, outcome)
        worst = max(earlier, outcome, key=lambda each: _WORSE_LAST.index(each.status))
        self.tests[name] = replace(worst, failures=earlier.failures + (status == "failed"))


def total(label: str, text: str) -> int:
    """The sum of the numbers that stand before this word, as in `3 passed`."""
    return sum(map(int, re.findall(rf"(\d+) {label}", text)))


def first_line(text: str) -> str:
    return text.strip().partition("\n")[0]
