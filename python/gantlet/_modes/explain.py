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
    parser.describe(
        "RUN TEAM [options]",
        """Show how one team's mark was calculated, from the tests that it failed to any late penalty. This reads
        a finished grading. It runs no tests and changes no marks.""",
        {
            "Explain a mark": "gantlet-out team2",
            "See what the mark would be under another policy": "gantlet-out team2 --policy lenient.toml",
        },
    )
    parser.add_argument("run", metavar="RUN", help="the folder that `grade` wrote, or the run file in it")
    parser.add_argument("team", metavar="TEAM", help="the team, or the id, login or name of a student in it")
    about = f"list every test, and not only the first {MOST_LISTED} of each kind"
    parser.add_argument("-v", "--verbose", action="store_true", help=about)
    add_grading(parser, "Options", with_feedback=False)
    parser.reword(
        "--policy",
        "calculate the mark under this policy file, or under the built-in policy `default` or `dragon-runner`"
        " (default: the policy that the grading used)",
    )
    parser.reword("--force", "calculate the mark even if the run is incomplete or has problems")


def main(arguments: Namespace) -> int:
    with dying():
        run, home = open_saved(arguments.run, latest=False)
    scoring = Scoring(run, terms_of(run, grade_options(arguments), home))
    scoring.check()
    team = scoring.team_called(arguments.team)
    most = run.stats.total if arguments.verbose else MOST_LISTED
    sys.stdout.writelines(escaped_for_ci(explanation(scoring, team, most).splitlines()))
    print_notices(scoring)
    given, now = home.record and home.record.teams.get(team), mark(scoring.marks[team].mark)
    if given and given.mark != now:
        print(safe(f"warning: {home.path / GRADES} gives this team {given.mark}, not {now}"), file=sys.stderr)
    return Exit.OK
