import pytest

from tests.support.model_server import ModelServer, hand_off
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
        await user.reads(user.window.notices.standing.text, "“Fix add” was paused")
        await user.clicks("Always allow")
        await user.sees_the_run("Done, verified")
        await user.sees(user.window.docks["inbox"].isHidden)
        await user.presses("Ctrl+4")
        await user.chooses("Posture", "quality")
        await user.sees(lambda: user.bench.current.floor.posture == "quality")
        assert user.bench.current.floor.settings.always_allow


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


async def test_a_run_left_at_work_is_offered_again(project, server, script):
    script.go.clear()
    async with at_the_window(project) as user:
        await user.starts("Fix add")
        await user.sees(lambda: server.requests)
    script.go.set()
    async with at_the_window() as user:
        await user.clicks("Resume", user.window.notices)
        await user.sees_the_run("Done, verified")
        await user.sees(user.window.notices.standing.isHidden)
