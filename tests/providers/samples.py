"""What models write, with what it should be read as."""

ARGS = '{"path": "a.py"}'
CALL = f'{{"name": "read_file", "arguments": {ARGS}}}'
READ = ("read_file", {"path": "a.py"})
TRICKY = "<think>x</think>\\n```\\n</tool_call>"

TEXT_CALLS = {
    "hermes": (f"I will look.\n<tool_call>\n{CALL}\n</tool_call>", "I will look.", [READ]),
    "hermes, twice": (f"<tool_call>{CALL}</tool_call>\n<tool_call>{CALL}</tool_call>", "", [READ, READ]),
    "hermes, not opened": (f"Sure.\n{CALL}\n</tool_call>", "Sure.", [READ]),
    "hermes, not opened, alone": (f"{CALL}\n</tool_call>", "", [READ]),
    "hermes, fenced inside": (f"<tool_call>\n```json\n{CALL}\n```\n</tool_call>", "", [READ]),
    "mistral, no ARGS": (f"[TOOL_CALLS]read_file{ARGS}", "", [READ]),
    "hermes, not closed": (f"<tool_call>{CALL}", "", [READ]),
    "hermes, fenced whole": (f"```xml\n<tool_call>{CALL}</tool_call>\n```", "", [READ]),
    "hermes, after a code block": (f"See:\n```\nx\n```\n<tool_call>{CALL}</tool_call>", "See:\n```\nx\n```", [READ]),
    "markup in an argument": (
        f'<tool_call>{{"name": "write_file", "arguments": {{"content": "{TRICKY}"}}}}</tool_call>',
        "",
        [("write_file", {"content": TRICKY.replace("\\n", "\n")})],
    ),
    "markup in a bare call": (
        '{"name": "write_file", "arguments": {"content": "<function=read_file></function> <think>a</think>"}}',
        "",
        [("write_file", {"content": "<function=read_file></function> <think>a</think>"})],
    ),
    "bare, after a thought": (f"<think>Hm.</think>\n{CALL}", "", [READ]),
    "qwen coder": (
        "Reading.\n<function=read_file>\n<parameter=path>\n12\n</parameter>\n<parameter=start>\n3\n</parameter>\n"
        "</function>\n</tool_call>",
        "Reading.",
        [("read_file", {"path": "12", "start": 3})],
    ),
    "qwen coder, indented code": (
        "<tool_call>\n<function=write_file>\n<parameter=content>\n    a = '</parameter>'\n\n</parameter>\n"
        "</function>\n</tool_call>",
        "",
        [("write_file", {"content": "    a = '</parameter>'\n"})],
    ),
    "mistral": (f"[TOOL_CALLS]read_file[ARGS]{ARGS}", "", [READ]),
    "mistral, no prefix": (f"Looking. read_file[ARGS]{ARGS}", "Looking.", [READ]),
    "mistral, no space": (f"Looking.read_file[ARGS]{ARGS}", "Looking.", [READ]),
    "mistral, a list": (f"[TOOL_CALLS] [{CALL}, {CALL}]", "", [READ, READ]),
    "llama, fenced": (f'```json\n{{"name": "read_file", "parameters": {ARGS}}}\n```', "", [READ]),
    "llama, bare": (CALL, "", [READ]),
    "llama, python tag": (f"<|python_tag|>{CALL}<|eom_id|>", "", [READ]),
    "llama, function tag": (f"<function=read_file>{ARGS}</function>", "", [READ]),
    "llama, python": ('[read_file(path="a.py")]', "", [READ]),
    "lm studio": (f"[TOOL_REQUEST]{CALL}[END_TOOL_REQUEST]", "", [READ]),
    "lm studio, short": (f"[T]{CALL}[END_TOOL_REQUEST]", "", [READ]),
    "harmony": (
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>commentary to=functions.read_file "
        f"<|constrain|>json<|message|>{ARGS}<|call|>",
        "",
        [READ],
    ),
    "harmony, stripped": (f"analysisHm.assistantcommentary to=functions.read_file json{ARGS}", "", [READ]),
    "glm": ("<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>a.py</arg_value>\n</tool_call>", "", [READ]),
    "minimax": (
        '<minimax:tool_call><invoke name="read_file"><parameter name="path">a.py</parameter></invoke>'
        "</minimax:tool_call>",
        "",
        [READ],
    ),
    "deepseek": (
        f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>read_file\n```json\n{ARGS}\n```"
        "<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
        "",
        [READ],
    ),
    "kimi": (
        "<|tool_calls_section_begin|><|tool_call_begin|>functions.read_file:0<|tool_call_argument_begin|>"
        f"{ARGS}<|tool_call_end|><|tool_calls_section_end|>",
        "",
        [READ],
    ),
}

NOT_CALLS = {
    "in a code block": f"The file says:\n```\n<tool_call>{CALL}</tool_call>\n```\nThat is all.",
    "in inline code": f"Write `<tool_call>{CALL}</tool_call>` to call it.",
    "in a block quote": f"It says:\n> read_file[ARGS]{ARGS}",
    "JSON after prose": f"For example:\n```json\n{CALL}\n```",
    "bare JSON after prose": f"For example:\n{CALL}",
    "JSON before prose": f"{CALL} is how a call looks.",
    "JSON for no tool": '{"name": "left-pad", "arguments": {}}',
    "markup in JSON": '{"note": "<function=read_file></function> a</think>b"}',
    "a tool's definition": '{"name": "read_file", "description": "Reads.", "parameters": {}}',
    "tags mentioned": "The <tool_call> and <function=x> tags, and <think> too, are markup.",
    "closing tag mentioned": "Strip the </think> tag.",
    "think tags in code": "Use `<think>a</think>` there.",
    "a generic type": "It returns list[T]",
    "the word analysis": "analysis shows that a < b.",
}

REASONED = {
    "think": "<think>\nAdd them.\n</think>\n\nFour.",
    "opened by the template": "Add them.\n</think>\n\nFour.",
    "after the answer": "Four.\n<think>Add them.</think>",
    "magistral": "[THINK]Add them.[/THINK]Four.",
    "with a call considered": f"<think>Add them. <tool_call>{CALL}</tool_call></think>Four.",
    "with a call considered, not opened": f"Add them. <tool_call>{CALL}</tool_call>\n</think>\nFour.",
    "harmony": "<|channel|>analysis<|message|>Add them.<|end|><|start|>assistant<|channel|>final<|message|>Four.",
    "harmony, stripped": "analysisAdd them.assistantfinalFour.",
}

LOOPS = [
    "<think>", "x <think>", "`", "a", " ", "\n", "[", "<tool_call>", "<function=a>", "<tool_call>[a(", "a[ARGS]{} ",
    "<function=a><parameter=b>", "<parameter=b>x</parameter> ", "[T]", "```\n", "<|channel|>analysis<|message|>",
]  # fmt: skip


def stuck(unit, length):
    return "x" + unit * (length // len(unit)) + "x"
