"""`gantlet merge DIR... --out DIR`: the shards of a run, as one."""

import os
import sys

from .. import _core
from .._grading.folder import Folder
from .._grading.saved import terms_of
from .._grading.scoring import Scoring
from .._grading.terms import load_policy
from .._memcheck import Memcheck
from .._perf import Perf
from .._run import Run
from ..reporters._summary import closing_line
from ._arguments import Parser
from ._exit import Exit
from ._grading import add_grading, asked_of, inert, print_notices, summary


def main(program: str, mode: str, words: list[str]) -> int:
    parser = Parser(program, mode, "DIR... --out DIR", "part1 part2 --out whole")
    parser.add_argument("folders", nargs="+", metavar="DIR", help="the --out folder of each shard")
    parser.add_argument("--out", required=True, metavar="DIR", help="the folder for the whole run's files")
    add_grading(parser)
    arguments = parser.read(words)
    load_policy(arguments.policy)
    run = Run(_core.Record.merge(arguments.folders, arguments.out))
    print(closing_line(run))
    if run._record.mode == "tournament":
        with Folder(arguments.out) as folder:
            last = folder if folder.is_finished else Folder(arguments.folders[0])
            scoring = Scoring(run, terms_of(run, asked_of(arguments), last, folder))
            saved = folder.save(scoring)
        print_notices(scoring)
        sys.stdout.writelines(inert(["", *summary(scoring, saved)]))
        return Exit.NOT_PASSED if scoring.obstacles or scoring.waiting else Exit.OK
    run._write(os.path.join(arguments.out, _core.RUN_FILE))
    if run._record.mode == "perf":
        Perf(run).save(arguments.out)
        return Exit.NOT_PASSED if run.stats.errors or run.stats.fatals else Exit.OK
    if run._record.mode == "memcheck":
        Memcheck(run).save(arguments.out)
    return Exit.OK if run.ok else Exit.NOT_PASSED
