"""The scripts that prepare a class: `checkout`, `build`, `clean-build`, `gather`, `add_empty` and `gen-config`."""

from __future__ import annotations

import json
import os
import sys
from datetime import timezone
from pathlib import Path

from .._errors import refusal
from .._files import writing
from .._project import load
from .._tables import read_text
from ..course import _git, _replaced, _scripts
from ..course._builds import BUILD_SECONDS, is_own_file, run_builds
from ..course._deadlines import BadTime, moment, written
from ..course._folders import Unusable, remove
from ..reporters._text import safe
from ._arguments import duration
from ._exit import Exit
from ._script import script_parser

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Callable, Iterable

    from ..course._builds import Confining
    from ._arguments import Parser

# Stands in for a config, to give the builds the usual sandbox. It is never run.
NO_CONFIG = {"test": {"none": {"binary": "true"}}}
OPERANDS = {
    "KEY": "a file with a line `ID REPO` for each student, or `ID1,ID2 REPO` for a team",
    "DIR": "the folder of repositories",
    "TIME": "as `2025-10-03 23:59:59 America/Edmonton`; without a zone, it is this machine's",
    "LOG": "the file for every build's output",
    "SUBSTRING": "only the repositories whose names hold this",
    "PROJECT": "only the repositories whose names hold this",
    "JOBS": "for `make -j`",
    "PACKAGES": "the folder of packages",
    "CONTENT": "the text of each test that is added",
    "BINARY": "the name of the program in each repository's bin/",
}


def parser_for(program: str, name: str, operands: str, example: str) -> Parser:
    parser = script_parser(program, name, operands, example)
    for operand in operands.split():
        kind = int if operand == "JOBS" else str
        parser.add_argument(operand.lower(), metavar=operand, type=kind, help=OPERANDS[operand])
    return parser


def each(names: Iterable[str], act: Callable[[str], tuple[bool, str]]) -> int:
    """One team's trouble stops no other's turn."""
    status = Exit.OK
    for name in names:
        try:
            went_well, line = act(name)
        except (Unusable, OSError) as error:
            went_well, line = False, str(error)
        print(safe(f"{name}: {line}"), flush=True)
        status = status if went_well else Exit.NOT_PASSED
    return status


def checkout(program: str, words: list[str]) -> int:
    given = parser_for(program, "checkout", "DIR TIME", "repos '2025-10-03 23:59:59 America/Edmonton'").read(words)
    folders = {folder.name: folder for folder in _scripts.folders_in(given.dir)}
    try:
        time = moment(given.time, timezone.utc)
    except BadTime as error:
        raise refusal("bad-deadline", *error.args) from None
    if written(given.time).zone is None:
        time = time.replace(tzinfo=None).astimezone()
        said = f"this machine's zone makes it {time.isoformat(' ')}; add one, as in '{given.time} {time:%z}'"
        print(f"warning: the time has no zone, and {said}", file=sys.stderr)

    def act(name: str) -> tuple[bool, str]:
        if not _git.is_repository(folders[name]):
            return False, "not a git repository, so it stays as it is"
        return _scripts.check_out(folders[name], time)

    return each(folders, act)


def build(program: str, words: list[str]) -> int:
    parser = parser_for(program, "build", "DIR LOG SUBSTRING JOBS", "repos build.log calc 4")
    parser.add_argument(
        "--build-timeout", type=duration, default=BUILD_SECONDS, metavar="SECONDS", help="(default: 600)"
    )
    parser.add_argument("--sandbox", metavar="MODE", help="confine the builds: auto, require or off")
    parser.add_argument("--config", metavar="FILE", help="a config whose sandbox says what else they may read")
    given = parser.read(words)
    folders = _scripts.folders_in(given.dir, given.substring)
    if given.jobs < 1:
        parser.error("JOBS must be 1 or more")
    if not folders:
        raise refusal("no-match", f"no folder in {given.dir} has `{given.substring}` in its name", "check both")
    course = load(given.config) if given.config else load(NO_CONFIG, root=given.dir)
    confining: Confining = course._core, given.sandbox, [given.dir, *(one / ".git" for one in folders)]
    # Checks the numbers and the sandbox before anything is removed.
    for warning in run_builds([], given.build_timeout, None, False, confining)[1]:
        print(warning, end="\n\n", file=sys.stderr)
    lines = _scripts.build_all(folders, given.log, given.jobs, given.build_timeout, sys.stderr.isatty(), confining)
    by_name = {folder.name: line for folder, line in zip(folders, lines, strict=True)}
    return each(by_name, by_name.__getitem__)


