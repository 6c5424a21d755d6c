"""`gantlet.prepare_class`."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from .._core import suggest
from .._errors import printable, refusal
from .._options import listed
from .._project import load
from ._builds import BUILD_SECONDS, Recipe, located, run_builds, within
from ._deadlines import SPAN, BadTime, moment
from ._folders import remove
from ._intake import Intake, Rules, names_of
from ._layout import Layout, own_packages, tests_of
from ._roster import read_roster
from ._sources import Matching, find_handed
from ._submissions import Class

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

    from .._options import StrPath
    from .._project import Project
    from ._builds import Commands
    from ._roster import Team
    from ._submissions import Submission


@dataclass(frozen=True)
class ClassOptions:
    """All that decides what each team is graded on, apart from the course's config."""

    roster: StrPath
    submissions: StrPath
    executable: StrPath
    runtime: StrPath | None = None
    build: Commands = ()
    build_timeout: float = BUILD_SECONDS
    tests: StrPath | None = None
    prefix: str = ""
    deadline: str | datetime | None = None
    late: str | None = None
    branch: str | None = None


REQUIRED = {"roster": "the roster", "submissions": "the submissions", "executable": "the path of each team's program"}


def gathered(*layers: Mapping[str, Any]) -> ClassOptions:
    """Each option from the first layer that gives it. None gives nothing, and an empty value gives the default."""
    given = {name: value for layer in reversed(layers) for name, value in layer.items() if value is not None}
    given = {name: value for name, value in given.items() if value not in ("", [], (), [""])}
    for name, what in REQUIRED.items():
        if name not in given:
            raise refusal("usage", f"preparing a class needs {what}", f"give `--{name}`")
    return ClassOptions(**given)


def prepare_class(
    config: StrPath | None = None,
    *,
    roster: StrPath | None = None,
    submissions: StrPath | None = None,
    executable: StrPath | None = None,
    runtime: StrPath | None = None,
    build: Commands | None = None,
    build_timeout: float | None = None,
    tests: StrPath | None = None,
    prefix: str | None = None,
    deadline: str | datetime | None = None,
    late: str | None = None,
    branch: str | None = None,
    only: str | Iterable[str] = (),
    out: StrPath = "gantlet-class",
    jobs: int | None = None,
    sandbox: str | None = None,
    progress: bool | None = None,
) -> Class:
    """Finds, dates, copies and builds each team's submission, and writes a config that holds them all.

    config: the course's own, with the solution, its tests and the toolchains.
    build: a command, or a list of them. Each is text, split as a shell would, or a list of words.
    The rest are as the options of `gantlet class`.

    A team's trouble is its status. Raises `ConfigError` only for what the instructor gave.
    """
    given: dict[str, object] = {"roster": roster, "submissions": submissions, "prefix": prefix}
    given |= {"executable": executable, "runtime": runtime, "build": build, "build_timeout": build_timeout}
    given |= {"tests": tests, "deadline": deadline, "late": late, "branch": branch}
    course = load(config)
    return prepare(course, gathered(given), out, only=only, jobs=jobs, sandbox=sandbox, progress=progress)


