import asyncio
import shutil
import sqlite3

import pytest

from dev3d_desktop.bundled import RESOURCES
from dev3d_desktop.domain.company import Company, Pipeline
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.settings import ModelSettings, Settings
from dev3d_desktop.store import toml_files
from dev3d_desktop.store.database import Database

CLEAN = 'discover = false # mine\n\n[models."a/b"]\n# why\ntier = "small"\n'


@pytest.mark.parametrize("text", ["\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), CLEAN.replace("small", " Small ")])
def test_a_file_as_people_save_it_reads_the_same(tmp_path, text):
    (tmp_path / "c.toml").write_bytes(text.encode())
    assert toml_files.read(tmp_path / "c.toml", Settings) == Settings(discover=False, models={"a/b": {"tier": "small"}})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"Discover = false", "Discover: unknown key here; did you mean 'discover'"),
        (b'[models.x]\ntier = "huge"', "models.x.tier: Input should be 'nano'"),
        (b"discover =\xc2\xa0false", "no-break spaces"),
        (b"discover = no", "line 1"),
        (CLEAN.encode("utf-16"), "Save it as UTF-8"),
        (b"version = 2", "version"),
        (b"a = " + b"[" * 5000, "c.toml"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_cure(tmp_path, content, message):
    (tmp_path / "c.toml").write_bytes(content)
    with pytest.raises(UserError, match=message) as error:
        toml_files.read(tmp_path / "c.toml", Settings)
    assert "c.toml" in str(error.value)


def test_saving_keeps_comments_and_refuses_what_could_not_be_read_back(tmp_path):
    file = tmp_path / "c.toml"
    file.write_text(CLEAN)
    wanted = Settings(discover=False, theme="dark", models={"a/b": ModelSettings(tier="max"), "c": {"context": 9}})
    toml_files.write(file, wanted)
    assert toml_files.read(file, Settings) == wanted
    assert "# mine" in file.read_text()
    assert "# why" in file.read_text()
    with pytest.raises(UserError, match="theme"):
        toml_files.write(file, wanted.model_copy(update={"theme": "pink"}))
    assert toml_files.read(file, Settings) == wanted


def test_letting_someone_go_keeps_the_rest_of_the_file(tmp_path):
    file = shutil.copy(RESOURCES / "company.toml", tmp_path / "company.toml")
    roles = [role for role in toml_files.read(file, Company).roles if role.id != "researcher"]
    wanted = Company(roles=[*roles, roles[-1].model_copy(update={"id": "new"})])
    toml_files.write(file, wanted)
    assert toml_files.read(file, Company) == wanted
    assert file.read_text().startswith("# The company")


@pytest.mark.parametrize(
    ("kinds", "message"),
    [
        ("review build", r"stage 1 \(review\): needs a build stage before it"),
        ("architect build", r"stage 1 \(architect\): needs a"),
        ("build build", r"stage 2 \(build\): the pipeline already has"),
        ("report build", r"stage 1 \(report\): must be the last"),
        ("debate", r"stage 1 \(debate\): a meeting needs"),
        ("dance", r"stages.1.kind"),
    ],
)
def test_a_faulty_pipeline_names_its_stage_and_fault(tmp_path, kinds, message):
    stages = "".join(f'[[stages]]\nkind = "{kind}"\nowners = ["cto"]\n' for kind in kinds.split())
    (tmp_path / "p.toml").write_text(f'id = "p"\ndescription = ""\n{stages}')
    with pytest.raises(UserError, match=message):
        toml_files.read(tmp_path / "p.toml", Pipeline)


def use(path, work):
    async def main():
        database = Database(path)
        try:
            return await database.write(work)
        finally:
            await database.aclose()

    return asyncio.run(main())


def test_a_damaged_or_newer_database_is_left_as_it_is(tmp_path):
    damaged, newer = tmp_path / "damaged", tmp_path / "newer"
    damaged.write_bytes(b"not a database" * 100)
    sqlite3.connect(newer).executescript("PRAGMA user_version = 99").connection.close()
    for path, message in ((damaged, "damaged"), (newer, "newer dev3d")):
        before = path.read_bytes()
        with pytest.raises(UserError, match=message):
            use(path, lambda db: None)
        assert path.read_bytes() == before


def test_a_full_database_says_so_and_keeps_what_it_had(tmp_path):
    def overfill(db):
        db.execute("PRAGMA max_page_count = 1")
        db.execute("INSERT INTO documents VALUES ('big', zeroblob(1000000))")

    use(tmp_path / "db", lambda db: db.execute("INSERT INTO documents VALUES ('a', 'b')"))
    with pytest.raises(UserError, match="disk may be full"):
        use(tmp_path / "db", overfill)
    assert use(tmp_path / "db", lambda db: [row[0] for row in db.execute("SELECT key FROM documents")]) == ["a"]
