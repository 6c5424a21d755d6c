"""`gantlet init`: start a project, or convert a dragon-runner config."""

from __future__ import annotations

import os
import sys
from argparse import Namespace

from ..._command.arguments import Parser, print_warnings
from ..._command.exit import Exit
from ..._util.config_search import CONFIG_NAME
from ..._util.text import command_line, from_here, safe
from .files import create, files_for, old_project


def declare(parser: Parser) -> None:
    parser.set_usage("[PATH]", "tests/config.json")
    about = "a folder for a new project, or a JSON config, or its folder (default: here)"
    parser.add_argument("path", nargs="?", default=".", metavar="PATH", help=about)
    parser.add_argument("--print", action="store_true", help="print the config, and write nothing")


def main(arguments: Namespace) -> int:
    old = old_project(arguments.path)
    files = files_for(old)
    if old is not None:
        print_warnings(old)
    if arguments.print:
        sys.stdout.buffer.write(files[CONFIG_NAME].encode())
        return Exit.OK
    if old is None:
        folder = os.path.normpath(arguments.path)
        written = create(folder, files, f"name a folder that is new or empty: `{arguments.program} init FOLDER`")
        lines = [f"Wrote {path}" for path in written]
    else:
        folder = from_here(old.root)
        [path] = create(folder, files, "move it away, or add --print and save that beside it as another .toml")
        lines = [f"Wrote {path}, with the same tests and verdicts as {from_here(old.file or folder)}."]
        lines += ["What the warnings name had no effect, and is left out."] if old.warnings else []
    following = command_line([arguments.program] if folder == "." else [arguments.program, os.path.join(folder, "")])
    print(*map(safe, lines), f"Next: {following}", sep="\n")
    return Exit.OK
