"""`gantlet shrink CONFIG TEST`: cut one failing test down."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from pathlib import Path

from ..._api.project import Project
from ..._api.run import Run
from ..._command.arguments import RUNNING, Parser, add_config_and, add_options, job_options, project_and_selectors
from ..._command.exit import Exit
from ..._core import Result
from ..._triage.search import ADVICE, OBSTACLES, Scope, Search
from ..._util.errors import problem
from ..._util.files import protect_inputs, write_file
from ..._util.text import count, first_few, from_here, safe, safe_lines
from ..._views.failure import stream
from .command import add_budget, run_quietly, search_sandbox_help


def declare(parser: Parser) -> None:
    parser.describe(
        "[CONFIG] TEST [options]",
        """Cut one failing test down to a small test that fails in the same way. The original is not changed. To
        shrink a test with a wrong output, gantlet needs a correct program to compare with: name it as the config's
        `solution`.""",
        {
            "Print a small version of a test": "tests/big.c",
            "Save it as a new test": "tests/big.c --executable mine --write tests/small.c",
        },
    )
    add_config_and(parser, "TEST", "the id, name or path of one failing test")
    parser.add_argument("--write", metavar="FILE", help="write the small test to this new file, instead of printing it")
    add_budget(parser)
    add_options(parser, RUNNING, "job")
    parser.add_argument_group(RUNNING).add_argument("--sandbox", metavar="MODE", help=search_sandbox_help())


def main(arguments: Namespace) -> int:
    project, selectors = project_and_selectors(arguments)
    if not selectors:
        arguments.parser.error("name the test to shrink")
    options = job_options(arguments, project) | {"sandbox": arguments.sandbox}
    cases = project.select(selectors, **options)
    if len(cases) > 1:
        message = f"that selects {count(len(cases), 'test')}, such as {first_few([case.id for case in cases], 3)}"
        raise problem("usage", message, "name one of them, or run `gantlet triage` for them all")
    run = run_quietly(project, selectors, options)
    if run.interrupted:
        return Exit.INTERRUPTED
    failure = chosen_failure(run, project)
    own = Path(failure.path)
    path = Path(os.path.abspath(arguments.write or own.with_name(f"{own.stem}-small{own.suffix}")))
    if arguments.write:
        # Any other file is refused only later, since it may be the same result from an earlier call.
        programs = [("the executable", program) for program in project.executables.values()]
        protect_inputs(path, lambda: [("the config", project.file), ("the test itself", own), *programs])
    with Search(run, Scope(arguments.budget, bundles=[failure.bundle], progress=sys.stderr.isatty())) as search:
        bug, *_ = found = search.find()
        if bug.obstacle and search.is_interrupted:
            return Exit.INTERRUPTED
        if bug.obstacle:
            fix = ADVICE.get(bug.obstacle, "run the test by itself to see how it fails")
            raise problem("not-shrunk", f"{failure.id} cannot be shrunk: {OBSTACLES[bug.obstacle]}", fix)
        files, (before, after), result = bug.whole_test(path), bug.sizes, bug.results(run._record)[0]
        runs, limits = search.core.progress.runs, list(search.limits(found))
    told = [f"{failure.id} went from {before} to {count(after, 'token')}, in {count(runs, 'run')}.", *limits]
    told.append(f"It fails in {failure.bundle}: {result.reason}")
    if not bug.has_solution:
        told.append(
            "There is no solution to compare with, so the small test has no expected output, and may be invalid."
            " When the program is fixed, check the test and save its output with `gantlet bless`."
        )
    if arguments.write:
        write(files)
        told.append(f"Wrote {', '.join(from_here(str(file)) for file, _ in reversed(files))}.")
    else:
        show(files)
    print(*map(safe, told), sep="\n", file=sys.stderr)
    return Exit.INTERRUPTED if search.is_interrupted else Exit.OK


def chosen_failure(run: Run, project: Project) -> Result:
    """The first one, and the solution's only if no other program fails."""
    failures = [result for result in run.failures if result.status == "fail"]
    if not failures:
        result = next(iter(run.failures), run.results[0])
        why = f"is {result.marker}: {result.reason}" if result.status != "pass" else "passes"
        raise problem("not-shrunk", f"{result.id} {why}", "name a test that a program fails")
    return min(failures, key=lambda result: result.executable == project.solution)


def write(files: list[tuple[Path, bytes]]) -> None:
    """It replaces no file. One that already holds the same is the result of an earlier call."""
    changed = [(path, content) for path, content in files if not path.is_file() or path.read_bytes() != content]
    for path in (path for path, _ in changed if os.path.lexists(path)):
        raise problem("overwrite", f"the small test would overwrite {path}", "remove that, or name another file")
    for path, content in changed:
        write_file(path, content)


def show(files: list[tuple[Path, bytes]]) -> None:
    """Only the test goes to stdout, so that it can be redirected. A terminal gets no control codes."""
    *beside, (_, test) = files
    if sys.stdout.isatty():
        print(safe_lines(test.decode(errors="backslashreplace").expandtabs(4)))
    else:
        sys.stdout.buffer.write(test)
    sys.stdout.flush()
    for path, content in beside:
        name = f"With --write, {safe(path.name)}"
        lines = stream(name, content, len(content), False, most=20) or [f"{name} would be empty."]
        print(*lines, sep="\n", file=sys.stderr)
