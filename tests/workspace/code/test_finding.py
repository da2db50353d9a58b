"""A brief leads to its code, through real git and a real index."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dev3d_desktop.workspace.code import index
from dev3d_desktop.workspace.code.finder import Finder
from dev3d_desktop.workspace.code.glimpses import glimpses
from dev3d_desktop.workspace.trees import Trees
from tests.support.studio import commit_all, git, write

FILLER = "".join(f"def filler_{number}(value):\n    return value + {number}\n\n\n" for number in range(150))
DOCSTRING = '    """Waits longer each time.\n\n    One.\n    Two.\n    """\n'
FILES = {
    "net/retry.py": f"{FILLER}def backoff_delay(attempt):\n{DOCSTRING}    return 2 ** attempt\n",
    "net/client.py": f"def fetch(url):\n    return _encode(url)\n\n\ndef _encode(text):\n    return text\n\n\n{FILLER}",
    "web/dates.ts": "export function formatShortDate(day: Date) {\n  return day.getYear();\n}\n",
    "tests/test_retry.py": "def test_it_waits():\n    assert backoff_delay(1) == 2\n",
    "docs/retry.md": "The backoff delay grows with each attempt.\n",
    "settings.yml": "region: north\n",
    ".env": "BACKOFF_DELAY=hunter2hunter2\n",
    "logo.png": b"\x89PNG\0backoff delay",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    write(folder, FILES)
    commit_all(folder)
    return folder


def find(project, brief):
    finder = Finder(Trees(project / ".git"), "HEAD", project / ".git")
    for batch in finder.batches_to_index(brief):
        finder.index(batch)
    return finder.find(brief)


@pytest.mark.parametrize(
    ("brief", "name"),
    [
        ("The backoff delays grow too fast", "backoff_delay"),
        ("short dates are formatted with the wrong year", "formatShortDate"),
        ('Traceback:\n  File "C:\\work\\net\\client.py", line 6, in x\nTypeError', "_encode"),
        ("it breaks at /srv/app/net/retry.py:6", "filler_1"),
    ],
)
def test_the_best_piece_is_the_one_that_the_brief_points_to(project, brief, name):
    assert next(iter(find(project, brief).scores)).name == name


def test_the_best_is_shown_whole_with_its_test_and_never_a_secret(project):
    text = find(project, "backoff_delay ignores BACKOFF_DELAY in .env").text(4000)
    assert f"{DOCSTRING}    return 2 ** attempt" in text
    assert "def test_it_waits" in text
    assert "hunter2" not in text
    assert "PNG" not in text


def test_what_a_named_function_calls_is_shown_too(project):
    assert "def _encode" in find(project, "fetch() mangles spaces").text(4000)


def test_a_data_file_is_shown_only_when_it_is_named(project):
    assert "north" not in find(project, "the region is wrong").text(4000)
    assert "north" in find(project, "the region in settings.yml is wrong").text(4000)


@given(
    brief=st.text() | st.sampled_from(['"', "a AND", "NEAR(", "filler*", "value filler"]), room=st.integers(200, 6000)
)
def test_any_brief_gives_text_that_fits(project, brief, room):
    assert len(find(project, brief).text(room)) <= room


def test_a_tiny_model_gets_one_function_without_its_long_docstring(project):
    found = find(project, "The backoff delays grow too fast")
    assert "def backoff_delay(attempt):\n    return 2 ** attempt" in glimpses(found, with_docstrings=False)[0]
    assert DOCSTRING in glimpses(found, with_docstrings=True)[0]


def test_only_files_that_changed_are_indexed_again(tmp_path):
    write(tmp_path, {"a.py": "def apple():\n    pass\n", "b.py": "def berry():\n    pass\n", "c.py": "cherry = 1\n"})
    commit_all(tmp_path)
    assert find(tmp_path, "apple berry").files == ["a.py", "b.py"]
    write(tmp_path, {"a.py": "def apricot():\n    pass\n"})
    (tmp_path / "b.py").unlink()
    git(tmp_path, "commit", "-qam", "next")
    assert Finder(Trees(tmp_path / ".git"), "HEAD", tmp_path / ".git").batches_to_index("") == [["a.py"]]
    assert (find(tmp_path, "apple berry").files, find(tmp_path, "apricot").files) == ([], ["a.py"])


def test_a_vague_brief_opens_with_what_was_last_worked_on(studio):
    studio.write({f"{name}.py": f"def {name}():\n    return 0\n" for name in ("apple", "berry", "cherry")})
    commit_all(studio.project.parent)
    studio.write({"berry.py": "def berry():\n    return 1\n"})
    git(studio.project, "commit", "-qam", "next")
    studio.run(brief="Simplify it.")
    assert [name for name in ("apple", "berry") if f"def {name}" in studio.server.requests[0].prompt] == ["berry"]


def test_a_damaged_index_costs_one_run_its_opening_and_is_then_built_again(studio):
    def opening():
        assert studio.run(studio.server.script).verified
        return studio.server.requests[0].prompt

    assert "return a - b" in opening()
    (file,) = studio.home.rglob(index.FILE_NAME)
    file.write_bytes(b"not a database" * 100)
    assert "return a - b" not in opening()
    assert "return a - b" in opening()
