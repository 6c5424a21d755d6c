"""`gantlet grade RUN`: mark a saved tournament."""

from .._errors import refusal
from .._grading.folder import write_files
from .._grading.scoring import Scoring
from ..reporters._text import count, safe
from ._arguments import Parser
from ._exit import Exit
from ._gradebook import add_gradebook, check_gradebook, filled_gradebook
from ._grading import add_grading, changed_marks, policy_of, print_notices, saved_run, summary


def main(program: str, mode: str, words: list[str]) -> int:
    parser = Parser(program, mode, "RUN", "gantlet-out --policy policy.toml")
    parser.add_argument("run", metavar="RUN", help="a tournament's run file, or the folder that holds it")
    parser.add_argument("--out", metavar="DIR", help="the folder for the files (default: the run's)")
    add_grading(parser)
    add_gradebook(parser)
    arguments = parser.read(words)
    policy = policy_of(arguments)
    run, home = saved_run(arguments.run)
    folder = arguments.out or home
    check_gradebook(parser, arguments, folder)
    scoring = Scoring(run, policy, arguments.force)
    scoring.check()
    changes = [f"{team} from {old} to {new}" for team, (old, new) in changed_marks(scoring, folder).items()]
    if changes and not arguments.policy:
        message = f"no policy is given, and the default would change {count(len(changes), 'mark')}, as for {changes[0]}"
        raise refusal("other-policy", message, "give the `--policy` that made them, or `--policy default`")
    write_files(scoring, folder)
    print_notices(scoring)
    print(*summary(scoring, folder), sep="\n")
    if changes:
        print(f"{count(len(changes), 'mark')} changed", *(safe(f"  {change}") for change in changes), sep="\n")
    if arguments.gradebook:
        print(filled_gradebook(arguments, scoring, folder))
    return Exit.OK
