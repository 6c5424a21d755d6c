"""`gantlet explain RUN TEAM`: trace a mark to its tests and its arithmetic."""

import contextlib
import os
import sys

from .._errors import ConfigError
from .._grading.explain import MOST_LISTED, explanation
from .._grading.figures import mark
from .._grading.scoring import Marks, Scoring
from .._tables import read_table
from ..reporters._text import safe
from ._arguments import Parser
from ._exit import Exit
from ._grading import add_grading, policy_of, print_notices, saved_run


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
    compare_with(os.path.join(home, "grades.csv"), scoring.marks[arguments.team])
    return Exit.OK


def compare_with(path: str, marks: Marks) -> None:
    """With its `--policy` forgotten, this would explain a mark that nobody was given."""
    with contextlib.suppress(ConfigError):
        table = read_table(path, "the grades", ["team"])
        for row in table.rows:
            given = row[table.require("mark")]
            if row[table.require("team")] == marks.team and given != mark(marks.mark):
                message = f"{path} gives this team {given}, not {mark(marks.mark)}"
                print(safe(f"warning: {message}; if it was made with a --policy, give the same one"), file=sys.stderr)
