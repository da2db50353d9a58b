import pytest

from dev3d_desktop.workspace.runners.detect import detect
from tests.support.studio import TEST

NODE = '{"scripts": {"test": "vitest"}}'


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"test_a.py": TEST}, ["python3 -m unittest"]),
        ({"tests/test_a.py": TEST}, ["python3 -m unittest discover -s tests"]),
        ({"tests/test_a.py": "def test_a(): pass"}, ["python3 -m pytest -q"]),
        ({"test_a.py": TEST, "pyproject.toml": "[tool.pytest.ini_options]"}, ["python3 -m pytest -q"]),
        ({"package.json": NODE, "packages/a/package.json": NODE}, ["npm test --silent"]),
        ({"package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\""}}'}, []),
        ({"package.json": "{broken", "examples/a/package.json": NODE}, []),
        ({"Cargo.toml": ""}, ["cargo test --offline --no-fail-fast --workspace"]),
        ({"go.mod": "", "a_test.go": ""}, ["go test ./..."]),
        ({"Makefile": "all:\n\ntest: all\n"}, ["make test"]),
        (
            {"api/manage.py": "", "api/shop/tests.py": TEST, "web/package.json": NODE},
            ["python3 manage.py test --noinput (in api)", "npm test --silent (in web)"],
        ),
        ({"README.md": ""}, []),
    ],
)
def test_the_projects_own_check_is_found(files, expected):
    assert [
        str(check) for check in detect(list(files), lambda names: {name: files[name] for name in names})
    ] == expected
