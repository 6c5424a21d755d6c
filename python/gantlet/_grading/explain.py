"""A mark, traced to its arithmetic and its tests."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import lru_cache

from .._core import Marks, Package, Tally
from .._util.figures import FULL_MARK, exactly, mark, plain
from .._util.text import count, safe
from .._views.document import Block, Document, Part, Table, laid
from .._views.order import naturally
from .overview import kind_of
from .scoring import Scoring
from .times import deadline_part

MOST_LISTED = 100
FAULTS = "The faulty builds, as this team's tests do on them"
PACKAGES = "Each package, as this team does on it"
UNSTEADY = "Passed only some of the time; the first run counts"


def explanation(scoring: Scoring, team: str, most: int = MOST_LISTED) -> str:
    marks = scoring.marks_of(team)
    own = [test for test in scoring.excluded if test.package == team]
    excluded = own + [test for test in scoring.excluded if test.package != team]
    reasons = capped([f"  {test.id}: {test.excluded}" for test in excluded[:most]], len(excluded))
    parts = [
        *working(scoring, marks, most),
        Part("Failures that count", laid(failures(scoring, marks, most))),
        Part(UNSTEADY, laid(unsteady(scoring, marks, most))),
        Part("Tests that count for nobody", laid(reasons)),
        provenance(scoring, team),
    ]
    return Document(
        team, f"{mark(marks.mark)} out of {FULL_MARK}, under the policy {scoring.policy.name}", parts
    ).text()


def working(scoring: Scoring, marks: Marks, most: int = MOST_LISTED) -> list[Part]:
    """Each figure that the mark is made from, with nothing hidden. `explain` and the class's report both show it."""
    is_plain = scoring.is_only_course and bool(scoring.sections)
    comments = (f"  {part}: {line}" for part, text in marks.comments.items() for line in text.split("\n"))
    return [
        Part("Forced, though", laid((f"  {one.message}" for one in scoring.run_problems), is_message=True)),
        *arithmetic(scoring, marks, best=scoring.best.team),
        deadline_part(scoring.submissions.get(marks.team)),
        Part("Comments", laid(comments)),
        Part(PACKAGES, [] if is_plain else packages(scoring, marks, lambda one: one.name)),
        Part("This team's package, as each rival does on it", rivals(scoring, marks)),
        Part(FAULTS, faults(scoring, marks, names_missed=True)),
        Part("Each timed program; `perf` is the mean share", timed(scoring, marks.team, most)),
    ]


def capped(lines: list[str], total: int, shown: int | None = None) -> list[str]:
    rest = total - (len(lines) if shown is None else shown)
    return [*lines, f"  and {rest} more"] if rest else lines


def arithmetic(scoring: Scoring, marks: Marks, best: str | None = None) -> list[Part]:
    """`best` names the best team, where that may be told."""
    rows = Table([], [*mark_rows(scoring, marks)], names="part")
    return [Part("The mark", [rows]), Part("The tournament", standing(scoring, marks, best))]


def mark_rows(scoring: Scoring, marks: Marks) -> Iterator[tuple[str, str]]:
    def replaced(part: str) -> str:
        changes = [f", in place of {exactly(one.before, 1)}: {one.why}" for one in marks.changes if one.part == part]
        return "".join(reversed(changes))

    weights, shares, earned, sections = scoring.weights, marks.shares, marks.earned, scoring.sections
    parts = sorted((part for part in weights if part in scoring.parts), key=lambda part: -weights[part])
    if sections:
        kinds = {section.name: kind_of(section) for section in sections} | dict.fromkeys(parts, "")
        for name, kind in kinds.items():
            points = f"{exactly(earned[name])} of {plain(weights[name])}" + f" ({kind})" * bool(kind)
            yield safe(name), f"{points}, for a share of {exactly(shares[name], 1)}{replaced(name)}"
        terms = [exactly(sum(earned.values(), Fraction()))]
    else:
        yield from ((part, exactly(shares[part], 1) + replaced(part)) for part in parts)
        terms = [f"{plain(weights[part])} x {part}" for part in parts]
    total, weighted = plain(scoring.core.available), exactly(marks.weighted, FULL_MARK)
    if sections:
        yield "in all", f"{FULL_MARK} x {terms[0]} / {total} = {weighted}"
    else:
        yield "weighted", f"{FULL_MARK} x ({' + '.join(terms)}) / {total} = {weighted}"
    if days := marks.slip_days:
        late = f" for {plain(marks.late_hours)} h late" * bool(days.used)
        yield "slip days", f"{days.used} used{late}, and {days.left} of {days.allowed} left"
    for change in marks.changes:
        if change.part is None:
            yield "changed", f"to {exactly(change.after, FULL_MARK)}: {change.why}"
    yield "mark", mark(marks.mark)
    if marks.range:
        yield "by chance", f"it could be from {mark(marks.range[0])} to {mark(marks.range[1])}"
    if marks.tally.unjudged:
        yield "note", f"{count(marks.tally.unjudged, 'missing verdict')} taken as failed"


