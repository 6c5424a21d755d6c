"""A tournament as a page, and in a notebook."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, islice
from typing import TextIO
from urllib.parse import quote

from markupsafe import Markup, escape

from .._core import Result
from .._engine.run_data import RunData
from .._util.text import safe
from .._views.pages.listing import Listing
from .._views.pages.templates import TEMPLATES, as_text, call_macro
from ..reporters.page import Html
from .bugs import bugs_of
from .overview import hardest_table, section_table
from .rows import filled_table
from .scoring import Scoring

# The page can name every failure. This many also get a reason, and the first of those get a diff.
MOST_ROWS, ROWS_IF_VAST = 12_000, 4000
DETAILS_IF_VAST = 512 << 10
MOST_IN_A_NOTEBOOK = 30
# With more packages than this, a cell has room only for its colour.
MOST_LABELLED = 16
# The page holds each verdict as one character: its marker's index here, or `-` if the test does not run.
MARKERS = "PASS E-PASS FAIL E-FAIL TIMEOUT LEAK INVALID ERROR SKIP CANCELLED".split()
DIGITS = {marker: str(index) for index, marker in enumerate(MARKERS)} | {None: "-"}


class TournamentPage(Html):
    _template = "tournament.html"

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
        own: dict[str, object] = {"scripts": ["tournament.js", "report.js"], "grid": lambda: grid(scoring)}
        own |= {"shared_bugs": (found := bugs_of(scoring)) and found[0]}
        return super()._context(run) | shared(scoring, links=True) | own


def write_page(scoring: Scoring, file: TextIO) -> None:
    """Calls only the last hook, which is all that the page needs. A replay would read every result."""
    page = TournamentPage(scoring)
    page._stream = file
    page.render_summary(scoring.run)


def notebook_html(scoring: Scoring, *, with_heat_map: bool, grades: object = None) -> str:
    context = shared(scoring, links=False) | {"saved": grades}
    return str(call_macro("class.html", "notebook", context, with_heat_map, MOST_IN_A_NOTEBOOK))


def shared(scoring: Scoring, *, links: bool) -> dict[str, object]:
    return {
        "scoring": scoring,
        "grades": [] if scoring.obstacles else filled_table(scoring),
        "overview": [] if scoring.obstacles else [section_table(scoring), hardest_table(scoring)],
        "heat_rows": lambda toolchain: heat_rows(scoring, toolchain, links),
        "is_dense": len(scoring.packages) > MOST_LABELLED,
    }


def heat_rows(scoring: Scoring, toolchain: int, links: bool) -> Iterator[Markup]:
    """Built by hand, since a template takes ten times as long over a large class. A cell holds only numbers."""
    packages = [quote(safe(package.name), safe="") for package in scoring.packages]
    for team, name in enumerate(scoring.teams):
        bundle = quote(safe(f"{name}/{scoring.toolchains[toolchain]}"), safe="")
        cells = [f"<tr><th>{escape(as_text(name))}</th>"]
        for at, tally in enumerate(scoring.core.tallies(team, toolchain)):
            passed, total, unjudged = tally.passed, tally.total, tally.unjudged
            shade = "-" if not total else "x" if unjudged else 10 * passed // total
            text = f"{passed}/{total}" if total else "-"
            if links and passed < total:
                status = "" if unjudged else "&amp;status=fail"
                text = f'<a href="#bundle={bundle}&amp;package={packages[at]}{status}">{text}</a>'
            cells.append(f'<td class="g-h{shade}{" g-own" * (scoring.packages[at].owner == team)}">{text}</td>')
        yield Markup("".join(cells) + "</tr>")


def grid(scoring: Scoring) -> Markup:
    """Every verdict as a digit, for `tournament.js`."""
    bundles = {
        safe(f"{name}/{toolchain}"): "".join(map(DIGITS.__getitem__, scoring.core.markers(team, at)))
        for team, name in enumerate(scoring.teams)
        for at, toolchain in scoring.named_toolchains
    }
    data = {
        "markers": MARKERS,
        "bundles": bundles,
        "packages": {safe(package.name): [package.first, package.end] for package in scoring.packages},
        "tests": [safe(test.id) for test in scoring.tests],
        "excluded": [at for at, test in enumerate(scoring.tests) if test.excluded is not None],
    }
    return Markup(TEMPLATES.call_filter("tojson", data))
