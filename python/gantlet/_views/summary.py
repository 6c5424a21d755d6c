"""The end of a report for people: each failure explained, then the counts."""

from __future__ import annotations

from itertools import islice

from .._engine.options import COMMAND
from .._util.text import BOLD, GREEN, RED, command_line, count, from_here, paint, safe
from .failure import bundle_note, explanation, fatal_lines, headline, marker_color, shrink_hint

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
    # Bugs take the place of the failures that they explain.
    unexplained = failure_count(run) - run.stats.failed * bool(run._findings)
    failures = (one for one in run._each_result(only_failures=True) if not (run._findings and one.status == "fail"))
    for result in islice(failures, None if verbosity else MOST_EXPLAINED):
        unexplained -= 1
        yield ""
        yield title(result, color)
        yield f"  {headline(result)}"
        yield from (f"  {line}" for line in explanation(result, run, color=color, every_step=verbosity >= 2))
    if unexplained:
        yield from ("", f"{count(unexplained, 'more failure')} not shown; add -v to see them all")
    yield from flaky_lines(run, color, verbosity)
    for fatal in run.fatals:
        yield from ("", f"{paint('FATAL', f'{BOLD};{RED}', color)} {safe(fatal.suite)}")
        yield from (f"  {line}" for line in fatal_lines(fatal, color))
    if run._record.mode == "perf":
        from .timings import timing_lines

        yield from timing_lines(run, color, verbosity)
    elif run._record.mode == "memcheck":
        yield from ("", coverage(run))
    if run._findings:
        from .bugs import findings_lines

        yield from findings_lines(run._findings, color, verbosity)
    elif hint := triage_hint(run):
        yield from ("", hint)
    yield from ("", paint(closing_line(run), f"{BOLD};{GREEN if run.ok else RED}", color))


def flaky_results(run: RunData) -> Iterator[Result]:
    return islice((result for result in run._each_result() if result.marker == "FLAKY"), run.stats.flaky)


def flaky_lines(run: RunData, color: bool, verbosity: int) -> Iterator[str]:
    """With -v, each one's first failure is shown in full."""
    shown = run.stats.flaky if verbosity else min(run.stats.flaky, MOST_EXPLAINED)
    for result in islice(flaky_results(run), shown):
        yield from ("", title(result, color), f"  {headline(result)}")
        for first in result.failed_tries[:1]:
            if verbosity or first.kept:
                yield from (f"  {line}" for line in explanation(first, run, color=color, every_step=verbosity >= 2))
    if shown < run.stats.flaky:
        yield from ("", f"{count(run.stats.flaky - shown, 'more flaky test')} not shown; add -v to see them all")


def triage_hint(run: RunData) -> str | None:
    """One line that leads from a failing run to its bugs."""
    if not run.stats.failed or run.config is None or run.interrupted or run._record.mode != "regular":
        return None
    first = next(result for result in run._each_result(only_failures=True) if result.status == "fail")
    if run.stats.failed == 1:
        return shrink_hint(first, run)
    only = first._bundle_options if any(word.count("=") > 1 for word in first._bundle_options) else []
    words = [COMMAND.get(), "triage", from_here(run.config), *only, *run._record.options]
    return f"To find the bugs behind these failures: {command_line(words)}"


def title(result: Result, color: bool) -> str:
    marker = paint(result.marker, f"{BOLD};{marker_color(result)}", color)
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
    if run.fatals and not faulty:
        # What valgrind finds in a process that runs many cases belongs to none of them.
        totals = f"{count(len(run.fatals), 'suite')} failed as a whole, and no finding belongs to a single test"
    line = f"valgrind watched {count(watched, 'test')}" + f" ({', '.join(names)})" * bool(names) + f": {totals}."
    return line + f" It did not see {unwatched} more to the end of the last step." * (unwatched > 0)
