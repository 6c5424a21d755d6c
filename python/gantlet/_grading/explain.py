"""A mark, traced to its arithmetic and its tests."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction

from .._util.figures import FULL_MARK, columns, exactly, mark, plain
from .._util.text import count, safe
from .scoring import Marks, Package, Scoring

MOST_LISTED = 100


def explanation(scoring: Scoring, team: str, most: int = MOST_LISTED) -> str:
    marks = scoring.marks_of(team)
    own = [test for test in scoring.excluded if test.package == team]
    excluded = own + [test for test in scoring.excluded if test.package != team]
    return text_of(
        f"{team}: {mark(marks.mark)} out of {FULL_MARK}, under the policy {scoring.policy.name}",
        ("Forced, though", (f"  {one.message}" for one in scoring.doubts)),
        *arithmetic(scoring, marks, best=scoring.best.team),
        ("Each package, as this team does on it", packages(scoring, marks, lambda package: package.name)),
        ("This team's package, as each rival does on it", rivals(scoring, marks)),
        ("Each timed program; `perf` is the mean share", timed(scoring, team, most)),
        ("Failures that count", failures(scoring, marks, most)),
        ("Passed only some of the time; the first run counts", unsteady(scoring, marks, most)),
        ("Tests that count for nobody", capped([f"  {t.id}: {t.excluded}" for t in excluded[:most]], len(excluded))),
        ("The run", provenance(scoring, team)),
    )


def text_of(title: str, *sections: tuple[str, Iterable[str]]) -> str:
    """A section without lines is left out."""
    lines = [title]
    for heading, body in sections:
        if said := list(body):
            lines += ["", heading, *said]
    return "".join(f"{safe(line)}\n" for line in lines)


def capped(lines: list[str], total: int, shown: int | None = None) -> list[str]:
    rest = total - (len(lines) if shown is None else shown)
    return [*lines, f"  and {rest} more"] if rest else lines


def arithmetic(scoring: Scoring, marks: Marks, best: str | None = None) -> list[tuple[str, Iterable[str]]]:
    """`best` names the best team, where that may be told."""
    return [("The mark", columns(mark_rows(scoring, marks))), ("The tournament", standing(scoring, marks, best))]


def mark_rows(scoring: Scoring, marks: Marks) -> Iterator[tuple[str, str]]:
    terms = []
    for part, weight in sorted(scoring.weights.items(), key=lambda item: -item[1]):
        changes = [f", in place of {exactly(one.before, 1)}: {one.why}" for one in marks.changes if one.what == part]
        yield part, exactly(marks.shares[part], 1) + "".join(reversed(changes))
        terms.append(f"{plain(weight)} x {part}")
    total = plain(sum(scoring.weights.values(), Fraction()))
    yield "weighted", f"{FULL_MARK} x ({' + '.join(terms)}) / {total} = {exactly(marks.weighted, FULL_MARK)}"
    for change in marks.changes:
        if change.what == "mark":
            yield "changed", f"to {exactly(change.after, FULL_MARK)}: {change.why}"
    yield "mark", mark(marks.mark)
    if marks.range:
        yield "by chance", f"it could be from {mark(marks.range[0])} to {mark(marks.range[1])}"
    if marks.unjudged:
        yield "note", f"{count(marks.unjudged, 'missing verdict')} taken as failed"


def standing(scoring: Scoring, marks: Marks, best: str | None) -> list[str]:
    if "competitive" not in marks.shares:
        return []
    if marks.forfeit is not None:
        return [f"  This team is out of it: {marks.forfeit}"]
    each = {name: plain(points) for name, points in scoring.points.items()}
    own = own_package(scoring, marks)
    has_tests = own is not None and scoring.core.rates(marks.place)[own] is not None
    coherence = "it passes all of its own tests" if marks.is_coherent else "it does not pass all of its own tests"
    of_best = f"{exactly(scoring.best.points)}, the best team's{f' ({best})' if best else ''}"
    return columns(
        [
            ("defence", exactly(marks.defence), f"{each['defence']} x the sum of its shares of rivals' packages"),
            (
                "offence",
                exactly(marks.offence),
                f"{each['offence']} x the sum of the shares that rivals fail of its own",
            ),
            ("coherence", exactly(marks.coherence), coherence if has_tests else "none of its own tests counts"),
            ("points", exactly(marks.points), "defence + offence + coherence"),
            ("competitive", exactly(marks.competitive, 1), f"points over {of_best}"),
        ]
    )


def own_package(scoring: Scoring, marks: Marks) -> int | None:
    return next((at for at, package in enumerate(scoring.packages) if package.owner == marks.place), None)


def passed(counts: Iterable[tuple[int, int, int]]) -> list[str]:
    return [f"{passes}/{total}" if total else "-" for passes, total, _ in counts]


def packages(scoring: Scoring, marks: Marks, name_of: Callable[[Package], str]) -> list[str]:
    rows = []
    for package, counts, rate in zip(
        scoring.packages, scoring.counts(marks.place), scoring.rates(marks.place), strict=True
    ):
        if rate is None:
            continue
        uses = ["solution_tests"] * package.is_solutions
        if scoring.competes[marks.place] and package.owner is not None and scoring.competes[package.owner]:
            uses.append("coherence" if package.owner == marks.place else "defence")
        remarks = [f"padded with {count(package.padding, 'trivial test')}"] * bool(package.padding)
        remarks += ["weighted by points"] * (package.name in scoring.unevenly_weighted)
        rows.append(
            [safe(name_of(package)), *passed(counts), exactly(rate, 1), ", ".join((uses or ["nothing"]) + remarks)]
        )
    return columns([["package", *map(safe, scoring.toolchains), "share", "counts for"], *sorted(rows)])


def rivals(scoring: Scoring, marks: Marks) -> list[str]:
    own, rows = own_package(scoring, marks), []
    for rival, name in enumerate(scoring.teams):
        if own is not None and rival != marks.place and scoring.competes[rival] and scoring.competes[marks.place]:
            rate = scoring.core.rates(rival)[own]
            rows += [[safe(name), *passed(scoring.counts(rival)[own]), exactly(1 - Fraction(rate), 1)]] if rate else []
    return columns([["rival", *map(safe, scoring.toolchains), "share failed"], *rows]) if rows else []


def timed(scoring: Scoring, team: str, most: int) -> list[str]:
    def milliseconds(time: float | None) -> str:
        return "wrong" if time is None else f"{time:.2f} ms"

    rows = []
    for program in scoring.timed[:most]:
        name = safe(f"{program.id} ({program.toolchain})")
        if team in program.teams:
            time, share = program.teams[team]
            fastest = min((other for other, _ in program.teams.values() if other is not None), default=None)
            rows.append([name, milliseconds(time), milliseconds(fastest), plain(Fraction(share), 4, 1)])
        else:
            rows.append([name, "-", "-", program.excluded or "not timed"])
    return (
        capped(columns([["program", "its time", "fastest", "share"], *rows]), len(scoring.timed), len(rows))
        if rows
        else []
    )


def failures(scoring: Scoring, marks: Marks, most: int) -> list[str]:
    jobs, total = scoring.failures(marks.place, most, withheld=True)
    lines = []
    for job in sorted(jobs, key=lambda job: job[::-1]):
        result, test = scoring.result(job), scoring.tests[job[2]]
        facts = [scoring.toolchains[job[1]]] * (len(scoring.toolchains) > 1)
        facts += [f"{test.points:g} points"] * (test.points != 1) + [
            f"hash {test.hash[:8]}" if test.hash else "no hash"
        ]
        lines.append(f"  {result.marker} {test.id} ({', '.join(facts)}): {result.reason}")
    return capped(lines, total)


def unsteady(scoring: Scoring, marks: Marks, most: int) -> list[str]:
    jobs = scoring.core.unsteady(marks.place)
    return capped(
        [f"  {scoring.tests[job[2]].id}: passed {passes} of {runs} runs" for job, passes, runs in jobs[:most]],
        len(jobs),
    )


def provenance(scoring: Scoring, team: str) -> list[str]:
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
    return columns(rows)
