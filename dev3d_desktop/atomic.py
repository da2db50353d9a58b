"""Writing a file so that a crash leaves the old content or the new, never a part."""

import hashlib
import os
import shutil
import uuid
from pathlib import Path

STAGING_PATTERN = ".dev3d-*.tmp"


def staging_path(target: Path, folder: Path) -> Path:
    """The same name every time, so that a retry takes over what a crash left behind."""
    return folder / STAGING_PATTERN.replace("*", hashlib.sha256(os.fsencode(target)).hexdigest()[:16])


def write_atomically(path: Path, content: bytes) -> None:
    """Keeps the file's mode, and writes through a link instead of replacing it."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(STAGING_PATTERN.replace("*", uuid.uuid4().hex))
    try:
        with staged.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, staged)
        staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)
