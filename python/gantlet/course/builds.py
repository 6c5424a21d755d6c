"""Building submissions, on the workers that run tests."""

from __future__ import annotations

import contextlib
import math
import os
import shlex
import shutil
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, TypeAlias

from .. import _core
from .._core import remove
from .._engine.workers import new_pool
from .._util.errors import problem
from .._util.files import StrPath
from .._util.progress import Progress
from .folders import entries, is_inside
from .naming import kind_of

Commands: TypeAlias = str | Iterable[str | Sequence[StrPath]]
BUILD_SECONDS = 600.0
SHELL_WORDS = {"&&", "||", ";", "|", ">", ">>", "<", "2>&1"}
OBJECT_SUFFIXES = (".o", ".a", ".so", ".dylib", ".class", ".jar")


@dataclass(frozen=True)
class Build:
    commands: list[list[str]]
    cwd: Path
    checkout: Path
    """The one folder that it may change."""
    log: Path


@dataclass(frozen=True)
class BuildSettings:
    """How builds are run."""

    course: _core.Project
    """The config whose sandbox they get."""
    timeout: float = BUILD_SECONDS
    jobs: int | None = None
    progress: bool | None = False
    sandbox: str | None = None
    """A sandbox mode that overrides the config's."""
    hidden: Sequence[StrPath] = ()

    def check(self, *, is_confined: bool = True) -> list[_core.Problem]:
        """Refuses a bad number or a bad sandbox, and returns warnings of what the sandbox cannot enforce."""
        return self._run([], lambda _: None, is_confined)[1]

    def _run(
        self, builds: list[Build], watch: Callable[[list[tuple[int, bool]]], None], is_confined: bool = True
    ) -> tuple[list[_core.Built], list[_core.Problem]]:
        options: _core.Options = {"timeout": self.timeout, "jobs": self.jobs, "sandbox": self.sandbox}
        project = self.course if is_confined else None
        with contextlib.closing(new_pool()) as pool:
            return _core.run_builds(pool, builds, options, project, list(self.hidden), watch)


def run_builds(
    builds: list[Build], settings: BuildSettings, until: float = math.inf, passed: Callable[[int], None] | None = None
) -> list[tuple[str, str]]:
    """The status and the reason of each, as of a test. `passed` gets each build's number as soon as it passes.

    Raises `TimeoutError` once `time.monotonic()` passes `until`.
    """
    told: set[int] = set()

    def watch(ended: list[tuple[int, bool]]) -> None:
        for number, has_passed in ended:
            told.add(number)
            if passed and has_passed:
                passed(number)
        bar.show(len(told))
        if time.monotonic() > until:
            raise TimeoutError

    for build in builds:
        build.log.write_bytes(b"")
    with contextlib.closing(Progress(len(builds), settings.progress, "builds")) as bar:
        verdicts, _ = settings._run(builds, watch)
    for build, verdict in zip(builds, verdicts, strict=True):
        with open(build.log, "a", encoding="utf-8") as log:
            # A team's feedback quotes this log, and the help is about the config.
            remarks = verdict.help and f"for the instructor: {verdict.help}", verdict.reason
            log.writelines(f"\n[{remark}]\n" for remark in remarks if remark)
    return [(verdict.status, verdict.reason) for verdict in verdicts]


def located(words: list[str]) -> list[str]:
    """Finds the program on PATH. A missing tool is the marker's problem, and must not fail every team."""
    if "/" in words[0] and not os.path.isabs(words[0]):
        return words
    found = shutil.which(words[0])
    if not found:
        fix = "install it; or, if it is a script in the submission, the config's `build` must have `./` before its name"
        raise problem("missing-path", f"cannot find the program `{words[0]}`, which the build needs", fix)
    return [os.path.abspath(found), *words[1:]]


def commands_of(given: Commands) -> list[list[str]]:
    commands = []
    for command in [given] if isinstance(given, str) else given:
        try:
            words = shlex.split(command) if isinstance(command, str) else [os.fspath(word) for word in command]
        except ValueError as error:
            raise problem("bad-value", f"cannot read the command `{command}`: {error}", "close its quote") from None
        if not words:
            raise problem("bad-value", "a build command is empty", "give one, such as `make`, or leave it out")
        if isinstance(command, str) and (SHELL_WORDS & set(words) or words[0] == "cd"):
            fix = (
                "give `build` one command at a time (as a list, or by repeating `--build`), or write:"
                f" sh -c {shlex.quote(command)}"
            )
            raise problem("bad-value", f"the command `{command}` needs a shell, but builds run without one", fix)
        commands.append(words)
    return commands


