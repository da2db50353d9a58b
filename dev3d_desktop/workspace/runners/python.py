"""What pytest and unittest have in common."""

import re
from collections.abc import Sequence

from dev3d_desktop.workspace.runners.runner import Folder, Runner

MAX_TESTS_READ = 20
PACKAGE_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "manage.py")


class PythonRunner(Runner):
    """A runner whose tests are named by their module's dotted path."""

    language = "python"
    manifests = (*PACKAGE_MANIFESTS, "requirements.txt")
    test_file = re.compile(r"(.*/)?(test[^/]*|[^/]*_test)\.py")

    def own_tests(self, folder: Folder) -> list[str]:
        is_package = any(name in folder.files for name in PACKAGE_MANIFESTS)
        named_so = [file for file in folder.files if "test" in file and self.test_file.fullmatch(file)]
        return sorted(file for file in named_so if is_package or not file.startswith(folder.components))

    def file_of(self, test: str, test_files: Sequence[str]) -> str:
        parts = test.partition("[")[0].split(".")
        for length in range(len(parts), 0, -1):
            ending = f"/{'/'.join(parts[:length])}.py"
            if found := [file for file in test_files if f"/{file}".endswith(ending)]:
                return min(found, key=len)
        return ""


def exception_in(traceback: str) -> str:
    """The line of a traceback that names its exception."""
    found = re.findall(r"(?m)^(?:E +)?([\w.]*(?:Error|Exception|Exit|Warning|Failure)\b.*)", traceback)
    return found[-1] if found else traceback.strip().rpartition("\n")[2]
