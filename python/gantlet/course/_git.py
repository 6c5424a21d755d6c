"""Reading a student's repository.

Git runs the programs that a repository's config and hooks name. So it is given a folder of ours, which links to the
repository's objects and refs and has nothing else of theirs.
"""

from __future__ import annotations

import contextlib
import io
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from .._errors import refusal
from .._files import writing
from ._folders import CHUNK, LONGEST_PATH, Filling, Unusable, entries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

SHARED = ("objects", "refs", "packed-refs", "shallow", "reftable")
# Each key that says how a repository is stored, with the value that is not the default.
EXTENSIONS = {"extensions.objectformat": "sha256", "extensions.refstorage": "reftable"}
SECONDS = 120
NO_COMMIT = "gantlet-no-commit"
LINK, SUBMODULE, PROGRAM = b"120000", b"160000", b"100755"


@dataclass(frozen=True)
class Commit:
    id: str
    time: int


def is_repository(folder: Path) -> bool:
    return os.path.lexists(folder / ".git")


@contextlib.contextmanager
def opened(folder: Path) -> Iterator[Repository]:
    if not shutil.which("git"):
        raise refusal("missing-path", f"{folder} is a repository, but git is not on PATH", "install git")
    with tempfile.TemporaryDirectory(prefix="gantlet-git-") as ours:
        yield Repository(folder.absolute(), Path(ours))


