"""Which assignment a config is, and the config that a saved grading came from."""

from __future__ import annotations

import os
from pathlib import Path

from .._api.project import Project, load
from .._engine.marking import teams_of
from .._util.errors import ConfigError
from .._util.files import StrPath
from .prepared import course_of, settings_of
from .record import Assignment, found_from


def assignment_in(project: Project, folder: StrPath) -> Assignment:
    ids, own = project._core.file_ids(), f"{project.solution}/"
    tests, teams = [test for test in ids if test.startswith(own)], teams_of(project._core)
    if project.solution and project.file == course_of(project) and (project._core.class_table is not None or not teams):
        # The teams are yet to come, and so is the solution's package if these tests have none.
        tests, teams = tests or [own + test for test in ids], []
    return Assignment.of(folder, course_of(project), teams, tests, settings_of(project))


def config_now(assignment: Assignment, folder: StrPath, policy_text: str | None) -> Project | None:
    """Loads the assignment's config as it is now, if it still exists."""
    places = [assignment.config and found_from(folder, assignment.config), assignment.origin]
    file = next((place for place in places if place and os.path.isfile(place)), None)
    if file is None:
        return None
    try:
        return load(file)
    except ConfigError:
        # A regrade needs only the policy, so a broken config matters only if the policy may have been edited.
        text = Path(file).read_text(errors="replace")
        if "policy" in text and text != policy_text:
            raise
        return None
