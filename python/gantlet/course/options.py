"""The options of a class. Its folder remembers them, so that forgetting one changes no mark."""

from __future__ import annotations

import json
import os
import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from .._api.project import Project
from .._core import visible
from .._util.errors import problem
from .._util.files import StrPath
from .builds import BUILD_SECONDS, Commands, commands_of
from .layout import OPTIONS, check_format

# These are kept as paths from the class's folder, as in its config, so that the whole can be moved.
INPUTS = ("roster", "submissions")
REQUIRED = {"roster": "the roster", "submissions": "the submissions", "executable": "the path of each team's program"}


@dataclass(frozen=True)
class ClassOptions:
    """All that decides what each team is graded on, apart from the course's config."""

    roster: StrPath
    submissions: StrPath
    executable: StrPath
    runtime: StrPath | None = None
    build: Commands = ()
    build_timeout: float = BUILD_SECONDS
    tests: StrPath | None = None
    prefix: str = ""
    deadline: str | datetime | None = None
    late: str | None = None
    branch: str | None = None


OPTION_NAMES = [field.name for field in fields(ClassOptions)]


def gathered(*layers: Mapping[str, Any]) -> ClassOptions:
    """Takes each option from the first layer that sets it. None sets nothing, and an empty value is the default."""
    given = {name: value for layer in reversed(layers) for name, value in layer.items() if value is not None}
    given = {name: value for name, value in given.items() if value not in ("", [], (), [""])}
    for name, what in REQUIRED.items():
        if name not in given:
            fix = f"put `{name}` under [class] in the config, or give `gantlet class --{name}`"
            raise problem("usage", f"preparing a class needs {what}", fix)
    return ClassOptions(**given)


def options_for(course: Project, given: Mapping[str, Any], out: StrPath) -> ClassOptions:
    """The options given, then those that `out` was last prepared with, then the config's `class` table."""
    kept = {name: value for name, value in remembered(course, out).items() if given.get(name) is None}
    if kept:
        print(visible(os.fsencode(f"Kept from the class in {os.fspath(out)}: {as_flags(kept)}")), file=sys.stderr)
    return gathered(given, kept, in_config(course))


def in_config(course: Project) -> dict[str, Any]:
    return {name: getattr(course._core.class_table, name, None) for name in OPTION_NAMES}


def to_remember(course: Project, options: ClassOptions, root: Path) -> dict[str, object]:
    def stored(name: str, value: Any) -> object:
        if name in INPUTS:
            # The last name may be a link that is later pointed at a newer download.
            return os.path.relpath(Path(value).parent.resolve() / Path(value).name, root)
        if isinstance(value, datetime):
            return {"time": value.isoformat(), "zone": getattr(value.tzinfo, "key", None)}
        return commands_of(value) if name == "build" else float(value) if name == "build_timeout" else os.fspath(value)

    given = [(field.name, getattr(options, field.name), field.default) for field in fields(options)]
    kept = {name: stored(name, value) for name, value, default in given if value != default}
    # Do not store a value that the config gives, so that an edit to the config takes effect.
    table = in_config(course)
    kept = {name: value for name, value in kept.items() if not table[name] or stored(name, table[name]) != value}
    return {"course": os.path.relpath(os.path.realpath(str(course.file)), root), "options": kept}


def remembered(course: Project, out: StrPath) -> dict[str, object]:
    """The options that the folder was last prepared with, if that was for this same config."""
    root = Path(out).resolve()
    check_format(out)
    if not os.path.lexists(root / OPTIONS):
        return {}
    try:
        data = json.loads((root / OPTIONS).read_bytes())
        if os.path.realpath(root / data["course"]) != os.path.realpath(str(course.file)):
            return {}
        return {name: restored(name, value, root) for name, value in data["options"].items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        message = f"cannot read the options of the earlier class from {os.path.join(out, OPTIONS)}"
        raise problem("unreadable", message, "remove that file, and give every option again") from None


def restored(name: str, value: Any, root: Path) -> object:
    if name in INPUTS:
        return os.path.relpath(os.path.normpath(root / value))
    if name == "deadline" and isinstance(value, dict):
        time = datetime.fromisoformat(value["time"])
        return time.astimezone(ZoneInfo(value["zone"])) if value["zone"] else time
    if name == "build":
        return commands_of(value)
    if name == "build_timeout":
        return float(value)
    if name not in OPTION_NAMES:
        raise KeyError(name)
    return os.fspath(value)


def as_flags(options: Mapping[str, Any]) -> str:
    words = []
    for name, value in options.items():
        for one in map(shlex.join, value) if name == "build" else [value]:
            words += [f"--{name.replace('_', '-')}", str(one)]
    return shlex.join(words)
