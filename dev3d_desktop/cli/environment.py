"""Makes the environment of a bundle, or of a start from a launcher, the one that the user's terminal has."""

import ctypes
import os
import re
import subprocess
import sys
from contextlib import suppress

SHELL_PATIENCE_S = 10
_MARK = "dev3d-path"


def keep_bundle_from_children() -> None:
    """A bundle's library path would make git, and the project's tests, load the wrong libraries."""
    if not getattr(sys, "frozen", False):
        return
    for name in ("LD_LIBRARY_PATH", "QT_PLUGIN_PATH", "QML2_IMPORT_PATH"):
        os.environ.pop(name, None)
    if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", ""):
        os.environ["LD_LIBRARY_PATH"] = original
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetDllDirectoryW(None)


def adopt_login_path() -> None:
    """Blocks. A launcher's PATH lacks whatever the user's shell adds: Homebrew, nvm, uv and so on."""
    if shell := os.environ.get("SHELL"):
        with suppress(OSError, subprocess.TimeoutExpired):
            asked = subprocess.run(
                [shell, "-ilc", f"echo {_MARK}; printenv PATH"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=SHELL_PATIENCE_S,
                start_new_session=True,
            )
            if found := re.search(rf"{_MARK}\n(.+)", os.fsdecode(asked.stdout)):
                login = found[1].split(os.pathsep)
                # What the shell lacks was put there for this start, as by an activated environment, and stays first.
                own = [folder for folder in os.get_exec_path() if folder not in login]
                os.environ["PATH"] = os.pathsep.join([*own, *login])
