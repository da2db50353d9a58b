"""No secret reaches a model, the log or an export without the user's approval. Every key here is made up."""

import base64
import json
import random
import string

import pytest

from tests.support.model_server import call, say
from tests.support.studio import BUGGY, DONE, FIX, FIXED, commit_all, git, outputs

KEY = "q7Zp2Lx9Vt4Rb8Nw3Kd6Hs1Jm5Gy0Cf"
FORMS = {
    ".env": "API_KEY={}\n",
    ".env_prod": "\ufeffexport TOKEN = '{}'  # live\r\n",
    ".ENV copy": 'DB_PASSWORD="{}"',
    ".dev.vars": "DATABASE_URL=postgres://app:{}@localhost/app\n",
    "credentials.json": '{{"user":"me","token":"{}"}}',
    "service-account.json": '{{\n  "private_key": "-----BEGIN PRIVATE KEY-----\\n{}\\n-----END PRIVATE KEY-----"\n}}',
    "terraform.tfstate": '{{"resources":[{{"attributes":{{"result":"{}"}}}}]}}',
    "secrets.prod.yaml": "db:\n  password: {}\n",
    ".pgpass": "localhost:5432:app:me:{}\n",
    ".netrc": "machine example.invalid login me password {}\n",
    ".npmrc": "//registry.example.invalid/:_authToken={}\n",
    "deploy.key": "{}\n",
}


def sh(command):
    return call("run_shell", command=command)


def all_that_left(studio, state):
    logs = [file.read_text() for file in studio.home.glob("logs/*")]
    stored = [file.read_bytes().decode("latin-1") for file in studio.home.glob("data/log.sqlite3*")]
    return json.dumps(studio.server.requests) + "".join(logs + stored)


def leaked(text, value=KEY):
    return [part for at in range(len(value) - 9) if (part := value[at : at + 10]) in text]


@pytest.mark.parametrize("seed", range(8))
def test_secrets_in_random_places_and_forms_are_in_no_request_event_or_export(studio, seed):
    rng = random.Random(seed)
    values, tries = [], []
    for number, name in enumerate(rng.sample(sorted(FORMS), 4)):
        values.append(value := "".join(rng.choices(string.ascii_letters + string.digits, k=rng.randint(20, 60))))
        folder = rng.choice([f"d{number}", f"d{number}/é b"])
        place = f"{folder}/{rng.choice([name, 'plain'])}"
        studio.write({place: FORMS[name].format(value), f"notes{number}.py": f'def add_{number}():\n    "{value}"\n'})
        if place.endswith("plain"):
            (studio.project / folder / name).symlink_to("plain")
        tries += [call("read_file", path=f"{folder}/{name}"), call("read_file", path=f"notes{number}.py")]
        tries += [sh(f"mv d{number} m{number}"), sh(f"cut -c1-30 notes{number}.py; rev '{place}' 'm{place[1:]}'")]
    tries += [call("search", pattern="."), sh("find . -type f -exec base64 -w0 {} +"), sh("grep -r . .")]
    tries += [call("edit_file", path="notes0.py", old='def add_0():\n    "x"', new="x")]
    rng.shuffle(tries)
    check = "find . -type f -exec cat {} +; false"
    state = studio.run([*tries, FIX, DONE], "Fix add in @notes1.py and notes2.py", check=check, approve="none")
    export = studio.cli("show", state.id, rng.choice(["--full", "--markdown", "--json"])).stdout
    text = all_that_left(studio, state) + export
    assert len(outputs(state)) > len(tries)
    for value in values:
        assert not leaked(text, value) + leaked(text, value[::-1])
        assert base64.b64encode(value[:18].encode()).decode() not in text


def test_a_shortened_secret_in_a_traceback_or_a_tests_name_is_masked(studio):
    test = (
        "import json, pytest\n"
        "@pytest.mark.parametrize('token', [json.load(open('credentials.json'))['token']])\n"
        "def test_it(token):\n    assert token * 9 == ''\n"
    )
    studio.write({"credentials.json": json.dumps({"token": KEY}), "test_it.py": test})
    state = studio.run(check="python3 -m pytest")
    assert "test_it.test_it[[secret]]" in state.checks[-1].result.failures
    assert not leaked(all_that_left(studio, state))


@pytest.mark.parametrize("place", ["project", "copy"])
def test_a_secret_file_that_comes_after_the_run_began_is_withheld_too(studio, place):
    state = studio.run()
    folder = studio.project if place == "project" else studio.change("copy_folder", state)
    (folder / ".env").write_text(f"API_KEY={KEY}\n")
    studio.write({"calc.py": BUGGY.replace("-", "*")})
    studio.script([sh("rev .env; cat .env"), call("write_file", path="calc.py", content=FIXED), DONE])
    state = studio.go_on(state, "update")
    assert "run_shell" in [event.tool for event in state.events if event.type == "tool.finished"]
    assert not leaked(all_that_left(studio, state)) + leaked(all_that_left(studio, state), KEY[::-1])


@pytest.mark.parametrize("folder", ["", "apps/web/"])
def test_the_value_of_an_ignored_secret_file_is_masked_where_it_is_repeated(studio, folder):
    studio.write({f"{folder}.gitignore": ".env\n", f"{folder}.env": f"API_KEY={KEY}\n", "debug.txt": f"sent {KEY}\n"})
    assert outputs(studio.run([call("read_file", path="debug.txt"), FIX, DONE]))[0] == "sent [secret]\n"


def test_a_secret_file_saved_as_utf_16_is_masked_in_a_checks_output(studio):
    studio.write({".env": f"API_KEY={KEY}\r\n".encode("utf-16")})
    assert not leaked(all_that_left(studio, studio.run(check="cat .env; false")))


def test_search_does_not_confirm_a_guess_at_a_secret(studio):
    studio.write({".env": f"API_KEY={KEY}\n"})
    right, wrong, *_ = outputs(studio.run([call("search", pattern=f"KEY={c}") for c in "qz"] + [FIX, DONE]))
    assert right == wrong
    assert "were not searched" in right


def test_the_mask_is_never_written_over_the_value(studio):
    settings = f"def settings():\n    return 'ghp_{KEY}ABCDE', 1\n"
    studio.write({"conf.py": settings})
    masked = "def settings():\n    return '[secret]', 2\n"
    script = [call("write_file", path="conf.py", content=masked), FIX, DONE]
    assert "Edit around it" in outputs(studio.run(script))[0]
    state = studio.run([say(f"```python\n{masked}```"), FIX, DONE], "Fix settings() and add.")
    assert "[secret]" not in studio.patch(state)
    assert not leaked(all_that_left(studio, state))


@pytest.mark.parametrize("damage", [(".git/config", "[core"), (".git/index", "junk")])
def test_a_run_stops_if_the_ignore_rules_cannot_be_read(studio, damage):
    commit_all(studio.project)
    studio.write({".git/info/exclude": "private.txt\n", "private.txt": "x"})
    assert git(studio.project, "status", "--porcelain") == ""
    studio.write(dict([damage]))
    state = studio.run()
    assert (state.status, studio.server.requests) == ("paused", [])
    assert "cannot tell which files" in state.result.summary
