"""What dragon-runner's scripts do to repositories in place. Each returns whether it went well, and a line to show."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import tempfile
from datetime import datetime
from pathlib import Path

from .._errors import refusal
from .._files import writing
from .._tables import read_text
from . import _git
from ._builds import Build, is_script, located, run_builds
from ._folders import Unusable, entries, is_inside, remove
from ._history import History
from ._intake import count_tests, gather
from ._roster import NAME, NAME_RULE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from ._builds import Confining

FEWEST_TESTS = 5
STALE = ".stale"


def read_key(path: str) -> dict[str, str]:
    """Each id's repository, from lines of `ID REPO` or `ID1,ID2 REPO`."""
    key: dict[str, str] = {}
    for number, line in enumerate(read_text(path, "the key file")[0].splitlines(), 1):
        words, place = re.findall(r"[^\s,;\"]+", line), f"{path}, line {number}"
        if not words or words[0].startswith("#"):
            continue
        if len(words) < 2 or len(re.sub(r"\s*[,;]\s*", ",", line).split()) > 2:
            raise refusal(
                "bad-key", f"{place}: this is not an id and a repository", "write `ID REPO` or `ID1,ID2 REPO`"
            )
        for member in words[:-1]:
            if not NAME.fullmatch(member):
                raise refusal("bad-key", f"{place}: `{member}` cannot be an id", NAME_RULE)
            if key.setdefault(member, words[-1]) != words[-1]:
                raise refusal("bad-key", f"{place}: `{member}` already has `{key[member]}`", "remove one of its lines")
    if not key:
        raise refusal("bad-key", f"the key file {path} lists nobody", "write a line `ID REPO` for each student")
    return key


def folders_in(folder: str, holding: str = "") -> list[Path]:
    try:
        paths = sorted(Path(folder).absolute().iterdir())
    except OSError as error:
        raise refusal("missing-path", f"cannot read {folder}: {error.strerror}", "give a folder that exists") from None
    return [path for path in paths if path.is_dir() and holding in path.name and not path.name.startswith(".")]


def repository_of(name: str, others: Collection[str], folders: list[Path]) -> Path:
    """A key gives a repository's whole name, or its end from a dash or an underscore. The longest key has it."""

    def fits(key: str, folder: Path) -> bool:
        return folder.name == key or folder.name.endswith((f"-{key}", f"_{key}"))

    longer = [other for other in others if len(other) > len(name) and other.endswith(name)]
    found = [folder for folder in folders if fits(name, folder) and not any(fits(other, folder) for other in longer)]
    found = [folder for folder in found if folder.name == name] or found
    if len(found) != 1:
        names = " and ".join(folder.name for folder in found)
        raise Unusable(f"{names} both match `{name}`" if found else f"no repository is, or ends in, `{name}`")
    return found[0]


def check_out(folder: Path, time: datetime) -> tuple[bool, str]:
    trouble = "no commit by then, so none of its files is checked out"
    with _git.opened(folder) as repository:
        try:
            versions = History(repository, None).by(time.timestamp(), time.timestamp())
            commit = versions[0].settled() if versions else None
        except _git.Doubt as doubt:
            mend = doubt.mend or "check out the right commit yourself"
            commit, trouble = None, f"{doubt}, so none of its files is checked out; {mend}"
        repository.check_out(commit)
    if commit is None:
        set_aside(folder, scripts_too=True)
        return False, trouble
    return True, f"{commit.id[:8]}, of {datetime.fromtimestamp(commit.time, time.tzinfo).isoformat(' ')}"


def set_aside(folder: Path, *, scripts_too: bool) -> None:
    """Renames the programs in bin/, so that none outlives its source. A script may be source, so it can come back."""
    programs = folder / "bin"
    if not programs.is_dir() or not is_inside(programs, folder):
        return
    for path in sorted(programs.iterdir()):
        is_source = path.is_file() and not path.is_symlink() and is_script(path) and not scripts_too
        is_program = path.is_symlink() or (path.is_file() and (path.stat().st_mode & 0o111 or ".so" in path.suffixes))
        if path.suffix == STALE and is_source and not os.path.lexists(path.with_suffix("")):
            path.rename(path.with_suffix(""))
        elif path.suffix != STALE and is_program and not is_source:
            remove(path.with_name(path.name + STALE))
            path.rename(path.with_name(path.name + STALE))


def build_all(
    folders: list[Path], log: str, threads: int, timeout: float, progress: bool, confining: Confining
) -> list[tuple[bool, str]]:
    """`log` gets every build's output. Each also stays in its own build/, under dragon-runner's name for it."""
    commands = [located(["cmake", ".."]), located(["make", "-j", str(threads)])]
    with writing(log) as whole, tempfile.TemporaryDirectory(prefix="gantlet-logs-") as logs:
        builds = [Build(commands, folder / "build", folder, Path(logs, folder.name)) for folder in folders]
        for build in builds:
            set_aside(build.checkout, scripts_too=False)
            remove(build.cwd)
            build.cwd.mkdir()
        verdicts, _ = run_builds(builds, timeout, max(1, (os.cpu_count() or 1) // threads), progress, confining)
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


def gather_package(member: str, name: str, folder: Path, package: Path) -> tuple[bool, str]:
    names = [name.partition("-")[2], folder.name.partition("-")[2], member, name]
    places = [f"tests/testfiles/{name}" for name in names if name]
    place = next((place for place in places if (folder / place).is_dir()), places[0])
    notes = gather(folder, place, package)
    amount = count_tests(package)
    return amount > 0, "; ".join([f"{amount or 'no'} test{'s' * (amount != 1)} in {folder.name}/{place}", *notes])


def pad_package(member: str, root: Path, content: str) -> tuple[bool, str]:
    found = [root / member]
    if not found[0].is_dir():
        found = [root / name for name, entry in entries(root) if entry.name == member and entry.is_dir()]
    if len(found) != 1 or not is_inside(found[0], root):
        raise Unusable(f"{len(found) or 'no'} folders of that name are inside {root}")
    amount = count_tests(found[0])
    for number in range(amount + 1, FEWEST_TESTS + 1):
        suffix = hashlib.sha256(f"{member} {number}".encode()).hexdigest()[:8]
        with open(found[0] / f"TA_empty_{number}_{suffix}.in", "xb") as file:
            file.write(os.fsencode(content))
    return True, f"{amount} of its own, {max(0, FEWEST_TESTS - amount)} added"
