"""What preparing a class found of its teams. A run carries it, so that no later preparation can change its marks."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, dataclass, field, fields

from .._errors import printable
from ..course._submissions import TABLE, UNSETTLED, Submission, recorded
from ..reporters._text import shown_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from .._project import Project
    from .._run import Run

# Bytes that are read from each end of a failed build's log, and the lines of that which a team is shown.
OF_A_LOG, LOG_LINES = 1 << 20, 60
STATES = {"ready": "ready", "too-late": "too-late", **dict.fromkeys(UNSETTLED, "unsettled")}


@dataclass(frozen=True)
class Prepared:
    """It is empty for a config that lists its teams itself."""

    submissions: dict[str, Submission] = field(default_factory=dict)
    logs: dict[str, list[str]] = field(default_factory=dict)
    """What each failed build printed."""
    course: str | None = None
    """The config that has the toolchains."""

    def as_data(self) -> dict[str, object]:
        return {"course": self.course, "submissions": [*map(asdict, self.submissions.values())], "logs": self.logs}

    @staticmethod
    def from_data(data: Mapping[str, Any]) -> Prepared:
        def submission(row: Mapping[str, Any]) -> Submission:
            known: dict[str, Any] = {one.name: row[one.name] for one in fields(Submission) if one.name in row}
            known |= {name: tuple(value) for name, value in known.items() if isinstance(value, list)}
            return Submission(**known)

        return Prepared({row["team"]: submission(row) for row in data["submissions"]}, data["logs"], data["course"])

    def for_core(self, late_file: Mapping[str, float]) -> str:
        def facts(one: Submission) -> dict[str, object]:
            return {"status": one.status, "state": STATES.get(one.status, "no-program"), "late_hours": one.late_hours}

        return json.dumps(
            {"submissions": {team: facts(one) for team, one in self.submissions.items()}, "late_file": late_file}
        )


def course_of(project: Project) -> str | None:
    return [project.file, *project._core.extended][-1]


def of_project(project: Project) -> Prepared:
    return read_class(project.file, course_of(project)) if project.file else Prepared()


def read_class(config: str, course: str | None) -> Prepared:
    submissions = recorded(config) or []
    failed = [one.team for one in submissions if one.status == "build-failed"]
    logs = {team: log_lines(os.path.join(os.path.dirname(config), "logs", f"{team}.log")) for team in failed}
    return Prepared({one.team: one for one in submissions}, logs, course and printable(course))


def log_lines(path: str) -> list[str]:
    try:
        with open(path, "rb") as file:
            start = file.read(OF_A_LOG)
            size = os.fstat(file.fileno()).st_size
            file.seek(max(len(start), size - OF_A_LOG))
            return shown_lines(start + file.read(OF_A_LOG), size, LOG_LINES)
    except OSError:
        return []


def carried_by(run: Run) -> Prepared | None:
    """None for a run file that does not say."""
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
