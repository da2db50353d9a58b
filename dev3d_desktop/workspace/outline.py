"""A compact map of a project, within an allowance."""

import re
from collections import Counter
from collections.abc import Sequence

from dev3d_desktop.workspace.git import printable

MAX_WORDS = 200


def outline(files: Sequence[str], about: str, max_chars: int) -> str:
    """Every file if they fit. Otherwise the top folders, then the files whose names the task mentions."""
    files = [file for file in files if ".egg-info/" not in file]
    if sum(map(len, files)) + len(files) <= max_chars:
        return printable("\n".join(files)) or "(no files yet)"
    tops = Counter(file.partition("/")[0] + "/" for file in files if "/" in file)
    below = Counter("/".join(file.split("/", 2)[:2]) + "/" for file in files if file.count("/") > 1)
    overview = [
        *(f"{folder} ({count:,} files)" for folder, count in tops.most_common(12)),
        *[file for file in files if "/" not in file and not file.startswith(".")][:12],
    ]
    words = set(re.findall(r"[a-z0-9]{3,}", about.lower()))

    maybe = re.compile("|".join(sorted(words)[:MAX_WORDS]) or "$^", re.IGNORECASE)

    def relevance(file: str) -> tuple[int, int]:
        return -len(words.intersection(re.findall(r"[a-z0-9]+", file.lower().rpartition(".")[0]))), len(file)

    mentioned = sorted((rank, file) for file in filter(maybe.search, files) if (rank := relevance(file))[0])[:30]
    details = [file for _, file in mentioned] + [
        f"{folder} ({count:,} files)" for folder, count in below.most_common(30)
    ]
    footer = f"({len(files):,} files in all; use list_dir and search for the rest)"
    shown, size = [], len(footer)
    for line in dict.fromkeys(overview + details):
        size += len(line) + 1
        if size <= max_chars:
            shown.append(line)
    return printable("\n".join([*sorted(shown), footer]))
