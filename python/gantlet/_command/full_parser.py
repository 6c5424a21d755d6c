"""argparse's parser for a command. It reads whatever is not a plain run."""

from __future__ import annotations

import sys
from argparse import Action, ArgumentParser, HelpFormatter, Namespace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from .arguments import Parser
    from .declarations import Argument


class FullParser(ArgumentParser):
    """It leaves the help and the layout of errors to `owner`."""

    def __init__(self, owner: Parser, declared: list[Argument]) -> None:
        super().__init__(
            prog=owner.prog,
            usage=owner.usage,
            # A fixed width spares the import of shutil.
            formatter_class=lambda prog: HelpFormatter(prog, width=100),
            allow_abbrev=False,
        )
        self._owner = owner
        self.register("action", "pairs", AddPair)
        for argument in declared:
            self.add_argument(*argument.flags, **argument.settings)

    def error(self, message: str) -> NoReturn:
        self._owner.error(message)

    def print_help(self, file: object = None) -> None:
        sys.stdout.write(self._owner.help())


class AddPair(Action):
    """Collects each NAME[=PATH] in a dict."""

    def __call__(self, _: ArgumentParser, arguments: Namespace, given: object, __: str | None = None) -> None:
        name, _equals, path = str(given).partition("=")
        setattr(arguments, self.dest, {**(getattr(arguments, self.dest) or {}), name: path or None})
