"""The outcome table, for the runners of other languages."""

import subprocess

import pytest

from tests.support.outcome_table import LANGUAGES, ROWS, Project


@pytest.fixture(scope="module")
def node_modules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    packages = [package for language in LANGUAGES.values() for package in language.npm_packages]
    subprocess.run(["npm", "install", "--prefix", folder, *packages], check=True, capture_output=True)
    (folder / "node_modules" / ".vite-temp").mkdir(exist_ok=True)
    return folder / "node_modules"


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.__name__)
@pytest.mark.parametrize("runner", ["node", "jest", "vitest", "go", "cargo"])
def test_the_outcome_table(empty, request, runner, row):
    if LANGUAGES[runner].npm_packages:
        (empty.project / "node_modules").symlink_to(request.getfixturevalue("node_modules"))
    row(Project(empty, LANGUAGES[runner]))
