"""The modes, and which one a command line asks for."""

from __future__ import annotations

import os

from .. import _modes
from .._core import Problem, guess, suggest
from .._modes import DEFAULT_MODE
from .._util.config_search import has_config_suffix
from .._util.errors import ConfigError, printable, problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Callable, Sequence

    from .._command.arguments import Parser

# The last two need the parsers of other commands, so they are not in `_modes`. `grade` has replaced the scripts, so
# they have no heading in the help.
MODES = {
    **{name: (f"_modes.{module}", heading, purpose) for name, (module, heading, purpose) in _modes.MODES.items()},
    "script": ("_dragon_runner.scripts.command", "", "run one of dragon-runner's grading scripts"),
    "completion": ("cli._completion", _modes.SETUP, "print the script that sets up Tab completion in a shell"),
}
# Words that people try as modes.
INSTEAD = {
    **{word: f"did you mean `--{word}`?" for word in ("help", "version", "watch")},
    **dict.fromkeys(["run", "test"], "to run the tests, leave it out"),
}
# An option that more commands than this have says nothing about which one was meant.
MOST_OWNERS = 3


def command_of(program: str, mode: str, script: str | None = None) -> tuple[Parser, Callable[[Namespace], int]]:
    """A mode's parser, and its `main`."""
    # Not at the top, so that the first worker starts while all of this is imported.
    from .._command.arguments import Parser
    from ..reporters.registry import import_module

    kind, module = Parser, MODES[mode][0]
    if program == "dragon-runner":
        from .._dragon_runner.parser import OWN_MODES, DragonRunnerParser

        kind, module = DragonRunnerParser, OWN_MODES.get(mode, module)
    if script is not None:
        from .._dragon_runner.scripts.command import SCRIPTS

        if script not in SCRIPTS:
            raise problem("usage", f"there is no script `{script}`", suggest(printable(script), list(SCRIPTS)))
        module = f"_dragon_runner.scripts.{SCRIPTS[script][0]}"
    parser = kind(program, mode, is_main=mode == DEFAULT_MODE)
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


def refuse_mistyped_mode(program: str, operands: list[str], problems: Sequence[Problem] = ()) -> None:
    """Call it only once the command has failed, since a word that resembles a mode may be a valid selector."""
    word = printable(operands[0]) if operands else ""
    if not word.replace("-", "").isalpha() or word in MODES or os.path.lexists(word):
        return
    about_it = [one for one in problems if one._unknown_word == word]
    near = guess(word, list(MODES))
    fix = INSTEAD.get(word.lower()) or (f"did you mean `{near}`?" if near else f"`{program} --help` lists the commands")
    has_config = any(has_config_suffix(path) and os.path.isfile(path) for path in operands[1:])
    is_likely = word.lower() in INSTEAD or near or has_config
    if is_likely and (about_it or not problems):
        other_guesses = [one for one in about_it if one._has_guess]
        raise ConfigError([*problem("usage", f"there is no command `{word}`", fix).problems, *other_guesses])


def refuse_unknown(arguments: Namespace, word: str) -> None:
    """Raises if the mode is mistyped, or if the word is another mode's option, which is then no typo."""
    program, parser, flag = arguments.program, arguments.parser, word.partition("=")[0]
    if arguments.mode == DEFAULT_MODE:
        refuse_mistyped_mode(program, arguments.operands)
    # `--time` may be short for `--timeout`, and `--repeats` a slip for `--repeat`.
    if not flag.startswith("--") or any(own.startswith(flag) or f"{own}s" == flag for own in parser.listed_flags()):
        return
    others = (parser_of(program, mode) for mode in MODES if mode != arguments.mode)
    if owners := [f"`{other.prog}`" for other in others if flag in other.listed_flags()]:
        whose = f"; that is an option of {' and '.join(owners)}" if len(owners) <= MOST_OWNERS else ""
        parser.error(f"`{parser.prog}` has no option `{flag}`{whose}")
