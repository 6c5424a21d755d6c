"""`gantlet serve PATH`: run posted tests over HTTP."""

from __future__ import annotations

import contextlib
import logging
import os
import sys
from argparse import Namespace
from functools import partial

from .._command.arguments import Parser, add_options, job_options
from .._command.exit import Exit, on_stop
from .._engine.workers import new_pool
from .._util.config_search import usual_config
from .._util.errors import needing
from .._util.text import count, safe

# Each waiting job holds a connection, and a process can usually open 1,024 files.
LONGEST_QUEUE = 500


def declare(parser: Parser) -> None:
    parser.set_usage("[PATH]", "tests/config.json --port 8080 --publish examples")
    parser.add_argument("path", nargs="?", metavar="PATH", help="a config, or a folder of them")
    add = parser.add_argument_group("who can reach it, and what they see").add_argument
    add("--host", default="127.0.0.1", metavar="ADDRESS", help="listen here; all but loopback need a token")
    add("--port", type=int, default=5000, metavar="N", help="0 for any that is free (default: 5000)")
    add("--token", help="what clients must send (default: $GANTLET_TOKEN, which `ps` does not show)")
    add("--allow-host", action="append", default=[], metavar="NAME", help="a name that it goes by; needs a token")
    add("--allow-origin", action="append", default=[], metavar="URL", help="a site whose pages may call it")
    add("--publish", action="append", default=[], metavar="SELECTOR", help="show these tests, with their answers")
    add = parser.add_argument_group("running posted tests").add_argument
    add_options(add, "job")
    add("--queue", type=int, default=32, metavar="N", help="jobs that may wait; more are refused (default: 32)")
    add("--sandbox", default="require", metavar="require", help="it takes no other")


def main(arguments: Namespace) -> int:
    for flag, value, most in ("--port", arguments.port, 65535), ("--queue", arguments.queue, LONGEST_QUEUE):
        if not 0 <= value <= most:
            arguments.parser.error(f"{flag} cannot be {value}; give a number from 0 to {most}")
    if arguments.sandbox.lower() != "require":
        arguments.parser.error("`serve` runs other people's programs, so it always requires the sandbox")
    with needing("serve", "`serve`"):
        from ..serve._access import Access
        from ..serve._app import LOG, Routes
        from ..serve._configs import open_configs
        from ..serve._queue import Queue
        from ..serve._server import Server, listen, url_of

    # Remove it from the environment, so that no worker or checker inherits it.
    inherited = os.environ.pop("GANTLET_TOKEN", None) or None
    token = inherited if arguments.token is None else arguments.token
    access = Access(arguments.host, token, arguments.allow_host, arguments.allow_origin)
    with contextlib.ExitStack() as stack:
        pool = stack.enter_context(contextlib.closing(new_pool()))
        path = arguments.path or usual_config()
        configs, warnings = open_configs(path, partial(job_options, arguments), arguments.publish, pool)
        for warning in dict.fromkeys(map(str, warnings)):
            print(warning, end="\n\n", file=sys.stderr)
        jobs = next(iter(configs.values())).service.jobs
        queue = stack.enter_context(contextlib.closing(Queue(pool, jobs, arguments.queue)))
        routes = Routes(arguments.parser.title, configs, access, queue)
        server = Server(routes.app(), queue, jobs + arguments.queue)
        listener = stack.enter_context(listen(access, arguments.port))
        logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
        LOG.setLevel(logging.INFO)
        with on_stop(server.stop):
            lines = [f"Serving on {url_of(listener)}{', with a token' * access.needs_token}"]
            lines += [
                f"  {safe(name)}: {count(len(config.tests), 'test')} published" for name, config in configs.items()
            ]
            print(*lines, "Ctrl-C stops it.", sep="\n", flush=True)
            server.run([listener])
    return Exit.OK
