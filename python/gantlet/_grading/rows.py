"""A team's row of `grades.csv`, as a value and as text."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from .._core import Marks
from .._util import figures
from .._util.text import count
from ..course.layout import for_team
from .scoring import Scoring


@dataclass(frozen=True)
class Grade:
    """One team's row of `grades.csv`, rounded as it is there. A part that the class does not have is None."""

    team: str
    defence: float
    offence: float
    coherence: float
    points: float
    competitive: float | None
    solution_tests: float | None
    perf: float | None
    late_hours: float
    mark: float
    """From 0 to 100, after lateness and overrides."""
    notes: str
    parts: Mapping[str, float] = field(default_factory=dict, repr=False, hash=False)
    """Its share of each part that the class has, by the part's name, such as `faults_caught`."""
    sections: Mapping[str, float] = field(default_factory=dict, repr=False, hash=False)
    """Its points in each section, and in each part that is marked by hand."""
    slip_days: int | None = field(default=None, repr=False)
    """How many it used here. None if the policy gives none."""
    slip_days_left: int | None = field(default=None, repr=False)


STANDING = ["defence", "offence", "coherence", "points"]
# These have a column even in a tournament that lacks them.
USUAL_PARTS = ["competitive", "solution_tests", "perf"]


def added_parts(scoring: Scoring) -> list[str]:
    """The parts and sections that have a column only where the class has them."""
    usual = () if scoring.is_only_course else (*STANDING, *USUAL_PARTS)
    return [*(part for part in scoring.parts if part not in usual), *(section.name for section in scoring.sections)]


def header(scoring: Scoring) -> list[str]:
    usual = [] if scoring.is_only_course else [*STANDING, *USUAL_PARTS]
    slip_days = [] if scoring.policy.slip_days is None else ["slip_days", "slip_days_left"]
    return ["team", *usual, *added_parts(scoring), "late_hours", *slip_days, "mark", "notes"]


def table(scoring: Scoring) -> list[list[str]]:
    """All of `grades.csv`."""
    return [header(scoring), *(cells(scoring, team) for team in scoring.listed)]


def grade_of(scoring: Scoring, team: str) -> Grade:
    marks = scoring.marks[team]
    texts, days = figures_of(scoring, marks), marks.slip_days
    usual = {
        name: float(texts[name]) if name in texts else None for name in (*STANDING, *USUAL_PARTS, "late_hours", "mark")
    }
    return Grade(
        team,
        **usual,  # type: ignore[arg-type]
        notes=notes_of(scoring, marks),
        parts={part: float(figures.share(marks.shares[part])) for part in scoring.parts},
        sections={section.name: float(texts[section.name]) for section in scoring.sections},
        slip_days=days.used if days else None,
        slip_days_left=days.left if days else None,
    )


def cells(scoring: Scoring, team: str) -> list[str]:
    """A team's row, as text. One whose submission is not settled has no figures."""
    if team in scoring.figures:
        texts, notes = figures_of(scoring, scoring.figures[team]), notes_of(scoring, scoring.figures[team])
    else:
        submission = scoring.submissions[team]
        texts, notes = {}, f"no mark yet, as it is {submission.status}: {submission.reason}"
    return [team, *(texts.get(name, "") for name in header(scoring)[1:-1]), notes]


def figures_of(scoring: Scoring, marks: Marks) -> dict[str, str]:
    """The figures that the team has, by column. A section's is in points, and a part's is a share."""
    shares, earned, standing, days = marks.shares, marks.earned, marks.standing, marks.slip_days
    texts = {part: figures.share(shares[part]) for part in scoring.parts}
    texts |= {name: figures.plain(getattr(standing, name)) for name in STANDING}
    texts |= {
        one.name: figures.plain(earned[one.name], 4, one.points) for one in scoring.sections if one.name in earned
    }
    texts |= {"slip_days": str(days.used), "slip_days_left": str(days.left)} if days else {}
    texts |= {} if marks.lacks else {"mark": figures.mark(marks.mark)}
    return texts | {"late_hours": figures.plain(marks.late_hours)}


def notes_of(scoring: Scoring, marks: Marks) -> str:
    unjudged = marks.tally.unjudged
    notes = [f"no mark yet, as {scoring.why_unmarked(marks.team)}"] if marks.lacks else []
    notes += remarks(scoring, marks)
    notes += [f"out of the tournament: {marks.forfeit}"] * (marks.forfeit is not None and "competitive" in marks.shares)
    notes += [change.why for change in marks.changes]
    notes += [f"{count(unjudged, 'missing verdict')} taken as failed"] * bool(unjudged)
    notes += [f"forced, though {one.message}" for one in scoring.run_problems]
    return "; ".join(dict.fromkeys(notes))


def remarks(scoring: Scoring, marks: Marks) -> Iterator[str]:
    """What the figures do not show: why a team passes nothing, and how far chance could move its mark."""
    tally, submission = marks.tally, scoring.submissions.get(marks.team)
    if submission and submission.status != "ready":
        yield for_team(submission)
    elif tally.total and tally.timeouts == tally.total:
        yield "every test timed out"
    elif 2 * tally.timeouts > tally.total:
        yield f"{tally.timeouts} of {tally.total} tests timed out"
    elif tally.total and not tally.passed:
        jobs, _ = scoring.failures(marks.place, tally.total if scoring.is_course else 1, withheld=True)
        first = next(map(scoring.result, jobs), None)
        if first and first.cause == "not-started":
            yield "it has no program that can be run"
        elif not any(scoring.result(job).score for job in jobs):
            yield "it passes no test"
    if tally.unsteady:
        yield f"it is unsteady on {count(tally.unsteady, 'test')}"
    if marks.range and not marks.lacks and (ends := [figures.mark(end) for end in marks.range])[0] != ends[1]:
        yield f"by chance, the mark could be from {ends[0]} to {ends[1]}"


def filled_table(scoring: Scoring) -> list[list[str]]:
    """The header and the rows, without the columns that say nothing."""
    names, *rows = table(scoring)
    wanted = {"mark", *added_parts(scoring)}
    kept = [at for at, name in enumerate(names) if name in wanted or any(row[at] not in ("", "0") for row in rows)]
    return [[row[at] for at in sorted({0, *kept})] for row in [names, *rows]]
