"""argparse's parser for a command. It reads whatever is not a plain run."""

from __future__ import annotations

import sys
from argparse import Action, ArgumentParser, HelpFormatter, Namespace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

    from .declarations import Command


class FullParser(ArgumentParser):
    """It leaves errors to `refuse`, and the text of the help to `help`."""

    def __init__(self, command: Command, refuse: Callable[[str], NoReturn], help: Callable[[], str]) -> None:
        super().__init__(
            prog=command.prog,
            usage=command.usage,
            # A fixed width spares the import of shutil.
            formatter_class=lambda prog: HelpFormatter(prog, width=100),
            allow_abbrev=False,
        )
        self._refuse, self._help = refuse, help
        self.register("action", "pairs", AddPair)
        for argument in command._declared:
            self.add_argument(*argument.flags, **argument.settings)

    def error(self, message: str) -> NoReturn:
        self._refuse(message)

    def print_help(self, file: object = None) -> None:
        sys.stdout.write(self._help())


class AddPair(Action):
    """Collects each NAME[=PATH] in a dict."""

    def __call__(self, _: ArgumentParser, arguments: Namespace, given: object, __: str | None = None) -> None:
        name, _equals, path = str(given).partition("=")
        setattr(arguments, self.dest, {**(getattr(arguments, self.dest) or {}), name: path or None})
