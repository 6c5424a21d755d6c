"""Grading one submission on Gradescope's or PrairieLearn's machine, and the zip that Gradescope builds it from."""

from __future__ import annotations

import json
import os
import platform
import shlex
import tempfile
import threading
import time
import zipfile
from pathlib import Path

from .._core import suggest
from .._errors import ConfigError, refusal
from .._files import spare_inputs, writing
from .._project import Project, load
from ..course._builds import BUILD_SECONDS, Recipe, run_builds
from ..course._folders import MOST_BYTES, MOST_FILES, Unusable, is_inside, remove
from ..course._layout import MARKER
from ..course._sources import Handed, lay_out
from ..reporters._text import safe, shown_lines
from ._gradebook import check_out_of
from ._results import Gradescope, PrairieLearn, clipped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .._options import StrPath
    from ..course._builds import Commands

# A minute under Gradescope's usual limit, at which it would give 0 and no report.
TIME_LIMIT = 540.0
SETUP = """#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
command -v python3 >/dev/null || {{ apt-get update && apt-get install -y python3; }}
[ ! -f course/setup.sh ] || (cd course && bash setup.sh)
# So that a gantlet or a config that cannot work here fails now, and not for each student.
PYTHONPATH=lib python3 -m gantlet list {config} >/dev/null
"""
RUN = """#!/usr/bin/env python3
import sys
from pathlib import Path

root = Path(__file__).resolve().parent
sys.path.insert(0, str(root / "source/lib"))
from gantlet.exports import autograde

autograde(root / {config!r}, root / "submission", root / "results/results.json", **{options!r})
"""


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


def write_autograder(
    config: StrPath | None,
    out: StrPath,
    *,
    executable: StrPath,
    runtime: StrPath | None = None,
    build: Commands = (),
    build_timeout: float = BUILD_SECONDS,
    out_of: float | None = None,
    time_limit: float = TIME_LIMIT,
    wheel: StrPath | None = None,
) -> None:
    """Writes a zip for Gradescope that calls `autograde`. It holds the config's folder, less its executables.

    wheel: a wheel of gantlet for x86-64 Linux, to put in the zip in place of the gantlet that is running.
    """
    course, recipe = load(config), Recipe(executable, runtime, build)
    check_out_of(out_of)
    if not all(0 < seconds < 1e6 for seconds in (time_limit, build_timeout)):
        raise refusal("bad-value", "a limit of time must be above 0", "give a number of seconds")
    root, inside = Path(course.root), f"course/{os.path.basename(str(course.file))}"
    if not course._core.test_folders or not all(is_inside(Path(one), root) for one in course._core.test_folders):
        message = f"the zip holds only {root}, and the config has no test files inside that folder"
        raise refusal("bad-value", message, "move the config to a folder above its tests")
    if wheel is None and (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise refusal("bad-value", "this gantlet would not run on Gradescope", "give `--wheel`, for x86-64 Linux")
    spare_inputs(out, lambda: [("the config", course.file), ("the wheel", wheel)])
    options = {"executable": recipe.executable, "runtime": recipe.runtime, "build": recipe.commands}
    limits = {"build_timeout": build_timeout, "out_of": out_of, "time_limit": time_limit}
    scripts = {
        "setup.sh": SETUP.format(config=shlex.quote(inside)),
        "run_autograder": RUN.format(config=f"source/{inside}", options=options | limits),
    }
    # A submission could otherwise pass by running the solution.
    left_out = {os.path.realpath(path) for path in (*course.executables.values(), out)}
    files = {f"course/{name}": path for name, path in files_in(root) if os.path.realpath(path) not in left_out}
    if wheel is None:
        files |= {f"lib/gantlet/{name}": path for name, path in files_in(Path(__file__).parents[1])}
    with writing(out) as file, zipfile.ZipFile(file.buffer, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as made:
        for name, text in scripts.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100755 << 16
            made.writestr(entry, text)
        for name, path in files.items():
            made.write(path, name, compresslevel=1)
        for name, content in files_of_wheel(wheel) if wheel else ():
            made.writestr(f"lib/{name}", content)


def files_in(root: Path) -> Iterator[tuple[str, Path]]:
    """Not hidden folders, nor a class that was prepared there."""
    size = amount = 0
    for parent, folders, names in os.walk(root, followlinks=True):
        here = Path(parent)
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith((".", "__pycache__"))
            and not (here / name / MARKER).exists()
            and not is_inside(here, here / name)
        )
        for path in filter(Path.is_file, (here / name for name in sorted(names) if not name.startswith("."))):
            size, amount = size + path.stat().st_size, amount + 1
            if size > MOST_BYTES or amount > MOST_FILES:
                message = f"{root} holds over 1 GiB or {MOST_FILES:,} files"
                raise refusal("too-large", message, "keep the config and its tests in a folder of their own")
            yield str(path.relative_to(root)), path


def files_of_wheel(wheel: StrPath) -> list[tuple[str, bytes]]:
    try:
        with zipfile.ZipFile(wheel) as archive:
            archive.getinfo("gantlet/exports/__init__.py")
            return [(name, archive.read(name)) for name in archive.namelist()]
    except (OSError, KeyError, zipfile.BadZipFile):
        message = f"{os.fspath(wheel)} is not a wheel of gantlet"
        raise refusal("bad-value", message, "build one with `maturin build --release`") from None
