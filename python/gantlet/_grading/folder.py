"""A grading's folder. When a new grading replaces a finished one, the old one moves to `earlier/`."""

from __future__ import annotations

import contextlib
import filecmp
import os
from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import _core
from .._core import remove
from .._engine.marking import options_of
from .._util.errors import problem
from .._util.files import StrPath, protect_inputs, try_lock, unwritable, write_file
from .._util.tables import write_table
from ..course.gradebook import Gradebook
from . import swap
from .by_hand import write_sheet
from .files import GRADES, REPORT, write_files
from .gradebook import GRADEBOOK, Choice, choose_export, fill_in, with_choice
from .migration import files_in, infer_record
from .moves import Move, assignment_of, basis_of, moves, team_records
from .prepared import stored_class
from .record import RECORD, Assignment, Record, read_record
from .scoring import Scoring
from .swap import Draft
from .terms import Terms, hiding_as, is_same
from .toolchain_files import has_whole_tables

if TYPE_CHECKING:
    from typing_extensions import Self

USUAL_FOLDER = "gantlet-out"
EARLIER, UNGRADED, MOVED = "earlier", "ungraded", "moved.csv"
# These files hold times, so they differ between gradings that are otherwise the same.
TIMED = (_core.RUN_FILE, REPORT, RECORD)


@dataclass(frozen=True)
class Saved:
    """What writing a grading did."""

    folder: Path
    moves: tuple[Move, ...] = ()
    earlier: Path | None = None
    """Where the grading that it replaced now is."""
    gradebook: Gradebook | None = None
    sheets: tuple[str, ...] = ()
    """The files for marks by hand that it wrote, since they were not there."""


