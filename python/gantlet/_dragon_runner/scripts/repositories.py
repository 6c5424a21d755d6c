"""What the scripts that work on a folder of repositories share."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from ..._command.arguments import Parser
from ..._command.exit import Exit
from ..._core import remove
from ..._util.errors import problem
from ..._util.tables import read_text
from ..._util.text import safe
from ...course.builds import is_script
from ...course.folders import Unusable, is_inside
from ...course.roster import NAME, NAME_RULE

STALE = ".stale"
OPERANDS = {
    "KEY": "a file with a line `ID REPO` for each student, or `ID1,ID2 REPO` for a team",
    "DIR": "the folder that holds the repositories",
    "TIME": "the deadline, such as '2025-10-03 23:59:59 America/Edmonton'; without a time zone, this machine's is used",
    "LOG": "the file to write the output of all the builds to",
    "SUBSTRING": "build only the repositories whose names contain this text",
    "PROJECT": "use only the repositories whose names contain this text",
    "JOBS": "the number of jobs to pass to `make -j`",
    "PACKAGES": "the folder that holds each student's package of tests",
    "CONTENT": "the text of each test that is added",
    "BINARY": "the name of the program in each repository's bin/ folder",
}


def read_key(path: str) -> dict[str, str]:
    """Each id's repository, from lines of `ID REPO` or `ID1,ID2 REPO`."""
    key: dict[str, str] = {}
    for number, line in enumerate(read_text(path, "the key file")[0].splitlines(), 1):
        words, place = re.findall(r"[^\s,;\"]+", line), f"{path}, line {number}"
        if not words or words[0].startswith("#"):
            continue
        if len(words) < 2 or len(re.sub(r"\s*[,;]\s*", ",", line).split()) > 2:
            raise problem(
                "bad-key", f"{place}: this is not an id and a repository", "write `ID REPO` or `ID1,ID2 REPO`"
            )
        for member in words[:-1]:
            if not NAME.fullmatch(member):
                raise problem("bad-key", f"{place}: `{member}` cannot be an id", NAME_RULE)
            if key.setdefault(member, words[-1]) != words[-1]:
                raise problem("bad-key", f"{place}: `{member}` already has `{key[member]}`", "remove one of its lines")
    if not key:
        raise problem("bad-key", f"the key file {path} lists nobody", "write a line `ID REPO` for each student")
    return key


def folders_in(folder: str, holding: str = "") -> list[Path]:
    try:
        paths = sorted(Path(folder).absolute().iterdir())
    except OSError as error:
        raise problem("missing-path", f"cannot read {folder}: {error.strerror}", "give a folder that exists") from None
    return [path for path in paths if path.is_dir() and holding in path.name and not path.name.startswith(".")]


def repository_of(name: str, others: Collection[str], folders: list[Path]) -> Path:
    """A key gives a repository's whole name, or its end from a dash or an underscore. The longest match wins."""

    def fits(key: str, folder: Path) -> bool:
        return folder.name == key or folder.name.endswith((f"-{key}", f"_{key}"))

    longer = [other for other in others if len(other) > len(name) and other.endswith(name)]
    found = [folder for folder in folders if fits(name, folder) and not any(fits(other, folder) for other in longer)]
    found = [folder for folder in found if folder.name == name] or found
    if len(found) != 1:
        names = " and ".join(folder.name for folder in found)
        raise Unusable(f"{names} both match `{name}`" if found else f"no repository is, or ends in, `{name}`")
    return found[0]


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


def add_operands(parser: Parser, usage: str, about: str, examples: dict[str, str]) -> None:
    parser.describe(usage, about, examples)
    for operand in usage.removesuffix("[options]").split():
        kind = int if operand == "JOBS" else str
        parser.add_argument(operand.lower(), metavar=operand, type=kind, help=OPERANDS[operand])


def each(names: Iterable[str], act: Callable[[str], tuple[bool, str]]) -> int:
    """Acts on each name. A problem with one does not stop the others."""
    status = Exit.OK
    for name in names:
        try:
            went_well, line = act(name)
        except (Unusable, OSError) as error:
            went_well, line = False, str(error)
        print(safe(f"{name}: {line}"), flush=True)
        status = status if went_well else Exit.NOT_PASSED
    return status
