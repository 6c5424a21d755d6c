"""A command's arguments as they were declared, and the reading of a plain command line from them alone."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Argument:
    """What was given to `add_argument`, in argparse's terms. The help lists it under `group`, if it has a `help`."""

    def __init__(self, group: str | None, flags: tuple[str, ...], settings: dict[str, Any]) -> None:
        self.group, self.flags, self.settings = group, flags, settings
        self.action = settings.get("action", "store")
        self.dest: str = settings.get("dest") or _name_from(flags)
        self.is_option, self.is_listed = flags[0].startswith("-"), "help" in settings


class Group:
    def __init__(self, title: str | None, declared: list[Argument]) -> None:
        self._title, self._declared = title, declared

    def add_argument(self, *flags: str, **settings: Any) -> None:
        self._declared.append(Argument(self._title, flags, settings))


class Command(Group):
    """All that a command declares: its arguments, and what its help says."""

    def __init__(self, prog: str) -> None:
        super().__init__(None, [])
        self.prog = prog
        self.usage = self.about = ""
        self.examples: dict[str, str] = {}
        self.operands: dict[str, str] = {}
        """What each operand in the usage means, where one argument takes several kinds of them."""
        self._refused: dict[str, str] = {}
        self._defaults: dict[str, object] = {}

    def describe(self, operands: str, about: str, examples: dict[str, str]) -> None:
        """`about` has paragraphs between blank lines. `examples` has the words for each of a few tasks."""
        self.usage, self.about, self.examples = f"{self.prog} {operands}", about, examples

    def add_argument_group(self, title: str | None) -> Group:
        return Group(title, self._declared)

    def _declared_as(self, flag: str) -> Argument:
        return next(argument for argument in self._declared if flag in argument.flags)

    def reword(self, flag: str, about: str) -> None:
        """For a shared option that has another meaning or default in this command."""
        self._declared_as(flag).settings["help"] = about

    def hide(self, *flags: str) -> None:
        """These do nothing here, so the help leaves them out. They are accepted, as the manual has promised."""
        for flag in flags:
            self._declared_as(flag).is_listed = False

    def refuse(self, *flags: str, why: str) -> None:
        """Takes these options away, if they were declared. Whoever gives one is told why it cannot be used."""
        self._refused |= dict.fromkeys(flags, why)
        for argument in [argument for argument in self._declared if set(flags) & set(argument.flags)]:
            self._declared.remove(argument)
            self._refused |= dict.fromkeys(argument.flags, why)
            self._defaults[argument.dest] = None

    def listed(self) -> list[Argument]:
        return [argument for argument in self._declared if argument.is_listed]

    def listed_flags(self) -> dict[str, str]:
        """Each flag that the help shows, and what it does."""
        options = (argument for argument in self.listed() if argument.is_option)
        return {flag: argument.settings["help"] for argument in options for flag in argument.flags}


def _name_from(flags: tuple[str, ...]) -> str:
    return next((flag for flag in flags if flag.startswith("--")), flags[0]).lstrip("-").replace("-", "_")


def read_plainly(declared: list[Argument], defaults: dict[str, object], words: list[str]) -> dict[str, Any] | None:
    """The values that argparse would give, or None if the command line has a mistake or anything unusual."""
    values: dict[str, Any] = {}
    options = {flag: argument for argument in declared for flag in argument.flags}
    places = [argument for argument in declared if not argument.is_option]
    if [place.settings.get("nargs") for place in places] != ["*"]:
        return None
    for argument in declared:
        default = defaults.get(argument.dest, argument.settings.get("default"))
        if argument.settings.get("required") or (isinstance(default, str) and "type" in argument.settings):
            return None
        if argument.action != "version":
            values.setdefault(argument.dest, False if default is None and argument.action == "store_true" else default)
    operands, rest = [], iter(words)
    for word in rest:
        if not word.startswith("-"):
            operands.append(word)
            continue
        flag, _, attached = word.partition("=") if word.startswith("--") else (word[:2], "", word[2:])
        option = options.get(flag)
        if option is None or "nargs" in option.settings:
            return None
        if option.action in ("store_true", "count") and word == flag:
            values[option.dest] = option.action == "store_true" or (values[option.dest] or 0) + 1
            continue
        value = _value(option, next(rest, "") if word == flag else attached)
        if value is None:
            return None
        values[option.dest] = value if option.action == "store" else [*(values[option.dest] or ()), value]
    return defaults | values | {places[0].dest: operands}


def _value(option: Argument, text: str) -> str | int | None:
    kind, choices = option.settings.get("type"), option.settings.get("choices")
    if option.action not in ("store", "append") or not text or text.startswith(("-", "=")):
        return None
    if kind is None:
        return text if choices is None or text in choices else None
    # Python refuses to read a number that has thousands of digits.
    return int(text) if kind is int and choices is None and text.isdecimal() and len(text) < 20 else None
