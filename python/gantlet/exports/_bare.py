"""A `gantlet.toml` with only what the tests in a zip need."""

from __future__ import annotations

import json
import os
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from .._core import toml_data, toml_text
from ..course.builds import BUILD_SECONDS, Recipe
from ..course.folders import entries
from ..course.targets import texts_of
from ._submission import NAME

# The path that stands for each program which stays behind.
ABSENT = "./absent"


@dataclass(frozen=True)
class Kept:
    targets: dict[str, list[str]]
    """Each with the ids and the names of its tests."""
    provided: list[str]
    recipe: Recipe
    build_timeout: float


def bare_config(file: Path, folder: Path, kept: Kept, *, is_first: bool, for_students: bool) -> str:
    """The text for a copy of `file` in `folder`, where the other files are already. `is_first` if none extends it."""
    # The class and the policy name students.
    top = {key: value for key, value in json.loads(toml_data(file)).items() if key not in ("class", "policy")}
    if "executables" in top:
        top["executables"] = dict.fromkeys(top["executables"], ABSENT)
    if "test" in top:
        # Ids would otherwise start with the name of the copy's folder.
        top = {"package": file.parent.name, **top, "test": {name: top["test"][name] for name in kept.targets}}
        for name, table in top["test"].items():
            own = {key: one for key, one in table.pop("override", {}).items() if may_mean(key, kept.targets[name])}
            table |= {"override": own} if own else {}
            # A known failure counts for nobody, and no retry earns a mark.
            for key in "known_failures", "retries":
                table.pop(key, None)
    if for_students:
        top = without_names(top, folder, kept)
        # Students run their own work for no marks, often on a Mac, where nothing can confine a build.
        top["sandbox"] = top.get("sandbox", {}) | {"allow_unconfined": True}
    if is_first:
        recipe, seconds = kept.recipe, kept.build_timeout
        keys: dict[str, object] = {
            "executable": recipe.executable,
            "runtime": recipe.runtime,
            "build": recipe.commands,
        }
        keys |= {"provide": kept.provided}
        top["class"] = {key: value for key, value in keys.items() if value}
        top["class"] |= {"build_timeout": seconds} if seconds != BUILD_SECONDS else {}
    return toml_text(json.dumps(top))


def without_names(top: dict[str, Any], folder: Path, kept: Kept) -> dict[str, Any]:
    """Leaves out each setting that is about something that students do not get, since it would name that."""
    top = {key: value for key, value in top.items() if key not in ("solution", "faulty", "validity", "check")}
    of_files = [table for table in top["test"].values() if "dir" in table]
    references = filter(None, map(reference_of, of_files))
    top["executables"] = dict.fromkeys(references, ABSENT) | {NAME: f"./{kept.recipe.executable}"}
    used = {name for table in of_files for name in texts_of(table.get("toolchains")) or top.get("toolchains", ())}
    overrides = (one for table in of_files for one in table.get("override", {}).values())
    used |= {name for one in overrides for name in texts_of(one.get("toolchains"))}
    top["toolchains"] = {name: steps for name, steps in top.get("toolchains", {}).items() if name in used}
    top["inputs"] = [path for path in texts_of(top.get("inputs")) if (folder / os.path.expandvars(path)).exists()]
    top["sandbox"] = {key: value for key, value in top.get("sandbox", {}).items() if key != "hide"}
    for table in of_files:
        names = [name for name, _ in entries(folder / os.path.expandvars(table["dir"]))]
        for key in table.keys() & {"include", "exclude"}:
            globs = [glob for glob in texts_of(table[key]) if may_match(glob, names)]
            table[key] = globs or None
        for key in [key for key, value in table.items() if value is None]:
            del table[key]
    return {key: value for key, value in top.items() if value not in ([], {})}


def reference_of(target: dict[str, Any]) -> str | None:
    expect = target.get("expect")
    return expect.get("reference") if isinstance(expect, dict) else None


def may_mean(pattern: str, tests: list[str]) -> bool:
    """An override that means no test is an error, and would name one that was left out."""
    return pattern in tests or any(fnmatchcase(test, glob) for glob in without_braces(pattern) for test in tests)


def without_braces(glob: str) -> list[str]:
    found = re.search(r"{([^{}]*)}", glob)
    if not found:
        return [glob.replace("**/", "*")]
    return [one for part in found[1].split(",") for one in without_braces(glob.replace(found[0], part, 1))]


def may_match(glob: str, names: list[str]) -> bool:
    globs = [f"*{one.strip('/')}{end}" for one in without_braces(glob) for end in ("", "/*")]
    return "\\" in glob or any(fnmatchcase(name, one) for one in globs for name in names)
