"""The folder that a class is prepared in."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from .._api.project import Project
from .._core import remove
from .._util.errors import printable, problem
from .._util.files import StrPath, try_lock, write_file
from .assignment import Assignment
from .digests import digest_of
from .folders import is_inside
from .submissions import CONFIG, MARKER, SOLUTION, TABLE, Submission, write_submissions

FORMAT = 2
STATE, DRAFT = ".gantlet-state", ".gantlet-draft"
# BUILDS and TRIALS are folders, with a record for each team.
OPTIONS, BUILDS, TRIALS = f"{STATE}/options.json", f"{STATE}/builds", f"{STATE}/trials"
# A record in STATE.
ARRIVALS = "arrivals"
OWN = ("teams", "tests", "logs", "download", SOLUTION, CONFIG, TABLE, STATE, DRAFT)

# What a team is told. Some reasons are for the instructor alone, and name other teams.
TEAM_MESSAGES = {
    "missing": "no submission was found",
    "ambiguous": "it is not settled which submission is this team's",
    "undated": "it is not settled when the submission came",
    "incomplete": "the work itself has not been fetched yet",
    "too-late": "the submission is too late: {}",
    "unreadable": "the submission cannot be read: {}",
    "build-failed": "the build failed: {}",
    "error": "the grader failed: {}",
}


def for_team(one: Submission) -> str:
    return printable(TEAM_MESSAGES.get(one.status, "{}").format(one.reason))


def tests_of(project: Project) -> Path:
    folders = set(project._core.test_folders)
    if len(folders) != 1:
        message = f"{project.file} has {len(folders)} folders of test files, and teams' tests need one"
        raise problem("bad-value", message, "give its `dir` targets the same folder")
    return Path(folders.pop())


def own_packages(project: Project, assignment: Assignment, *, is_tournament: bool) -> dict[str, Path] | None:
    """The instructor's tests. If none of their folders is named for the solution, together they are its package.

    None if they stay where they are, as an ordinary course's do.
    """
    is_plain = all(target.has_files and "points" not in target.table for target in assignment.targets)
    if not is_tournament and not (is_plain and len(set(project._core.test_folders)) == 1):
        return None
    folder = tests_of(project)
    if project.solution and not (folder / project.solution).is_dir():
        return {project.solution: folder}
    return {path.name: path for path in folder.iterdir() if path.is_dir() and not path.name.startswith(".")}


def check_format(out: StrPath) -> None:
    with contextlib.suppress(OSError, ValueError):
        if int(Path(out, MARKER).read_bytes()) > FORMAT:
            message = f"a newer gantlet prepared the class in {os.fspath(out)}"
            raise problem("overwrite", message, "upgrade gantlet, or give `--out` a folder that is new or empty")


class ClassPaths:
    def __init__(self, root: Path, solution: str | None = None) -> None:
        self.root, self.packages, self._solution = root, root / "tests", solution

    def checkout(self, team: str) -> Path:
        return self.root / SOLUTION if team == self._solution else self.root / "teams" / team

    def package(self, team: str) -> Path:
        return self.packages / team

    def log(self, team: str) -> Path:
        return self.root / "logs" / f"{team}.log"


class Layout(ClassPaths):
    """Everything is laid out in `draft` first, and only what differs is then moved into place."""

    def __init__(self, out: StrPath, course: Project, assignment: Assignment, hidden: list[StrPath]) -> None:
        """`hidden` are the inputs that no team's program may read."""
        super().__init__(Path(out).resolve(), assignment.solution)
        if self.root.exists() and not (self.root / MARKER).exists() and (self.root.is_file() or os.listdir(self.root)):
            message = f"{os.fspath(out)} holds other files, and preparing a class there could remove them"
            raise problem("overwrite", message, "give `--out` a folder that is new or empty")
        check_format(out)
        self.assignment, self._hidden, self._copies_tests = assignment, hidden, False
        provided = [source for source, _ in course._core.provided]
        for given in map(Path, [*hidden, str(course.file), *course._core.test_folders, *provided]):
            if any(is_inside(given, self.root / name) for name in OWN) or is_inside(self.root, given):
                message = f"{os.fspath(out)} and the input {given} lie one inside the other"
                raise problem("overwrite", message, "give `--out` a folder apart from the inputs")
        self.download, self.draft = self.root / "download", ClassPaths(self.root / DRAFT, assignment.solution)
        self._withdrawn = self.draft.root / "earlier"
        self._has_new_tests = False

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Keeps other preparations out."""
        self.root.mkdir(parents=True, exist_ok=True)
        with open(self.root / MARKER, "ab") as marker:
            if not try_lock(marker.fileno()):
                message = f"another gantlet is preparing the class in {self.root}"
                raise problem("busy", message, "wait for it to end, or give another `--out`")
            try:
                self._discard()
                self.draft.packages.mkdir(parents=True)
                yield
            finally:
                self._discard()

    def draft_packages(self, packages: dict[str, Path] | None) -> None:
        self._copies_tests = packages is not None
        for name, source in (packages or {}).items():
            shutil.copytree(source, self.draft.package(name), ignore=shutil.ignore_patterns(".git"))
            # A folder that cannot be written to cannot be moved.
            self.draft.package(name).chmod(0o755)

    def begin(self, options: Mapping[str, object]) -> None:
        """Removes the config first, and `finish` restores it last, so a half-prepared class cannot be graded."""
        self._withdrawn.mkdir()
        for name in CONFIG, TABLE:
            with contextlib.suppress(FileNotFoundError):
                (self.root / name).rename(self._withdrawn / name)
        if (self.root / MARKER).read_bytes() != b"%d\n" % FORMAT:
            (self.root / MARKER).write_bytes(b"%d\n" % FORMAT)
        store(self.root / OPTIONS, options)

    def keep_only(self, *, copied: Collection[str], built: Collection[str], tried: Collection[str]) -> None:
        """Removes what is left of all other teams."""
        kept = {self.checkout(team) for team in copied} | {self.log(team) for team in built}
        kept |= {self._record(BUILDS, team) for team in built} | {self._record(TRIALS, team) for team in tried}
        if not self.assignment.solution:
            remove(self.root / SOLUTION)
        for folder in (self.root / name for name in (BUILDS, TRIALS, "teams", "logs")):
            folder.mkdir(exist_ok=True)
            for path in set(folder.iterdir()) - kept:
                remove(path)

    def take_packages(self) -> None:
        self.packages.mkdir(exist_ok=True)
        names = os.listdir(self.draft.packages)
        gone = set(os.listdir(self.packages)) - set(names)
        for name in gone:
            remove(self.package(name))
        taken = [name for name in names if take(self.draft.package(name), self.package(name))]
        self._has_new_tests = bool(gone or taken)

    def take_checkout(self, team: str, *, even_if_same: bool) -> bool:
        return take(self.draft.checkout(team), self.checkout(team), even_if_same=even_if_same)

    def recall(self, kind: str, team: str) -> dict[str, Any]:
        """A record that is lost or damaged is empty, so its work is done again as if for the first time."""
        try:
            return dict(json.loads(self._record(kind, team).read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}

    def record(self, kind: str, team: str, data: Mapping[str, object]) -> None:
        store(self._record(kind, team), data)

    def forget(self, kind: str, team: str) -> None:
        remove(self._record(kind, team))

    def config(self, root: Path, checkouts: Mapping[str, Path]) -> dict[str, Any]:
        """A config for `root`, which runs the programs of these checkouts on the tests that are there."""
        hidden = [os.path.relpath(os.path.realpath(path), root) for path in [self.root, *self._hidden]]
        own = self.assignment.config(root, checkouts)
        tests = {"testDir": "tests"} if self._copies_tests else {}
        return {"extends": own["extends"], **tests, **own, "hide": hidden}

    def finish(self, submissions: Collection[Submission], built: Collection[str]) -> None:
        ready = {one.team: self.checkout(one.team) for one in submissions if one.status == "ready"}
        ready |= {name: self.checkout(name) for name in [self.assignment.solution] if name}
        config = self.config(self.root, ready)
        # A team that is not ready has a path where nothing is.
        nowhere = {one.team: f"{one.status}/{one.team}" for one in submissions}
        config["testedExecutablePaths"] = nowhere | config["testedExecutablePaths"]
        config["reasons"] = {one.team: for_team(one) for one in submissions if one.status != "ready"}
        source = self.draft.root
        write_submissions(source / TABLE, submissions)
        text = json.dumps(config, indent=2, ensure_ascii=False) + "\n"
        write_file(source / CONFIG, text.encode(errors="surrogateescape"))
        # The config's time tells a grading whether the class has changed since its run.
        is_same = all(digest_of(source / name) == digest_of(self._withdrawn / name) for name in (TABLE, CONFIG))
        if is_same and not self._has_new_tests and ready.keys().isdisjoint(built):
            source = self._withdrawn
        for name in TABLE, CONFIG:
            (source / name).rename(self.root / name)

    def _record(self, kind: str, team: str) -> Path:
        return self.root / kind / f"{team}.json"

    def _discard(self) -> None:
        remove(self.download)
        remove(self.draft.root)


def take(draft: Path, place: Path, *, even_if_same: bool = False) -> bool:
    """Whether the draft was moved into place."""
    if not even_if_same and digest_of(draft) == digest_of(place):
        return False
    remove(place)
    draft.rename(place)
    return True


def store(path: Path, data: Mapping[str, object]) -> None:
    """A file that already holds the data is left alone, so that a repeat changes nothing."""
    content = json.dumps(data, indent=2).encode() + b"\n"
    if not path.is_file() or path.read_bytes() != content:
        write_file(path, content)
