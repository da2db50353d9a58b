"""Reads the `mcpServers` JSON that other MCP clients use too."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, ValidationError, model_validator

from dev3d_desktop.atomic import write_atomically
from dev3d_desktop.domain.base import AnyCase, UserInput, explain
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.extensions.folders import named_errors
from dev3d_desktop.store import toml_files

_LISTS = ("mcpservers", "servers", "mcp_servers")
_OTHER_SPELLINGS = {"serverurl": "url", "httpurl": "url", "transport": "type", "transporttype": "type"}
# Other clients' own settings. Approvals are given here and nowhere else, and `timeout` has no agreed unit.
_IGNORED = ("autoapprove", "alwaysallow", "trust", "timeout", "description", "name")
_VARIABLE = re.compile(r"\$\{(?:env:)?([^}]+?)(?::-([^}]*))?\}")


class ServerSettings(UserInput):
    """How to start or reach one MCP server."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    type: Annotated[str, AnyCase] = ""
    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    cwd: str = ""
    url: str = ""
    headers: dict[str, str] = {}
    disabled: bool = False
    timeout_s: float = Field(default=120, gt=0, le=86_400)

    @model_validator(mode="after")
    def _has_one_way_in(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either a command or a url")
        if self.type == "sse":
            raise ValueError("type: the old sse transport is not supported; use the server's streamable HTTP url")
        if re.sub("[-_]", "", self.type) not in (("", "stdio") if self.command else ("", "http", "streamablehttp")):
            raise ValueError(f"type: must be {'stdio with a command' if self.command else 'http with a url'}")
        if self.url and not self.url.lower().startswith(("http://", "https://", "${")):
            raise ValueError("url: must start with http:// or https://")
        return self

    @property
    def summary(self) -> str:
        """Without arguments, paths and headers, which often hold keys."""
        return f"runs {self.command}" if self.command else f"at {self._host or 'a url from the environment'}"

    @property
    def remote(self) -> bool:
        return bool(self.url) and self._host not in ("localhost", "127.0.0.1", "::1")

    @property
    def digest(self) -> str:
        """Changes when the name comes to stand for another program or address."""
        return hashlib.sha256(json.dumps([self.command, self.args, self.cwd, self.url]).encode()).hexdigest()[:8]

    @property
    def _host(self) -> str:
        try:
            return urlsplit(self.url).hostname or ""
        except ValueError:
            return ""

    def expanded(self) -> Self:
        """With `${NAME}`, `${env:NAME}`, `${NAME:-default}` and a leading `~` filled in."""
        update: dict[str, object] = {key: _expand(getattr(self, key)) for key in ("command", "cwd", "url")}
        update["args"] = tuple(map(_expand, self.args))
        for key in ("env", "headers"):
            update[key] = {name: _expand(value) for name, value in getattr(self, key).items()}
        return self.model_copy(update=update)


@dataclass(frozen=True)
class Configured:
    """One entry of the file: its settings, or why they cannot be used."""

    name: str
    settings: ServerSettings | None = None
    problem: str = ""


def read_servers(file: Path) -> list[Configured]:
    """A broken server leaves the others alone. A broken file is one entry, under the file's name."""
    try:
        return [_configured(name, fields, str(file)) for name, fields in _stored(file)[1].items()]
    except UserError as error:
        return [Configured(file.name, problem=str(error))]


def add_servers(file: Path, pasted: str) -> list[str]:
    """All or none. One of the same name is replaced."""
    if len(pasted) > toml_files.MAX_BYTES:
        raise UserError(f"The text is larger than the limit of {toml_files.MAX_BYTES // 1_000_000} MB.")
    pasted = pasted.removeprefix("\ufeff").rstrip().removesuffix(",")
    cut_from_a_file = pasted.lstrip().startswith('"')
    added = _parse(f"{{{pasted}}}" if cut_from_a_file else pasted, "The pasted text")[1]
    if not added:
        raise UserError('The pasted text has no server. It should look like {"mcpServers": {"NAME": {...}}}.')
    checked = [_configured(name, fields, "The pasted text") for name, fields in added.items()]
    if problems := [each.problem for each in checked if each.problem]:
        raise UserError(" ".join(problems))
    _save(file, {each.name: fields for each, fields in zip(checked, added.values(), strict=True)})
    return [each.name for each in checked]


def remove_server(file: Path, name: str) -> None:
    _save(file, {name: None})


def _save(file: Path, changes: Mapping[str, object]) -> None:
    document, servers = _stored(file)
    for old in [old for old in servers if _tidy(old) in changes]:
        del servers[old]
    servers |= {name: fields for name, fields in changes.items() if fields is not None}
    file.parent.mkdir(parents=True, exist_ok=True)
    file.touch(mode=0o600)  # people paste keys
    write_atomically(file, f"{json.dumps(document, indent=2)}\n".encode())


def _stored(file: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    with named_errors():
        text = toml_files.read_text(file)
    return _parse(text if text.strip() else '{"mcpServers": {}}', str(file))


def _parse(text: str, where: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The document, and the table of servers inside it."""
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise UserError(
            f"{where} is not valid JSON: {error}. JSON has no comments or trailing commas, "
            'takes straight "double quotes", and needs each backslash doubled.'
        ) from error
    except (ValueError, RecursionError) as error:
        raise UserError(f"{where} cannot be used: {error}.") from error
    lists = [key for key in document if _tidy(key) in _LISTS] if isinstance(document, dict) else []
    servers = document[lists[0]] if lists else document
    if len(lists) > 1:
        raise UserError(f"{where} has both {lists[0]} and {lists[1]}. Keep the servers in one.")
    if not isinstance(servers, dict) or not (lists or all(isinstance(each, dict) for each in servers.values())):
        raise UserError(f'{where} must name each server, as in {{"mcpServers": {{"NAME": {{"command": ...}}}}}}.')
    if len({_tidy(name) for name in servers}) < len(servers):
        raise UserError(f"{where} has two servers whose names differ only in letter case or spaces.")
    return document, servers


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"the key '{key}' appears twice")
        table[key] = value
    return table


def _configured(name: str, fields: object, where: str) -> Configured:
    if not isinstance(fields, dict) or not _tidy(name):
        return Configured(
            _tidy(name), problem=f"{where}: '{name}' must be a name for an object with a command or a url."
        )
    kept = {_tidy(key): value for key, value in fields.items() if _tidy(key) not in _IGNORED and value is not None}
    try:
        settings = ServerSettings.model_validate({_OTHER_SPELLINGS.get(key, key): each for key, each in kept.items()})
    except ValidationError as error:
        fault = explain(error, ServerSettings).replace("a valid tuple", 'a list, as in ["a", "b"]')
        return Configured(_tidy(name), problem=f"{where}: server '{name}': {fault}.")
    return Configured(_tidy(name), settings)


def _tidy(key: str) -> str:
    return key.strip().lower()


def _expand(text: str) -> str:
    def value(found: re.Match[str]) -> str:
        filled = os.environ.get(found[1]) or found[2]
        if filled is None:
            raise UserError(f"it uses {found[0]}, and no such environment variable is set")
        return filled

    return _VARIABLE.sub(value, f"{Path.home()}{text[1:]}" if text.startswith("~/") else text)
