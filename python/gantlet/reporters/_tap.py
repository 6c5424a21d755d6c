"""The Test Anything Protocol, version 14."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator

from .._core import Fatal, Result
from .._engine.run_data import RunData
from .._util.text import from_here, safe
from .._views.failure import explanation, fatal_lines, full_name
from .._views.summary import INTERRUPTED, closing_line
from .base import ReporterBase


class Tap(ReporterBase):
    def render_run_start(self, ctx: RunData) -> None:
        self._run, self._points = ctx, 0
        self.write("TAP version 14\n")

    def render_test_result(self, result: Result) -> None:
        name = escaped(full_name(result))
        if result.marker == "FLAKY":
            self._point("ok", name, yaml_block({"message": result.reason, "marker": result.marker}, []))
        elif result.status == "pass":
            self._point("ok", name)
        elif not result.is_failure:
            self._point("ok", f"{name} # SKIP {escaped(result.reason)}".rstrip())
        else:
            fields = {
                "message": result.reason,
                "status": result.status,
                "marker": result.marker,
                "cause": result.cause,
                "file": from_here(result.path),
                "line": result.line,
            }
            details = explanation(result, self._run, every_step=self.verbosity >= 2)
            self._point("not ok", name, yaml_block(fields, details))

    def render_fatal(self, fatal: Fatal) -> None:
        message, *details = fatal_lines(fatal)
        block = yaml_block({"message": message, "marker": "FATAL"}, [f"| {line}" for line in details])
        self._point("not ok", escaped(fatal.suite), block)

    def render_summary(self, ctx: RunData) -> None:
        if ctx.interrupted:
            self.write(f"Bail out! {INTERRUPTED}\n")
        # The plan comes last, since one job may give several results.
        self.write(f"# {closing_line(ctx)}\n1..{self._points}\n")

    def _point(self, verdict: str, description: str, block: Iterable[str] = ()) -> None:
        under = "".join(f"  {line}\n" for line in block)
        self._points += 1
        self.write(f"{verdict} {self._points} - {description}\n{under}")


def escaped(text: str) -> str:
    """Parsers from before version 14 know no escapes, and would excuse the failure of a test named `a # TODO`."""
    text = safe(text).replace("\\", "\\\\").replace("#", "\\#")
    return re.sub(r"(?i)#(?=\s*(skip|todo))", "#_", text)


def yaml_block(fields: dict[str, str | int | None], details: list[str]) -> Iterator[str]:
    """A program's lines must keep their `|` prefix, since parsers end the block at a bare `...` at any indent."""
    yield "---"
    yield from (f"{key}: {scalar(value)}" for key, value in fields.items() if value is not None)
    if details:
        # Perl's parser, which `prove` uses, misreads a list of strings that hold colons.
        yield "details: |"
        yield from (f"  {safe(line)}" for line in [details[0].lstrip(), *details[1:]])
    yield "..."


def scalar(value: str | int) -> str:
    return json.dumps(safe(value) if isinstance(value, str) else value, ensure_ascii=False)
