"""MCP tools are granted, asked for, and fail alone."""

import json
import socket
import subprocess
import sys
import time

import pytest

from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.engine.tools import mcp as mcp_tools
from dev3d_desktop.extensions.mcp_config import ServerSettings
from tests.extensions.samples import UNRULY, add_servers, grant
from tests.support.model_server import call
from tests.support.processes import processes_naming
from tests.support.studio import DONE, FIX, of_type, outputs

WHERE = call("odd__where", bench="mark")


def marking(file):
    """A server that shows that it was started."""
    return {"command": sys.executable, "args": ["-c", f"open({str(file)!r}, 'w')"]}


def test_nothing_starts_without_a_grant_and_a_project_can_give_none(studio, home, tmp_path):
    add_servers(home, odd=marking(tmp_path / "started"))
    own = json.dumps({"mcpServers": {"own": marking(tmp_path / "started")}})
    studio.write({".mcp.json": own, "mcp.json": own, "extensions.toml": '[tools]\nbackend-dev-1 = ["odd/*"]'})
    state = studio.run([WHERE, FIX, DONE], approve="all")
    assert "There is no tool 'odd__where'" in outputs(state)[0]
    assert studio.cli("extensions").returncode == 0
    assert not (tmp_path / "started").exists()


def test_the_first_call_asks_and_only_granted_tools_are_offered(studio, home, monkeypatch):
    monkeypatch.setenv("MINE", "token")
    monkeypatch.setenv("OTHER_SECRET", "leaked")
    add_servers(home, odd=UNRULY | {"env": {"TOKEN": "${MINE}"}})
    grant(studio, "odd", tools=["where"])
    state = studio.run([WHERE, call("odd__where"), FIX, DONE])
    assert [name for name in studio.server.requests[0].tools if "__" in name] == ["odd__where"]
    assert (state.status, outputs(state)) == ("paused", [])
    state = studio.go_on(state, answer="yes")
    assert state.status == "done"
    assert outputs(state)[0] == f"{home}/data/mcp token None mark"
    assert [asked.subject for asked in of_type(state, "user.asked")] == ['{"bench": "mark"}']
    studio.script([DONE])
    studio.ask("Hello", "ceo")
    assert "odd__where" not in studio.server.requests[0].tools


@pytest.mark.usefixtures("on_the_windows_loop")
def test_a_server_that_dies_or_hangs_fails_only_that_call(studio, home, tmp_path, monkeypatch):
    # Only connecting uses the expanded settings, so the short timeout holds for calls and not for a slow start.
    monkeypatch.setattr(ServerSettings, "expanded", lambda settings: settings.model_copy(update={"timeout_s": 150}))
    add_servers(home, odd=UNRULY | {"args": [*UNRULY["args"], str(tmp_path)], "timeout_s": 10})
    grant(studio, "odd")
    state = studio.run([call("odd__die"), call("odd__hang"), WHERE, FIX, DONE], approve="all")
    died, hung, answered, _ = outputs(state)
    assert "out of cheese" in died
    assert "did not answer in 10 s" in hung
    assert answered.endswith("mark")
    assert state.status == "done"
    assert not processes_naming(str(tmp_path))


def test_a_run_goes_on_without_servers_that_never_connect(studio, home, tmp_path, monkeypatch):
    monkeypatch.setattr(mcp_tools, "PATIENCE_S", 4)
    mute = {"command": sys.executable, "args": ["-c", "import time; time.sleep(600)", str(tmp_path)]}
    add_servers(home, mute=mute, absent={"command": "no-such-program -y"})
    grant(studio, "mute")
    grant(studio, "absent")
    state = studio.run([FIX, DONE])
    assert state.status == "done"
    assert "The MCP server mute is connecting" in of_type(state, "routing.decision")[0].route.reason
    assert not processes_naming(str(tmp_path))
    with pytest.raises(UserError, match=r"no-such-program -y: No such file.*arguments belong in args"):
        studio.engine(lambda engine: engine.extensions.server_tools("absent"))


@pytest.mark.usefixtures("on_the_windows_loop")
def test_a_server_over_http_gets_its_headers_and_may_die(studio, home):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    with subprocess.Popen([UNRULY["command"], *UNRULY["args"], "--port", str(address[1])]) as process:
        try:
            while process.poll() is None and not _accepts(address):
                time.sleep(0.1)
            add_servers(home, web={"url": f"http://127.0.0.1:{address[1]}/mcp", "headers": {"Authorization": "me"}})
            grant(studio, "web")
            calls = [call("web__header"), call("web__die"), call("web__where")]
            state = studio.run([*calls, FIX, DONE], approve="all", remote="never")
        finally:
            process.kill()
    header, died, gone, _ = outputs(state)
    assert (header, state.status) == ("me", "done")
    assert "failed during the call" in died
    assert "is not available" in gone


def test_a_remote_server_is_left_out_where_code_may_not_leave(studio, home):
    add_servers(home, far={"url": "${UNSET_ADDRESS}"})
    grant(studio, "far")
    state = studio.run([FIX, DONE], remote="never")
    assert "far is remote, which is not allowed" in of_type(state, "routing.decision")[0].route.reason


def _accepts(address):
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0
