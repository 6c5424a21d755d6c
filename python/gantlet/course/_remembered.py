"""The options that a class was last prepared with, so that forgetting one changes no mark."""

from __future__ import annotations

import json
import os
import shlex
from dataclasses import fields
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from .._errors import refusal
from ._builds import commands_of
from ._layout import OPTIONS, check_format

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from .._options import StrPath
    from .._project import Project
    from ._prepare import ClassOptions

# These are kept as paths from the class's folder, as in its config, so that the whole can be moved.
INPUTS = ("roster", "submissions")
TEXTS = ("executable", "runtime", "tests", "prefix", "deadline", "late", "branch")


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
    # What the config says must follow the config's next edit.
    table = course._class_table or {}
    kept = {name: value for name, value in kept.items() if not table.get(name) or stored(name, table[name]) != value}
    return {"course": os.path.relpath(os.path.realpath(str(course.file)), root), "options": kept}


def remembered(course: Project, out: StrPath) -> dict[str, object]:
    """Nothing, unless the folder was prepared for this very config."""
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
        raise refusal("unreadable", message, "remove that file, and give every option again") from None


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
    if name not in TEXTS:
        raise KeyError(name)
    return os.fspath(value)


def as_flags(options: Mapping[str, Any]) -> str:
    words = []
    for name, value in options.items():
        for one in map(shlex.join, value) if name == "build" else [value]:
            words += [f"--{name.replace('_', '-')}", str(one)]
    return shlex.join(words)
