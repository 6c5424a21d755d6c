"""The options that modes share, and their meaning in the Python API."""

from __future__ import annotations

import sys

from .. import _core
from .._api.project import Project, load
from .._util.config_search import split_operands
from .._util.errors import ConfigError, printable, problem
from .declarations import Command, read_plainly
from .exit import Exit, dying

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Action, Namespace
    from collections.abc import Callable
    from typing import Any, NoReturn

    from .._engine.options import Options
    from .full_parser import FullParser


class Parser(Command):
    """A command's parser. It also holds the defaults that another program's subclass may replace.

    Arguments are declared as to argparse. That is slow to import, so a plain run's command line is read without it.
    """

    title = "gantlet"
    usual_reporter = "detailed"
    usual_error_rule: str | None = None
    # `--help` without a mode lists the modes, and not the options of a run.
    has_overview = True
    # The words after `--` are a command, and not operands.
    takes_command = False
    _error_status = Exit.USAGE

    def usual_sandbox(self, project: Project) -> str | None:
        return None

    def __init__(self, program: str, mode: str, *, is_main: bool) -> None:
        super().__init__(program if is_main else f"{program} {mode}")
        self.overview: Callable[[], str] | None = None
        """What `--help` prints in place of this command's own help."""
        self._help_command = f"{program} {mode}" if is_main and self.has_overview else None
        self._is_main = is_main
        self._defaults |= {"program": program, "mode": mode, "parser": self}
        self._built: FullParser | None = None
        if is_main:
            self.add_argument("--version", action="version", version=f"gantlet {_core.VERSION}")

    def set_defaults(self, **defaults: object) -> None:
        self._defaults |= defaults

    def get_default(self, name: str) -> object:
        return self._defaults[name] if name in self._defaults else self._full.get_default(name)

    @property
    def _full(self) -> FullParser:
        """It is built once, so every argument must have been declared by then."""
        if self._built is None:
            from .full_parser import FullParser

            self._built = FullParser(self, self.error, self.help)
            self._built.set_defaults(**self._defaults)
        return self._built

    @property
    def _actions(self) -> list[Action]:
        return self._full._actions

    @property
    def _option_string_actions(self) -> dict[str, Action]:
        return self._full._option_string_actions

    def read(self, words: list[str], on_unknown: Callable[[Namespace, str], None] | None = None) -> Namespace:
        """`on_unknown` may raise a better error for a word that this command does not know."""
        if "--bisect" in words:
            # To git, the usual status would say that every commit is bad.
            self._error_status = Exit.STOP_BISECTING
        if self._is_main and (values := read_plainly(self._declared, self._defaults, words)):
            plain: Any = Values(values)
            arguments: Namespace = plain
            return arguments
        end = words.index("--") if self.takes_command and "--" in words else len(words)
        arguments, unknown = self._full.parse_known_intermixed_args(words[:end])
        if self.takes_command:
            arguments.command = words[end + 1 :]
        for word in unknown:
            flag = printable(word.partition("=")[0] if word.startswith("--") else word[:2])
            if flag in self._refused:
                self.error(f"`{self.prog}` does not take `{flag}`: {self._refused[flag]}")
            if on_unknown:
                on_unknown(arguments, word)
            self.error(self.about_unknown(word))
        return arguments

    def about_unknown(self, word: str) -> str:
        if not word.startswith("-"):
            return f"did not expect the argument `{word}`"
        typed = printable(word.partition("=")[0])
        name, flags = typed.lstrip("-"), [*self.listed_flags(), "--help", *["--version"] * self._is_main]
        # Short flags would look alike by chance, if their dashes counted or their first letters could differ.
        near = _core.guess(name, [flag[2:] for flag in flags if flag.startswith(f"--{name[:1].lower()}")])
        return f"`{self.prog}` has no option `{typed}`{f'; did you mean `--{near}`?' if near else ''}"

    def error(self, message: str) -> NoReturn:
        more = f"For help and some examples, run `{self._help_command or self.prog} --help`."
        self._full.exit(self._error_status, f"error: {printable(message)}\nusage: {self.usage}\n{more}\n")

    def help(self) -> str:
        from .help import help_text

        return self.overview() if self.overview else help_text(self)

    def option(self, word: str) -> Action | None:
        return self._option_string_actions.get(word)

    def knows(self, words: list[str]) -> bool:
        return all(self.option(word.partition("=")[0]) for word in words if word.startswith("--"))

    def scan(self, words: list[str]) -> tuple[list[str], Action | None]:
        """The operands in the start of a command line, and the option that would take the next word."""
        operands, waiting = [], None
        for word in words:
            if word.startswith("-"):
                # In `-vj`, the last letter takes the next word, unless an earlier one takes the rest of this.
                options = map(self.option, [word] if word.startswith("--") else [f"-{letter}" for letter in word[1:]])
                waiting = next((option for option in options if option and option.nargs != 0), None)
                waiting = None if next(options, False) is not False else waiting
            elif waiting:
                waiting = None
            else:
                operands.append(word)
        return operands, waiting


