"""The instructor's files that are laid over each submission."""

from __future__ import annotations

import os
import shutil
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from .._api.project import Project
from .._core import remove
from .._util.errors import problem
from .._util.text import from_here
from .digests import digest, digest_of
from .folders import MOST_BYTES, MOST_FILES, is_clutter, is_inside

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
