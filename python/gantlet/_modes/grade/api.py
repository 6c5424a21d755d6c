"""`gantlet.grade`: from an assignment's config to its marks."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from ..._api.project import Project, load
from ..._engine.marking import Policy
from ..._grading.folder import USUAL_FOLDER, Folder
from ..._grading.gradebook import check_export, choose_export
from ..._grading.grades import Grades
from ..._grading.identity import assignment_in
from ..._grading.playing import Match
from ..._grading.prepared import Prepared
from ..._grading.terms import GradeOptions, choose
from ..._util.errors import problem
from ..._util.files import StrPath
from ..._util.text import from_here
from ...course.options import gathered, in_config
from ...course.prepare import Preparing, prepare
from ...course.submissions import Class

CLASS = "class"


def usual_folder(project: Project) -> str:
    """A class's folder goes beside its config, so that each assignment has its own."""
    folder = os.path.join(project.root, USUAL_FOLDER) if project._core.class_table is not None else USUAL_FOLDER
    return from_here(os.path.abspath(folder))


def prepared_in(
    folder: Folder,
    course: Project,
    asked: GradeOptions,
    export: Mapping[str, Any],
    jobs: int | None,
    progress: bool | None,
) -> Class | None:
    """Checks what it can, and prepares the config's class if it has one. The caller must have locked `folder`."""
    assignment = assignment_in(course, folder.path)
    folder.claim(assignment)
    choice = choose_export(export, course, folder.last)
    check_export(choice)
    if any(value is not None for value in export.values()):
        folder.note_export(assignment, choice)
    if course._core.class_table is None:
        return None
    options = gathered(in_config(course))
    own_table = str(folder.path / CLASS / "submissions.csv")
    policy = choose(asked, Prepared(), folder.last, class_table=own_table, config=course).policy
    prepared = prepare(course, options, folder.path / CLASS, Preparing(jobs=jobs, progress=progress, policy=policy))
    refused = [one.team for one in prepared.submissions if one.status == "too-late"]
    if refused and (policy.has_late_rules or policy.slip_days) and not options.late:
        teams = ", ".join(refused[:10])
        message = "the policy has rules for late work, but [class] does not accept late work"
        message += f", so {teams} would fail every test"
        raise problem(
            "late-work",
            message,
            'under [class], say how long late work is accepted, as with `late = "3d"` or `late = "0d"`',
        )
    unbuilt = [one for one in prepared.submissions if one.status in ("build-failed", "no-executable")]
    if len(unbuilt) > 1 and not asked.force and all(one.status != "ready" for one in prepared.submissions):
        message = f"no team has a program, so the fault may be the config's; for {unbuilt[0].team}, {unbuilt[0].reason}"
        fix = "check `build`, `executable` and this machine's tools, or give `--force` to grade them as they are"
        raise problem("missing-path", message, fix)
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
    course, asked = load(config), GradeOptions(policy, force)
    export = {"gradebook": gradebook, "column": column, "out_of": out_of, "id_column": id_column}
    with Folder(out or usual_folder(course)) as folder:
        prepared = prepared_in(folder, course, asked, export, jobs, progress)
        project = load(prepared.config) if prepared else course
        match = Match(project, None, {"jobs": jobs, "cluster": cluster, "resume": True}, asked, folder, course)
        played = match.grade(progress, export)
    return Grades(played.scoring, played.saved, prepared)
