"""`gantlet explain RUN TEAM`: trace a mark to its tests and its arithmetic."""

from __future__ import annotations

import sys
from argparse import Namespace

from .._command.arguments import Parser
from .._command.exit import Exit, dying
from .._command.grading import add_grading, escaped_for_ci, grade_options, print_notices
from .._grading.explain import MOST_LISTED, explanation
from .._grading.files import GRADES
from .._grading.saved import open_saved, terms_of
from .._grading.scoring import Scoring
from .._util.figures import mark
from .._util.text import safe


def declare(parser: Parser) -> None:
    parser.set_usage("RUN TEAM", "gantlet-out team2")
    parser.add_argument("run", metavar="RUN", help="a tournament's run file, or the folder that holds it")
    parser.add_argument("team", metavar="TEAM", help="the name of its executable")
    parser.add_argument("-v", "--verbose", action="store_true", help=f"list every test, and not only {MOST_LISTED}")
    add_grading(parser, with_feedback=False)


def main(arguments: Namespace) -> int:
    with dying():
        run, home = open_saved(arguments.run, latest=False)
    scoring = Scoring(run, terms_of(run, grade_options(arguments), home))
    scoring.check()
    most = run.stats.total if arguments.verbose else MOST_LISTED
    sys.stdout.writelines(escaped_for_ci(explanation(scoring, arguments.team, most).splitlines()))
    print_notices(scoring)
    given, now = home.record and home.record.teams.get(arguments.team), mark(scoring.marks[arguments.team].mark)
    if given and given.mark != now:
        print(safe(f"warning: {home.path / GRADES} gives this team {given.mark}, not {now}"), file=sys.stderr)
    return Exit.OK
