"""Mount points, missing rights, closed streams and absurd input: the real command copes, or says why not."""

import json
import os
import shlex
import subprocess

import pytest

from tests.support.model_server import call
from tests.support.studio import BUGGY, DEV3D, DONE, FIX, FIXED, fingerprint

AS_ANYONE = "setpriv --bounding-set=-dac_override,-dac_read_search " if os.geteuid() == 0 else ""
THREE_CHANGES = [
    FIX,
    call("write_file", path="conf/app.ini", content="x = 2\n"),
    call("run_shell", command="rm a"),
    DONE,
]


def shell(studio, line, prefix=""):
    command = f"{prefix}sh -c {shlex.quote(line)}"
    env = os.environ | {"D": DEV3D}
    done = subprocess.run(command, shell=True, cwd=studio.project, env=env, capture_output=True, timeout=100)
    said = (done.stdout + done.stderr).decode(errors="replace")
    assert not any(sign in said for sign in ("Traceback", "fault of its own", "git could not", "Exception")), said
    return done.returncode, said


def with_mount(studio, mount, line):
    return shell(studio, f"{mount} && {line}", "unshare -Urm ")


@pytest.fixture
def change(studio):
    studio.write({"conf/app.ini": "x = 1\n", "a": "old\n"})
    return studio.run(THREE_CHANGES).id


@pytest.mark.parametrize("place", ["conf", "conf/app.ini"])
def test_apply_and_undo_cross_mount_points(studio, change, place):
    before = fingerprint(studio.project)
    assert with_mount(studio, f"mount --bind {place} {place}", f"$D apply {change}")[0] == 0
    assert (studio.read("calc.py"), studio.read("conf/app.ini")) == (FIXED, "x = 2\n")
    assert with_mount(studio, f"mount --bind {place} {place}", f"$D undo {change}")[0] == 0
    assert fingerprint(studio.project) == before


@pytest.mark.parametrize("mount", ["--bind -o ro conf conf", "--bind -o ro conf/app.ini conf/app.ini", "--bind a a"])
def test_an_apply_that_cannot_finish_is_taken_back(studio, change, mount):
    before = fingerprint(studio.project)
    status, said = with_mount(studio, f"mount {mount}", f"$D apply {change}")
    assert (status != 0, "Nothing was written" in said, fingerprint(studio.project)) == (True, True, before)
    assert studio.cli("apply", change).returncode == 0


def test_a_recovery_that_fails_affects_only_its_own_run(studio, change, monkeypatch):
    def crash(*_, **__):
        raise RuntimeError

    monkeypatch.setattr("dev3d_desktop.workspace.writer.Writer.write", crash)
    with pytest.raises(RuntimeError):
        studio.engine(lambda engine: engine.changes.apply(change))
    away = studio.project.rename(studio.project.with_name("away"))
    assert studio.cli("runs", cwd=away).returncode == 0
    assert "is gone" in studio.cli("undo", change, cwd=away).stderr
    assert not studio.project.exists()
    away.rename(studio.project)
    studio.cli("runs")
    assert studio.read("calc.py") == FIXED


@pytest.mark.parametrize(
    ("name", "words"), [("calc.py", "calc.py cannot be read"), (".gitignore", "cannot tell which")]
)
def test_an_unreadable_file_is_named(studio, name, words):
    studio.write({".gitignore": "x\n"})
    (studio.project / name).chmod(0)
    status, said = shell(studio, "$D run fix --pipeline solo", AS_ANYONE)
    assert (status, words in said, studio.server.requests) == (3, True, [])


def test_what_a_command_made_read_only_or_unreadable_is_no_obstacle(studio):
    studio.write({"sub/kept.txt": "x"})
    mess = "mkdir -p cache/pkg; touch cache/pkg/f; chmod -R a-w cache"
    studio.script([FIX, call("run_shell", command=f"{mess}; chmod 0 sub calc.py"), DONE])
    status, said = shell(studio, f"$D run fix --pipeline solo --json --check '{mess}'", AS_ANYONE)
    last = json.loads(said.splitlines()[-1])
    assert (status, last["files"]) == (0, ["cache/pkg/f", "calc.py"])
    assert shell(studio, f"$D discard {last['run_id']}", AS_ANYONE)[0] == 0


@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_a_run_works_with_closed_streams(studio, closed):
    assert shell(studio, f"$D run fix --pipeline solo --apply {closed}")[0] == 0
    assert studio.read("calc.py") == FIXED


@pytest.mark.parametrize("name", ["a\nb", "-x:y;'z\"", " %s {0} "])
def test_a_run_works_in_a_folder_with_an_odd_name(studio, name):
    studio.project = studio.project.rename(studio.project.with_name(name))
    assert shell(studio, "$D run fix --pipeline solo --apply")[0] == 0
    assert studio.read("calc.py") == FIXED


@pytest.mark.parametrize(
    "line",
    [
        "$D run <&-",
        "$D run x --budget nan",
        "$D run x --minutes inf",
        "$D runs --limit 99999999999999999999",
        "$D run x --check \"$(printf '\\377')\"",
        "$D show \"$(printf '\\377')\"",
        "d=$(printf '\\377'); mkdir $d; cd $d; $D run x",
    ],
)
def test_absurd_input_is_bad_usage(studio, line):
    assert shell(studio, line)[0] == 2
    assert (studio.read("calc.py"), studio.server.requests) == (BUGGY, [])
