"""What `gantlet --help` prints: the commands, on one screen."""

from __future__ import annotations

from .._command.help import table, wrapped
from .._modes import DEFAULT_MODE, EVERYDAY
from ._modes import MODES

ABOUT = "gantlet runs a program's tests, explains their failures, and grades a class."


def overview(program: str) -> str:
    everyday: list[tuple[str, str]] = []
    others: dict[str, list[str]] = {}
    for name, (_, heading, purpose) in MODES.items():
        if heading == EVERYDAY:
            everyday.append((program if name == DEFAULT_MODE else f"{program} {name}", purpose))
        elif heading:
            others.setdefault(heading, []).append(name)
    parts = [
        wrapped(ABOUT),
        [f"Usage: {program} [COMMAND] [CONFIG] [SELECTOR...] [options]"],
        [f"{EVERYDAY}:", *table(everyday)],
        ["More commands:", *table((heading, ", ".join(names)) for heading, names in others.items())],
        [
            *wrapped(f"To learn about a command and see examples, run `{program} COMMAND --help`."),
            *wrapped(f"For the options of a test run, such as --failed, run `{program} {DEFAULT_MODE} --help`."),
        ],
    ]
    return "\n\n".join(map("\n".join, parts)) + "\n"
