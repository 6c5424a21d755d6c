from . import vectors as vectors
from ._api.execution import Execution, Interrupted
from ._api.project import Project, load, run
from ._api.run import Run, open_run
from ._core import Bundle, Case, Change, Fatal, Finding, Problem, Result, Stats, Step, Suite
from ._engine.bugs import Bug, Example, Suspect
from ._grading.grades import Grades, Tournament
from ._grading.moves import Move
from ._grading.rows import Grade
from ._modes.compare.api import Comparison, Difference, compare
from ._modes.grade.api import grade
from ._modes.memcheck.api import Memcheck, memcheck
from ._modes.perf.api import Perf, perf
from ._modes.tournament.api import tournament
from ._triage.triage import Triage
from ._util.errors import ConfigError, NothingSelected
from .course.prepare import prepare_class
from .course.submissions import Class, Submission
from .reporters.base import ReporterBase

__version__: str

__all__ = [
    "Bug",
    "Bundle",
    "Case",
    "Change",
    "Class",
    "Comparison",
    "ConfigError",
    "Difference",
    "Example",
    "Execution",
    "Fatal",
    "Finding",
    "Grade",
    "Grades",
    "Interrupted",
    "Memcheck",
    "Move",
    "NothingSelected",
    "Perf",
    "Problem",
    "Project",
    "ReporterBase",
    "Result",
    "Run",
    "Stats",
    "Step",
    "Submission",
    "Suite",
    "Suspect",
    "Tournament",
    "Triage",
    "compare",
    "grade",
    "load",
    "memcheck",
    "open_run",
    "perf",
    "prepare_class",
    "run",
    "tournament",
]
