"""What counts as a secret, and what masking leaves alone. Every key here is made up."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dev3d_desktop.workspace.secrets.masking import Masker
from dev3d_desktop.workspace.secrets.names import is_secret
from dev3d_desktop.workspace.secrets.values import values_in

SECRET_FILES = """
.env .env.local .env_prod .env-local .env~ .Env.bak prod.env .dev.vars .secrets secrets.txt secrets.prod.yaml
app/client_secret_1.json service-account.json my_serviceAccountKey.json terraform.tfstate terraform.tfstate.backup
prod.auto.tfvars .htpasswd kubeconfig .kube/config .aws/credentials secrets/db_password id_ed25519 server.key.orig
.netrc .npmrc .pgpass .git-credentials .my.cnf .s3cfg .boto .vault-token token.json cert.p12 a.jks vpn.ovpn
"""
ORDINARY_FILES = """
.env.example .env.local.sample secrets.template.yaml secrets.py secrets/names.py credentials.ts environment.yml
env.d.ts .envoy keyboard.c id_rsa.pub tokenizer.json docs/secrets.md password_reset.html serviceAccount.ts
locales/en/credentials.json
"""


@pytest.mark.parametrize("path", [*SECRET_FILES.split(), *ORDINARY_FILES.split()])
def test_secret_files_are_told_from_code_and_examples(path):
    assert is_secret(path) == (path in SECRET_FILES.split())


SETTINGS = """
DB_HOST=localhost
DB_USER=shopfront
DB_PASSWORD=shopfront
ADMIN_PASSWORD=postgres
APP_ENV=development
AUTH_URL=https://login.example.invalid/oauth2/authorize
KEY_FILE=/etc/app/server.key
IMAGE=registry.example.invalid/team/app:1.22.3
SESSION_SECRET=keyboard-cat-jumps
MAIL_PASS=opensesame
AUTH_PROVIDER=google
SESSION_DRIVER=database
JWT_TOKEN_EXPIRY=3600000
CACHE_KEY_PREFIX=myshop
SORT_KEY=created
"""


def test_only_the_secret_values_of_a_file_count():
    assert values_in(SETTINGS) == {"keyboard-cat-jumps", "opensesame"}


@pytest.mark.parametrize(
    "text",
    [
        '{"db": {"port": 5432, "password": "hunter22"}, "token": "${TOKEN}"}',
        "<server><id>a</id><password>hunter22</password></server>",
        "[db]\r\nPassword = hunter22   # old\r\n",
        "hunter22",
        "dbPw=hunter22",
        "env:\n  - name: DB_PASSWORD\n    value: hunter22\n",
    ],
)
def test_a_value_is_found_in_any_layout(text):
    assert values_in(text) == {"hunter22"}


@pytest.mark.parametrize(
    "text",
    [
        "connecting to localhost as shopfront on postgres, in development",
        "the keyboard is not working",
        "sha256 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
        "class='sk-fading-circle-with-a-very-long-class-name-2'",
        'HEADER = "-----BEGIN PRIVATE KEY-----"\nFOOTER = "-----END PRIVATE KEY-----"\n',
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert Masker(values_in(SETTINGS))(text) == text


def test_a_value_that_is_stored_in_base64_is_masked_as_plain_text_too():
    assert Masker(values_in("password: aHVudGVyLXR3by1iNjQ="))("x: hunter-two-b64") == "x: [secret]"


def test_keys_are_known_by_their_shape_and_lines_stay_put():
    body = "\n".join(["MIIEvQIBADANBgkqhkiG9w0BAQEFAASC" * 2] * 2 + ["AbCdEf0123456789xyz=="])
    text = f"a = 'AKIA{'Q2' * 8}'\n-----BEGIN RSA PRIVATE KEY-----\n{body}\n-----END RSA PRIVATE KEY-----\n"
    assert Masker()(text).split("\n")[:5] == ["a = '[secret]'", "-----BEGIN RSA PRIVATE KEY-----", *["[secret]"] * 3]
    assert Masker()(body.split("\n")[0]) == "[secret]"


@given(st.text("abcXYZ0189+/_-", min_size=16, max_size=80), st.integers(8, 40), st.integers(8, 40))
def test_both_ends_of_a_shortened_value_are_masked(value, head, tail):
    assert Masker([value])(f"«{value[:head]}...{value[-tail:]}»") == "«[secret]...[secret]»"