def within(path: StrPath, what: str) -> str:
    parts = PurePosixPath(path)
    if parts.is_absolute() or ".." in parts.parts:
        message = f"{what} `{os.fspath(path)}` is not inside a submission"
        raise problem("bad-value", message, "give its path from the top of each submission")
    return str(parts)


def is_script(path: Path) -> bool:
    with open(path, "rb") as file:
        return file.read(2) == b"#!"


def is_own_file(path: Path, checkout: Path) -> bool:
    return os.path.isfile(path) and is_inside(path, checkout)


class Recipe:
    """How each submission is built, and what that must leave."""

    def __init__(self, executable: StrPath, runtime: StrPath | None, build: Commands) -> None:
        self.executable = within(executable, "the executable")
        self.runtime = None if runtime is None else within(runtime, "the runtime")
        self.commands = commands_of(build)
        self.products = [path for path in (self.executable, self.runtime) if path]
        self._spared: set[str] = set()

    def spare(self, provided: Iterable[str]) -> None:
        """These files are the instructor's, so they stay even if they are compiled."""
        self._spared = set(provided)

    def top_names(self) -> set[str]:
        """The names expected at the top of a submission. A folder with such a name is not a wrapper to remove."""
        words = [os.path.normpath(word) for command in self.commands for word in command[1:]]
        return {word.partition("/")[0] for word in [*words, *self.products] if "/" in word or word != self.executable}

    def config(self, folders: Mapping[str, str]) -> dict[str, Any]:
        """The keys of a JSON config that run the program of each of these checkouts."""
        products = {"testedExecutablePaths": self.executable, "runtimes": self.runtime}
        paths = {key: {name: f"{folders[name]}/{path}" for name in folders} for key, path in products.items() if path}
        return paths | {"checkouts": folders}

    def start(self, checkout: Path, log: Path) -> Build:
        """Removes what was compiled elsewhere. A script may be source, so it is only made to look out of date."""
        for name, entry in entries(checkout):
            if name.endswith(OBJECT_SUFFIXES) and entry.is_file(follow_symlinks=False):
                os.utime(entry.path, (1, 1))
        for path in (checkout / product for product in self.products if product not in self._spared):
            if is_own_file(path, checkout) and (is_script(path) or kind_of(path.name)):
                os.utime(path, (1, 1))
            elif is_own_file(path, checkout):
                remove(path)
        commands = []
        for program, *arguments in map(located, self.commands):
            allow_to_run(checkout / program, checkout)
            commands.append([str(checkout / program), *arguments])
        return Build(commands, checkout, checkout, log)

    def judge(self, checkout: Path, verdict: tuple[str, str] = ("pass", "")) -> tuple[str, str]:
        """The submission's status and its reason, given its build's."""
        if verdict[0] != "pass":
            return "build-failed" if verdict[0] == "fail" else "error", verdict[1]
        for product in self.products:
            if not os.path.isfile(checkout / product):
                return "no-executable", f"the build did not make {product}" if self.commands else f"it has no {product}"
            if not is_inside(checkout / product, checkout):
                return "no-executable", f"its {product} is a link to a file outside the submission"
        allow_to_run(checkout / self.executable, checkout)
        return "ready", ""


@dataclass(frozen=True)
class Builder:
    """How all of a class's builds are run."""

    recipe: Recipe
    settings: BuildSettings

    def check(self) -> list[_core.Problem]:
        """Refuses a missing tool, a bad number or a bad sandbox. Returns what the sandbox cannot enforce."""
        for command in self.recipe.commands:
            located(command)
        return self.settings.check(is_confined=bool(self.recipe.commands or self.settings.sandbox))

    def build(
        self, places: list[tuple[Path, Path]], ready: Callable[[int], None] | None = None
    ) -> list[tuple[str, str]]:
        """Builds each (checkout, log), and returns its status and reason. `ready` is called as each one succeeds."""
        if not places or not self.recipe.commands:
            return [self.recipe.judge(checkout) for checkout, _ in places]
        judged: dict[int, tuple[str, str]] = {}

        def passed(number: int) -> None:
            judged[number] = self.recipe.judge(places[number][0])
            if ready and judged[number][0] == "ready":
                ready(number)

        for _, log in places:
            log.parent.mkdir(exist_ok=True)
        builds = [self.recipe.start(checkout, log) for checkout, log in places]
        verdicts = run_builds(builds, self.settings, passed=passed)
        return [judged.get(n) or self.recipe.judge(places[n][0], verdict) for n, verdict in enumerate(verdicts)]


def allow_to_run(path: Path, checkout: Path) -> None:
    """Makes the file executable, since uploads and commits from Windows have no modes."""
    if is_own_file(path, checkout):
        path.chmod(0o755)
