"""What preparing a class found of its teams. A run carries it, so that no later preparation can change its marks."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from .. import _core
from .._api.project import Project
from .._api.run import Run
from .._core import SubmissionState as State
from .._core import config_data
from .._engine.marking import LIMITS
from .._util.errors import printable
from .._util.text import shown_lines
from ..course.naming import pieces_of
from ..course.provided import files_under
from ..course.submissions import CONFIG, MARKER, TABLE, UNSETTLED, Submission, recorded
from ..course.targets import COMMAND_KEYS, texts_of
from .paths import Paths
from .record import from_json
from .tool_output import among, without_quotes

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
    provided: list[str] = field(default_factory=list)
    """The names of the instructor's files in each submission, which feedback does not quote."""

    def as_data(self) -> dict[str, object]:
        submissions = [*map(asdict, self.submissions.values())]
        data = {"configs": self.configs, "settings": self.settings, "submissions": submissions, "logs": self.logs}
        return data | ({"provided": self.provided} if self.provided else {})

    @staticmethod
    def from_data(data: Mapping[str, Any]) -> Prepared:
        def with_tuples(row: Mapping[str, Any]) -> dict[str, Any]:
            return {name: tuple(value) if isinstance(value, list) else value for name, value in row.items()}

        submissions = {row["team"]: from_json(Submission, with_tuples(row)) for row in data["submissions"]}
        configs, settings = data.get("configs", []), data.get("settings", {})
        return Prepared(submissions, data["logs"], configs, settings, data.get("provided", []))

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
    configs = [*map(printable, configs_of(project))]
    prepared = read_class(project.file, configs, provided_names(project)) if project.file else Prepared()
    return replace(prepared, configs=configs, settings=settings_of(project))


def provided_names(project: Project) -> list[str]:
    files = [*project._core.provided]
    names = {path.name for source, _ in files if source.is_dir() for path in files_under(source)}
    names |= {path.name for path in named_by_targets(project)}
    return sorted(map(printable, names | {place.name for source, place in files if not source.is_dir()}))


def named_by_targets(project: Project) -> Iterator[Path]:
    """The files beside the config that a target gets by naming them, since the solution has no such file."""
    program = project.executables.get(project.solution or "")
    folders = [*Path(program).resolve().parents] if program else []
    for file in configs_of(project):
        root, tables = Path(file).parent.resolve(), json.loads(config_data(file)).get("test", {}).values()
        # A solution's folder is one that holds its program. It is the config's only if the program is right there.
        homes = folders[:1] + [folder for folder in folders if not root.is_relative_to(folder)]
        words = texts_of([table.get(key) for table in tables if "dir" not in table for key in COMMAND_KEYS])
        for piece in pieces_of(words):
            is_solutions = any(os.path.exists(home / piece) or home in (root / piece).parents for home in homes)
            if not os.path.isabs(piece) and not is_solutions and os.path.isfile(root / piece):
                yield root / piece


def read_class(config: str, configs: Sequence[str] = (), provided: Sequence[str] = ()) -> Prepared:
    submissions, paths = recorded(config) or [], Paths([*configs, config], config)

    def log_of(team: str) -> list[str]:
        """Paths and quotations go before the log is cut, since a part of one cannot be recognised."""
        text, left_out = read_log(os.path.join(os.path.dirname(config), "logs", f"{team}.log"))
        lines = paths.removed(text, team).split("\n")
        data = "\n".join(without_quotes(lines, among(provided)) if provided else lines).encode(errors="surrogateescape")
        return shown_lines(data, len(data) + left_out, LOG_LINES) if data else []

    logs = {one.team: log_of(one.team) for one in submissions if one.status == "build-failed"}
    return Prepared({one.team: one for one in submissions}, logs, provided=[*provided])


def read_log(path: str) -> tuple[str, int]:
    """Its start and its end, and how many bytes lie between them."""
    try:
        with open(path, "rb") as file:
            start = file.read(LOG_BYTES)
            size = os.fstat(file.fileno()).st_size
            file.seek(max(len(start), size - LOG_BYTES))
            data = start + file.read(LOG_BYTES)
            return data.decode(errors="surrogateescape"), size - len(data)
    except OSError:
        return "", 0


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
