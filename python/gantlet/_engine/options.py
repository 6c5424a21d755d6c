"""The options of a run, from the forms that callers write to the one that the core takes."""

from __future__ import annotations

import os
from contextvars import ContextVar

from .. import _core
from .._util.errors import printable, problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any, TypeAlias, TypedDict

    from .._util.files import StrPath

    Selectors: TypeAlias = StrPath | _core.Case | _core.Result | Iterable[StrPath | _core.Case | _core.Result]

    class Options(TypedDict, total=False):
        package: str | None
        debug_package: StrPath | None
        executables: str | Iterable[str] | Mapping[str, StrPath | None]
        toolchains: str | Iterable[str]
        labels: str | Iterable[str]
        failed: bool
        shard: str | None
        shuffle: bool
        seed: int | None
        timeout: float | str | None
        output_limit: int | str | None
        error_match: str | None
        jobs: int | None
        fail_fast: bool
        keep: bool
        sandbox: str | None
        out: StrPath | None
        resume: bool
        # An address, or a `distributed.Client`.
        cluster: object


# Under `dragon-runner`, a JSON config and its tests are read as that tool reads them.
COMMAND = ContextVar("command", default="gantlet")
DEFAULTS: dict[str, object] = {
    "package": None,
    "debug_package": None,
    "executables": (),
    "toolchains": (),
    "labels": (),
    "failed": False,
    "shard": None,
    "shuffle": False,
    "seed": None,
    "timeout": None,
    "output_limit": None,
    "error_match": None,
    "jobs": None,
    "fail_fast": False,
    "keep": False,
    "sandbox": None,
    "out": None,
    "resume": False,
    "cluster": None,
}
# Each belongs to one mode, whose function gives it as a named argument.
OF_MODES: dict[str, object] = {
    **dict.fromkeys(["warmups", "repeats", "slowdown", "submissions"]),
    **dict.fromkeys(["watch", "marking", "verify"], False),
    "valgrind": [],
}


def for_core(select: Selectors | None, options: Options, mode: str, **of_mode: object) -> dict[str, object]:
    for name in options.keys() - DEFAULTS.keys():
        raise TypeError(f"unknown option `{name}`; {_core.suggest(name, [*DEFAULTS, 'reporters', 'progress'])}")
    given: dict[str, Any] = DEFAULTS | {name: value for name, value in options.items() if value is not None}
    if mode == "perf" and given["cluster"] is not None:
        raise problem("usage", "perf compares times, so it runs on one machine", "leave out --cluster")
    for name in ("fail_fast", "out", "resume", "cluster") if mode == "bless" else ():
        if given[name]:
            message = f"`--{name.replace('_', '-')}` has no meaning in blessing, which runs every test afresh, here"
            raise problem("usage", message, "leave it out")
    executables, limit = given["executables"], given["output_limit"]
    paths = executables if hasattr(executables, "items") else dict.fromkeys(listed(executables))
    return given | {
        **OF_MODES,
        **of_mode,
        "mode": mode,
        "engine": _core.__file__,
        "select": None if select is None else [selector(one) for one in listed(select)],
        "executables": list(paths.items()),
        "toolchains": listed(given["toolchains"]),
        "labels": [printable(label) for label in listed(given["labels"])],
        "seed": seed(given["seed"], given["shuffle"]),
        "timeout": None if given["timeout"] is None else printable(str(given["timeout"])),
        "output_limit": None if limit is None else str(limit),
    }


def seed(given: int | None, shuffle: bool) -> int | None:
    if given is None:
        return int.from_bytes(os.urandom(4), "big") if shuffle else None
    # Past this, a reader of JSON may round it.
    if not 0 <= given < 2**53:
        raise problem("bad-value", f"the seed cannot be {given}", "give a whole number from 0 to 2**53 - 1")
    return given


def listed(one_or_more: Any) -> list[Any]:
    return list(one_or_more) if hasattr(one_or_more, "__iter__") and not isinstance(one_or_more, str) else [one_or_more]


def selector(given: StrPath | _core.Case | _core.Result) -> str:
    return given.id if isinstance(given, _core.Case | _core.Result) else printable(os.fspath(given))
