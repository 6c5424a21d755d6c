"""`gantlet report RUN`: replay a run file through reporters."""

import os

from .._errors import refusal
from .._run import open_run
from ._arguments import Parser
from ._exit import Exit
from ._reporting import add_reporting, reporters


def main(program: str, mode: str, words: list[str]) -> int:
    parser = Parser(program, mode, "RUN", "run.jsonl --reporter junit=junit.xml")
    parser.add_argument("run", metavar="RUN", help="a run file, as `--reporter jsonl=FILE` writes it")
    add_reporting(parser)
    arguments = parser.read(words)
    run, audience = open_run(arguments.run), reporters(arguments)
    for file in (reporter._destination for reporter in audience):
        if isinstance(file, str) and os.path.realpath(file) == os.path.realpath(arguments.run):
            raise refusal("usage", f"the report would overwrite the run file {file}", "name another file for it")
    run.report(audience)
    return Exit.OK if run.ok else Exit.NOT_PASSED
