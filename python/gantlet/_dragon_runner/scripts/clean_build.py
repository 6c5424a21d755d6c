"""`script clean-build`: remove each repository's build/."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from ..._command.arguments import Parser
from ..._core import remove
from .repositories import add_operands, each, folders_in


def declare(parser: Parser) -> None:
    about = "Remove the build/ folder of each repository."
    add_operands(parser, "DIR", about, {"Clean the repositories in the folder `repos`": "repos"})


def main(arguments: Namespace) -> int:

    def act(name: str) -> tuple[bool, str]:
        remove(Path(arguments.dir, name, "build"))
        return True, "removed build/"

    return each([folder.name for folder in folders_in(arguments.dir) if (folder / "build").is_dir()], act)
