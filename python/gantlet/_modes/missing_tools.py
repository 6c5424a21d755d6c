"""Telling a tool that a student's machine lacks from a fault in the student's code."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Collection, Iterable
from itertools import pairwise
from pathlib import Path

from .._core import Result
from .._grading.course_failure import errors_of
from .._grading.course_feedback import printed
from .._grading.tool_output import among, file_named
from .._util.errors import ConfigError, problem
from ..course.assignment import Assignment
from ..course.naming import pieces_of

NO_PROGRAM = re.compile(r"cannot find the program `([^`/]+)`")
NO_IMPORT = re.compile(r"(?:E +)?ModuleNotFoundError: No module named '(\w+)'")


def missing(tool: str, fix: str = "install it") -> ConfigError:
    message = f"the tests need {tool}, which is missing on this machine, so your work was not tested"
    return problem("missing-path", message, f"{fix}, and run `gantlet try` again")


def for_student(error: ConfigError) -> ConfigError:
    """A student cannot mend the bundle's config, so a program that it names is one to install."""
    found = next(filter(None, (NO_PROGRAM.match(one.message) for one in error.problems)), None)
    return missing(f"the program `{found[1]}`") if found else error


def check_program(name: str) -> None:
    if not re.search(r"[/$]", name) and not shutil.which(name):
        raise missing(f"the program `{name}`")


def check_before(assignment: Assignment) -> None:
    """A compiler would report a missing library as errors in the code."""
    commands = assignment.recipe.commands
    for command in commands:
        check_program(command[0])
    for words in [*commands, *(target.words for target in assignment.targets)]:
        for piece in sorted(pieces_of(words)):
            if re.fullmatch(r"/[^*$]+\.jar", piece) and not os.path.exists(piece):
                raise missing(f"the library {piece}")


def check_after(results: Iterable[Result], wanted: Collection[str], theirs: Collection[str]) -> None:
    """`wanted` are the files that the student writes, and `theirs` are the instructor's."""
    own = {Path(part).stem for place in wanted for part in Path(place).parts}
    for result in (result for result in results if result.status != "pass"):
        for step in (step for step in result.steps if step.command):
            program = step.command[0]
            if step.exit_status is None and step.signal is None:
                check_program(program)
            for module in {after for word, after in pairwise(step.command) if word == "-m"} - own:
                # Python itself says this, with no traceback, before any of the student's code runs.
                if re.fullmatch(rf".*: No module named {re.escape(module)}\s*", errors_of(step)):
                    fix = f"install it with `{os.path.basename(program)} -m pip install {module}`"
                    raise missing(f"the Python package `{module}`", fix)
        # Without `wanted`, a module that the student has yet to write looks like a library.
        if own and result.cause == "build" and (name := failed_import(printed(result), theirs)) and name not in own:
            raise missing(f"the Python module `{name}`", "install the package that has it")


def failed_import(text: str, theirs: Collection[str]) -> str | None:
    """The module that a file of the instructor's could not import. What a student's file imports is their own fault."""
    last = ""
    for line in text.split("\n"):
        if found := NO_IMPORT.fullmatch(line):
            return found[1] if among({*map(os.path.basename, theirs)})(last) else None
        last = file_named(line) or last
    return None
