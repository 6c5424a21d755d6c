"""The options that modes share, and their meaning in the Python API."""

from __future__ import annotations

import sys
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter

from .. import _core
from .._api.project import Project, load
from .._util.config_search import split_operands
from .._util.errors import ConfigError, printable, problem
from .exit import Exit, dying

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

    from .._engine.options import Options

# In the help of a mode with more options than this, the groups that it shares with `regular` are only named.
MOST_EXPLAINED = 24
SHARED_GROUPS = ("choosing tests", "running them", "reporting")


class Parser(ArgumentParser):
    """A command's parser. It also holds the defaults that another program's subclass may replace."""

    title = "gantlet"
    usual_reporter = "detailed"
    usual_error_rule: str | None = None
    # The words after `--` are a command, and not operands.
    takes_command = False
    _error_status = Exit.USAGE

    def usual_sandbox(self, project: Project) -> str | None:
        return None

    def __init__(self, program: str, mode: str, description: str, *, is_main: bool) -> None:
        super().__init__(
            prog=program if is_main else f"{program} {mode}",
            description=description,
            # A fixed width spares every start the import of shutil.
            formatter_class=lambda prog: RawDescriptionHelpFormatter(prog, max_help_position=32, width=100),
            allow_abbrev=False,
        )
        self._program, self._is_main = program, is_main
        self.set_defaults(program=program, mode=mode, parser=self)
        if is_main:
            self.add_argument("--version", action="version", version=f"gantlet {_core.VERSION}")

    def set_usage(self, operands: str, example: str) -> None:
        self.usage = f"{self.prog} {'[MODE] ' * self._is_main}{operands} [options]"
        self.epilog = f"example:\n  {self.prog} {example}"

    def read(self, words: list[str], on_unknown: Callable[[Namespace], None] | None = None) -> Namespace:
        """`on_unknown` may raise a better error for a command line with unknown words."""
        if "--bisect" in words:
            # To git, the usual status would say that every commit is bad.
            self._error_status = Exit.STOP_BISECTING
        end = words.index("--") if self.takes_command and "--" in words else len(words)
        arguments, unknown = self.parse_known_intermixed_args(words[:end])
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
        self.exit(self._error_status, f"error: {printable(message)}\nusage: {self.usage}\nSee `{self.prog} --help`.\n")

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

    def format_help(self) -> str:
        import textwrap

        is_long = not self._is_main and len(self._actions) > MOST_EXPLAINED
        shared = [group for group in self._action_groups if is_long and group.title in SHARED_GROUPS]
        for group in shared:
            flags = (action.option_strings[0] for action in group._group_actions if action.option_strings)
            group.title = f"{group.title}, as in `{self._program} --help`"
            group.description = textwrap.fill(" ".join(flags), 78, break_on_hyphens=False)
            group._group_actions = []
        self._action_groups.sort(key=lambda group: group in shared)
        return super().format_help()


def duration(text: str) -> float:
    try:
        return _core.seconds(printable(text))
    except ConfigError as error:
        raise ArgumentTypeError(f"{error.problems[0].message}; {error.problems[0].help}") from None


class AddPair(Action):
    """Collects each NAME[=PATH] in a dict."""

    def __call__(self, _: ArgumentParser, arguments: Namespace, given: object, __: str | None = None) -> None:
        name, _equals, path = str(given).partition("=")
        setattr(arguments, self.dest, {**(getattr(arguments, self.dest) or {}), name: path or None})


RUN_OPTIONS = _core.run_options()
KINDS: dict[str, dict[str, Any]] = {
    "switch": {"action": "store_true"},
    "text": {},
    "integer": {"type": int},
    "list": {"action": "append"},
    "pairs": {"action": AddPair},
}


def add_options(add: Callable[..., Action], *groups: str) -> None:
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
