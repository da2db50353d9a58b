"""Code in a model's reply goes where it belongs, or nowhere."""

import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dev3d_desktop.workspace.code.blocks import blocks_in
from dev3d_desktop.workspace.code.placing import Surroundings, place
from dev3d_desktop.workspace.edits import ToolError

CART = '''"""A cart."""

import math

RATE = 2


class Line:
    def __init__(self, price):
        self.price = price


class Cart:
    def __init__(self):
        self._lines = []

    # In cents.
    @property
    def total(self):
        """The sum of the lines."""
        return sum(self._lines) - 1

    def clear(self):
        self._lines = []


def tax(amount):
    return math.floor(amount / RATE)
'''
PROJECT = {"shop/cart.py": CART}
TOTAL = "def total(self):\n    return sum(self._lines)\n"
WITH_TOTAL = CART.replace(" - 1", "")


def block(code, label="", tag="python"):
    return f"{label}\n```{tag}\n{code}```\n"


def placed(reply, files=PROJECT, seen=None, **more):
    def defining(name):
        return [path for path, text in files.items() if f"def {name}(" in text]

    conversation = "".join(files.values()) if seen is None else seen
    return place(blocks_in(reply), Surroundings(list(files), files.get, defining, list(files), conversation, **more))


@pytest.mark.parametrize(
    "reply",
    [
        block(TOTAL),
        block(TOTAL, tag=""),
        block(TOTAL, "**shop/cart.py**"),
        block(TOTAL, "/home/me/shop/cart.py"),
        block(TOTAL, "src/invented.py"),
        block(TOTAL, tag="python:shop/cart.py"),
        block(f"# Shop\\Cart.py\n{TOTAL}"),
        block(TOTAL).replace("\n", "\r\n"),
        f"```\nshop/cart.py\n```python\n{TOTAL}```",
        block("    def total(self):\n        return sum(self._lines)\n"),
        block("class Cart:\n    def total(self):\n        return sum(self._lines)\n"),
        block(WITH_TOTAL, "shop/cart.py"),
        block(TOTAL.replace(")\n", ") - 1\n"), "It was:") + block(TOTAL, "It should be:"),
        block(TOTAL) + block("pytest -q\n", tag="bash"),
        block(f"import os\n\n{TOTAL}\ncart = Cart()\nprint(cart.total)\n"),
    ],
)
def test_a_method_replaces_its_namesake_however_it_is_presented(reply):
    assert placed(reply) == {"shop/cart.py": WITH_TOTAL}


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (block("return sum(self._lines)\n"), "not a whole function"),
        (block("-    a\n+    b\n", tag="diff"), "not a whole function"),
        (f"```python\n{TOTAL}", "no end"),
        (block("def total(self):\n    ...\n    return 1\n"), "in place of some lines"),
        (block("def total(self):\n    # rest of the code unchanged\n    return 1\n"), "stands in"),
        (block("def total(self):\n    return sum(\n"), "syntax error|not a whole"),
        (block(TOTAL) + block(TOTAL.replace("sum", "len")), "two versions of Cart.total"),
        (block("def __init__(self, *more):\n    pass\n"), "Line.__init__ in shop/cart.py, Cart.__init__"),
        (block("def tax(amount):\n    return amount / RATES\n"), "`RATES` is not defined.*Did you mean RATE"),
        (block("def total(self):\n    return self._sum_up()\n"), "`_sum_up` is not defined"),
        (block("def count():\n    return len(self._lines)\n"), "takes `self`"),
        (block("def count(self):\n    return 1\n"), "its place is not clear"),
    ],
)
def test_what_is_partial_ambiguous_or_made_up_is_refused(reply, why):
    with pytest.raises(ToolError, match=why):
        placed(reply)


def test_code_that_the_model_has_not_seen_is_shown_to_it_instead_of_being_replaced():
    with pytest.raises(ToolError, match=r"(?s)not seen all of Cart.total.*sum\(self._lines\) - 1"):
        placed(block(TOTAL), seen="")


def test_a_docstring_that_was_not_shown_is_kept():
    reply = block('def total(self):\n    """Fixed."""\n    return sum(self._lines)\n')
    assert placed(reply, seen=CART.replace("The sum of the lines.", "")) == {"shop/cart.py": WITH_TOTAL}
    assert placed(reply) == {"shop/cart.py": WITH_TOTAL.replace("The sum of the lines.", "Fixed.")}


def test_a_new_comment_is_a_change_only_where_wording_is_what_was_asked_for():
    reply = block("def tax(amount):\n    return math.floor(amount / RATE)  # fixed\n")
    assert placed(reply, wording_counts=False) == {}
    assert "# fixed" in placed(reply, wording_counts=True)["shop/cart.py"]


def test_moving_a_line_into_a_branch_is_a_change():
    files = {"a.py": "def f(x):\n    if x:\n        x += 1\n    return x\n"}
    new = files["a.py"].replace("    return", "        return")
    assert placed(block(new), files, wording_counts=False) == {"a.py": new}


def test_a_new_method_joins_the_class_whose_fields_it_uses():
    text = placed(block("def count(self):\n    return len(self._lines)\n"))["shop/cart.py"]
    assert text == CART.replace("\n\ndef tax", "\n    def count(self):\n        return len(self._lines)\n\n\ndef tax")


