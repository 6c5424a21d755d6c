"""The value of a Python expression, where constants and paths alone decide it. None of the file's code is run."""

from __future__ import annotations

import ast
import operator
import os
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

LONGEST = 100_000


@dataclass(frozen=True)
class Unknown:
    source: str
    """The code whose value only running it would tell."""


@dataclass(frozen=True)
class Named:
    """Something imported or built in, by its dotted name."""

    name: str


@dataclass
class Record:
    """An object whose attributes the file reads and sets."""

    name: str
    fields: dict[str, Any] = field(default_factory=dict)


class Vague(str):
    """Text that serves in a command, such as a program's name in place of its path. No condition may depend on it."""


def normal(path: Any) -> str:
    if not os.path.isabs(path):
        raise ValueError("it depends on the working directory")
    return os.path.normpath(str(path))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{f"os.path.{name}": getattr(os.path, name) for name in ("join", "dirname", "basename", "normpath", "split")},
    **dict.fromkeys(["os.path.abspath", "os.path.realpath"], normal),
    **dict.fromkeys(["pathlib.Path", "pathlib.PurePath"], PurePosixPath),
    **dict.fromkeys(["shutil.which", "lit.util.which"], lambda name: Vague(name)),
    **dict.fromkeys(["list", "set", "frozenset"], lambda items=(): list(items)),
    "os.fspath": os.fspath,
    "re.escape": re.escape,
    "shlex.quote": shlex.quote,
    "str": lambda value: str(value),
    "tuple": tuple,
}
VALUES = {
    **dict.fromkeys(["os.pathsep", "os.path.pathsep"], ":"),
    **dict.fromkeys(["os.sep", "os.path.sep"], "/"),
    **dict.fromkeys(["os.pardir", "os.path.pardir"], ".."),
    "sys.executable": Vague("python3"),
}
TEXT_METHODS = {"join", "replace", "strip", "rstrip", "lstrip", "split", "lower", "upper", "startswith", "endswith"}
COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
FAULTS = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError)


def leaves(value: Any) -> list[Any]:
    """Raises ValueError for a list that is huge, or that holds itself."""
    found: list[Any] = []
    waiting = [value]
    for _ in range(LONGEST):
        if not waiting:
            return found
        last = waiting.pop()
        if isinstance(last, list | tuple | dict):
            waiting += reversed(last.values() if isinstance(last, dict) else last)
        else:
            found.append(last)
        if len(waiting) > LONGEST:
            break
    raise ValueError("too large")


def unknown_in(value: Any) -> Unknown | None:
    for leaf in leaves(value):
        if isinstance(leaf, Named | Record | Unknown):
            return leaf if isinstance(leaf, Unknown) else Unknown(leaf.name)
    return None


