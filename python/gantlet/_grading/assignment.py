"""`gantlet.grade`: from an assignment's config to its marks."""

from __future__ import annotations

import os
from dataclasses import fields

from .._errors import refusal
from .._project import load
from ..course._prepare import gathered, in_config, prepare
from .folder import USUAL_FOLDER, Folder
from .grades import Grades
from .playing import Match
from .prepared import Prepared, course_of
from .record import Assignment, Export, seen_from
from .terms import Asked, choose

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from .._options import StrPath
    from .._project import Project
    from ..course._submissions import Class
    from .terms import Policy

CLASS = "class"


def usual_folder(project: Project) -> str:
    """Beside the config, so that each assignment has its own."""
    folder = os.path.join(project.root, USUAL_FOLDER) if project._class_table is not None else USUAL_FOLDER
    return min(os.path.relpath(folder), os.path.abspath(folder), key=len)


def export_of(project: Project | None, given: Mapping[str, Any]) -> Export | None:
    """The gradebook's options that are `given` outrank those of the config."""
    table = (project._class_table if project else None) or {}
    chosen: dict[str, Any] = {one.name: table.get(one.name) for one in fields(Export) if one.name != "roster"}
    chosen |= {name: value for name, value in given.items() if value is not None}
    if chosen.get("gradebook") is None:
        for name in (name for name, value in chosen.items() if value is not None):
            raise refusal(
                "usage", f"`--{name.replace('_', '-')}` has no meaning without --gradebook", "name the gradebook"
            )
        return None
    from ..exports._sheet import Sheet

    chosen |= {name: os.fspath(chosen[name]) for name in ("gradebook", "roster") if chosen.get(name)}
    export = Export(**chosen)
    # A slip here should show before the class is built and run.
    sheet = Sheet(export.gradebook)
    sheet.maximum(sheet.column(export.column), export.out_of)
    return export


def prepared_in(folder: Folder, course: Project, asked: Asked, jobs: int | None, progress: bool | None) -> Class | None:
    """Prepares the config's class, if it has one. `folder` must be held."""
    if course._class_table is None:
        return None
    options = gathered(in_config(course))
    folder.claim(Assignment(seen_from(folder.path, course_of(course) or ""), [], []))
    own_table = str(folder.path / CLASS / "submissions.csv")
    policy = choose(asked, Prepared(), folder.last, class_table=own_table, config=course._core).policy
    prepared = prepare(course, options, folder.path / CLASS, jobs=jobs, progress=progress)
    refused = [one.team for one in prepared.submissions if one.status == "too-late"]
    if refused and policy.has_late_rules and not options.late:
        message = (
            f"the policy has rules for late work, but [class] takes none, so {', '.join(refused[:10])} would get 0"
        )
        raise refusal(
            "late-work", message, 'say for how long late work is taken, as with `late = "3d"`, or `late = "0d"`'
        )
    return prepared


def grade(
    config: StrPath | None = None,
    *,
    out: StrPath | None = None,
    policy: Policy = None,
    force: bool = False,
    gradebook: StrPath | None = None,
    column: str | None = None,
    out_of: float | None = None,
    id_column: str | None = None,
    jobs: int | None = None,
    cluster: object = None,
    progress: bool | None = None,
) -> Grades:
    """Prepares the config's class, runs it, and writes its marks, feedback and gradebook, as `gantlet grade` does.

    A repeat redoes only what has changed. The arguments are as that command's options.
    Raises `ConfigError` if no marks can be given.
    """
    course, asked = load(config), Asked(policy, force)
    export = export_of(course, {"gradebook": gradebook, "column": column, "out_of": out_of, "id_column": id_column})
    with Folder(out or usual_folder(course)) as folder:
        prepared = prepared_in(folder, course, asked, jobs, progress)
        project = load(prepared.config) if prepared else course
        match = Match(project, None, {"jobs": jobs, "cluster": cluster, "resume": True}, asked, folder)
        played = match.play(progress=progress, export=export)
    return Grades(played.scoring, played.saved, prepared)
