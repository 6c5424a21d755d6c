"""Reading a student's repository.

Git runs the programs that a repository's config and hooks name. So it is given a folder of ours, which links to the
repository's objects and refs and has nothing else of theirs.
"""

from __future__ import annotations

import contextlib
import errno
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from .._util.errors import problem
from .._util.files import write_file
from .folders import CHUNK, SafeFolder, Unusable, entries

SHARED = ("objects", "refs", "packed-refs", "shallow", "reftable")
# Each key that says how a repository is stored, with the value that is not the default.
EXTENSIONS = {"extensions.objectformat": "sha256", "extensions.refstorage": "reftable"}
REMOTE = re.compile(r"remote\.[\w-]+\.url")
SECONDS = 120
NO_COMMIT = "gantlet-no-commit"
FOLDER, LINK, SUBMODULE, PROGRAM = b"040000", b"120000", b"160000", b"100755"


@dataclass(frozen=True)
class Commit:
    id: str
    tree: str
    time: int
    """Its committer date."""
    author_time: int
    parents: tuple[str, ...]
    subject: str
    is_by_bot: bool
    is_cut: bool
    """Whether it has parents that a shallow clone left out."""

    @property
    def short(self) -> str:
        return self.id[:8]

    @property
    def last_time(self) -> int:
        return max(self.time, self.author_time)


class Unsettled(Unusable):
    """The clone does not show which commit to grade. Naming one in the roster settles it, as does any `fix`."""


def damaged(reason: str) -> Unusable:
    """The marker made the clone, so damage to it does not count against the team."""
    return Unusable(f"{reason}; clone it again, in full and without sharing", "incomplete")


def is_repository(folder: Path) -> bool:
    return os.path.lexists(folder / ".git")


@contextlib.contextmanager
def opened(folder: Path, name: str = ".git") -> Iterator[Repository]:
    if not shutil.which("git"):
        raise problem("missing-path", f"{folder} is a repository, but git is not on PATH", "install git")
    with tempfile.TemporaryDirectory(prefix="gantlet-git-") as ours:
        yield Repository(folder.absolute() / name, Path(ours))


