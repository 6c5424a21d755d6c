"""A tournament as a page, and in a notebook."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, islice
from statistics import median
from typing import NamedTuple, TextIO
from urllib.parse import quote

from markupsafe import Markup, escape

from .._core import Result
from .._engine.run_data import RunData
from .._util.figures import FULL_MARK, mark
from .._views.order import naturally
from .._views.pages.listing import Listing, cell
from .._views.pages.templates import as_json, call_macro
from ..reporters.page import Html
from .bugs import bugs_of
from .moves import heading
from .overview import MOST_HARDEST, hardest, hardest_table, section_table
from .page_data import class_data, people
from .rows import filled_table
from .scoring import Scoring

# The page can name every failure. This many also get a reason, and the first of those get a diff.
MOST_ROWS, ROWS_IF_VAST = 12_000, 4000
DETAILS_IF_VAST = 512 << 10
MOST_IN_A_NOTEBOOK = 30
# With more packages than this, a cell has room only for its colour.
MOST_LABELLED = 16
# The histogram has a bar for each span of this many marks.
BAND = 10


class TournamentPage(Html):
    _template = "tournament.html"
    _scripts = ("page.js", "tables.js", "tournament.js", "report.js")

    def __init__(self, scoring: Scoring) -> None:
        self._scoring, self._bundles = scoring, []

    def _listing(self, run: RunData) -> Listing:
        scoring = self._scoring
        everyone = range(len(scoring.teams)), range(len(scoring.toolchains))
        most = ROWS_IF_VAST if scoring.is_vast else MOST_ROWS
        jobs, _ = scoring.core.failures(*everyone, most, excluded=False, withheld=True)
        jobs += scoring.core.failures(*everyone, most - len(jobs), excluded=True, withheld=True)[0]
        others = (result for result in run._each_result() if not result.is_failure) if len(jobs) < most else ()
        excluded = {test.id for test in scoring.excluded}

        def remark(result: Result) -> str:
            return "not counted" if result.id in excluded else ""

        results = chain(map(scoring.result, jobs), islice(others, most - len(jobs)))
        return Listing(run, results, remark, DETAILS_IF_VAST if scoring.is_vast else None)

    def _context(self, run: RunData) -> dict[str, object]:
        scoring = self._scoring
        own: dict[str, object] = {"class_data": as_json(class_data(scoring)), "spread": spread(scoring)}
        own |= {"shared_bugs": (found := bugs_of(scoring)) and found[0]}
        return super()._context(run) | shared(scoring, links=True) | own


def write_page(scoring: Scoring, file: TextIO) -> None:
    """Calls only the last hook, which is all that the page needs. A replay would read every result."""
    page = TournamentPage(scoring)
    page._stream = file
    page.render_summary(scoring.run)


def notebook_html(scoring: Scoring, *, with_heat_map: bool, grades: object = None) -> str:
    context = shared(scoring, links=False) | {"saved": grades, "heading": heading}
    return str(call_macro("class.html", "notebook", context, with_heat_map, MOST_IN_A_NOTEBOOK))


def shared(scoring: Scoring, *, links: bool) -> dict[str, object]:
    packages = sorted(range(len(scoring.packages)), key=lambda at: in_order(scoring, scoring.packages[at].name))
    tests = [] if scoring.obstacles else hardest_table(scoring)
    return {
        "scoring": scoring,
        "link_to": lambda key, name: address(key, name) if links else "",
        "people": lambda team: people(scoring, team),
        "grades": [] if scoring.obstacles else grades_table(scoring),
        "sections": [] if scoring.obstacles else section_table(scoring),
        "hardest": tests,
        "hardest_ids": [one.test.id for one in hardest(scoring)[:MOST_HARDEST]] if tests and links else [],
        "packages": [scoring.packages[at].name for at in packages],
        "heat_rows": lambda toolchain: heat_rows(scoring, toolchain, packages, links),
        "is_dense": len(scoring.packages) > MOST_LABELLED,
    }


def address(key: str, name: str) -> str:
    return f"#{key}={quote(cell(name), safe='')}"


def in_order(scoring: Scoring, name: str) -> tuple[bool, object]:
    """The sort key for the heat map's rows and columns. The solution comes first."""
    return scoring.places.get(name, -1) != scoring.solution, naturally(name)


def grades_table(scoring: Scoring) -> list[list[str]]:
    """The mark comes second, so that a narrow screen shows it beside the name."""
    names, *rows = filled_table(scoring)
    at = names.index("mark")
    rows.sort(key=lambda row: naturally(row[0]))
    return [[row[0], row[at], *row[1:at], *row[at + 1 :]] for row in [names, *rows]]


class Spread(NamedTuple):
    figures: dict[str, str]
    bars: list[tuple[str, int]]
    """Each span of marks, and how many teams are in it."""


def spread(scoring: Scoring) -> Spread | None:
    marks = [] if scoring.obstacles else [one.mark for one in scoring.marks.values()]
    if len(marks) < 2:
        return None
    mean = sum(marks, Fraction()) / len(marks)
    figures = {"median": median(marks), "mean": mean, "lowest": min(marks), "highest": max(marks)}
    last = FULL_MARK // BAND - 1
    bands = [min(one // BAND, last) for one in marks]
    spans = [*(f"{at * BAND} to under {(at + 1) * BAND}" for at in range(last)), f"{last * BAND} or more"]
    bars = [(span, bands.count(at)) for at, span in enumerate(spans)]
    return Spread({name: mark(value) for name, value in figures.items()}, bars)


def heat_rows(scoring: Scoring, toolchain: int, packages: list[int], links: bool) -> Iterator[Markup]:
    """Built by hand, since a template takes ten times as long over a large class. A cell holds only numbers."""
    names = [quote(cell(package.name), safe="") for package in scoring.packages]
    owners = [package.owner for package in scoring.packages]
    for name in sorted(scoring.teams, key=lambda name: in_order(scoring, name)):
        team, bundle = scoring.places[name], address("bundle", f"{name}/{scoring.toolchains[toolchain]}")
        title, tallies = str(escape(cell(name))), scoring.tallies(team)
        cells = [f'<tr><th><a href="{address("team", name)}">{title}</a></th>' if links else f"<tr><th>{title}</th>"]
        for at in packages:
            tally = tallies[at][toolchain]
            passed, total, unjudged = tally.passed, tally.total, tally.unjudged
            shade = "-" if not total else "x" if unjudged else 10 * passed // total
            text = f"{passed}/{total}" if total else "-"
            if links and total:
                status = "" if unjudged or passed == total else "&amp;status=fail"
                text = f'<a href="{bundle}&amp;package={names[at]}{status}">{text}</a>'
            cells.append(f'<td class="g-h{shade}{" g-own" * (owners[at] == team)}">{text}</td>')
        yield Markup("".join(cells) + "</tr>")