class Repository:
    def __init__(self, folder: Path, ours: Path) -> None:
        self._folder, self._theirs, self._ours = folder, folder / ".git", ours
        self._env = {"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C", "HOME": str(ours), "GIT_DIR": str(ours)}
        self._env |= {"GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1", "GIT_NO_REPLACE_OBJECTS": "1"}
        self._check_own()
        stated = self._git("config", "--file", str(self._theirs / "config"), "--no-includes", "--list").splitlines()
        used = {key.partition(".")[2]: value for key, value in EXTENSIONS.items() if f"{key}={value}" in stated}
        extensions = "".join(f"{key} = {value}\n" for key, value in used.items())
        (ours / "config").write_text(
            f"[core]\nrepositoryformatversion = 1\nfilemode = false\n[extensions]\n{extensions}"
        )
        shutil.copyfile(self._theirs / "HEAD", ours / "HEAD")
        for name in SHARED:
            if (self._theirs / name).exists():
                (ours / name).symlink_to(self._theirs / name)

    def history(self, branch: str | None) -> list[Commit]:
        """Newest first. Only first parents, since what was merged later was not on the branch when it was written."""
        if branch:
            tip = self._first_of(f"refs/heads/{branch}", f"refs/remotes/origin/{branch}")
            if not tip:
                raise Unusable(f"it has no branch `{branch}`", "missing")
        else:
            tip = self._usual_tip()
        return self._commits("--first-parent", tip) if tip else []

    def commit(self, name: str) -> Commit:
        found = self._first_of(name) if not name.startswith("-") else None
        if not found:
            raise Unusable(f"it has no commit `{name}`, which the roster names", "ambiguous")
        return self._commits("-1", found)[0]

    def export(self, commit: Commit, filling: Filling) -> None:
        """The bytes that were committed. `git archive` would let the student's attributes drop or change files."""
        listing, total = self._start("ls-tree", "-r", "-t", "-z", "--long", commit.id), 0
        with listing as (_, lines), self._start("cat-file", "--batch") as (requests, replies):
            for line in separated(lines):
                details, _, path = line.partition(b"\t")
                (mode, kind, blob, size), name = details.split(), os.fsdecode(path)
                if kind != b"blob":
                    filling.add_folder(name)
                    if mode == SUBMODULE:
                        filling.leave_out(name, "a submodule")
                    continue
                if not size.isdigit():
                    raise Unusable(f"its repository lacks the content of {name}; clone it in full")
                total += int(size)
                if total > filling.most_bytes:
                    filling.spend(total)
                requests.write(blob + b"\n")
                requests.flush()
                replies.readline()
                content = replies.read(int(size))
                if replies.read(1) != b"\n":
                    raise Unusable(f"git cannot read {name}")
                if mode == LINK:
                    filling.add_link(name, os.fsdecode(content[: LONGEST_PATH + 1]))
                else:
                    filling.add_file(name, io.BytesIO(content), is_program=mode == PROGRAM)

    def check_out(self, commit: Commit | None) -> None:
        """Changes the working files and HEAD, and no branch. Without a commit, no tracked file is left."""
        self._env |= {"GIT_WORK_TREE": str(self._folder), "GIT_INDEX_FILE": str(self._theirs / "index")}
        self._git("switch", "--quiet", *(["--detach", commit.id] if commit else ["--orphan", NO_COMMIT]))
        with writing(self._theirs / "HEAD") as head:
            head.buffer.write((self._ours / "HEAD").read_bytes())

    def _check_own(self) -> None:
        """In each of these ways, one submission could pass off another's commits as its own."""
        mend = "clone it again, without sharing"
        if self._theirs.is_symlink() or not self._theirs.is_dir():
            raise Unusable(f"its .git is not a folder of its own; {mend}")
        for name, entry in entries(self._theirs):
            is_plain = entry.is_dir(follow_symlinks=False) or entry.is_file(follow_symlinks=False)
            is_read = name.partition("/")[0] in (*SHARED, "HEAD", "config", "index")
            if name == "objects/info/alternates" or (is_read and not is_plain):
                raise Unusable(f"its .git/{name} leads outside the repository; {mend}")

    def _usual_tip(self) -> str | None:
        """The branch that is checked out, or that was before HEAD was moved back to a deadline."""
        head = self._git("symbolic-ref", "--quiet", "HEAD", may_fail=True).strip()
        if tip := head and self._first_of(head):
            return tip
        within = [] if head else ["--contains", "HEAD"]
        branches = self._git("for-each-ref", "--format=%(refname)", *within, "refs/heads").split()
        default = self._git("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD", may_fail=True).strip()
        usual = [default.replace("remotes/origin", "heads"), "refs/heads/main", "refs/heads/master"]
        return self._first_of(*(name for name in usual if name in branches), *branches, "HEAD")

    def _first_of(self, *names: str) -> str | None:
        found = (self._git("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}", may_fail=True) for name in names)
        return next(filter(None, map(str.strip, found)), None)

    def _commits(self, *words: str) -> list[Commit]:
        lines = self._git("rev-list", "--timestamp", *words, "--").splitlines()
        return [Commit(commit, int(time)) for time, commit in map(str.split, lines)]

    def _git(self, *words: str, may_fail: bool = False) -> str:
        try:
            done = subprocess.run(
                ["git", *words], env=self._env, cwd=self._ours, input=b"", capture_output=True, timeout=SECONDS
            )
        except subprocess.TimeoutExpired:
            raise Unusable(f"`git {words[0]}` took over {SECONDS} s") from None
        if done.returncode and not (may_fail and done.returncode == 1):
            said = " ".join(os.fsdecode(done.stderr).replace(str(self._ours), ".git").split())
            raise Unusable(f"`git {words[0]}` failed: {said[:300]}")
        return os.fsdecode(done.stdout)

    @contextlib.contextmanager
    def _start(self, *words: str) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        with subprocess.Popen(
            ["git", *words], env=self._env, cwd=self._ours, stdin=pipe, stdout=pipe, stderr=nowhere
        ) as git:
            try:
                yield cast("IO[bytes]", git.stdin), cast("IO[bytes]", git.stdout)
            except BaseException:
                git.kill()
                raise
        if git.returncode:
            raise Unusable(f"`git {words[0]}` failed: the repository is damaged or incomplete")


def separated(stream: IO[bytes]) -> Iterator[bytes]:
    """A few small trees can list billions of files, so the listing is never read whole."""
    rest = b""
    while chunk := stream.read(CHUNK):
        *whole, rest = (rest + chunk).split(b"\0")
        yield from whole
        if len(rest) > CHUNK:
            raise Unusable("it holds a path of over 1 MiB")


def last_by(history: list[Commit], time: float) -> Commit | None:
    return next((commit for commit in history if commit.time <= time), None)
