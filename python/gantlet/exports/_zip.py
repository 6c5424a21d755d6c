"""The zip that Gradescope builds an autograder from."""

from __future__ import annotations

import os
import platform
import shlex
import zipfile
from pathlib import Path

from .._errors import refusal
from .._files import spare_inputs, writing
from .._project import load
from ..course._builds import BUILD_SECONDS, Recipe
from ..course._folders import MOST_BYTES, MOST_FILES, is_inside
from ..course._layout import MARKER
from ._autograder import TIME_LIMIT
from ._gradebook import check_out_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .._options import StrPath
    from ..course._builds import Commands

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
