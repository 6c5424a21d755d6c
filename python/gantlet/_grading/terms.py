"""What a run is marked under: whatever the caller asks for, and for the rest, whatever the last grading had."""

from __future__ import annotations

import os
import re
import shlex
from dataclasses import dataclass, field, replace
from pathlib import Path

from .. import _core
from .._api.project import Project
from .._api.run import Run
from .._engine.marking import Policy, load_policy
from .._util.errors import ConfigError, problem, warning
from .._util.files import StrPath
from .._util.tables import read_table
from .._util.text import from_here
from .by_hand import MarkSheet, read_sheet
from .prepared import Prepared, configs_of, table_of
from .record import RECORD, Assignment, KeptPolicy, Record, found_from, seen_from
from .slip_days import Earlier, read_earlier

PERF_RUN = "perf-run.jsonl"


@dataclass(frozen=True)
class GradeOptions:
    policy: Policy = None
    force: bool = False
    anonymise: bool = False
    withhold: bool = False


@dataclass(frozen=True)
class Terms:
    policy: _core.Policy
    prepared: Prepared = field(default_factory=Prepared)
    force: bool = False
    late_hours: dict[str, float] = field(default_factory=dict)
    """The hours that the policy's `late.file` gives."""
    file: str | None = None
    """The policy's file."""
    is_given: bool = False
    warnings: tuple[_core.Problem, ...] = ()
    config: Project | None = None
    """The assignment's config, if it was read again."""
    sheets: dict[str, MarkSheet] = field(default_factory=dict)
    """For each part that is marked by hand."""
    earlier: list[Earlier] = field(default_factory=list)

    def kept(self, folder: StrPath) -> KeptPolicy:
        policy, file = self.policy, self.file and seen_from(folder, self.file)
        hiding = policy.anonymise, policy.withholds_solution_tests, policy.withheld
        return KeptPolicy(
            *(policy.name, policy.text, file, self.is_given, *hiding, self.late_hours),
            sheets={name: sheet.kept(folder) for name, sheet in self.sheets.items()},
            earlier=[one.kept(folder) for one in self.earlier],
        )


def restored(kept: KeptPolicy, folder: Path) -> _core.Policy:
    policy = kept.policy()
    return policy.timed_in(folder / PERF_RUN) if (folder / PERF_RUN).exists() else policy


def choose(
    asked: GradeOptions,
    prepared: Prepared,
    last: tuple[Record, Path] | None,
    *,
    class_table: str | None,
    config: Project | None = None,
    is_saved: bool = False,
) -> Terms:
    """`last` is the last grading, with its folder. A run that `is_saved` keeps a policy that was named for it."""
    record, folder = last or (None, None)
    kept, own = record.policy if record else None, config._core.policy() if config else None
    if asked.policy is None and kept and not kept.is_known and not own:
        message = f"{folder} does not record which policy made its marks, and the default policy gives different ones"
        raise problem("other-policy", message, "give the `--policy` that made them, or `--policy default`")
    if asked.policy is None and kept and kept.is_given and config and own and folder and not is_saved:
        raise two_policies(kept, folder, config, own)
    sheets, earlier = kept_inputs(kept, folder) if kept and folder else ({}, [])
    if asked.policy is None and kept and kept.is_known and folder and (kept.is_given or not config):
        policy, hours, is_given = restored(kept, folder), kept.late_hours, kept.is_given
        file = kept.file and found_from(folder, kept.file)
        warnings = edits(kept, file) if is_given else ()
        # The policy stands as it was, but a new grading still reads what has been marked or spent since.
        is_read, files, folders = bool(config), {n: one.file for n, one in sheets.items()}, [e.folder for e in earlier]
    else:
        policy, warnings = load_policy(own if asked.policy is None else asked.policy), ()
        is_given = asked.policy is not None and not (own and own.text == policy.text)
        file = policy.name if is_given and policy.text is not None and os.path.isfile(policy.name) else None
        # Use the run's own copy of the class's table, since the file may be the next assignment's by now.
        is_own_table = prepared.submissions and is_same(policy.late_file, class_table)
        hours = late_hours(policy.late_file) if policy.late_file and not is_own_table else {}
        is_read, files, folders = (
            True,
            {part.name: os.path.abspath(part.file) for part in policy.manual},
            policy.earlier,
        )
    if is_read:
        sheets = {part.name: read_sheet(part, files[part.name], sheets.get(part.name)) for part in policy.manual}
        this = Assignment.of(os.curdir, next(iter(prepared.configs), None), [], [], prepared.settings)
        earlier = read_earlier(folders, this, folder)
    policy = hiding_as(policy, kept).hiding(asked.anonymise, asked.withhold, [])
    return Terms(policy, prepared, asked.force, hours, file, is_given, warnings, config, sheets, earlier)


