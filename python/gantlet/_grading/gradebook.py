"""Which gradebook a grading fills in. An earlier option is reused until the config's own setting changes."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from .._api.project import Project
from .._core import hash_file
from .._util.errors import ConfigError, problem, warning
from .._util.figures import mark
from ..course.gradebook import Export, Gradebook, fill
from ..course.sheet import Sheet
from .record import Record, found_from, seen_from
from .scoring import Scoring
from .swap import Draft

KEYS, PATHS = [one.name for one in fields(Export)], ("gradebook", "roster")
GRADEBOOK = "filled-gradebook.csv"


@dataclass(frozen=True)
class Choice:
    export: Export | None = None
    given: list[str] = field(default_factory=list)
    """The keys that come from an option, now or earlier."""
    configured: dict[str, Any] = field(default_factory=dict)
    is_asked: bool = False
    """An option or the config names the gradebook now."""
    is_outdated: bool = False
    """It uses options that were given under another deadline, so they may be the last assignment's."""
    lacking: str = ""
    """The key without which the roster cannot be filled in as the gradebook."""


def choose_export(options: Mapping[str, Any], course: Project | None, last: tuple[Record, Path] | None) -> Choice:
    """Without `course`, the config is assumed not to have changed."""
    record, folder = last or (None, "")
    given = {key: os.fspath(value) if key in PATHS else value for key, value in options.items() if value is not None}
    kept = asdict(placed(record.export, lambda path: found_from(folder, path))) if record and record.export else {}
    then, named = (record.configured, record.given_export) if record else ({}, [])
    usual, now = kept, then
    if course:
        table = course._core.class_table
        usual = {key: getattr(table, key, None) for key in KEYS if key != "roster"}
        # Compare by content, so that a new download counts as a change and a moved file does not.
        now = usual | {"gradebook": usual["gradebook"] and hash_file(usual["gradebook"])}
        now["deadline"] = table.deadline if table else None
    named = [key for key in named if key in kept and key not in given and then.get(key) == now.get(key)]
    chosen = usual | {key: kept[key] for key in named} | given
    table = course._core.class_table if course else None
    if chosen.get("gradebook") is None and table and table.roster and (sheet := as_gradebook(table.roster)):
        if any(value is not None for value in chosen.values()):
            chosen["gradebook"] = table.roster
        elif not table.tests:
            try:
                sheet.maximum(sheet.column(None), None)
            except ConfigError:
                return Choice(lacking="`column`" if len(sheet.assignments) > 1 else "`out_of`")
            return Choice(Export(table.roster), configured=now)
    if chosen.get("gradebook") is None:
        for key in given or (key for key, value in usual.items() if value is not None):
            raise problem(
                "usage",
                f"`--{key.replace('_', '-')}` has no meaning without --gradebook",
                "give `--gradebook`, or `gradebook` under [class]",
            )
        return Choice()
    is_outdated = bool(named) and not given and then.get("deadline") != now.get("deadline")
    is_asked = bool(given) or bool(course and "gradebook" not in named)
    return Choice(Export(**chosen), sorted([*named, *given]), now, is_asked, is_outdated)


def as_gradebook(roster: str) -> Sheet | None:
    """None unless the roster is a gradebook's export."""
    try:
        sheet = Sheet(roster)
    except ConfigError:
        return None
    return sheet if sheet.assignments else None


def check_export(choice: Choice) -> None:
    """Reports a wrong gradebook or column before the class is built and run."""
    if choice.export and choice.is_asked and not choice.is_outdated:
        sheet = Sheet(choice.export.gradebook)
        sheet.maximum(sheet.column(choice.export.column), choice.export.out_of)


def fill_in(
    choice: Choice, scoring: Scoring, record: Record, folder: Path, draft: Draft, *, must: bool
) -> tuple[Record, Gradebook | None]:
    """Drafts the gradebook, and notes it in the record. Unless `must` is set, a failure is only a warning."""

    def skip(why: str, fix: str) -> tuple[Record, None]:
        message = f"the last grading's gradebook is not filled in again: {why}"
        scoring.warnings.append(warning("no-gradebook", message, fix))
        return record, None

    if choice.lacking:
        message = "the roster is a gradebook, but it does not show where the marks go or what they are out of"
        scoring.warnings.append(
            warning("no-gradebook", message, f"to have it filled in, put {choice.lacking} under [class]")
        )
    if choice.is_outdated:
        return skip("the deadline has changed, so it may be another assignment's", "give `--gradebook` and `--column`")
    record = with_choice(record, choice, folder)
    if choice.export is None or scoring.obstacles:
        return record, None
    marks = {team: None if one.lacks else Decimal(mark(one.mark)) for team, one in scoring.figures.items()}
    try:
        sheet = Sheet(choice.export.gradebook)
        before = record.written.get(sheet.table.names[sheet.column(choice.export.column)], {})
        filled, content = fill(choice.export, marks, scoring.submissions.values(), folder / GRADEBOOK, before)
    except ConfigError as error:
        if must and choice.is_asked:
            raise
        return skip(error.problems[0].message, "give `--gradebook` a new export")
    draft.write(GRADEBOOK, content)
    after = before | {one: sorted({*before.get(one, ()), score}) for one, score in filled.scores.items()}
    record = replace(record, written=record.written | {filled.column: after})
    return record, filled


def with_choice(record: Record, choice: Choice, folder: Path) -> Record:
    export = choice.export and placed(choice.export, lambda path: seen_from(folder, path))
    return replace(record, export=export, given_export=choice.given, configured=choice.configured)


def placed(export: Export, place: Callable[[str], str]) -> Export:
    return replace(export, gradebook=place(export.gradebook), roster=export.roster and place(export.roster))
