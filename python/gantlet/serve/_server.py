"""The server, from its socket to its end."""

from __future__ import annotations

import asyncio
import contextlib
import os
import socket
import time
from collections.abc import Iterator

import uvicorn
from starlette.types import ASGIApp

from .._util.errors import problem
from ._access import Access
from ._queue import Queue

# Well under the usual limit of 1,024 open files, which the workers need some of.
SPARE_CONNECTIONS = 400
LAST_REPLY_SECONDS = 1
IDLE_SECONDS = 30


def listen(access: Access, port: int) -> socket.socket:
    family = socket.AF_INET6 if access.address.version == 6 else socket.AF_INET
    try:
        listener = socket.create_server((str(access.address), port), family=family)
    except OSError as error:
        message = f"cannot listen on port {port} of {access.address}: {os.strerror(error.errno or 0)}"
        raise problem("no-port", message, "choose another --port or --host; port 0 takes any that is free") from None
    # Asyncio sets this only on a socket that names its protocol. Without it, each reply waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


class Server(uvicorn.Server):
    def __init__(self, app: ASGIApp, queue: Queue, places: int) -> None:
        config = uvicorn.Config(
            app,
            http="h11",
            ws="none",
            loop="asyncio",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,
            server_header=False,
            limit_concurrency=places + SPARE_CONNECTIONS,
        )
        super().__init__(config)
        self._queue = queue
        self._idle_since: dict[tuple[object, object], float] = {}

    def stop(self) -> None:
        self.should_exit = True

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leaves signals to the caller. Uvicorn would raise each again before the workers have stopped."""
        yield

    async def on_tick(self, counter: int) -> bool:
        self._drop_idle_clients()
        return await super().on_tick(counter)

    def _drop_idle_clients(self) -> None:
        """Uvicorn would wait for ever for a request, or for a reply to be read, and run out of connections."""
        now, before, self._idle_since = time.monotonic(), self._idle_since, {}
        for connection in list(self.server_state.connections):
            request, transport = getattr(connection, "cycle", None), connection.transport
            if request is None or request.response_complete or transport.get_write_buffer_size():
                since = self._idle_since[connection, request] = before.get((connection, request), now)
                if now - since > IDLE_SECONDS:
                    transport.abort()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._queue.stop()
        asyncio.get_running_loop().call_later(LAST_REPLY_SECONDS, self._drop_clients)
        await super().shutdown(sockets)

    def _drop_clients(self) -> None:
        """A client that neither sends nor reads would keep the server waiting."""
        for connection in list(self.server_state.connections):
            connection.transport.abort()
