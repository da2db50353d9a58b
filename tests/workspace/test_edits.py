import pytest
from hypothesis import given
from hypothesis import strategies as st

from dev3d_desktop.workspace.edits import ToolError, replace_once, rewrite
from dev3d_desktop.workspace.files import Files, page

CODE = "class A:\n    def f(self):\n        x = 1\n        return x\n"


@pytest.mark.parametrize(
    ("text", "old", "new", "expected"),
    [
        (CODE, "x = 1", "x = 2", CODE.replace("1", "2")),
        (
            CODE,
            "x = 1\nreturn x",
            "x = 2\nif x:\n    return x",
            CODE.replace("1\n        r", "2\n        if x:\n            r"),
        ),
        (CODE, "x = 1", "x = 1\ny = 2", CODE.replace("1\n", "1\n        y = 2\n")),
        (CODE, "x = 1", "x = 1\n        y = 2", CODE.replace("1\n", "1\n        y = 2\n")),
        (CODE, "return x", "return x\n\n    def g(self):\n        pass", CODE + "\n    def g(self):\n        pass\n"),
        (CODE, "        return x", "        return x\n\n\nB = 1", CODE + "\n\nB = 1\n"),
        ("if a:\n\tb\n\tc\n", "    b\n    c", "    b\n        d", "if a:\n\tb\n\t\td\n"),
        ("a\r\nb\r\nc\n", "a\nb\n", "a\nx\ny\n", "a\r\nx\r\ny\r\nc\n"),
        ("\ufeffa  \nb", "a\nb", "c\nd", "\ufeffc\nd"),
        ("a\n  b\n  c\nd\n", "b\nc\n", "", "a\nd\n"),
    ],
)
def test_an_edit_lands(text, old, new, expected):
    assert replace_once(text, old, new) == expected


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        ("x\ny\nx\n", "x", "z", "lines 1, 3"),
        ("aaa", "aa", "b", "more than once"),
        (" a\n b\n  a\n  b\n", "a\nb", "c", "lines 1, 3"),
        (CODE, "x = 11\nreturn x", "y", "starts at line 3:\n        x = 1"),
        (CODE, " ", "y", "empty"),
        (CODE, "x = 1\n        return x", "# ... rest unchanged", "placeholder"),
    ],
)
def test_a_doubtful_edit_is_refused_with_help(text, old, new, message):
    with pytest.raises(ToolError, match=message):
        replace_once(text, old, new)


@pytest.mark.parametrize("line", ["# ... existing code ...", "// rest of the file", "<!-- other rows unchanged -->"])
def test_a_placeholder_may_not_replace_code(line):
    with pytest.raises(ToolError, match="placeholder"):
        rewrite(CODE, f"class A:\n    {line}\n")
    assert rewrite(CODE, f"{CODE}{line}\n").endswith(f"{line}\n")


lines = st.lists(st.text("ab \té\x0c\u2028", max_size=6), max_size=5)


@given(lines, lines, st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\ufeff"]), st.sampled_from(["", " ", "\t"]))
def test_an_edit_changes_only_its_own_bytes(above, below, ending, mark, indent):
    def file(*middle):
        return mark + ending.join([*above, *(indent + line for line in middle), *below])

    assert replace_once(file("ONE", "TWO"), "ONE\nTWO", "3\n4\n5") == file("3", "4", "5")


def test_encoding_mode_and_links_survive(tmp_path):
    (tmp_path / "real").write_bytes(b"caf\xe9\r\nx = 1\r\n")
    (tmp_path / "real").chmod(0o750)
    (tmp_path / "link").symlink_to("real")
    files = Files(tmp_path, tmp_path)
    files.edit("link", "x = 1", "x = 2\ny = 3")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_bytes() == b"caf\xe9\r\nx = 2\r\ny = 3\r\n"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o750
    with pytest.raises(ToolError, match="not UTF-8"):
        files.edit("real", "x = 2", "é")


@pytest.mark.parametrize(
    "path", ["../outside", "{top}/outside", "door/outside", ".git/config", "a/.GIT/x", "inner/x", "a\0"]
)
def test_no_path_leaves_the_copy_or_reaches_git(tmp_path, path):
    root = tmp_path / "copy"
    (root / ".git").mkdir(parents=True)
    (root / "door").symlink_to(tmp_path)
    (root / "inner").symlink_to(".git")
    with pytest.raises(ToolError):
        Files(root, tmp_path / "project").write(path.format(top=tmp_path), "x")
    assert not (tmp_path / "outside").exists()


def test_reads_are_paged_by_lines_and_by_size():
    long = "line\n" * 1000
    assert page(long, 1, 400, 10**6).endswith("[lines 1-400 of 1000; continue with start_line=401]")
    assert page(long, 999, 400, 100) == "line\nline\n[lines 999-1000 of 1000]"
    assert page("x" * 100_000, 1, 400, 10).startswith("x" * 10 + " [line cut: it has 100,000 characters")
