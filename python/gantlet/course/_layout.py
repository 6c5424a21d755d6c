"""The folder that a class is prepared in."""

from __future__ import annotations

import json
import os
import shutil
from pathlib import Path

from .._errors import printable, refusal
from .._files import writing
from ._folders import is_inside, remove
from ._submissions import CONFIG, TABLE, read_submissions, write_submissions
from ._submissions import MARKER as MARKER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

    from .._options import StrPath
    from .._project import Project
    from ._builds import Recipe
    from ._submissions import Submission

FORMAT = 1
OWN = ("teams", "tests", "logs", "download", CONFIG, TABLE)

# What a team is told. Some reasons are for the instructor alone, and name other teams.
TOLD = {
    "missing": "no submission was found",
    "ambiguous": "it is not settled which submission is this team's",
    "undated": "it is not settled when the submission came",
    "incomplete": "the work itself has not been fetched yet",
    "too-late": "the submission is too late: {}",
    "unreadable": "the submission cannot be read: {}",
    "build-failed": "the build failed: {}",
    "error": "the grader failed during the build: {}",
}


def for_team(one: Submission) -> str:
    return printable(TOLD.get(one.status, "{}").format(one.reason))


def tests_of(project: Project) -> Path:
    folders = set(project._core.test_folders)
    if len(folders) != 1:
        message = f"{project.file} has {len(folders)} folders of test files, and a class needs one"
        raise refusal("bad-value", message, "give its `dir` targets the same folder")
    return Path(folders.pop())


def own_packages(project: Project) -> dict[str, Path]:
    """The instructor's tests. If none of their folders is named for the solution, together they are its package."""
    folder = tests_of(project)
    if project.solution and not (folder / project.solution).is_dir():
        return {project.solution: folder}
    return {path.name: path for path in folder.iterdir() if path.is_dir() and not path.name.startswith(".")}


def is_newer(marker: Path) -> bool:
    try:
        return int(marker.read_bytes()) > FORMAT
    except (OSError, ValueError):
        return False


class Layout:
    def __init__(self, out: StrPath, inputs: Iterable[StrPath]) -> None:
        self.root = Path(out).resolve()
        if self.root.exists() and not (self.root / MARKER).exists() and (self.root.is_file() or os.listdir(self.root)):
            message = f"{os.fspath(out)} holds other files, and preparing a class there could remove them"
            raise refusal("overwrite", message, "give `--out` a folder that is new or empty")
        if is_newer(self.root / MARKER):
            message = f"a newer gantlet prepared the class in {os.fspath(out)}"
            raise refusal("overwrite", message, "upgrade gantlet, or give `--out` a folder that is new or empty")
        for given in map(Path, inputs):
            if any(is_inside(given, self.root / name) for name in OWN) or is_inside(self.root, given):
                message = f"{os.fspath(out)} and the input {given} lie one inside the other"
                raise refusal("overwrite", message, "give `--out` a folder apart from the inputs")
        self.download = self.root / "download"

    def checkout(self, team: str) -> Path:
        return self.root / "teams" / team

    def package(self, team: str) -> Path:
        return self.root / "tests" / team

    def log(self, team: str) -> Path:
        return self.root / "logs" / f"{team}.log"

    def earlier(self) -> dict[str, Submission]:
        if not (self.root / TABLE).exists():
            message = f"{self.root} holds no finished class, so there are no other teams to keep"
            raise refusal("usage", message, "prepare every team, without `--only`")
        return {one.team: one for one in read_submissions(self.root / TABLE)}

    def claim(self) -> None:
        self.root.mkdir(parents=True, exist_ok=True)
        (self.root / MARKER).write_text(f"{FORMAT}\n")
        remove(self.download)

    def clear(self, kept: Collection[str]) -> None:
        """The config goes first and comes back last, so that a class that is half prepared cannot be graded."""
        remove(self.root / CONFIG)
        remove(self.root / TABLE)
        spared = {path for team in kept for path in (self.checkout(team), self.package(team), self.log(team))}
        for folder in (self.root / name for name in ("teams", "tests", "logs")):
            folder.mkdir(exist_ok=True)
            for path in set(folder.iterdir()) - spared:
                remove(path)

    def add_packages(self, packages: dict[str, Path]) -> None:
        for name, source in packages.items():
            shutil.copytree(source, self.package(name), ignore=shutil.ignore_patterns(".git"))

    def finish(self, course: str, recipe: Recipe, submissions: Collection[Submission], hidden: list[StrPath]) -> None:
        def path(one: Submission, product: str) -> str:
            """For a team that is not ready, one where nothing is."""
            return f"teams/{one.team}/{product}" if one.status == "ready" else f"{one.status}/{one.team}"

        config: dict[str, object] = {"extends": os.path.relpath(course, self.root), "testDir": "tests"}
        config["testedExecutablePaths"] = {one.team: path(one, recipe.executable) for one in submissions}
        if recipe.runtime:
            config["runtimes"] = {one.team: path(one, recipe.runtime) for one in submissions if one.status == "ready"}
        config["reasons"] = {one.team: for_team(one) for one in submissions if one.status != "ready"}
        config["checkouts"] = {one.team: f"teams/{one.team}" for one in submissions if one.status == "ready"}
        config["hide"] = [".", *(os.path.relpath(os.path.realpath(path), self.root) for path in hidden)]
        write_submissions(self.root / TABLE, submissions)
        with writing(self.root / CONFIG) as file:
            file.write(json.dumps(config, indent=2, ensure_ascii=False) + "\n")
