"""What a tool is, and what one call of it has to work with."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AfterValidator, Field, ValidationError

from dev3d_desktop.domain.base import Frozen, explain
from dev3d_desktop.domain.chat import ToolSpec
from dev3d_desktop.domain.company import Grant
from dev3d_desktop.engine.core import sizes
from dev3d_desktop.engine.core.context import Context
from dev3d_desktop.workspace.copies import Copy
from dev3d_desktop.workspace.edits import ToolError
from dev3d_desktop.workspace.files import Files

_JSON_TYPES: dict[object, str] = {str: "string", int: "integer", bool: "boolean"}


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not hold a NUL character")
    return text


Text = Annotated[str, AfterValidator(_without_nul)]
"""Any argument but a file's content. A blank one counts as left out."""
Count = Annotated[int, Field(ge=0), AfterValidator(lambda number: max(1, number))]


class Arguments(Frozen):
    """The base of each tool's arguments. Its fields, which are `str`, `int` or `bool`, are the model's schema too."""


Given = TypeVar("Given", bound=Arguments)


@dataclass(frozen=True, kw_only=True)
class ToolContext:
    """What one call of a tool has to work with."""

    context: Context
    employee: str
    copy: Copy
    tree: str
    """The snapshot that the copy held when the turn began."""
    earlier_results: Sequence[str]
    key: str
    """Names this call, for an approval or a question that must be found again after a pause."""
    allowed_tokens: int
    """The most that its result may take."""
    notes: Mapping[str, str]
    """By name: the texts that `read_note` can page through."""
    may_write_only_tests: bool

    @cached_property
    def files(self) -> Files:
        return Files(self.copy.root, self.context.project.root)

    async def require(
        self, key: str, title: str, subject: str, remember_as: str = "", *, in_person: bool = False
    ) -> None:
        """Returns only if the user approves."""
        user = self.context.user
        if not await user.approves(key, self.employee, title, subject, remember_as=remember_as, in_person=in_person):
            raise ToolError("The user did not allow this. Go on without it, or say why you cannot.")

    async def paged(self, part: Callable[[int], str]) -> str:
        """`part` gives as much of the result as fits in a number of characters."""
        return await asyncio.to_thread(sizes.fitted, part, self.allowed_tokens)


class Unmasked(str):
    """A result that keeps its secrets, because the user typed it or approved showing it."""


@dataclass(frozen=True, kw_only=True)
class Tool(Generic[Given]):
    """Something that a model can call. Its functions raise `ToolError` for whatever the model should be told."""

    name: str
    description: str
    arguments: type[Given]
    activity: str
    """What the office shows, with `{argument}` placeholders."""
    run: Callable[[ToolContext, Given], Awaitable[str]]
    permit: Callable[[ToolContext, Given], Awaitable[None]] | None = None
    """Asks for any approval. It comes before the call is logged as started, so it may pause the run."""
    remark: Callable[[ToolContext, Given], Awaitable[str]] | None = None
    """Adds to the result of a call that succeeded, even of one that took effect just before a kill."""
    grant: Grant | None = None
    """What a role needs to be offered the tool."""
    runs_once: bool = False
    """After a crash it is reported as interrupted, never run again."""
    schema: dict[str, Any] | None = None
    """An MCP tool's own, in place of that of `arguments`."""

    @property
    def spec(self) -> ToolSpec:
        # Written out, since pydantic's schema has titles and defaults that every call would pay for.
        fields = self.arguments.model_fields
        schema = {
            "type": "object",
            "properties": {name: {"type": _JSON_TYPES[field.annotation]} for name, field in fields.items()},
            "required": [name for name, field in fields.items() if field.is_required()],
        }
        return ToolSpec(name=self.name, description=self.description, parameters=self.schema or schema)

    def describe(self, given: Mapping[str, Any]) -> str:
        return self.activity.format_map(defaultdict(lambda: ".", given))

    def parse(self, given: Mapping[str, Any]) -> Given:
        """Small models quote their numbers and fill in blanks. Neither is worth a round trip."""
        fields = self.arguments.model_fields
        filled = {name: value for name, value in given.items() if name not in fields or not self._is_blank(name, value)}
        if missing := [name for name, field in fields.items() if field.is_required() and name not in filled]:
            raise ToolError(f"{self.name} needs {' and '.join(missing)}. Its arguments are: {', '.join(fields)}.")
        try:
            return self.arguments.model_validate(filled)
        except ValidationError as error:
            raise ToolError(f"{explain(error)}.") from error

    def _is_blank(self, name: str, value: object) -> bool:
        field = self.arguments.model_fields[name]
        is_file_content = field.annotation is str and not field.metadata  # plain `str`, and not `Text`
        return value is None or (not is_file_content and not str(value).strip())
