"""`gantlet explain RUN TEAM`: trace a mark to its tests and its arithmetic."""

import os
import sys

from .._grading.explain import MOST_LISTED, explanation
from .._grading.folder import GRADES
from .._grading.scoring import Scoring
from ..reporters._text import safe
from ._arguments import Parser
from ._exit import Exit
from ._grading import add_grading, changed_marks, policy_of, print_notices, saved_run


def main(program: str, mode: str, words: list[str]) -> int:
    parser = Parser(program, mode, "RUN TEAM", "gantlet-out team2 --policy policy.toml")
    parser.add_argument("run", metavar="RUN", help="a tournament's run file, or the folder that holds it")
    parser.add_argument("team", metavar="TEAM", help="the name of its executable")
    parser.add_argument("-v", "--verbose", action="store_true", help=f"list every test, and not only {MOST_LISTED}")
    add_grading(parser, with_feedback=False)
    arguments = parser.read(words)
    policy = policy_of(arguments)
    run, home = saved_run(arguments.run)
    scoring = Scoring(run, policy, arguments.force)
    scoring.check()
    sys.stdout.write(explanation(scoring, arguments.team, run.stats.total if arguments.verbose else MOST_LISTED))
    print_notices(scoring)
    # With its `--policy` forgotten, this would explain a mark that nobody was given.
    if change := changed_marks(scoring, home).get(arguments.team):
        message = f"{os.path.join(home, GRADES)} gives this team {change[0]}, not {change[1]}"
        print(safe(f"warning: {message}; if it was made with a --policy, give the same one"), file=sys.stderr)
    return Exit.OK
