"""`gantlet init`: start a project, or convert a dragon-runner config."""

import os
import sys

from .._search import CONFIG_NAME
from .._starter import create, files_for, old_project
from ..reporters._failure import from_here
from ..reporters._text import command_line, safe
from ._arguments import Parser, print_warnings
from ._exit import Exit


def main(program: str, mode: str, words: list[str]) -> int:
    parser = Parser(program, mode, "[PATH]", "tests/config.json")
    about = "a folder for a new project, or a JSON config, or its folder (default: here)"
    parser.add_argument("path", nargs="?", default=".", metavar="PATH", help=about)
    parser.add_argument("--print", action="store_true", help="print the config, and write nothing")
    arguments = parser.read(words)
    old = old_project(arguments.path)
    files = files_for(old)
    if old is not None:
        print_warnings(old)
    if arguments.print:
        sys.stdout.buffer.write(files[CONFIG_NAME].encode())
        return Exit.OK
    if old is None:
        folder = os.path.normpath(arguments.path)
        written = create(folder, files, f"name a folder that is new or empty: `{program} init FOLDER`")
        lines = [f"Wrote {path}" for path in written]
    else:
        folder = from_here(old.root)
        [path] = create(folder, files, "move it away, or add --print and save that beside it as another .toml")
        lines = [f"Wrote {path}, with the same tests and verdicts as {from_here(old.file or folder)}."]
        lines += ["What the warnings name had no effect, and is left out."] if old.warnings else []
    following = command_line([program] if folder == "." else [program, os.path.join(folder, "")])
    print(*map(safe, lines), f"Next: {following}", sep="\n")
    return Exit.OK
