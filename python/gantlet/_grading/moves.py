"""Which marks differ from the last grading's, and why."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from hashlib import sha256
from pathlib import Path

from .._util import figures
from .._util.errors import ConfigError
from .._util.text import count, first_few
from .people import ids_of
from .record import Assignment, Record, TeamRecord
from .scoring import Scoring
from .terms import kept_inputs, restored
from .times import shown_time

BASIS = {
    "tests": "the solution's tests changed",
    "solution": "the solution changed",
    "rules": "the limits or the error rule changed",
    "sections": "the sections or their points changed",
}
MOST_RIVALS = 5


@dataclass(frozen=True)
class Move:
    """A mark or a deadline that is not what the last grading gave."""

    team: str
    before: float | None
    """None if it had no mark."""
    after: float | None
    cause: str

    def __str__(self) -> str:
        before, after = ("no mark" if mark is None else f"{mark:g}" for mark in (self.before, self.after))
        change = f"still has {after}" if self.before == self.after else f"from {before} to {after}"
        return f"{self.team} {change}: {self.cause}"


def heading(moved: Sequence[Move]) -> str:
    marks = sum(move.before != move.after for move in moved)
    others = count(len(moved) - marks, "other deadline" if marks else "deadline")
    return " and ".join([count(marks, "mark")] * bool(marks) + [others] * (len(moved) > marks)) + " changed"


def digest(value: object) -> str:
    return sha256(json.dumps(value).encode()).hexdigest()[:32]


def assignment_of(scoring: Scoring, folder: Path) -> Assignment:
    prepared = scoring.terms.prepared
    teams = [scoring.teams[place] for place in scoring.students]
    own = f"{scoring.header.get('solution')}/"
    tests = [test.id for test in scoring.tests if f"{test.package}/" == own and test.has_toolchain]
    # As in `assignment_in`, which has only the config to go by.
    tests = [test for test in tests if test.startswith(own)] or [own + test for test in tests]
    return Assignment.of(folder, next(iter(prepared.configs), scoring.run.config), teams, tests, prepared.settings)


def hashes(scoring: Scoring, name: str | None) -> tuple[object, object]:
    """The hashes of an executable, and of its package of tests."""
    made = scoring.header.get("provenance") or {}
    package = scoring.packages_by_name.get(name or "")
    tests = scoring.tests[package.first : package.end] if package else []
    return made.get("executables", {}).get(name), [(test.id, test.hash) for test in tests]


def basis_of(scoring: Scoring) -> dict[str, str]:
    solution, tests = hashes(scoring, scoring.header.get("solution"))
    rules = (scoring.header.get("provenance") or {}).get("rules")
    faulty = [(name, hashes(scoring, name)[0]) for name in scoring.header.get("faulty", [])]
    basis = {"tests": digest(tests), "solution": digest(solution), "rules": digest(rules)}
    if sections := scoring.header.get("sections"):
        basis["sections"] = digest(sections)
    return basis | ({"faulty": digest(faulty)} if faulty else {})


def team_records(scoring: Scoring) -> dict[str, TeamRecord]:
    """Each team's record. Empty if there are no grades."""

    def record(team: str) -> TeamRecord:
        submission, marks = scoring.submissions.get(team), scoring.figures.get(team)
        status, work = submission.status if submission else None, digest(hashes(scoring, team))
        files = submission.files or None if submission else None
        ids = [] if scoring.policy.slip_days is None else ids_of(team, scoring.submissions)
        due = submission.deadline if submission else None
        if marks is None:
            return TeamRecord("", status=status, work=work, files=files, ids=ids, due=due)
        shares, late = {part: str(share) for part, share in marks.shares.items()}, figures.plain(marks.late_hours)
        mark, days = "" if marks.lacks else figures.mark(marks.mark), marks.slip_days.used if marks.slip_days else None
        return TeamRecord(mark, late, status, work, shares, scoring.competes[marks.place], files, ids, days, due)

    return {} if scoring.obstacles else {team: record(team) for team in scoring.listed}


