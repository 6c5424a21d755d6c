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
    parser.describe(
        "[PATH] [options]",
        """Start a web server on which students can run their own programs with your toolchains, from a page or
        through an HTTP API. Every program runs in the sandbox. By default, only this machine can connect, and
        none of your tests is shown.""",
        {"Serve on port 8080, and show the tests in one folder as examples": "--port 8080 --publish tests/examples"},
    )
    about = "a config file, or a folder of configs (default: the config in this folder, or the nearest above it)"
    parser.add_argument("path", nargs="?", metavar="PATH", help=about)
    add = parser.add_argument_group("Access").add_argument
    about = "the address to listen on; one that other machines can reach needs a token (default: 127.0.0.1)"
    add("--host", default="127.0.0.1", metavar="ADDRESS", help=about)
    add(
        "--port",
        type=int,
        default=5000,
        metavar="N",
        help="the port to listen on, or 0 for any free one (default: 5000)",
    )
    add(
        "--token",
        metavar="TOKEN",
        help="a secret of 16 or more characters that clients must send; it is safer to set GANTLET_TOKEN, which"
        " other users cannot see with `ps`",
    )
    about = "also answer requests for this host name, which needs a token; can be repeated"
    add("--allow-host", action="append", default=[], metavar="NAME", help=about)
    about = "let the pages of this web site call the server; can be repeated"
    add("--allow-origin", action="append", default=[], metavar="URL", help=about)
    about = "show these tests to clients, along with their expected output; can be repeated"
    add("--publish", action="append", default=[], metavar="SELECTOR", help=about)
    title = "Running programs"
    add_options(parser, title, "job")
    parser.reword("--jobs", "how many programs to run at once (default: the number of CPUs)")
    parser.reword(
        "--executable",
        "offer only this executable, and with =PATH use that program for it; can be repeated (default: all of"
        " them, or for a class only the solution)",
    )
    parser.reword("--toolchain", "offer only this toolchain; can be repeated")
    about = "how many requests may wait for their turn before more are refused (default: 32)"
    parser.add_argument_group(title).add_argument("--queue", type=int, default=32, metavar="N", help=about)
    parser.add_argument("--sandbox", default="require", metavar="require")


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
