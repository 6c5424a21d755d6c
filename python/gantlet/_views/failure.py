"""A failure in words, for every reporter that shows text."""

from __future__ import annotations

import os

from .._core import STEP_SCRIPT, Fatal, Result, Step
from .._engine.options import COMMAND
from .._engine.run_data import RunData
from .._util.text import BOLD, DIM, STATUS_COLORS, YELLOW, command_line, count, from_here, paint, safe, shown_lines

MOST_LINES = 20
MOST_FINDINGS = 5


def marker_color(result: Result) -> str:
    return YELLOW if result.marker == "FLAKY" else STATUS_COLORS[result.status]


def location(result: Result) -> str:
    return f"{safe(from_here(result.path))}:{result.line}"


def bare_reason(result: Result) -> str:
    """An invalid test's reason starts with its file's name and line, which need not be said twice."""
    return result.reason.removeprefix(f"{safe(os.path.basename(result.path))}:{result.line}: ")


def headline(result: Result) -> str:
    """Where and why."""
    return f"{location(result)}: {bare_reason(result)}"


def actual_title(result: Result) -> str | None:
    """What to call `actual`, if it says more than the reason does and neither a diff nor the last step shows it."""
    if result.cause == "reported" and result.actual.strip() != result.reason.encode():
        return "message"
    return "actual" if result.cause in ("rejected", "checker") else None


def bundle_note(result: Result) -> str:
    """Names the bundle, where the id alone would not tell results apart."""
    return f" ({safe(result.bundle)})" if result._bundle_options else ""


def full_name(result: Result) -> str:
    return safe(result.id) + bundle_note(result)


def rerun_command(result: Result, run: RunData, mode: str | None = None) -> str | None:
    """None for a config that is in no file."""
    if run.config is None:
        return None
    selector = result.path if result.id.startswith("-") else result.id
    mode = mode or ("memcheck" if run._record.mode == "memcheck" else None)
    command = [COMMAND.get(), mode] if mode else [COMMAND.get()]
    return command_line([*command, from_here(run.config), selector, *result._bundle_options, *run._record.options])


def step_script(result: Result) -> str | None:
    """The command that repeats the last step in a kept folder."""
    script = result.kept and os.path.join(result.kept, STEP_SCRIPT)
    return command_line([script]) if script and os.path.isfile(script) else None


def shrink_hint(result: Result, run: RunData) -> str | None:
    """None where `shrink` would refuse: without a solution, it can cut down only a crash or a hang."""
    solution = run._record.solution
    has_oracle = solution and solution != result.executable and result.cause not in ("not-started", "unexpected-pass")
    is_possible = result.toolchain and result.status == "fail" and (has_oracle or result.cause in ("signal", "timeout"))
    # Only an interactor is among the steps of a test that ran out of time or crashed.
    is_interactive = result.cause in ("signal", "timeout") and any(step.name == "checker" for step in result.steps)
    is_possible = is_possible and not is_interactive
    command = is_possible and "--debug-package" not in run._record.options and rerun_command(result, run, "shrink")
    return f"To cut this test down: {command}" if command else None


def explanation(
    result: Result,
    run: RunData | None = None,
    *,
    color: bool = False,
    every_step: bool = False,
    help: str | None = None,
) -> list[str]:
    """The lines that follow a failure's reason: its diff, its step, and advice. `help` replaces the result's own."""
    diff = result._diff(color)
    lines = diff.split("\n") if diff else []
    if result.cause in ("exit-status", "signal", "rejected", "checker") and result.expected_size and not diff:
        lines += stream("expected", result.expected, result.expected_size, color, most=5, with_end=False)
    if title := actual_title(result):
        lines += stream(title, result.actual, result.actual_size, color, most=MOST_LINES)
    if findings := finding_lines(result, None) if every_step else finding_lines(result):
        lines += [paint("valgrind:", BOLD, color), *(f"  {paint('|', DIM, color)} {line}" for line in findings)]
    steps = result.steps
    for index, step in enumerate(steps, 1):
        if every_step or index == len(steps):
            lines += step_lines(step, color, with_stdout=not diff or index < len(steps))
    notes = {
        "help": result.help if help is None else help,
        "kept": result.kept and safe(result.kept),
        "repeat the step": step_script(result),
        "rerun": run and rerun_command(result, run),
    }
    return lines + [f"{paint(name + ':', BOLD, color)} {text}" for name, text in notes.items() if text]


def step_lines(step: Step, color: bool, *, with_stdout: bool) -> list[str]:
    lines = [f"{paint(f'step {safe(step.name)}:', BOLD, color)} {command_line(step.command)}"]
    if with_stdout:
        lines += stream("stdout", step.stdout, step.stdout_size, color, most=MOST_LINES // 2)
    # The middle that was not kept is counted among the lines left out.
    return lines + stream("stderr", step.stderr + step._stderr_tail, step.stderr_size, color, most=MOST_LINES)


def fatal_lines(fatal: Fatal, color: bool = False) -> list[str]:
    """Its error, and then what the process printed that belongs to no result."""
    step = step_lines(fatal.step, color, with_stdout=True) if fatal.step.command else []
    first, *others = map(safe, fatal.error.split("\n"))
    return [first, *(f"  {paint('|', DIM, color)} {line}" for line in others), *step]


def stream(name: str, data: bytes, size: int, color: bool, *, most: int, with_end: bool = True) -> list[str]:
    """Each line starts with a bar, so a program's output cannot be taken for gantlet's or for a CI command."""
    if not size:
        return []
    bar = paint("|", DIM, color)
    lines = shown_lines(data, size, most, with_end=with_end)
    return [paint(f"{name}:", BOLD, color), *(f"  {bar} {line}" for line in lines)]


def finding_lines(result: Result, most: int | None = MOST_FINDINGS) -> list[str]:
    """Each finding with its stacks."""
    shown = result.findings[:most]
    rest = result._memcheck.count - len(shown)
    lines = [line for finding in shown for line in str(finding).split("\n")]
    return lines + [f"[… {count(rest, 'more finding')}]"] * (rest > 0)


def failure_text(
    result: Result, run: RunData | None = None, *, every_step: bool = False, help: str | None = None
) -> str:
    return "\n".join([headline(result), *explanation(result, run, every_step=every_step, help=help)])
