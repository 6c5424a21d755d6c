"""The zip that Gradescope builds an autograder from."""

from __future__ import annotations

import os
import shlex
import tempfile
import zipfile
from pathlib import Path

from .._api.project import load
from .._engine.marking import check_out_of
from .._util.errors import problem
from .._util.files import StrPath, protect_inputs, writing
from ..course.builds import Commands
from ._autograder import TIME_LIMIT
from ._library import library
from ._needed import NeededFiles, inputs_of
from ._submission import recipe_of

SETUP = """#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
command -v python3 >/dev/null || {{ apt-get update && apt-get install -y python3; }}
[ ! -f {home}/setup.sh ] || (cd {home} && bash setup.sh)
# So that a gantlet or a config that cannot work here fails now, and not for each student.
PYTHONPATH=lib python3 -c 'import sys, gantlet.exports; gantlet.load(sys.argv[1])' {config}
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
    executable: StrPath | None = None,
    runtime: StrPath | None = None,
    build: Commands | None = None,
    build_timeout: float | None = None,
    out_of: float | None = None,
    time_limit: float = TIME_LIMIT,
    wheel: StrPath | None = None,
) -> None:
    """Writes a zip for Gradescope that calls `autograde`. It holds the tests that count, and the files that they need.

    wheel: a manylinux wheel of gantlet for x86-64, to put in the zip in place of the gantlet that is running.
    """
    course = load(config)
    recipe, seconds = recipe_of(course, executable, runtime, build, build_timeout)
    check_out_of(out_of)
    if not all(0 < limit < 1e6 for limit in (time_limit, seconds)):
        raise problem("bad-value", "a limit of time must be above 0", "give a number of seconds")
    protect_inputs(out, lambda: [*inputs_of(course), ("the wheel", wheel)])
    own = library(wheel or None)
    with tempfile.TemporaryDirectory(prefix="gantlet-zip-") as place:
        work, copy = Path(place).resolve() / "work", Path(place).resolve() / "copy"
        work.mkdir()
        needed = NeededFiles(course, recipe, seconds, work, for_students=False)
        options: dict[str, object] = {
            "executable": recipe.executable,
            "runtime": recipe.runtime,
            "build": recipe.commands,
        }
        options |= {"build_timeout": seconds, "policy": needed.policy, "out_of": out_of, "time_limit": time_limit}
        inside = f"course/{needed.config}"
        scripts = {
            "setup.sh": SETUP.format(config=shlex.quote(inside), home=shlex.quote(os.path.dirname(inside))),
            "run_autograder": RUN.format(config=f"source/{inside}", options=options),
        }
        needed.copy_to(copy).write((copy / needed.config).parent)
        files = {f"course/{path.relative_to(copy)}": path for path in sorted(copy.rglob("*"))}
        needed.check(copy)
        with (
            writing(out) as file,
            zipfile.ZipFile(file.buffer, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as made,
        ):
            for name, text in scripts.items():
                entry = zipfile.ZipInfo(name)
                entry.external_attr = 0o100755 << 16
                made.writestr(entry, text)
            for name, path in files.items():
                made.write(path, name, compresslevel=1)
            for name, content in own.items():
                entry = zipfile.ZipInfo(f"lib/{name}")
                entry.external_attr = 0o100644 << 16
                made.writestr(entry, content, zipfile.ZIP_DEFLATED, compresslevel=1)
