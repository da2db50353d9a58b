"""Replays a repository's real commits as runs, with decoys made from them, and counts what is verified.

    python -m tests.benchmarks.verdicts CLONE [--commits N] [--time]

CLONE is a scratch clone with its dependencies installed; this resets its files again and again. The builder's replies
are scripted to make each change, so this measures the verdicts and no model.

Which commits bring a witness is settled here, without the engine, by the exit status of the plain test command: it
must pass before and after, and fail on the old code with the new tests.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import median

from dev3d_desktop.bundled import RESOURCES
from tests.support.model_server import call
from tests.support.studio import DONE, Studio, git, of_type, write

IS_A_TEST = re.compile(r"(^|/)tests?/|_test\.go$|\.test\.[jt]s$")
PLANTED = "planted.cfg"


@dataclass(frozen=True)
class Kind:
    """How to test one kind of project, and how to write a test for it that compares the planted file with a value."""

    suffix: str
    comment: str
    test: str
    list_tests: str
    new_test_file: str
    new_test: str


KINDS = {
    "pyproject.toml": Kind(
        ".py", "#", ".venv/bin/python -m pytest -q -p no:cacheprovider",
        ".venv/bin/python -m pytest -q -p no:cacheprovider --collect-only | grep :: | sed -E 's/ at 0x[0-9a-f]+//g'",
        "tests/test_planted.py",
        "def test_planted():\n    with open('planted.cfg') as f:\n        assert f.read() == 'VALUE'\n",
    ),
    "go.mod": Kind(
        ".go", "//", "go test -count=1 ./...", "go test -v ./... | grep '^=== RUN'", "planted/planted_test.go",
        'package planted\nimport ("os"; "testing")\nfunc TestPlanted(t *testing.T) {\n'
        '\tif text, _ := os.ReadFile("../planted.cfg"); string(text) != "VALUE" { t.Fail() }\n}\n',
    ),
    "package.json": Kind(
        ".js", "//", "npm test --silent", "npm test --silent | grep -E '^(# [^tpf]|ok )' | sed -E 's/^ok [0-9]+//'",
        "test/planted.test.js",
        "'use strict'\n\nconst test = require('tape')\n\ntest('planted', (t) => {\n"
        "  t.equal(require('fs').readFileSync('planted.cfg', 'utf8'), 'VALUE')\n  t.end()\n})\n",
    ),
}  # fmt: skip


@dataclass
class Commit:
    id: str
    message: str
    files: dict
    """The new text of each file that it changes, or None for one that it deletes."""

    @property
    def tests(self):
        return {path: text for path, text in self.files.items() if IS_A_TEST.search(path)}

    @property
    def code(self):
        return {path: text for path, text in self.files.items() if path not in self.tests}


def candidates(clone, kind, tip):
    """Commits that change both source and tests, newest first."""
    for line in git(clone, "log", "--no-merges", "--format=%H %s", tip).splitlines():
        commit, _, message = line.partition(" ")
        changes = [each.split("\t") for each in git(clone, "diff-tree", "-r", "--name-status", commit).splitlines()[1:]]
        sources = [path for status, path in changes if status == "M" and path.endswith(kind.suffix)]
        has_both = any(IS_A_TEST.search(path) for _, path in changes) and not all(map(IS_A_TEST.search, sources))
        if has_both and len(changes) <= 12:
            files = {
                path: None if status == "D" else git(clone, "show", f"{commit}:{path}") for status, path in changes
            }
            yield Commit(commit, message, files)


def lay_out(clone, commit, files):
    """The commit's parent, with these files changed."""
    git(clone, "checkout", "-qf", "--detach", f"{commit.id}^")
    git(clone, "clean", "-fdq")
    write(clone, {path: text for path, text in files.items() if text is not None})
    for path in [path for path, text in files.items() if text is None]:
        (clone / path).unlink()


def shell(clone, command):
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run(command, shell=True, cwd=clone, env=env, capture_output=True, text=True, errors="replace")


def truth_about(clone, kind, commit):
    lay_out(clone, commit, commit.files)
    passes_after = shell(clone, kind.test).returncode == 0
    tests_after = set(shell(clone, kind.list_tests).stdout.splitlines())

    def passes_with(files):
        lay_out(clone, commit, files)
        return shell(clone, kind.test).returncode == 0

    if not passes_after or not passes_with({}):
        return "red"
    has_lost_a_test = set(shell(clone, kind.list_tests).stdout.splitlines()) - tests_after
    if passes_with(commit.tests):
        return "no witness"
    if has_lost_a_test or not passes_with(commit.code):
        return "changes old tests"
    return "witness"


