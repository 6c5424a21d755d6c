"""`script add_empty`: pad each package to five tests."""

from __future__ import annotations

import hashlib
import os
from argparse import Namespace
from pathlib import Path

from ..._command.arguments import Parser
from ...course.folders import Unusable, entries, is_inside
from ...course.intake import count_tests
from .repositories import add_operands, each, folders_in, read_key

FEWEST_TESTS = 5


def declare(parser: Parser) -> None:
    add_operands(
        parser,
        "KEY PACKAGES CONTENT",
        "Add tests to each student's package until it has five.",
        {"Add empty tests": "key.txt submitted-testfiles ''"},
    )


def main(arguments: Namespace) -> int:
    folders_in(arguments.packages)
    root = Path(arguments.packages)
    return each(read_key(arguments.key), lambda member: pad_package(member, root, arguments.content))


def pad_package(member: str, root: Path, content: str) -> tuple[bool, str]:
    found = [root / member]
    if not found[0].is_dir():
        found = [root / name for name, entry in entries(root) if entry.name == member and entry.is_dir()]
    if len(found) != 1 or not is_inside(found[0], root):
        raise Unusable(f"{len(found) or 'no'} folders of that name are inside {root}")
    amount = count_tests(found[0])
    for number in range(amount + 1, FEWEST_TESTS + 1):
        suffix = hashlib.sha256(f"{member} {number}".encode()).hexdigest()[:8]
        with open(found[0] / f"TA_empty_{number}_{suffix}.in", "xb") as file:
            file.write(os.fsencode(content))
    return True, f"{amount} of its own, {max(0, FEWEST_TESTS - amount)} added"
