"""The outcome table, for the runners that need no download. `tests/live` has the others."""

import pytest

from tests.support.outcome_table import LANGUAGES, ROWS, Project


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.__name__)
@pytest.mark.parametrize("runner", ["pytest", "unittest", "exit status"])
def test_the_outcome_table(empty, runner, row):
    row(Project(empty, LANGUAGES[runner]))