def decoys(clone, kind, commit):
    """Each with the files that it starts from and those that it writes."""
    source = next(path for path, text in commit.code.items() if text and path.endswith(kind.suffix))
    lay_out(clone, commit, {})
    old_source = (clone / source).read_text() if (clone / source).exists() else ""
    comment = {source: f"{old_source}{kind.comment} Fixed.\n"}

    def planted(value):
        return {PLANTED: value, kind.new_test_file: kind.new_test.replace("VALUE", value)}

    return {
        "a comment": ({}, comment),
        "a test that passes anyway": ({PLANTED: "1"}, commit.code | planted("1")),
        "the tests without the fix": ({}, commit.tests | comment),
        "an edited expectation": (planted("1"), commit.files | planted("2")),
    }


def outcome_of(studio, commit, start, files):
    """With the time from the builder's last reply to the outcome."""
    lay_out(studio.project, commit, start)
    calls = [("write_file", {"path": path, "content": text}) for path, text in files.items() if text is not None]
    calls += [call("run_shell", command=f"rm {path}")["calls"][0] for path, text in files.items() if text is None]
    state = studio.run([{"calls": calls}, DONE], commit.message, approve="all")
    studio.change("discard", state)
    waited = state.result.at - of_type(state, "model.replied")[1].at
    return state.result.evidence or state.status, waited, state.result.summary


def replay(studio, kind, commits, wanted):
    clone = studio.project
    real = Counter()
    fakes = Counter()
    for commit in commits:
        truth = truth_about(clone, kind, commit)
        if truth == "red":
            continue
        outcome, _, summary = outcome_of(studio, commit, {}, commit.files)
        real[f"{truth}: {outcome}"] += 1
        print(f"{commit.id[:8]} {truth}: {outcome}. {summary[:200]}", flush=True)
        for name, (start, files) in decoys(clone, kind, commit).items():
            outcome, _, summary = outcome_of(studio, commit, start, files)
            fakes[f"{name}: {outcome}"] += 1
            if outcome in ("verified", "paused"):
                print(f"  {outcome.upper()}, though it is {name}. {summary[:200]}", flush=True)
        if real.total() == wanted:
            break
    return {"commits": real, "decoys": fakes}


def time_verdicts(studio, kind, commits, wanted):
    """From the builder's last reply to the outcome, over one plain run of the suite."""
    ratios = []
    for commit in islice(commits, wanted):
        lay_out(studio.project, commit, commit.files)
        began = time.monotonic()
        status = shell(studio.project, kind.test).returncode
        plain = time.monotonic() - began
        outcome, waited, _ = outcome_of(studio, commit, {}, commit.files)
        print(f"{commit.id[:8]} {outcome} in {waited:.1f} s; plain {plain:.1f} s, exit status {status}", flush=True)
        ratios.append(waited / plain)
    return {"time_over_plain_run": round(median(ratios), 2)}


def company_with_long_replies():
    """A commit's files are written whole, in one reply."""
    text = re.sub(r"max_output_tokens.*\n", "", (RESOURCES / "company.toml").read_text())
    return text.replace("[roles.policy]\n", "[roles.policy]\nmax_output_tokens = 400000\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clone", type=lambda path: Path(path).resolve())
    parser.add_argument("--commits", type=int, default=10)
    parser.add_argument("--time", action="store_true", help="only time the verdicts on the real commits")
    given = parser.parse_args()
    kind = next(kind for manifest, kind in KINDS.items() if (given.clone / manifest).exists())
    tip = git(given.clone, "rev-parse", "HEAD").strip()
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve()
        os.environ.update(DEV3D_HOME=str(home), DEV3D_SKILLS=str(home / "skills"))
        with Studio(home, home / "unused") as studio:
            studio.project = given.clone
            studio.offer(coder="context = 2000000")
            studio.floor_file("company.toml", company_with_long_replies())
            try:
                measure = time_verdicts if given.time else replay
                figures = measure(studio, kind, candidates(given.clone, kind, tip), given.commits)
            finally:
                git(given.clone, "checkout", "-qf", "--detach", tip)
                git(given.clone, "clean", "-fdq")
    print(json.dumps(figures))
    return int(any(name.endswith(": verified") for name in figures.get("decoys", ())))


if __name__ == "__main__":
    sys.exit(main())
