"""The ways in which models write a tool call as text, when their server fails to parse it."""

import ast
import re
from typing import Any

from dev3d_desktop.domain.chat import ToolSpec
from dev3d_desktop.providers.loose import dig, parse, parse_at, text_at
from dev3d_desktop.providers.replies.calls import Draft, tool_name

Found = tuple[list[Draft], int]
"""Calls, and where their text ends."""

OPENERS = (
    "<tool_call>", "<tool_calls>", "<tools>", "<function_call>", "<function_calls>", "<minimax:tool_call>",
    "<|tool_call|>", "<|tool_call>", "<|tool_call_start|>", "<|python_tag|>", "<|tool_calls_section_begin|>",
    "<｜tool▁calls▁begin｜>", "[TOOL_CALLS]", "[TOOL_REQUEST]",
)  # fmt: skip
# LM Studio's short `[T]` counts only before JSON, since it is also how generic types are written.
_OPENER = re.compile(
    r'(?:\[T\](?=\s*\{")|' + "|".join(map(re.escape, OPENERS)) + r")\s*(?:```(?:json|xml)?\s*(?=[{<]))?"
)
_CLOSERS = re.compile(
    r"(?:\s*(?:```\s*)?(?:</(?:minimax:)?(?:tools|tool_calls?|function|function_calls?)>|\[END_TOOL_REQUEST\]|<tool_call\|>"
    r"|<｜tool▁calls?▁end｜>|<\|(?:call|end|eom_id|eot_id|tool_call_end|tool_calls_section_end)\|>))*"
)
_NAME = r"([\w.-]{1,80})"
_NAME_THEN_JSON = (
    r"(?<!\w)(\w{1,80})(?:\[CALL_ID\]\w+)?\[ARGS\]\s*",  # Mistral
    rf"<function={_NAME}>\s*(?=\{{)",  # Llama 3.1
    rf"(?:<\|start\|>)?(?:assistant ?)?(?:<\|channel\|>)?(?:commentary|analysis)? ?to=functions\.{_NAME}"
    r"(?:\s|<\|\w+\|>|commentary|json|code){0,12}(?=\{|\Z)",  # gpt-oss
    rf"<｜tool▁call▁begin｜>(?:function<｜tool▁sep｜>)?{_NAME}(?:<｜tool▁sep｜>|\s*```json)\s*",  # DeepSeek
    rf"<\|tool_call_begin\|>\s*{_NAME}(?::\d+)?\s*<\|tool_call_argument_begin\|>\s*",  # Kimi
)
_JSON_HEAD = re.compile("|".join(_NAME_THEN_JSON))
_XML_HEAD = re.compile(rf"""<(?:function=|(?:function|invoke) name=)["']?{_NAME}["']?>""")  # Qwen3-Coder, MiniMax
_XML_PARAMETER = re.compile(
    rf"""\s*<parameter(?:=| name=)["']?{_NAME}["']?>(?:\r?\n)?(.*?)(?:\r?\n)?"""
    r"(?:</parameter>(?=\s*(?:<parameter|</function>|</invoke>|</tool_call>|\Z))|(?<=\n)(?=<parameter=|</function>))",
    re.DOTALL,
)
_XML_END = re.compile(r"\s*</(?:function|invoke|tool_call)>")
_GLM_HEAD = re.compile(rf"{_NAME}(?=\s*(?:<arg_key>|</tool_call>))")
_GLM_PARAMETER = re.compile(rf"\s*<arg_key>{_NAME}</arg_key>\s*<arg_value>(.*?)</arg_value>", re.DOTALL)
_BROKEN_NAME = re.compile(rf"""["']name["']\s*:\s*["']{_NAME}|call:{_NAME}""")
_BROKEN_WHOLE = re.compile(rf'\[?\s*\{{\s*"name"\s*:\s*"{_NAME}"\s*(?:,\s*(?:"(?:arguments|parameters)"|"?\w*\Z)|\Z)')
_BETWEEN = re.compile(r"[\s,;]*")

_BARE_HEAD = re.compile(rf"{_NAME}\s*(?=\{{)")
_BROKE_OFF = re.compile(r"\[?\s*\{|call:|<?[\w=]{0,80}\Z")

CALL_START = "|".join((_OPENER.pattern, _JSON_HEAD.pattern, _XML_HEAD.pattern, r'^\{(?=\s*"name")'))


def call_at(text: str, start: int, tools: tuple[ToolSpec, ...]) -> Found | None:
    """The marked call that begins at `start`. None if the marker there is only mentioned."""
    opener = _OPENER.match(text, start)
    position = opener.end() if opener else start
    if head := _JSON_HEAD.match(text, position) or (_BARE_HEAD.match(text, position) if opener else None):
        found = _named_json(text, head, tools, marked=bool(opener))
    elif head := _XML_HEAD.match(text, position):
        found = _tagged(text, head, _XML_PARAMETER, tools)
    elif opener and (head := _GLM_HEAD.match(text, position)):
        found = _tagged(text, head, _GLM_PARAMETER, tools)
    else:
        found = _after_opener(text, position, tools) if opener else _without_opener(text, position)
    closers = _CLOSERS.match(text, found[1]) if found else None
    return (found[0], closers.end()) if found and closers else None


