"""`gantlet init`: start a project or an assignment, or convert another runner's config."""

from __future__ import annotations

import os
import shutil
import sys
from argparse import Namespace

from ..._api.project import Project, load
from ..._command.arguments import Parser, print_warnings
from ..._command.exit import Exit
from ..._core import to_toml
from ..._util.config_search import CONFIG_NAME, has_config_suffix, is_config
from ..._util.errors import problem
from ..._util.files import write_file
from ..._util.text import command_line, count, from_here, safe
from . import suites
from .assignments import LANGUAGES, Language
from .draft import Draft

KEEP_BOTH = "move it away, or add --print and save the output as a .toml file with another name"
EXAMPLE = {
    CONFIG_NAME: """\
# Relative paths start from this file's folder.

[executables]
mine = "bin/calc"  # the program under test

[toolchains]
# The steps that each test goes through. $EXE is the executable, and $INPUT is the test file.
run = [{ name = "calc", command = ["$EXE", "$INPUT"], stdin = true, allow_error = true }]

[test.programs]
dir = "tests"
include = "*.calc"
comment = "//"  # CHECK: and INPUT: count after this
""",
    "bin/calc": """\
#!/bin/sh
# A stand-in for your program. It prints the value of each line, such as `1 + 2`. A first `?` is read from stdin.
while read -r left operator right <&3 || [ "$left" ]; do
  right=${right%"$(printf '\\r')"}
  case $left in "" | [[:space:]] | //*) continue ;; "?") read -r left ;; esac
  case $operator$right in /0) echo "MathError: division by zero" >&2; exit 1 ;; esac
  echo $((left $operator right))
done 3<"$1"
""",
    "tests/basics/add.calc": """\
// The expected output is below. Its empty line stands for the last newline.
1 + 2
//CHECK:3
//CHECK:
""",
    "tests/basics/stdin.calc": """\
? * 2
//INPUT:21
//CHECK:42
//CHECK:
""",
    "tests/errors/divide_by_zero.calc": """\
// When the program exits non-zero, the name of the error in its stderr is compared.
1 / 0
//CHECK:MathError
""",
}


def declare(parser: Parser) -> None:
    parser.describe(
        "[PATH] [options]",
        """Write a gantlet.toml. In a new folder, this also writes a small example that is ready to run. If PATH is
        a test suite for dragon-runner, lit, turnt or cram, the gantlet.toml runs that suite. No file is ever
        overwritten.""",
        {
            "Start a project in a new folder": "demo",
            "Start a Python assignment": "--assignment python calc",
            "Convert a dragon-runner config": "tests/config.json",
        },
    )
    about = "the folder for a new project, or an existing suite's folder or config (default: this folder)"
    parser.add_argument("path", nargs="?", default=".", metavar="PATH", help=about)
    parser.add_argument(
        "--assignment",
        type=lambda text: text.lower().replace("cpp", "c++"),
        choices=list(LANGUAGES),
        metavar="LANGUAGE",
        help=f"write an example assignment that is ready to grade, in one of these languages: {', '.join(LANGUAGES)}",
    )
    parser.add_argument("--print", action="store_true", help="print the gantlet.toml, and do not write any files")


def main(arguments: Namespace) -> int:
    language = LANGUAGES.get(arguments.assignment)
    is_foreign = os.path.basename(arguments.path) in suites.CONFIGS
    old = None if language or is_foreign else old_project(arguments.path)
    if not language and old is None and (draft := suites.convert(arguments.path)):
        return write_draft(draft, arguments)
    files = language.files() if language else EXAMPLE if old is None else {CONFIG_NAME: to_toml(old._core)}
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
        [path] = create(folder, files, KEEP_BOTH)
        lines = [f"Wrote {path}, with the same tests and verdicts as {from_here(old.file or folder)}."]
        lines += ["The settings in the warnings above had no effect, so they were left out."] if old.warnings else []
    place = [] if folder == "." else [os.path.join(folder, "")]
    if language:
        print(*map(safe, [*lines, "", *next_steps(language, arguments.program, place)]), sep="\n")
        return Exit.OK
    following = command_line([arguments.program, *place])
    print(*map(safe, lines), f"Next: {following}", sep="\n")
    return Exit.OK


def write_draft(draft: Draft, arguments: Namespace) -> int:
    folder = from_here(draft.root)
    written = [] if arguments.print else create(folder, {CONFIG_NAME: draft.text()}, KEEP_BOTH)
    for note in draft.notes.values():
        print(note, end="\n\n", file=sys.stderr)
    if arguments.print:
        sys.stdout.buffer.write(draft.text().encode())
        return Exit.OK
    lines = [f"Wrote {written[0]}, with {count(len(draft.targets), 'target')}."]
    lines += [f"Read the {count(len(draft.notes), 'warning')} above before you trust it."] if draft.notes else []
    following = command_line([arguments.program, *([] if folder == "." else [os.path.join(folder, "")])])
    print(*map(safe, lines), f"Next: {following}", sep="\n")
    return Exit.OK


def next_steps(language: Language, program: str, place: list[str]) -> list[str]:
    lacking = [tool for tool in language.tools if not shutil.which(tool)]
    return [
        *([f"First install {', '.join(lacking)}, which this machine lacks."] if lacking else []),
        f"Next: {command_line([program, 'grade', *place])}",
        "That marks the two sample submissions. Then put in your own solution, tests, roster and submissions.",
        f"To give students the visible tests: {command_line([program, 'class', *place, '--bundle', 'tests.zip'])}",
    ]


def old_project(path: str) -> Project | None:
    """The project to convert: the file at `path`, or the one JSON config in that folder."""
    if not os.path.isdir(path):
        return load(path) if os.path.lexists(path) or has_config_suffix(path) else None
    try:
        names = sorted(name for name in os.listdir(path) if name != CONFIG_NAME)
    except OSError as error:
        raise problem("missing-path", f"cannot read {path}: {error.strerror}", "name a folder of your own") from None
    found = [os.path.normpath(file) for name in names if is_config(file := os.path.join(path, name))]
    if len(found) > 1:
        raise problem("usage", f"the folder {path} holds several configs", f"name one of them: {', '.join(found)}")
    return load(found[0]) if found else None


def create(folder: str, files: dict[str, str], fix: str) -> list[str]:
    """Writes all of them or none. Returns their paths."""
    paths = {os.path.normpath(os.path.join(folder, name)): text for name, text in files.items()}
    if taken := [path for path in paths if os.path.lexists(path)]:
        raise problem("overwrite", f"`init` does not overwrite files, and there is already {', '.join(taken)}", fix)
    try:
        for path, text in paths.items():
            write_file(path, text)
            if text.startswith("#!"):
                mode = os.stat(path).st_mode
                os.chmod(path, mode | (mode & 0o444) >> 2)
    except BaseException:
        for path in filter(os.path.lexists, paths):
            os.remove(path)
        raise
    return list(paths)