def clean_build(program: str, words: list[str]) -> int:
    given = parser_for(program, "clean-build", "DIR", "repos").read(words)

    def act(name: str) -> tuple[bool, str]:
        remove(Path(given.dir, name, "build"))
        return True, "removed build/"

    return each([folder.name for folder in _scripts.folders_in(given.dir) if (folder / "build").is_dir()], act)


def gather(program: str, words: list[str]) -> int:
    given = parser_for(program, "gather", "KEY DIR PROJECT", "key.txt repos calc").read(words)
    key, folders = _scripts.read_key(given.key), _scripts.folders_in(given.dir, given.project.strip())

    def act(member: str) -> tuple[bool, str]:
        package = Path("submitted-testfiles", member)
        with _replaced.replacing_folder(package):
            try:
                folder = _scripts.repository_of(key[member], key.values(), folders)
                return _scripts.gather_package(member, key[member], folder, package)
            finally:
                package.mkdir(parents=True, exist_ok=True)

    return each(key, act)


def add_empty(program: str, words: list[str]) -> int:
    given = parser_for(program, "add_empty", "KEY PACKAGES CONTENT", "key.txt submitted-testfiles ''").read(words)
    _scripts.folders_in(given.packages)
    root = Path(given.packages)
    return each(_scripts.read_key(given.key), lambda member: _scripts.pad_package(member, root, given.content))


def gen_config(program: str, words: list[str]) -> int:
    parser = parser_for(program, "gen-config", "KEY DIR BINARY", "key.txt repos calc --runtime libcalc.so")
    parser.add_argument("--runtime", metavar="LIB", help="the name of a shared library in each repository's bin/")
    given = parser.read(words)
    key, config, troubles = _scripts.read_key(given.key), earlier_config(), []
    solution = config.get("solutionExecutable")
    lost: list[str] = []
    for name, file in ("testedExecutablePaths", given.binary), ("runtimes", given.runtime):
        old = config.pop(name, None)
        paths = {solution: old[solution]} if isinstance(old, dict) and solution in list(old) else {}
        for member, (path, trouble) in products(given, key, file).items() if file else ():
            paths[member] = str(path)
            troubles += [f"{member}: {trouble}"] if trouble else []
        config |= {name: paths} if paths else {}
        lost += [f"{name}.{who}" for who in old if paths.get(who) != old[who]] if isinstance(old, dict) else []
    kept = _replaced.copy_of(Path("config.json")) if lost else None
    text = json.dumps(config, indent=4)
    with writing("config.json") as out:
        out.write(text + "\n")
    print(text)
    for trouble in dict.fromkeys(troubles):
        print(safe(trouble), file=sys.stderr)
    if kept:
        _replaced.tell(Path("config.json"), lost, kept)
    return Exit.NOT_PASSED if troubles else Exit.OK


def products(given: Namespace, key: dict[str, str], file: str) -> dict[str, tuple[Path, str]]:
    """Each id's file, and what is wrong with it. One that has none stays in the config, to get its zero."""
    folders, found = _scripts.folders_in(given.dir), {}
    for member, name in key.items():
        nowhere = Path(given.dir, ".missing", member, file).absolute()
        try:
            folder = _scripts.repository_of(name, key.values(), folders)
        except Unusable as error:
            found[member] = nowhere, str(error)
            continue
        path = folder / "bin" / file
        trouble = "" if is_own_file(path, folder) else f"{folder.name} has no bin/{file} of its own"
        found[member] = nowhere if trouble and path.exists() else path, trouble
    return found


def earlier_config() -> dict[str, object]:
    """The toolchains and the rest that the instructor added to the last config.json."""
    if not os.path.exists("config.json"):
        return {}
    try:
        return dict(json.loads(read_text("config.json", "the config")[0].strip() or "{}"))
    except (ValueError, TypeError):
        raise refusal("overwrite", "config.json is here already, and is not a config", "mend or remove it") from None
