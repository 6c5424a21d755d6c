"""The end of a report for people: each failure explained, then the counts."""

from __future__ import annotations

from itertools import islice

from .._util.text import BOLD, GREEN, RED, STATUS_COLORS, count, paint, safe
from .failure import bundle_note, explanation, fatal_lines, headline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .._core import Result
    from .._engine.run_data import RunData

MOST_EXPLAINED = 50
INTERRUPTED = "the run was interrupted"
MOST_PROGRAMS = 8


def failure_count(run: RunData) -> int:
    return run.stats.failed + run.stats.invalid + run.stats.errors


def summary(run: RunData, color: bool, verbosity: int) -> Iterator[str]:
    unexplained = failure_count(run)
    for result in islice(run._each_result(only_failures=True), None if verbosity else MOST_EXPLAINED):
        unexplained -= 1
        yield ""
        yield title(result, color)
        yield f"  {headline(result)}"
        yield from (f"  {line}" for line in explanation(result, run, color=color, every_step=verbosity >= 2))
    if unexplained:
        yield from ("", f"{count(unexplained, 'more failure')} not shown; add -v to see them all")
    for fatal in run.fatals:
        yield from ("", f"{paint('FATAL', f'{BOLD};{RED}', color)} {safe(fatal.suite)}")
        yield from (f"  {line}" for line in fatal_lines(fatal, color))
    if run._record.mode == "perf":
        from .timings import timing_lines

        yield from timing_lines(run, color, verbosity)
    elif run._record.mode == "memcheck":
        yield from ("", coverage(run))
    yield from ("", paint(closing_line(run), f"{BOLD};{GREEN if run.ok else RED}", color))


def title(result: Result, color: bool) -> str:
    marker = paint(result.marker, f"{BOLD};{STATUS_COLORS[result.status]}", color)
    return f"{marker} {paint(safe(result.id), BOLD, color)}{bundle_note(result)}"


def closing_line(run: RunData) -> str:
    line = f"{'Interrupted: ' if run.interrupted else ''}{run.stats} in {(run.duration_ms or 0) / 1000:.2f} s"
    return line if run.seed is None else f"{line}, with --seed {run.seed}"


def coverage(run: RunData) -> str:
    """Says how many tests valgrind watched, since a test that never reached it also has no findings."""
    programs: dict[str, None] = {}
    watched = faulty = leaked = unwatched = 0
    for result in run._each_result():
        found = result._memcheck
        programs |= dict.fromkeys(found.programs)
        watched += bool(found.programs or found.count)
        unwatched += bool(result.steps) and not (found.programs or found.count)
        faulty += found.count > 0
        leaked += found.leaked_bytes
    names = [*map(safe, programs)][:MOST_PROGRAMS] + ["…"] * (len(programs) > MOST_PROGRAMS)
    totals = f"findings in {faulty}, with {count(leaked, 'byte')} leaked" if faulty else "no findings"
    line = f"valgrind watched {count(watched, 'test')}" + f" ({', '.join(names)})" * bool(names) + f": {totals}."
    return line + f" It did not see {unwatched} more to the end of the last step." * (unwatched > 0)
