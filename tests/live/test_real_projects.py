"""Real test runners, databases and packages. Only the model's replies are scripted."""

import glob
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile

import pytest

from tests.live.conftest import free_port
from tests.support.model_server import call
from tests.support.studio import DONE, fingerprint, write


def sh(folder, *command, **options):
    subprocess.run([str(part) for part in command], cwd=folder, check=True, capture_output=True, **options)


def environment(folder, *requirements):
    sh(folder, sys.executable, "-m", "venv", ".venv")
    sh(folder, ".venv/bin/pip", "install", "--no-compile", *requirements)


def edit(path, old, new):
    return [call("edit_file", path=path, old=old, new=new), DONE]


@pytest.fixture
def postgres():
    programs, port = max(glob.glob("/usr/lib/postgresql/*/bin")), free_port()  # noqa: PTH207
    user = {"user": "nobody"} if os.geteuid() == 0 else {}  # Postgres refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, "nobody")
        sh(folder, f"{programs}/initdb", "-D", "data", "-U", "shop", "-A", "trust", "--no-sync", **user)
        control = (f"{programs}/pg_ctl", "-D", "data", "-l", "log")
        sh(folder, *control, "-o", f"-p {port} -h 127.0.0.1 -k {folder} -F", "start", **user)
        yield port
        sh(folder, *control, "-m", "immediate", "stop", **user)


SHOP = {
    ".gitignore": ".venv\nnode_modules\n",
    "api/manage.py": "import os, sys\nfrom django.core.management import execute_from_command_line\n"
    "os.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\nexecute_from_command_line(sys.argv)\n",
    "api/shop/__init__.py": "",
    "api/shop/models.py": "from django.db import models\n\n\nclass Item(models.Model):\n"
    "    cents = models.IntegerField()\n\n    def total(self):\n        return self.cents * 2\n",
    "api/shop/tests.py": "from django.test import TestCase\nfrom shop.models import Item\n\n\nclass T(TestCase):\n"
    "    def test_total(self):\n        self.assertEqual(Item.objects.create(cents=2).total(), 4)\n"
    + "".join(f"\n    def test_legacy_{name}(self):\n        self.fail()\n" for name in ("tax", "ship", "mail")),
    "web/package.json": json.dumps({"type": "module", "scripts": {"test": "vitest"}}),
    "web/vite.config.js": "export default { esbuild: { jsx: 'automatic' } };\n",
    "web/Cart.jsx": "export const Cart = () => <p>Cart</p>;\n",
    "web/Cart.test.jsx": "import { renderToString } from 'react-dom/server';\nimport { expect, test } from 'vitest';\n"
    "import { Cart } from './Cart';\n\ntest('shows', () => expect(renderToString(<Cart />)).toContain('Cart'));\n",
}


def test_django_and_react_with_postgres_and_three_old_failures(empty, postgres):
    studio, database = empty, {"ENGINE": "django.db.backends.postgresql", "HOST": "127.0.0.1", "PORT": postgres}
    database |= {"USER": "shop", "NAME": "postgres"}
    settings = f"SECRET_KEY = 'x'\nINSTALLED_APPS = ['shop']\nDATABASES = {{'default': {database}}}\n"
    studio.write(SHOP | {"api/settings.py": settings})
    environment(studio.project / "api", "django>=5.2,<5.3", "psycopg[binary]")
    sh(studio.project / "web", "npm", "install", "react@19", "react-dom@19", "vitest@3", "vite@7")
    before, brief = fingerprint(studio.project), "Tidy the code."

    state = studio.run(edit("api/shop/models.py", "self.cents * 2", "2 * self.cents"), brief)
    assert (state.status, state.result.waits_for) == ("paused", "environment")
    assert "grant its port" in state.result.summary
    studio.floor_file("floor.toml", f"[grants]\nports = [{postgres}]")
    state = studio.go_on(state)
    assert state.result.evidence == "unbroken"
    assert state.result.summary.count("test_legacy") == 3

    state = studio.run(edit("api/shop/models.py", "* 2", "* 3"), brief)
    assert state.status == "failed"
    assert "Failing: shop.tests.T.test_total (" in state.result.summary

    state = studio.run(edit("web/Cart.jsx", ">Cart", ">Your Cart"), brief)
    assert (state.result.evidence, state.verdict.checks) == ("unbroken", ("npm test --silent (in web)",))
    assert "Cart.test.jsx › shows" in studio.run(edit("web/Cart.jsx", ">Cart", ">Bag"), brief).result.summary

    kept = SHOP["api/shop/tests.py"].partition("\n    def test_legacy")[0]
    state = studio.run([call("write_file", path="api/shop/tests.py", content=kept), DONE], brief)
    assert (state.result.evidence, len(state.result.altered_checks)) == ("tests-changed", 3)
    assert fingerprint(studio.project) == before


