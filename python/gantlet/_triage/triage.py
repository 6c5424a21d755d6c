"""The bugs of a run, as users see them."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._engine.bugs import Bug, Findings
from .._engine.run_data import RunData
from .._util.errors import needing, problem
from .._views.bugs import findings_lines, headline, place
from ..reporters.reporter_set import replay
from .search import Scope, Search

if TYPE_CHECKING:
    from pandas import DataFrame

    from ..reporters.registry import Reporters


class Triage:
    """Iterate over it for each `Bug`, or print it. Get one from `Run.triage` or `Tournament.triage`."""

    def __init__(self, run: RunData, findings: Findings, *, interrupted: bool = False) -> None:
        self._run, self._findings = copy.copy(run), findings
        self._run._findings = findings
        self.interrupted = interrupted
        """An interrupt ended the search early."""

    @property
    def bugs(self) -> list[Bug]:
        """The one that most executables have comes first, and then the one with the most tests."""
        return self._findings.bugs

    @property
    def smallest_suite(self) -> list[str]:
        """The ids of the fewest tests that still catch every bug of every executable."""
        return self._findings.smallest_suite

    @property
    def bugs_by_package(self) -> dict[str, int]:
        """How many different bugs each package's tests find."""
        return self._findings.bugs_by_package

    @property
    def near_copies(self) -> list[list[str]]:
        """The ids of the tests that differ in little but names and values, in groups."""
        return self._findings.near_copies

    @property
    def notes(self) -> list[str]:
        """What limited the search, and what would improve it."""
        return self._findings.notes

    def report(self, reporters: Reporters = "detailed") -> None:
        """Replays the run through reporters. `detailed`, `json` and `html` show the bugs."""
        if not self._findings.names_teams:
            message = "a report holds every result, so it would show a class the hidden tests and their authors"
            raise problem("usage", message, "print these bugs, or for a marker's report use `tournament.run.triage()`")
        replay(self._run, reporters)

    def to_pandas(self) -> DataFrame:
        """A row for each bug. It needs `gantlet[notebook]`."""
        with needing("notebook", "`to_pandas`"):
            from ..notebook.frames import frame
        counts, texts = ["executables", "tests", "caught_by"], ["source", "expected", "actual"]
        columns = dict.fromkeys(counts, "Int64") | dict.fromkeys(["cause", *texts, "suspect"], "string")
        rows = (
            [
                *(len(getattr(bug, name)) for name in counts),
                bug.cause,
                *(getattr(bug.example, name, None) for name in texts),
                place(bug.suspects[0]) if bug.suspects else None,
            ]
            for bug in self
        )
        return frame(columns, rows)

    def __iter__(self) -> Iterator[Bug]:
        return iter(self.bugs)

    def __len__(self) -> int:
        return len(self.bugs)

    def __getitem__(self, index: int) -> Bug:
        return self.bugs[index]

    def __str__(self) -> str:
        return "\n".join(findings_lines(self._findings)).lstrip()

    def __repr__(self) -> str:
        return f"<Triage: {headline(self._findings)}>"

    def _repr_html_(self) -> str:
        from .._views.pages.templates import call_macro

        return str(call_macro("notebook.html", "triage", self._findings))


def triage(run: RunData, scope: Scope) -> Triage:
    with Search(run, scope) as search:
        return Triage(run, search.findings(locates=True), interrupted=search.is_interrupted)
