"""Decides a verdict from the experiments' findings. What a model says about its work is no input."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dev3d_desktop.domain.checks import Evidence, Failure, Verdict
from dev3d_desktop.domain.proof import TEST_CHANGES, counted, listed
from dev3d_desktop.engine.checks.change import SplitChange
from dev3d_desktop.engine.checks.comparison import Findings
from dev3d_desktop.engine.core import sizes
from dev3d_desktop.workspace.code.languages import language_of
from dev3d_desktop.workspace.git import printable
from dev3d_desktop.workspace.runners.report import Outcome
from dev3d_desktop.workspace.runners.runner import FileCoverage

MAX_KEPT = 500
"""The most witnesses and failures that a verdict stores."""
FAILURES_IN_FULL = 4
FAILURE_TOKENS = 2400

_WANTS_GREEN = re.compile(
    r"\b(fail\w*|broken|red)\b[^.\n]{0,30}\b(tests?|suite|ci|build)\b"
    r"|\b(tests?|suite|ci)\b[^.\n]{0,30}\b(fail\w*|broken|red|pass|green)\b|\bfix (all |the )*tests?\b"
)
_SETS_THEM_ASIDE = re.compile(r"\b(ignor\w+|unrelated|known|pre-?existing|already fail\w*|leave)\b")
_FILLER = {"test", "tests", "should", "with", "when", "that", "from", "case", "spec", "the", "and", "for", "not", "are"}


@dataclass(frozen=True)
class Wishes:
    """What the user has said that bears on whether an old failure is this run's to fix."""

    words: str
    check_was_given: bool
    tests_to_pass: frozenset[str]
    """Those that a model read the brief as being about."""


def verdict_from(
    findings: Sequence[Findings], change: SplitChange, wishes: Wishes, changed: tuple[str, ...], *, was_declined: bool
) -> Verdict:
    failing: dict[str, Outcome] = {}
    for each in findings:
        failing |= each.new_failures | _owed(each, wishes)
    coverage = _coverage(findings)
    for path, fault in change.syntax_faults.items():
        # A compiler that has read the file knows better than our grammar.
        is_read_by_a_grammar = language_of(path) and not path.endswith(".py")
        if not (is_read_by_a_grammar and path in coverage):
            failing[printable(path)] = Outcome("failed", f"it no longer parses ({fault})")
    witnesses = sorted((w for each in findings for w in each.witnesses), key=lambda witness: witness.lacked_a_name)
    unrun_files = [path for path in change.lines if path not in coverage]
    changed_tests = {name: how for each in findings for name, how in each.changed_tests.items()}
    changed_tests |= dict.fromkeys(map(printable, change.loosened), "loosened")
    facts = Verdict(
        changed=changed,
        changes_code=bool(change.code_paths),
        was_declined=was_declined,
        checks=tuple(str(each.check) for each in findings),
        passes=sum(each.after.report.passes for each in findings),
        failures=tuple(Failure(name=name, message=each.message) for name, each in failing.items())[:MAX_KEPT],
        failure_output=_described(failing),
        old_failures=tuple(name for each in findings for name in each.old_failures if name not in failing),
        flaky=tuple(name for each in findings for name in each.flaky),
        changed_tests=changed_tests,
        witnesses=tuple(witnesses[:MAX_KEPT]),
        unrun_files=tuple(map(printable, unrun_files)),
        unrun_lines=_unrun_lines(change, coverage, unrun_files) if findings else {},
    )
    return concluded(facts)


def concluded(facts: Verdict) -> Verdict:
    """Fills in the evidence and the summary. The first case that fits decides."""
    if not facts.changed:
        return facts.model_copy(update={"summary": "No file was changed."})
    if facts.failures:
        names = listed(each.name for each in facts.failures)
        why = f" ({facts.failures[0].message})" if len(facts.failures) == 1 and facts.failures[0].message else ""
        return facts.model_copy(update={"summary": f"Failing: {names}{why}. The work is kept."})
    evidence: Evidence = "untested"
    if facts.changed_tests:
        evidence = "tests-changed"
    elif facts.witnesses and not facts.was_declined:
        evidence = "verified"
    elif facts.passes and not facts.unrun_files and not facts.was_declined:
        evidence = "unbroken"
    return facts.model_copy(update={"evidence": evidence, "summary": " ".join(_sentences(facts, evidence))})