class Repository:
    def __init__(self, git_folder: Path, ours: Path) -> None:
        self.git_folder, self._ours = git_folder, ours
        self._env = {"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C", "HOME": str(ours), "GIT_DIR": str(ours)}
        self._env |= {"GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1", "GIT_NO_REPLACE_OBJECTS": "1"}
        self._check_own()
        stated = self._git("config", "--file", str(self.git_folder / "config"), "--no-includes", "--list").splitlines()
        used = {key.partition(".")[2]: value for key, value in EXTENSIONS.items() if f"{key}={value}" in stated}
        pairs = (line.partition("=") for line in stated)
        urls = {key[len("remote.") : -len(".url")]: url for key, _, url in pairs if REMOTE.fullmatch(key)}
        self.remote = next(iter(urls)) if len(urls) == 1 else "origin"
        self.url = urls.get(self.remote, "")
        extensions = "".join(f"{key} = {value}\n" for key, value in used.items())
        (ours / "config").write_text(
            f"[core]\nrepositoryformatversion = 1\nfilemode = false\n[extensions]\n{extensions}"
        )
        shutil.copyfile(self.git_folder / "HEAD", ours / "HEAD")
        for name in SHARED:
            if (self.git_folder / name).exists():
                (ours / name).symlink_to(self.git_folder / name)

    def branches(self) -> tuple[dict[str, str], dict[str, str]]:
        """The commit of each of the clone's own branches, and of each that it has fetched."""
        starts = "refs/heads/", f"refs/remotes/{self.remote}/"
        # Git only warns of a ref that it cannot read, and goes on without it.
        listed = self._git("for-each-ref", "--format=%(objectname) %(refname)", *starts, may_warn=False)
        refs = {name: commit for commit, _, name in (line.partition(" ") for line in listed.split("\n"))}
        local, fetched = (
            {name.removeprefix(start): refs[name] for name in refs if name.startswith(start) and name != f"{start}HEAD"}
            for start in starts
        )
        return local, fetched

    def head(self) -> tuple[str, str]:
        """The branch that is checked out, or else the commit."""
        if branch := self._git("symbolic-ref", "--quiet", "HEAD", may_fail=True).strip():
            return branch.removeprefix("refs/heads/"), ""
        return "", self._git("rev-parse", "--verify", "HEAD^{commit}").strip()

    def default(self) -> str:
        """The remote's main branch, if the clone knows it."""
        start = f"refs/remotes/{self.remote}/"
        return self._git("symbolic-ref", "--quiet", f"{start}HEAD", may_fail=True).strip().removeprefix(start)

    def resolve(self, name: str) -> str:
        """The id of the commit of that name, if there is one."""
        if name.startswith("-"):
            return ""
        return self._git("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}", may_fail=True).strip()

    def commit(self, name: str) -> Commit:
        if found := self.resolve(name):
            return self.commits([found], "-1")[found]
        if (self.git_folder / "shallow").exists():
            raise damaged(f"its clone is shallow, and has no commit `{name}`, which the roster names")
        raise Unusable(f"it has no commit `{name}`, which the roster names", "ambiguous")

    def commits(self, tips: Iterable[str], *options: str) -> dict[str, Commit]:
        """These commits and all their ancestors, by id."""
        typed = "".join(f"{tip}\n" for tip in tips)
        form = "--format=%H%x00%T%x00%ct%x00%at%x00%P%x00%<(100,trunc)%an%x00%<(400,trunc)%s"
        listed = self._git("rev-list", form, *options, "--stdin", typed=typed) if typed else ""
        shallow = self.git_folder / "shallow"
        ends, found = set(os.fsdecode(shallow.read_bytes()).split() if shallow.exists() else ()), {}
        for line in listed.split("\n"):
            if line.count("\0") >= 6:
                name, tree, *dates, parents, author, subject = (part.strip() for part in line.split("\0", 6))
                time, author_time = (int(date) if date.isdigit() and len(date) < 20 else 0 for date in dates)
                is_cut = name in ends and "\nparent " in self._git("cat-file", "commit", name).partition("\n\n")[0]
                is_by_bot = author.endswith("[bot]")
                found[name] = Commit(name, tree, time, author_time, (*parents.split(),), subject, is_by_bot, is_cut)
        return found

    @contextlib.contextmanager
    def files(self, commit: str, safe_folder: SafeFolder) -> Iterator[Iterator[tuple[str, bytes, str, bytes]]]:
        """Each entry's path, mode, id and content. It stops at the size limit of `safe_folder`."""

        def each() -> Iterator[tuple[str, bytes, str, bytes]]:
            total = 0
            for line in separated(lines):
                details, _, path = line.partition(b"\t")
                (mode, kind, blob, size), name, content = details.split(), os.fsdecode(path), b""
                if kind == b"blob":
                    if not size.isdigit():
                        raise damaged(f"its clone lacks the content of {name}")
                    total += int(size)
                    if total > safe_folder.most_bytes:
                        safe_folder.spend(total)
                    requests.write(blob + b"\n")
                    requests.flush()
                    replies.readline()
                    content = replies.read(int(size))
                    if replies.read(1) != b"\n":
                        raise damaged(f"git cannot read {name}")
                yield name, mode, blob.decode(), content

        listing = self._start("ls-tree", "-r", "-t", "-z", "--long", commit)
        with listing as (_, lines), self._start("cat-file", "--batch") as (requests, replies):
            yield each()

    def check_out(self, commit: Commit | None) -> None:
        """Changes the working files and HEAD, and no branch. Without a commit, no tracked file is left."""
        self._env |= {"GIT_WORK_TREE": str(self.git_folder.parent), "GIT_INDEX_FILE": str(self.git_folder / "index")}
        self._git("switch", "--quiet", *(["--detach", commit.id] if commit else ["--orphan", NO_COMMIT]))
        write_file(self.git_folder / "HEAD", (self._ours / "HEAD").read_bytes())

    def _check_own(self) -> None:
        """Refuses links and alternates, with which a submission could pass off another's commits as its own."""
        if self.git_folder.is_symlink() or not self.git_folder.is_dir():
            raise damaged("its .git is not a folder of its own")
        for name, entry in entries(self.git_folder):
            is_plain = entry.is_dir(follow_symlinks=False) or entry.is_file(follow_symlinks=False)
            is_read = name.partition("/")[0] in (*SHARED, "HEAD", "config", "index")
            if name == "objects/info/alternates" or (is_read and not is_plain):
                raise damaged(f"its .git/{name} leads outside the repository")
            if is_read and not os.access(entry.path, os.R_OK):
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), entry.path)

    def _git(self, *words: str, typed: str = "", may_fail: bool = False, may_warn: bool = True) -> str:
        command, given = ["git", *words], typed.encode()
        try:
            done = subprocess.run(
                command, env=self._env, cwd=self._ours, input=given, capture_output=True, timeout=SECONDS
            )
        except subprocess.TimeoutExpired:
            raise Unusable(f"`git {words[0]}` took over {SECONDS} s; prepare the class again", "error") from None
        if (done.returncode and not (may_fail and done.returncode == 1)) or (done.stderr and not may_warn):
            said = " ".join(os.fsdecode(done.stderr).replace(str(self._ours), ".git").split())
            raise damaged(f"`git {words[0]}` failed: {said[:300]}")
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
            raise damaged(f"`git {words[0]}` failed: the clone is damaged or incomplete")


def separated(stream: IO[bytes]) -> Iterator[bytes]:
    """A few small trees can list billions of files, so the listing is never read whole."""
    rest = b""
    while chunk := stream.read(CHUNK):
        *whole, rest = (rest + chunk).split(b"\0")
        yield from whole
        if len(rest) > CHUNK:
            raise Unusable("it holds a path of over 1 MiB")