def applied(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    if unknown := unknown_in([arguments, options]):
        return unknown
    parts = leaves([arguments, options])
    if sum(len(str(part)) + 1 for part in parts) > LONGEST // 10:
        raise ValueError("too large")
    value = function(*arguments, **options)
    if not any(isinstance(part, Vague) for part in parts):
        return value
    if not isinstance(value, str | list | tuple):
        raise ValueError("it depends on the machine")
    return Vague(value) if isinstance(value, str) else value


def formatted(template: str, *arguments: Any, **options: Any) -> str:
    if re.search(r"\{\w*[.\[:]", template):
        raise ValueError("a field can reach into an object, or be of any width")
    return template.format(*arguments, **options)


def interpolated(template: str, values: Any) -> str:
    if re.search(r"%[^sd]", template.replace("%%", "")):
        raise ValueError("a field can be of any width")
    return str(template % values)


def combined(how: ast.operator, left: Any, right: Any) -> Any:
    """A set is kept as a list, so that its order is the file's."""
    if isinstance(how, ast.Add | ast.BitOr) and isinstance(left, list) and isinstance(right, list | tuple):
        leaves([left, right])
        return [*left, *right]
    functions: dict[type, Callable[..., Any]] = {ast.Add: operator.add, ast.Div: joined, ast.Mod: interpolated}
    return applied(functions[type(how)], left, right)


def joined(left: Any, right: Any) -> PurePosixPath:
    return PurePosixPath(left, right)


@dataclass
class Scope:
    names: dict[str, Any]
    functions: dict[str, Callable[..., Any]]
    """More than `FUNCTIONS`. These are given unknown arguments too."""

    def value(self, node: ast.expr) -> Any:
        try:
            return self.compute(node)
        except FAULTS:
            return Unknown(ast.unparse(node))

    def truth(self, node: ast.expr) -> bool | Unknown:
        try:
            found: bool | Unknown = applied(bool, self.value(node))
        except FAULTS:
            return Unknown(ast.unparse(node))
        return found

    def arguments(self, call: ast.Call) -> tuple[list[Any], dict[str, Any]]:
        return list(map(self.value, call.args)), {str(word.arg): self.value(word.value) for word in call.keywords}

    def compute(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self.names.get(name, Named(name))
            case ast.List(items) | ast.Set(items):
                return list(map(self.value, items))
            case ast.Tuple(items):
                return tuple(map(self.value, items))
            case ast.Dict(keys, values) if all(keys):
                return {self.value(key): self.value(value) for key, value in zip(keys, values, strict=True) if key}
            case ast.JoinedStr(parts):
                return applied("".join, list(map(self.value, parts)))
            case ast.FormattedValue(inner, -1, None):
                return applied(str, self.value(inner))
            case ast.BinOp(left, how, right):
                return combined(how, self.value(left), self.value(right))
            case ast.UnaryOp(ast.Not(), inner):
                return applied(operator.not_, self.truth(inner))
            case ast.Compare(left, [test], [right]):
                return applied(COMPARISONS[type(test)], self.value(left), self.value(right))
            case ast.IfExp(condition, yes, no) if isinstance(holds := self.truth(condition), bool):
                return self.value(yes if holds else no)
            case ast.BoolOp(kind, [*firsts, last]):
                for first in firsts:
                    if isinstance(holds := self.truth(first), Unknown):
                        return holds
                    if holds == isinstance(kind, ast.Or):
                        return self.value(first)
                return self.value(last)
            case ast.Subscript(owner, key):
                return self.item(self.value(owner), self.value(key))
            case ast.Attribute(owner, name):
                return self.attribute(self.value(owner), name)
            case ast.Call():
                return self.call(node)
        raise ValueError("not a constant")

    def item(self, owner: Any, key: Any) -> Any:
        if key == "PATH" and owner == Named("os.environ"):
            return self.functions["os.getenv"](key)
        if not isinstance(owner, list | tuple | dict):
            raise TypeError("not a collection")
        return owner[key]

    def attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, Named):
            return VALUES.get(dotted := f"{owner.name}.{name}", Named(dotted))
        if isinstance(owner, PurePosixPath) and name in ("parent", "parents", "name"):
            return tuple(owner.parents) if name == "parents" else getattr(owner, name)
        return owner.fields[name]

    def call(self, node: ast.Call) -> Any:
        function, (arguments, options) = self.value(node.func), self.arguments(node)
        if isinstance(function, Named) and function.name in self.functions:
            return self.functions[function.name](*arguments, **options)
        if isinstance(function, Named):
            return applied(FUNCTIONS[function.name], *arguments, **options)
        if isinstance(node.func, ast.Attribute):
            owner, name = self.value(node.func.value), node.func.attr
            if isinstance(owner, str) and (name in TEXT_METHODS or name == "format"):
                return applied(formatted if name == "format" else getattr(str, name), owner, *arguments, **options)
            if isinstance(owner, PurePosixPath) and name in ("resolve", "absolute"):
                return PurePosixPath(normal(owner))
            if isinstance(owner, PurePosixPath) and name in ("joinpath", "as_posix", "with_name"):
                return applied(getattr(owner, name), *arguments)
            if isinstance(owner, dict) and name == "get":
                return owner[arguments[0]]
        raise ValueError("not a constant")
