"""What valgrind found, in words."""

from __future__ import annotations

from ._text import count, safe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._core import Result
    from .._run import Run

MOST_SHOWN = 5
MOST_PROGRAMS = 8


def finding_lines(result: Result, most: int | None = MOST_SHOWN) -> list[str]:
    """Each finding with its stacks."""
    shown = result.findings[:most]
    rest = result._memcheck[1] - len(shown)
    lines = [line for finding in shown for line in str(finding).split("\n")]
    return lines + [f"[… {count(rest, 'more finding')}]"] * (rest > 0)


def coverage(run: Run) -> str:
    """Says what was watched, since a test that never reached valgrind has no findings either."""
    programs: dict[str, None] = {}
    watched = faulty = leaked = unwatched = 0
    for result in run._each_result():
        names, findings, lost = result._memcheck
        programs |= dict.fromkeys(names)
        watched += bool(names or findings)
        unwatched += bool(result.steps) and not (names or findings)
        faulty += findings > 0
        leaked += lost
    names = [*map(safe, programs)][:MOST_PROGRAMS] + ["…"] * (len(programs) > MOST_PROGRAMS)
    found = f"findings in {faulty}, with {count(leaked, 'byte')} leaked" if faulty else "no findings"
    line = f"valgrind watched {count(watched, 'test')}" + f" ({', '.join(names)})" * bool(names) + f": {found}."
    return line + f" It did not see {unwatched} more to the end of the last step." * (unwatched > 0)
