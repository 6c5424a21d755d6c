"""One team's submission, from where it was handed in to its own checkout and its package of tests."""

from __future__ import annotations

import errno
import math
import os
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from pathlib import Path

from . import _git
from ._deadlines import later
from ._folders import Filling, Unusable, copy_folder, entries, is_inside, remove
from ._sources import lay_out
from ._submissions import Submission

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._roster import Team
    from ._sources import Handed, Matching

PAYLOADS = (".out", ".ins")
MACHINES_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EROFS, errno.EMFILE, errno.ENOMEM)


@dataclass(frozen=True)
class Rules:
    late: str | None
    branch: str | None
    tests: str | None
    top_names: set[str]


class Intake:
    def __init__(self, team: Team, rules: Rules) -> None:
        self._team, self._rules = team, rules
        self._cutoff = later(team.deadline, rules.late) if team.deadline and rules.late else team.deadline
        self._row = Submission(team.name, "ready", tuple(team.members), deadline=self._shown(team.deadline))
        self._notes: list[str] = []

    def take(self, matching: Matching, checkout: Path, package: Path) -> Submission:
        """Tests are gathered before the build, so a team keeps them even if that fails."""
        try:
            handed = matching.of(self._team)
            self._row = replace(self._row, source=str(handed))
            if handed.origin == "folder" and _git.is_repository(handed.parts[0][0]):
                self._export(handed.parts[0][0], checkout)
            else:
                self._copy(handed, checkout)
            if self._rules.tests:
                self._gather(self._rules.tests.replace("{team}", self._team.name), checkout, package)
        except (Unusable, OSError) as error:
            if isinstance(error, OSError) and error.errno in MACHINES_FAULTS:
                raise
            remove(checkout)
            remove(package)
            self._row = replace(self._row, status=getattr(error, "status", "unreadable"), reason=str(error))
        return replace(self._row, notes="; ".join(self._notes))

    def _export(self, folder: Path, checkout: Path) -> None:
        with _git.opened(folder) as repository:
            commit = repository.commit(self._team.commit) if self._team.commit else self._choose(repository)
            self._row = replace(self._row, commit=commit.id)
            self._date(self._team.submitted.timestamp() if self._team.submitted else commit.time)
            filling = Filling(checkout)
            repository.export(commit, filling)
        self._notes += filling.finish()

    def _choose(self, repository: _git.Repository) -> _git.Commit:
        history = repository.history(self._rules.branch)
        if not history:
            raise Unusable("its repository has no commits", "missing")
        cutoff = self._cutoff.timestamp() if self._cutoff else math.inf
        came = self._team.submitted.timestamp() if self._team.submitted else None
        # The roster's time is the one that is charged, so nothing newer may be graded. It may lack its seconds.
        commit = _git.last_by(history, cutoff if came is None else min(cutoff, came + 59))
        if came is not None and (commit is None or came > cutoff):
            why = "has no commit by" if came <= cutoff else f"came after {self._shown(self._cutoff)}, going by"
            raise Unusable(f"it {why} the roster's `submitted`; name its `commit`, or clear that time", "ambiguous")
        if commit is None:
            self._date(min(commit.time for commit in history))
            raise Unusable(f"it has no commit by {self._shown(self._cutoff)}", "too-late")
        newer = history.index(commit)
        if newer:
            self._notes.append(f"{newer} later commit{'s are' if newer > 1 else ' is'} not graded")
        due = self._team.deadline.timestamp() if self._team.deadline else math.inf
        if any(older.time > max(due, commit.time) for older in history[newer:]):
            self._notes.append("its commit is dated before a late one that it follows")
        return commit

    def _copy(self, handed: Handed, checkout: Path) -> None:
        submitted = self._team.submitted
        if submitted and self._cutoff:
            self._date(submitted.timestamp())
            if submitted.timestamp() > self._cutoff.timestamp():
                raise Unusable(f"it came after {self._shown(self._cutoff)}", "too-late")
        elif self._cutoff and (handed.is_late or handed.origin != "canvas"):
            why = "Canvas marks it late" if handed.is_late else "nothing shows when it came"
            raise Unusable(f"{why}; give its time in the roster's `submitted` column", "undated")
        elif handed.is_late:
            self._notes.append("Canvas marks it late")
        self._notes += lay_out(handed, checkout, self._rules.top_names)

    def _gather(self, place: str, checkout: Path, package: Path) -> None:
        notes = gather(checkout, place, package)
        self._row = replace(self._row, tests=count_tests(package))
        self._notes += notes or ([] if self._row.tests else [f"no tests in {place}"])

    def _date(self, time: float) -> None:
        deadline = self._team.deadline
        # Up, so that a second late is late.
        late_hours = max(0, math.ceil((time - deadline.timestamp()) / 36)) / 100 if deadline else 0.0
        try:
            submitted = self._shown(datetime.fromtimestamp(time, timezone.utc))
        except (OverflowError, ValueError, OSError):
            submitted = ""
        self._row = replace(self._row, late_hours=late_hours, submitted=submitted)

    def _shown(self, time: datetime | None) -> str:
        zone = self._team.deadline.tzinfo if self._team.deadline else timezone.utc
        return time.astimezone(zone).isoformat(" ") if time else ""


def names_of(team: Team) -> tuple[str, ...]:
    """In the table, a semicolon parts them."""
    return tuple(dict.fromkeys(name.replace(";", ",") for name in team.full_names))


def gather(checkout: Path, place: str, package: Path) -> list[str]:
    """Copies a submission's tests into a new package, which holds no links. Returns notes."""
    filling, source = Filling(package), checkout / place
    if not is_inside(source, checkout):
        filling.leave_out(place, "a link to the outside")
    elif os.path.isdir(source):
        copy_folder(source, filling, links_within=checkout)
    return filling.finish()


def count_tests(package: Path) -> int:
    files = (name for name, entry in entries(package) if entry.is_file())
    return sum(not name.endswith(PAYLOADS) and "/." not in f"/{name}" for name in files)
