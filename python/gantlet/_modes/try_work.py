"""`gantlet try`: a student runs an assignment's visible tests on their own work."""

from __future__ import annotations

import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path

from .._api.project import load
from .._command.arguments import Parser
from .._command.exit import Exit, on_stop
from .._core import Result, remove
from .._engine.marking import load_policy
from .._grading.course_failure import decoded, errors_of, given, outputs, programs_step, quote_text, what_happened
from .._grading.paths import Paths, without_libraries
from .._util.config_search import CONFIG_NAME
from .._util.errors import ConfigError, problem
from .._util.text import count, safe
from .._views.document import Block, Document, Part, Words
from ..course.folders import CHUNK, Unusable
from ..exports._bundle import unpacked, work_in
from ..exports._submission import NAME, Tester, recipe_of, why_untested
from .missing_tools import check_after, check_before, for_student


def declare(parser: Parser) -> None:
    parser.describe(
        "[BUNDLE] [WORK...]",
        """Test your work on an assignment before you hand it in. This builds a copy of your work as the grader
        will, and runs the tests that your instructor gave out. Your files are not changed. Grading may use more
        tests than these.""",
        {"Test the work in this folder": "tests.zip", "Test one file": "tests.zip calc.py"},
    )
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH")
    parser.operands["BUNDLE"] = (
        "your instructor's zip of tests, or the folder where you unpacked it (default: this folder)"
    )
    parser.operands["WORK"] = "your files, or the folder that holds them (default: this folder)"


def main(arguments: Namespace) -> int:
    folder = Path(tempfile.mkdtemp(prefix="gantlet-try-")).resolve()
    try:
        return try_work(arguments.paths, folder)
    except Unusable as error:
        print(f"Your work cannot be tested: {why_untested(error)}")
        return Exit.NOT_PASSED
    except ConfigError as error:
        raise for_student(error) from None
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
    check_before(tester.assignment)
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
    results = [result for result in run.results if tester.packing.counts(result)]
    check_after(results, tester.packing.wanted, tester.packing.files)
    paths_of = Paths([str(course.file), str(folder / "work" / NAME / CONFIG_NAME)], None)
    print(report(results, lambda text: without_libraries(paths_of.removed(text, NAME))).text(), end="")
    has_passed = all(result.status == "pass" for result in results)
    return Exit.INTERRUPTED if run.interrupted else Exit.OK if has_passed else Exit.NOT_PASSED


def report(results: list[Result], shown: Callable[[str], str]) -> Document:
    """An error that keeps several tests from running is shown once."""
    parts, errors = [], set()
    for result in (result for result in results if result.status != "pass"):
        blocks = list(failure(result, shown))
        if result.cause == "build":
            is_new = repr(blocks) not in errors
            errors.add(repr(blocks))
            blocks = blocks if is_new else [Words("It cannot run, because of the error above.")]
        hint = [Words(result.hint, "Hint")] if result.hint else []
        parts.append(Part(f"FAILED {result.title or result.name}", [*blocks, *hint]))
    passed = sum(result.status == "pass" for result in results)
    total = f"{passed} of {count(len(results), 'test')} passed"
    closing = Part(f"{total}." if parts else "No test failed.", [Words("Grading may use more tests than these.")])
    return Document("Your work", total, [*parts, closing])


def failure(result: Result, shown: Callable[[str], str]) -> Iterator[Block]:
    step = programs_step(result)
    if result.toolchain:
        yield Words(shown(what_happened(result) or result.reason))
        with open(result.path, "rb") as file:
            source = file.read(CHUNK)
        yield from given(result, (source, len(source)), shown)
        yield from outputs(result)
    elif result.cause == "reported":
        yield from quote_text("The test says", shown(decoded(result.actual) or result.reason).split("\n"))
    else:
        yield Words(shown(what_happened(result) or result.reason))
        yield from quote_text("Output", shown(decoded(step.stdout if step else b"")).split("\n"))
    yield from quote_text("Errors", shown(errors_of(step)).split("\n"))
