"""A Makefile's `test` or `check` target, for a folder in which no other runner is found."""

import re

from dev3d_desktop.workspace.runners.runner import Folder, Runner


class Make(Runner):
    manifests = ("Makefile",)

    def detect(self, folder: Folder) -> str:
        targets = re.findall(r"(?m)^(test|check)\s*:(?!=)", "".join(folder.texts("Makefile")))
        return f"make {max(targets)}" if targets else ""
