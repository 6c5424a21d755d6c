"""The default report: the tree, then each failure with its diff and a command that reruns it."""

from __future__ import annotations

from .._core import Result
from .._engine.run_data import RunData
from .._views.failure import step_lines
from .._views.summary import summary
from .tree import TEST, Tree


class Detailed(Tree):
    def render_summary(self, ctx: RunData) -> None:
        super().render_summary(ctx)
        for line in summary(ctx, self._color, self.verbosity):
            self.write(f"{line}\n")

    def _line(self, indent: int, text: str) -> None:
        if not self._hides_tree:
            super()._line(indent, text)

    def _under_result(self, result: Result) -> None:
        if self.verbosity >= 1 and (result.status == "skip" or result.cause == "expected-failure"):
            self._line(TEST + 2, f"because {result.reason}")
        if self.verbosity >= 2 and result.status == "pass":
            for step in result.steps if self.verbosity >= 3 else result.steps[-1:]:
                for line in step_lines(step, self._color, with_stdout=True):
                    self._line(TEST + 2, line)