def standing(scoring: Scoring, marks: Marks, best: str | None) -> list[Block]:
    if "competitive" not in marks.shares:
        return []
    if marks.forfeit is not None:
        return laid([f"  This team is out of it: {marks.forfeit}"], is_message=True)
    defence, offence = plain(scoring.policy.defence_points), plain(scoring.policy.offence_points)
    earned = marks.standing
    own = own_package(scoring, marks)
    has_tests = own is not None and scoring.core.rate(marks.place, own) is not None
    coherence = "it passes all of its own tests" if earned.is_coherent else "it does not pass all of its own tests"
    of_best = f"{exactly(scoring.best.standing.points)}, the best team's{f' ({best})' if best else ''}"
    rows = [
        ("defence", exactly(earned.defence), f"{defence} x the sum of its shares of rivals' packages"),
        ("offence", exactly(earned.offence), f"{offence} x the sum of the shares that rivals fail of its own"),
        ("coherence", exactly(earned.coherence), coherence if has_tests else "none of its own tests counts"),
        ("points", exactly(earned.points), "defence + offence + coherence"),
        ("competitive", exactly(earned.competitive, 1), f"points over {of_best}"),
    ]
    return [Table([], rows, names="other")]


def own_package(scoring: Scoring, marks: Marks) -> int | None:
    return next((at for at, package in enumerate(scoring.packages) if package.owner == marks.place), None)


def toolchain_names(scoring: Scoring) -> list[str]:
    return [safe(name) or "no toolchain" for name in scoring.toolchains]


def passed(tallies: Iterable[Tally]) -> list[str]:
    return [f"{tally.passed}/{tally.total}" if tally.total else "-" for tally in tallies]


@lru_cache(maxsize=4096)
def share_text(numerator: int, denominator: int) -> str:
    """A class has a share for each pair of teams, but few of them differ."""
    return exactly(Fraction(numerator, denominator), 1)


def by_name(rows: list[list[str]]) -> list[list[str]]:
    return sorted(rows, key=lambda row: (naturally(row[0]), row))


def packages(scoring: Scoring, marks: Marks, name_of: Callable[[Package], str]) -> list[Block]:
    rows = []
    for package, tallies, rate in zip(
        scoring.packages, scoring.tallies(marks.place), scoring.core.rates(marks.place), strict=True
    ):
        if rate is None:
            continue
        uses = ["its sections" if scoring.sections else "solution_tests"] * package.is_solutions
        if scoring.competes[marks.place] and package.owner is not None and scoring.competes[package.owner]:
            uses.append("coherence" if package.owner == marks.place else "defence")
        remarks = [f"padded with {count(package.padding, 'trivial test')}"] * bool(package.padding)
        remarks += ["weighted by points"] * (package.name in scoring.unevenly_weighted)
        share = share_text(rate.numerator, rate.denominator)
        rows.append([safe(name_of(package)), *passed(tallies), share, ", ".join((uses or ["nothing"]) + remarks)])
    return [Table(["package", *toolchain_names(scoring), "share", "counts for"], by_name(rows), names="package")]


def rivals(scoring: Scoring, marks: Marks) -> list[Block]:
    own, rows = own_package(scoring, marks), []
    if own is None or not scoring.competes[marks.place]:
        return []
    for rival, name in enumerate(scoring.teams):
        if rival != marks.place and scoring.competes[rival] and (rate := scoring.core.rate(rival, own)) is not None:
            share = share_text(rate.denominator - rate.numerator, rate.denominator)
            rows.append([safe(name), *passed(scoring.tallies(rival)[own]), share])
    return [Table(["rival", *toolchain_names(scoring), "share failed"], by_name(rows), names="team")] if rows else []


