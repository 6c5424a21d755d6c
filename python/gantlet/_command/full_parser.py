"""argparse's parser for a command. It writes the help and the errors, and reads whatever is not a plain run."""

from __future__ import annotations

from argparse import Action, ArgumentParser, Namespace, RawDescriptionHelpFormatter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

    from .declarations import Argument

# In the help of a mode with more options than this, the groups that it shares with `regular` are only named.
MOST_EXPLAINED = 24
SHARED_GROUPS = ("choosing tests", "running them", "reporting")


class FullParser(ArgumentParser):
    """`main_program` is the command whose help explains the shared groups, unless this is that command."""

    def __init__(self, prog: str, main_program: str | None, refuse: Callable[[str], NoReturn]) -> None:
        super().__init__(
            prog=prog,
            # A fixed width spares the import of shutil.
            formatter_class=lambda prog: RawDescriptionHelpFormatter(prog, max_help_position=32, width=100),
            allow_abbrev=False,
        )
        self._main_program, self._refuse = main_program, refuse
        self.register("action", "pairs", AddPair)

    def declare(self, titles: list[str], declared: list[Argument]) -> None:
        groups = {title: self.add_argument_group(title) for title in dict.fromkeys(titles)}
        for argument in declared:
            (groups[argument.group] if argument.group else self).add_argument(*argument.flags, **argument.settings)

    def error(self, message: str) -> NoReturn:
        self._refuse(message)

    def format_help(self) -> str:
        import textwrap

        is_long = self._main_program and len(self._actions) > MOST_EXPLAINED
        shared = [group for group in self._action_groups if is_long and group.title in SHARED_GROUPS]
        for group in shared:
            flags = (action.option_strings[0] for action in group._group_actions if action.option_strings)
            group.title = f"{group.title}, as in `{self._main_program} --help`"
            group.description = textwrap.fill(" ".join(flags), 78, break_on_hyphens=False)
            group._group_actions = []
        self._action_groups.sort(key=lambda group: group in shared)
        return super().format_help()


class AddPair(Action):
    """Collects each NAME[=PATH] in a dict."""

    def __call__(self, _: ArgumentParser, arguments: Namespace, given: object, __: str | None = None) -> None:
        name, _equals, path = str(given).partition("=")
        setattr(arguments, self.dest, {**(getattr(arguments, self.dest) or {}), name: path or None})