def prepare(
    course: Project,
    options: ClassOptions,
    out: StrPath,
    *,
    only: str | Iterable[str] = (),
    jobs: int | None = None,
    sandbox: str | None = None,
    progress: bool | None = None,
) -> Class:
    roster, submissions, tests, late = options.roster, options.submissions, options.tests, options.late
    deadline, branch, prefix, build_timeout = options.deadline, options.branch, options.prefix, options.build_timeout
    recipe = Recipe(options.executable, options.runtime, options.build)
    packages, place = own_packages(course), None if tests is None else within(tests, "the folder of tests")
    teams = read_roster(roster, due_at(deadline, late))
    check_names(teams, [*packages, course.solution or ""], listed(only))
    for command in recipe.commands:
        located(command)
    confining = (course._core, sandbox, [out, roster, submissions]) if recipe.commands or sandbox else None
    # Checks the numbers and the sandbox before anything is removed.
    _, warnings = run_builds([], build_timeout, jobs, False, confining)
    if not os.path.exists(submissions):
        message = f"cannot find the submissions {os.fspath(submissions)}"
        raise refusal("missing-path", message, "give a folder of repositories, or a download from Canvas or Moodle")
    layout = Layout(out, [roster, submissions, str(course.file), tests_of(course)])
    rules = Rules(late, branch, place, recipe.top_names() | {(place or "").partition("/")[0]})
    earlier = layout.earlier() if only else {}
    kept = {team.name: earlier[team.name] for team in teams if team.name in earlier.keys() - set(listed(only))}
    try:
        layout.claim()
        matching = matched(teams, Path(submissions), prefix, layout)
        layout.clear(kept)
        layout.add_packages(packages)
        taken = [
            Intake(team, rules).take(matching, layout.checkout(team.name), layout.package(team.name))
            for team in teams
            if team.name not in kept
        ]
        ready = [one.team for one in taken if one.status == "ready" and recipe.commands]
        builds = [recipe.start(layout.checkout(team), layout.log(team)) for team in ready]
        verdicts = dict(zip(ready, run_builds(builds, build_timeout, jobs, progress, confining)[0], strict=True))
        rows = kept | {one.team: judged(one, recipe, layout, verdicts) for one in taken}
        final = tuple(replace(rows[team.name], members=tuple(team.members), names=names_of(team)) for team in teams)
        layout.finish(str(course.file), recipe, final, hidden=[roster, submissions])
    except OSError as error:
        message = f"cannot prepare the class in {os.fspath(out)}: {error}"
        raise refusal("unwritable", message, "check that the inputs can be read, and that there is room") from None
    finally:
        remove(layout.download)
    return Class(str(layout.root), final, tuple(matching.unclaimed), tuple(warnings))


def due_at(deadline: str | datetime | None, late: str | None) -> datetime | None:
    if late and not (deadline and SPAN.fullmatch(late.strip())):
        raise refusal(
            "bad-value", f"cannot take work `{late}` late", "give a deadline, and a span such as `72h` or `3d`"
        )
    if isinstance(deadline, datetime) and deadline.utcoffset() is not None:
        return deadline
    try:
        return None if deadline is None else moment(str(deadline))
    except BadTime as error:
        raise refusal("bad-deadline", f"in the deadline, {error.args[0]}", error.args[1]) from None


def check_names(teams: list[Team], taken: list[str], only: list[str]) -> None:
    names = [team.name for team in teams]
    for name in names:
        if name.casefold() in map(str.casefold, taken):
            message = f"the team `{name}` has the name of the solution, or of a package of yours"
            raise refusal("bad-value", message, "rename the team, and name its work in the `submission` column")
    for name in only:
        if name not in names:
            raise refusal("no-match", f"the roster has no team `{name}`", suggest(printable(name), names))


def matched(teams: list[Team], source: Path, prefix: str, layout: Layout) -> Matching:
    handed = find_handed(source, layout.download)
    matching = Matching(teams, handed, prefix)
    if not matching.is_empty:
        return matching
    mend = {
        "folder": "name each folder for its team, or give `--prefix`, or give the roster a `submission` column",
        "canvas": "give the roster a `canvas id` column, with the `ID` of Canvas's gradebook",
        "moodle": "give the roster a `full name` column, or name its teams as Moodle's groups are",
    }[handed[0].origin if handed else "folder"]
    found = f"it holds `{handed[0]}`, and the roster `{teams[0].name}`" if handed else "it holds none"
    raise refusal("no-match", f"no submission in {source} matches the roster: {found}", mend)


def judged(one: Submission, recipe: Recipe, layout: Layout, verdicts: dict[str, tuple[str, str]]) -> Submission:
    if one.status != "ready":
        return one
    status, reason = recipe.judge(layout.checkout(one.team), verdicts.get(one.team, ("pass", "")))
    return replace(one, status=status, reason=reason)
