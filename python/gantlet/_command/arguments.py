"""The options that modes share, and their meaning in the Python API."""

from __future__ import annotations

import sys

from .. import _core
from .._api.project import Project, load
from .._util.config_search import split_operands
from .._util.errors import ConfigError, printable, problem
from .declarations import Group, read_plainly
from .exit import Exit, dying

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Action, Namespace
    from collections.abc import Callable
    from typing import Any, NoReturn

    from .._engine.options import Options
    from .full_parser import FullParser


class Parser(Group):
    """A command's parser. It also holds the defaults that another program's subclass may replace.

    Arguments are declared as to argparse. That is slow to import, so a plain run's command line is read without it.
    """

    title = "gantlet"
    usual_reporter = "detailed"
    usual_error_rule: str | None = None
    # The words after `--` are a command, and not operands.
    takes_command = False
    _error_status = Exit.USAGE

    def usual_sandbox(self, project: Project) -> str | None:
        return None

    def __init__(self, program: str, mode: str, description: str, *, is_main: bool) -> None:
        super().__init__(None, [])
        self.prog = program if is_main else f"{program} {mode}"
        self.description = description
        self.usage: str | None = None
        self.epilog: str | None = None
        self._program, self._is_main = program, is_main
        self._titles: list[str] = []
        self._defaults: dict[str, object] = {"program": program, "mode": mode, "parser": self}
        self._built: FullParser | None = None
        if is_main:
            self.add_argument("--version", action="version", version=f"gantlet {_core.VERSION}")

    def add_argument_group(self, title: str) -> Group:
        self._titles.append(title)
        return Group(title, self._declared)

    def set_defaults(self, **defaults: object) -> None:
        self._defaults |= defaults

    def get_default(self, name: str) -> object:
        return self._defaults[name] if name in self._defaults else self._full.get_default(name)

    @property
    def _full(self) -> FullParser:
        """It is built once, so every argument must have been declared by then."""
        if self._built is None:
            from .full_parser import FullParser

            full = self._built = FullParser(self.prog, None if self._is_main else self._program, self.error)
            full.usage, full.description, full.epilog = self.usage, self.description, self.epilog
            full.declare(self._titles, self._declared)
            full.set_defaults(**self._defaults)
        return self._built

    @property
    def _actions(self) -> list[Action]:
        return self._full._actions

    @property
    def _option_string_actions(self) -> dict[str, Action]:
        return self._full._option_string_actions

    def set_usage(self, operands: str, example: str) -> None:
        self.usage = f"{self.prog} {'[MODE] ' * self._is_main}{operands} [options]"
        self.epilog = f"example:\n  {self.prog} {example}"

    def read(self, words: list[str], on_unknown: Callable[[Namespace], None] | None = None) -> Namespace:
        """`on_unknown` may raise a better error for a command line with unknown words."""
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
        if unknown and on_unknown:
            on_unknown(arguments)
        for word in unknown:
            flags = [flag for flag in self._option_string_actions if flag.startswith("--")]
            if word.startswith("-"):
                self.error(f"unknown option `{word}`; {_core.suggest(printable(word.partition('=')[0]), flags)}")
            self.error(f"did not expect `{word}`")
        return arguments

    def error(self, message: str) -> NoReturn:
        text = f"error: {printable(message)}\nusage: {self.usage}\nSee `{self.prog} --help`.\n"
        self._full.exit(self._error_status, text)

    def print_help(self) -> None:
        self._full.print_help()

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


def add_options(add: Callable[..., None], *groups: str) -> None:
    """Adds the flags of the run options in these groups."""
    for option in (option for option in RUN_OPTIONS if option.group in groups):
        flags = option.flags.split()
        value = {} if option.kind == "switch" else {"metavar": flags.pop()}
        add(*flags, dest=option.name, help=option.help, **value, **KINDS[option.kind])


def add_selection(parser: Parser) -> None:
    add = parser.add_argument_group("choosing tests").add_argument
    add("operands", nargs="*", metavar="CONFIG SELECTOR", help="a config or its folder; then ids, paths or globs")
    add_options(add, "choosing")


def add_running(parser: Parser) -> None:
    add_options(parser.add_argument_group("running them").add_argument, "job", "running")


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
