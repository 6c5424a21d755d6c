"""A gantlet.toml in the making, and what could not be put in it."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ..._core import Problem
from ..._util.errors import printable, problem, warning
from ..._util.text import from_here

Table = dict[str, object]
WIDTH = 120


@dataclass
class Draft:
    root: str
    """The config's folder, as an absolute path."""
    toolchains: dict[str, list[Table]] = field(default_factory=dict)
    targets: dict[str, Table] = field(default_factory=dict)
    notes: dict[str, Problem] = field(default_factory=dict)

    def note(self, file: str, line: int, message: str, fix: str) -> None:
        text = f"{from_here(file)}:{line}: {message}"
        self.notes.setdefault(text, warning("not-converted", text, fix))

    def relative(self, path: str) -> str:
        return os.path.relpath(path, self.root)

    def name_for(self, folder: str, otherwise: str, variant: str = "") -> str:
        """A name that no target has yet."""
        path = self.relative(folder)
        words = re.findall(r"[A-Za-z0-9_]+", f"{otherwise if path == '.' else path} {variant}")
        name = wanted = "-".join(words) or "tests"
        number = 1
        while name in self.targets:
            number += 1
            name = f"{wanted}-{number}"
        return name

    def text(self) -> str:
        tables = [table("toolchains", dict(self.toolchains))] if self.toolchains else []
        return printable("\n".join(tables + [table(f"test.{name}", keys) for name, keys in self.targets.items()]))


def table(name: str, keys: Table) -> str:
    """Empty values are left out. What is too wide for a line gets a line for each of its parts."""
    lines = [f"[{name}]"]
    for key, value in keys.items():
        line = f"{toml_key(key)} = {toml_value(value)}"
        if isinstance(value, dict) and len(line) > WIDTH:
            lines += [f"{key}.{toml_key(inner)} = {toml_value(part)}" for inner, part in value.items()]
        elif isinstance(value, list) and len(line) > WIDTH:
            lines += [f"{toml_key(key)} = [", *(f"  {toml_value(part)}," for part in value), "]"]
        elif value:
            lines.append(line)
    return "\n".join([*lines, ""])


def toml_key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else toml_value(key)


def toml_value(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{toml_key(key)} = {toml_value(part)}" for key, part in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml_value, value)) + "]"
    if isinstance(value, str) and value.isprintable() and "'" not in value and re.search(r'["\\]', value):
        return f"'{value}'"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def literal_glob(name: str) -> str:
    return re.sub(r"[][*?{}!\\]", r"\\\g<0>", name)


def folder_glob(folder: str, top: str) -> str:
    return "/" if folder == top else f"/{literal_glob(os.path.relpath(folder, top))}/"


def walk(top: str, prunes: Callable[[str], bool] = lambda _: False) -> Iterator[tuple[str, list[str]]]:
    """Each folder with its files, parents first. Hidden things are left out, and so is each folder that it `prunes`."""
    for folder, inner, names in os.walk(top):
        yield folder, sorted(name for name in names if name[0] != "." and os.path.isfile(os.path.join(folder, name)))
        inner[:] = sorted(name for name in inner if name[0] != "." and not prunes(os.path.join(folder, name)))


def read_bytes(file: str) -> bytes:
    try:
        with open(file, "rb") as source:
            return source.read()
    except OSError as error:
        message = f"cannot read {from_here(file)}: {error.strerror}"
        raise problem("missing-path", message, "check its path, and that you may read it") from None
