"""Decides where the code in a reply belongs. What is partial or ambiguous is refused, with what to send instead."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from dev3d_desktop.workspace.code.blocks import Block
from dev3d_desktop.workspace.code.clues import files_ending_like
from dev3d_desktop.workspace.code.excerpts import fenced
from dev3d_desktop.workspace.code.languages import Language, language_of
from dev3d_desktop.workspace.code.merging import Given, SourceFile, same_code, syntax_fault, text_at
from dev3d_desktop.workspace.code.names import refuse_made_up_names
from dev3d_desktop.workspace.code.syntax import Definition, Source, parse, quoted_lines, tokens_of
from dev3d_desktop.workspace.edits import ToolError, lines_of, refuse_placeholder
from dev3d_desktop.workspace.evidence.kinds import is_test_file

MAX_CHARS_SHOWN = 8000
MAX_DEFINITIONS = 200
_WRAPPER = "Dev3dSnippet"
_ELLIPSIS = re.compile(r"(?m)^\s*(?:#|//)?\s*(?:\.\.\.|…)")
_OWN_FIELD = re.compile(r"\b(?:self|this)\.(\w+)")
_WHOLE = "Write the file's path, then a code block with the whole function, from its first line to its last."


class Fragment(ToolError):
    """The reply's code holds no whole definition, so it may only be an illustration."""


@dataclass(frozen=True)
class Surroundings:
    """What placing needs to know of the project and the conversation."""

    files: Sequence[str]
    read: Callable[[str], str]
    """A file's present text, with plain line endings."""
    defining: Callable[[str], list[str]]
    """The files that define a name."""
    shown: Sequence[str]
    """The files that the conversation names."""
    conversation: str
    wording_counts: bool = True
    """False passes over a definition in which only comments, docstrings or layout differ."""
    may_remove: bool = False
    """Whether the user asked for something to go. If not, a data file that comes back shorter is only a part."""


def place(blocks: Sequence[Block], surroundings: Surroundings) -> dict[str, str]:
    """The new text of each file that changes. Raises ToolError, in words for the model, and then nothing changes."""
    return _Placing(surroundings).of(blocks)


