"""The app as it is installed, away from this checkout."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from dev3d_desktop.cli.environment import adopt_login_path
from tests.support.display import virtual_display

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """From the source archive to a wheel to an environment of its own, in a folder with an awkward name."""
    uv, folder = os.environ.get("UV") or shutil.which("uv"), tmp_path_factory.mktemp("installed") / "my $apps"
    subprocess.run([uv, "build", "--quiet", "--out-dir", folder], cwd=ROOT, check=True)
    subprocess.run(
        [uv, "export", "-q", "--no-dev", "--no-emit-project", "-o", folder / "locked.txt"], cwd=ROOT, check=True
    )
    subprocess.run([uv, "venv", "--quiet", "env"], cwd=folder, check=True)
    for what in (["-r", "locked.txt"], ["--no-deps", *folder.glob("*.whl")]):
        subprocess.run([uv, "pip", "install", "--quiet", "--python", "env/bin/python", *what], cwd=folder, check=True)
    return folder / "env" / "bin" / "dev3d"


def last_json(*command, cwd):
    return json.loads(subprocess.run(command, cwd=cwd, capture_output=True, check=True).stdout.splitlines()[-1])


@pytest.mark.timeout(900)
def test_the_wheel_runs_the_demo_headless(installed, tmp_path):
    assert last_json(installed, "run", "--demo", "--json", cwd=tmp_path)["verified"]


@pytest.mark.timeout(900)
def test_the_wheel_runs_the_demo_in_a_window(installed, tmp_path, home, monkeypatch):
    def is_verified():
        listed = subprocess.run([installed, "runs", "--json"], capture_output=True, check=True).stdout
        return any(json.loads(line)["verified"] for line in listed.splitlines())

    monkeypatch.setenv("DEV3D_DEMO_PACE", "0")
    monkeypatch.setenv("DISPLAY", "")  # so that the display of other tests is put back afterwards
    with virtual_display(), subprocess.Popen([installed, "--demo"], cwd=tmp_path, stdin=subprocess.DEVNULL) as window:
        try:
            while not is_verified():
                assert window.poll() is None
                time.sleep(1)
        finally:
            window.terminate()
    assert window.returncode == 0
    assert "ERROR" not in (home / "logs" / "window.log").read_text()


@pytest.mark.timeout(900)
def test_a_launcher_entry_is_added_and_removed(installed, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    subprocess.run([installed, "desktop", "install"], check=True)
    program = str(installed).replace("$", "\\\\$")
    assert f'\nExec="{program}"\n' in (tmp_path / "applications" / "dev3d.desktop").read_text()
    subprocess.run([installed, "desktop", "uninstall"], check=True)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_start_from_a_launcher_finds_the_shells_path_and_keeps_its_own_first(tmp_path, monkeypatch):
    (tmp_path / ".bash_profile").write_text("echo Welcome\nPATH=/opt/tools/bin:$PATH\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SHELL", "/bin/bash")
    monkeypatch.setenv("PATH", "/activated/bin:/usr/bin:/bin")
    adopt_login_path()
    assert os.get_exec_path()[:2] == ["/activated/bin", "/opt/tools/bin"]