NEW_APPS = {
    "pip install pytest inflection": {
        "app.py": "import inflection\n\nmany = inflection.pluralize\n",
        "test_app.py": "from app import many\n\n\ndef test_many():\n    assert many('ox') == 'oxen'\n",
    },
    "npm install is-number": {
        "package.json": '{"scripts": {"test": "node --test"}}',
        "app.js": "module.exports = require('is-number');\n",
        "app.test.js": "require('node:test')('n', () => require('node:assert')(require('./app')('5')));\n",
    },
}


@pytest.mark.parametrize("command", NEW_APPS)
def test_an_empty_folder_becomes_a_tested_app_with_a_dependency(empty, command):
    writes = [call("write_file", path=path, content=content) for path, content in NEW_APPS[command].items()]
    state = empty.run([*writes, call("install", command=command), DONE], "Make an app.")
    assert [each.subject for each in state.waiting.values()] == [command]
    state = empty.go_on(state, answer="yes")
    assert state.verified, state.result.summary
    assert command in empty.change("apply", state).notes[-1]
    assert {path.name for path in empty.project.iterdir()} - {"package-lock.json"} == set(NEW_APPS[command])


@pytest.mark.parametrize(
    ("package", "installed", "path", "right", "wrong"),
    [
        ("cachetools==5.5.2", ["-e", "."], "src/cachetools/keys.py", "key += tuple(type(v) for v in args)", "pass"),
        ("schedule==1.2.2", ["pytz"], "schedule/__init__.py", "self.jobs.remove(job)", "self.jobs.index(job)"),
        ("toolz==1.0.0", [], "toolz/itertoolz.py", "return next(iter(seq))", "return None"),
    ],
)
def test_a_planted_bug_in_a_real_package_fails_its_check_and_the_fix_verifies(
    empty, tmp_path, package, installed, path, right, wrong
):
    environment(tmp_path, "pip")
    sh(tmp_path, ".venv/bin/pip", "download", "--no-deps", "--no-binary", package.partition("=")[0], package)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as archive:
        archive.extractall(tmp_path, filter="data")
    empty.project = tmp_path / package.replace("==", "-")
    environment(empty.project, "pytest", *installed)
    empty.write({path: empty.read(path).replace(right, f"{wrong}  # planted", 1)})
    state = empty.run(edit(path, f"{wrong}  # planted", right))
    assert state.check.source == "detected"
    assert state.verified


def js_tests(head, assertion):
    cases = {"legacy": "1, 2", "value": "require('lib'), 41"}
    return head + "".join(f"test('{name}', () => {{ {assertion}({values}); }});\n" for name, values in cases.items())


def node_project(script):
    return {
        "package.json": json.dumps({"workspaces": ["lib"], "scripts": {"test": script}}),
        "lib/package.json": '{"name": "lib", "version": "1.0.0"}',
        "lib/index.js": "module.exports = 41;\n",
        "a.test.js": js_tests("const test = require('node:test');\n" * ("node" in script), "require('assert').equal"),
    }


RUNNERS = {
    "jest": (node_project("jest"), "lib/index.js", ["jest@29"]),
    "node": (node_project("node --test"), "lib/index.js", []),
    "pytest": (
        {
            "a.py": "V = 41\n",
            "test_a.py": "import a\ndef test_legacy(): assert 0\ndef test_value(): assert a.V == 41\n",
        },
        "a.py",
        None,
    ),
    "go": (
        {
            "go.mod": "module a\ngo 1.18\n",
            "a.go": "package a\n\nvar V = 41\n",
            "a_test.go": 'package a\nimport "testing"\nfunc TestLegacy(t *testing.T) { t.Fail() }\n'
            "func TestValue(t *testing.T) { if V != 41 { t.Fail() } }\n",
        },
        "a.go",
        None,
    ),
    "cargo": (
        {
            "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": "pub const V: i32 = 41;\n",
            "tests/a.rs": "#[test]\nfn legacy() { panic!() }\n#[test]\nfn value() { assert_eq!(a::V, 41) }\n",
        },
        "src/lib.rs",
        None,
    ),
}


@pytest.mark.parametrize("runner", RUNNERS)
def test_each_runner_tells_old_failures_from_new(empty, runner):
    """In the Node projects the code is reached through a workspace link, which must lead into the copy."""
    files, source, packages = RUNNERS[runner]
    write(empty.project, files)
    if packages is not None:
        sh(empty.project, "npm", "install", *packages)
    harmless = empty.run(edit(source, "41", "40 + 1"), "Tidy up.").result.summary
    assert "These failed before too" in harmless
    assert "legacy" in harmless.lower()
    broken = empty.run(edit(source, "41", "42"), "Tidy up.")
    assert broken.status == "failed"
    assert "value" in broken.result.summary.lower()
    assert "legacy" not in broken.result.summary.lower()
