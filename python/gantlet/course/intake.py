"""One team's submission, from where it was handed in to its own checkout and its package of tests."""

from __future__ import annotations

import contextlib
import errno
import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone
from pathlib import Path

from .._core import remove
from . import git
from .arrivals import Arrivals
from .assignment import Assignment
from .contents import CommitFiles
from .deadlines import later
from .digests import digest_of
from .folders import SafeFolder, Unusable, copy_folder, entries, is_inside
from .history import History, Version
from .layout import ClassPaths
from .matching import Matching
from .provided import Provided
from .roster import Team
from .single_files import Wanted
from .sources import lay_out
from .submissions import Submission
from .uploads import Upload

PAYLOADS = (".out", ".ins")
MACHINE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EROFS, errno.EMFILE, errno.ENOMEM)
# These come from the names in a submission, or from the offsets in a damaged archive.
SUBMISSION_ERRORS = (errno.ENAMETOOLONG, errno.ELOOP, errno.EILSEQ, errno.EINVAL, errno.EEXIST, errno.ENOTDIR)
NAME_COMMIT = "name the `commit` to grade in the roster"
DAY = 24 * 3600


@dataclass(frozen=True)
class Rules:
    late: str | None
    branch: str | None
    tests: str | None
    top_names: set[str]
    commands: str
    """The build's, which may name files that Canvas has renamed."""
    wanted: Wanted
    provided: Provided


def rules_for(assignment: Assignment, late: str | None, branch: str | None, tests: str | None) -> Rules:
    recipe, wanted = assignment.recipe, assignment.wanted
    folders = [place for place in [*wanted.places, *assignment.provided.files] if "/" in place]
    top_names = recipe.top_names() | {place.partition("/")[0] for place in [tests or "", *folders]}
    commands = "\n".join([*map(" ".join, recipe.commands), *wanted.places])
    return Rules(late, branch, tests, top_names, commands, wanted, assignment.provided)


