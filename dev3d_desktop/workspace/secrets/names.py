"""Recognises files that hold secrets by what they are called."""

import re

_DATA = r"(?:\.(?:json|ya?ml|toml|ini|cfg|conf|txt|xml|csv|properties|env))"
_NAMES = (
    r"\.env(?:[ ._~-].*)?",
    r"[\w.-]+\.env(?:\.(?:local|dev\w*|prod\w*|stag\w*|test))?",
    r"\.dev\.vars(?:\..*)?",
    r"\.(?:envrc|flaskenv|renviron|npmrc|pypirc|pgpass|s3cfg|boto|dockercfg|terraformrc|git-credentials|my\.cnf)",
    r"[._]netrc|\.?htpasswd|pgpass\.conf|\.vault.?(?:token|pass.*)|token\.(?:json|pickle|txt)",
    r"\.?(?:secrets?|credentials?|passwords?|api.?keys?)(?:\.txt|\.csv)?",
    rf"(?:.*[._-])?(?:secrets?|credentials?)(?:[._-].*)?{_DATA}",
    r".*(?:service.?account|firebase-adminsdk|[._-]sa[._-]key).*\.json",
    r"(?:.*[._-])?kubeconfig(?:\.ya?ml|[._-](?:dev|prod|stag)\w*)?",
    r"id_(?:rsa|dsa|ecdsa|ed25519)\w*",
    r".+\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|keytab|ovpn|secrets?|tfvars(?:\.json)?|tfstate(?:\..*)?)",
)
# Every such path holds one of these, which is far quicker to find out for a whole project.
_CLUE = re.compile(
    r"env|secret|cred|pass|key|token|account|admin|kube|rc\b|id_|cfg|cnf|boto|\.dev|\.tf|\.p[e81fp]|jks|kdbx|ovpn"
    r"|\.ssh|\.aws|\.gnupg"
)
_LEFT_BY_AN_EDITOR = r"(?:~|#| copy(?: \d+)?|\.(?:bak|backup|old|orig|save|swp))*"
_SECRET_NAME = re.compile(rf"#?(?:{'|'.join(_NAMES)}){_LEFT_BY_AN_EDITOR}")
_MEANT_TO_BE_READ = re.compile(r"(?:^|[._-])(?:example|sample|template|tmpl|dist|schema|md|pub)(?:$|[._-])")
_TRANSLATIONS = re.compile(r"(?:^|/)(?:locales?|i18n|lang|translations)/.*\.(?:json|ya?ml|xml|properties)$")
_IN_A_SECRET_FOLDER = re.compile(rf"(?:^|/)(?:\.(?:ssh|aws|gnupg|kube|secrets)/.*|secrets/[^./]+{_DATA}?)$")


def is_secret(path: str) -> bool:
    lowered = path.lower()
    if not _CLUE.search(lowered):
        return False
    name = lowered.rpartition("/")[2].strip()
    is_so_called = _SECRET_NAME.fullmatch(name) or _IN_A_SECRET_FOLDER.search(lowered)
    return bool(is_so_called) and not _MEANT_TO_BE_READ.search(name) and not _TRANSLATIONS.search(lowered)
