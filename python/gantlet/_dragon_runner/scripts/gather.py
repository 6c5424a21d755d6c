"""`script gather`: copy each repository's tests to submitted-testfiles/."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from ..._command.arguments import Parser
from ...course.intake import count_tests, gather
from .replaced import replacing_folder
from .repositories import add_operands, each, folders_in, read_key, repository_of


def declare(parser: Parser) -> None:
    add_operands(
        parser,
        "KEY DIR PROJECT",
        "Copy each student's tests from tests/testfiles/ in their repository to submitted-testfiles/ID.",
        {"Gather the tests of the repositories with `calc` in their names": "key.txt repos calc"},
    )


def main(arguments: Namespace) -> int:
    key, folders = read_key(arguments.key), folders_in(arguments.dir, arguments.project.strip())

    def act(member: str) -> tuple[bool, str]:
        package = Path("submitted-testfiles", member)
        with replacing_folder(package):
            try:
                folder = repository_of(key[member], key.values(), folders)
                return gather_package(member, key[member], folder, package)
            finally:
                package.mkdir(parents=True, exist_ok=True)

    return each(key, act)


def gather_package(member: str, name: str, folder: Path, package: Path) -> tuple[bool, str]:
    names = [name.partition("-")[2], folder.name.partition("-")[2], member, name]
    places = [f"tests/testfiles/{name}" for name in names if name]
    place = next((place for place in places if (folder / place).is_dir()), places[0])
    notes = gather(folder, place, package)
    amount = count_tests(package)
    return amount > 0, "; ".join([f"{amount or 'no'} test{'s' * (amount != 1)} in {folder.name}/{place}", *notes])
