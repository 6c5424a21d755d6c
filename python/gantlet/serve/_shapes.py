"""The replies of the public routes, in dragon-runner's shapes. It gives some streams as Python's `repr` of bytes."""

from __future__ import annotations

import signal
from pathlib import PurePosixPath

from .. import _core
from ._configs import Config
from ._messages import encoded

SIGNALS = {number.name: number.value for number in signal.Signals}
UNFINISHED = -1


def summary(config: Config) -> dict[str, object]:
    return {"name": config.name, "executables": config.service.executables, "toolchains": config.service.toolchains}


def toolchains(config: Config) -> list[object]:
    return [{name: list(map(step_of, config.service.steps(name)))} for name in config.service.toolchains]


def step_of(step: _core.ServedStep) -> dict[str, object]:
    return {
        "stepName": step.name,
        "exe_path": step.program,
        "arguments": step.arguments,
        "output": step.output,
        "allowError": step.allows_error,
        "usesInStr": step.reads_input,
        "usesRuntime": step.uses_runtime,
    }


def tests(config: Config) -> list[object]:
    return [
        {
            "name": PurePosixPath(name).stem,
            "path": name,
            "content": encoded(test.source),
            "expected_output": repr(test.expected),
            "input_stream": repr(test.stdin),
        }
        for name, test in config.tests.items()
    ]


def ran(config: Config, result: _core.Result) -> dict[str, object]:
    step = result.steps[-1]
    kept = [
        (step.stdout, step.stdout_size),
        (step.stderr, step.stderr_size),
        (result.actual, result.actual_size),
        (result.expected, result.expected_size),
    ]
    results = {
        "passed": result.status == "pass",
        "exit_status": exit_status(step),
        "stdout": encoded(step.stdout),
        "stderr": encoded(step.stderr),
        "time": str(round(step.duration_ms / 1000, 4)),
        "expected_output": repr(result.expected),
        "marker": result.marker,
        "cause": result.cause,
        "reason": result.reason,
        "output": encoded(result.actual),
        "diff": result.diff,
        "truncated": any(len(content) < size for content, size in kept),
    }
    return {"config": config.name, "test": PurePosixPath(result.name).stem, "results": results}


def exit_status(step: _core.Step) -> int:
    """The exit status as `subprocess` gives it, negative for a signal."""
    if step.signal is not None:
        return -(SIGNALS.get(step.signal) or int(step.signal.removeprefix("signal ")))
    return UNFINISHED if step.exit_status is None else step.exit_status
