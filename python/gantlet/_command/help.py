"""Laying out a command's help from its declarations. argparse's own layout differs in each version of Python."""

from __future__ import annotations

import shutil
import textwrap
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .declarations import Argument, Command

NARROWEST, WIDEST = 50, 100
# A longer name has its description on the next line.
LONGEST_NAME = 22


def width() -> int:
    return max(NARROWEST, min(shutil.get_terminal_size().columns, WIDEST)) - 1


def wrapped(text: str, indent: int = 0) -> list[str]:
    return textwrap.wrap(" ".join(text.split()), width() - indent, break_long_words=False, break_on_hyphens=False)


def table(rows: Iterable[tuple[str, str]], name_width: int | None = None) -> Iterator[str]:
    """Names, with their descriptions in a column beside them."""
    rows = list(rows)
    indent = 4 + (name_width or max(len(name) for name, _ in rows))
    for name, about in rows:
        lines = wrapped(about, indent)
        yield f"  {name}" if len(name) + 4 > indent else f"  {name}".ljust(indent) + lines.pop(0)
        yield from (" " * indent + line for line in lines)


def spelling(argument: Argument) -> str:
    """As in `-j, --jobs N`."""
    value = argument.settings.get("metavar", "")
    if not argument.is_option:
        return str(value)
    return f"{', '.join(argument.flags)} {f'[{value}]' if argument.settings.get('nargs') == '?' else value}".strip()


def sections(command: Command) -> dict[str, list[tuple[str, str]]]:
    """The rows under each title. The operands come first, and then the options in the order of their declaration."""
    found: dict[str, list[tuple[str, str]]] = {"Arguments": list(command.operands.items())}
    for argument in command.listed():
        title = (argument.group or "Options") if argument.is_option else "Arguments"
        found.setdefault(title, []).append((spelling(argument), argument.settings["help"]))
    return {title: rows for title, rows in found.items() if rows}


def help_text(command: Command) -> str:
    parts = [wrapped(paragraph) for paragraph in command.about.split("\n\n")]
    parts.append([f"Usage: {command.usage}"])
    rows_of = sections(command)
    name_width = min(LONGEST_NAME, max((len(name) for rows in rows_of.values() for name, _ in rows), default=0))
    parts += [[f"{title}:", *table(rows, name_width)] for title, rows in rows_of.items()]
    # They come last, since the end of a long help is what stays on the screen.
    parts.append(["Examples:" if len(command.examples) > 1 else "Example:"])
    for purpose, words in command.examples.items():
        parts[-1] += [f"  # {line}" for line in wrapped(purpose, 4)] + [f"  {command.prog} {words}".rstrip()]
    return "\n\n".join(map("\n".join, parts)) + "\n"
