"""What `tournament`, `grade`, `merge` and `explain` share."""

from __future__ import annotations

import os
import re
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator

from .._grading.folder import Saved
from .._grading.moves import heading
from .._grading.overview import hardest_table, section_table
from .._grading.people import listed_names, names_of
from .._grading.rows import filled_table
from .._grading.scoring import Scoring
from .._grading.terms import GradeOptions
from .._util.figures import columns
from .._util.text import count, first_few, from_here, safe
from ..course.submissions import Class
from .arguments import Parser

MOST_EXCLUDED, MOST_UNMARKED, NAMES_WIDTH = 10, 30, 40


def add_grading(parser: Parser, title: str = "Grading", *, with_feedback: bool = True) -> None:
    add = parser.add_argument_group(title).add_argument
    add(
        "--policy",
        metavar="FILE",
        help="the file of rules that turn results into marks, or one of the built-in policies `default` and"
        " `dragon-runner` (default: the one that you last gave for this folder, or else the config's)",
    )
    add(
        "--force",
        action="store_true",
        help="give marks even if the run is incomplete or has problems, and say so in each team's notes",
    )
    parser.set_defaults(anonymise=False, withhold=False)
    if with_feedback:
        about = "in feedback, hide which team wrote each test, even if the policy turns that off"
        add("--anonymise", "--anonymize", action="store_true", help=about)
        about = "in feedback, say how many of the instructor's tests failed, but do not show them"
        add("--withhold", action="store_true", help=about)


def grade_options(arguments: Namespace) -> GradeOptions:
    return GradeOptions(arguments.policy, arguments.force, arguments.anonymise, arguments.withhold)


def escaped_for_ci(lines: Iterable[str]) -> Iterator[str]:
    """Escapes GitHub Actions commands, since a team could give itself or a test such a name."""
    return (re.sub(r"(?m)(^\s*:)(?=:)|(##)(?=\[)", r"\g<0>\\", line) + "\n" for line in lines)


def print_notices(scoring: Scoring) -> None:
    sys.stdout.flush()
    forced = [f"warning: forced, though {one.message}" for one in scoring.run_problems if scoring.is_forced]
    sys.stderr.writelines(escaped_for_ci(f"{notice}\n" for notice in [*scoring.warnings, *forced, *scoring.obstacles]))


def marks_lines(scoring: Scoring) -> list[str]:
    """The table of marks, with the students' names if the roster has any."""
    table = filled_table(scoring)
    right = [at for at, name in enumerate(table[0]) if name not in ("team", "notes")]
    names = [listed_names(row[0], names_of(row[0], scoring.submissions)) for row in table[1:]]
    if any(names):
        names = [name if len(name) <= NAMES_WIDTH else f"{name[: NAMES_WIDTH - 3]}..." for name in names]
        table = [[row[0], name, *row[1:]] for row, name in zip(table, ["name", *names], strict=True)]
        right = [at + 1 for at in right]
    return columns(([*map(safe, row)] for row in table), right)


def summary(scoring: Scoring, saved: Saved) -> Iterator[str]:
    if not scoring.obstacles:
        yield f"Grades, under the policy {safe(scoring.policy.name)}"
        yield from marks_lines(scoring)
        yield ""
        for rows, right in (section_table(scoring), range(1, 5)), (hardest_table(scoring), [2]):
            yield from [*columns(rows, right), ""] if rows else ()
    # A shard lacks some of the solution's verdicts, so it seems to exclude tests that the merged run will count.
    is_shard = any(one.code == "partial-shard" for one in scoring.obstacles)
    if not is_shard and (excluded := scoring.excluded):
        yield f"{count(len(excluded), 'test')} excluded"
        yield from (safe(f"  {test.id}: {test.excluded}") for test in excluded[:MOST_EXCLUDED])
        if len(excluded) > MOST_EXCLUDED:
            yield f"  and {len(excluded) - MOST_EXCLUDED} more, in excluded.csv"
        yield ""
    if saved.moves:
        yield from (heading(saved.moves), *(safe(f"  {move}") for move in saved.moves), "")
    if scoring.waiting and not scoring.obstacles:
        yield safe(f"No mark until you resolve the problems with their submissions: {', '.join(scoring.waiting)}")
    for name, sheet in scoring.terms.sheets.items():
        if sheet.file in saved.sheets:
            what = "again, with the marks that the last grading read" if sheet.entries else f"for you to mark {name} in"
            yield safe(f"Wrote {from_here(sheet.file)} {what}")
        if teams := [team for team, lacks in scoring.unmarked.items() if name in lacks and not scoring.obstacles]:
            yield safe(f"No mark until they have points in {from_here(sheet.file)}: {first_few(teams, MOST_UNMARKED)}")
    names = "No grades. Wrote report.html" if scoring.obstacles else "Wrote grades.csv, report.html and feedback"
    yield f"{names} in {safe(str(saved.folder))}"
    if saved.earlier:
        yield f"The previous grading is now in {safe(str(saved.earlier))}"
    if saved.gradebook:
        yield str(saved.gradebook)


def table_lines(prepared: Class) -> list[str]:
    """A row for each team, and then the submissions that match nobody."""
    rows = [["team", "status", "commit", "late", "tests", ""]]
    for one in prepared.submissions:
        log = os.path.join(prepared.folder, "logs", f"{one.team}.log")
        see = f"see {from_here(log)}" if one.status != "ready" and os.path.exists(log) else ""
        late = f"{one.late_hours:g} h" if one.late_hours else ""
        remarks = "; ".join(filter(None, [one.reason, see, one.notes]))
        rows.append([safe(one.team), one.status, one.commit[:8], late, str(one.tests or ""), safe(remarks)])
    used = [column for column in zip(*rows, strict=True) if any(column[1:])]
    lines = columns(zip(*used, strict=True), indent="")
    lines += [f"\nNobody on the roster matches: {safe(', '.join(prepared.unclaimed))}"] if prepared.unclaimed else []
    return lines
