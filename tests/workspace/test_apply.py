"""Applying and undoing random changes over random edits, with real git and real files."""

import os
import random
import shutil

import pytest

from dev3d_desktop.domain.changes import Conflict
from tests.support.model_server import call
from tests.support.studio import DONE, FIX, commit_all, git, write

MARKERS = f"<<<<<<< HEAD\nmine\n=======\ntheirs\n>>>>>>> {'a1' * 20}\n"
FILES = ["a.txt", "b.txt", "keys/c.cfg", "keys/deep/d", "build/e.sh", "f.log", "g é.txt", "h/i", "j"]
NEW_NAMES = ["x.log", "build/y", "dist/z", "new/deep/w", "empty/v", "u.pyc", "hollow", "t.txt"]


def lines(name):
    return "".join(f"line {number} of {name}\n" for number in range(12))


def everything(folder):
    found = {}
    for path in folder.rglob("*"):
        content = os.fsencode(path.readlink()) if path.is_symlink() else path.read_bytes() if path.is_file() else None
        info = path.lstat()
        found[path.relative_to(folder).as_posix()] = (content, info.st_mode, info.st_uid, info.st_gid)
    return found


def arrange(project, rng):
    write(project, {name: lines(name) + rng.choice(["", MARKERS]) for name in FILES})
    (project / "link").symlink_to("a.txt")
    commit_all(project)
    write(project, {".gitignore": "*.log\n", "ignored.log": "the user's own"})
    for empty in ("empty", "hollow/inner"):
        (project / empty).mkdir(parents=True)
    for path in [*FILES, "keys", "keys/deep", "empty", "hollow"]:
        (project / path).chmod(rng.choice([0o700, 0o750, 0o755] + [0o600, 0o664, 0o444] * (path in FILES)))
        if os.geteuid() == 0:
            os.chown(project / path, rng.choice([0, 1234]), rng.choice([0, 1235]))
    git(project, "config", "core.fileMode", "false")


def random_change(rng):
    """Commands, and the files whose content they are not meant to remove."""
    commands, surviving = [], set(FILES)
    for name, new in zip(rng.sample(FILES, 5), rng.sample(NEW_NAMES, 5), strict=True):
        move = f"mkdir -p $(dirname {new}); mv '{name}' {new}"
        removals = [f"rm '{name}'", f"ln -sf calc.py '{name}'", f"rm '{name}'; mkdir '{name}'; echo x > '{name}/in'"]
        others = [move, move, f"{move}; echo more >> {new}", f"chmod +x '{name}'", f"chmod -x '{name}'"]
        others += [f"sed -i 1s/line/LINE/ '{name}'", f"echo more >> '{name}'; echo '/{name}' >> .gitignore"]
        commands.append(rng.choice(removals + others))
        surviving -= {name} if commands[-1] in removals else set()
    return [*commands, *rng.sample(["mv keys vault", "rm link; echo x > link", "true"], 1)], surviving


@pytest.mark.parametrize("seed", range(25))
def test_a_random_change_loses_nothing_and_its_undo_restores_every_byte_mode_and_owner(studio, seed):
    rng = random.Random(seed)
    arrange(studio.project, rng)
    commands, surviving = random_change(rng)
    state = studio.run([call("run_shell", command="\n".join(commands)), FIX, DONE], check="true")
    for name in rng.sample(FILES, 2):
        file = studio.project / name
        mode = file.stat().st_mode
        file.chmod(0o600)
        file.write_text(file.read_text().replace("line 6", "mine"))
        file.chmod(mode)
    studio.write({"mine.txt": "x"})
    before = everything(studio.project)
    try:
        studio.change("apply", state)
    except Conflict:
        assert everything(studio.project) == before
        return
    applied = everything(studio.project)
    contents = b"".join(content or b"" for path, (content, *_) in applied.items() if not path.startswith(".git/"))
    assert [name for name in surviving if f"line 3 of {name}\n".encode() not in contents] == []
    assert contents.count(b"mine of") >= 2
    studio.change("undo", state)
    assert everything(studio.project) == before


def test_a_renamed_file_and_folder_stay_as_private_as_they_were(studio):
    studio.write({"keys/db.cfg": lines("db")})
    (studio.project / "keys/db.cfg").chmod(0o600)
    (studio.project / "keys").chmod(0o700)
    studio.change("apply", studio.run([call("run_shell", command="mv keys vault"), FIX, DONE]))
    assert [(studio.project / each).stat().st_mode & 0o777 for each in ("vault", "vault/db.cfg")] == [0o700, 0o600]


def test_the_new_half_of_a_rename_is_as_private_when_it_is_applied_alone(studio):
    studio.write({"old.cfg": lines("db")})
    (studio.project / "old.cfg").chmod(0o600)
    studio.change("apply", studio.run([call("run_shell", command="mv old.cfg new.cfg"), FIX, DONE]), ["new.cfg"])
    assert (studio.project / "new.cfg").stat().st_mode & 0o777 == 0o600


def test_a_new_file_in_a_folder_that_only_looks_like_litter_is_part_of_the_change(studio):
    studio.write({"build/release.sh": "x"})
    state = studio.run(
        [
            call("run_shell", command="mkdir dist env; echo y | tee build/new.sh dist/out env/pyvenv.cfg env/python"),
            FIX,
            DONE,
        ]
    )
    assert state.result.files == ("build/new.sh", "calc.py")


def test_programs_that_a_command_built_are_no_change(studio):
    shutil.copy("/bin/true", studio.project / "old")
    state = studio.run([call("run_shell", command="cp /bin/false old; cp /bin/echo new"), DONE], check="true")
    assert (state.status, state.result.files) == ("failed", ())
    assert studio.run([call("run_shell", command="mv old new"), FIX, DONE]).result.files == ("calc.py", "new", "old")


def test_nothing_that_a_command_left_reaches_a_later_run(studio):
    studio.write({"sub/a.txt": "a", "b.txt": "a"})
    look = call("run_shell", command="find . -printf '%p %y %m %n\\n' | grep -v ' d ' | sort; stat -c %a . sub")
    mess = "git init -q; git init -q sub; mkfifo pipe; chmod 604 sub/a.txt; ln -f sub/a.txt b.txt; chmod 711 sub"

    def seen(*more):
        state = studio.run([look, *more, FIX, DONE], check=mess)
        return next(event.output for event in state.events if event.type == "tool.finished")

    first = seen(call("run_shell", command=mess))
    assert [seen() for _ in range(4)] == [first] * 4
