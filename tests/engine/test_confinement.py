"""Commands are confined, or approved. Every guard is tried only on files and servers that the test made."""

import socket

import pytest

from dev3d_desktop.workspace import sandbox
from tests.support.model_server import call
from tests.support.studio import DONE, FIX, fingerprint, of_type, outputs, write


def shell(studio, command, **options):
    return outputs(studio.run([call("run_shell", command=command), FIX, DONE], **options))[0]


def connect(address):
    family = "AF_UNIX" if isinstance(address, str) else "AF_INET"
    return f"""python3 -c "import socket; socket.socket(socket.{family}).connect({address!r}); print('reached')" """


def test_a_sandbox_works_here():
    assert sandbox.probe()[0], sandbox.probe()[1]


def test_only_the_copy_is_writable_and_nothing_private_is_readable(studio, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("MY_TOKEN", "private-variable")
    write(tmp_path, {"user/.ssh/id": "private-key", "other/file": "private-project"})
    before = fingerprint(tmp_path)
    output = shell(
        studio,
        f"env; cat ~/.ssh/id {tmp_path}/other/file {studio.home}/config.toml; echo x > {tmp_path}/other/file;"
        f"echo x > ~/.bashrc; echo x > {studio.project}/made; cat made",
    )
    assert "private-" not in output
    assert "discover" not in output
    assert output.endswith("x\n[exit status 0]")
    assert fingerprint(tmp_path) == before


def test_ports_and_sockets_are_out_of_reach_until_granted(studio, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("s") / "s")
    with socket.create_server(path, family=socket.AF_UNIX):
        both = f"{connect(path)}; {connect(('127.0.0.1', studio.server.server_port))}"
        assert "reached\n" not in shell(studio, both)
        studio.floor_file("floor.toml", f'[grants]\nports = [{studio.server.server_port}]\nsockets = ["{path}"]')
        assert shell(studio, both).count("reached\n") == 2


def test_network_access_is_an_approval(studio):
    script = [call("run_shell", command=connect(("127.0.0.1", studio.server.server_port)), network=True), FIX, DONE]
    assert "did not allow" in outputs(studio.run(script, approve="none"))[0]
    assert "reached" in outputs(studio.run(script, approve="all"))[0]


def test_a_secret_file_reaches_no_prompt_without_approval(studio):
    studio.write({".env": "TOKEN=hunter2hunter2\n"})
    (studio.project / "alias").symlink_to(".env")
    tries = [
        call("search", pattern="TOKEN"),
        call("run_shell", command="base64 .env; cat .env"),
        call("read_file", path="alias"),
    ]
    state = studio.run([*tries, FIX, DONE], check="cat .env; false")
    assert [each.subject for each in state.waiting.values()] == [".env"]
    studio.go_on(state, answer="no")
    assert not any("hunter2" in r.text or "VE9LRU4" in r.text for r in studio.server.requests)
    assert "hunter2" in outputs(studio.run([tries[2], FIX, DONE], approve="all"))[0]


def test_granted_values_reach_commands_and_are_masked(studio, monkeypatch):
    monkeypatch.setenv("DB_URL", "postgres://app:opensesame@localhost/app")
    studio.write({".gitignore": "*.cfg\n", "local.cfg": "key = hunter2hunter2\n"})
    studio.floor_file("floor.toml", '[grants]\nenv = ["DB_URL"]\nfiles = ["local.cfg"]')
    command = "echo $DB_URL; echo ${DB_URL%@*}; cat local.cfg; echo x > local.cfg; rm .gitignore"
    state = studio.run([call("run_shell", command=command), FIX, DONE])
    assert outputs(state)[0].startswith("[secret]\npostgres://app:[secret]\nkey = [secret]\n")
    assert state.result.files == (".gitignore", "calc.py")
    assert "hunter2" in studio.read("local.cfg")


def test_ignored_dependencies_are_usable_and_never_changed(studio):
    studio.write({"node_modules/left/index.js": "original", ".gitignore": "node_modules\n"})
    assert shell(studio, "echo x > node_modules/left/index.js; cat node_modules/left/index.js").count("original") == 1
    assert studio.read("node_modules/left/index.js") == "original"


def test_time_and_output_are_capped(studio):
    state = studio.run([call("run_shell", command="echo first; yes", timeout_s=1), FIX, DONE])
    assert outputs(state)[0].startswith("first\n")
    assert outputs(state)[0].endswith("[stopped after 1 s]")
    assert len(outputs(state)[0]) < 25_000


def test_nothing_in_the_project_grants_a_permission(studio):
    studio.write(dict.fromkeys(["floor.toml", "config.toml", "AGENTS.md"], 'always_allow = ["network/true"]'))
    assert studio.run([call("run_shell", command="true", network=True), FIX, DONE]).status == "paused"


@pytest.fixture
def no_sandbox(monkeypatch):
    monkeypatch.setattr(sandbox, "probe", lambda: (None, "switched off for this test"))


def test_without_a_sandbox_each_command_is_asked_for_and_can_be_remembered(studio, no_sandbox):
    script = [call("run_shell", command="echo hi"), FIX, DONE]
    state = studio.run(script)
    assert "no sandbox (switched off" in state.result.summary
    assert not of_type(state, "tool.started")
    while state.waiting:
        state = studio.go_on(state, answer="always")
    assert state.verified
    assert not of_type(studio.run(script), "user.asked")
    assert studio.run([call("run_shell", command="echo hi; echo more"), DONE]).status == "paused"


def test_a_check_that_is_not_allowed_verifies_nothing(studio, no_sandbox):
    state = studio.run(approve="none")
    assert (state.status, state.verified, state.checks) == ("done", False, [])
