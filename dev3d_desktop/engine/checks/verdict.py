"""Decides a run's outcome from check results alone. What a model says about its work is no input."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from dev3d_desktop.domain.checks import CheckResult, Verdict
from dev3d_desktop.engine.core import sizes

NAMES_SHOWN = 8
_PROSE = (".md", ".rst", ".txt", ".gitignore", "LICENSE")
_WANTS_GREEN = re.compile(
    r"\b(fail\w*|broken|red)\b[^.\n]{0,30}\b(tests?|suite|ci|build)\b"
    r"|\b(tests?|suite|ci)\b[^.\n]{0,30}\b(fail\w*|broken|red|pass|green)\b|\bfix (all |the )*tests?\b"
)
_SETS_THEM_ASIDE = re.compile(r"\b(ignor\w+|unrelated|known|pre-?existing|already fail\w*|leave)\b")
_FILLER = {"test", "tests", "should", "with", "when", "that", "from", "case", "spec", "the", "and", "for", "not", "are"}


@dataclass(frozen=True)
class Comparison:
    before: CheckResult | None
    after: CheckResult

    @property
    def old_failures(self) -> tuple[str, ...]:
        """The failing tests, if every one failed before too and no other test has gone missing."""
        before = self.before
        after = self.after
        if after.passed or not before or not before.failures or not after.failures or before.obstacle:
            return ()
        return after.failures if set(after.failures) <= set(before.failures) and after.passes >= before.passes else ()

    @property
    def lost_tests(self) -> bool:
        """It passes, but with fewer tests than before: code that exits early or skips them does that."""
        before = self.before
        had = max(before.passes, bool(before.failures)) if before else 0
        return self.after.passed and self.after.passes < had

    @property
    def new_failures(self) -> tuple[str, ...]:
        old = (self.before.failures if self.before else None) or ()
        return tuple(name for name in self.after.failures or () if name not in old)

    @property
    def deserves_a_second_try(self) -> bool:
        """A new failure counts only if it repeats."""
        after = self.after
        is_new = bool(self.before and (self.before.passed or self.new_failures))
        return is_new and not (after.passed or after.timed_out or after.obstacle)


@dataclass(frozen=True)
class Findings:
    changed: tuple[str, ...]
    comparisons: tuple[Comparison, ...]
    declined: bool
    uncovered: tuple[str, ...]
    altered: tuple[str, ...]
    given: bool
    brief: str

    @property
    def failing(self) -> list[Comparison]:
        """The checks that fail in a way that is this run's to fix."""
        return [each for each in self.comparisons if not each.after.passed and not self._is_excused(each)]

    @property
    def acceptable(self) -> bool:
        return bool(self.changed) and not self.failing

    def verdict(self) -> Verdict:
        facts = Verdict(
            changed=self.changed,
            was_checked=bool(self.comparisons),
            altered=self.altered,
            old_failures=tuple(name for each in self.comparisons for name in each.old_failures),
            new_failures=tuple(name for each in self.failing for name in each.new_failures),
            failure_output="\n\n".join(map(_output, self.failing)),
        )
        if not self.acceptable:
            return facts.model_copy(update={"summary": self.failure()})
        old = [name for each in self.comparisons for name in each.old_failures]
        unchecked_code = any(not file.endswith(_PROSE) for file in self.uncovered)
        passes = bool(self.comparisons) and not old and not self.declined and not unchecked_code
        thinner = tuple(str(each.after.check) for each in self.comparisons if each.lost_tests)
        # What weakens the result comes before the result.
        sentences = [f"Existing tests or check settings were changed: {_listed(self.altered)}."] if self.altered else []
        sentences += [*(["Fewer tests ran than before."] if thinner else []), self._headline(old)]
        if self.uncovered and self.comparisons:
            sentences.append(f"No check covers {_listed(self.uncovered)}.")
        if any(each.after.flaky for each in self.comparisons):
            sentences.append("A failure did not repeat on a second try, so a test may be flaky.")
        return facts.model_copy(
            update=dict(  # noqa: C408
                acceptable=True,
                verified=passes and not self.altered and not thinner,
                summary=" ".join(sentences),
                altered_checks=(self.altered or thinner) if passes else (),
            )
        )

    def failure(self) -> str:
        if not self.changed:
            return "No file was changed."
        return " ".join(map(_failure, self.failing)) + " The work is kept."

    def _headline(self, old_failures: list[str]) -> str:
        if self.declined:
            return "The check was not allowed to run."
        if not self.comparisons:
            return "There is no check for these files, so nothing has tested the change."
        if old_failures:
            return f"There are no new failures. These failed before too: {_listed(old_failures)}."
        befores = [each.before for each in self.comparisons]
        passes = f"The check passes: {' and '.join(_named(each.after) for each in self.comparisons)}."
        if not any(befores):
            return f"{passes} It is new with this change."
        if all(before.passed for before in befores if before):
            return f"{passes} It passed before the change too."
        fixed = _listed(name for before in befores if before for name in before.failures or ())
        return f"{passes} It failed before the change{f' ({fixed})' if fixed else ''}."

    def _is_excused(self, comparison: Comparison) -> bool:
        old = comparison.old_failures
        return bool(old) and not self.given and not is_about(self.brief, old)


def is_about(brief: str, tests: Iterable[str]) -> bool:
    """Whether the brief asks for passing tests, or uses most of the words in the name of one of these."""
    sentences = [each for each in re.split(r"(?<=[.!?;])\s|\n", brief) if not _SETS_THEM_ASIDE.search(each.lower())]
    if any(_WANTS_GREEN.search(each.lower()) for each in sentences):
        return True
    said = _words(" ".join(sentences))
    names = (_words(re.split(r"\.|::| [›>] ", test.partition("[")[0])[-1]) for test in tests)
    return any(words and 2 * len(words & said) > len(words) for words in names)


def _words(text: str) -> set[str]:
    words = {word.lower() for word in re.findall(r"[A-Z][a-z]{2,}|[a-z]{3,}", text)}
    return {word.removesuffix("s") for word in words - _FILLER}


def _output(comparison: Comparison) -> str:
    after = comparison.after
    old = sorted(set(after.failures or ()) - set(comparison.new_failures))
    text = f"$ {after.check}\n{sizes.ends_of(after.output, 2500)}"
    if old and comparison.new_failures:
        text += f"\nThese failed before the change too: {', '.join(old[:20])}"
    return text


def _named(result: CheckResult) -> str:
    return f"`{result.check}`" + (f", {result.passes} passing" if result.passes else "")


def _failure(comparison: Comparison) -> str:
    after = comparison.after
    names = comparison.new_failures or after.failures
    how = "timed out" if after.timed_out else "fails" if comparison.new_failures or not names else "still fails"
    return f"The check `{after.check}` {how}{f': {_listed(names)}' if names else ''}."


def _listed(names: Iterable[str]) -> str:
    every = list(names)
    more = f" and {len(every) - NAMES_SHOWN} more" if len(every) > NAMES_SHOWN else ""
    return ", ".join(every[:NAMES_SHOWN]) + more
