"""Finds the processes that a test started, by a mark in their command line. Linux only."""

from contextlib import suppress
from pathlib import Path


def processes_naming(mark):
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):  # it has just ended
            if mark.encode() in file.read_bytes():
                found.append(int(file.parent.name))
    return found