def moves(before: Record, after: Record, scoring: Scoring, folder: Path) -> list[Move]:
    def mark(record: Record, team: str) -> float | None:
        try:
            return float(record.teams[team].mark.replace(",", "."))
        except (KeyError, ValueError):
            return None

    moved = [team for team in after.teams | before.teams if mark(before, team) != mark(after, team)]
    otherwise = under_last_policy(before, scoring, folder) if moved else None
    changed = [team for team in after.teams | before.teams if is_other_rival(before, after, team)]

    def causes(team: str) -> Iterator[str]:
        old, new = before.teams.get(team), after.teams.get(team)
        if old is None or new is None:
            yield "it is new to the class" if new else "it is no longer in the class"
            return
        if otherwise is None or otherwise.get(team) != new.mark:
            yield "the policy changed" if before.basis else "the policy may have changed"
        if otherwise is not None and otherwise.get(team) == old.mark:
            return
        yield from own_causes(old, new)
        yield from (
            words for key, words in BASIS.items() if before.basis and before.basis.get(key) != after.basis.get(key)
        )
        for section in scoring.sections if old.competes is not None and new.competes is not None else ():
            shares = old.shares.get(section.name), new.shares.get(section.name)
            if shares[0] != shares[1] and (section.is_manual or None not in shares):
                was, now = (figures.plain(Fraction(one) * section.points) if one else "blank" for one in shares)
                kind = "mark by hand for" if section.is_manual else "points in"
                yield f"its {kind} {section.name} went from {was} to {now}"
        differs = {part for part, share in old.shares.items() if new.shares.get(part) != share}
        if "competitive" in differs and old.competes and new.competes and (rivals := [*filter(team.__ne__, changed)]):
            yield f"its rivals changed: {first_few(rivals, MOST_RIVALS)}"
        if "faults_caught" in differs and before.basis.get("faulty") != after.basis.get("faulty"):
            yield "the faulty builds changed"
        if "perf" in differs:
            yield "its perf score changed"

    usual = (
        "its verdicts changed, with the toolchains, the machine or chance" if before.basis else "its verdicts changed"
    )
    found = []
    for team in after.teams | before.teams:
        said = [*deadline_change(before.teams.get(team), after.teams.get(team))]
        if team in moved:
            said += [*causes(team)] or [usual]
        if said:
            found.append(Move(team, mark(before, team), mark(after, team), "; ".join(said)))
    return found


def deadline_change(old: TeamRecord | None, new: TeamRecord | None) -> Iterator[str]:
    """It is told even if the mark stays, since an extension is easily lost with a new export of the roster."""
    if old and new and old.due is not None and new.due is not None and old.due != new.due:
        yield f"its deadline went from {shown_time(old.due) or 'none'} to {shown_time(new.due) or 'none'}"


def own_causes(old: TeamRecord, new: TeamRecord) -> Iterator[str]:
    has_same_files = old.files and old.files == new.files
    if old.status and old.status != new.status:
        yield f"its submission was {old.status}, and is now {new.status}"
    elif old.work and old.work != new.work and not has_same_files:
        yield "its submission changed"
    if has_same_files and old.work != new.work:
        yield "the same files were built or gathered in another way"
    if old.late_hours != new.late_hours and old.mark and new.mark:
        was, now = ("on time" if hours == "0" else f"{hours} h late" for hours in (old.late_hours, new.late_hours))
        yield f"it was {was}, and is now {now}"
    elif old.slip_days is not None and new.slip_days is not None and old.slip_days != new.slip_days:
        yield f"an earlier grading changed, so it uses {count(new.slip_days, 'slip day')} here, and not {old.slip_days}"


def is_other_rival(before: Record, after: Record, team: str) -> bool:
    old, new = before.teams.get(team), after.teams.get(team)
    return not old or not new or (old.work, old.competes) != (new.work, new.competes)


def under_last_policy(before: Record, scoring: Scoring, folder: Path) -> dict[str, str] | None:
    """The marks that the new run would have had without any change to the policy, if that can be told."""
    kept, policy = before.policy if before.policy and before.policy.is_known else None, scoring.policy
    if kept and (kept.text, kept.text or kept.name) != (policy.text, policy.text or policy.name):
        try:
            last = restored(kept, folder)
            last = last.timed_in(policy.perf_run) if policy.perf_run else last
            sheets, earlier = kept_inputs(kept, folder)
            terms = replace(scoring.terms, policy=last, sheets=sheets | scoring.terms.sheets)
            # Naming other gradings is a change to the policy, but a change in the same ones is not.
            is_same = [one.folder for one in earlier] == [one.folder for one in terms.earlier]
            scoring = Scoring(scoring.run, terms if is_same else replace(terms, earlier=earlier))
        except ConfigError:
            return None
    return {team: one.mark for team, one in team_records(scoring).items()} if kept and not scoring.obstacles else None