class _Placing:
    """Applies a reply's blocks one after another to the texts of the files."""

    def __init__(self, surroundings: Surroundings) -> None:
        self._around = surroundings
        self._seen = {line.strip() for line in surroundings.conversation.splitlines()}
        self._texts: dict[str, str] = {}
        self._files: dict[str, SourceFile] = {}
        self._originals: dict[str, SourceFile] = {}
        self._placed: dict[tuple[str, str], str] = {}
        self._found_code = False

    def of(self, blocks: Sequence[Block]) -> dict[str, str]:
        for block in blocks:
            if not block.closed:
                raise ToolError(
                    "The code block has no end, so nothing was changed. Send it again, whole. "
                    "If it holds other code blocks, give it a longer fence."
                )
            if not block.is_diff:
                self._take(block)
        if not self._found_code:
            raise Fragment(f"Nothing was changed, because that is not a whole function or file. {_WHOLE}")
        texts = {path: file.text for path, file in self._files.items()} | self._texts
        changed = {path: text for path, text in texts.items() if text != self._original(path)}
        for path, text in changed.items():
            language = language_of(path)
            if (
                language
                and (fault := syntax_fault(text, language))
                and not syntax_fault(self._original(path), language)
            ):
                raise ToolError(f"Nothing was changed: with that code in {path}, {fault}. {_WHOLE}")
            refuse_made_up_names(path, self._original(path), text, self._around.defining)
        return changed

    def _original(self, path: str) -> str:
        return self._around.read(path) if path in self._around.files else ""

    def _file(self, path: str) -> SourceFile:
        language = language_of(path)
        assert language
        if path not in self._files:
            self._files[path] = SourceFile(self._around.read(path), language)
        return self._files[path]

    def _take(self, block: Block) -> None:
        path = self._existing(block.label)
        if block.label and not language_of(block.label):
            if block.language:  # such as `Cart.total`, which only looked like a path
                return self._take(replace(block, label=""))
            return self._take_whole(path or block.label, block.code)
        language = (
            language_of(block.label) or block.language or next(filter(None, map(language_of, self._around.shown)), None)
        )
        if not language or (block.tag and not block.language and not block.label):
            return None
        lines, source = _snippet(block.code, language)
        quoted = quoted_lines("".join(lines), language)
        given = [Given(each, tuple(lines), quoted) for each in source.definitions]
        if len(source.every_definition()) > MAX_DEFINITIONS:
            raise ToolError(
                f"Nothing was changed: a block may hold {MAX_DEFINITIONS} definitions. Send only those that change."
            )
        if block.label and not path and not any(self._was_shown(each, language) for each in given):
            return self._take_whole(block.label, block.code)
        if path and self._is_whole(self._file(path), source):
            return self._take_whole(path, block.code)
        if source.broken:
            if any(each.definition.kind != "value" for each in given):
                raise ToolError(f"Nothing was changed, because the code has a syntax error. {_WHOLE}")
            return None
        mentioned = filter(None, map(self._existing, block.mentions))
        home = path or next((each for each in mentioned if language_of(each) == language), "")
        imports = [text_at(lines, each) for each in source.imports]
        return self._take_definitions(given, imports, home, language, labelled=bool(path))

    def _existing(self, written: str) -> str:
        """The file that a path means, even if its folders are wrong; or empty."""
        if not written or written in self._around.files:
            return written
        found = files_ending_like(written, self._around.files)
        plain = "/" + written.replace("\\", "/").removeprefix("./").lstrip("/").lower()
        # `new/util.py` is a new file, even if there is an `old/util.py`.
        found = [each for each in found if plain.endswith(f"/{each.lower()}") or f"/{each.lower()}".endswith(plain)]
        found = [each for each in found if each in self._around.shown] or found
        return found[0] if len(found) == 1 else ""

    def _is_whole(self, file: SourceFile, snippet: Source) -> bool:
        """Where a file is only definitions, merging them does the same and can lose nothing."""
        names = {each.full_name for each in snippet.every_definition()}
        has_all = all(each.full_name in names for each in file.source.every_definition())
        is_script = bool(file.source.statements) or not file.source.definitions
        has_the_rest = bool(snippet.statements or not file.source.statements)
        return is_script and has_all and has_the_rest and len(snippet.imports) >= len(file.source.imports)

    def _take_whole(self, path: str, code: str) -> None:
        self._found_code = True
        old = self._original(path)
        if old and self._is_same(old, code, language_of(path)):
            return
        self._require_seen(path, old, path)
        _refuse_gaps(old, code)
        least_share = 0.5 if self._around.may_remove or language_of(path) else 1
        if _filled_lines(code) < least_share * _filled_lines(old):
            raise ToolError(f"Nothing was changed, because that is only a part of {path}. Send the whole file.")
        self._claim(path, "", code)
        self._texts[path] = code

    def _take_definitions(
        self, given: list[Given], imports: list[str], home: str, language: Language, *, labelled: bool
    ) -> None:
        new: list[Given] = []
        replaced: list[tuple[str, Definition]] = []
        for each in self._units(given, home, language):
            found = self._namesake(each, home, language, labelled=labelled)
            if not found:
                new.append(each)
                continue
            self._found_code = True
            replaced.append(found)
            self._replace(found[0], found[1], each)
        home = replaced[0][0] if replaced and not labelled else home
        for each in new:
            if self._is_meant_for_the_project(each, given, home):
                self._found_code = True
                home = self._add(each, home, [old for path, old in replaced if path == home], language)
        for statement in imports if home in self._files else ():
            self._file(home).add_import(statement)

    def _units(self, given: Sequence[Given], home: str, language: Language) -> Iterator[Given]:
        """A class that the project has is taken member by member, so that those left out are kept."""
        for each in given:
            found = each.definition.members and self._namesake(each, home, language, labelled=False)
            if found and found[1].members:
                members = [replace(each, definition=member) for member in each.definition.members]
                yield from self._units(members, found[0], language)
            else:
                yield each

    def _candidates(self, given: Given, paths: Sequence[str], language: Language) -> list[tuple[str, Definition]]:
        usable = [path for path in dict.fromkeys(paths) if language_of(path) == language]
        found = [(path, old) for path in usable for old in self._file(path).named(given.definition)]
        if given.definition.kind == "value" and not given.definition.owner:  # or `total = 0` would find a field
            return [(path, old) for path, old in found if not old.owner and old.kind == "value"]
        return found

    def _was_shown(self, given: Given, language: Language) -> bool:
        """Whether it rewrites something that the model was shown, so that a path which is new is only a slip."""
        found = self._candidates(given, self._around.shown, language) if given.definition.kind != "value" else []
        return given.definition.name != "main" and any(self._is_seen(given, *each) for each in found)

    def _namesake(
        self, given: Given, home: str, language: Language, *, labelled: bool
    ) -> tuple[str, Definition] | None:
        found = self._candidates(given, [home] if home else [], language)
        if not found and given.definition.kind != "value":
            found = self._candidates(given, self._around.shown, language)
            if labelled or given.definition.owner:  # the wrong file was named only if this one was shown
                found = [(path, old) for path, old in found if self._is_seen(given, path, old)]
        if not found and not labelled:
            elsewhere = self._around.defining(given.definition.name) if given.definition.kind != "value" else []
            found = self._candidates(given, elsewhere or self._around.shown, language)
        for tells_them_apart in (self._is_seen, self._is_as_nested, self._has_same_heading):
            if len(found) > 1:
                found = [each for each in found if tells_them_apart(given, *each)] or found
        if len(found) > 1:
            places = ", ".join(f"{old.full_name} in {path}" for path, old in found[:6])
            raise ToolError(
                f"Nothing was changed, because {given.definition.name} could be any of: {places}. "
                "Write the file's path above the code, and put a method inside its class."
            )
        return found[0] if found else None

    def _is_seen(self, _: Given, path: str, old: Definition) -> bool:
        return self._has_seen(self._file(path).logic_of(old))

    def _is_as_nested(self, given: Given, _: str, old: Definition) -> bool:
        return bool(old.owner) == _is_method(given)

    def _has_same_heading(self, given: Given, path: str, old: Definition) -> bool:
        return self._file(path).lines[old.lines.start].strip() == given.code.partition("\n")[0].strip()

    def _replace(self, path: str, old: Definition, given: Given) -> None:
        file = self._file(path)
        old_code = file.code_of(old)
        if self._only_quotes(path, given):
            return
        self._claim(path, f"{old.full_name} {old_code.split()[0]}", given.code)
        self._require_seen(path, file.logic_of(old), old.full_name)
        _refuse_gaps(old_code, given.code)
        if old.kind == "container" and old.members:
            raise ToolError(f"Nothing was changed, because that is only a part of {old.name}. {_WHOLE}")
        file.replace(old, given, keep_docstring=not self._has_seen(old_code))

    def _is_same(self, old: str, new: str, language: Language | None) -> bool:
        if self._around.wording_counts or not language:
            return same_code(old, new)
        return tokens_of(old, language) == tokens_of(new, language)

    def _only_quotes(self, path: str, given: Given) -> bool:
        """Replies often show the old code beside the new."""
        if path not in self._originals:
            self._originals[path] = SourceFile(self._original(path), self._file(path).language)
        original = self._originals[path]
        return any(
            self._is_same(original.code_of(old), "".join(original.rewritten(old, given)), original.language)
            for old in original.named(given.definition)
        )

    def _is_meant_for_the_project(self, given: Given, block: Sequence[Given], home: str) -> bool:
        """Unlike the variables and tests with which a reply shows how to use its code."""
        new = given.definition
        if new.kind == "value" and not new.owner and not re.search(r"=>|\bfunction\b", given.code):
            users = [each.code for each in block if each.definition.kind != "value"]
            assigns_it = re.compile(rf"(?m)^\s*(?:\w+ )?{re.escape(new.name)} *=|[(,] *{re.escape(new.name)}[:,)].*:$")
            return any(
                re.search(rf"(?<![\w.]){re.escape(new.name)}\b", code) and not assigns_it.search(code) for code in users
            )
        is_a_test = bool(re.match(r"(?i)test|main$", new.name) or re.search(r"Tests?(Case)?$", new.name))
        return not is_a_test or is_test_file(home)

    def _add(self, given: Given, home: str, replaced: list[Definition], language: Language) -> str:
        """Returns the file that it went into."""
        new = given.definition
        wants_a_class = _is_method(given) and language.containers
        owner_name = new.owner or next((old.owner for old in replaced if wants_a_class), "")
        paths = (
            [home] if home else [p for p in self._around.shown if language_of(p) == language and not is_test_file(p)]
        )
        places: list[tuple[str, Definition | None]] = [(path, None) for path in paths]
        if wants_a_class:
            classes = [
                (p, each) for p in paths for each in self._file(p).source.every_definition() if each.kind == "container"
            ]
            places = [
                (p, each) for p, each in classes if not owner_name or f".{each.full_name}".endswith(f".{owner_name}")
            ]
        if len(places) > 1 and wants_a_class:
            places = [(path, each) for path, each in places if each and self._has_fields_of(given, path, each)]
        if len(places) != 1:
            raise ToolError(
                f"Nothing was changed, because the project has no {new.full_name}, and its place is not clear. "
                "Write the file's path above the code, and put a new method inside its class."
            )
        path, owner = places[0]
        file = self._file(path)
        _refuse_gaps("", given.code)
        self._claim(path, f"{new.full_name} {given.code.split()[0]}", given.code)
        users = (
            each for each in file.source.definitions if re.search(rf"\b{re.escape(new.name)}\b", file.code_of(each))
        )
        file.add(given, owner, before=None if owner else next(users, None))
        return path

    def _has_fields_of(self, method: Given, path: str, container: Definition) -> bool:
        fields = set(_OWN_FIELD.findall(method.code))
        return bool(fields) and fields <= set(re.findall(r"\w+", self._file(path).code_of(container)))

    def _claim(self, path: str, name: str, code: str) -> None:
        if not same_code(self._placed.setdefault((path, name), code), code):
            what = name.partition(" ")[0] or path
            raise ToolError(
                f"Nothing was changed, because the reply has two versions of {what}. Send just the right one."
            )

    def _has_seen(self, code: str) -> bool:
        return all(line.strip() in self._seen for line in code.splitlines() if line.strip())

    def _require_seen(self, path: str, code: str, name: str) -> None:
        if self._has_seen(code):
            return
        refusal = f"Nothing was changed, because you have not seen all of {name}."
        if len(code) > MAX_CHARS_SHOWN:
            raise ToolError(f"{refusal} Read it in {path} first.")
        raise ToolError(f"{refusal} Here it is. Change this code, and send it whole.\n\n{fenced(path, code)}")


