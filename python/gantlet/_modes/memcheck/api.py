"""Running the tests under valgrind."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from ..._api.project import Project, load
from ..._api.run import Run
from ..._core import memcheck_mode
from ..._engine.options import listed
from ..._util.errors import needing, printable, problem
from ..._util.files import StrPath
from ..._util.tables import write_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame
    from typing_extensions import Unpack

    from ..._engine.options import Options, Selectors
    from ...reporters.registry import Reporters

FINDINGS, PAGE = "findings.csv", "report.html"
RESULT_COLUMNS = ["id", "toolchain", "executable", "marker"]
FINDING_COLUMNS = ["step", "kind", "bytes", "what", "function", "file", "line"]
# With their types in pandas.
COLUMNS = dict.fromkeys([*RESULT_COLUMNS, *FINDING_COLUMNS, "stack"], "string") | {"bytes": "Int64", "line": "Int64"}


class Memcheck:
    """The findings of a `memcheck` run. `Memcheck(gantlet.open_run(path))` gives those of a saved one."""

    def __init__(self, run: Run) -> None:
        if run._record.mode != "memcheck":
            raise problem("wrong-mode", "valgrind did not watch this run", "give a run of `gantlet memcheck`")
        self.run = run

    @property
    def ok(self) -> bool:
        """Whether every test passed or was skipped, with no finding."""
        return self.run.ok

    def to_pandas(self) -> DataFrame:
        """A row for each finding, as in findings.csv. It needs `gantlet[notebook]`."""
        with needing("notebook", "`to_pandas`"):
            from ...notebook.frames import frame
        return frame(COLUMNS, self._rows())

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Draws a bar for each place in the code, of the tests with a finding there. It needs `gantlet[notebook]`."""
        with needing("notebook", "`plot`"):
            from .plots import plot_places
        return plot_places(self.run, ax)

    def save(self, folder: StrPath) -> None:
        """Writes findings.csv and report.html into `folder`."""
        write_table(os.path.join(folder, FINDINGS), [list(COLUMNS), *self._rows()])
        self.run.report(f"html={os.path.join(folder, PAGE)}")

    def _rows(self) -> Iterator[list[object]]:
        for result in self.run._each_result(only_failures=True):
            job = [getattr(result, name) for name in RESULT_COLUMNS]
            for finding in result.findings:
                yield [*job, *(getattr(finding, name) for name in FINDING_COLUMNS), "\n".join(finding.stack)]

    def __repr__(self) -> str:
        return f"<Memcheck {self.run.stats}>"

    def _repr_html_(self) -> str:
        return self.run._repr_html_()


def memcheck(
    config: Project | StrPath | Mapping[str, object] | None = None,
    select: Selectors | None = None,
    *,
    root: StrPath | None = None,
    slowdown: float | None = None,
    valgrind: str | Iterable[str] = (),
    reporters: Reporters = (),
    progress: bool | None = None,
    **options: Unpack[Options],
) -> Memcheck:
    """Runs the tests with the last step of each under valgrind.

    slowdown: how many times its usual limit that step has. The default is 30.
    valgrind: more options for valgrind, such as "--track-origins=yes".
    The rest are as in `gantlet.run`. With `out`, the table and the report are written there too.
    """
    project = config if isinstance(config, Project) else load(config, root=root)
    mode = memcheck_mode(slowdown, [printable(option) for option in listed(valgrind)])
    execution = project._start(project._plan(select, options, mode), reporters, progress)
    return Memcheck(execution._wait_and_write(lambda run, out: Memcheck(run).save(out)))
