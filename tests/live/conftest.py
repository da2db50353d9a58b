"""Real Ollama and real llama-server, with a real model of 135 million parameters.

That is enough to prove the wire and the loop, and far too small to do useful work.
"""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
import pytest
from filelock import FileLock
from huggingface_hub import snapshot_download
from platformdirs import user_cache_path

CACHE = user_cache_path("dev3d-tests")
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODEL_CEILING = 8192
LLAMA_WINDOW = 6144
CHATML = "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"


@dataclass(frozen=True)
class LiveServer:
    kind: str
    port: int
    model: str
    window: int

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"


def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.timeout(1800))  # the first test waits for the downloads


@pytest.fixture(scope="session")
def announce(pytestconfig):
    def say(message):
        with pytestconfig.pluginmanager.getplugin("capturemanager").global_and_fixture_disabled():
            print(f"\n{message}", flush=True)

    return say


@pytest.fixture(scope="session")
def install(announce):
    def install_(package, program):
        folder = CACHE / package  # one each: Ollama crashes on loading llama.cpp's libraries
        with FileLock(CACHE / "install.lock"):
            if not (folder / "bin" / program).exists():
                if not shutil.which("micromamba"):
                    pytest.fail("The live tests install their model servers with micromamba. Put it on PATH.")
                announce(f"Installing {package} from conda-forge into {folder}")
                create = ["micromamba", "create", "-y", "-p", folder, "-c", "conda-forge", f"{package}=*=cpu*"]
                subprocess.run(create, check=True)
        return folder / "bin" / program

    return install_


@pytest.fixture(scope="session")
def weights(announce):
    folder = CACHE / "model"
    if not (folder / "model.safetensors").exists():
        announce(f"Downloading {MODEL} into {folder}")
    snapshot_download(MODEL, local_dir=folder, allow_patterns=["*.json", "merges.txt", "model.safetensors"])
    return folder


@pytest.fixture(scope="session")
def ollama_home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ollama")
    yield folder
    shutil.rmtree(folder / "models", ignore_errors=True)  # half a gigabyte


@pytest.fixture(scope="session")
def ollama(install, weights, ollama_home):
    program, port = install("ollama", "ollama"), free_port()
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(ollama_home),
        "OLLAMA_HOST": f"127.0.0.1:{port}",
        "OLLAMA_MODELS": str(ollama_home / "models"),
        "OLLAMA_NO_CLOUD": "1",
    }
    # One thread, because several that spin on a busy machine are far slower. A seed keeps replies repeatable.
    settings = 'PARAMETER num_thread 1\nPARAMETER seed 1\nPARAMETER temperature 0\nPARAMETER stop "<|im_end|>"'
    modelfile = ollama_home / "Modelfile"
    modelfile.write_text(f'FROM {weights}\nTEMPLATE """{CHATML}"""\n{settings}\n')
    with serving([program, "serve"], environment, f"http://127.0.0.1:{port}/api/tags", ollama_home):
        create = [program, "create", "smol", "--quantize", "q8_0", "-f", modelfile]
        subprocess.run(create, env=environment, check=True)
        yield LiveServer("ollama", port, "smol:latest", MODEL_CEILING)


@pytest.fixture(scope="session")
def llamacpp(install, ollama, ollama_home, tmp_path_factory):
    """Serves the GGUF file that Ollama converted."""
    shown = httpx2.post(f"{ollama.url}/api/show", json={"model": ollama.model}, trust_env=False).json()
    gguf = next(line[5:] for line in shown["modelfile"].splitlines() if line.startswith("FROM "))
    port, folder = free_port(), tmp_path_factory.mktemp("llamacpp")
    options = f"--port {port} --alias smol -c {LLAMA_WINDOW} --jinja --chat-template chatml -t 1 --seed 1 --temp 0"
    command = [install("llama.cpp", "llama-server"), "-m", gguf, *options.split()]
    with serving(command, {"HOME": str(folder)}, f"http://127.0.0.1:{port}/health", folder):
        yield LiveServer("llamacpp", port, "smol", LLAMA_WINDOW)


@pytest.fixture(params=["ollama", "llamacpp"])
def live(request):
    return request.getfixturevalue(request.param)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(command, environment, ready_url, folder):
    log = folder / "server.log"
    with log.open("w") as output, subprocess.Popen(command, env=environment, stdout=output, stderr=output) as server:
        try:
            deadline = time.monotonic() + 120
            while not answers(ready_url):
                if server.poll() is not None or time.monotonic() > deadline:
                    pytest.fail(f"{command[0]} did not start:\n{log.read_text()[-3000:]}")
                time.sleep(0.1)
            yield
        finally:
            server.terminate()


def answers(url):
    try:
        return httpx2.get(url, trust_env=False).is_success
    except httpx2.TransportError:
        return False
