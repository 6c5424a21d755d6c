"""What runs on a cluster's machines. It needs nothing of Dask."""

from __future__ import annotations

import functools
import socket
import threading
import time
import zlib
from collections.abc import Iterable

from .. import _core
from .._util.errors import ConfigError, problem
from .workers import new_pool

_opening = threading.Lock()


@functools.cache
def own_build() -> str:
    return f"{_core.VERSION} (build {(_core.hash_file(_core.__file__) or '')[:8]})"


# The size limit frees the workers of runs whose coordinator was killed.
@functools.lru_cache(maxsize=8)
def _opened(run: str) -> _core.RemoteWorker:
    return _core.RemoteWorker(new_pool())


def _worker(run: str) -> _core.RemoteWorker:
    with _opening:
        return _opened(run)


def pack(jobs: Iterable[str]) -> bytes:
    """Dask keeps the last thousand messages of each connection. Jobs are much alike, so they compress well."""
    return zlib.compress("\n".join(jobs).encode(), 1)


def run_chunk(run: str, build: str, packed: bytes, longest: float) -> tuple[list[str], float] | ConfigError:
    """The first jobs' reports and the seconds they took. An error is returned, as Dask would log a raised one.

    No job starts after `longest` seconds, so that slow ones are spread out.
    """
    started, machine = time.monotonic(), socket.gethostname()
    if build != own_build():
        message = f"the machine {machine} has gantlet {own_build()}, but this one has {build}"
        return problem("cluster-mismatch", message, "install the same wheel on every machine")
    jobs = zlib.decompress(packed).decode().split("\n")
    try:
        return _worker(run).run(jobs, longest), time.monotonic() - started
    except ConfigError as error:
        first = error.problems[0]
        return problem(first.code, f"on the machine {machine}, {first.message}", first.help)


def stop(run: str) -> None:
    _worker(run).stop()
