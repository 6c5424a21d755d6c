"""The reply to a Tab, which the scripts of `gantlet completion` ask for with `--line`."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
from argparse import SUPPRESS, Action
from collections.abc import Iterable

from .._api.project import load
from .._command.arguments import Parser
from .._command.exit import Exit
from .._dragon_runner.scripts.command import SCRIPTS
from .._util.config_search import split_operands
from .._util.errors import ConfigError
from ._modes import MODES, parser_of, split_mode

TAKES_A_PATH = re.compile("FILE|PATH|DIR|CSV")
# How the help of an option lists its values: `auto, require or off`.
LISTED = re.compile(r"(?:^|: )((?:[a-z-]+, )+[a-z-]+ or [\w:-]+)")


def reply(shell: str, line: str) -> int:
    command, *before, word = split(line)
    has_files, start, offers = complete(os.path.basename(command), before, word)
    typed = word[len(start) :]
    # Bash replaces only what follows a colon, such as the one in `package:target`.
    kept = typed.rfind(":") + 1 if shell == "bash" else 0
    print("files" if has_files and not kept else "words", start, sep="\n")
    for offer, meaning in offers.items():
        if offer.startswith(typed) and offer.isprintable():
            print(offer[kept:], meaning, sep="\t")
    return Exit.OK


def split(line: str) -> list[str]:
    """The last word is the one being typed, which may be empty or inside an open quote."""
    for closing in "", "'", '"':
        with contextlib.suppress(ValueError):
            *before, last = shlex.split(f"{line}\0{closing}")
            return [*map(os.path.expanduser, before or [""]), last[:-1]]
    return ["", ""]


def complete(program: str, before: list[str], word: str) -> tuple[bool, str, dict[str, str]]:
    """Whether files are wanted, the settled start of the word, and the other ways to go on, with their meanings."""
    mode, rest = split_mode(program, before)
    script = [rest.pop(0)] if mode == "script" and rest and rest[0] in SCRIPTS else []
    parser = parser_of(program, mode, *script)
    (operands, option), start = parser.scan(rest), ""
    if word.startswith("--") and "=" in word:
        flag = word.partition("=")[0]
        option, start = parser.option(flag), f"{flag}="
        if option is None:
            return False, start, {}
    elif word.startswith("-"):
        shown = (action for action in parser._actions if action.help != SUPPRESS)
        return False, "", {flag: action.help or "" for action in shown for flag in action.option_strings}
    if option:
        name, equals, _ = word[len(start) :].partition("=")
        if equals and "[=" in str(option.metavar):
            return True, f"{start}{name}=", {}
        takes_path = bool(TAKES_A_PATH.search(str(option.metavar).partition("[=")[0]))
        return takes_path, start, dict.fromkeys(values(option) or from_project(option.dest, operands, name), "")
    if mode == "script" and not script:
        return False, "", {name: purpose for name, (_, purpose) in SCRIPTS.items()}
    return operand(parser, operands, word, may_be_mode=rest == before and mode == "regular")


def operand(parser: Parser, given: list[str], word: str, may_be_mode: bool) -> tuple[bool, str, dict[str, str]]:
    places = [action for action in parser._actions if not action.option_strings]
    if not places or (len(given) >= len(places) and all(place.nargs in (None, "?") for place in places)):
        return False, "", {}
    place = places[min(len(given), len(places) - 1)]
    if place.choices:
        return False, "", dict.fromkeys(place.choices, "")
    modes = {name: purpose for name, (_, purpose) in MODES.items() if may_be_mode and not given}
    return True, "", modes | dict.fromkeys(from_project(place.dest, given, word), "")


def values(option: Action) -> Iterable[str]:
    listed = LISTED.search(option.help or "")
    return option.choices or [value for value in re.split(", | or ", listed[1] if listed else "") if value.islower()]


def from_project(what: str, operands: list[str], typed: str) -> Iterable[str]:
    """Nothing is built or run for a Tab, so the cases of test programs are not offered."""
    with contextlib.suppress(ConfigError, OSError):
        if what in ("executables", "toolchains", "package", "team", "operands"):
            project = load(split_operands(operands)[0])
            if what in ("executables", "toolchains"):
                return project.executables if what == "executables" else project.toolchains
            ids = project._core.file_ids()
            if what == "operands":
                # A folder at a time, as with files.
                return sorted(
                    {typed + "".join(id[len(typed) :].partition("/")[:2]) for id in ids if id.startswith(typed)}
                )
            return sorted({name for id in ids for name in id.split("/")[:-1][: 1 if what == "team" else None]})
    return []
