"""The modes, and which one a command line asks for."""

from __future__ import annotations

import os
from importlib import import_module

from .._core import suggest
from .._errors import ConfigError, printable, refusal
from .._options import COMMAND

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from .._core import Problem
    from ._arguments import Parser

# Each mode's module, and what it does. A module's `main` must do nothing before it calls `Parser.read`.
MODES = {
    "regular": ("regular", "run the tests (the default)"),
    "list": ("list", "print the tests' ids"),
    "bless": ("bless", "make what the tests print their expected output"),
    "review": ("bless", "show each difference, and ask whether to accept it"),
    "check": ("check", "find slips in the tests that would cost marks, and run none"),
    "init": ("init", "write a small project, or convert a JSON config to gantlet.toml"),
    "class": ("class", "prepare a class's submissions for a tournament"),
    "perf": ("perf", "time the executables against one another"),
    "memcheck": ("memcheck", "run the tests under valgrind"),
    "tournament": ("tournament", "run every executable against every package, and grade the teams"),
    "grade": ("grade", "mark a class, from its submissions to feedback and the gradebook"),
    "explain": ("explain", "trace a team's mark to its tests and its arithmetic"),
    "merge": ("merge", "put the shards of a run together"),
    "report": ("report", "replay a saved run through reporters"),
    "serve": ("serve", "run posted tests over HTTP, with a page to try programs on"),
    "script": ("script", "run one of dragon-runner's grading scripts"),
    "completion": ("completion", "print the script that completes these commands in a shell"),
}
# Words that people try as modes.
INSTEAD = {
    **{word: f"did you mean `--{word}`?" for word in ("help", "version", "watch")},
    **dict.fromkeys(["run", "test"], "to run the tests, leave it out"),
}
# No real argument holds NUL. Given this one, a parser raises `Described` and reads nothing.
DESCRIBE = "--\0"


class Described(Exception):
    def __init__(self, parser: Parser) -> None:
        self.parser = parser


def run_mode(program: str, mode: str, words: list[str]) -> int:
    earlier = COMMAND.set(program)
    try:
        status: int = import_module(f"._{MODES[mode][0]}", __package__).main(program, mode, words)
    finally:
        COMMAND.reset(earlier)
    return status


def parser_of(program: str, mode: str, *script: str) -> Parser:
    """The very parser that the mode would read its arguments with."""
    try:
        run_mode(program, mode, [*script, DESCRIBE])
    except Described as described:
        return described.parser
    raise AssertionError(f"`{mode}` has no parser")


def split_mode(program: str, words: list[str]) -> tuple[str, list[str]]:
    places = [at for at, word in enumerate(words) if word in MODES and are_whole_options(program, word, words[:at])]
    if not places:
        return "regular", words
    # In `--team list check`, only `check` knows that `list` is a value.
    fitting = (at for at in places if at == 0 or parser_of(program, words[at]).knows(words[:at]))
    at = next(fitting, places[0])
    return words[at], words[:at] + words[at + 1 :]


def are_whole_options(program: str, mode: str, words: list[str]) -> bool:
    """Whether the word after these would be the first operand."""
    if not words or not words[0].startswith("-") or "--" in words:
        return not words
    # An option that only `regular` has is then refused by its name.
    parsers = [parser_of(program, name) for name in (mode, "regular")]
    operands, waiting = next((each for each in parsers if each.knows(words)), parsers[0]).scan(words)
    return not operands and waiting is None


def refuse_mistyped_mode(operands: list[str], problems: Sequence[Problem] = ()) -> None:
    """For a command that has failed anyway. Until then, a word that is near a mode may well be a selector."""
    word = printable(operands[0]) if operands else ""
    if not word.replace("-", "").isalpha() or word in MODES or os.path.lexists(word):
        return
    about_it = [one for one in problems if f"matches `{word}`" in one.message or f"config {word}:" in one.message]
    mend = INSTEAD.get(word.lower()) or suggest(word, list(MODES))
    is_likely = not mend.startswith("use one of") or any(map(is_config, operands[1:]))
    if is_likely and (about_it or not problems):
        other_guesses = [one for one in about_it if one.help.startswith("did you mean")]
        raise ConfigError([*refusal("usage", f"there is no mode `{word}`", mend).problems, *other_guesses])


def is_config(word: str) -> bool:
    return word.lower().endswith((".json", ".toml")) and os.path.isfile(word)
