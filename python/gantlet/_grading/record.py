"""`grading.json`: what a folder's marks depend on besides the run, and the facts that explain a changed mark."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from .._core import Policy
from .._util.errors import problem
from .._util.files import StrPath
from ..course.gradebook import Export

RECORD, FORMAT = "grading.json", 1
ONLY_IF_USED = ("sheets", "earlier", "ids", "slip_days", "due")


@dataclass(frozen=True)
class Assignment:
    """What tells one assignment's grading from another's."""

    config: str | None
    """The config's path from the folder, so that the two can move together."""
    teams: list[str]
    tests: list[str]
    """The ids of the instructor's tests."""
    origin: str | None = None
    """The config's absolute path, so that the folder can move alone."""
    deadline: str | None = None
    submissions: str | None = None

    @staticmethod
    def of(
        folder: StrPath, config: str | None, teams: list[str], tests: list[str], settings: Mapping[str, Any]
    ) -> Assignment:
        near, whole = (seen_from(folder, config), os.path.realpath(config)) if config else (None, None)
        return Assignment(near, teams, tests, whole, settings.get("deadline"), settings.get("submissions"))

    def difference(self, other: Assignment, folder: StrPath) -> tuple[str, str] | None:
        """Why `other` seems to be another assignment, and what to do if it is the same one. None if they match."""
        before, after = {*self.tests}, {*other.tests}
        has_other_deadline = self.deadline and other.deadline and self.deadline != other.deadline
        is_moved = self.submissions and other.submissions and self.submissions != other.submissions
        if self.config and other.config and self.config != other.config and self.origin != other.origin:
            for place in filter(os.path.exists, [found_from(folder, self.config), self.origin or ""]):
                return "another config", f"grade it with {place}, or rename that file"
            if has_other_deadline or is_moved or (before and after and before != after):
                return "another config", "grade it once with the tests, deadline and submissions that it had"
        if self.teams and other.teams and not {*self.teams} & {*other.teams}:
            return "none of these teams", "grade it once with one of its teams still there"
        if before and after and not before & after:
            return "none of these tests", "grade it once with one of its tests still there"
        if has_other_deadline and (is_moved or (after and 2 * len(before & after) < len(before))):
            what = "submissions" if is_moved else "tests"
            return f"another deadline and other {what}", f"grade it once with its deadline, {self.deadline}"
        return None


@dataclass(frozen=True)
class KeptPolicy:
    name: str
    text: str | None
    """None for a built-in one."""
    file: str | None
    """Where it was read, from the folder."""
    is_given: bool
    """Whether it came from `--policy`, now or earlier, and not from the config."""
    anonymise: bool
    withhold: bool
    withheld: list[str]
    late_hours: dict[str, float]
    """The hours that its `late.file` gave."""
    is_known: bool = True
    """False if the folder had no record and the default policy does not give its marks. What it hid is still known."""
    sheets: dict[str, dict[str, Any]] = field(default_factory=dict)
    """What was read from the file of each part that is marked by hand."""
    earlier: list[dict[str, Any]] = field(default_factory=list)
    """The slip days that were read from each earlier grading."""

    def policy(self) -> Policy:
        """The policy as it was written, without what options hid."""
        return Policy.load(self.name) if self.text is None else Policy.from_text(self.name, self.text)


@dataclass(frozen=True)
class TeamRecord:
    mark: str
    """The mark as grades.csv has it. It is empty while the team has none."""
    late_hours: str = "0"
    status: str | None = None
    work: str | None = None
    """A hash of its program and its tests."""
    shares: dict[str, str] = field(default_factory=dict)
    competes: bool | None = None
    files: str | None = None
    """A hash of what it handed in."""
    ids: list[str] = field(default_factory=list)
    """Every id of its members, if the policy gives slip days."""
    slip_days: int | None = None
    """How many each member spent here. None if the policy gives none, or the submission is not settled."""
    due: str | None = None
    """Its deadline, which is empty if it has none. None if that is not known."""


@dataclass(frozen=True)
class Record:
    assignment: Assignment
    policy: KeptPolicy | None
    options: dict[str, Any] = field(default_factory=dict)
    """The run's options that affect verdicts."""
    is_forced: bool = False
    teams: dict[str, TeamRecord] = field(default_factory=dict)
    """Empty unless the grading is finished."""
    basis: dict[str, str] = field(default_factory=dict)
    """A hash of each thing that all marks depend on."""
    prepared: dict[str, Any] | None = None
    """The class, if the run file does not carry it."""
    export: Export | None = None
    given_export: list[str] = field(default_factory=list)
    """The keys of `export` that came from options."""
    configured: dict[str, Any] = field(default_factory=dict)
    """The config's gradebook settings at the time. Those options override them."""
    settings: dict[str, Any] = field(default_factory=dict)
    """The config's settings at the time of the run. `options` override them."""
    written: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    """Each score that any grading here has put in a gradebook, by column and student."""
    withheld: dict[str, str | None] = field(default_factory=dict)
    """The hash of each test that its feedback does not show, by id."""
    has_tables: bool = False
    """Whether it has the tables of a whole run. dragon-runner's users may want those even with no marks."""
    files: list[str] = field(default_factory=list)

    def text(self) -> str:
        def used(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
            return {key: value for key, value in pairs if key not in ONLY_IF_USED or value not in (None, [], {})}

        return json.dumps({"format": FORMAT, **asdict(self, dict_factory=used)}, indent=1) + "\n"


def from_json(kind: Any, data: Mapping[str, Any] | None) -> Any:
    """Makes a dataclass, and ignores the keys that it does not have."""
    return data and kind(**{one.name: data[one.name] for one in fields(kind) if one.name in data})


def read_record(path: Path) -> Record | None:
    try:
        data = json.loads(path.read_bytes())
        if data["format"] > FORMAT:
            raise problem("bad-grading", f"a newer gantlet wrote {path}", "upgrade gantlet")
        parts = {"assignment": Assignment, "policy": KeptPolicy, "export": Export}
        data |= {name: from_json(kind, data[name]) for name, kind in parts.items()}
        data["teams"] = {team: from_json(TeamRecord, one) for team, one in data["teams"].items()}
        record: Record = from_json(Record, data)
        if any(os.path.isabs(name) or ".." in name.split("/") for name in record.files):
            raise ValueError("it lists a file outside its folder")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        fix = "restore it from a copy; or remove it, and give the `--policy` that made the marks"
        raise problem("bad-grading", f"{path} is damaged, or is not gantlet's: {error!r}", fix) from None
    return record


def seen_from(folder: StrPath, path: StrPath) -> str:
    return os.path.relpath(os.path.realpath(path), os.path.realpath(folder))


def found_from(folder: StrPath, path: str) -> str:
    return os.path.normpath(os.path.join(os.path.realpath(folder), path))
