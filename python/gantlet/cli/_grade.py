"""`gantlet grade RUN`: mark a saved tournament."""

from .._grading.folder import write_files
from .._grading.scoring import Scoring
from ._arguments import Parser
from ._exit import Exit
from ._gradebook import add_gradebook, check_gradebook, filled_gradebook
from ._grading import add_grading, policy_of, print_notices, saved_run, summary


def main(program: str, mode: str, words: list[str]) -> int:
    parser = Parser(program, mode, "RUN", "gantlet-out --policy policy.toml")
    parser.add_argument("run", metavar="RUN", help="a tournament's run file, or the folder that holds it")
    parser.add_argument("--out", metavar="DIR", help="the folder for the files (default: the run's)")
    add_grading(parser)
    add_gradebook(parser)
    arguments = parser.read(words)
    policy = policy_of(arguments)
    run, home = saved_run(arguments.run)
    check_gradebook(parser, arguments, arguments.out or home)
    scoring = Scoring(run, policy, arguments.force)
    scoring.check()
    write_files(scoring, arguments.out or home)
    print_notices(scoring)
    print(*summary(scoring, arguments.out or home), sep="\n")
    if arguments.gradebook:
        print(filled_gradebook(arguments, scoring, arguments.out or home))
    return Exit.OK
