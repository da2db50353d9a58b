"""The mcpServers JSON, as people paste it."""

import json

import pytest

from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.extensions.mcp_config import ServerSettings, add_servers, read_servers, remove_server

GIT = '"Git": {"command": "uvx", "args": ["mcp-server-git", 2], "autoApprove": ["git_commit"]}'


@pytest.fixture
def file(tmp_path):
    return tmp_path / "mcp.json"


@pytest.mark.parametrize(
    "pasted",
    ['{"mcpServers": {%s}, "theme": "dark"}', '\ufeff{"servers":\r\n{%s}}', "{%s}", "%s,", '"mcpServers": {%s}'],
)
def test_every_usual_shape_gives_the_same_server(file, pasted):
    assert add_servers(file, pasted % GIT) == ["git"]
    assert read_servers(file)[0].settings == ServerSettings(command="uvx", args=("mcp-server-git", "2"))
    assert file.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("pasted", "named"),
    [
        ('{"a": {"command": "x",}}', "line 1 column"),
        ('{"a": {"command": "x"}, "a": {"command": "y"}}', "'a' appears twice"),
        ('{"a": {"command": "x"}, "A": {"command": "y"}}', "differ only"),
        ('{"command": "x"}', "must name each server"),
        ('{"a": {"command": "x", "arg": []}}', "did you mean 'args'"),
        ('{"a": {"command": "x", "args": "-y z"}}', "args: Input should be a list"),
        ('{"a": {"type": "sse", "url": "http://localhost/sse"}}', "sse transport is not supported"),
        ('{"a": {"command": "x"}, "b": {}}', "'b': give either a command or a url"),
    ],
)
def test_an_unusable_paste_names_the_cause_and_saves_nothing(file, pasted, named):
    with pytest.raises(UserError, match=named):
        add_servers(file, pasted)
    assert not file.exists()


def test_adding_and_removing_leave_the_others_as_they_were(file):
    before = {"mcpServers": {"broken": {"comand": "x"}}, "note": 1}
    file.write_text(json.dumps(before))
    add_servers(file, GIT)
    assert [bool(each.problem) for each in read_servers(file)] == [True, False]
    remove_server(file, "git")
    assert json.loads(file.read_text()) == before


def test_variables_are_filled_in_or_named(monkeypatch):
    monkeypatch.setenv("A", "1")
    monkeypatch.delenv("B", raising=False)
    assert ServerSettings(command="x", args=("${A}${env:A}${B:-2}",)).expanded().args == ("112",)
    with pytest.raises(UserError, match=r"\$\{B\}"):
        ServerSettings(command="${B}").expanded()
