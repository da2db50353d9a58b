"""Reads from a check's output why it could not even start."""

import re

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
_MISSING_PACKAGE = re.compile(
    r"No module named '(\w+)"
    r"|Cannot find (?:module|package) '([@\w][^']*)'"
    r"|no matching package named `([^`]+)`|failed to download `([\w-]+)"
    r"|no required module provides package ([^\s;]+)|go: (\S+)@\S+: Get |go: downloading (\S+)"
)


def obstacle(code: int | None, output: str, passes: int) -> str:
    """The likely cause and cure. Empty if the check ran."""
    if code in (126, 127, 9009) or (code and not passes and re.search(r"(?m)^make.*Error 127$", output)):
        return "a program that it needs was not found. Install it, or correct the check command"
    if not code or passes:
        return ""
    return next((cure for pattern, cure in _OBSTACLES if re.search(pattern, output)), "")


def missing_packages(output: str) -> set[str]:
    return {"".join(groups) for groups in _MISSING_PACKAGE.findall(output)}
