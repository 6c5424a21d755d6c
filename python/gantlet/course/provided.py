"""The instructor's files that are laid over each submission, and which of them only hidden targets get."""

from __future__ import annotations

import os
import shutil
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from .._api.project import Project
from .._core import remove
from .._util.errors import problem
from .._util.text import first_few, from_here
from .digests import digest, digest_of
from .folders import MOST_BYTES, MOST_FILES, is_clutter, is_inside
from .naming import covered_by_command, named_by_command, named_by_file, pieces_of
from .renames import BUILD_FILES, is_build_file
from .targets import Target

# How surely something uses a file. A wildcard, a folder or a Makefile may take in more than one command uses.
MAYBE, SURELY = 1, 2
PYTESTS = ("test_*.py", "*_test.py")
CACHES = ("__pycache__", ".pytest_cache", ".gantlet")


@dataclass(frozen=True)
class Provided:
    files: Mapping[str, Path] = field(default_factory=dict)
    """Each file, by its place in a submission."""
    withheld: Collection[str] = ()
    """The places of those that no build and no visible test gets."""
    targets: Mapping[str, bool] = field(default_factory=dict)
    """Each target that runs in a copy of the submission, and whether it is hidden."""

    @property
    def shared(self) -> dict[str, Path]:
        return {place: path for place, path in self.files.items() if place not in self.withheld}

    def digest(self) -> str:
        return digest([{place: digest_of(path.resolve()) for place, path in self.files.items()}, sorted(self.withheld)])

    def lay_over(self, checkout: Path) -> None:
        """Whatever is in a file's way is removed, so nothing is written through a link."""
        for place, source in self.shared.items():
            path = checkout
            for part in place.split("/")[:-1]:
                path /= part
                if path.is_symlink() or not path.is_dir():
                    remove(path)
                    path.mkdir()
            remove(checkout / place)
            shutil.copyfile(source, checkout / place)
            (checkout / place).chmod(0o755 if source.stat().st_mode & 0o100 else 0o644)

    def config(self, root: Path) -> dict[str, object]:
        """The key of a JSON config in `root` that gives each target its files."""

        def files(is_hidden: bool) -> dict[str, str]:
            chosen = self.files if is_hidden else self.shared
            return {place: os.path.relpath(path, root) for place, path in chosen.items()}

        by_target = {name: files(is_hidden) for name, is_hidden in self.targets.items()}
        return {"provided": by_target} if self.files and by_target else {}


def provided_files(course: Project) -> dict[str, Path]:
    """Each file that `provide` names or holds, by its place."""
    table, found, size = course._core.class_table, dict[str, Path](), 0
    private = {"the config": course.file, "the solution": course.executables.get(course.solution or "")}
    private |= {f"the {key}": getattr(table, key, None) for key in ("roster", "submissions", "gradebook")}
    for source, place in course._core.provided:
        if not source.exists():
            fix = "give `provide` the paths of files or folders, from the config's folder and without wildcards"
            raise problem("missing-path", f"cannot find the provided file {from_here(str(source))}", fix)
        for what, held in [*private.items(), *(("tests and their answers", one) for one in course._core.test_folders)]:
            if held and is_inside(Path(held), source):
                message = f"providing {from_here(str(source))} would give every submission {what}"
                raise problem("bad-value", message, "name only the files that submissions need")
        if ".." in place.parts:
            raise problem("bad-value", f"`{place}` is not a place in a submission", "write its path without `..`")
        for path in files_under(source):
            name, size = str(place / path.relative_to(source)), size + path.stat().st_size
            if found.setdefault(name, path) != path:
                raise problem("bad-value", f"{path} and {found[name]} would both be `{name}`", "rename one of them")
            if len(found) > MOST_FILES or size > MOST_BYTES:
                message = f"the provided files are over 1 GiB, or more than {MOST_FILES:,}"
                raise problem("too-large", message, "list a large folder under `read` in [sandbox] instead")
    return found


def files_under(top: Path) -> Iterable[Path]:
    if top.is_file():
        yield top
    for parent, folders, names in os.walk(top, followlinks=True):
        here = Path(parent)
        kept = (name for name in folders if not is_clutter(name) and name not in CACHES)
        folders[:] = sorted(name for name in kept if not is_inside(here, here / name))
        yield from filter(Path.is_file, (here / name for name in sorted(names) if not is_clutter(name)))


def withheld_of(
    files: Mapping[str, Path],
    hidden: list[Target],
    visible: list[Target],
    build: list[str],
    sources: Iterable[Path],
    *,
    are_given_out: bool = False,
) -> set[str]:
    """The files that a hidden target uses more surely than anything else does.

    build: the words of the build, and what it makes.
    sources: the solution's. What they use, a student's program may use too.
    are_given_out: students get the other files, so one that has both hidden and visible tests is refused.
    """
    if not files or not hidden:
        return set()
    by_programs = {place: SURELY for source in sources for place in named_by_file(source, files)}
    by_tests = followed(files, surest([by_programs, *(uses(target.words, files) for target in visible)]))
    by_build = uses(build, files)
    by_build |= {place: SURELY for place in files if place in BUILD_FILES and not place.endswith(".py")}
    in_view = surest([by_tests, followed(files, by_build)])
    by_hidden = {target.name: followed(files, uses(target.words, files)) for target in hidden}
    unnamed = set(files).difference(in_view, *by_hidden.values())
    withheld = set()
    for target in hidden:
        used = by_hidden[target.name]
        own = {place for place, how in used.items() if how > in_view.get(place, 0)}
        if not own and not target.has_files:
            harmless = by_programs if are_given_out else by_tests
            doubtful = [place for place in used if harmless.get(place) != SURELY and not is_build_file(place)]
            if doubtful:
                message = (
                    f"the hidden target `{target.name}` has no provided file to itself, so students could see its tests"
                    f": the build or a visible target uses {first_few(sorted(doubtful), 3)} too"
                )
                fix = "name the file of hidden tests in that target's command, and in no other command"
                raise problem("hidden-file", message, fix)
            # Its command finds its tests by itself.
            own = unnamed
        withheld |= own
    return withheld


def uses(words: list[str], files: Mapping[str, Path]) -> dict[str, int]:
    pieces = pieces_of(words)
    named, covered = named_by_command(pieces, files), covered_by_command(pieces, files)
    if "pytest" in map(os.path.basename, pieces):
        found = ["conftest.py", *(() if named or covered else PYTESTS)]
        covered |= {place for place in files if any(fnmatchcase(os.path.basename(place), glob) for glob in found)}
    return dict.fromkeys(covered, MAYBE) | dict.fromkeys(named, SURELY)


def followed(files: Mapping[str, Path], used: dict[str, int]) -> dict[str, int]:
    """Adds the files that these name, and so on."""
    used, pending = dict(used), list(used)
    while pending:
        place = pending.pop()
        how = MAYBE if is_build_file(place) else used[place]
        for other in named_by_file(files[place], files):
            if used.get(other, 0) < how:
                used[other] = how
                pending.append(other)
    return used


def surest(several: list[dict[str, int]]) -> dict[str, int]:
    return {place: max(one.get(place, 0) for one in several) for used in several for place in used}
