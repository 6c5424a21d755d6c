"""The tree of executables, toolchains, packages and subpackages that `classic` and `detailed` both print."""

from __future__ import annotations

from .._core import Bundle, Fatal, Result, Suite
from .._engine.run_data import RunData
from .._util.text import DIM, RED, boxed, paint, safe, shown_lines
from .._views.failure import marker_color
from .base import ReporterBase

EXECUTABLE, TOOLCHAIN, PACKAGE, SUBPACKAGE, TEST = range(1, 6)
SOURCE_BYTES, SOURCE_LINES = 1 << 16, 200


class Branch:
    """An open level of the tree."""

    def __init__(self, depth: int, name: str, kind: str) -> None:
        self.depth, self.name, self.kind = depth, name, kind
        self.passed = self.total = 0


class Tree(ReporterBase):
    show_time = False
    show_source = False
    _package_kind = "Package"
    # `--watch` sets this after its first run.
    _hides_unchanged = False
    # `triage` sets this, since its bugs take the place of the list of results.
    _hides_tree = False

    def render_run_start(self, ctx: RunData) -> None:
        self._color = self._uses_color()
        self._target: str | None = None
        self._open: list[Branch] = []
        self._unprinted: list[str] = []

    def render_bundle_start(self, bundle: Bundle) -> None:
        self._target = bundle.name if bundle.toolchain is None else None
        if bundle.executable is not None:
            self._enter(Branch(EXECUTABLE, bundle.executable, "Executable"), "Running executable:")
        if bundle.toolchain is not None:
            self._enter(Branch(TOOLCHAIN, bundle.toolchain, "Toolchain"), "Running Toolchain:")
        else:
            self._close_from(EXECUTABLE)
            self._enter(Branch(TOOLCHAIN, bundle.name, "Target"), "Running target:")

    def render_suite_start(self, suite: Suite) -> None:
        if self._target is None:
            self._enter(Branch(PACKAGE, suite.package, self._package_kind), "Entering package")
            self._enter(Branch(SUBPACKAGE, self._suite_name(suite), "Subpackage"), "Entering subpackage")
        elif suite.name != self._target:
            self._enter(Branch(SUBPACKAGE, suite.name.removeprefix(f"{self._target}/"), "Suite"), "Entering suite")

    def render_test_result(self, result: Result) -> None:
        status, reused = result.status, result.reused
        if status == "cancelled" or (
            self._hides_unchanged and (status == "skip" or (reused and not result.is_failure))
        ):
            return
        marker = paint(f"[{result.marker}]", marker_color(result), True) if self._color else f"[{result.marker}]"
        name, steps = safe(result.name), self.show_time and result.steps
        if steps:
            name = f"{name:<{58 - len(result.marker)}}{steps[-1].duration_ms / 1000:>10.4f} (s)"
        self._line(TEST, f"{marker} {name}{paint(' (reused)', DIM, self._color) if reused else ''}")
        if self.show_source:
            self._source(result.path)
        self._under_result(result)

    def render_fatal(self, fatal: Fatal) -> None:
        first, *others = fatal.error.split("\n")
        self._line(TEST, f"{paint('[FATAL]', RED, self._color)} {safe(first)}")
        for line in others:
            self._line(TEST + 2, f"| {safe(line)}")

    def render_suite_end(self, suite: Suite) -> None:
        if stats := suite.stats:
            for branch in self._open:
                branch.passed += stats.passed
                branch.total += stats.total - stats.skipped
        self._close_from(SUBPACKAGE)

    def render_bundle_end(self, bundle: Bundle) -> None:
        self._close_from(TOOLCHAIN)

    def render_summary(self, ctx: RunData) -> None:
        self._close_from(EXECUTABLE)

    def _suite_name(self, suite: Suite) -> str:
        return suite.name.removeprefix(f"{suite.package}/")

    def _under_result(self, result: Result) -> None:
        """A subclass prints a result's details here."""

    def _line(self, indent: int, text: str) -> None:
        if self._unprinted:
            self.write("".join(self._unprinted))
            self._unprinted.clear()
        self.write(f"{' ' * indent}{text}\n")

    def _enter(self, branch: Branch, heading: str) -> None:
        """A heading waits for its first line, so that a branch whose tests were all cancelled is left out."""
        if not any((branch.depth, branch.name) == (other.depth, other.name) for other in self._open):
            self._close_from(branch.depth)
            self._open.append(branch)
            self._unprinted.append(f"{' ' * branch.depth}{heading} {safe(branch.name)}\n")

    def _close_from(self, depth: int) -> None:
        while self._open and self._open[-1].depth >= depth:
            branch = self._open.pop()
            if self._unprinted:
                self._unprinted.pop()
            else:
                self._line(branch.depth, f"{branch.kind} Passed:  {branch.passed} / {branch.total}")
                self._after_branch(branch)

    def _after_branch(self, branch: Branch) -> None:
        """A subclass prints here what follows a branch's count."""

    def _source(self, path: str) -> None:
        try:
            with open(path, "rb") as file:
                head, size = file.read(SOURCE_BYTES).replace(b"\r\n", b"\n"), file.seek(0, 2)
        except OSError as error:
            self._line(TEST + 1, f"(cannot show the test: {error.strerror})")
            return
        lines = shown_lines(head, size if size > SOURCE_BYTES else len(head), SOURCE_LINES, with_end=False)
        for line in boxed(lines, max(map(len, lines))):
            self._line(TEST + 1, line)