def _snippet(code: str, language: Language) -> tuple[list[str], Source]:
    """Methods without their class parse only inside one, and so does indented Python."""
    lines = lines_of(code)
    source = parse(code, language)
    if source.broken or not source.definitions:
        wrapped = parse(f"class {_WRAPPER} {{\n{code}}}\n", language)
        if not wrapped.broken and wrapped.definitions and wrapped.definitions[0].members:
            members = [replace(each, owner="") for each in wrapped.definitions[0].members if each.kind == "function"]
            indented = [f"  {line}" for line in lines] if not code[:1].isspace() else lines
            return ["\n", *indented, "\n"], Source(broken=False, definitions=members)
    return lines, source


def _filled_lines(text: str) -> int:
    return sum(bool(line.strip()) for line in text.splitlines())


def _is_method(given: Given) -> bool:
    takes_self = re.search(rf"\b{re.escape(given.definition.name)}\(\s*(&(mut )?)?(self|cls)\b", given.code)
    return bool(given.definition.owner or takes_self or given.code[:1].isspace())


def _refuse_gaps(old: str, new: str) -> None:
    if len(_ELLIPSIS.findall(new)) > len(_ELLIPSIS.findall(old)):
        raise ToolError(f"Nothing was changed, because the code has `...` in place of some lines. {_WHOLE}")
    try:
        refuse_placeholder(old, new)
    except ToolError as error:
        raise ToolError(f"Nothing was changed, because a comment stands in for some of the code. {_WHOLE}") from error
