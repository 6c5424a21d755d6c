"""`gantlet check`: find what would cost marks, without running a test."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter

from .._api.project import load
from .._command.arguments import CONFIG, Parser
from .._command.exit import Exit
from .._util.text import count

MOST_OF_A_KIND = 20


def declare(parser: Parser) -> None:
    parser.describe(
        "[CONFIG] [options]",
        """Look for mistakes in the tests and the config, such as a misspelt directive, a missing file or a test
        that git ignores. Nothing is built or run. The exit status is 1 if there is a problem, and 0 if there are
        only warnings.""",
        {
            "Check the project in this folder": "",
            "Check your team's tests before you hand them in": "config.json --team team1 --minimum-tests 5",
        },
    )
    add = parser.add_argument
    add("config", nargs="?", metavar="CONFIG", help=CONFIG)
    add("--team", metavar="NAME", help="check only the package of tests with this name, which must exist")
    add("--minimum-tests", type=int, metavar="N", help="require at least this many usable tests in each package")
    about = "leave out the findings with this code, such as git-untracked; can be repeated"
    add("--ignore", action="append", default=[], metavar="CODE", help=about)
    about = f"show every finding, and not only the first {MOST_OF_A_KIND} with each code"
    add("-v", "--verbose", action="store_true", help=about)


def main(arguments: Namespace) -> int:
    findings, tests = load(arguments.config)._check(arguments.team, arguments.minimum_tests, arguments.ignore)
    seen: Counter[str] = Counter()
    for finding in findings:
        seen[finding.code] += 1
        if arguments.verbose or seen[finding.code] <= MOST_OF_A_KIND:
            print(finding, end="\n\n")
    for code, amount in seen.items():
        if amount > MOST_OF_A_KIND and not arguments.verbose:
            print(f"{amount - MOST_OF_A_KIND} more with the code {code}; add -v to see them all")
    warnings = sum(finding.is_warning for finding in findings)
    problems = len(findings) - warnings
    verdict = count(problems, "problem") if problems else "no problems"
    verdict += f", {count(warnings, 'warning')}" if warnings else ""
    print(f"Checked {count(tests, 'test')}: {verdict}")
    return Exit.NOT_PASSED if problems else Exit.OK
