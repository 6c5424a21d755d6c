"""The routes."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Awaitable, Callable

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from .. import _core
from .._util.errors import ConfigError
from .._util.text import safe
from . import _page, _shapes
from ._access import Access, SiteGuard
from ._configs import Config
from ._messages import Posted, error_reply, read_posted
from ._queue import Queue

LOG = logging.getLogger("gantlet.serve")
CONFIG_ROUTES = "", "/toolchains", "/tests", "/run"


class Routes:
    def __init__(self, service: str, configs: dict[str, Config], access: Access, queue: Queue) -> None:
        self._service, self._configs, self._access, self._queue = service, configs, access, queue

    def app(self) -> ASGIApp:
        def get(path: str, reply: Callable[[Request], object]) -> Route:
            async def endpoint(request: Request) -> Response:
                self._access.check_token(request.headers)
                return JSONResponse(reply(request))

            return Route(path, endpoint)

        def post(path: str, reply: Callable[[Request, Config, Posted], Awaitable[object]]) -> Route:
            async def endpoint(request: Request) -> Response:
                self._access.check_token(request.headers)
                config = self._config(request)
                with self._queue.place():
                    return JSONResponse(await reply(request, config, await read_posted(request)))

            return Route(path, endpoint, methods=["POST"])

        routes = [
            Route("/", self._root),
            get("/configs", lambda _: list(map(_shapes.summary, self._configs.values()))),
            get("/config/{name}", lambda request: _shapes.summary(self._config(request))),
            get("/config/{name}/toolchains", lambda request: _shapes.toolchains(self._config(request))),
            get("/config/{name}/tests", lambda request: _shapes.tests(self._config(request))),
            post("/config/{name}/run", self._run_for_api),
            get("/_page/choices", lambda _: list(map(_page.choices, self._configs.values()))),
            get("/_page/{name}/example", self._example),
            post("/_page/{name}/run", self._run_for_page),
        ]
        handlers: dict[object, Callable[[Request, Exception], Awaitable[Response]]]
        handlers = dict.fromkeys([HTTPException, ClientDisconnect, Exception], refuse)
        app = Starlette(routes=routes, exception_handlers=handlers)
        # Behind a proxy, a redirect would name the wrong scheme.
        app.router.redirect_slashes = False
        shared = CORSMiddleware(
            app, self._access.origins, ["GET", "POST"], ["Authorization"], expose_headers=["Retry-After"]
        )
        return SiteGuard(shared, self._access)

    async def _root(self, request: Request) -> Response:
        if request.headers.get("accept", "").startswith("text/html"):
            return _page.shell()
        self._access.check_token(request.headers)
        endpoints = ["/", "/configs", *(f"/config/{name}{end}" for name in self._configs for end in CONFIG_ROUTES)]
        return JSONResponse(
            {"service": self._service, "status": "running", "mode": "production", "available_endpoints": endpoints}
        )

    def _config(self, request: Request) -> Config:
        name = request.path_params["name"]
        if name not in self._configs:
            raise HTTPException(404, f"there is no such config; {_core.suggest(name, list(self._configs))}")
        return self._configs[name]

    def _example(self, request: Request) -> object:
        test = self._config(request).tests.get(request.query_params.get("name", ""))
        if test is None:
            raise HTTPException(404, "there is no such example")
        return _page.example(test)

    async def _run_for_api(self, request: Request, config: Config, posted: Posted) -> object:
        result, _ = await self._run(request, config, posted)
        return _shapes.ran(config, result)

    async def _run_for_page(self, request: Request, config: Config, posted: Posted) -> object:
        """A text box does not show a last newline. So an answer that was `typed` in one may have it or lack it."""
        result, states_output = await self._run(request, config, posted)
        if "typed" in request.query_params and _page.may_lack_only_a_newline(result, posted.expected):
            result, states_output = await self._run(request, config, posted._replace(expected=posted.expected[:-1]))
        return _page.ran(result, states_output)

    async def _run(self, request: Request, config: Config, posted: Posted) -> tuple[_core.Result, bool]:
        """The result as its client may see it, and whether the test states its output."""
        try:
            # Reading a long test would hold up every other client.
            test = await asyncio.to_thread(config.service.read_posted, *posted)
        except ConfigError as error:
            raise HTTPException(400, f"{error.problems[0].message}; {error.problems[0].help}") from None
        result = await self._queue.run(test, request.receive)
        client = request.client.host if request.client else "-"
        line = safe(f"{client} {config.name} {result.bundle} {result.marker} {result.duration_ms:.0f} ms")
        if result.status == "error":
            # Such a reason is about the server, and may say anything of it.
            LOG.error("%s: %s", line, result.reason)
            raise HTTPException(500, "the server could not run the program; its log says why")
        LOG.info("%s", line)
        return config.service.redacted(result), test.states_output


async def refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, ClientDisconnect):
        error = HTTPException(400, "the body broke off")
    elif not isinstance(error, HTTPException):
        error = HTTPException(500, "the server failed; its log says why")
    elif error.status_code == 405:
        error.detail = f"this route takes only {(error.headers or {}).get('Allow')}"
    elif "endpoint" not in request.scope:
        error.detail = "there is no such route; `/` lists them"
    return error_reply(error)
