"""`gantlet list`."""

from ..reporters._text import safe
from ._arguments import Parser, add_selection, print_warnings, project_and_selectors, selection_options
from ._exit import Exit


def main(program: str, mode: str, words: list[str]) -> int:
    parser = Parser(program, mode, "[CONFIG] [SELECTOR...]", "tests/config.json -p arrays")
    add_selection(parser)
    arguments = parser.read(words)
    project, selectors = project_and_selectors(arguments)
    cases = project.select(selectors, **selection_options(arguments))
    print_warnings(project)
    print("\n".join(safe(case.id) for case in cases))
    return Exit.OK
