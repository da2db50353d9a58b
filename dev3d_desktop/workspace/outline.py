"""A compact map of a project, within an allowance."""

from collections import Counter
from collections.abc import Sequence

from dev3d_desktop.workspace.git import printable


def outline(files: Sequence[str], relevant: Sequence[str], max_chars: int) -> str:
    """Every file if they fit. Otherwise the top folders, then the relevant files and the folders below."""
    files = [file for file in files if ".egg-info/" not in file]
    if sum(map(len, files)) + len(files) <= max_chars:
        return printable("\n".join(files)) or "(no files yet)"
    tops = Counter(file.partition("/")[0] + "/" for file in files if "/" in file)
    below = Counter("/".join(file.split("/", 2)[:2]) + "/" for file in files if file.count("/") > 1)
    overview = [
        *(f"{folder} ({count:,} files)" for folder, count in tops.most_common(12)),
        *[file for file in files if "/" not in file and not file.startswith(".")][:12],
    ]
    details = [*relevant[:12], *(f"{folder} ({count:,} files)" for folder, count in below.most_common(30))]
    footer = f"({len(files):,} files in all; use list_dir and search for the rest)"
    shown = []
    size = len(footer)
    for line in dict.fromkeys(overview + details):
        size += len(line) + 1
        if size <= max_chars:
            shown.append(line)
    return printable("\n".join([*sorted(shown), footer]))
