"""A package's `test` script. What that script starts is some other runner, or only an exit status."""

import json
import re
from collections.abc import Sequence

from dev3d_desktop.workspace.runners.runner import Folder, Runner

RUNS_A_SCRIPT = re.compile(r"(npm|pnpm|yarn)(?: run(?:-script)?)? ([\w:.-]+)((?: -\S+)*)")


class Npm(Runner):
    language = "javascript"
    manifests = ("package.json",)

    def detect(self, folder: Folder) -> str:
        script = scripts_in("".join(folder.texts("package.json"))).get("test", "")
        return "npm test --silent" if script and "no test specified" not in script else ""


class JavaScriptRunner(Runner):
    """A runner that takes the paths of test files."""

    test_file = re.compile(r"(.*/)?([^/]*[._-](test|spec)|test-[^/]*|__tests__/[^/]*)\.[cm]?[jt]sx?")

    def file_of(self, test: str, test_files: Sequence[str]) -> str:
        file = test.partition(" › ")[0]
        return file if file in test_files else ""


def scripts_in(package_json: str) -> dict[str, str]:
    try:
        scripts = json.loads(package_json).get("scripts", {})
        return {name: script for name, script in scripts.items() if isinstance(script, str)}
    except (ValueError, AttributeError, RecursionError):
        return {}