class Intake:
    def __init__(self, team: Team, rules: Rules, places: ClassPaths, arrivals: Arrivals | None = None) -> None:
        self._arrivals = arrivals
        self.team, self._team, self._rules, self._places = team.name, team, rules, places
        self._cutoff = later(team.deadline, rules.late) if team.deadline and rules.late else team.deadline
        self._row = Submission(team.name, "ready", tuple(team.members), deadline=self._shown(team.deadline))
        if team.deadline and team.class_deadline and team.deadline.timestamp() > team.class_deadline.timestamp():
            self._row = replace(self._row, extended_from=self._shown(team.class_deadline))
        others = (one for one in team.other_ids if one not in team.members)
        self._row = replace(self._row, names=for_table(team.full_names), other_ids=for_table(others))
        self._choice_notes: list[str] = []
        self._file_notes: list[str] = []
        self._clone, self._other_branch = Path(), ""
        self._history: History | None = None
        self.in_time: list[Version] = []
        self.late: list[Version] = []
        """If a late commit was taken: what the team had by the deadline, and all that it had from then on."""

    @property
    def is_ready(self) -> bool:
        return self._row.status == "ready"

    def take(self, matching: Matching) -> None:
        """Tests are gathered before the build, so a team keeps them even if that fails."""
        with self.attempting():
            upload = matching.of(self._team)
            self._row = replace(self._row, source=str(upload), return_as=matching.return_as(self._team))
            if upload.origin == "folder" and git.is_repository(upload.parts[0][0]):
                self._clone = upload.parts[0][0]
                with git.opened(self._clone) as repository:
                    commit = repository.commit(self._team.commit) if self._team.commit else self._choose(repository)
                    self._export(repository, commit)
            else:
                self._copy(upload)
            self._gather()

    def take_instead(self, commit: git.Commit, effect: str) -> None:
        """Switches to an earlier commit that does as well as the late one."""
        if commit.id != self._row.commit:
            self._choice_notes.append(f"the later work, up to {self._row.commit[:8]}, {effect}")
            self._remove()
            with git.opened(self._clone) as repository:
                self._export(repository, commit)
            self._gather()

    def lay_out_commit(self, commit: git.Commit, places: ClassPaths) -> list[git.Unsettled]:
        """Puts a commit's files and tests somewhere else, and returns what the clone lacks of them."""
        with git.opened(self._clone) as repository:
            export = CommitFiles(repository, commit, places.checkout(self.team))
        # A commit in which the file cannot be told has no program.
        with contextlib.suppress(Unusable):
            self._rules.wanted.find_in(places.checkout(self.team))
        if self._tests:
            gather(places.checkout(self.team), self._tests, places.package(self.team))
        self._rules.provided.lay_over(places.checkout(self.team))
        return export.absent

    def row(self, verdict: tuple[str, str] | None) -> Submission:
        """`verdict` is the status and the reason of its build, if it came that far."""
        status, reason = verdict or (self._row.status, self._row.reason)
        if self._other_branch and status in ("build-failed", "no-executable"):
            status, reason = "ambiguous", f"{reason}, but {self._unmerged()}; {NAME_COMMIT}"
        elsewhere = [self._unmerged()] if self._other_branch and status == "ready" else []
        notes = "; ".join([*self._choice_notes, *elsewhere, *self._file_notes])
        return replace(self._row, status=status, reason=reason, notes=notes)

    @contextlib.contextmanager
    def attempting(self) -> Iterator[None]:
        """Turns a problem with this team into its status, so that the other teams go on."""
        try:
            yield
        except (Unusable, OSError) as error:
            if isinstance(error, OSError) and error.errno in MACHINE_ERRORS:
                raise
            self._remove()
            status, reason = explained(error)
            self._row = replace(self._row, status=status, reason=reason, tests=0, files="")

    @property
    def _tests(self) -> str:
        return (self._rules.tests or "").replace("{team}", self.team)

    def _remove(self) -> None:
        remove(self._places.checkout(self.team))
        remove(self._places.package(self.team))
        self._file_notes = []

    def _export(self, repository: git.Repository, commit: git.Commit) -> None:
        self._row = replace(self._row, commit=commit.id)
        self._date(self._team.submitted.timestamp() if self._team.submitted else commit.time)
        export = CommitFiles(repository, commit, self._places.checkout(self.team))
        # A commit that the roster names is graded even if some of its content is missing.
        if export.absent and not self._team.commit:
            raise export.absent[0]
        if newer := self._history.count_after(commit) if self._history else 0:
            self._file_notes.append(f"{newer} later commit{'s are' if newer > 1 else ' is'} not graded")
        self._file_notes += export.notes

    def _choose(self, repository: git.Repository) -> git.Commit:
        history = self._history = History(repository, self._rules.branch)
        if not history.tip:
            raise Unusable("its repository has no commits", "missing")
        cutoff = self._cutoff.timestamp() if self._cutoff else math.inf
        came = self._team.submitted.timestamp() if self._team.submitted else None
        # Lateness comes from the roster's time, so no newer commit may be graded. That time may lack its seconds.
        until = cutoff if came is None else min(cutoff, came + 59)
        due = self._team.deadline.timestamp() if self._team.deadline and came is None else None
        versions = history.by(until, due)
        if came is not None and (not versions or came > cutoff):
            why = "has no commit by" if came <= cutoff else f"came after {self._shown(self._cutoff)}, going by"
            raise Unusable(f"it {why} the roster's `submitted`; name its `commit`, or clear that time", "ambiguous")
        commit = versions[0].settled() if versions else None
        self._other_branch, has_most = history.elsewhere(commit, until)
        if has_most:
            raise git.Unsettled(f"{self._unmerged()}, in more commits than the graded branch has", "ambiguous")
        if commit is None:
            self._date(history.first_time())
            raise Unusable(f"it has no commit by {self._shown(self._cutoff)}", "too-late")
        if due is not None and commit.time > due:
            self.in_time, self.late = history.by(due, due), history.late_line(commit, due)
        return commit

    def _unmerged(self) -> str:
        return f"the branch `{self._other_branch[:60]}` has work that was never merged"

    def _copy(self, upload: Upload) -> None:
        submitted, fix = self._team.submitted, "its time in the roster's `submitted` column"
        if submitted and self._cutoff:
            if self._arrivals:
                self._arrivals.check(self._team, submitted, upload)
            self._date(submitted.timestamp())
            if submitted.timestamp() > self._cutoff.timestamp():
                raise Unusable(f"it came after {self._shown(self._cutoff)}", "too-late")
        elif upload.is_late:
            raise Unusable(f"Canvas marks it late; give {'' if self._cutoff else 'a deadline, and '}{fix}", "undated")
        elif self._team.is_marked_late and not self._cutoff:
            raise Unusable("Moodle marks it late; give a deadline", "undated")
        elif self._cutoff and upload.origin != "canvas":
            raise Unusable(f"nothing shows when it came; give {fix}", "undated")
        checkout, rules = self._places.checkout(self.team), self._rules
        knows_files = bool(rules.wanted.places)
        self._file_notes += lay_out(upload, checkout, rules.top_names, commands=rules.commands, knows_files=knows_files)

    def _gather(self) -> None:
        self._row = replace(self._row, files=digest_of(self._places.checkout(self.team))[:32])
        self._file_notes += self._rules.wanted.find_in(self._places.checkout(self.team))
        if self._tests:
            package = self._places.package(self.team)
            notes = gather(self._places.checkout(self.team), self._tests, package)
            self._row = replace(self._row, tests=count_tests(package))
            self._file_notes += notes or ([] if self._row.tests else [f"no tests in {self._tests}"])
        self._rules.provided.lay_over(self._places.checkout(self.team))

    def _date(self, time: float) -> None:
        try:
            submitted = self._shown(datetime.fromtimestamp(time, timezone.utc))
        except (OverflowError, ValueError, OSError):
            submitted = ""
        late_hours = hours_late(time, self._team.deadline) if self._team.deadline else 0.0
        self._row = replace(self._row, late_hours=late_hours, submitted=submitted)

    def _shown(self, time: datetime | None) -> str:
        zone = self._team.deadline.tzinfo if self._team.deadline else timezone.utc
        return time.astimezone(zone).isoformat(" ") if time else ""