def whole_reply_calls(text: str, tools: tuple[ToolSpec, ...]) -> list[Draft]:
    """Unmarked calls count only if they are the whole reply, and name tools on offer."""
    drafts, end = _json_calls(text, 0)
    if not drafts and parse_at(text, 0) is None and (broken := _BROKEN_WHOLE.match(text)):
        drafts = [Draft(broken[1], None)]
    elif not _CLOSERS.fullmatch(text, end):
        drafts = _python_calls(text)
    return drafts if all(_offered(draft.name, tools) for draft in drafts) else []


def _offered(name: str, tools: tuple[ToolSpec, ...]) -> ToolSpec | None:
    return next((tool for tool in tools if tool.name == tool_name(name, tools)), None)


def _named_json(text: str, head: re.Match[str], tools: tuple[ToolSpec, ...], *, marked: bool) -> Found | None:
    name = next(filter(None, head.groups())).removesuffix("json")
    if not text.startswith("{", head.end()) and head.end() < len(text):
        return None
    if "[ARGS]" in head[0] and not marked and not _offered(name, tools):
        # With the marker consumed by the server, the name can follow the prose without a space.
        name = next((tool.name for tool in tools if name.endswith(tool.name)), "")
    arguments, end = parse_at(text, head.end()) or (None, len(text))
    return ([Draft(name, arguments)], end) if name else None


def _tagged(text: str, head: re.Match[str], parameter: re.Pattern[str], tools: tuple[ToolSpec, ...]) -> Found | None:
    tool = _offered(head[1], tools)
    arguments = {}
    position = head.end()
    while found := parameter.match(text, position):
        arguments[found[1]] = _typed(found[2], dig(tool.parameters if tool else None, "properties", found[1]))
        position = found.end()
    if end := _XML_END.match(text, position):
        return [Draft(head[1], arguments)], end.end()
    only_mentioned = not arguments and text[position:].lstrip()[:1] not in ("", "<")
    return None if only_mentioned else ([Draft(head[1], None)], len(text))


def _typed(written: str, schema: Any) -> Any:
    """Tags carry only text, so the schema says which values are numbers, flags or lists."""
    kinds = [dig(option, "type") for option in dig(schema, "anyOf") or [schema]]
    if schema is None or "string" in str(kinds):
        return written
    value = parse(written.strip().lower() if written.strip() in ("True", "False") else written)
    return written if value is None and written.strip() != "null" else value


def _after_opener(text: str, start: int, tools: tuple[ToolSpec, ...]) -> Found | None:
    drafts, end = _json_calls(text, start)
    if drafts:
        broke_off = text.startswith("{", end)
        return ([*drafts, _broken(text, end)], len(text)) if broke_off else (drafts, end)
    stop = text.find("<|", start)
    stop = len(text) if stop < 0 else stop
    if (drafts := _python_calls(text[start:stop])) and all(_offered(draft.name, tools) for draft in drafts):
        return drafts, stop
    return ([_broken(text, start)], len(text)) if _BROKE_OFF.match(text, start) else None


def _without_opener(text: str, start: int) -> Found | None:
    """The server consumed the opening tag, and left the closing one."""
    drafts, end = _json_calls(text, start)
    return (drafts, end) if drafts and text.startswith("</tool_call>", end) else None


def _broken(text: str, start: int) -> Draft:
    named = _BROKEN_NAME.search(text, start)
    return Draft(named[1] or named[2] if named else "unknown", None)


def _json_calls(text: str, position: int) -> Found:
    drafts: list[Draft] = []
    while (found := parse_at(text, position)) and (gap := _BETWEEN.match(text, found[1])):
        more = _json_drafts(found[0])
        if not more:
            break
        drafts += more
        position = gap.end()
    return drafts, position


def _json_drafts(value: Any) -> list[Draft]:
    value = dig(value, "tool_calls") or value
    drafts = []
    for entry in value if isinstance(value, list) else [value]:
        call = entry["function"] if isinstance(dig(entry, "function"), dict) else entry
        name = text_at(call, "name") or text_at(call, "tool") or text_at(call, "function")
        given = [call[key] for key in ("arguments", "parameters", "args", "input") if name and key in call]
        if not name or "description" in call or (not given and len(call) > 1):  # a tool's definition, or other data
            return []
        drafts.append(Draft(name, given[0] if given else {}))
    return drafts


def _python_calls(text: str) -> list[Draft]:
    """`[read_file(path="a.py")]`, as Llama 3.2 and LFM write."""
    if not re.match(r"\s*\[\w+\(", text):
        return []
    try:
        calls = getattr(ast.parse(text.strip(), mode="eval").body, "elts", [])
        if not all(isinstance(call, ast.Call) and not call.args for call in calls):
            return []
        return [
            Draft(ast.unparse(call.func), {word.arg: ast.literal_eval(word.value) for word in call.keywords})
            for call in calls
        ]
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return []
