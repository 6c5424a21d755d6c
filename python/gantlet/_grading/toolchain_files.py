"""dragon-runner's tables, feedback files and logs, laid out as it writes them."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

from .._core import visible
from .._util.tables import CRLF, table_bytes
from .._util.text import boxed, count, safe
from .feedback import Feedback
from .scoring import FAILING, PASSING, Scoring
from .swap import Draft

RULE = "=" * 80
BOX_WIDTH, BOX_LINES = 66, 60
OUTPUT_BYTES = 10_000
# The most failures in all of a class's files, shared equally among them, and the most characters in one file.
MOST_IN_ALL, MOST_IF_VAST, LEAST_IN_ONE, MOST_CHARACTERS = 50_000, 5_000, 20, 1 << 20
LONGEST_NAME = 100
# Problems that block marks, but leave the tables correct. A table cannot show that a result is missing.
LEAVE_TABLES_WHOLE = ("no-solution", "unowned-package", "other-perf-run")
BLOCK_ONLY_MARKS = ("partial-selection", *LEAVE_TABLES_WHOLE)


def file_name(name: str) -> str:
    """A file name that is unique to `name`, and cannot lead out of its folder."""
    text = re.sub(r"^\.|[/\\%\x00-\x1f\x7f]", lambda found: quote(found[0], safe="").replace(".", "%2E"), name)
    data = text.encode()
    if len(data) <= LONGEST_NAME:
        return text
    return f"{data[: LONGEST_NAME - 17].decode(errors='ignore')}%{sha256(data).hexdigest()[:16]}"


def entrants(scoring: Scoring) -> list[tuple[int, str]]:
    """A faulty build is left out, since dragon-runner's scripts would take it for a team."""
    return [(team, name) for team, name in enumerate(scoring.teams) if team not in scoring.faulty]


def names(scoring: Scoring) -> Iterator[tuple[str, int, int | None]]:
    """Each file's name, with its toolchain, and its team unless it is the table."""
    for toolchain, name in ((at, file_name(name)) for at, name in scoring.named_toolchains):
        yield f"toolchain_{name}.csv", toolchain, None
        for team, executable in entrants(scoring):
            yield f"{file_name(executable)}-{name}feedback.txt", toolchain, team


def write_toolchain_files(feedback: Feedback, out: Draft) -> None:
    scoring = feedback.scoring
    if scoring.is_only_course:
        return
    if scoring.waiting or not (scoring.is_forced or all(one.code in BLOCK_ONLY_MARKS for one in scoring.run_problems)):
        return
    for name, toolchain, team in names(scoring):
        if team is None:
            out.write(name, table_bytes(table(scoring, toolchain), CRLF))
        # A pattern that matches nothing may have been meant to withhold a test.
        elif not scoring.core.has_unmatched_patterns and (text := toolchain_feedback(feedback, team, toolchain)):
            out.write(name, text)


def has_whole_tables(scoring: Scoring) -> bool:
    return not scoring.waiting and all(one.code in LEAVE_TABLES_WHOLE for one in scoring.obstacles)


def own_files(folder: Path) -> Iterator[Path]:
    """The files that gantlet wrote. Their names and first lines tell them from the marker's own."""
    for glob, pattern in ("toolchain_*.csv", r"toolchain_(.*)\.csv\n\1,.*\r\n"), ("*feedback.txt", rf".*\n{RULE}\n"):
        for path in folder.glob(glob):
            with contextlib.suppress(OSError), open(path, encoding="utf-8", errors="replace", newline="") as file:
                if re.fullmatch(pattern, f"{path.name}\n{file.readline(1 << 20)}"):
                    yield path


def table(scoring: Scoring, toolchain: int) -> list[list[str]]:
    rows = [[scoring.toolchains[toolchain], *(package.name for package in scoring.packages)]]
    for team, name in entrants(scoring):
        tallies = scoring.core.tallies(team, toolchain, submitted=True)
        rows.append([name, *(f"{tally.passed}/{tally.total}" for tally in tallies)])
    return rows


def log(scoring: Scoring, *, passes: bool) -> Iterator[str]:
    """A line for each of the solution's passes, or else for each of its failures."""
    markers = PASSING if passes else FAILING | {"INVALID", "ERROR"}
    for toolchain, name in enumerate(scoring.toolchains if scoring.solution is not None else ()):
        for test, marker in zip(scoring.tests, scoring.core.markers(scoring.solution or 0, toolchain), strict=True):
            if marker in markers:
                yield safe(f"{name} {test.package} {test.path}") + "\n"


def toolchain_feedback(feedback: Feedback, team: int, toolchain: int) -> str:
    """A team's feedback file for one toolchain. Empty if there is no failure to show."""
    scoring, reader = feedback.scoring, feedback.scoring.teams[team]
    in_all = MOST_IF_VAST if scoring.is_vast else MOST_IN_ALL
    most = max(in_all // (len(scoring.teams) * len(scoring.toolchains)), LEAST_IN_ONE)
    jobs, total = scoring.failures(team, most, toolchain)
    # An excluded test may quote a withheld one, so none is shown if any test is withheld.
    if not scoring.withholds:
        more, excluded = scoring.failures(team, most - len(jobs), toolchain, excluded=True)
        jobs, total = jobs + more, total + excluded
    entries, budget = {}, MOST_CHARACTERS
    for job in jobs:
        result = scoring.result(job)
        # An invalid test may be a link to any file of the marker's.
        text = b"" if result.status == "invalid" else scoring.sources.of(scoring.tests[job.test])[0]
        # Anonymise first. Cutting or quoting could leave a name that the search misses but a reader recognises.
        name, source, expected, actual = (
            feedback.shown(data.decode(errors="surrogateescape"), result, reader).encode(errors="surrogateescape")
            for data in (result.name.encode(), text, result.expected, result.actual)
        )
        entries[job] = (
            f"{RULE}\nTest: {visible(name)}\nTest Contents:\n{source_box(source)}\n\n"
            f"Expected Output: {trimmed(expected)!r}\nGenerated Output: {trimmed(actual)!r}\n"
        )
        if (budget := budget - len(entries[job])) < 0:
            break
    rest = f"{RULE}\n{count(total - len(entries), 'more failure')} not shown\n" * (total > len(entries))
    return "".join(entries[job] for job in feedback.in_order([*entries], reader)) + rest


@lru_cache(1024)
def source_box(source: bytes) -> str:
    lines = [visible(line.expandtabs(4)) for line in source.splitlines()]
    lines[BOX_LINES:] = ["..."] * (len(lines) > BOX_LINES)
    cut = [line if len(line) <= BOX_WIDTH else f"{line[: BOX_WIDTH - 3]}..." for line in lines]
    return "\n".join(boxed(cut, BOX_WIDTH))


def trimmed(output: bytes) -> bytes:
    note = b"\n... (output trimmed to %d bytes)" % OUTPUT_BYTES
    return output if len(output) <= OUTPUT_BYTES else output[:OUTPUT_BYTES] + note
