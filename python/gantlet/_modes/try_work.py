"""`gantlet try`: a student runs an assignment's visible tests on their own work."""

from __future__ import annotations

import sys
import tempfile
from argparse import Namespace
from pathlib import Path

from .._api.project import load
from .._api.run import Run
from .._command.arguments import Parser
from .._command.exit import Exit, on_stop
from .._command.running import exit_status
from .._core import remove
from .._engine.marking import load_policy
from .._util.errors import problem
from .._util.text import count, safe
from .._views.failure import explanation
from ..course.folders import Unusable
from ..exports._bundle import unpacked, work_in
from ..exports._submission import NAME, Tester, recipe_of, why_untested


def declare(parser: Parser) -> None:
    parser.set_usage("[BUNDLE] [WORK...]", "tests.zip calc.py")
    about = "the bundle of tests, as a zip or unpacked, and your files or their folder (default for each: here)"
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help=about)


def main(arguments: Namespace) -> int:
    folder = Path(tempfile.mkdtemp(prefix="gantlet-try-")).resolve()
    try:
        return try_work(arguments.paths, folder)
    except Unusable as error:
        print(f"Your work cannot be tested: {why_untested(error)}")
        return Exit.NOT_PASSED
    finally:
        remove(folder)


def try_work(paths: list[Path], folder: Path) -> int:
    found = ((path, home) for path in [*paths, Path()] if (home := unpacked(path, folder / "bundle")))
    bundle, home = next(found, (Path(), None))
    if home is None:
        fix = "name the zip that your instructor gave out, or run this in the folder where you unpacked it"
        raise problem("no-config", "cannot find the bundle of tests", fix)
    course = load(home)
    (folder / "work").mkdir()
    tester = Tester(course, *recipe_of(course), load_policy(None), folder / "work")
    own = [path for path in paths if path != bundle] or [Path()]
    if not paths or own == [Path()]:
        # Work that is in the bundle's folder comes first, wherever that is.
        has_work = bundle.is_dir() and work_in([bundle], tester.packing, bundle)
        own = [bundle] if has_work else own
    project, notes = tester.take(work_in(own, tester.packing, bundle))
    sys.stdout.writelines(f"Note: {safe(note)}\n" for note in notes)
    sandbox = "off" if course._core.sandbox == "off" else "auto"
    execution = project.start(executables=NAME, sandbox=sandbox, progress=sys.stderr.isatty())
    with on_stop(execution.cancel):
        run = execution.wait()
    print(*lines_of(run), sep="\n")
    return exit_status(run)


def lines_of(run: Run) -> list[str]:
    lines = []
    for result in run.results:
        lines.append(f"{'passed' if result.status == 'pass' else 'FAILED'}  {safe(result.title or result.id)}")
        if result.status != "pass":
            lines += [f"    {line}" for line in [safe(result.reason), *explanation(result)]]
    passed = sum(result.status == "pass" for result in run.results)
    return [*lines, "", f"{passed} of {count(len(run.results), 'test')} passed. Grading may use more tests than these."]
