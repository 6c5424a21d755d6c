"""The modes, and which one a command line asks for."""

from __future__ import annotations

import os

from .. import _modes
from .._core import Problem, nearest, suggest
from .._modes import DEFAULT_MODE
from .._util.config_search import has_config_suffix
from .._util.errors import ConfigError, printable, problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Callable, Sequence

    from .._command.arguments import Parser

# The last two need the parsers of other commands, so they are not in `_modes`.
MODES = {
    **{name: (f"_modes.{module}", purpose) for name, (module, purpose) in _modes.MODES.items()},
    "script": ("_dragon_runner.scripts.command", "run one of dragon-runner's grading scripts"),
    "completion": ("cli._completion", "print the script that completes these commands in a shell"),
}
# Words that people try as modes.
INSTEAD = {
    **{word: f"did you mean `--{word}`?" for word in ("help", "version", "watch")},
    **dict.fromkeys(["run", "test"], "to run the tests, leave it out"),
}


def command_of(program: str, mode: str, script: str | None = None) -> tuple[Parser, Callable[[Namespace], int]]:
    """A mode's parser, and its `main`."""
    # Not at the top, so that the first worker starts while all of this is imported.
    from .._command.arguments import Parser
    from ..reporters.registry import import_module

    kind, (module, purpose) = Parser, MODES[mode]
    if program == "dragon-runner":
        from .._dragon_runner.parser import OWN_MODES, DragonRunnerParser

        kind, module = DragonRunnerParser, OWN_MODES.get(mode, module)
    if script is not None:
        from .._dragon_runner.scripts.command import SCRIPTS

        if script not in SCRIPTS:
            raise problem("usage", f"there is no script `{script}`", suggest(printable(script), list(SCRIPTS)))
        module, purpose = f"_dragon_runner.scripts.{SCRIPTS[script][0]}", SCRIPTS[script][1]
    modes = "".join(f"\n  {name:<12}{purpose}" for name, (_, purpose) in MODES.items())
    is_main = mode == DEFAULT_MODE
    parser = kind(
        program, mode, f"modes:{modes}" if is_main else f"{purpose[0].upper()}{purpose[1:]}.", is_main=is_main
    )
    parser.prog += f" {script}" if script else ""
    command = import_module(f"gantlet.{module}")
    command.declare(parser)
    return parser, command.main


def parser_of(program: str, mode: str, script: str | None = None) -> Parser:
    return command_of(program, mode, script)[0]


def split_mode(program: str, words: list[str]) -> tuple[str, list[str]]:
    places = [at for at, word in enumerate(words) if word in MODES and are_whole_options(program, word, words[:at])]
    if not places:
        return DEFAULT_MODE, words
    # In `--team list check`, only `check` knows that `list` is a value.
    fitting = (at for at in places if at == 0 or parser_of(program, words[at]).knows(words[:at]))
    at = next(fitting, places[0])
    return words[at], words[:at] + words[at + 1 :]


def are_whole_options(program: str, mode: str, words: list[str]) -> bool:
    """Whether the word after these would be the first operand."""
    if not words or not words[0].startswith("-") or "--" in words:
        return not words
    # An option that only `regular` has is then refused by its name.
    parsers = [parser_of(program, name) for name in (mode, DEFAULT_MODE)]
    operands, waiting = next((each for each in parsers if each.knows(words)), parsers[0]).scan(words)
    return not operands and waiting is None


def refuse_mistyped_mode(operands: list[str], problems: Sequence[Problem] = ()) -> None:
    """Call it only once the command has failed, since a word that resembles a mode may be a valid selector."""
    word = printable(operands[0]) if operands else ""
    if not word.replace("-", "").isalpha() or word in MODES or os.path.lexists(word):
        return
    about_it = [one for one in problems if one._unknown_word == word]
    fix = INSTEAD.get(word.lower()) or suggest(word, list(MODES))
    has_config = any(has_config_suffix(path) and os.path.isfile(path) for path in operands[1:])
    is_likely = word.lower() in INSTEAD or nearest(word, list(MODES)) or has_config
    if is_likely and (about_it or not problems):
        other_guesses = [one for one in about_it if one._has_guess]
        raise ConfigError([*problem("usage", f"there is no mode `{word}`", fix).problems, *other_guesses])
