"""`gantlet merge DIR... --out DIR`: the shards of a run, as one."""

import os

from .. import _core
from .._run import Run
from ..reporters._summary import closing_line
from ._arguments import Parser
from ._exit import Exit


def main(program: str, mode: str, words: list[str]) -> int:
    parser = Parser(program, mode, "DIR... --out DIR", "part1 part2 --out whole")
    parser.add_argument("folders", nargs="+", metavar="DIR", help="the --out folder of each shard")
    parser.add_argument("--out", required=True, metavar="DIR", help="the folder for the whole run's files")
    arguments = parser.read(words)
    run = Run(_core.Record.merge(arguments.folders, arguments.out))
    run._write(os.path.join(arguments.out, _core.RUN_FILE))
    print(closing_line(run))
    return Exit.OK if run.ok else Exit.NOT_PASSED