def test_a_helper_a_constant_and_an_import_come_along_when_they_are_used():
    code = "import os\nimport decimal\n\nCAP = 9\n\ndef _half(n):\n    return decimal.Decimal(n) / 2\n\n"
    text = placed(block(code + "def tax(amount):\n    return min(CAP, _half(amount))\n"))["shop/cart.py"]
    module = {}
    exec(text, module)
    assert (module["tax"](4), module["tax"](100), "os" in module) == (2, 9, False)


def test_a_new_file_needs_its_path():
    assert placed(block("x = 1\n", "shop/new.py")) == {"shop/new.py": "x = 1\n"}
    assert placed(block("a: 1\n", "conf.yml", "yaml")) == {"conf.yml": "a: 1\n"}


def test_a_data_file_shrinks_only_if_the_user_asked_for_a_removal():
    reply, files = block("a: 2\nb: 1\nc: 1\n", "conf.yml", "yaml"), {"conf.yml": "a: 1\nb: 1\nc: 1\nd: 1\n"}
    with pytest.raises(ToolError, match="only a part"):
        placed(reply, files)
    assert placed(reply, files, may_remove=True) == {"conf.yml": "a: 2\nb: 1\nc: 1\n"}


def test_a_block_that_holds_another_needs_a_longer_fence():
    readme = "# Use\n\n```sh\nmake\n```\n\nMore.\n"
    with pytest.raises(ToolError, match="longer fence"):
        placed(block(readme, "README.md", "markdown"))
    assert placed(f"README.md\n````markdown\n{readme}````") == {"README.md": readme}


def test_an_export_is_kept_and_a_decorator_that_no_longer_fits_is_not():
    function = "function f() {\n  return 1;\n}\n"
    files = {"a.js": f"export {function.replace('1', '0')}"}
    assert placed(block(function, tag="js"), files) == {"a.js": f"export {function}"}
    method = "class A:\n    def f(self):\n        return self\n"
    assert placed(block(method), {"a.py": "class A:\n    @staticmethod\n    def f():\n        pass\n"}) == {
        "a.py": method
    }


SUBTRACTS = {
    "a.js": "const x = 1;\n\nfunction keep() {\n  return 0;\n}\n\n«function add(a, b) {\n  return a - b;\n}\n»",
    "b.js": "class C {\n  keep() {\n    return 0;\n  }\n\n«  add(a, b) {\n    return a - b;\n  }\n»}\n",
    "a.ts": "export const k = 0;\n«export const add = (a: number, b: number) => a - b;\n»",
    "a.go": "package a\n\ntype T int\n\n// Add adds.\n«func (t T) Add(a, b int) int {\n\treturn a - b\n}\n»",
    "a.rs": "struct T;\n\nimpl T {\n«    fn add(&self, a: i32, b: i32) -> i32 {\n        a - b\n    }\n»}\n",
    "A.java": "class A {\n    int k;\n\n«    int add(int a, int b) {\n        return a - b;\n    }\n»}\n",
    "a.c": "#include <stdio.h>\n\n«int add(int a, int b) {\n    return a - b;\n}\n»\nint k(void) { return 0; }\n",
    "a.cpp": "namespace n {\n«int add(int a, int b) {\n    return a - b;\n}\n»}\n",
    "A.cs": "class A\n{\n«    public int Add(int a, int b)\n    {\n        return a - b;\n    }\n»}\n",
    "a.rb": "class A\n«  def add(a, b)\n    a - b\n  end\n»end\n",
    "a.php": "<?php\n\n«function add(int $x) {\n    return a - b;\n}\n»",
}


@pytest.mark.parametrize("path", SUBTRACTS)
def test_each_language_has_its_definitions_replaced(path):
    before, function, after = SUBTRACTS[path].replace("»", "«").split("«")
    fixed = function.replace("a - b", "a + b")
    reply = block(fixed, tag=path.rpartition(".")[2])
    assert placed(reply, {path: before + function + after}) == {path: before + fixed + after}


@given(st.lists(st.booleans(), min_size=1, max_size=6), st.sampled_from(["  ", "    ", "\t"]), st.data())
def test_only_the_named_definition_changes(as_methods, indent, data):
    def source(values):
        functions = [f"def f{at}(self):\n{indent}return {value}\n" for at, value in enumerate(values)]
        return "\n".join(
            f"class C{at}:\n" + "".join(indent + line for line in code.splitlines(True)) if as_methods[at] else code
            for at, code in enumerate(functions)
        )

    values = [0] * len(as_methods)
    before, at = source(values), data.draw(st.integers(0, len(values) - 1))
    values[at] = 7
    after = placed(block(f"def f{at}(self):\n    return 7\n"), {"a.py": before})["a.py"]
    assert ast.dump(ast.parse(after)) == ast.dump(ast.parse(source(values)))
    assert sum(old != new for old, new in zip(before.splitlines(), after.splitlines(), strict=True)) == 1


@given(st.lists(st.sampled_from([*CART.splitlines(), "```", "```python", "shop/cart.py", "...", "}"]), max_size=25))
def test_any_jumble_is_refused_or_leaves_valid_code_with_every_definition(lines):
    try:
        texts = placed(block("\n".join(lines) + "\n"))
    except ToolError:
        return
    tree = ast.parse(texts.get("shop/cart.py", CART))
    assert {getattr(node, "name", "") for node in ast.walk(tree)} >= {"Line", "Cart", "total", "clear", "tax"}
