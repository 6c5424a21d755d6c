"""dragon-runner's own lines, which scripts read."""

from __future__ import annotations

from .._core import Result, Step, Suite
from .._engine.run_data import RunData
from .._util.text import YELLOW, command_line, count, paint, safe
from .._views.failure import finding_lines, step_script
from .tree import EXECUTABLE, TEST, Branch, Tree

# For these statuses, the output alone does not show what went wrong.
ALWAYS_EXPLAINED = ("invalid", "error")


class Classic(Tree):
    _package_kind = "Packaged"

    def render_run_start(self, ctx: RunData) -> None:
        super().render_run_start(ctx)
        self._sums_up_leaks = ctx._record.mode == "memcheck"
        self._leaks: list[str] = []

    def render_summary(self, ctx: RunData) -> None:
        super().render_summary(ctx)
        if ctx.stats.cancelled:
            self._line(0, f"{'Interrupted' if ctx.interrupted else 'Stopped'}: {ctx.stats}")

    def _suite_name(self, suite: Suite) -> str:
        return suite.name.rpartition("/")[2]

    def _after_branch(self, branch: Branch) -> None:
        if self._sums_up_leaks and not self._open:
            self._line(EXECUTABLE, f"Leak Summary: ({len(self._leaks)} tests)")
            for name in self._leaks:
                self._line(TEST, f"{paint('[LEAK]', YELLOW, self._color)} {safe(name)}")
            self._leaks.clear()

    def _under_result(self, result: Result) -> None:
        if result.findings or result.marker == "LEAK":
            self._leaks.append(result.name)
        level = self.verbosity if result.is_failure else self.verbosity - 1
        is_odd = result.status in ALWAYS_EXPLAINED or result.marker == "FLAKY"
        if is_odd or (level >= 1 and result.reason and result.cause != "mismatch"):
            self._line(TEST + 2, f"==> {result.reason}")
        for line in finding_lines(result) if level >= 1 else ():
            self._line(TEST + 3, line)
        if result.kept:
            self._line(TEST + 2, f"==> Kept in {safe(result.kept)}")
        if script := step_script(result):
            self._line(TEST + 2, f"==> Repeat the step with {script}")
        if level >= 2 and result.steps:
            self._line(TEST + 2, "==> Command History")
            for step in result.steps:
                self._step(step)
        if level >= 1 and result.steps:
            self._bytes("==> Expected Out", result.expected, result.expected_size, result.output_offset)
            self._bytes("==> Generated Out", result.actual, result.actual_size, result.output_offset)

    def _step(self, step: Step) -> None:
        ending = f"exit {step.exit_status}" if step.exit_status is not None else step.signal or "did not finish"
        self._line(TEST + 3, f"==> {command_line(step.command)} ({ending})")
        self._bytes("stdout", step.stdout, step.stdout_size, 0, indent=TEST + 5)
        self._bytes("stderr", step.stderr, step.stderr_size, 0, indent=TEST + 5)

    def _bytes(self, title: str, data: bytes, size: int, offset: int, indent: int = TEST + 2) -> None:
        note = f" [{count(len(data), 'byte')} shown, from byte {offset}]" if len(data) < size else ""
        self._line(indent, f"{title} ({size} bytes):")
        self._line(indent + 1, f"{data!r}{note}")
