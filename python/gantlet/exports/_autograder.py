"""Grading one submission on Gradescope's or PrairieLearn's machine."""

from __future__ import annotations

import json
import os
import tempfile
import threading
import time
from pathlib import Path

from .._core import suggest
from .._errors import ConfigError, refusal
from .._files import writing
from .._project import Project, load
from ..course._builds import BUILD_SECONDS, Recipe, run_builds
from ..course._folders import Unusable, remove
from ..course._sources import Handed, lay_out
from ..reporters._text import safe, shown_lines
from ._results import Gradescope, PrairieLearn, clipped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._options import StrPath
    from ..course._builds import Commands

# A minute under Gradescope's usual limit, at which it would give 0 and no report.
TIME_LIMIT = 540.0


def autograde(
    config: StrPath,
    submission: StrPath,
    results: StrPath,
    *,
    executable: StrPath,
    runtime: StrPath | None = None,
    build: Commands = (),
    build_timeout: float = BUILD_SECONDS,
    site: str = "gradescope",
    out_of: float | None = None,
    time_limit: float = TIME_LIMIT,
) -> None:
    """Builds a copy of the folder `submission`, runs the config's test files on it, and writes the file `results`.

    site: "gradescope" or "prairielearn".
    time_limit: seconds for all of it. Tests that are not reached by then earn nothing.
    The rest are as for `gantlet.prepare_class`.
    """
    reporters = {"gradescope": Gradescope(results, out_of=out_of), "prairielearn": PrairieLearn(results)}
    if site not in reporters:
        raise refusal("bad-value", f"there is no site `{site}`", suggest(site, list(reporters)))
    reporter, until = reporters[site], time.monotonic() + time_limit

    def leave(message: str) -> None:
        with writing(results) as file:
            json.dump(reporter._unscored(clipped(message, 50_000)), file)

    leave("The grader did not finish. Please tell the staff.")
    folder = Path(tempfile.mkdtemp(prefix="gantlet-submission-")).resolve()
    try:
        recipe, checkout = Recipe(executable, runtime, build), folder / "submission"
        lay_out(Handed("folder", "", parts=[(Path(submission), "")]), checkout, recipe.top_names())
        course = load(config)
        make(course, recipe, checkout, folder / "log", build_timeout, until)
        own: dict[str, object] = {"extends": os.path.abspath(config), "checkouts": {"submission": "."}}
        for key, path in ("testedExecutablePaths", recipe.executable), ("runtimes", recipe.runtime):
            own |= {key: {"submission": f"./{path}"}} if path else {}
        project, sandbox = load(own, root=checkout), course._core.sandbox or "auto"
        with project.start(executables="submission", reporters=reporter, sandbox=sandbox) as execution:
            timer = threading.Timer(until - time.monotonic(), execution.cancel)
            timer.start()
            try:
                execution.wait()
            finally:
                timer.cancel()
    except Unusable as error:
        leave(f"This submission cannot be tested: {error}")
    except ConfigError as error:
        leave(f"The grader is not set up right. Please tell the staff.\n\n{error}")
        raise
    finally:
        remove(folder)


def make(course: Project, recipe: Recipe, checkout: Path, log: Path, timeout: float, until: float) -> None:
    verdict = ("pass", "")
    if recipe.commands:
        try:
            [verdict], _ = run_builds([recipe.start(checkout, log)], timeout, 1, False, (course._core, None, []), until)
        except TimeoutError:
            verdict = ("fail", "the build took all of the time")
    status, reason = recipe.judge(checkout, verdict)
    if status != "ready":
        output = log.read_bytes() if log.exists() else b""
        raise Unusable("\n".join([safe(reason), "", *shown_lines(output, len(output), 100)]).strip())
