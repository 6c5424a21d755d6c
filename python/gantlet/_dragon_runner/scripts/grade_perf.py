"""`script grade-perf PERF_CSV OUT`: scores from a table of times."""

from __future__ import annotations

import re
from argparse import Namespace

from ..._command.arguments import Parser
from ..._command.exit import Exit
from ..._core import Timings
from ..._util.files import protect_inputs
from ..._util.tables import CRLF, Row, Table, read_table, write_table
from ..._util.text import safe

NUMBER = re.compile(r"\+?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?", re.I | re.A)


def declare(parser: Parser) -> None:
    parser.describe(
        "PERF_CSV OUT",
        """Calculate each team's score from a table of times. On each test, a team scores the fastest time divided
        by its own time. Its final score is the mean over the tests.""",
        {"Score the last perf run": "perf.csv scores.csv"},
    )
    parser.add_argument("times", metavar="PERF_CSV", help="the table of times that `perf` wrote")
    parser.add_argument("out", metavar="OUT", help="the CSV file to write the scores to")


def main(arguments: Namespace) -> int:
    protect_inputs(arguments.out, lambda: [("the table of times", arguments.times)])
    table = read_table(arguments.times, "the table of times", ["Test"])
    teams = team_columns(table)
    scores = Timings.scores_of_table([[seconds(table, row, column) for column in teams] for row in table.rows])
    names = [table.header[column] for column in teams]
    write_table(arguments.out, [names, scores], CRLF)
    for name, score in zip(names, scores, strict=True):
        print(f"{safe(name):<{max(map(len, names))}}  {score:.4f}")
    return Exit.OK


def team_columns(table: Table) -> list[int]:
    tests, names = table.require("Test"), table.names
    teams = [column for column, name in enumerate(names) if name and column != tests]
    if not teams or not table.rows:
        raise table.problem(table.header, "the table holds no times", "give the perf.csv that `perf` wrote")
    for column in teams:
        if names.count(names[column]) > 1:
            raise table.problem(table.header, f"two columns are named `{names[column]}`", "remove or rename one")
    for row in table.rows:
        if row[tests].casefold() in ("total", "sum", "average", "mean"):
            raise table.problem(
                row, f"the row `{row[tests]}` does not seem to be a test", "remove it, or rename the test"
            )
        if any(row[column] for column in range(tests + 1, row.width) if column not in teams):
            raise table.problem(
                row, "a cell is in a column that has no name", "name its column, and quote a cell that holds a comma"
            )
    return teams


def seconds(table: Table, row: Row, column: int) -> float:
    # Nobody groups the thousands of a time, so a comma is a decimal mark.
    text = row[column].replace(",", ".")
    if not NUMBER.fullmatch(text) or not 0 < float(text) < float("inf"):
        team = table.header[column]
        if not text:
            fix = "`perf` leaves a cell empty where a job had no verdict, so run it again; or remove the row or column"
            raise table.problem(row, f"there is no time for `{team}`", fix)
        fix = "give seconds above 0, and remove any row or column that holds no times"
        raise table.problem(row, f"`{row[column]}` is not a valid time for `{team}`", fix)
    return float(text)
