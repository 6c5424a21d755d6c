"""`gantlet check`: find what would cost marks, without running a test."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter

from .._api.project import load
from .._command.arguments import Parser
from .._command.exit import Exit
from .._util.text import count

MOST_OF_A_KIND = 20


def declare(parser: Parser) -> None:
    parser.set_usage("[CONFIG]", "tests/config.json --team team1 --minimum-tests 5")
    add = parser.add_argument
    add("config", nargs="?", metavar="CONFIG", help="a config or its folder")
    add("--team", metavar="NAME", help="require a package of this name, and check only that one")
    add("--minimum-tests", type=int, metavar="N", help="require this many tests that count in each package")
    add("--ignore", action="append", default=[], metavar="CODE", help="leave out findings of this kind; repeatable")
    add("-v", "--verbose", action="store_true", help=f"show every finding, and not only {MOST_OF_A_KIND} of a kind")


def main(arguments: Namespace) -> int:
    findings, tests = load(arguments.config)._check(arguments.team, arguments.minimum_tests, arguments.ignore)
    seen: Counter[str] = Counter()
    for finding in findings:
        seen[finding.code] += 1
        if arguments.verbose or seen[finding.code] <= MOST_OF_A_KIND:
            print(finding, end="\n\n")
    for code, amount in seen.items():
        if amount > MOST_OF_A_KIND and not arguments.verbose:
            print(f"{amount - MOST_OF_A_KIND} more of the kind {code}; add -v to see them all")
    warnings = sum(finding.is_warning for finding in findings)
    problems = len(findings) - warnings
    verdict = count(problems, "problem") if problems else "no problems"
    verdict += f", {count(warnings, 'warning')}" if warnings else ""
    print(f"Checked {count(tests, 'test')}: {verdict}")
    return Exit.NOT_PASSED if problems else Exit.OK