def hours_late(time: float, deadline: datetime) -> float:
    """24 for each whole calendar day in the deadline's zone, however long it was, and then the real hours."""
    seconds = max(0.0, time - deadline.timestamp())
    # A commit can be dated past the end of the calendar.
    with contextlib.suppress(OverflowError):
        for days in range(int(seconds // DAY) + 1, -1, -1):
            # Adding resets `fold`, which tells apart the two equal times when the clocks go back.
            end = (deadline + timedelta(days=days)).replace(fold=deadline.fold)
            if (beyond := time - end.timestamp()) >= 0:
                seconds = days * DAY + min(beyond, DAY)
                break
    # Round up, so that one second late counts as late.
    return math.ceil(seconds / 36) / 100


def explained(error: Unusable | OSError) -> tuple[str, str]:
    """A status and its reason. The team gets a zero only if the student caused the problem."""
    if isinstance(error, git.Unsettled):
        dating = "give its time in the roster's `submitted` column" if error.status == "undated" else ""
        return error.status, f"{error.reason}; {', or '.join(filter(None, [error.fix or dating, NAME_COMMIT]))}"
    if isinstance(error, Unusable):
        return error.status, str(error)
    if error.errno in SUBMISSION_ERRORS:
        return "unreadable", str(error)
    what = f"cannot read {error.filename or 'it'}: {error.strerror or error}"
    return "incomplete", f"{what}; make it readable, or fetch it again"


def for_table(names: Iterable[str]) -> tuple[str, ...]:
    """Replaces semicolons, since the table separates names with them."""
    return tuple(dict.fromkeys(name.replace(";", ",") for name in names))


def gather(checkout: Path, place: str, package: Path) -> list[str]:
    """Copies a submission's tests into a new package, which holds no links. Returns notes."""
    safe_folder, source = SafeFolder(package), checkout / place
    if not is_inside(source, checkout):
        safe_folder.leave_out(place, "a link to the outside")
    elif os.path.isdir(source):
        copy_folder(source, safe_folder, links_within=checkout)
    return safe_folder.finish()


def count_tests(package: Path) -> int:
    files = (name for name, entry in entries(package) if entry.is_file())
    return sum(not name.endswith(PAYLOADS) and "/." not in f"/{name}" for name in files)
