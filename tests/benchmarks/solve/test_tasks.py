"""The tasks are sound. They are numbered here, so that a test run does not show which are held out."""

import shutil
import subprocess
from collections import Counter

import pytest

from tests.benchmarks.solve.judge import passes
from tests.benchmarks.solve.tasks import PROJECTS, load_tasks

TASKS = load_tasks()


@pytest.fixture(params=TASKS, ids=[f"{task.set}-{number}" for number, task in enumerate(TASKS, 1)])
def task(request):
    if request.param.file.endswith(".js") and not shutil.which("node"):
        pytest.skip("needs node")
    return request.param


def visible_tests_pass(task, folder):
    return subprocess.run(PROJECTS[task.project]["check"], cwd=folder, capture_output=True).returncode == 0


def test_the_start_fails_the_hidden_test(task, tmp_path):
    task.write_start(tmp_path)
    assert not passes(task, tmp_path)
    if task.project:
        assert visible_tests_pass(task, tmp_path) == (not task.failing_tests)


def test_the_reference_solution_passes(task, tmp_path):
    task.write_solved(tmp_path)
    assert passes(task, tmp_path)
    if task.project:
        assert visible_tests_pass(task, tmp_path)


def test_the_brief_names_no_file(task, tmp_path):
    task.write_start(tmp_path)
    assert not [path.name for path in tmp_path.rglob("*.*") if path.name in task.brief]


def test_the_installed_package_cannot_stand_in_for_the_project(tmp_path):
    assert not passes(next(task for task in TASKS if task.package), tmp_path)


def test_the_sets_are_alike():
    assert len({task.id for task in TASKS}) == 20
    assert Counter(task.set for task in TASKS) == {"tuning": 12, "held-out": 8}
    assert Counter(task.set for task in TASKS if task.package) == {"tuning": 6, "held-out": 4}
    assert Counter(task.set for task in TASKS if task.solution) == {"tuning": 3, "held-out": 2}
