"""`gantlet merge DIR... --out DIR`: the shards of a run, as one.

A mode that writes more than the run file has `finish` in its command's module, or `grade_merged` if it gives marks.
"""

from __future__ import annotations

import os
from argparse import Namespace
from importlib import import_module

from .. import _core
from .._api.run import Run
from .._command.arguments import Parser
from .._command.grading import add_grading, grade_options
from .._command.running import exit_status
from .._engine.marking import load_policy
from .._grading.terms import GradeOptions
from .._views.summary import closing_line
from . import DEFAULT_MODE, MODES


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
    command = import_module(f"{__package__}.{MODES.get(run._record.mode, MODES[DEFAULT_MODE])[0]}")
    grade = getattr(command, "grade_merged", None)
    if not grade and grade_options(arguments) != GradeOptions():
        arguments.parser.error("these shards do not come from `tournament`, so leave out the options for grading")
    print(closing_line(run))
    if grade:
        return int(grade(arguments, run))
    run._write(os.path.join(arguments.out, _core.RUN_FILE))
    return int(command.finish(arguments, run) if hasattr(command, "finish") else exit_status(run))
