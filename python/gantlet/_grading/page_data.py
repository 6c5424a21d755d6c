"""What `tournament.js` needs for the views of one team and of one test. Every figure is already text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from markupsafe import escape

from .._core import GradedTest
from .._util.figures import FULL_MARK, mark
from .._util.text import from_here, safe
from .._views.document import Block, Laid, Part, Table, laid
from .._views.pages.listing import cell
from .._views.pages.shapes import counted, excerpt, pieces
from .._views.pages.templates import with_controls_named
from .explain import MOST_LISTED, UNSTEADY, provenance, unsteady, working
from .people import listed_names, names_of
from .rows import cells
from .scoring import Scoring
from .sources import Source

# The page holds each verdict as one character: its marker's index here, or `-` if the test does not run.
STATUSES = dict.fromkeys(["PASS", "E-PASS"], "pass") | dict.fromkeys(["FAIL", "E-FAIL", "TIMEOUT", "LEAK"], "fail")
STATUSES |= {"INVALID": "invalid", "ERROR": "error", "SKIP": "skip", "CANCELLED": "cancelled", "FLAKY": "pass"}
DIGITS = {marker: f"{index:x}" for index, marker in enumerate(STATUSES)} | {None: "-"}
MOST_OF_SOURCES, MOST_FILES_OF_A_TEST, LOG_LINES = 4 << 20, 3, 40

CHANGED = "The test's file has changed since the run, or cannot be read here, so its source is not shown."
NO_FILE = "This test has no file of its own, and no provided file was kept with this grading."
UNNAMED = "This test has no file of its own, and none of the provided files names it."
INVALID = "This test is invalid, so its source was not kept."
NO_ROOM = "The report has no room for this test's source. It is in sources.json."
UNCERTAIN = "This file may have changed since the run. Only its date says that it is the one that was graded."


def class_data(scoring: Scoring) -> dict[str, object]:
    toolchains = range(len(scoring.toolchains))
    verdicts = [
        ["".join(map(DIGITS.__getitem__, scoring.core.markers(team, at))) for at in toolchains]
        for team in range(len(scoring.teams))
    ]
    files = Files(scoring)
    own = scoring.packages_by_name
    # The instructor's tests count for most, so they have the first claim on the room.
    order = sorted(range(len(scoring.tests)), key=lambda at: not own[scoring.tests[at].package].is_solutions)
    tests = {at: of_test(scoring, scoring.tests[at], files) for at in order}
    return {
        "markers": list(STATUSES.items()),
        "toolchains": list(map(safe, scoring.toolchains)),
        "sections": [cell(section.name) for section in scoring.sections if section.tests],
        "ownPackage": next((cell(one.name) for one in scoring.packages if one.is_solutions), ""),
        "teams": [of_team(scoring, team) | {"verdicts": verdicts[at]} for at, team in enumerate(scoring.teams)],
        "tests": [tests[at] for at in sorted(tests)],
        "files": files.shown,
    }


def people(scoring: Scoring, team: str) -> str:
    """Who is in the team, unless its name says that already."""
    one = scoring.submissions.get(team)
    return listed_names(team, names_of(team, scoring.submissions) or one.members) if one else ""


def of_team(scoring: Scoring, team: str) -> dict[str, object]:
    place, marks = scoring.places[team], None if scoring.obstacles else scoring.marks.get(team)
    if place not in scoring.students and team not in scoring.listed:
        note = f"This is {'a faulty build' if place in scoring.faulty else 'the solution'}, which gets no mark."
    else:
        note = "This run is not graded." if scoring.obstacles else cells(scoring, team)[-1]
    parts = [*working(scoring, marks), Part(UNSTEADY, laid(unsteady(scoring, marks, MOST_LISTED)))] if marks else []
    log = scoring.terms.prepared.logs.get(team, ())[-LOG_LINES:]
    return {
        "name": cell(team),
        "people": cell(people(scoring, team)),
        "mark": marks and [mark(marks.mark), f"out of {FULL_MARK}"],
        "note": message(note),
        "parts": as_data([Part("The end of its build's log", laid(f"  {line}" for line in log)), *parts]),
        "folded": as_data([submission(scoring, team), provenance(scoring, team)]),
    }


def submission(scoring: Scoring, team: str) -> Part:
    one = scoring.submissions.get(team)
    names = "status", "members", "source", "commit", "submitted", "deadline", "reason", "notes"
    facts = [(name, ", ".join(one.members) if name == "members" else getattr(one, name)) for name in names if one]
    return Part("The submission", [Table([], [fact for fact in facts if fact[1]], names="other")] if one else [])


@lru_cache(maxsize=4096)
def message(text: str) -> str | list[str]:
    """As `page.js` takes it: a string, or plain text and code by turns."""
    found = pieces(safe(text))
    return found if len(found) > 1 else found[0]


def as_data(parts: list[Part]) -> list[object]:
    def of_block(block: Block) -> dict[str, object]:
        if isinstance(block, Table):
            rows = [[cell(name), *map(message, rest)] for name, *rest in block.rows]
            return {"head": block.head, "rows": rows, "names": block.names}
        assert isinstance(block, Laid)
        lines = [line.removeprefix("  ") for line in block.lines]
        return {"messages": [*map(message, lines)]} if block.is_message else {"lines": [*map(safe, lines)]}

    return [[message(part.heading), [*map(of_block, part.blocks)]] for part in parts if part.blocks]


def of_test(scoring: Scoring, test: GradedTest, files: Files) -> dict[str, object]:
    is_excluded = test.excluded is not None and test.package not in scoring.unselected
    facts = {
        "id": cell(test.id),
        "package": cell(test.package),
        "section": cell(test.section or ""),
        "title": cell(test.title or ""),
        "hint": cell(test.hint or ""),
        "points": f"{test.points:g}" * (test.points != 1),
        "isWithheld": test.is_withheld,
        "excluded": is_excluded and message(test.excluded or ""),
        "source": files.of(test),
    }
    return {name: value for name, value in facts.items() if value}


class Files:
    """The sources that the page holds, each of them once."""

    def __init__(self, scoring: Scoring) -> None:
        self._sources, self._room = scoring.sources, MOST_OF_SOURCES
        self._places: dict[tuple[str, Source], int] = {}
        self.shown: list[dict[str, object]] = []

    def of(self, test: GradedTest) -> str | list[tuple[int, int]]:
        """The place of each of the test's files, and the line that names the test or else 0. Or why there is none."""
        if test.has_toolchain or test.hash:
            source = self._sources.find(test)
            found = [(from_here(test.path), source, 0)] if source else []
            why = INVALID if test.is_invalid else CHANGED
        else:
            found, why = [*self._naming(test)][:MOST_FILES_OF_A_TEST], UNNAMED if self._sources.provided else NO_FILE
        if self._room <= 0 and any((name, source) not in self._places for name, source, _ in found):
            return NO_ROOM
        return [(self._place(name, source), line) for name, source, line in found] or why

    def _naming(self, test: GradedTest) -> Iterator[tuple[str, Source, int]]:
        """A framework reports only a case's name, so this looks for that name in the provided files."""
        whole = re.sub(r" #\d+$", "", test.id.partition("/")[2])
        # A name may start with its class and end with its parameters, as in `TestSort.test_empty[list]`.
        *owners, bare = re.split(r"\.|::|/", re.split(r"[\[(]", whole)[0].strip())
        for name in filter(None, dict.fromkeys([whole, bare])):
            files = [(place, one) for place, one in self._sources.provided.items() if name in one.start]
            owned = [(place, one) for place, one in files if owners and owners[-1] in place + one.start]
            found = [(place, one, line_naming(one.start, name, owners)) for place, one in owned or files]
            if found := [entry for entry in found if entry[2]]:
                yield from found
                return

    def _place(self, name: str, source: Source) -> int:
        if (name, source) not in self._places:
            self._places[name, source] = len(self.shown)
            html, left_out = as_html(source)
            notes = [UNCERTAIN] * (not source.is_certain)
            notes += [f"The last {counted(left_out, 'byte')} of the file are not shown."] * bool(left_out)
            self.shown.append({"name": cell(name), "html": html, "notes": notes})
            self._room -= len(html)
        return self._places[name, source]


def line_naming(text: str, name: str, owners: list[str]) -> int:
    """The first line that has the name as a whole word, after the name of its class if that is there. 0 if none."""
    after = max(text.find(owners[-1]), 0) if owners else 0
    word = re.compile(rf"{re.escape(name)}(?<!\w{re.escape(name)})(?!\w)")
    found = word.search(text, after) or word.search(text)
    return text.count("\n", 0, found.start()) + 1 if found else 0


def as_html(source: Source) -> tuple[str, int]:
    """Its lines, and how many bytes they leave out."""
    text, data = source.start, source.data
    if len(data) == source.size and text.isascii() and text.replace("\n", "").isprintable():
        return str(escape(text.removesuffix("\n"))), 0
    lines, left_out = excerpt(data, source.size, len(data))
    return "\n".join(map(with_controls_named, lines)), left_out
