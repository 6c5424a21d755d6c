"""`gantlet report RUN`: replay a run file through reporters."""

from .._run import open_run
from ._arguments import Parser
from ._exit import Exit
from ._reporting import add_reporting, reporters
from ._signals import dying


def main(program: str, mode: str, words: list[str]) -> int:
    parser = Parser(program, mode, "RUN", "run.jsonl --reporter junit=junit.xml")
    parser.add_argument("run", metavar="RUN", help="a run file, as `--reporter jsonl=FILE` writes it")
    add_reporting(parser)
    arguments = parser.read(words)
    with dying():
        run = open_run(arguments.run)
    run.report(reporters(arguments))
    return Exit.OK if run.ok else Exit.NOT_PASSED
