"""Runs aider and mini-swe-agent with their defaults, saying yes to everything."""

import json
import shutil
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

from tests.benchmarks.engine import PEER_HOME


def aider(attempt):
    settings = attempt.folder / "model-settings.yml"
    settings.write_text(json.dumps([{"name": "aider/extra_params", "extra_params": {"seed": attempt.server.seed}}]))
    _give_aider_prices(attempt.home)
    quiet = ["--no-check-update", "--analytics-disable", "--no-show-model-warnings", "--no-show-release-notes"]
    options = ["--yes-always", *quiet, "--model-settings-file", settings, "--message", attempt.brief]
    return _run(attempt, [PEER_HOME / "aider/bin/aider", *options])


def mini_swe_agent(attempt):
    # Any `-c` replaces the default settings, so they are named again.
    settings = ["-c", "mini.yaml", "-c", f"model.model_kwargs.seed={attempt.server.seed}"]
    command = [PEER_HOME / "mini/bin/mini", "--yolo", "--exit-immediately", *settings, "--task", attempt.brief]
    return _run(attempt, command, MSWEA_CONFIGURED="true", MSWEA_COST_TRACKING="ignore_errors")


def _give_aider_prices(home):
    """It downloads litellm's price list unless it has a fresh one, and waits for that when offline."""
    bundled = next(PEER_HOME.glob("aider/lib/*/site-packages/litellm/model_prices_and_context_window_backup.json"))
    caches = home / ".aider/caches"
    caches.mkdir(parents=True)
    shutil.copyfile(bundled, caches / "model_prices_and_context_window.json")


def _run(attempt, command, **extra):
    model, connection = _connection(attempt.server)
    env = attempt.environment(LITELLM_LOCAL_MODEL_COST_MAP="True", BROWSER="true", **connection, **extra)
    status = attempt.run([*_sandbox(attempt), *command, "--model", model], env)
    if status is None:
        return "stopped"
    return "done" if status == 0 else f"exit {status}"


def _sandbox(attempt):
    """The peers run a model's commands unasked, and could otherwise edit the installed packages that tasks copy."""
    return [
        "bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp",
        "--bind", attempt.folder, attempt.folder, "--unshare-pid", "--die-with-parent",
    ]  # fmt: skip


def _connection(server):
    """litellm's name for the model, and the variables that lead it to the server."""
    root = server.url.rstrip("/").removesuffix("/v1")
    if _is_ollama(root):
        return f"ollama_chat/{server.model}", {"OLLAMA_API_BASE": root}
    return f"openai/{server.model}", {"OPENAI_API_BASE": f"{root}/v1", "OPENAI_API_KEY": "none"}


def _is_ollama(root):
    try:
        build_opener(ProxyHandler({})).open(f"{root}/api/version", timeout=10).close()
    except HTTPError:
        return False
    return True
