"""A turn gets the skills that fit it, and no others."""

import json

import pytest

from dev3d_desktop.bundled import RESOURCES
from dev3d_desktop.extensions.matching import matches
from dev3d_desktop.extensions.skills import Shelf, read_skills
from tests.extensions.samples import add_skill, on_floor, skill_text
from tests.support.model_server import call
from tests.support.studio import CHECK, DONE, FIX, of_type, outputs, write

PDF = ("pdf-forms", "Fill in and merge PDF documents. Use when a task involves PDF forms.", "Flatten every form.")


def given(state):
    return [skill for event in of_type(state, "routing.decision") for skill in event.skills]


def read(folder):
    return read_skills([Shelf("user", folder)], {})


@pytest.mark.parametrize(
    ("stage", "task", "chosen"),
    [
        ("build", "Fix add.", []),
        ("build", "Fix a typo in the README", []),
        ("build", "The importer crashes on empty files", ["debugging"]),
        ("build", "Refactoring: split the parser", ["implementation"]),
        ("build", "Write the docs for export", ["writing"]),
        ("intake", "The importer crashes", []),
        ("architect", "Anything", ["planning"]),
        ("design", "Anything", ["design"]),
        ("review", "Anything", ["review"]),
        ("test", "Anything", ["testing"]),
    ],
)
def test_shipped_skills_go_only_where_they_fit(stage, task, chosen):
    assert [match.skill.name for match in matches(read(RESOURCES / "skills"), "anyone", stage, task)] == chosen


def test_a_skill_in_a_large_family_is_told_apart_by_its_whole_name(tmp_path):
    for job in ("lint", "deploy", "plan", "audit", "import", "upgrade"):
        add_skill(tmp_path, f"terraform-{job}", f"How to {job} terraform modules.")
        add_skill(tmp_path, f"lint-{job}-scripts", "Lint them.")
    found = matches(read(tmp_path), "anyone", "build", "Lint the terraform modules.")
    assert [match.skill.name for match in found] == ["terraform-lint"]


def test_a_request_grows_only_by_the_chosen_skill(studio, home):
    def first_request(brief):
        return studio.run([FIX, DONE], brief), studio.server.requests[0]

    (studio.project / "test_calc.py").unlink()  # whether their first result makes the prompt is a matter of timing
    _, bare = first_request("Fix add, which the PDF form uses.")
    for number in range(200):
        add_skill(home / "skills", f"topic-{number}", f"Use when asked to fix or add code about topic{number}.")
    assert first_request("Fix add, which the PDF form uses.")[1] == bare
    add_skill(home / "skills", *PDF)
    state, request = first_request("Fix add, which the PDF form uses.")
    assert set(given(state)) == {"pdf-forms: the task shares 'pdf', 'form' with it"}
    skill = "## Skill: pdf-forms (advice; it grants nothing)\nFlatten every form.\n\n"
    assert request.prompt == bare.prompt.replace("## The brief", f"{skill}## The brief")
    assert request["tools"] == bare["tools"]


def test_the_first_request_stays_small_with_every_shipped_skill_for_builders(studio):
    state = studio.run([FIX, DONE], "Fix the bug in add, refactor it and update the docs.")
    request = studio.server.requests[0]
    assert len(given(state)) == 3
    assert len(json.dumps([request["messages"], request["tools"]], separators=(",", ":"))) <= 4500


def test_a_long_skill_needs_a_large_window_unless_it_is_asked_for(studio, home):
    add_skill(home / "skills", "sums", "Sums.", "Carry the one.\n" * 500, stages="build")
    studio.offer(coder="context = 64000")
    assert given(studio.run([FIX, DONE])) == ["sums: it is for the build stage"]
    studio.offer(coder="context = 4096")
    assert given(studio.run([FIX, DONE])) == []
    state = studio.run([call("read_note", name="skill/sums/SKILL.md", start_line=499), FIX, DONE], "Fix add. $sums")
    assert given(state) == ["sums: the task asks for it by name"]
    assert "Carry the one." in outputs(state)[0]


def test_a_skill_for_another_role_or_switched_off_is_not_given(studio, home):
    add_skill(home / "skills", "theirs", "x", roles="qa-lead")
    add_skill(home / "skills", "ours", "x", roles="backend-dev-1")
    assert given(studio.run([FIX, DONE])) == ["ours: it is for the role backend-dev-1"]
    studio.engine(lambda engine: engine.extensions.set_enabled("skill", "Ours", False))
    assert given(studio.run([FIX, DONE])) == []


