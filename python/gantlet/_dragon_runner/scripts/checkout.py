"""`script checkout`: put each repository at its last commit by a time."""

from __future__ import annotations

import sys
from argparse import Namespace
from datetime import datetime, timezone
from pathlib import Path

from ..._command.arguments import Parser
from ..._util.errors import problem
from ...course import git
from ...course.deadlines import BadTime, moment, written
from ...course.history import History
from .repositories import add_operands, each, folders_in, set_aside


def declare(parser: Parser) -> None:
    add_operands(
        parser,
        "DIR TIME",
        "In each repository, check out the last commit that was made by the deadline. This changes the repositories.",
        {"Check out the work as it was when it was due": "repos '2025-10-03 23:59:59 America/Edmonton'"},
    )


def main(arguments: Namespace) -> int:
    folders = {folder.name: folder for folder in folders_in(arguments.dir)}
    try:
        time = moment(arguments.time, timezone.utc)
    except BadTime as error:
        raise problem("bad-deadline", *error.args) from None
    if written(arguments.time).zone is None:
        time = time.replace(tzinfo=None).astimezone()
        said = f"this machine's zone makes it {time.isoformat(' ')}; add one, as in '{arguments.time} {time:%z}'"
        print(f"warning: the time has no zone, and {said}", file=sys.stderr)

    def act(name: str) -> tuple[bool, str]:
        if not git.is_repository(folders[name]):
            return False, "not a git repository, so it stays as it is"
        return check_out(folders[name], time)

    return each(folders, act)


def check_out(folder: Path, time: datetime) -> tuple[bool, str]:
    reason = "no commit by then, so none of its files is checked out"
    with git.opened(folder) as repository:
        try:
            versions = History(repository, None).by(time.timestamp(), time.timestamp())
            commit = versions[0].settled() if versions else None
        except git.Unsettled as error:
            fix = error.fix or "check out the right commit yourself"
            commit, reason = None, f"{error.reason}, so none of its files is checked out; {fix}"
        repository.check_out(commit)
    if commit is None:
        set_aside(folder, scripts_too=True)
        return False, reason
    return True, f"{commit.id[:8]}, of {datetime.fromtimestamp(commit.time, time.tzinfo).isoformat(' ')}"
