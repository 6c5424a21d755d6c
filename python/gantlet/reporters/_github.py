"""For GitHub Actions: the default report, then annotations at the tests' lines, and a step summary."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from html import escape
from itertools import islice

from .._engine.run_data import RunData
from .._util.errors import printable
from .._util.text import count, safe, safe_lines
from .._views.failure import failure_text, fatal_lines, full_name
from .._views.summary import closing_line, failure_count, flaky_results
from ._detailed import Detailed

# GitHub's own limits for a step. It drops a longer summary whole.
MOST_ANNOTATIONS = 10
MOST_SUMMARY = 1 << 20
LONGEST_MESSAGE = 4000
MOST_SECTIONS = 100


class Failure:
    """A failure or a fatal."""

    def __init__(self, title: str, text: str, path: str | None = None, line: int = 1) -> None:
        self.title, self.text, self.path, self.line = safe(title), safe_lines(text), path, line


class GitHub(Detailed):
    def render_run_start(self, ctx: RunData) -> None:
        super().render_run_start(ctx)
        # The runner obeys `##[` anywhere in a line, so no prefix could keep a program's output from being a command.
        self._resume = os.urandom(16).hex()
        self.write(f"::stop-commands::{self._resume}\n")

    def render_summary(self, ctx: RunData) -> None:
        super().render_summary(ctx)
        self.write(f"::{self._resume}::\n")
        for failure in islice(failures(ctx), MOST_ANNOTATIONS):
            self.write(annotation(failure))
        if (more := failures_and_fatals(ctx) - MOST_ANNOTATIONS) > 0:
            self.write(f"::notice title=gantlet::{count(more, 'more failure')} in the log\n")
        for result in islice(flaky_results(ctx), MOST_ANNOTATIONS):
            flaky = Failure(f"FLAKY {full_name(result)}", result.reason, result.path, result.line)
            self.write(annotation(flaky, "warning"))
        if (path := os.environ.get("GITHUB_STEP_SUMMARY")) and not self._is_copy:
            append_summary(path, ctx)


def failures_and_fatals(run: RunData) -> int:
    return failure_count(run) + run.stats.fatals


def failures(run: RunData) -> Iterator[Failure]:
    for fatal in run.fatals:
        yield Failure(f"FATAL {fatal.suite}", "\n".join(fatal_lines(fatal)))
    for result in run._each_result(only_failures=True):
        yield Failure(f"{result.marker} {full_name(result)}", failure_text(result, run), result.path, result.line)


def annotation(failure: Failure, level: str = "error") -> str:
    place = {"file": in_workspace(failure.path), "line": str(failure.line)} if failure.path else {}
    properties = ",".join(f"{key}={as_property(value)}" for key, value in {**place, "title": failure.title}.items())
    cut = "\n[… the rest is in the log]" if len(failure.text) > LONGEST_MESSAGE else ""
    return f"::{level} {properties}::{as_data(failure.text[:LONGEST_MESSAGE] + cut)}\n"


def in_workspace(path: str) -> str:
    """GitHub finds a file by its path from the repository's root, wherever the step runs."""
    workspace = os.path.join(os.path.realpath(os.environ.get("GITHUB_WORKSPACE") or "."), "")
    folder, name = os.path.split(path)
    return safe(os.path.join(os.path.realpath(folder), name).removeprefix(workspace))


def as_data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def as_property(text: str) -> str:
    return as_data(text).replace(":", "%3A").replace(",", "%2C")


def append_summary(path: str, run: RunData) -> None:
    """The step's other commands write there too. The log has it all, so a failure here costs only a warning."""
    try:
        with open(path, "ab") as file:
            file.write(step_summary(run, MOST_SUMMARY - os.path.getsize(path)))
    except OSError as error:
        print(f"warning: cannot write the step summary {printable(path)}: {error.strerror}", file=sys.stderr)


def step_summary(run: RunData, budget: int) -> bytes:
    def rest(shown: int) -> bytes:
        more = failures_and_fatals(run) - shown
        return f"{count(more, 'more failure')} not shown.\n".encode() if more else b""

    parts = [f"\n### {'✅' if run.ok else '❌'} gantlet: {closing_line(run)}\n\n".encode()]
    budget -= len(parts[0]) + len(rest(0))
    if budget < 0:
        return b""
    for failure in islice(failures(run), MOST_SECTIONS):
        part = section(failure).encode()
        budget -= len(part)
        if budget < 0:
            break
        parts.append(part)
    return b"".join([*parts, rest(len(parts) - 1)])


def section(failure: Failure) -> str:
    """One line of HTML, since Markdown would take over again after a blank one."""
    text = escape(failure.text).replace("\n", "&#10;")
    return f"<details><summary><code>{escape(failure.title)}</code></summary><pre>{text}</pre></details>\n\n"
