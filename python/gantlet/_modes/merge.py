"""`gantlet merge DIR... --out DIR`: the shards of a run, as one."""

from __future__ import annotations

import os
import sys
from argparse import Namespace

from .. import _core
from .._api.run import Run
from .._command.arguments import Parser
from .._command.exit import Exit
from .._command.grading import add_grading, escaped_for_ci, grade_options, print_notices, summary
from .._engine.marking import load_policy
from .._grading.folder import Folder
from .._grading.saved import terms_of
from .._grading.scoring import Scoring
from .._grading.terms import GradeOptions
from .._views.summary import closing_line
from .memcheck.api import Memcheck
from .perf.api import Perf


def declare(parser: Parser) -> None:
    parser.describe(
        "DIR... --out DIR [options]",
        """Join the shards of a run, which were each run with --shard and --out. This writes the same files as one
        whole run would have. If the shards come from `tournament`, it also gives the marks.""",
        {"Join two shards": "part1 part2 --out whole"},
    )
    parser.add_argument("folders", nargs="+", metavar="DIR", help="the folder that each shard was saved in")
    parser.add_argument("--out", required=True, metavar="DIR", help="the folder to write the whole run to (required)")
    add_grading(parser, "Grading (only for the shards of a tournament)")


def main(arguments: Namespace) -> int:
    load_policy(arguments.policy)
    run = Run(_core.Record.merge(arguments.folders, arguments.out))
    if run._record.mode != "tournament" and grade_options(arguments) != GradeOptions():
        arguments.parser.error("these shards do not come from `tournament`, so leave out the options for grading")
    print(closing_line(run))
    if run._record.mode == "tournament":
        with Folder(arguments.out) as folder:
            last = folder if folder.is_finished else Folder(arguments.folders[0])
            scoring = Scoring(run, terms_of(run, grade_options(arguments), last, folder))
            saved = folder.save(scoring)
        print_notices(scoring)
        sys.stdout.writelines(escaped_for_ci(["", *summary(scoring, saved)]))
        return Exit.NOT_PASSED if scoring.obstacles or scoring.is_pending else Exit.OK
    run._write(os.path.join(arguments.out, _core.RUN_FILE))
    if run._record.mode == "perf":
        Perf(run).save(arguments.out)
        return Exit.NOT_PASSED if run.stats.errors or run.stats.fatals else Exit.OK
    if run._record.mode == "memcheck":
        Memcheck(run).save(arguments.out)
    return Exit.OK if run.ok else Exit.NOT_PASSED
