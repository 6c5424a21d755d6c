"""`script gen-config`: write config.json, with each student's executable."""

from __future__ import annotations

import json
import os
import sys
from argparse import Namespace
from pathlib import Path

from ..._command.arguments import Parser
from ..._command.exit import Exit
from ..._util.errors import problem
from ..._util.files import write_file
from ..._util.tables import read_text
from ..._util.text import safe
from ...course.builds import is_own_file
from ...course.folders import Unusable
from .replaced import copy_of, tell
from .repositories import add_operands, folders_in, read_key, repository_of


def declare(parser: Parser) -> None:
    add_operands(
        parser,
        "KEY DIR BINARY [options]",
        """Write a config.json that lists each student's executable. If this folder already has a config.json, its
        solution, toolchains and other settings are kept.""",
        {"List each bin/calc, with its library": "key.txt repos calc --runtime libcalc.so"},
    )
    about = "the name of a shared library in each repository's bin/ folder"
    parser.add_argument("--runtime", metavar="LIB", help=about)


def main(arguments: Namespace) -> int:
    key, config, problems = read_key(arguments.key), earlier_config(), []
    solution = config.get("solutionExecutable")
    lost: list[str] = []
    for name, file in ("testedExecutablePaths", arguments.binary), ("runtimes", arguments.runtime):
        old = config.pop(name, None)
        paths = {solution: old[solution]} if isinstance(old, dict) and solution in list(old) else {}
        for member, (path, problem_text) in products(arguments, key, file).items() if file else ():
            paths[member] = str(path)
            problems += [f"{member}: {problem_text}"] if problem_text else []
        config |= {name: paths} if paths else {}
        lost += [f"{name}.{who}" for who in old if paths.get(who) != old[who]] if isinstance(old, dict) else []
    kept = copy_of(Path("config.json")) if lost else None
    text = json.dumps(config, indent=4)
    write_file("config.json", text + "\n")
    print(text)
    for problem_text in dict.fromkeys(problems):
        print(safe(problem_text), file=sys.stderr)
    if kept:
        tell(Path("config.json"), lost, kept)
    return Exit.NOT_PASSED if problems else Exit.OK


def products(arguments: Namespace, key: dict[str, str], file: str) -> dict[str, tuple[Path, str]]:
    """Each id's file, and what is wrong with it. An id with no file stays in the config, and gets a zero."""
    folders, found = folders_in(arguments.dir), {}
    for member, name in key.items():
        nowhere = Path(arguments.dir, ".missing", member, file).absolute()
        try:
            folder = repository_of(name, key.values(), folders)
        except Unusable as error:
            found[member] = nowhere, str(error)
            continue
        path = folder / "bin" / file
        problem_text = "" if is_own_file(path, folder) else f"{folder.name} has no bin/{file} of its own"
        found[member] = nowhere if problem_text and path.exists() else path, problem_text
    return found


def earlier_config() -> dict[str, object]:
    """The toolchains and the rest that the instructor added to the last config.json."""
    if not os.path.exists("config.json"):
        return {}
    try:
        return dict(json.loads(read_text("config.json", "the config")[0].strip() or "{}"))
    except (ValueError, TypeError):
        raise problem("overwrite", "config.json is here already, and is not a config", "fix it or remove it") from None