def faults(scoring: Scoring, marks: Marks, *, names_missed: bool = False) -> list[Block]:
    """The name of a build that a team missed could give its bug away."""
    if not (catches := marks.catches):
        return []
    rows = [
        [safe(scoring.teams[build]), "missed" if test is None else f"caught by {safe(scoring.tests[test].id)}"]
        for build, test in zip(scoring.faulty, catches, strict=True)
        if names_missed or test is not None
    ]
    missed = catches.count(None)
    return [
        *laid([f"  {len(catches) - missed} of {len(catches)} caught, and {missed} missed"], is_message=True),
        *[Table([], rows, names="team")] * bool(rows),
    ]


def timed(scoring: Scoring, team: str, most: int) -> list[Block]:
    def milliseconds(time: float | None) -> str:
        return "wrong" if time is None else f"{time:.2f} ms"

    rows = []
    for program in scoring.timed[:most]:
        name = safe(f"{program.id} ({program.toolchain})")
        if (share := program.shares.get(team)) is not None:
            time, fastest = program.times.get(team), min(program.times.values(), default=None)
            rows.append([name, milliseconds(time), milliseconds(fastest), plain(Fraction(share), 4, 1)])
        else:
            rows.append([name, "-", "-", program.excluded or "not timed"])
    table = Table(["program", "its time", "fastest", "share"], rows, names="other")
    return [table, *laid(capped([], len(scoring.timed), len(rows)), is_message=True)] if rows else []


def failures(scoring: Scoring, marks: Marks, most: int) -> list[str]:
    jobs, total = scoring.failures(marks.place, most, withheld=True)
    lines = []
    for job in sorted(jobs, key=lambda job: (job.test, job.toolchain)):
        result, test = scoring.result(job), scoring.tests[job.test]
        facts = [f"in {test.section}"] * bool(test.section)
        facts += [scoring.toolchains[job.toolchain]] * (test.has_toolchain and len(scoring.named_toolchains) > 1)
        facts += [f"a score of {result.score:g}"] if result.score else []
        facts += [f"{test.points:g} points"] * (test.points != 1) + [
            f"hash {test.hash[:8]}" if test.hash else "no hash"
        ]
        lines.append(f"  {result.marker} {test.id} ({', '.join(facts)}): {result.reason}")
    return capped(lines, total)


def unsteady(scoring: Scoring, marks: Marks, most: int) -> list[str]:
    jobs = scoring.core.unsteady(marks.place)
    lines = [f"  {scoring.tests[one.job.test].id}: passed {one.passes} of {one.runs} runs" for one in jobs[:most]]
    return capped(lines, len(jobs))


def provenance(scoring: Scoring, team: str) -> Part:
    header = scoring.header
    rows = [("made by", f"gantlet {header['version']}"), ("results", str(scoring.run.stats))]
    rows += [("runs again", f"{samples}, to notice chance")] if (samples := scoring.run._record.samples) else []
    made = header.get("provenance") or {}
    if header["config"]:
        rows.append(("config", f"{header['config']}, hash {made.get('config') or 'unknown'}"))
    for name, rule in made.get("rules", {}).items():
        rows.append((name, rule if isinstance(rule, str) else json.dumps(rule)))
    sandbox = header.get("sandbox") or {"mode": "off", "gaps": []}
    rows.append(("sandbox", sandbox["mode"] + f", without {', '.join(sandbox['gaps'])}" * bool(sandbox["gaps"])))
    for role, name in ("executable", team), ("solution", header.get("solution")):
        if hashes := made.get("executables", {}).get(name):
            rows.append((role, f"{name}, hash {hashes['program']}" if hashes["program"] else f"{name}, missing"))
            rows += [("its runtime", f"hash {hashes['runtime']}")] * bool(hashes["runtime"])
            rows += [("its input", f"hash {one}" if one else "missing") for one in hashes["inputs"]]
    rows += [("all tests", f"hash {made['jobs']}")] if made else []
    return Part("The run", [Table([], rows, names="other")])
