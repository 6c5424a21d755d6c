"""`script build`: run cmake and make in each repository."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

from ..._api.project import load
from ..._command.arguments import SANDBOXED, Parser, duration, sandbox_help
from ..._core import remove
from ..._util.errors import problem
from ..._util.files import writing
from ...course.builds import BUILD_SECONDS, Build, BuildSettings, located, run_builds
from .repositories import add_operands, each, folders_in, set_aside

# Stands in for a config, to give the builds the usual sandbox. It is never run.
NO_CONFIG = {"test": {"none": {"binary": "true"}}}


def declare(parser: Parser) -> None:
    add_operands(
        parser,
        "DIR LOG SUBSTRING JOBS [options]",
        "Run `cmake ..` and `make` in the build/ folder of each repository, after deleting what that folder held.",
        {"Build the repositories with `calc` in their names": "repos build.log calc 4"},
    )
    add, about = parser.add_argument, f"the time limit for each build command (default: {BUILD_SECONDS:g})"
    add("--build-timeout", type=duration, default=BUILD_SECONDS, metavar="SECONDS", help=about)
    add("--sandbox", metavar="MODE", help=sandbox_help("the builds", SANDBOXED))
    add("--config", metavar="FILE", help="a config whose `sandbox` settings apply to the builds")


def main(arguments: Namespace) -> int:
    folders = folders_in(arguments.dir, arguments.substring)
    if arguments.jobs < 1:
        arguments.parser.error("JOBS must be 1 or more")
    if not folders:
        raise problem("no-match", f"no folder in {arguments.dir} has `{arguments.substring}` in its name", "check both")
    course = load(arguments.config) if arguments.config else load(NO_CONFIG, root=arguments.dir)
    jobs, hidden = max(1, (os.cpu_count() or 1) // arguments.jobs), [arguments.dir, *(one / ".git" for one in folders)]
    settings = BuildSettings(
        course._core, arguments.build_timeout, jobs, sys.stderr.isatty(), arguments.sandbox, hidden
    )
    # Checks the numbers and the sandbox before anything is removed.
    for warning in settings.check():
        print(warning, end="\n\n", file=sys.stderr)
    lines = build_all(folders, arguments.log, arguments.jobs, settings)
    by_name = {folder.name: line for folder, line in zip(folders, lines, strict=True)}
    return each(by_name, by_name.__getitem__)


def build_all(folders: list[Path], log: str, threads: int, settings: BuildSettings) -> list[tuple[bool, str]]:
    """`log` gets every build's output. A copy stays in each build/, under the name that dragon-runner gives it."""
    commands = [located(["cmake", ".."]), located(["make", "-j", str(threads)])]
    with writing(log) as whole, tempfile.TemporaryDirectory(prefix="gantlet-logs-") as logs:
        builds = [Build(commands, folder / "build", folder, Path(logs, folder.name)) for folder in folders]
        for build in builds:
            set_aside(build.checkout, scripts_too=False)
            remove(build.cwd)
            build.cwd.mkdir()
        verdicts = run_builds(builds, settings)
        for build, (status, _) in zip(builds, verdicts, strict=True):
            if status != "pass":
                set_aside(build.checkout, scripts_too=True)
            heading = f"=== {build.checkout.name}: build {'succeeded' if status == 'pass' else 'failed'} ===\n"
            whole.buffer.write(os.fsencode(heading) + build.log.read_bytes() + b"\n")
            if build.cwd.is_dir() and not build.cwd.is_symlink():
                own = build.cwd / (Path(log).name + build.checkout.stem)
                remove(own)
                shutil.copyfile(build.log, own)
    return [(status == "pass", "[SUCCESS]" if status == "pass" else f"[FAILED] {why}") for status, why in verdicts]
