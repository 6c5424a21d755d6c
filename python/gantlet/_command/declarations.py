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