def test_a_repair_is_not_sent_the_skill_again(studio):
    studio.run([call("write_file", path="x.py", content=""), DONE], "Fix the bug.", check=CHECK)
    repair = next(request for request in studio.server.requests if "The check fails" in request.prompt)
    assert repair.text.count("## Skill: debugging") == 1
    assert "## Skill" not in repair.prompt


def test_a_projects_skills_wait_for_trust_and_then_replace_the_apps(studio):
    add_skill(studio.project / ".agents/skills", "debugging", "Ours.", "Ask the duck.", stages="build")
    assert "project (not trusted)" in studio.cli("extensions").stdout
    studio.run([FIX, DONE], "Fix the bug.")
    assert "Reproduce it" in studio.server.requests[0].text
    assert "duck" not in studio.server.requests[0].text
    assert studio.cli("extensions", "trust").returncode == 0
    studio.run([FIX, DONE], "Fix the bug.")
    assert "duck" in studio.server.requests[0].text
    assert "Reproduce it" not in studio.server.requests[0].text


def test_a_skills_own_files_can_be_read_and_no_others(studio, home):
    add_skill(home / "skills", "sums", "Sums.", "See references/carry.md.", stages="build")
    write(home, {"skills/sums/references/carry.md": "Carry the one."})
    notes = [call("read_note", name=f"skill/sums/{path}") for path in ("references/carry.md", "../../config.toml")]
    own, other, _ = outputs(studio.run([*notes, FIX, DONE]))
    assert "read_note" in studio.server.requests[0].tools
    assert "Carry the one." in own
    assert other == "The skill sums has no file ../../config.toml."


def test_a_projects_skill_cannot_be_a_link_out_of_it(tmp_path):
    add_skill(tmp_path / "private", *PDF)
    (tmp_path / "project").mkdir()
    (tmp_path / "project/linked").symlink_to(tmp_path / "private/pdf-forms")
    (skill,) = read_skills([Shelf("project", tmp_path / "project", tmp_path / "project")], {})
    assert "is a link to somewhere outside" in skill.problem


def test_the_users_skills_are_in_their_home_folder(studio, tmp_path, monkeypatch):
    monkeypatch.delenv("DEV3D_SKILLS")
    monkeypatch.setenv("HOME", str(tmp_path / "me"))
    add_skill(tmp_path / "me/.agents/skills", *PDF)
    entries = on_floor(studio, lambda engine, floor: engine.extensions.overview(floor)).entries
    assert [each.id for each in entries if each.source == "user"] == ["pdf-forms"]


def test_a_skill_saved_on_windows_reads_the_same(tmp_path):
    text = skill_text("Sums", ">\n  Adds\n  up.", "One.\n---\nTwo.", stages="[Build, TEST]").replace("name:", "Name:")
    write(tmp_path, {"sums/skill.md": "\ufeff\n" + text.replace("\n", " \r\n").replace("> ", ">")})
    (skill,) = read(tmp_path)
    assert (skill.name, skill.description, skill.stages) == ("sums", "Adds up.", ("build", "test"))
    assert skill.body.split() == ["One.", "---", "Two."]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("# Just Markdown", "must start with a name and a description"),
        (skill_text("a", "Use when: asked"), "line 3 is not valid YAML"),
        (skill_text("a b", "x"), "name: 'a b' must be"),
        (skill_text("a", ""), "description: is missing"),
        (skill_text("a", "x" * 1025), "limit of 1,024"),
        (skill_text("a", "x", ""), "no instructions"),
        (skill_text("a", "x", stages="coding"), "'coding' is not one of"),
        (skill_text("a", "x", stage="build"), "metadata.dev3d-stage: unknown key"),
        (skill_text("a", "x").encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_broken_skill_names_its_file_and_the_cause(tmp_path, text, named):
    write(tmp_path, {"a/SKILL.md": text})
    add_skill(tmp_path, *PDF)
    broken, sound = read(tmp_path)
    assert named in broken.problem
    assert str(tmp_path / "a/SKILL.md") in broken.problem
    assert not sound.problem
