"""Where the server may listen, and whom it answers."""

from __future__ import annotations

import asyncio
import contextlib
import hmac
import ipaddress
import re
from collections.abc import Sequence

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .._util.errors import problem
from ._messages import LARGEST_BODY, error_reply

SHORTEST_TOKEN = 16
MAKE_A_TOKEN = "make one with: export GANTLET_TOKEN=$(python3 -c 'import secrets; print(secrets.token_urlsafe())')"
NAME = r"[a-z0-9_.-]+"
HOST = re.compile(rf"(?:({NAME})|\[([0-9a-f:.]+)\])(?::\d*)?")
# How much of a body that is refused is still read, and for how long.
MOST_DISCARDED, DISCARD_SECONDS = 32 * LARGEST_BODY, 2
ON_EVERY_REPLY = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]


def as_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        return None


class Access:
    def __init__(self, host: str, token: str | None, names: Sequence[str], origins: Sequence[str]) -> None:
        address = as_address(host.lower().strip("[]"))
        if address is None:
            message = f"cannot listen on `{host}`, which is not an IP address"
            raise problem("bad-value", message, "give an address as --host, and the machine's name as --allow-host")
        if token is not None and not re.fullmatch(rf"[!-~]{{{SHORTEST_TOKEN},}}", token):
            message = f"a token needs {SHORTEST_TOKEN} or more ASCII characters, and no space"
            raise problem("bad-value", message, MAKE_A_TOKEN)
        if token is None and (names or not address.is_loopback):
            place = f"as {names[0]}" if address.is_loopback else f"on {address}"
            raise problem(
                "no-token", f"serving {place} lets other machines run programs, so it needs a token", MAKE_A_TOKEN
            )
        self.address, self._token = address, token
        self._names, self.origins = list(map(host_name, names)), list(map(origin, origins))

    @property
    def needs_token(self) -> bool:
        return self._token is not None

    def check_site(self, headers: Headers) -> None:
        """Checks `Host` and `Origin`, since another site's page can make a browser call this server."""
        host = headers.get("host", "").lower()
        parts = HOST.fullmatch(host)
        name = parts[1] or parts[2] if parts else ""
        address = as_address(name)
        if name not in self._names and not (address and (address.is_loopback or self.needs_token)):
            raise HTTPException(
                403, "the server does not answer to this `Host`; its owner can add it with --allow-host"
            )
        caller = headers.get("origin")
        if caller is not None and caller.lower() not in (f"http://{host}", f"https://{host}", *self.origins):
            raise HTTPException(403, "this `Origin` may not call the server; its owner can add it with --allow-origin")

    def check_token(self, headers: Headers) -> None:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if self._token is None or (
            scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), self._token.encode())
        ):
            return
        message = "the token is wrong" if given else "the server needs a token, as `Authorization: Bearer TOKEN`"
        raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


def host_name(typed: str) -> str:
    if not re.fullmatch(NAME, typed.lower()):
        raise problem("bad-value", f"`{typed}` is not a host name", "give the name alone, without a scheme or a port")
    return typed.lower()


def origin(typed: str) -> str:
    """The origin as a browser would send it."""
    scheme, _, host = typed.lower().removesuffix("/").partition("://")
    usual_port = {"http": ":80", "https": ":443"}.get(scheme)
    if usual_port is None or not HOST.fullmatch(host):
        raise problem("bad-value", f"`{typed}` is not an origin", "give a scheme and a host, as in https://example.org")
    return f"{scheme}://{host.removesuffix(usual_port)}"


class SiteGuard:
    """Middleware that checks each request's site, and adds headers to each reply."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        has_more = "content-length" in headers or "transfer-encoding" in headers

        async def take() -> Message:
            nonlocal has_more
            message = await receive()
            has_more = message.get("more_body", False)
            return message

        async def discard() -> None:
            room = MOST_DISCARDED
            while has_more and room > 0:
                room -= len((await take()).get("body", b""))

        async def give(message: Message) -> None:
            if message["type"] == "http.response.start":
                # Closing a socket with data unread resets it, and the client would never learn why it was refused.
                if has_more:
                    with contextlib.suppress(asyncio.TimeoutError):
                        await asyncio.wait_for(discard(), DISCARD_SECONDS)
                message["headers"] = [*message["headers"], *ON_EVERY_REPLY, *[(b"connection", b"close")] * has_more]
            await send(message)

        app = self._app
        try:
            self._access.check_site(headers)
        except HTTPException as error:
            app = error_reply(error)
        await app(scope, take, give)
