"""Test vectors whose subject is a Python function. The flow is the one that Rust and `gantlet.toml` use."""

from __future__ import annotations

import json
import subprocess
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from . import _core
from ._util.errors import printable
from ._util.files import StrPath

_Returned: TypeAlias = "str | bytes | Output | subprocess.CompletedProcess[Any] | None"
_PlainInput: TypeAlias = tuple[str, Path, str]

__all__ = ["Input", "Output", "discover_vectors", "run_vector"]

# pytest's `--gantlet-bless` sets this.
_is_blessing = False


@dataclass(frozen=True, kw_only=True)
class Input:
    """What a subject works on: a temporary copy of one vector."""

    name: str
    folder: Path
    """It holds every input, and takes any files that the subject makes."""
    config: dict[str, Any]
    """The manifest's `[config]` over the root's."""

    @property
    def snapshot_a(self) -> Path:
        return self.folder / "snapshot-a"

    @property
    def snapshot_b(self) -> Path:
        return self.folder / "snapshot-b"


@dataclass(frozen=True, init=False)
class Output:
    """What a subject gave. Text is encoded as UTF-8. As in `subprocess`, an exit code below 0 is a signal."""

    stdout: bytes
    stderr: bytes
    exit_code: int

    def __init__(self, stdout: str | bytes = b"", *, stderr: str | bytes = b"", exit_code: int = 0) -> None:
        vars(self).update(stdout=_as_bytes(stdout), stderr=_as_bytes(stderr), exit_code=exit_code)


def discover_vectors(root: StrPath) -> list[Path]:
    """The folder of each vector in `root`, by name. An incomplete one is listed too, and is INVALID when it is run.

    Raises `ConfigError` if `root` cannot be read, or holds no vector.
    """
    return _core.find_vectors(root)


def run_vector(
    vector: StrPath,
    root: StrPath,
    subject: Callable[[Input], _Returned],
    prepare: Callable[[Path, Path], object] | None = None,
    *,
    materializers: Mapping[str, Callable[[Path, Path], object]] | None = None,
    assertions: Mapping[str, Callable[[Input, Output, Any], object]] | None = None,
    bless: bool | None = None,
    check: bool = False,
) -> _core.Result:
    """Runs one vector, with the defaults in `root`'s manifest. A hook's exception makes the result an ERROR.

    subject: gets an `Input`. It returns its stdout, an `Output`, a `subprocess.CompletedProcess` or None.
    prepare: gets the temporary `snapshot-a` and `snapshot-b`, once they are built.
    materializers: for each suffix, such as ".sqlite.d", a function that gets such a folder and the file to make.
    assertions: for each further key of `[expected]`, a function that gets the input, the output and that key's
        value. It fails the vector by raising `AssertionError` or by returning False.
    bless: whether to write the snapshots that are missing or differ. By default, only under `GANTLET_BLESS=1`
        or pytest's `--gantlet-bless`. Each change is shown on stderr, with the command that undoes it.
    check: whether to raise `AssertionError`, with the whole report, if the vector does not pass.
    """
    __tracebackhide__ = True
    for hook in [subject, *filter(None, [prepare]), *(materializers or {}).values(), *(assertions or {}).values()]:
        if not callable(hook):
            raise TypeError(f"a vector's hook must be a function, not {hook!r}")
    hooks = {
        "subject": lambda plain: _plain_output(subject(_input(plain))),
        "prepare": prepare,
        "materializers": dict(materializers or {}),
        "assertions": {name: _assertion(hook) for name, hook in (assertions or {}).items()},
    }
    switch = "`GANTLET_BLESS=1`, or pytest's `--gantlet-bless`"
    result = _core.run_vector(vector, root, hooks, (_is_blessing or None) if bless is None else bless, switch)
    if check and result.is_failure:
        from ._views.failure import failure_text

        raise AssertionError(f"[{result.marker}] {failure_text(result)}")
    return result


def _as_bytes(data: object) -> bytes:
    if not isinstance(data, str | bytes | bytearray | memoryview):
        raise TypeError(f"an output is text or bytes, not {type(data).__name__}; for JSON, use `json.dumps`")
    return data.encode(errors="surrogateescape") if isinstance(data, str) else bytes(data)


def _input(plain: _PlainInput) -> Input:
    name, folder, config = plain
    return Input(name=name, folder=folder, config=json.loads(config))


def _plain_output(given: _Returned) -> tuple[int, bytes, bytes]:
    if isinstance(given, subprocess.CompletedProcess):
        if given.stdout is None:
            raise TypeError("the process's stdout was not captured; pass `capture_output=True`")
        given = Output(given.stdout, stderr=given.stderr or b"", exit_code=given.returncode)
    elif not isinstance(given, Output):
        given = Output(b"" if given is None else given)
    return given.exit_code, given.stdout, given.stderr


def _assertion(hook: Callable[[Input, Output, Any], object]) -> Callable[..., str | None]:
    def what_is_wrong(plain: _PlainInput, output: tuple[bytes, bytes, int], expected: str) -> str | None:
        stdout, stderr, exit_code = output
        try:
            answer = hook(_input(plain), Output(stdout, stderr=stderr, exit_code=exit_code), json.loads(expected))
        except AssertionError as failure:
            return printable(str(failure)) or f"it does not hold for {expected}"
        if answer not in (None, True, False):
            raise TypeError(f"an assertion returns True, False or None, not {answer!r}")
        return None if answer is None or answer else f"it does not hold for {expected}"

    return what_is_wrong


def _described(error: BaseException) -> tuple[str, str]:
    """For the core: a hook's exception in one line, and its traceback without our own frames."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename == __file__:
        frames = frames.tb_next
    summary = traceback.format_exception_only(error)[-1].strip()
    return printable(summary), printable("".join(traceback.format_exception(type(error), error, frames)))
