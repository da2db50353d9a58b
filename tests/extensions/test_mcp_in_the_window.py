"""The reference git server, which we did not write, on the window's own loop."""

import asyncio
import json
import sys

from dev3d_desktop.domain.settings import RunOptions
from dev3d_desktop.ui.loop import run_on_qt_loop
from dev3d_desktop.ui.main import open_window
from tests.support.model_server import call
from tests.support.processes import processes_naming
from tests.support.studio import DONE, FIX, commit_all, git, outputs, questions_of, write


def test_an_employee_calls_the_reference_server_and_it_is_gone_after_quit(on_the_windows_loop, studio, tmp_path):
    write(repository := tmp_path / "history", {"a.txt": "a"})
    commit_all(repository)
    server = {"command": sys.executable, "args": ["-m", "mcp_server_git", "--repository", str(repository)]}
    studio.script([call("git__git_log", repo_path=str(repository)), FIX, DONE])

    async def use_the_window():
        async with open_window(studio.project) as interior:
            engine = interior.bench.engine
            questions = questions_of(engine)
            floor = await engine.floors.open(studio.project)
            await engine.extensions.add_servers(json.dumps({"mcpServers": {"git": server}}))
            await engine.extensions.grant(floor, "backend-dev-1", "git", ["git_log"])
            run_id = await engine.runs.start(floor, "Fix add.", RunOptions(pipeline="solo"))
            asked = await questions.get()
            await engine.conversations.answer(run_id, asked.key, "yes")
            await engine.conversations.wait(run_id)
            assert len(processes_naming(str(repository))) == 1
            state = await engine.runs.state(run_id)
        assert not processes_naming(str(repository))
        return type(asyncio.get_running_loop()).__module__, asked, state

    loop, asked, state = run_on_qt_loop(use_the_window())
    assert loop.startswith("qasync")
    assert "git_log of the MCP server git" in asked.title
    assert git(repository, "rev-parse", "HEAD").strip() in outputs(state)[0]
    assert state.status == "done"
