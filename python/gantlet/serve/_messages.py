"""Reading what a client posted, and telling it what was wrong."""

from __future__ import annotations

import asyncio
import base64
import json
from typing import NamedTuple

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse

from .._util.errors import printable

LARGEST_BODY = 1 << 20
BODY_SECONDS = 10


class Posted(NamedTuple):
    # The names of an executable, a toolchain and a target.
    names: list[str]
    source: bytes
    stdin: bytes
    expected: bytes


def error_reply(error: HTTPException) -> JSONResponse:
    return JSONResponse({"status": "error", "message": printable(error.detail)}, error.status_code, error.headers)


async def read_posted(request: Request) -> Posted:
    try:
        body = await asyncio.wait_for(read_body(request), BODY_SECONDS)
    except asyncio.TimeoutError:
        raise HTTPException(408, f"the body did not arrive within {BODY_SECONDS} seconds") from None
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise HTTPException(400, 'the body must be a JSON object, such as {"test_contents": "BASE64"}')
    names = [printable(text(fields, key)) for key in ("exe_name", "toolchain_name", "target")]
    posted = Posted(names, *(decoded(fields, key) for key in ("test_contents", "stdin", "expected_output")))
    if not posted.source:
        raise HTTPException(400, "`test_contents` is missing or empty; give the program, in base64")
    return posted


async def read_body(request: Request) -> bytearray:
    """Limits the size here, since Starlette's own limit replies in plain text."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > LARGEST_BODY:
            raise HTTPException(413, f"the request is over {LARGEST_BODY >> 20} MiB; send a smaller program or input")
    return body


def text(fields: dict[str, object], key: str) -> str:
    value = fields.get(key)
    if not isinstance(value, str | None):
        raise HTTPException(400, f"`{key}` must be a string")
    return value or ""


def decoded(fields: dict[str, object], key: str) -> bytes:
    try:
        # The `base64` command wraps its lines.
        return base64.b64decode(text(fields, key).replace("\r", "").replace("\n", ""), validate=True)
    except ValueError:
        raise HTTPException(400, f"`{key}` is not base64; use the standard alphabet, with its padding") from None


def encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()
