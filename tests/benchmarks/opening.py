"""How often a turn opens with code from a file that a real commit changed, given the commit's message as the brief.

python -m tests.benchmarks.opening REPOSITORY...
python -m tests.benchmarks.opening --time FOLDER

Each repository gives its newest commits that change one to five files, of which one is source code that existed
before and is no test. `--time` measures instead what the index adds to a run in that project folder.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from dev3d_desktop.engine.core import sizes
from dev3d_desktop.engine.turn.background import CODE_SHARE
from dev3d_desktop.routing.habits import READING_TOKENS
from dev3d_desktop.workspace.code.finder import Finder
from dev3d_desktop.workspace.code.history import recently_changed
from dev3d_desktop.workspace.code.languages import language_of
from dev3d_desktop.workspace.evidence.kinds import is_test_file
from dev3d_desktop.workspace.project import Project
from dev3d_desktop.workspace.trees import Trees

BRIEFS = (
    "Timeouts are ignored when the connection is retried",
    "parse_args() drops an option that is given twice",
    "Dates before 1970 are formatted with the wrong year",
    "Add a way to close the cache without flushing it",
    "KeyError in get_default when a field has no name",
)


def commits(trees, count):
    """Each with its parent, its message and the source files that it changed."""
    log = trees.git("log", "--no-merges", "--min-parents=1", "-n", "3000", "-z", "--format=%H %P%n%B", "HEAD")
    for entry in log.decode(errors="replace").split("\0")[:-1]:
        ids, _, message = entry.partition("\n")
        commit, parent = ids.split()
        changes = trees.changes(parent, commit)
        edited = [each.path for each in changes if each.kind == "changed"]
        source = [path for path in edited if language_of(path) and not is_test_file(path)]
        if source and len(changes) <= 5:
            yield parent, message, source
            count -= 1
            if not count:
                return


def find(trees, tree, folder, brief, recent):
    finder = Finder(trees, tree, folder)
    for batch in finder.batches_to_index(brief):
        finder.index(batch)
    return finder.find(brief, recent=recent)


def recall(repository, count, verbose):
    git_folder = subprocess.check_output(["git", "rev-parse", "--absolute-git-dir"], cwd=repository, text=True)
    trees = Trees(Path(git_folder.strip()))
    hits, tokens = [], []
    with tempfile.TemporaryDirectory() as folder:
        for parent, message, source in commits(trees, count):
            excerpts = find(trees, parent, Path(folder), message, recently_changed(repository, parent))
            text = sizes.fitted(excerpts.text, int(READING_TOKENS * CODE_SHARE))
            headings = {line.partition(", line ")[0] for line in text.splitlines()}
            hits.append(not headings.isdisjoint(source))
            tokens.append(sizes.tokens(text))
            if verbose and not hits[-1]:
                print("missed", repr(message[:110]), source, excerpts.files[:3])
    return {"shown": sum(hits), "of": len(hits), "most_tokens": max(tokens)}


def seconds(root):
    """The first run indexes everything. Before each later one, one file changes."""
    with tempfile.TemporaryDirectory() as folder:
        project = Project(root.resolve(), Path(folder), ())
        trees, tree = project.trees(), project.snapshot()
        files = trees.files(tree)
        times = []
        for brief, path in zip(("", *BRIEFS), filter(language_of, files), strict=False):
            entry = f"100644 {trees.store_blob(f'{brief!r}{os.linesep}'.encode())}\t{path}"
            index = Path(folder) / "scratch"
            trees.git("read-tree", tree, index=index)
            trees.git("update-index", "--index-info", index=index, stdin=entry.encode())
            tree = trees.git("write-tree", index=index).decode().strip()
            began = time.perf_counter()
            sizes.fitted(find(trees, tree, Path(folder), brief, recently_changed(root)).text, READING_TOKENS)
            times.append(round(time.perf_counter() - began, 3))
        megabytes = sum(file.stat().st_size for file in Path(folder).glob("index-*")) // 2**20
    later = {"later_s": statistics.median(times[1:]), "slowest_later_s": max(times[1:])}
    return {"files": len(files), "first_s": times[0], **later, "index_mb": megabytes}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=20)
    parser.add_argument("--time", action="store_true")
    parser.add_argument("--verbose", action="store_true")
    given = parser.parse_args()
    results = {
        str(folder): seconds(folder) if given.time else recall(folder, given.commits, given.verbose)
        for folder in given.folders
    }
    print(json.dumps(results))


if __name__ == "__main__":
    main()
