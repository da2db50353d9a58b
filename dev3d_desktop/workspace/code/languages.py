"""The languages whose definitions can be told apart, and what their grammars call things."""

import posixpath
from dataclasses import dataclass
from functools import cache
from importlib import import_module

import tree_sitter


@dataclass(frozen=True)
class Language:
    """A tree-sitter grammar. Each kind of node is given as the grammar's names for it."""

    names: tuple[str, ...]
    """What code fences call it. The first is the usual one."""
    suffixes: tuple[str, ...]
    grammar: str
    """The function that returns it, as `module.function`."""
    functions: tuple[str, ...]
    containers: tuple[str, ...]
    """Definitions that hold others, such as classes."""
    values: tuple[str, ...]
    imports: tuple[str, ...]


_JS_FUNCTIONS = ("function_declaration", "generator_function_declaration", "method_definition")
_JS_VALUES = ("lexical_declaration", "variable_declaration", "assignment_expression", "field_definition")
_TS_CONTAINERS = ("class_declaration", "abstract_class_declaration", "internal_module")
_TS_VALUES = (
    *_JS_VALUES, "public_field_definition", "interface_declaration", "type_alias_declaration", "enum_declaration",
)  # fmt: skip
_C_VALUES = ("type_definition", "enum_specifier", "preproc_def", "preproc_function_def")

LANGUAGES = (
    Language(
        ("python", "py", "python3"), (".py", ".pyi"), "tree_sitter_python.language",
        ("function_definition",), ("class_definition",), ("assignment",),
        ("import_statement", "import_from_statement", "future_import_statement"),
    ),
    Language(
        ("javascript", "js", "jsx", "node"), (".js", ".mjs", ".cjs", ".jsx"), "tree_sitter_javascript.language",
        _JS_FUNCTIONS, ("class_declaration",), _JS_VALUES, ("import_statement",),
    ),
    Language(
        ("typescript", "ts"), (".ts", ".mts", ".cts"), "tree_sitter_typescript.language_typescript",
        _JS_FUNCTIONS, _TS_CONTAINERS, _TS_VALUES, ("import_statement",),
    ),
    Language(
        ("tsx",), (".tsx",), "tree_sitter_typescript.language_tsx",
        _JS_FUNCTIONS, _TS_CONTAINERS, _TS_VALUES, ("import_statement",),
    ),
    Language(
        ("go", "golang"), (".go",), "tree_sitter_go.language",
        ("function_declaration", "method_declaration"), (),
        ("type_declaration", "const_declaration", "var_declaration"), ("import_declaration",),
    ),
    Language(
        ("rust", "rs"), (".rs",), "tree_sitter_rust.language",
        ("function_item", "macro_definition"), ("impl_item", "trait_item", "mod_item"),
        ("struct_item", "enum_item", "const_item", "static_item", "type_item"), ("use_declaration",),
    ),
    Language(
        ("java",), (".java",), "tree_sitter_java.language",
        ("method_declaration", "constructor_declaration"),
        ("class_declaration", "interface_declaration", "record_declaration"),
        ("field_declaration", "enum_declaration"), ("import_declaration",),
    ),
    Language(
        ("c",), (".c",), "tree_sitter_c.language",
        ("function_definition",), (), (*_C_VALUES, "struct_specifier"), ("preproc_include",),
    ),
    Language(
        ("cpp", "c++", "cxx"), (".cpp", ".cc", ".cxx", ".hpp", ".hh", ".h"), "tree_sitter_cpp.language",
        ("function_definition",), ("class_specifier", "struct_specifier", "namespace_definition"),
        _C_VALUES, ("preproc_include",),
    ),
    Language(
        ("csharp", "cs", "c#"), (".cs",), "tree_sitter_c_sharp.language",
        ("method_declaration", "constructor_declaration", "local_function_statement"),
        ("class_declaration", "struct_declaration", "interface_declaration", "namespace_declaration"),
        ("property_declaration", "enum_declaration", "record_declaration"), ("using_directive",),
    ),
    Language(
        ("ruby", "rb"), (".rb",), "tree_sitter_ruby.language",
        ("method", "singleton_method"), ("class", "module"), ("assignment",), (),
    ),
    Language(
        ("php",), (".php",), "tree_sitter_php.language_php_only",
        ("function_definition", "method_declaration"),
        ("class_declaration", "trait_declaration", "interface_declaration"),
        ("enum_declaration",), ("namespace_use_declaration",),
    ),
)  # fmt: skip

_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}
_BY_NAME = {name: language for language in LANGUAGES for name in language.names}


def suffix_of(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(suffix_of(path))


def language_named(name: str) -> Language | None:
    return _BY_NAME.get(name.lower())


@cache
def grammar_of(language: Language) -> tree_sitter.Language:
    module, _, function = language.grammar.partition(".")
    return tree_sitter.Language(getattr(import_module(module), function)())