def is_about(brief: str, test: str) -> bool:
    """Whether the brief asks for passing tests, names this one, or uses most of the words in its name."""
    sentences = [each for each in re.split(r"(?<=[.!?;])\s|\n", brief) if not _SETS_THEM_ASIDE.search(each.lower())]
    if any(_WANTS_GREEN.search(each.lower()) for each in sentences):
        return True
    said = " ".join(sentences)
    own_name = re.split(r"\.|::| [›>] ", test.partition("[")[0])[-1]
    if re.search(rf"(?<![A-Za-z0-9_]){re.escape(own_name)}(?![A-Za-z0-9_])", said) and len(own_name) > 3:
        return True
    words = _words(own_name)
    return 2 * len(words & _words(said)) > len(words)


def _owed(found: Findings, wishes: Wishes) -> dict[str, Outcome]:
    """The old failures that are no excuse."""
    if wishes.check_was_given or str(found.check) in found.old_failures:
        return found.old_failures
    failures = found.old_failures.items()
    return {name: each for name, each in failures if name in wishes.tests_to_pass or is_about(wishes.words, name)}


def _coverage(findings: Sequence[Findings]) -> dict[str, FileCoverage]:
    """Of the files that were run. A line counts as missed only if every check that ran its file missed it."""
    merged: dict[str, FileCoverage] = {}
    for found in findings:
        for path, each in found.after.coverage.items():
            if each.was_run and found.after.report.passes:
                merged[path] = FileCoverage(True, merged.get(path, each).missed & each.missed)
    return merged


def _unrun_lines(
    change: SplitChange, coverage: dict[str, FileCoverage], unrun_files: list[str]
) -> dict[str, tuple[int, ...]]:
    found = {}
    for path, lines in change.lines.items():
        if missed := [line for line in lines if path in unrun_files or line in coverage[path].missed]:
            found[printable(path)] = tuple(missed)
    return found


def _described(failing: dict[str, Outcome]) -> str:
    """For whoever repairs: the first few in full, and the rest by name."""
    shown = list(failing.items())[:FAILURES_IN_FULL]
    parts = []
    for name, each in shown:
        detail = sizes.ends_of(each.detail, FAILURE_TOKENS // len(shown))
        parts.append(f"FAILED {name}\n{detail}" if detail else f"FAILED {name}: {each.message}")
    if others := list(failing)[FAILURES_IN_FULL:]:
        parts.append(f"Also failing: {listed(others, 20)}")
    return "\n\n".join(parts)


def _sentences(facts: Verdict, evidence: Evidence) -> Iterable[str]:
    for how, words in TEST_CHANGES.items():
        if names := [name for name, each in facts.changed_tests.items() if each == how]:
            yield f"{words}: {listed(names)}."
    if facts.was_declined:
        yield "The check was not allowed to run."
    elif facts.witnesses:
        if len(facts.witnesses) == 1:
            yield f"The test “{facts.witnesses[0].name}” fails without the change, and passes with it."
        else:
            yield f"{len(facts.witnesses)} tests fail without the change, and pass with it."
    elif not facts.checks:
        yield "There is no check for these files, so nothing has tested the change."
    elif not facts.passes:
        yield "The check ran no test."
    elif evidence != "tests-changed":
        yield "Nothing broke, but no test fails without the change."
    if facts.unrun_files and (facts.checks or evidence == "untested"):
        yield f"No test runs {listed(facts.unrun_files)}."
    if lines := sum(len(lines) for path, lines in facts.unrun_lines.items() if path not in facts.unrun_files):
        yield f"The tests leave out {counted(lines, 'changed line')}."
    if facts.old_failures:
        yield f"These failed before too: {listed(facts.old_failures)}."
    if facts.flaky:
        yield f"These may be flaky, since they failed only once: {listed(facts.flaky)}."


def _words(text: str) -> set[str]:
    words = {word.lower() for word in re.findall(r"[A-Z][a-z]{2,}|[a-z]{3,}", text)}
    return {word.removesuffix("s") for word in words - _FILLER}
