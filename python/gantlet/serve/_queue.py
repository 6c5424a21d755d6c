"""The queue of posted tests, with limits on how many run and how many wait."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from starlette.exceptions import HTTPException

from .. import _core


class Queue:
    def __init__(self, pool: _core.Pool, jobs: int, waiting: int) -> None:
        self._runner, self._places = _core.TestRunner(pool, jobs), jobs + waiting
        self._slots, self._threads = asyncio.Semaphore(jobs), ThreadPoolExecutor(jobs)
        self._stopping = asyncio.Event()

    @contextlib.contextmanager
    def place(self) -> Iterator[None]:
        """Holds a place in the queue. Take it before reading the body, so that it limits memory too."""
        if not self._places:
            raise HTTPException(429, "the server is busy; try again in a moment", {"Retry-After": "1"})
        self._places -= 1
        try:
            yield
        finally:
            self._places += 1

    async def run(self, test: _core.PostedTest, hangup: Callable[[], Awaitable[object]]) -> _core.Result:
        """Ends the job if `hangup` returns first. Either way, nothing of it is left running."""
        job = asyncio.create_task(self._execute(test))
        tasks = [job, asyncio.ensure_future(hangup()), asyncio.create_task(self._stopping.wait())]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        if job.cancelled():
            raise HTTPException(503, "the server is stopping")
        return job.result()

    async def _execute(self, test: _core.PostedTest) -> _core.Result:
        async with self._slots:
            pending = self._runner.submit(test)
            ended = asyncio.wrap_future(self._threads.submit(pending.wait))
            try:
                return await asyncio.shield(ended)
            except asyncio.CancelledError:
                pending.cancel()
                await ended
                raise

    def stop(self) -> None:
        self._stopping.set()

    def close(self) -> None:
        self._threads.shutdown()
