"""A test harness and grader for compilers, interpreters and any program judged by its output.

PYTEST_DONT_REWRITE: without this word, pytest warns when it starts in a Python that has imported gantlet.
"""

# Names load on first use, so that pytest pays nothing for the plugin in a project that has no use for it.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import vectors as vectors
    from ._core import Bundle, Case, Change, Fatal, Finding, Problem, Result, Stats, Step, Suite
    from ._errors import ConfigError, Interrupted, NothingSelected
    from ._execution import Execution
    from ._grading.assignment import grade
    from ._grading.grades import Grades
    from ._grading.moves import Move
    from ._grading.rows import Grade
    from ._grading.tournament import Tournament, tournament
    from ._memcheck import Memcheck, memcheck
    from ._perf import Perf, perf
    from ._project import Project, load, run
    from ._run import Run, open_run
    from .course._prepare import prepare_class
    from .course._submissions import Class, Submission
    from .reporters._base import ReporterBase

    __version__: str
else:
    _HOMES = {
        "_core": "Bundle Case Change Fatal Finding Problem Result Stats Step Suite",
        "_errors": "ConfigError Interrupted NothingSelected",
        "_execution": "Execution",
        "_memcheck": "Memcheck memcheck",
        "_perf": "Perf perf",
        "_grading.assignment": "grade",
        "_grading.grades": "Grades",
        "_grading.moves": "Move",
        "_grading.rows": "Grade",
        "_grading.tournament": "Tournament tournament",
        "_project": "Project load run",
        "_run": "Run open_run",
        "course._prepare": "prepare_class",
        "course._submissions": "Class Submission",
        "reporters._base": "ReporterBase",
    }

    def __getattr__(name):
        from importlib import import_module

        if name == "__version__":
            return import_module("._core", __name__).VERSION
        if name == "vectors":
            return import_module(".vectors", __name__)
        for home, names in _HOMES.items():
            if name in names.split():
                globals()[name] = getattr(import_module(f".{home}", __name__), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return [*__all__, "__version__", "vectors"]


__all__ = [
    "Bundle",
    "Case",
    "Change",
    "Class",
    "ConfigError",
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
    "Tournament",
    "grade",
    "load",
    "memcheck",
    "open_run",
    "perf",
    "prepare_class",
    "run",
    "tournament",
]
