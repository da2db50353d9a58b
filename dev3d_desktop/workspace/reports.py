"""Reads which tests failed from a runner's own report. Anything doubtful is reported as unknown."""

import re
from dataclasses import dataclass
from xml.etree import ElementTree

JUNIT_FILE = "dev3d-junit.xml"
# Reaches pytest however the check starts it, and lets no old failure hide the tests after it.
REPORTING_ENV = {"PYTEST_ADDOPTS": f'"--junitxml={{temp}}/{JUNIT_FILE}" --maxfail=0 --continue-on-collection-errors'}


@dataclass(frozen=True)
class Report:
    failures: tuple[str, ...]
    passes: int


def read_report(output: str, junit: bytes | None) -> Report | None:
    """None unless exactly one runner reported, and it named every failure that it counted."""
    found = [_junit(junit)] if junit else []
    found += [report for reader in (_unittest, _jest, _vitest, _node_test, _cargo, _go) if (report := reader(output))]
    return found[0] if len(found) == 1 else None


def _counted(names: list[str], failed: int, passes: int) -> Report | None:
    return Report(tuple(sorted(set(names))), passes) if len(set(names)) >= failed else None


def _number(before: str, text: str) -> int:
    return sum(map(int, re.findall(rf"(\d+) {before}", text)))


def _junit(report: bytes) -> Report | None:
    try:
        cases = list(ElementTree.fromstring(report).iter("testcase"))
    except ElementTree.ParseError:
        return None
    failed = [case for case in cases if case.find("failure") is not None or case.find("error") is not None]
    names = [".".join(filter(None, (case.get("classname"), case.get("name")))) for case in failed]
    return _counted(names, 0, sum(case.find("skipped") is None for case in cases) - len(failed))


def _unittest(output: str) -> Report | None:
    totals = re.findall(r"(?m)^Ran (\d+) tests? in .*\n\n((?:OK|FAILED|NO TESTS RAN).*)", output)
    if len(totals) != 1:
        return None
    counts = {name.strip(): int(number) for name, number in re.findall(r"([a-z ]+)=(\d+)", totals[0][1])}
    failed = counts.get("failures", 0) + counts.get("errors", 0) + counts.get("unexpected successes", 0)
    headers = re.findall(r"(?m)^={70}\n(?:FAIL|ERROR): (\S+) \((\S+)\)(.*)", output)
    names = [(where if where.endswith(f".{test}") else f"{where}.{test}") + rest for test, where, rest in headers]
    return _counted(names, failed, max(0, int(totals[0][0]) - failed - counts.get("skipped", 0)))


def _jest(output: str) -> Report | None:
    totals = re.findall(r"(?m)^Tests: +(.*\d+ total)", output)
    if len(totals) != 1:
        return None
    names = []
    file = ""
    for failed_file, title in re.findall(r"(?m)^ ?FAIL +(\S+)|^  ● (?!Console$)(.+)", output):
        file = failed_file or file
        names += [f"{file} › {title}"] if title else []
    return _counted(names, _number("failed", totals[0]), _number("passed", totals[0]))


def _vitest(output: str) -> Report | None:
    totals = re.findall(r"(?m)^ +Test Files .*\n +Tests +(.*)", output)
    if len(totals) != 1 or re.search(r"(?m)^ +Errors +\d+ error", output):
        return None
    return _counted(re.findall(r"(?m)^ FAIL +(.+)", output), _number("failed", totals[0]), _number("passed", totals[0]))


def _node_test(output: str) -> Report | None:
    totals = re.findall(r"(?m)^[#ℹ] pass (\d+)\n[#ℹ] fail (\d+)", output)
    if len(totals) != 1:
        return None
    names = re.findall(r"(?m)^ *not ok \d+ - (.+)", output) + re.findall(r"(?m)^ *✖ (.+) \([\d.]+ms\)", output)
    return _counted(names, int(totals[0][1]), int(totals[0][0]))


def _cargo(output: str) -> Report | None:
    totals = "\n".join(re.findall(r"(?m)^test result: .*", output))
    if not totals or "could not compile" in output or "(signal: " in output:
        return None
    names = re.findall(r"(?m)^test (.+?)(?: \(line \d+\))? \.\.\. FAILED", output)
    return _counted(names, _number("failed", totals), _number("passed", totals))


def _go(output: str) -> Report | None:
    packages = re.findall(r"(?m)^(ok  |FAIL)\t(\S+)", output)
    if not packages or re.search(r"(?m)^panic: ", output):  # a panic hides the tests after it
        return None
    names: list[str] = []
    tests: list[str] = []
    for test, package in re.findall(r"(?m)^ *--- FAIL: (\S+)|^FAIL\t(\S+)", output):
        if test:
            tests.append(test)
        else:
            names += [f"{package}.{each}" for each in tests] or [package]
            tests = []
    return _counted(names, 0, sum(verdict != "FAIL" for verdict, _ in packages))


_OBSTACLES = [
    (
        r"No module named '?(pytest|django)\b|Couldn't import Django",
        "its test runner is not installed. Install the project's dependencies into its .venv",
    ),
    (
        r"(?i)connection refused|ECONNREFUSED|could not connect to server|Is the server running",
        "it cannot reach a service. Start the service, and grant its port or socket in the floor's settings",
    ),
    (
        r"(?i)environment variable \S+ (is )?(not set|missing|required)|Set the \w+ environment variable"
        r"|KeyError: '(?-i:[A-Z]+_[A-Z_]+)'",
        "it needs an environment variable. Grant the variable, or the .env file, in the floor's settings",
    ),
    (r"(?m)^bwrap: ", "the sandbox could not start"),
]


def obstacle(code: int | None, output: str, passes: int) -> str:
    """Why a check could not even start, with the likely cure. Empty if it ran."""
    if code in (126, 127, 9009):
        return "a program that it needs was not found. Install it, or correct the check command"
    return next((cure for pattern, cure in _OBSTACLES if code and not passes and re.search(pattern, output)), "")
