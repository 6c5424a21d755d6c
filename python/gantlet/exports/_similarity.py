"""What each team wrote, laid out for JPlag and Dolos, which look for copied code."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from .._api.project import Project
from .._core import remove
from .._engine.marking import load_policy
from .._util.errors import problem
from .._util.files import StrPath, unwritable
from .._util.tables import table_bytes
from ..course import git
from ..course.assignment import Assignment
from ..course.builds import Recipe
from ..course.folders import Unusable, entries
from ..course.intake import Intake, Rules, rules_for
from ..course.layout import ClassPaths
from ..course.matching import Matching
from ..course.naming import kind_of, text_of
from ..course.options import ClassOptions
from ..course.prepare import due_at, matched
from ..course.provided import Provided
from ..course.renames import is_document
from ..course.roster import Team, read_roster
from ..course.single_files import NOT_WRITTEN, Wanted, plain
from ..course.sources import lay_out

BUILT = re.compile(r"(^|/)(CMakeFiles|_build)/|^(build|target|dist|out)/")
JPLAG = {".py": "python3", ".java": "java", ".c": "c", ".cpp": "cpp", ".cc": "cpp", ".cs": "csharp", ".go": "golang"}


@dataclass(frozen=True)
class Written:
    teams: list[str]
    left_out: dict[str, str]
    """The teams that have nothing there, each with the reason."""
    has_starter: bool
    language: str | None
    """JPlag's name for the language of most files."""


def write_for_similarity(course: Project, options: ClassOptions, out: StrPath) -> Written:
    """Nothing is built or run, so no file is a build's."""
    if os.path.lexists(out) and not (os.path.isdir(out) and not os.listdir(out)):
        raise problem("overwrite", f"{os.fspath(out)} is there already", "name a folder that is new or empty")
    recipe = Recipe(options.executable, options.runtime, options.build)
    assignment = Assignment(course, recipe, load_policy(course._core.policy()), is_tournament=bool(options.tests))
    rules = rules_for(assignment, options.late, options.branch, None)
    teams = read_roster(options.roster, due_at(options.deadline, options.late))
    work, left_out = {}, {}
    with tempfile.TemporaryDirectory(prefix="gantlet-similarity-") as place:
        places = ClassPaths(Path(place).resolve())
        matching = matched(teams, Path(options.submissions), options.prefix, places.root / "download")
        for team in teams:
            try:
                work[team.name] = written_in(fetch(team, matching, rules, places), assignment)
            except Unusable as error:
                left_out[team.name] = error.reason
            except OSError as error:
                left_out[team.name] = str(error)
        starter = {
            name: path for name, path in (assignment.starter | assignment.provided.shared).items() if text_of(path)
        }
        try:
            draft = places.root / "out"
            for folder, files in {"starter": starter, **{f"submissions/{team}": work[team] for team in work}}.items():
                for name, path in files.items():
                    (draft / folder / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(path, draft / folder / name)
            suffix = write_for_dolos(draft / "dolos", work, starter)
            shutil.copytree(draft, out, dirs_exist_ok=True)
        except OSError as error:
            remove(out)
            raise unwritable(out, error) from None
    return Written(list(work), left_out, bool(starter), JPLAG.get(suffix))


def fetch(team: Team, matching: Matching, rules: Rules, places: ClassPaths) -> Path:
    """Work that is late or unsettled can be copied too, so it is taken wherever it can be read."""
    upload, checkout = matching.of(team), places.checkout(team.name)
    if upload.origin == "folder" and git.is_repository(upload.parts[0][0]):
        intake = Intake(team, replace(rules, wanted=Wanted(), provided=Provided()), places)
        intake.take(matching)
        if not intake.is_ready:
            raise Unusable(intake.row(None).reason)
    else:
        try:
            lay_out(upload, checkout, rules.top_names, commands=rules.commands, knows_files=True)
        except Unusable as error:
            if error.status != "ambiguous":
                raise
    with contextlib.suppress(Unusable):
        rules.wanted.find_in(checkout)
    return checkout


def written_in(checkout: Path, assignment: Assignment) -> dict[str, Path]:
    recipe = assignment.recipe
    provided = set(map(os.path.basename, assignment.provided.files))
    products = set(recipe.products if recipe.commands else ()) - set(assignment.wanted.places)
    files = {}
    for name, entry in entries(checkout):
        is_other = NOT_WRITTEN.search(name) or BUILT.search(name) or name in products or plain(name) in provided
        if is_other or is_document(name) or entry.name.startswith(".") or not entry.is_file(follow_symlinks=False):
            continue
        if text_of(checkout / name).strip() and not assignment.wanted.is_untouched(checkout / name):
            files[name] = checkout / name
    if not files:
        raise Unusable("it has no code of its own")
    return files


def write_for_dolos(folder: Path, work: Mapping[str, Mapping[str, Path]], starter: Mapping[str, Path]) -> str:
    """Dolos compares single files of one language, so each team's are joined. Returns that language's suffix."""
    suffixes = [Counter({os.path.splitext(name)[1].lower() for name in files}) for files in work.values()]
    usual = sum(suffixes, Counter[str]())
    suffix = max(sorted(usual), key=lambda one: (bool(kind_of(f"a{one}")), usual[one], one != ".h"), default="")
    kind = kind_of(f"a{suffix}") or {suffix}
    kind = kind | kind_of("a.h") if kind & {".c", ".cpp"} else kind
    rows = [["filename", "full_name", "ignored"]]
    (folder / "teams").mkdir(parents=True)
    for name, files in [*((f"teams/{team}", files) for team, files in work.items()), ("starter", starter)]:
        if parts := [path.read_bytes() for own, path in files.items() if os.path.splitext(own)[1].lower() in kind]:
            (folder / f"{name}{suffix}").write_bytes(b"\n".join(parts))
            rows.append([f"{name}{suffix}", name.removeprefix("teams/"), str(name == "starter").lower()])
    (folder / "info.csv").write_bytes(table_bytes(rows))
    return suffix
