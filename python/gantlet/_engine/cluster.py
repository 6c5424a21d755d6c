"""Running a plan's jobs on Dask distributed.

Dask only carries chunks of jobs and their reports. Order, counting and the journal stay with the coordinator.
"""

from __future__ import annotations

import asyncio
import contextlib
import logging
import queue
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from .. import _core
from .._util.errors import ConfigError, needing, problem
from . import remote
from .workers import new_pool

with needing("cluster", "running on a cluster"):
    import distributed

# Each chunk costs the scheduler and us about 3 ms, so on a large cluster a chunk must last longer than this.
CHUNK_SECONDS = 0.5
MOST_CHUNKS_A_SECOND = 100
LARGEST_CHUNK = 1000
# This bounds our memory and the scheduler's, however many threads there are.
MOST_JOBS_SENT = 100_000
# Each thread has one chunk running and one on its way.
CHUNKS_A_THREAD = 2
POLL_SECONDS = 0.05
RECOUNT_SECONDS = 1.0
CONNECT_SECONDS = 10
# The longest wait for one reply. An interrupt has no effect during it.
REPLY_SECONDS = 5
# These are the same class only from Python 3.11.
TIMEOUTS = (TimeoutError, asyncio.TimeoutError)

Chunk = list[tuple[int, str]]


def start(plan: _core.Plan) -> tuple[_core.Execution, Callable[[], None]]:
    """Returns the run, and a function that raises what cut it short, if anything did."""
    with contextlib.ExitStack() as stack:
        client: Any = plan.cluster
        if isinstance(client, str):
            client = connect(client)
            stack.callback(client.close, timeout=REPLY_SECONDS)
        elif not isinstance(client, distributed.Client):
            raise TypeError("`cluster` is a scheduler's address, or a `distributed.Client`")
        execution, lender = _core.Lender.start(plan, new_pool())
        driver = Driver(client, lender, stack.pop_all())
    threading.Thread(target=driver.drive, name="gantlet", daemon=True).start()
    return execution, driver.check


def connect(address: str) -> Any:
    dask: Any = distributed

    async def greet() -> None:
        arguments = dask.Security().get_connection_args("client")
        async with dask.rpc(address, connection_args=arguments, timeout=CONNECT_SECONDS) as scheduler:
            await scheduler.ncores()

    try:
        # A client that fails to connect stalls for a minute as it closes. A notebook's thread has a loop already.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, greet()).result()
        return dask.Client(address, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        cause = f"{error} ({error.__cause__})" if error.__cause__ else str(error)
        fix = "give the address that the scheduler printed; tls:// needs certificates in Dask's configuration"
        raise problem("no-cluster", f"cannot reach the scheduler at {address}: {cause}", fix) from None


class Driver:
    def __init__(self, client: Any, lender: _core.Lender, closing: contextlib.ExitStack) -> None:
        self._client, self._lender, self._closing = client, lender, closing
        self._run = uuid.uuid4().hex
        self._sent: dict[Any, Chunk] = {}
        self._ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._handed_back: deque[tuple[int, str]] = deque()
        self._size = 1
        self._threads = -1
        self._next_count = 0.0
        self._error: Exception | None = None

    def check(self) -> None:
        if self._error is not None:
            raise self._error

    def drive(self) -> None:
        try:
            while not self._lender.is_done():
                self._count_threads()
                self._send()
                with contextlib.suppress(queue.Empty):
                    self._receive(self._ended.get(timeout=POLL_SECONDS))
        except ConfigError as error:
            self._error = error
        except Exception as error:
            fix = (
                "check that the scheduler is up, and that it and each worker has gantlet; --resume keeps what finished"
            )
            self._error = problem("cluster-failed", f"the cluster failed: {error!r}", fix)
        finally:
            with contextlib.suppress(Exception), self._closing:
                self._stop_remote_work()
            self._lender.close()

    def _stop_remote_work(self) -> None:
        """Dask can drop a task that waits, but cannot end one that runs."""
        if self._client.status == "running":
            for future in self._sent:
                future.release()
            self._client.run(remote.stop, self._run, on_error="ignore", callback_timeout=REPLY_SECONDS)

    def _count_threads(self) -> None:
        if time.monotonic() < self._next_count:
            return
        if self._client.status != "running":
            raise ConnectionError("the scheduler has gone")
        with contextlib.suppress(*TIMEOUTS):
            threads = sum(self._client.nthreads(callback_timeout=REPLY_SECONDS).values())
            if not threads and self._threads:
                logging.getLogger("gantlet").warning("the cluster has no workers; waiting for some")
            self._threads = threads
        self._next_count = time.monotonic() + RECOUNT_SECONDS

    def _send(self) -> None:
        # With no worker yet, waiting tasks are what makes an adaptive cluster start some.
        most_sent = CHUNKS_A_THREAD * max(self._threads, 1)
        while len(self._sent) < most_sent:
            left = self._lender.left() + len(self._handed_back)
            size = max(1, min(self._size, min(left, MOST_JOBS_SENT) // most_sent))
            chunk = [self._handed_back.popleft() for _ in range(min(size, len(self._handed_back)))]
            chunk += self._lender.lend(size - len(chunk))
            if not chunk:
                return
            self._submit(chunk)

    def _chunk_seconds(self) -> float:
        return max(CHUNK_SECONDS, self._threads / MOST_CHUNKS_A_SECOND)

    def _submit(self, chunk: Chunk) -> None:
        jobs, longest = remote.pack(job for _, job in chunk), 2 * self._chunk_seconds()
        future = self._client.submit(remote.run_chunk, self._run, remote.own_build(), jobs, longest, pure=False)
        self._sent[future] = chunk
        future.add_done_callback(self._ended.put)

    def _receive(self, future: Any) -> None:
        try:
            answer = future.result(timeout=REPLY_SECONDS)
        except TIMEOUTS:
            # Its worker may have gone before the result was fetched, and then Dask runs it again.
            future.add_done_callback(self._ended.put)
            return
        except distributed.KilledWorker:
            self._isolate(self._sent.pop(future))
            return
        if isinstance(answer, ConfigError):
            raise answer
        chunk, (reports, seconds) = self._sent.pop(future), answer
        self._lender.settle([(index, report) for (index, _), report in zip(chunk, reports, strict=False)])
        self._handed_back.extendleft(reversed(chunk[len(reports) :]))
        self._size = max(1, min(int(len(reports) * self._chunk_seconds() / seconds), LARGEST_CHUNK))

    def _isolate(self, chunk: Chunk) -> None:
        """Dask has given up on a chunk under which several workers died. One of its jobs may be the cause."""
        if len(chunk) == 1:
            self._lender.fail(chunk[0][0], "several workers of the cluster died while they held it")
        else:
            self._submit(chunk[: len(chunk) // 2])
            self._submit(chunk[len(chunk) // 2 :])
