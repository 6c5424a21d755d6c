"""`gantlet script grade CSV... OUT`: dragon-runner's points, from its tables."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import product
from pathlib import Path

from ..._api.run import open_run
from ..._command.arguments import Parser
from ..._command.exit import Exit
from ..._core import RUN_FILE, Entrant, Policy, suggest
from ..._grading.folder import USUAL_FOLDER
from ..._grading.scoring import Scoring
from ..._grading.terms import Terms
from ..._grading.toolchain_files import table as table_of
from ..._util.errors import ConfigError, printable, problem
from ..._util.figures import fixed
from ..._util.tables import CRLF, Row, read_table, read_text, write_table
from ..._util.text import safe

SUMMARY = "toolchain summary"
USUAL_SOLUTIONS = ("solution", "TA")
TA_WEIGHT, COMPETITIVE_WEIGHT = Fraction(1, 2), Fraction(1, 5)
CELL = re.compile(r"([0-9]{1,12}(?:\.[0-9]{1,20})?)(?:\s*/\s*([0-9]{1,12}))?")


class Shares:
    """One toolchain's table: each executable's share of each package, or None for a package without tests."""

    def __init__(self, path: str) -> None:
        self.table = table = read_table(path, "the table")
        self.packages = table.names[1:]
        self.of: dict[str, dict[str, Fraction | None]] = {}
        if not self.packages or not table.rows or "" in self.packages or len({*self.packages}) < len(self.packages):
            fix = "give one that `tournament` wrote: a column for each package, and a row for each executable"
            raise table.problem(table.header, "this is not a table that `tournament` wrote", fix)
        for row in table.rows:
            if not row[0] or row[0] in self.of:
                fix = "give each executable one row, with its name and a cell for each package"
                raise table.problem(row, f"the row `{row[0]}` is repeated or unnamed", fix)
            self.of[row[0]] = {name: self._share(row, at) for at, name in enumerate(self.packages, 1)}

    def _share(self, row: Row, column: int) -> Fraction | None:
        found = CELL.fullmatch(row[column])
        if not found or Fraction(found[1]) > int(found[2] or 1):
            message = f"`{row[column]}`, under `{self.table.header[column]}`, is not a number of tests passed"
            raise self.table.problem(row, message, "write it as 3/4; a spreadsheet may have taken that for a date")
        return Fraction(found[1]) / total if (total := int(found[2] or 1)) else None


def declare(parser: Parser) -> None:
    parser.describe(
        "CSV... OUT [options]",
        "Calculate each team's points from the tables that `tournament` wrote, by dragon-runner's rules.",
        {"Score a tournament with one toolchain": "toolchain_llvm.csv points.csv"},
    )
    parser.add_argument("tables", nargs="+", metavar="CSV", help="the tournament's table for each toolchain")
    parser.add_argument("out", metavar="OUT", help="the CSV file to write the points to")
    about = "the name of the solution's package of tests (default: solution, or else TA)"
    parser.add_argument("--solution-name", metavar="NAME", help=about)


def main(arguments: Namespace) -> int:
    protect_other_work(arguments.out)
    tables = [Shares(path) for path in arguments.tables]
    teams = list(dict.fromkeys(team for table in tables for team in table.of))
    packages = list(dict.fromkeys(package for table in tables for package in table.packages))
    for table in tables:
        for team in (team for team in teams if team not in table.of):
            raise table.table.problem(table.table.header, f"there is no row `{team}`", "give the tables of one run")
    solution = solution_of(arguments.solution_name, packages)
    owned, source = pair(teams, packages), source_of(tables)
    if source is None:
        check_solution(tables, [team for team, package in owned.items() if package == solution])

    def shares(team: str) -> list[list[Fraction]]:
        if source is None:
            return [[share for own in tables if (share := own.of[team].get(name)) is not None] for name in packages]
        rates = dict(zip(source.packages_by_name, source.core.rates(source.places[team]), strict=True))
        return [[] if (rate := rates[name]) is None else [rate] for name in packages]

    entrants = {team: Entrant(packages.index(owned[team]) if team in owned else None, shares(team)) for team in teams}
    copies = [cells for own in tables for cells in (own.table.names, *(row.cells for row in own.table.rows), [])]
    write_table(arguments.out, [*copies, *summary(entrants, packages, owned, solution)], CRLF)
    for warning in warnings(teams, packages, owned, solution):
        print(safe(f"warning: {warning}"), file=sys.stderr)
    print(safe(f"Grading complete. Output written to {arguments.out}"))
    print(safe(f"Solution name used: '{solution}'"))
    return Exit.OK


def source_of(tables: list[Shares]) -> Scoring | None:
    """Finds the run that wrote exactly these tables. Only the run shows which tests count, and for how much."""
    given = sorted(
        [own.table.names, *([row[at] for at in range(row.width)] for row in own.table.rows)] for own in tables
    )
    beside = Path(tables[0].table.path).parent
    for path in beside / RUN_FILE, *sorted(beside.glob(f"{USUAL_FOLDER}*/{RUN_FILE}")):
        with contextlib.suppress(ConfigError):
            scoring = Scoring(open_run(path), Terms(Policy.load("dragon-runner")))
            if given == sorted(table_of(scoring, toolchain) for toolchain in range(len(scoring.toolchains))):
                return scoring
    return None


def check_solution(tables: list[Shares], solutions: list[str]) -> None:
    for own, solution in product(tables, solutions):
        if failed := [package for package, share in own.of[solution].items() if share not in (None, 1)]:
            message = f"the solution fails tests of {', '.join(failed)}, and {own.table.path} does not say which"
            fix = f"they must earn no points, so give all of a run's tables, from beside its {RUN_FILE}"
            raise problem("solution-fails", message, fix)


def protect_other_work(out: str) -> None:
    """Refuses to overwrite a table, which would be taken for the output if that argument were forgotten."""
    if os.path.isfile(out) and os.path.getsize(out) and SUMMARY not in read_text(out, "the output")[0]:
        message = f"{out} would be overwritten, and it is not an earlier output of this script"
        raise problem("overwrite", message, "after the tables, name the file to write")


def named(name: str, names: Iterable[str]) -> str | None:
    """The one with that name, or else the only one that differs from it in letter case alone."""
    alike = [other for other in names if other.casefold() == name.casefold()]
    return name if name in alike else alike[0] if len(alike) == 1 else None


def solution_of(given: str | None, packages: list[str]) -> str:
    for name in [given] if given else USUAL_SOLUTIONS:
        if found := named(name, packages):
            return found
    name = given or USUAL_SOLUTIONS[0]
    fix = f"name the solution's package with --solution-name; {suggest(printable(name), packages)}"
    raise problem("no-match", f"no table has a column `{name}`", fix)


def pair(teams: list[str], packages: list[str]) -> dict[str, str]:
    """Each executable's own package, by name and never by position."""
    found = {team: named(team, packages) for team in teams}
    return {team: package for team, package in found.items() if package and named(package, teams) == team}


