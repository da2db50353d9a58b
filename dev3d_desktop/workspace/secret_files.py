"""Recognises files that hold secrets, and keeps their values out of what models and logs see."""

import re
from collections.abc import Iterable
from pathlib import Path

_SECRET_NAME = re.compile(
    r"(?i)(?:\.env(?:\.(?!example$|sample$|template$|dist$)[\w.-]+)?|[\w.-]+\.env|\.envrc|\.netrc|\.npmrc|\.pypirc"
    r"|\.pgpass|\.git-credentials|credentials(?:\.json)?|secrets?\.(?:json|ya?ml|toml)|id_(?:rsa|dsa|ecdsa|ed25519)"
    r"|[^/]+\.(?:pem|key|p12|pfx|tfvars))$"
)
_ASSIGNMENT = re.compile(
    r"""(?m)^\s*(?:export\s+)?["']?[\w./:-]+?["']?\s*[=:]\s*["']?([^\r\n]*?)["']?,?(?:\s+#.*)?\s*$"""
)
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^@\s]+)@")
MIN_SECRET_LENGTH = 6
MAX_SECRET_FILE_BYTES = 100_000
MASK = "[secret]"


def is_secret(path: str) -> bool:
    return bool(_SECRET_NAME.match(path.rpartition("/")[2]))


def values_in(files: Iterable[Path]) -> list[str]:
    small = [file for file in files if file.is_file() and file.stat().st_size < MAX_SECRET_FILE_BYTES]
    texts = [file.read_text("utf-8-sig", "replace") for file in small]
    # Lines of a key file are secrets too, though they assign nothing.
    return [value for text in texts for value in _ASSIGNMENT.findall(text) + re.findall(r"(?m)^[\w+/=-]{20,}", text)]


class Masker:
    def __init__(self, values: Iterable[str]) -> None:
        values = list(values)
        passwords = [password for value in values for password in _URL_PASSWORD.findall(value)]
        # Masking "true" or "5432" would only garble the output.
        self._values = sorted({v for v in values + passwords if len(v) >= MIN_SECRET_LENGTH}, key=len, reverse=True)

    def __call__(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, MASK)
        return text
