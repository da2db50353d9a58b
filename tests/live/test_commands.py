"""The whole app against the real servers, through the command line."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

DEV3D = Path(sys.executable).with_name("dev3d")
BUGGY = "def add(a, b):\n    return a - b\n"
CHECK = "grep -q 'a + b' calc.py"


@pytest.fixture
def project(tmp_path):
    (tmp_path / "calc.py").write_text(BUGGY)
    return tmp_path


@pytest.fixture
def dev3d(live, home, project):
    (home / "config.toml").write_text(
        f'discover = false\n[providers.real]\nkind = "{live.kind}"\nbase_url = "{live.url}"\n'
    )

    def run(*arguments):
        finished = subprocess.run([DEV3D, *arguments, "--json"], cwd=project, capture_output=True, text=True)
        assert finished.stdout, finished.stderr
        return finished

    return run


def events_of(finished, kind):
    return [event for event in map(json.loads, finished.stdout.splitlines()) if event["type"] == kind]


def test_models_reports_the_true_window(live, dev3d):
    (model,) = json.loads(dev3d("models").stdout)["models"]
    assert (model["id"], model["context"], model["unroutable"]) == (f"real/{live.model}", live.window, "")


def test_a_direct_thread_streams_an_answer(dev3d):
    finished = dev3d("ask", "ceo", "Explain in a few sentences what calc.py does.")
    pieces = [event["text"] for event in events_of(finished, "streamed") if event["kind"] == "text"]
    (turn,) = events_of(finished, "turn.finished")
    assert (finished.returncode, turn["status"]) == (0, "done")
    assert len(pieces) > 1
    assert turn["text"] and turn["text"] in "".join(pieces)


def test_a_solo_run_makes_a_real_call_and_ends_truthfully(dev3d, project):
    brief = "Make add return a + b."
    finished = dev3d("run", brief, "--pipeline", "solo", "--check", CHECK, "--approve", "all")
    assert BUGGY in events_of(finished, "turn.started")[0]["prompt"]
    assert events_of(finished, "model.replied")[0]["text"]

    last = json.loads(finished.stdout.splitlines()[-1])
    diff = subprocess.run([DEV3D, "diff", last["run_id"]], capture_output=True, text=True).stdout
    fixed = any(line.startswith("+") and "a + b" in line for line in diff.partition("calc.py")[2].splitlines())
    asked = any(event["subject"].strip() for event in events_of(finished, "user.asked"))
    truthful = ("paused", False, 3) if asked else ("done", True, 0) if fixed else ("failed", False, 1)
    assert (last["status"], last["verified"], finished.returncode) == truthful
    assert (project / "calc.py").read_text() == BUGGY


@pytest.mark.parametrize("live", ["llamacpp"], indirect=True)  # Ollama does not report its cache
def test_a_conversation_hits_the_servers_cache(dev3d):
    first = events_of(dev3d("ask", "ceo", "Hello!"), "model.replied")[-1]
    second = events_of(dev3d("ask", "ceo", "Thank you."), "model.replied")[0]
    assert second["usage"]["cached_tokens"] >= 0.8 * first["usage"]["input_tokens"]
