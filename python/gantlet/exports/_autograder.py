"""Grading one submission on Gradescope's or PrairieLearn's machine."""

from __future__ import annotations

import json
import tempfile
import threading
import time
from pathlib import Path

from .._api.project import load
from .._core import SingleScore, remove, suggest
from .._engine.marking import Policy, load_policy, teams_of
from .._engine.run_data import RunData
from .._engine.single import left_out_by_solution
from .._util.errors import ConfigError, problem
from .._util.files import StrPath, write_file
from ..course.builds import Commands
from ..course.folders import Unusable
from ..reporters.sites import Gradescope, PrairieLearn, clipped
from ._submission import NAME, Tester, recipe_of, why_untested

# A minute under Gradescope's usual limit, at which it would give 0 and no report.
TIME_LIMIT = 540.0


def autograde(
    config: StrPath,
    submission: StrPath,
    results: StrPath,
    *,
    executable: StrPath | None = None,
    runtime: StrPath | None = None,
    build: Commands | None = None,
    build_timeout: float | None = None,
    policy: Policy = None,
    site: str = "gradescope",
    out_of: float | None = None,
    time_limit: float = TIME_LIMIT,
) -> None:
    """Builds a copy of the folder `submission`, runs the config's tests on it, and writes the file `results`.

    site: "gradescope" or "prairielearn".
    time_limit: seconds for all of it. Tests that are not reached by then earn nothing.
    policy: as for `gantlet.tournament`. The default is the config's.
    The rest are as for `gantlet.prepare_class`.
    """
    reporters = {"gradescope": Gradescope(results, out_of=out_of), "prairielearn": PrairieLearn(results)}
    if site not in reporters:
        raise problem("bad-value", f"there is no site `{site}`", suggest(site, list(reporters)))
    reporter, until = reporters[site], time.monotonic() + time_limit

    def leave(message: str) -> None:
        write_file(results, json.dumps(reporter._unscored(clipped(message, 50_000))))

    leave("The grader did not finish. Please tell the staff.")
    folder = Path(tempfile.mkdtemp(prefix="gantlet-submission-")).resolve()
    try:
        course = load(config)
        recipe, seconds = recipe_of(course, executable, runtime, build, build_timeout)
        rules = load_policy(course._core.policy() if policy is None else policy)
        tester = Tester(course, recipe, seconds, rules, folder)
        excluded = left_out_by_solution(tester.with_solution()._core, rules, {})

        def score(run: RunData) -> SingleScore:
            results = list(run._each_result())
            if not run.interrupted and tester.packing.missing(results):
                raise Unusable("some of the tests did not appear when they were built with it")
            others = {one.id: "the solution does not pass it" for one in results if not tester.packing.counts(one)}
            return SingleScore(run._record, rules, teams=teams_of(course._core), excluded=excluded | others)

        reporter._score = score
        project, _ = tester.take([(Path(submission), "")], until)
        with project.start(executables=NAME, reporters=reporter) as execution:
            timer = threading.Timer(until - time.monotonic(), execution.cancel)
            timer.start()
            try:
                execution.wait()
            finally:
                timer.cancel()
    except Unusable as error:
        leave(f"This submission cannot be tested: {why_untested(error)}")
    except ConfigError as error:
        leave(f"The grader is not set up right. Please tell the staff.\n\n{error}")
        raise
    finally:
        remove(folder)
