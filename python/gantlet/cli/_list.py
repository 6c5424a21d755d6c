"""`gantlet list`."""

import sys

from ..reporters._failure import failure_text
from ..reporters._text import safe
from ._arguments import Parser, add_selection, print_warnings, project_and_selectors, selection_options
from ._exit import Exit


def main(program: str, mode: str, words: list[str]) -> int:
    parser = Parser(program, mode, "[CONFIG] [SELECTOR...]", "tests/config.json -p arrays")
    add_selection(parser)
    arguments = parser.read(words)
    project, selectors = project_and_selectors(arguments)
    plan = project._select(selectors, selection_options(arguments))
    print_warnings(project)
    broken = {result.id: result for result in plan.broken()}
    sys.stdout.write("".join(f"{safe(case.id)}\n" for case in plan.cases() if case.id not in broken))
    for result in broken.values():
        print(f"FAIL {safe(result.id)}\n{failure_text(result)}\n", file=sys.stderr)
    return Exit.NOT_PASSED if broken else Exit.OK
