"""The record of a folder that has marks but no `grading.json`, worked out from its other files."""

from __future__ import annotations

import contextlib
import re
from dataclasses import replace
from pathlib import Path

from .._api.run import Run, open_run
from .._core import RUN_FILE
from .._engine.marking import load_policy, options_of
from .._util.errors import ConfigError
from .._util.tables import read_table
from ..course.submissions import Submission
from .feedback import TITLE, WITHHELD
from .files import ALIASES, EXCLUDED, FEEDBACK, GRADES, REPORT
from .moves import assignment_of, team_records
from .prepared import Prepared, is_stale, read_class
from .record import Assignment, Record, TeamRecord
from .scoring import Scoring
from .terms import Terms
from .toolchain_files import own_files


def infer_record(folder: Path) -> Record | None:
    """Works out the folder's record. None if the folder has no marks."""
    teams = marks_in(folder / GRADES)
    if not teams:
        return None
    default = Terms(load_policy(None).hiding(True, withholds(folder), []))
    unknown = replace(default.kept(folder), is_known=False)
    record = Record(Assignment(None, list(teams), []), unknown, teams=teams, files=files_in(folder))
    with contextlib.suppress(ConfigError):
        run, is_forced = open_run(folder / RUN_FILE), b"forced, though" in (folder / GRADES).read_bytes()
        prepared = class_of(run) or Prepared(
            {team: Submission(team, "ready", (), late_hours=float(one.late_hours)) for team, one in teams.items()}
        )
        record = replace(record, options=options_of(run), is_forced=is_forced, prepared=prepared.as_data())
        scoring = Scoring(run, replace(default, prepared=prepared, force=is_forced))
        record = replace(record, assignment=replace(assignment_of(scoring, folder), config=None, origin=None))
        if {team: one.mark for team, one in team_records(scoring).items()} == {t: one.mark for t, one in teams.items()}:
            record = replace(record, policy=default.kept(folder))
    return record


def class_of(run: Run) -> Prepared | None:
    """Reads the class from its folder, for a run file that lacks it. None if it has been prepared again since."""
    prepared = read_class(run.config) if run.config and not is_stale(run) else Prepared()
    return prepared if prepared.submissions else None


def marks_in(path: Path) -> dict[str, TeamRecord]:
    try:
        table = read_table(path, "the grades", ["team"])
        team, mark, late = (table.require(name) for name in ("team", "mark", "late_hours"))
    except ConfigError:
        return {}
    hours = {row[team]: row[late].replace(",", ".") for row in table.rows}
    hours = {name: text if re.fullmatch(r"\d+(\.\d+)?", text) else "0" for name, text in hours.items()}
    return {row[team]: TeamRecord(row[mark], hours[row[team]]) for row in table.rows}


def withholds(folder: Path) -> bool:
    return any(f"\n\n{WITHHELD}\n".encode() in path.read_bytes() for path in feedback_in(folder))


def feedback_in(folder: Path) -> list[Path]:
    """The feedback files that gantlet wrote, without the marker's own files."""
    paths = filter(lambda path: path.is_file(), (folder / FEEDBACK).glob("*.txt"))
    return [path for path in paths if path.read_bytes().startswith(TITLE.encode())]


def files_in(folder: Path) -> list[str]:
    paths = [*(folder / name for name in (GRADES, EXCLUDED, ALIASES, REPORT, RUN_FILE)), *feedback_in(folder)]
    return sorted(str(path.relative_to(folder)) for path in [*paths, *own_files(folder)] if path.exists())