def kept_inputs(kept: KeptPolicy, folder: Path) -> tuple[dict[str, MarkSheet], list[Earlier]]:
    try:
        sheets = {name: MarkSheet.restored(data, folder) for name, data in kept.sheets.items()}
        return sheets, [Earlier.restored(data, folder) for data in kept.earlier]
    except (LookupError, TypeError, AttributeError) as error:
        raise problem("bad-grading", f"{folder / RECORD} is damaged: {error!r}", "restore it from a copy") from None


def with_policy(terms: Terms, asked: GradeOptions, run: Run) -> Terms:
    """The same run's terms under another policy. What was hidden stays hidden."""
    fresh = choose(asked, terms.prepared, None, class_table=table_of(run))
    return replace(fresh, policy=hiding_as(fresh.policy, terms.kept(os.curdir)), config=terms.config)


def hiding_as(policy: _core.Policy, kept: KeptPolicy | None) -> _core.Policy:
    """Feedback that was sent cannot be taken back, so what the last grading hid stays hidden.

    A new `withhold` replaces the last policy's. What an option hid stays hidden until a policy says `false`.
    """
    if kept is None:
        return policy
    is_unchanged = (kept.name, kept.text) == (policy.name, policy.text)
    if is_unchanged or not policy.states_withholding:
        return policy.hiding(is_unchanged and kept.anonymise, kept.withhold, kept.withheld)
    last = kept.policy()
    if shows_all(policy) and not shows_all(last):
        return policy
    others = [tests for tests in kept.withheld if tests not in last.withheld]
    return policy.hiding(False, kept.withhold and not last.withholds_solution_tests, others)


def shows_all(policy: _core.Policy) -> bool:
    return policy.states_withholding and not (policy.withholds_solution_tests or policy.withheld)


def two_policies(kept: KeptPolicy, folder: Path, config: Project, own: _core.Policy) -> ConfigError:
    def option(path: str) -> str:
        return f"`--policy {shlex.quote(from_here(path))}`"

    holder = next((file for file in configs_of(config) if os.path.basename(file) == own.name), own.name)
    file = kept.file and found_from(folder, kept.file)
    if kept.text is None or (file and os.path.isfile(file)):
        which, keep = f"the policy {kept.name}", f"give {option(file) if file else f'`--policy {kept.name}`'}"
    else:
        which, keep = "a policy that is in no file", f"first copy its keys from {folder / RECORD} into the config's"
    message = f"the marks in {folder} were made under {which}, but the config has one of its own"
    return problem("other-policy", message, f"for the config's, give {option(holder)}; to keep the other, {keep}")


def edits(kept: KeptPolicy, file: str | None) -> tuple[_core.Problem, ...]:
    try:
        if not file or not os.path.exists(file) or load_policy(file).text == kept.text:
            return ()
    except ConfigError:
        pass  # It was sound at the last grading, so it has been edited.
    name = from_here(file or "")
    message = f"{name} has been edited since the last grading, and these marks follow it as it was then"
    return (warning("stale-policy", message, f"to apply the edit, give `--policy {name}`"),)


def is_same(path: StrPath | None, other: StrPath | None) -> bool:
    return bool(path and other) and os.path.realpath(path or "") == os.path.realpath(other or "")


def late_hours(path: str) -> dict[str, float]:
    table = read_table(path, "the table of late hours", ["team", "late_hours"])
    team, late = table.require("team"), table.require("late_hours")
    hours: dict[str, float] = {}
    has_commas = any("," in row[late] for row in table.rows)
    for row in table.rows:
        typed = row[late] or "0"
        if has_commas and re.fullmatch(r"[1-9][0-9]{0,2}\.[0-9]{3}", typed):
            fix = "other rows have a decimal comma, so write one here too, or leave out the dot"
            raise table.problem(row, f"the dot in `{typed}` could separate thousands", fix)
        # A comma before exactly three digits is refused, since it could separate thousands.
        if not re.fullmatch(r"([0-9]{1,9}(\.[0-9]*|,(?![0-9]{3}$)[0-9]+)?|\.[0-9]+)([eE][-+]?0*[0-9])?", typed):
            raise table.problem(
                row, f"`{typed}` is not a number of hours", "write a number that is 0 or more, such as 2.5"
            )
        amount = float(typed.replace(",", "."))
        if hours.setdefault(row[team], amount) != amount:
            raise table.problem(row, f"`{row[team]}` has other hours on an earlier line", "keep one row for the team")
    return hours
