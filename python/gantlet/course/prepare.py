"""`gantlet.prepare_class`."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from .. import _core
from .._api.project import Project, load
from .._core import suggest
from .._engine.marking import load_policy
from .._engine.options import listed
from .._util.errors import printable, problem
from .._util.files import StrPath
from .._util.progress import Progress
from .arrivals import Arrivals
from .assignment import Assignment
from .build_inputs import BuildInputs
from .builds import Builder, BuildSettings, Commands, Recipe, within
from .copies import update_copies
from .deadlines import SPAN, BadTime, moment
from .intake import Intake, rules_for
from .late_work import choose_late_commits
from .layout import ARRIVALS, STATE, Layout, own_packages
from .matching import Matching
from .options import ClassOptions, options_for, to_remember
from .repeats import Repeat
from .roster import Team, read_roster
from .submissions import Class
from .uploads import find_uploads


@dataclass(frozen=True)
class Preparing:
    """The choices for one preparation, which its folder does not remember."""

    rebuild: Sequence[str] = ()
    """The teams to build even if nothing has changed."""
    jobs: int | None = None
    sandbox: str | None = None
    progress: bool | None = None
    policy: _core.Policy | None = None
    """It says which tests count. The default is the config's."""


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
    The rest are as the options of `gantlet class`. One that is None is as `out` was last prepared for this config, or
    else as in the config's `class` table. An empty one is cleared.
    A team is built again only if something that goes into its build has changed.

    A problem with one team becomes its status. Raises `ConfigError` only for what the instructor gave.
    """
    given: dict[str, object] = {"roster": roster, "submissions": submissions, "prefix": prefix}
    given |= {"executable": executable, "runtime": runtime, "build": build, "build_timeout": build_timeout}
    given |= {"tests": tests, "deadline": deadline, "late": late, "branch": branch}
    course = load(config)
    return prepare(course, options_for(course, given, out), out, Preparing(listed(only), jobs, sandbox, progress))


def prepare(course: Project, options: ClassOptions, out: StrPath, how: Preparing | None = None) -> Class:
    """As `prepare_class`, with these options and none that `out` remembers."""
    recipe, how = Recipe(options.executable, options.runtime, options.build), how or Preparing()
    # The commands may have come from an iterator, which can be read only once.
    options = replace(options, build=recipe.commands or ())
    place = None if options.tests is None else within(options.tests, "the folder of tests")
    policy = load_policy(how.policy or course._core.policy())
    assignment = Assignment(course, recipe, policy, is_tournament=place is not None)
    rules = rules_for(assignment, options.late, options.branch, place)
    packages = own_packages(course, assignment, is_tournament=place is not None)
    teams = read_roster(options.roster, due_at(options.deadline, options.late))
    check_names(teams, [*(packages or ()), course.solution or "", *course._core.faulty], how.rebuild)
    hidden = [options.roster, options.submissions, *assignment.private]
    settings = BuildSettings(course._core, options.build_timeout, how.jobs, how.progress, how.sandbox, [out, *hidden])
    builder = Builder(recipe, settings)
    warnings = builder.check()
    if not os.path.exists(options.submissions):
        message = f"cannot find the submissions {os.fspath(options.submissions)}"
        raise problem("missing-path", message, "give a folder of repositories, or a download from Canvas or Moodle")
    try:
        layout = Layout(out, course, assignment, hidden)
        with layout.held():
            ingredients = BuildInputs(course, recipe, how.sandbox, layout.root, hidden)
            of_builds = ingredients.of_builds() if recipe.commands else ""
            repeat = Repeat(course, options, layout, packages, of_builds)
            if not how.rebuild and (earlier := repeat.recalled()):
                return replace(earlier, warnings=tuple(warnings))
            matching = matched(teams, Path(options.submissions), options.prefix, layout.download)
            layout.draft_packages(packages)
            arrivals = Arrivals(layout.recall(STATE, ARRIVALS), is_packed=os.path.isfile(options.submissions))
            intakes = [Intake(team, rules, layout.draft, arrivals) for team in teams]
            with contextlib.closing(Progress(len(intakes), how.progress, "submissions")) as bar:
                for number, intake in enumerate(intakes):
                    bar.show(number)
                    intake.take(matching)
            if late := [intake for intake in intakes if intake.is_ready and intake.late]:
                of_runs = ingredients.of_runs(layout.draft.packages, assignment)
                choose_late_commits(late, how.rebuild, builder, policy, of_runs, layout)
            ready = [intake.team for intake in intakes if intake.is_ready]
            if assignment.solution:
                assignment.lay_out_solution(layout.draft.checkout(assignment.solution))
                ready.insert(0, assignment.solution)

            # Nothing above has changed the earlier class.
            layout.begin(to_remember(course, options, layout.root))
            if arrivals.known:
                layout.record(STATE, ARRIVALS, arrivals.known)
            layout.keep_only(copied=ready, built=ready if recipe.commands else (), tried=[one.team for one in late])
            layout.take_packages()
            verdicts, built = update_copies(ready, how.rebuild, builder, of_builds, layout)
            if assignment.solution:
                assignment.check_solution(verdicts[assignment.solution], layout.log(assignment.solution))
            rows = tuple(intake.row(verdicts.get(intake.team)) for intake in intakes)
            layout.finish(rows, built)
            built = [team for team in built if team != assignment.solution]
            prepared = Class(str(layout.root), rows, tuple(matching.unclaimed), tuple(warnings), tuple(built))
            # Which late commit counts depends on how the tests run, too.
            if not late:
                repeat.record(prepared)
    except OSError as error:
        message = f"cannot prepare the class in {os.fspath(out)}: {error}"
        raise problem("unwritable", message, "check that the inputs can be read, and that there is room") from None
    return prepared


def due_at(deadline: str | datetime | None, late: str | None) -> datetime | None:
    if late and not (deadline and SPAN.fullmatch(late.strip())):
        raise problem(
            "bad-value", f"cannot take work `{late}` late", "give a deadline, and a span such as `72h` or `3d`"
        )
    if isinstance(deadline, datetime) and deadline.utcoffset() is not None:
        return deadline
    try:
        return None if deadline is None else moment(str(deadline))
    except BadTime as error:
        raise problem("bad-deadline", f"in the deadline, {error.args[0]}", error.args[1]) from None


def check_names(teams: list[Team], taken: list[str], only: Sequence[str]) -> None:
    names = [team.name for team in teams]
    for name in names:
        if name.casefold() in map(str.casefold, taken):
            message = f"the team `{name}` has the name of the solution, or of a package or a faulty build of yours"
            raise problem("bad-value", message, "rename the team, and name its work in the `submission` column")
    for name in only:
        if name not in names:
            raise problem("no-match", f"the roster has no team `{name}`", suggest(printable(name), names))


def matched(teams: list[Team], source: Path, prefix: str, spare: Path) -> Matching:
    uploads = find_uploads(source, spare)
    matching = Matching(teams, uploads, prefix)
    if not matching.is_empty:
        return matching
    fix = {
        "folder": (
            "name each folder for its team, or set `prefix` to the text before the team's name,"
            " or give the roster a `submission` column"
        ),
        "canvas": "give the roster a `canvas id` column, with the `ID` of Canvas's gradebook",
        "moodle": "give the roster a `full name` column, or name its teams as Moodle's groups are",
    }[uploads[0].origin if uploads else "folder"]
    found = f"it holds `{uploads[0]}`, and the roster `{teams[0].name}`" if uploads else "it holds none"
    raise problem("no-match", f"no submission in {source} matches the roster: {found}", fix)
