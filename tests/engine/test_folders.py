"""The user's folder is theirs, in whatever state they keep it."""

import os

import pytest

from dev3d_desktop.domain.changes import Conflict
from dev3d_desktop.domain.errors import UserError
from tests.support.model_server import call
from tests.support.studio import BUGGY, DONE, FIX, FIXED, commit_all, fingerprint, git, outputs, write

LONG = "".join(f"line {n}\n" for n in range(20))


def listed_move(studio):
    return studio.engine(lambda engine: engine.runs.history(None))[0].move


def plain(project):
    pass


def no_commits(project):
    git(project, "init", "-q")


def dirty(project):
    write(project, {"gone.txt": "x", "staged.txt": "1", "stashed.txt": "1"})
    commit_all(project)
    git(project, "checkout", "-qb", "féat/#1'x")
    write(project, {"stashed.txt": "2"})
    git(project, "stash")
    write(project, {"staged.txt": "2"})
    git(project, "add", "staged.txt")
    write(project, {"staged.txt": "3"})
    (project / "gone.txt").unlink()


def subfolder(project):
    write(project.parent, {"beside.txt": "x"})
    commit_all(project.parent)


def ignored_by_a_parent(project):
    write(project.parent, {".gitignore": "*"})
    git(project.parent, "init", "-q")


def hooks_and_filters(project):
    write(project, {".gitattributes": "* text eol=crlf filter=spy ident\n"})
    commit_all(project)
    spy = f"touch {project}/ran; cat"
    for key in ("filter.spy.clean", "filter.spy.smudge", "core.fsmonitor"):
        git(project, "config", key, spy)
    for hook in ("post-checkout", "post-index-change", "reference-transaction"):
        write(project, {f".git/hooks/{hook}": f"#!/bin/sh\n{spy}"})
        (project / ".git/hooks" / hook).chmod(0o755)


def odd_names(project):
    write(project, dict.fromkeys(["-rf", "a b\n.txt", "ü/*[x]", ":(top)", os.fsdecode(b"\xff.txt"), '"q"'], "x"))
    (project / "dangling").symlink_to("nowhere")
    os.mkfifo(project / "pipe")


@pytest.mark.parametrize(
    "arrange", [plain, no_commits, dirty, subfolder, ignored_by_a_parent, hooks_and_filters, odd_names]
)
def test_only_the_change_is_written_and_undo_restores_every_byte(studio, arrange):
    arrange(studio.project)
    before = fingerprint(studio.project.parent)
    state = studio.run()
    assert (state.verified, state.result.files) == (True, ("calc.py",))
    assert fingerprint(studio.project.parent) == before
    studio.change("apply", state)
    assert fingerprint(studio.project.parent) == before | {
        "project/calc.py": (FIXED.encode(), before["project/calc.py"][1])
    }
    studio.change("undo", state)
    assert fingerprint(studio.project.parent) == before


def test_work_starts_from_what_the_user_sees(studio, tmp_path):
    write(tmp_path / "lib", {"lib.py": "x = 1\n"})
    commit_all(tmp_path / "lib")
    studio.write({".gitignore": "*.log\n", "kept.log": "x"})
    commit_all(studio.project)
    git(studio.project, "add", "-f", "kept.log")
    git(studio.project, "submodule", "add", "-q", str(tmp_path / "lib"), "lib")
    studio.write({"untracked.txt": "x", "ignored.log": "x"})
    state = studio.run(
        [call("run_shell", command="ls . lib"), call("edit_file", path="lib/lib.py", old="1", new="2"), FIX, DONE]
    )
    assert {"kept.log", "untracked.txt", "lib.py"} <= set(outputs(state)[0].split())
    assert "ignored.log" not in outputs(state)[0]
    studio.change("apply", state)
    assert studio.read("lib/lib.py") == "x = 2\n"


def test_shell_changes_are_in_the_diff_and_litter_is_not(studio):
    studio.write({"old/a.txt": "x", "swap": "file", "run.sh": "x", ".gitignore": "*.local\n"})
    (studio.project / "run.sh").chmod(0o640)
    before = fingerprint(studio.project)
    script = (
        "rm -r old swap; echo y > old; mkdir swap; echo z > swap/in; chmod +x run.sh; ln -s calc.py link;"
        "printf '\\0\\1' > blob; mkdir -p __pycache__ build; touch __pycache__/x build/y .coverage;"
        "git init -q nest; echo n > nest/f"
    )
    state = studio.run([call("run_shell", command=script), call("write_file", path="my.local", content="x"), FIX, DONE])
    assert set(state.result.files) == {
        "blob",
        "calc.py",
        "link",
        "my.local",
        "nest/f",
        "old",
        "old/a.txt",
        "run.sh",
        "swap",
        "swap/in",
    }
    assert [each.path for each in studio.change("diff", state)] == list(state.result.files)
    studio.change("apply", state)
    assert (studio.read("old"), studio.read("swap/in"), (studio.project / "link").is_symlink()) == ("y\n", "z\n", True)
    assert (studio.project / "run.sh").stat().st_mode & 0o777 == 0o750
    studio.change("undo", state)
    assert fingerprint(studio.project) == before


def test_apply_and_undo_keep_later_edits(studio):
    studio.write({"calc.py": f"'''\n{LONG}'''\n{BUGGY}"})
    state = studio.run()
    studio.write({"calc.py": studio.read("calc.py").replace("line 1\n", "mine\n")})
    assert studio.change("apply", state).unchecked_merge
    assert [result.passed for result in studio.change("check_project", state)] == [True]
    studio.write({"calc.py": studio.read("calc.py").replace("line 9\n", "mine too\n")})
    studio.change("undo", state)
    assert studio.read("calc.py").endswith(BUGGY)
    assert studio.read("calc.py").count("mine") == 2


