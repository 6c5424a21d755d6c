"""From a reporter's name, class or instance to one that is ready for a run."""

from __future__ import annotations

import os
import sys

from .._core import suggest
from .._util.errors import printable, problem
from .base import HOOKS, ReporterBase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from types import ModuleType
    from typing import TypeAlias

    Reporter: TypeAlias = ReporterBase | type[ReporterBase] | str
    Reporters: TypeAlias = Reporter | Iterable[Reporter]

BUILT_IN = {
    "detailed": "_detailed:Detailed",
    "compact": "_compact:Compact",
    "classic": "_classic:Classic",
    "json": "_json:Json",
    "jsonl": "_json:JsonLines",
    "junit": "_junit:JUnit",
    "tap": "_tap:Tap",
    "github": "_github:GitHub",
    "html": "page:Html",
    "gradescope": "sites:Gradescope",
    "prairielearn": "sites:PrairieLearn",
}
ENTRY_POINTS = "gantlet.reporters"
# How similar a method's name must be to a hook's to count as a misspelling of it.
MISSPELT = 0.85


def resolve(given: Reporter) -> ReporterBase:
    """`NAME` or `module:Class` may be followed by `=FILE`."""
    name, _, file = given.partition("=") if isinstance(given, str) else ("", "", "")
    found: object = find(name) if isinstance(given, str) else given
    if isinstance(found, type) and issubclass(found, ReporterBase):
        found = instance_of(found)
    if not isinstance(found, ReporterBase):
        raise problem("bad-reporter", f"{name or repr(found)} is not a reporter", "subclass `gantlet.ReporterBase`")
    if file:
        found._destination = os.path.expanduser(file)
    # The built-in reporters are not checked, since the check's imports would slow every start.
    if not type(found).__module__.startswith("gantlet."):
        check_hooks(found)
    return found


def instance_of(kind: type[ReporterBase]) -> ReporterBase:
    try:
        return kind()
    except TypeError as error:
        # Explain only a wrong signature. For an error inside `__init__`, the traceback is more useful.
        if error.__traceback__ and error.__traceback__.tb_next:
            raise
        fix = "give its arguments defaults, or pass an instance to `gantlet.run`"
        raise problem("bad-reporter", f"cannot make the reporter {kind.__name__}: {error}", fix) from None


def check_hooks(reporter: ReporterBase) -> None:
    """Refuses a misspelt hook, which would silently never be called."""
    from difflib import get_close_matches

    title = f"the reporter {type(reporter).__name__}"
    for name in dir(reporter):
        if name in HOOKS:
            if not takes_one_argument(getattr(reporter, name)):
                message = f"{title} has a `{name}` that cannot be called with one argument"
                raise problem("bad-hook", message, f"write it as `def {name}(self, value)`")
        elif not name.startswith("_"):
            looks_like_hook = name.lower().startswith("rend") or get_close_matches(name, HOOKS, cutoff=MISSPELT)
            if looks_like_hook and callable(getattr(reporter, name)):
                fix = f"{suggest(name, HOOKS)} (a helper's name can start with `_`)"
                raise problem("unknown-hook", f"{title} has `{name}`, which is not a hook", fix)


def takes_one_argument(hook: Callable[..., object]) -> bool:
    from inspect import iscoroutinefunction, signature

    try:
        signature(hook).bind(None)
    except TypeError:
        return False
    except ValueError:
        pass  # Some built-in functions have no signature to check.
    return not iscoroutinefunction(hook)


def find(name: str) -> object:
    if name.lower() in BUILT_IN:
        module, attribute = BUILT_IN[name.lower()].split(":")
        return getattr(import_module(f"{__package__}.{module}"), attribute)
    if ":" in name:
        module, _, attribute = name.partition(":")
        members = vars(import_users(module))
        if attribute not in members:
            classes = [key for key, value in members.items() if isinstance(value, type)]
            raise problem("bad-reporter", f"`{module}` has no `{attribute}`", suggest(printable(attribute), classes))
        return members[attribute]
    from importlib.metadata import entry_points

    installed = entry_points(group=ENTRY_POINTS)
    if name not in installed.names:
        known = [*BUILT_IN, *sorted(installed.names)]
        # By its letters, `xml` would be taken for `html`.
        fix = suggest("junit" if name.lower() == "xml" else printable(name), known)
        raise problem("bad-reporter", f"there is no reporter `{name}`", fix)
    return installed[name].load()


def import_module(name: str) -> ModuleType:
    """As `importlib.import_module`, whose own imports would slow every start."""
    __import__(name)
    return sys.modules[name]


def import_users(module: str) -> ModuleType:
    """Imports a user's module. The working directory is searched last, and only for this import."""
    missing = problem("bad-reporter", f"cannot find the module `{module}`", "give `module:Class`, without `.py`")
    if not all(part.isidentifier() for part in module.split(".")):
        raise missing
    here = os.getcwd()
    sys.path.append(here)
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        raise missing from None
    finally:
        del sys.path[len(sys.path) - 1 - sys.path[::-1].index(here)]
