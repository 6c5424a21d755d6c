"""What preparing a class found of its teams. A run carries it, so that no later preparation can change its marks."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from .. import _core
from .._api.project import Project
from .._api.run import Run
from .._core import SubmissionState as State
from .._core import config_data
from .._engine.marking import LIMITS
from .._util.errors import printable
from .._util.text import shown_lines
from ..course.submissions import CONFIG, MARKER, TABLE, UNSETTLED, Submission, recorded
from .record import from_json

# Bytes that are read from each end of a failed build's log, and the lines of that which a team is shown.
LOG_BYTES, LOG_LINES = 1 << 20, 60
STATES = {"ready": State.READY, "too-late": State.TOO_LATE, **dict.fromkeys(UNSETTLED, State.UNSETTLED)}


@dataclass(frozen=True)
class Prepared:
    """A prepared class. It is empty for a config that lists its teams itself."""

    submissions: dict[str, Submission] = field(default_factory=dict)
    logs: dict[str, list[str]] = field(default_factory=dict)
    """What each failed build printed."""
    configs: list[str] = field(default_factory=list)
    """The assignment's config, and then those that it extends."""
    settings: dict[str, Any] = field(default_factory=dict)
    """The limits, the deadline and the submissions, as those configs set them."""

    def as_data(self) -> dict[str, object]:
        submissions = [*map(asdict, self.submissions.values())]
        return {"configs": self.configs, "settings": self.settings, "submissions": submissions, "logs": self.logs}

    @staticmethod
    def from_data(data: Mapping[str, Any]) -> Prepared:
        def with_tuples(row: Mapping[str, Any]) -> dict[str, Any]:
            return {name: tuple(value) if isinstance(value, list) else value for name, value in row.items()}

        submissions = {row["team"]: from_json(Submission, with_tuples(row)) for row in data["submissions"]}
        return Prepared(submissions, data["logs"], data.get("configs", []), data.get("settings", {}))

    def for_core(self) -> dict[str, _core.Submission]:
        return {
            team: _core.Submission(one.status, STATES.get(one.status, State.NO_PROGRAM), one.late_hours)
            for team, one in self.submissions.items()
        }


def configs_of(project: Project) -> list[str]:
    """The config and those that it extends, without the one that preparing a class writes."""

    def is_written(file: str) -> bool:
        folder, name = os.path.split(file)
        return name == CONFIG and os.path.exists(os.path.join(folder, MARKER))

    return [file for file in (project.file, *project._core.extended) if file and not is_written(file)]


def course_of(project: Project) -> str | None:
    return next(iter(configs_of(project)), None)


def settings_of(project: Project) -> dict[str, Any]:
    configs = [json.loads(config_data(file)) for file in configs_of(project)]
    settings = {
        name: next((config[key] for config in configs for key in (name, other) if key in config), None)
        for name, (_, other) in LIMITS.items()
    }
    table: dict[str, Any] = next((config["class"] for config in configs if "class" in config), {})
    settings |= {"provide": True} if table.get("provide") else {}
    # Sorted, to match the order in which they are read back from a run file.
    return dict(sorted((settings | {key: table.get(key) for key in ("deadline", "submissions")}).items()))


def of_project(project: Project) -> Prepared:
    prepared = read_class(project.file) if project.file else Prepared()
    return replace(prepared, configs=[*map(printable, configs_of(project))], settings=settings_of(project))


def read_class(config: str) -> Prepared:
    submissions = recorded(config) or []
    failed = [one.team for one in submissions if one.status == "build-failed"]
    logs = {team: log_lines(os.path.join(os.path.dirname(config), "logs", f"{team}.log")) for team in failed}
    return Prepared({one.team: one for one in submissions}, logs)


def log_lines(path: str) -> list[str]:
    try:
        with open(path, "rb") as file:
            start = file.read(LOG_BYTES)
            size = os.fstat(file.fileno()).st_size
            file.seek(max(len(start), size - LOG_BYTES))
            return shown_lines(start + file.read(LOG_BYTES), size, LOG_LINES)
    except OSError:
        return []


def stored_class(run: Run) -> Prepared | None:
    """The class that is stored in the run file, if there is one."""
    data = json.loads(run._record.header).get("class")
    return None if data is None else Prepared.from_data(data)


def table_of(run: Run) -> str | None:
    return run.config and os.path.join(os.path.dirname(run.config), TABLE)


def is_stale(run: Run) -> bool:
    """Whether its class has been prepared again since it was saved."""
    try:
        return os.path.getmtime(table_of(run) or "") > run._made
    except OSError:
        return False