def summary(
    entrants: dict[str, Entrant], packages: list[str], owned: dict[str, str], solution: str
) -> Iterator[list[str]]:
    """A team's points go under its package. One without a package gets a column of its own."""
    standings = dict(zip(entrants, Policy.load("dragon-runner").standings([*entrants.values()]), strict=True))
    owners = {package: team for team, package in owned.items()}
    extra = [team for team in entrants if team not in owned]
    yield [SUMMARY, *packages, *extra]
    for team, entrant in entrants.items():
        rates = ("" if rate is None else re.sub(r"0$", "", fixed(rate, 2, 1)) for rate in entrant.rates)
        yield [team, *rates, *[""] * len(extra)]

    def row(title: str, of: Callable[[str], Fraction | None], places: int, weight: Fraction | None = None) -> list[str]:
        values = (of(team) if team else None for team in [*map(owners.get, packages), *extra])
        return [title, *("" if value is None else fixed(value * (weight or 1), places, weight) for value in values)]

    yield row("Defensive Points", lambda team: standings[team].defence, 2)
    yield row("Offensive Points", lambda team: standings[team].offence, 2)
    yield row("Coherence Points", lambda team: standings[team].coherence, 0)
    yield row("Competitive Points", lambda team: standings[team].points, 2)
    yield row(
        "TA Testing Score (50% Weight)", lambda team: entrants[team].rates[packages.index(solution)], 3, TA_WEIGHT
    )
    yield row("Normalized Points (20% Weight)", lambda team: standings[team].competitive, 3, COMPETITIVE_WEIGHT)


def warnings(teams: list[str], packages: list[str], owned: dict[str, str], solution: str) -> Iterator[str]:
    for package in packages:
        if package not in owned.values() and package != solution:
            yield f"the package `{package}` does not have the name of an executable, so its tests do not count"
    for team in teams:
        if team not in owned:
            yield f"`{team}` has no package, so it earns no coherence or offence"
