import subprocess
import sys
import time

import pytest
from PySide6.QtWidgets import QPushButton

from tests.support.model_server import ModelServer, hand_off
from tests.ui.window.sample import make_project
from tests.ui.window.user import at_the_window


@pytest.fixture
def remote_server(home, script):
    prices = 'local = false\n[models."box/coder"]\ninput_price = 1\noutput_price = 1\ncontext = 64000\n'
    with ModelServer(script) as server:
        yield server.configure(home, prices)


async def test_an_approval_waits_across_a_restart_and_is_remembered(project, remote_server):
    async with at_the_window(project) as user:
        await user.starts("Fix add")
        await user.finds("Allow")
        assert user.bench.state.people["backend-dev-1"].status == "blocked"
    assert not remote_server.requests
    async with at_the_window() as user:
        await user.reads(user.interior.notices.standing.text, "“Fix add” was paused")
        await user.clicks("Always allow")
        await user.sees_the_run("Done, verified")
        await user.sees(user.window.docks["inbox"].isHidden)
        await user.presses("Ctrl+4")
        await user.chooses("Posture", "quality")
        await user.sees(lambda: user.bench.current.floor.posture == "quality")
        assert user.bench.current.floor.settings.always_allow


async def test_a_double_click_does_not_allow_the_next_floors_request(project, remote_server, tmp_path):
    async with at_the_window(project) as user:
        requests = user.interior.inbox.requests
        await user.starts("Fix add")
        await user.finds("Allow")
        await user.bench.open_floor(make_project(tmp_path / "other"))
        await user.starts("Fix add")
        await user.sees(lambda: len(requests) == 2)
        first, second = requests.values()
        enabled = []
        user.interior.inbox.counted.connect(
            lambda _: enabled.extend(b.isEnabled() for b in second.findChildren(QPushButton))
        )
        await user.clicks("Allow", first)
        await user.sees(lambda: enabled)
        assert not any(enabled)
        await user.finds("Allow", second)


async def test_a_denial_sends_nothing(project, remote_server):
    async with at_the_window(project) as user:
        await user.starts("Fix add")
        await user.clicks("Deny")
        await user.sees(lambda: user.bench.run.result)
        assert not remote_server.requests


async def test_a_question_is_answered(project, server):
    server.script = [hand_off(objective="Fix it", acceptance=["It works"], size="small", question="Which function?")]
    async with at_the_window(project) as user:
        await user.starts("Fix it", "quick-answer")
        await user.reads(await user.finds("What is asked"), "Which function?")
        await user.types("Your answer", "The one in calc.py", enter=True)
        await user.sees(lambda: "The one in calc.py" in server.requests[-1].text)


@pytest.fixture
def killed_run(project, server, script):
    script.go.clear()
    command = [sys.executable, "-c", "from dev3d_desktop.cli.main import main; main()", "run", "Fix add"]
    with subprocess.Popen([*command, "--pipeline", "solo", "--project", project], stdout=subprocess.DEVNULL) as run:
        while not server.requests and run.poll() is None:
            time.sleep(0.05)
        run.kill()
    script.go.set()


async def test_a_run_that_was_killed_is_offered_again(project, killed_run):
    async with at_the_window(project) as user:
        await user.sees_the_run("Interrupted")
        await user.clicks("Resume", user.interior.notices)
        await user.sees_the_run("Done, verified")
        await user.sees(user.interior.notices.standing.isHidden)
