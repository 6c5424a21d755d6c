"""A loaded config, and the ways to run it."""

from __future__ import annotations

import os
import sys

from .. import _core
from .._engine.options import COMMAND, listed
from .._engine.running import make_plan, read_config
from .._util.config_search import usual_config
from .._util.errors import ConfigError, NothingSelected, printable
from ..reporters.registry import resolve
from .execution import Execution

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Mapping

    from typing_extensions import Unpack

    from .._engine.options import Options, Selectors
    from .._util.files import StrPath
    from ..reporters.registry import Reporters
    from .run import Run


class Project:
    """A config that has been read and checked. Get one from `gantlet.load`.

    Tests are found afresh for each call, so a project that is kept in a notebook sees later edits to them.
    """

    def __init__(self, core: _core.Project) -> None:
        self._core = core
        self._found_warnings: list[_core.Problem] = []
        self.last_run: Run | None = None
        """The run that was started last, even if it was interrupted."""

    @property
    def file(self) -> str | None:
        """The config's absolute path, or None if it was given as data."""
        return self._core.file

    @property
    def root(self) -> str:
        """The folder that the config's relative paths start from."""
        return self._core.root

    @property
    def executables(self) -> dict[str, str]:
        """Each executable's name and path."""
        return dict(self._core.executables)

    @property
    def toolchains(self) -> list[str]:
        return self._core.toolchains

    @property
    def solution(self) -> str | None:
        """The name of the reference executable."""
        return self._core.solution

    @property
    def error_match(self) -> str | None:
        """The rule for error tests, if the config fixes one."""
        return self._core.error_match

    @property
    def warnings(self) -> list[_core.Problem]:
        """What is doubtful in the config, and in the tests as they were last found."""
        return self._core.warnings + self._found_warnings

    @property
    def cases(self) -> list[_core.Case]:
        """Every test, in the order of a run."""
        try:
            return self.select()
        except NothingSelected:
            return []

    def select(self, select: Selectors | None = None, **options: Unpack[Options]) -> list[_core.Case]:
        """The tests that `run` would run, given the same arguments.

        Test programs are built and asked for their cases. A target for which that fails is one case, which fails.
        """
        return self._select(select, options, _core.Mode()).cases()

    def start(
        self,
        select: Selectors | None = None,
        *,
        reporters: Reporters = (),
        progress: bool | None = None,
        **options: Unpack[Options],
    ) -> Execution:
        """As `run`, but returns at once. Iterate over the execution for its results as they arrive."""
        chosen = [resolve(reporter) for reporter in listed(reporters or ())]
        plan = self._plan(select, options, _core.Mode(gives_marks=any(reporter._gives_marks for reporter in chosen)))
        return self._start(plan, chosen, progress)

    def run(
        self,
        select: Selectors | None = None,
        *,
        reporters: Reporters = (),
        progress: bool | None = None,
        **options: Unpack[Options],
    ) -> Run:
        """Runs the tests, and prints nothing unless asked.

        select: ids, folders of ids, paths, globs, cases or results. The default is every test.
        reporters: instances, classes or names, such as "detailed" or "json=report.json".
        progress: whether to show a progress bar. The default is to show one only in a notebook.
        Each option of the command line that chooses or runs tests is an argument, such as `timeout` or `fail_fast`.
        labels, toolchains, exclude, exclude_labels: one name, or several.
        cluster: a Dask scheduler's address, or a `distributed.Client`, on whose machines the jobs run.
        executables: the names to run, or a dict of names to the paths to use for them.

        Raises `ConfigError` if the run cannot be made, and `Interrupted` on an interrupt.
        """
        return self.start(select, reporters=reporters, progress=progress, **options).wait()

    def bless(
        self,
        select: Selectors | None = None,
        *,
        accept: Callable[[_core.Change], object] | None = None,
        progress: bool | None = None,
        **options: Unpack[Options],
    ) -> list[_core.Change]:
        """Makes what the tests print now their expected output. Returns a change for each test that did not pass.

        accept: asked about each change that can be made, before any is. The default is to make them all.
        The other arguments are as for `run`. A test that still fails once it is blessed is put back as it was.
        What is written is shown on stderr, with the command that undoes it.
        """
        from .._engine.blessing import Blessing
        from .._views.changes import report_lines

        with Blessing(self._plan(select, options, _core.bless_mode()), progress) as blessing:
            possible = [(number, change) for number, change in enumerate(blessing.changes()) if not change.refusal]
            changes = blessing.write(number for number, change in possible if accept is None or accept(change))
        if written := [change for change in changes if change.written]:
            print(*report_lines(written), sep="\n", file=sys.stderr)
        return changes

    def check(
        self, *, team: str | None = None, minimum_tests: int | None = None, ignore: str | Iterable[str] = ()
    ) -> list[_core.Problem]:
        """Finds the slips in the tests and the config that would cost marks. It runs no test, and builds nothing.

        The arguments are as the options of `gantlet check`. A finding that `is_warning` does not fail that command.
        """
        return self._check(team, minimum_tests, ignore)[0]

    def _check(
        self, team: str | None, minimum_tests: int | None, ignore: str | Iterable[str]
    ) -> tuple[list[_core.Problem], int]:
        return _core.check(self._core, team and printable(team), minimum_tests, list(map(printable, listed(ignore))))

    def _select(self, select: Selectors | None, options: Options, mode: _core.Mode) -> _core.Plan:
        plan = make_plan(self._core, select, options, mode)
        self._found_warnings = plan.warnings
        return plan

    def _plan(self, select: Selectors | None, options: Options, mode: _core.Mode) -> _core.Plan:
        plan = self._select(select, options, mode)
        plan.check_ready()
        return plan

    def _start(self, plan: _core.Plan, reporters: Reporters, progress: bool | None, *, saves: bool = True) -> Execution:
        execution = Execution(plan, reporters, progress, inputs=lambda: self._inputs(plan), saves=saves)
        execution.run._project = self._core
        self.last_run = execution.run
        return execution

    def _inputs(self, plan: _core.Plan) -> Iterator[tuple[str, str | None]]:
        yield "the config", self.file
        yield from (("the executable", path) for path in self.executables.values())
        yield from (("a test or its data,", path) for path in plan.inputs())

    def __repr__(self) -> str:
        return f"<Project {self.file or self.root}>"

    def _repr_html_(self) -> str:
        from .._views.pages.notebook import project_html

        try:
            return project_html(self, self.select(), self.warnings)
        except ConfigError as error:
            return project_html(self, [], [*error.problems, *self.warnings])


def load(config: StrPath | Mapping[str, object] | None = None, *, root: StrPath | None = None) -> Project:
    """Reads a config: a file, a folder that holds one, or a dict whose paths start from `root`.

    The default is the config in the working directory, or else the nearest gantlet.toml above it.
    """
    if config is None:
        config = usual_config()
    if isinstance(config, str | os.PathLike):
        if root is not None:
            raise TypeError("`root` is for a config given as a dict; a file's paths start from its own folder")
        return Project(read_config(config))
    import json

    text = json.dumps(dict(config), indent=2, default=os.fspath)
    return Project(_core.Project.from_data(text, root or ".", COMMAND.get()))


def run(
    config: StrPath | Mapping[str, object] | None = None,
    select: Selectors | None = None,
    *,
    root: StrPath | None = None,
    reporters: Reporters = (),
    progress: bool | None = None,
    **options: Unpack[Options],
) -> Run:
    """`load(config).run(select, ...)`."""
    return load(config, root=root).run(select, reporters=reporters, progress=progress, **options)