class Folder:
    """A grading's folder. Reading needs no lock. To write, enter it with `with`, which locks out other writers."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        self._lock: int | None = None
        self._is_new = False

    def __enter__(self) -> Self:
        try:
            self._is_new = not self.path.exists()
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock = os.open(self.path, os.O_RDONLY)
            if not try_lock(self._lock):
                fix = "wait for it, or give each an --out of its own"
                raise problem("busy", f"another run is writing in {self.path}", fix)
            swap.finish(self.path)
        except BaseException as error:
            self.__exit__()
            if isinstance(error, OSError):
                raise unwritable(self.path, error) from None
            raise
        vars(self).pop("record", None)
        return self

    def __exit__(self, *_: object) -> None:
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None
        if self._is_new:
            with contextlib.suppress(OSError):
                self.path.rmdir()

    def settle(self) -> None:
        """Finishes a replacement that a kill cut short, so that what is read is whole."""
        if self._lock is None and (self.path / swap.COMMITTED).exists():
            with self:
                pass

    @cached_property
    def record(self) -> Record | None:
        self.settle()
        return read_record(self.path / RECORD) or infer_record(self.path)

    @property
    def last(self) -> tuple[Record, Path] | None:
        return (self.record, self.path) if self.record else None

    @property
    def is_finished(self) -> bool:
        return bool(self.record and self.record.teams)

    @property
    def is_whole(self) -> bool:
        """Whether it has marks, or at least the tables of a whole run."""
        return self.is_finished or bool(self.record and self.record.has_tables and self.path.name != UNGRADED)

    def holds_other(self, assignment: Assignment) -> tuple[str, str] | None:
        return self.record.assignment.difference(assignment, self.path) if self.record else None

    def claim(self, assignment: Assignment) -> None:
        """Refuses another assignment's folder. One that has no marks is simply taken over."""
        difference = self.holds_other(assignment)
        if difference and self.is_finished:
            message = f"{self.path} holds the grading of another assignment, which has {difference[0]}"
            fix = f"give each an `--out` of its own, or move that folder; if the two are one, {difference[1]}"
            raise problem("overwrite", message, fix)
        if difference and self.record:
            self.record = Record(assignment, None, files=self.record.files)

    def begin(self, assignment: Assignment, terms: Terms, options: dict[str, Any]) -> None:
        """Notes what a first run was asked for, so that it is not forgotten if the run is killed."""
        if not self.is_whole:
            last, policy, settings = self._last_or_new(assignment), terms.kept(self.path), terms.prepared.settings
            self._note(replace(last, assignment=assignment, policy=policy, options=options, settings=settings))

    def note_export(self, assignment: Assignment, choice: Choice) -> None:
        """Even if this grading ends with no marks, the next must not go back to an older gradebook."""
        protect_inputs(
            self.path / GRADEBOOK, lambda: [("the gradebook", choice.export.gradebook if choice.export else None)]
        )
        self._note(with_choice(self._last_or_new(assignment), choice, self.path))

    def _last_or_new(self, assignment: Assignment) -> Record:
        return self.record or Record(assignment, None, files=files_in(self.path))

    def _note(self, record: Record) -> None:
        write_file(self.path / RECORD, record.text())
        self.record = record

    def save(self, scoring: Scoring, export: Mapping[str, Any] | None = None) -> Saved:
        """A run that gives no marks goes beside a finished grading, and not in its place.

        `export` has the gradebook's options. Without it, one is filled in only if the last grading had one.
        """
        if self.record:
            is_own = (is_same(scoring.run._file, self.path / place / _core.RUN_FILE) for place in ("", UNGRADED))
            scoring = hiding_as_much(scoring, self.record, is_other_run=bool(scoring.run._file) and not any(is_own))
        if scoring.obstacles and (self.is_finished or (self.is_whole and not has_whole_tables(scoring))):
            with Folder(self.path / UNGRADED) as beside:
                return beside.save(scoring)
        source = Path(scoring.run._file or os.devnull).resolve()
        is_ours = source.name == _core.RUN_FILE and source.is_relative_to(self.path.resolve())
        if not is_ours:
            self.claim(assignment_of(scoring, self.path))
        _core.spare_other_mode(self.path)
        try:
            with swap.drafting(self.path) as draft:
                return self._replace(scoring, export, draft, keeps_place=is_ours)
        except OSError as error:
            raise unwritable(self.path, error) from None

    def as_saved(self, scoring: Scoring, export: Mapping[str, Any] | None) -> Saved | None:
        """What `save` would return, if the folder has this scoring's record and gradebook already."""
        before, sheets = self.record, scoring.terms.sheets.values()
        if before is None or any(sheet.is_missing for sheet in sheets) or (self.path / UNGRADED).exists():
            return None
        after, choice = self._record_of(scoring, keeps_place=False), self._choice(scoring, export)
        try:
            with swap.drafting(self.path) as draft:
                after, gradebook = fill_in(choice, scoring, after, self.path, draft, must=export is not None)
                was = _core.hash_file(self.path / GRADEBOOK) if GRADEBOOK in before.files else None
                is_same_export = _core.hash_file(draft.path / GRADEBOOK) == was
        except OSError as error:
            raise unwritable(self.path, error) from None
        return Saved(self.path, gradebook=gradebook) if is_same_export and after == before else None

    def _choice(self, scoring: Scoring, export: Mapping[str, Any] | None) -> Choice:
        is_wanted = export is not None or (self.record and self.record.export)
        return choose_export(export or {}, scoring.terms.config, self.last) if is_wanted else Choice()

    def _replace(self, scoring: Scoring, export: Mapping[str, Any] | None, draft: Draft, *, keeps_place: bool) -> Saved:
        before, after, must = self.record, self._record_of(scoring, keeps_place), export is not None
        choice = self._choice(scoring, export)
        write_files(scoring, draft)
        after, gradebook = fill_in(choice, scoring, after, self.path, draft, must=must)
        new = sorted(str(path.relative_to(draft.path)) for path in draft.path.rglob("*") if path.is_file())
        after = replace(after, files=new)
        draft.write(RECORD, after.text())
        # grades.csv is removed first and added last, so whenever it exists, all the files are from one grading.
        new = sorted([*new, RECORD], key=GRADES.__eq__)
        own = {RECORD, GRADEBOOK, *(before.files if before else files_in(self.path))}
        old = sorted((name for name in {*own, *new} if os.path.lexists(self.path / name)), key=GRADES.__ne__)
        source = choice.export.gradebook if choice.export else None
        for name in {*old} - {_core.RUN_FILE}:
            protect_inputs(self.path / name, lambda: [*scoring.inputs(), ("the gradebook", source)])

        missing = [sheet for sheet in scoring.terms.sheets.values() if sheet.is_missing and not scoring.obstacles]
        sheets = tuple(sheet.file for sheet in missing if write_sheet(sheet, scoring.listed, scoring.submissions))
        moved = moves(before, after, scoring, self.path) if before and before.teams else []
        if moved:
            write_table(draft.old / MOVED, [("team", "before", "after", "cause"), *map(astuple, moved)])
        is_lost = not {*old} <= own or (GRADES in old and not self._is_repeated(after, old, draft.path))
        earlier = self._next_earlier() if is_lost else None
        swap.commit(self.path, new, old, earlier)
        is_new_run = not is_same(scoring.run._file, self.path / _core.RUN_FILE)
        if is_new_run and (self.path / UNGRADED / RECORD).exists() and not Folder(self.path / UNGRADED).is_finished:
            remove(self.path / UNGRADED)
        self.record = after
        return Saved(self.path, tuple(moved), earlier, gradebook, sheets)

    def _next_earlier(self) -> Path:
        taken = (int(path.name) for path in (self.path / EARLIER).glob("*") if path.name.isdecimal())
        return self.path / EARLIER / str(max(taken, default=0) + 1)

    def _record_of(self, scoring: Scoring, keeps_place: bool) -> Record:
        assignment, terms = assignment_of(scoring, self.path), scoring.terms
        last = self.record or Record(assignment, None)
        if keeps_place:
            # The run has its config's absolute path, but the folder may have been moved since.
            assignment = replace(assignment, config=last.assignment.config, origin=last.assignment.origin)
        # The last record's facts about the gradebook carry over.
        return replace(
            last,
            assignment=assignment,
            policy=terms.kept(self.path),
            options=options_of(scoring.run),
            settings=terms.prepared.settings,
            is_forced=terms.force and bool(scoring.run_problems),
            teams=team_records(scoring),
            basis=basis_of(scoring),
            withheld={test.id: test.hash for test in scoring.tests if test.is_withheld},
            has_tables=has_whole_tables(scoring),
            prepared=None if stored_class(scoring.run) else terms.prepared.as_data(),
        )

    def _is_repeated(self, after: Record, old: list[str], draft: Path) -> bool:
        """Whether the new grading only repeats the old one, so that nothing is lost by replacing it."""
        before = self.record
        is_alike = before and (before.policy, before.teams, before.basis) == (after.policy, after.teams, after.basis)
        same, *_ = filecmp.cmpfiles(self.path, draft, old, shallow=False)
        return bool(is_alike) and {*old} <= {*same, *TIMED}


def hiding_as_much(scoring: Scoring, last: Record, *, is_other_run: bool) -> Scoring:
    """Hides all that the last grading hid. A run from elsewhere may predate the policy or label that hid it."""
    kept, policy = last.policy, hiding_as(scoring.policy, last.policy)
    if is_other_run and kept:
        contents = {*last.withheld.values()} - {None}
        shown = (test for test in scoring.tests if not test.is_withheld)
        since = [test.id for test in shown if test.id in last.withheld or test.hash in contents]
        policy = policy.hiding(kept.anonymise, kept.withhold, list(dict.fromkeys([*kept.withheld, *since])))
    terms = replace(scoring.terms, policy=policy)
    return scoring if terms.kept(os.curdir) == scoring.terms.kept(os.curdir) else Scoring(scoring.run, terms)
