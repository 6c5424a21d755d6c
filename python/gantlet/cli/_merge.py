"""`gantlet merge DIR... --out DIR`: the shards of a run, as one."""

import os

from .. import _core
from .._grading.folder import write_out
from .._memcheck import Memcheck
from .._perf import Perf
from .._run import Run
from ..reporters._summary import closing_line
from ._arguments import Parser
from ._exit import Exit
from ._grading import add_grading, policy_of, print_notices, summary


def main(program: str, mode: str, words: list[str]) -> int:
    parser = Parser(program, mode, "DIR... --out DIR", "part1 part2 --out whole")
    parser.add_argument("folders", nargs="+", metavar="DIR", help="the --out folder of each shard")
    parser.add_argument("--out", required=True, metavar="DIR", help="the folder for the whole run's files")
    add_grading(parser)
    arguments = parser.read(words)
    policy = policy_of(arguments)
    run = Run(_core.Record.merge(arguments.folders, arguments.out))
    run._write(os.path.join(arguments.out, _core.RUN_FILE))
    print(closing_line(run))
    if run._record.mode == "tournament":
        scoring = write_out(run, arguments.out, policy, force=arguments.force)
        print_notices(scoring)
        print("", *summary(scoring, arguments.out), sep="\n")
        return Exit.NOT_PASSED if scoring.obstacles else Exit.OK
    if run._record.mode == "perf":
        Perf(run).save(arguments.out)
        return Exit.NOT_PASSED if run.stats.errors or run.stats.fatals else Exit.OK
    if run._record.mode == "memcheck":
        Memcheck(run).save(arguments.out)
    return Exit.OK if run.ok else Exit.NOT_PASSED
