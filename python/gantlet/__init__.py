"""A test harness and grader for compilers, interpreters and any program judged by its output.

PYTEST_DONT_REWRITE: without this word, pytest warns when it starts in a Python that has imported gantlet.
"""

# Names load on first use, so that pytest pays nothing for the plugin in a project that has no use for it.
# Type checkers read `__init__.pyi`, which lists the same names.
_HOMES = {
    "_core": "Bundle Case Change Fatal Finding Problem Result Stats Step Suite",
    "_util.errors": "ConfigError NothingSelected",
    "reporters.base": "ReporterBase",
    "_engine.bugs": "Bug Example Suspect",
    "_triage.triage": "Triage",
    "_api.execution": "Execution Interrupted",
    "_api.project": "Project load run",
    "_api.run": "Run open_run",
    "course.prepare": "prepare_class",
    "course.submissions": "Class Submission",
    "_grading.grades": "Grades Tournament",
    "_grading.moves": "Move",
    "_grading.rows": "Grade",
    "_modes.compare.api": "Comparison Difference compare",
    "_modes.grade.api": "grade",
    "_modes.memcheck.api": "Memcheck memcheck",
    "_modes.perf.api": "Perf perf",
    "_modes.tournament.api": "tournament",
}
__all__ = sorted(" ".join(_HOMES.values()).split())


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
