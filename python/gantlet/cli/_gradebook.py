"""The options of `grade` that fill in a gradebook."""

from __future__ import annotations

import os

from .._files import spare_inputs
from .._grading.folder import GRADEBOOK
from .._grading.grades import Grades
from .._grading.prepared import table_of
from ..course._submissions import TABLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

    from .._grading.scoring import Scoring
    from ..exports import Gradebook
    from ._arguments import Parser


def add_gradebook(parser: Parser) -> None:
    add = parser.add_argument_group("filling in a gradebook").add_argument
    add("--gradebook", metavar="FILE", help=f"your export from Canvas or Moodle; the result is {GRADEBOOK}")
    add("--column", metavar="NAME", help="the assignment's column")
    add("--out-of", type=float, metavar="POINTS", help="its full score, if the export does not say")
    add("--roster", metavar="FILE", help=f"each team's members (default: the class's {TABLE})")
    add("--id-column", metavar="NAME", help="the column of their ids (default: the one that holds most)")


def check_gradebook(parser: Parser, arguments: Namespace, folder: str) -> None:
    for name in "column", "out_of", "roster", "id_column":
        if getattr(arguments, name) is not None and not arguments.gradebook:
            parser.error(f"--{name.replace('_', '-')} has no meaning without --gradebook")
    # Each grading removes the last one's.
    spare_inputs(os.path.join(folder, GRADEBOOK), {"the gradebook": arguments.gradebook}.items)


def filled_gradebook(arguments: Namespace, scoring: Scoring, folder: str) -> Gradebook:
    from ..exports import fill_gradebook

    return fill_gradebook(
        arguments.gradebook,
        Grades(scoring),
        os.path.join(folder, GRADEBOOK),
        column=arguments.column,
        roster=arguments.roster or table_of(scoring.run),
        out_of=arguments.out_of,
        id_column=arguments.id_column,
    )