class Values:
    """Stands in for argparse's `Namespace`."""

    def __init__(self, values: dict[str, object]) -> None:
        vars(self).update(values)

    def __eq__(self, other: object) -> bool:
        return vars(self) == getattr(other, "__dict__", None)


def duration(text: str) -> float:
    try:
        return _core.seconds(printable(text))
    except ConfigError as error:
        from argparse import ArgumentTypeError

        raise ArgumentTypeError(f"{error.problems[0].message}; {error.problems[0].help}") from None


RUN_OPTIONS = _core.run_options()
KINDS: dict[str, dict[str, Any]] = {
    "switch": {"action": "store_true"},
    "text": {},
    "integer": {"type": int},
    "list": {"action": "append"},
    "pairs": {"action": "pairs"},
}
CONFIG = "a config file or its folder (default: the config in this folder, or the nearest gantlet.toml above it)"
SELECTOR = "a test's id, name or path, a folder of tests, a target, or a glob over these (default: every test)"
SELECTING = "[CONFIG] [SELECTOR...] [options]"
RUNNING = "Running tests"
SANDBOXED = "the config's `sandbox` mode, or else auto"
# The option's own help names gantlet's default.
USUAL_ERROR_RULE = "else name-and-line"


def add_options(parser: Parser, title: str | None, *groups: str) -> None:
    """Adds the flags of the run options in these groups."""
    for option in (option for option in RUN_OPTIONS if option.group in groups):
        flags, about = option.flags.split(), option.help
        if parser.usual_error_rule:
            about = about.replace(USUAL_ERROR_RULE, f"else {parser.usual_error_rule}")
        value = {} if option.kind == "switch" else {"metavar": flags.pop()}
        parser.add_argument_group(title).add_argument(
            *flags, dest=option.name, help=about, **value, **KINDS[option.kind]
        )


def add_config_and(parser: Parser, operand: str, about: str) -> None:
    """The config may be left out, so only the files can show which operand is which."""
    parser.add_argument("operands", nargs="*", metavar=f"CONFIG {operand}")
    parser.operands |= {"CONFIG": CONFIG, operand: about}


def add_selection(parser: Parser) -> None:
    add_config_and(parser, "SELECTOR", SELECTOR)
    add_options(parser, "Choosing tests", "choosing")


def add_running(parser: Parser) -> None:
    add_options(parser, RUNNING, "job", "running")


def sandbox_help(what: str, default: str) -> str:
    return (
        f"whether to confine {what}: `auto` confines them as far as this machine can, `require` stops unless it can"
        f" do so fully, and `off` runs them as you (default: {default})"
    )


def project_and_selectors(arguments: Namespace) -> tuple[Project, list[str] | None]:
    config, selectors = split_operands(arguments.operands)
    with dying():
        return load(config), selectors or None


def given_options(arguments: Namespace, *groups: str) -> Options:
    options: Any = {option.name: getattr(arguments, option.name) for option in RUN_OPTIONS if option.group in groups}
    typed: Options = options
    return typed


def usual_error_rule(arguments: Namespace, project: Project) -> str | None:
    return None if project.error_match else arguments.parser.usual_error_rule


def job_options(arguments: Namespace, project: Project) -> Options:
    return {
        **given_options(arguments, "job"),
        "error_match": arguments.error_match or usual_error_rule(arguments, project),
    }


def quiet_cluster(arguments: Namespace) -> None:
    if arguments.cluster:
        import logging

        # Dask would log a traceback for an error that the run already reports.
        logging.getLogger("distributed.client").disabled = True


def run_options(arguments: Namespace, project: Project) -> Options:
    quiet_cluster(arguments)
    sandbox = arguments.sandbox or arguments.parser.usual_sandbox(project)
    return {**given_options(arguments, "choosing", "running"), **job_options(arguments, project), "sandbox": sandbox}


def print_warnings(project: Project) -> None:
    for warning in project.warnings:
        print(warning, end="\n\n", file=sys.stderr)


def verify_package(project: Project) -> None:
    print("Enter your CCID or team name: ", end="", file=sys.stderr, flush=True)
    name = sys.stdin.readline().strip()
    packages = sorted({case.package for case in project.cases})
    if name not in packages:
        raise problem("no-package", f"there is no package named `{name}`", _core.suggest(printable(name), packages))
