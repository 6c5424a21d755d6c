"""The zip of visible tests that students get, and finding a student's work beside it."""

from __future__ import annotations

import os
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

from .._api.project import load
from .._util.config_search import CONFIG_NAME
from .._util.errors import problem
from .._util.files import StrPath, protect_inputs, writing
from ..course.archives import unpack
from ..course.builds import Commands
from ..course.folders import SafeFolder, Unusable, entries, is_clutter, is_inside
from ..course.single_files import NOT_WRITTEN
from ._needed import NeededFiles, copy_file, inputs_of
from ._packing import NAME as PACKING
from ._packing import Packing
from ._submission import recipe_of

README = "TESTING.txt"
INSTRUCTIONS = """\
To test your work before you hand it in, put {work} in this folder, and run this here:

    gantlet try

It tests a copy in the way that grading does, and changes none of your files. Grading may use more tests than these.
If your work is somewhere else, name its file or its folder: gantlet try PATH
"""


def write_bundle(
    config: StrPath | None,
    out: StrPath,
    *,
    executable: StrPath | None = None,
    runtime: StrPath | None = None,
    build: Commands | None = None,
    build_timeout: float | None = None,
) -> list[str]:
    """Writes a zip for `gantlet try`, with the visible tests and the starter code. Returns the names of its files.

    The options are as for `gantlet.prepare_class`.
    """
    course = load(config)
    if course._core.extended or not str(course.file).lower().endswith(".toml"):
        message = f"a bundle is made from one TOML config, and {course.file} is JSON or extends another"
        raise problem("bad-value", message, "convert it with `gantlet init`, and put [class] in the result")
    recipe, seconds = recipe_of(course, executable, runtime, build, build_timeout)
    for word in (word for command in recipe.commands for word in command):
        if os.path.isabs(word) and is_inside(Path(word), Path(course.root)):
            message = f"the build uses {word}, which students do not have"
            raise problem("bad-value", message, "list it under `provide`, and name it by its place in a submission")
    protect_inputs(out, lambda: inputs_of(course))
    with tempfile.TemporaryDirectory(prefix="gantlet-zip-") as place:
        work, copy = Path(place).resolve() / "work", Path(place).resolve() / "copy"
        work.mkdir()
        needed = NeededFiles(course, recipe, seconds, work, for_students=True)
        packing, home = needed.copy_to(copy), (copy / needed.config).parent
        (copy / needed.config).rename(home / CONFIG_NAME)
        needed.config = str((home / CONFIG_NAME).relative_to(copy))
        (home / README).write_text(INSTRUCTIONS.format(work=", ".join(packing.wanted) or "your files"))
        own = [name for name, entry in entries(home) if entry.is_file()]
        replace(packing, files=sorted([*own, PACKING])).write(home)
        needed.check(copy)
        for name, path in needed.starter().items():
            if not (home / name).exists():
                copy_file(path, home / name)
        paths = [path for path in sorted(copy.rglob("*")) if ".gantlet" not in path.relative_to(copy).parts]
        with (
            writing(out) as file,
            zipfile.ZipFile(file.buffer, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as made,
        ):
            for path in paths:
                made.write(path, path.relative_to(copy))
        return [str(path.relative_to(copy)) for path in paths if path.is_file()]


def unpacked(path: Path, spare: Path) -> Path | None:
    """The folder of the bundle's config, if `path` is a bundle. A zip is unpacked into `spare`."""
    if path.is_dir():
        return path if (path / PACKING).is_file() else None
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if os.path.basename(name) == PACKING]
        if names:
            safe_folder = SafeFolder(spare)
            unpack(path, safe_folder, path.name)
            safe_folder.finish()
    except (OSError, zipfile.BadZipFile):
        return None
    except Unusable as error:
        raise problem("bad-download", f"cannot use {path}: {error.reason}", "download it again") from None
    return next((found.parent for found in sorted(spare.rglob(PACKING))), None)


def work_in(paths: list[Path], packing: Packing, bundle: Path) -> list[tuple[Path, str]]:
    """A student's files, each with its name in the submission. The bundle and its files are not among them."""
    parts = []
    for path in paths:
        if not path.exists():
            raise problem("missing-path", f"cannot find {path}", "name the file or the folder that holds your work")
        if not path.is_dir():
            parts.append((path, path.name))
            continue
        theirs = set(packing.files) if (path / PACKING).exists() else set()
        for parent, folders, names in os.walk(path):
            here = Path(parent)
            # The bundle may be unpacked in a folder of its own, among the work.
            folders[:] = sorted(
                name
                for name in folders
                if not (is_clutter(name) or NOT_WRITTEN.search(f"{name}/") or (here / name / PACKING).exists())
            )
            files = [(here / name, str((here / name).relative_to(path))) for name in sorted(names)]
            parts += [
                (file, name)
                for file, name in files
                if name not in theirs and file.is_file() and file.suffix != ".zip" and not file.samefile(bundle)
            ]
    return parts