def test_a_conflict_writes_nothing_says_where_and_can_be_updated(studio):
    state = studio.run([FIX, call("write_file", path="a.txt", content="x"), DONE])
    studio.write({"calc.py": BUGGY.replace("a - b", "a - b  # mine")})
    before = fingerprint(studio.project)
    with pytest.raises(Conflict, match=r"calc\.py at line 2"):
        studio.change("apply", state)
    assert fingerprint(studio.project) == before
    both = FIXED.replace("a + b", "a + b  # mine")
    studio.script([call("write_file", path="calc.py", content=both), DONE])
    state = studio.go_on(state, "update")
    assert state.verified
    assert not studio.change("apply", state).unchecked_merge
    assert studio.read("calc.py") == both


def test_an_ignored_file_or_a_link_in_the_way_is_a_conflict(studio, tmp_path):
    studio.write({".gitignore": "local.cfg\nout\n", "local.cfg": "precious"})
    (tmp_path / "elsewhere").mkdir()
    (studio.project / "out").symlink_to(tmp_path / "elsewhere")
    for path in ("local.cfg", "out/file"):
        state = studio.run([call("write_file", path=path, content="x"), FIX, DONE])
        before = fingerprint(tmp_path)
        with pytest.raises(Conflict, match="in its way"):
            studio.change("apply", state)
        assert fingerprint(tmp_path) == before


def test_apply_by_file_then_the_rest(studio):
    state = studio.run([FIX, call("write_file", path="a.txt", content="x"), DONE])
    assert studio.change("apply", state, ["a.txt"]).unchecked_merge
    assert studio.read("calc.py") == BUGGY
    assert studio.change("apply", state).files == ("calc.py",)
    with pytest.raises(UserError, match="already applied"):
        studio.change("apply", state)
    assert listed_move(studio) == "applied"
    studio.change("undo", state)
    assert listed_move(studio) == "partly applied"


def test_apply_as_a_branch_touches_no_file_index_or_hook(studio):
    commit_all(studio.project.parent)
    hook = studio.project.parent / ".git/hooks/reference-transaction"
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    state = studio.run()
    studio.change("apply_as_branch", state, "fix/add")
    assert git(studio.project, "show", "fix/add:project/calc.py") == FIXED
    assert git(studio.project, "status", "--porcelain") == ""
    assert listed_move(studio) == "on branch fix/add"
    with pytest.raises(UserError, match="already exists"):
        studio.change("apply_as_branch", state, "fix/add")


def test_a_reused_copy_holds_nothing_of_the_run_before(studio):
    first = studio.run(check="echo junk >> calc.py; touch junk /tmp/left")
    assert first.status == "done"
    (studio.project / "test_calc.py").unlink()
    state = studio.run([call("run_shell", command="ls -A . /tmp/left; cat calc.py"), FIX, DONE])
    assert "junk" not in outputs(state)[0]
    assert "No such file" in outputs(state)[0]
    assert state.result.files == ("calc.py",)


def test_the_apps_own_home_inside_a_project_stays_out_of_the_copy(studio, monkeypatch):
    studio.write({"app-home/config.toml": (studio.home / "config.toml").read_text()})
    monkeypatch.setenv("DEV3D_HOME", str(studio.project / "app-home"))
    assert outputs(studio.run([call("list_dir"), FIX, DONE]))[0] == "calc.py\ntest_calc.py"
    monkeypatch.setenv("HOME", str(studio.project))
    with pytest.raises(UserError, match="home folder"):
        studio.run()


def test_a_huge_file_is_refused_by_name(studio):
    with (studio.project / "weights.bin").open("wb") as sparse:
        sparse.truncate(11 * 10**9)
    assert "weights.bin" in studio.run().result.summary
    (studio.project / "weights.bin").unlink()


def test_a_branch_holds_the_change_alone_on_top_of_later_commits(studio):
    studio.write({"calc.py": f"'''\n{LONG}'''\n{BUGGY}", ".gitignore": "*.local\n"})
    commit_all(studio.project)
    committed = studio.read("calc.py")
    studio.write({"calc.py": committed.replace("line 1\n", "private\n")})
    state = studio.run([FIX, call("write_file", path="a.local", content="x"), DONE])
    studio.write({"calc.py": committed.replace("line 9\n", "later\n")})
    git(studio.project, "commit", "-qam", "later")
    notes = " ".join(studio.change("apply_as_branch", state, "fix").notes)
    assert git(studio.project, "diff", "--numstat", "main", "fix") == "1\t1\tcalc.py\n"
    assert "a.local" in notes
    assert "has not been checked" in notes


def test_a_branch_is_refused_if_the_change_rests_on_uncommitted_work(studio):
    git(studio.project, "init", "-q")
    with pytest.raises(Conflict, match="Commit your work first"):
        studio.change("apply_as_branch", studio.run(), "fix")


def test_an_update_that_fails_leaves_the_change_as_it_was(studio):
    state = studio.run()
    patch = studio.patch(state)
    studio.write({"calc.py": BUGGY.replace("a - b", "a - b  # mine")})
    state = studio.go_on(state, "update")
    assert (state.status, studio.patch(state)) == ("failed", patch)
