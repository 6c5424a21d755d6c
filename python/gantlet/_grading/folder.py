"""All the files of a tournament's folder, from its run. None is left over from an earlier grading."""

from __future__ import annotations

import contextlib
import os
import re
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

from .._errors import caution
from .._files import spare_inputs, unwritable, writing
from .._tables import write_table
from .feedback import TITLE, WITHHELD, Feedback
from .old_files import CRLF, RULE, old_feedback, table
from .page import write_page
from .rows import COLUMNS, cells
from .scoring import Scoring

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .._core import Problem
    from .._options import StrPath
    from .._run import Run
    from .scoring import Policy

GRADES, EXCLUDED, ALIASES, REPORT, FEEDBACK = "grades.csv", "excluded.csv", "aliases.csv", "report.html", "feedback"
GRADEBOOK = "filled-gradebook.csv"
LONGEST_NAME = 100


def write_out(
    run: Run, folder: StrPath, policy: Policy = None, *, force: bool = False, old_folder: StrPath | None = None
) -> Scoring:
    """Scores a run, and writes every file but the run's own. If it has `obstacles`, no marks are written.

    dragon-runner's tables and feedback files go to `old_folder`, if that is given.
    """
    try:
        scoring = Scoring(run, policy, force)
    except BaseException:
        remove_marks(Path(folder))
        raise
    write_files(scoring, folder, old_folder)
    return scoring


def write_files(scoring: Scoring, folder: StrPath, old_folder: StrPath | None = None) -> None:
    out, feedback = Path(folder), Feedback(scoring)
    for name in GRADES, EXCLUDED, ALIASES, REPORT:
        spare_inputs(out / name, scoring.inputs)
    scoring.warnings += disclosures(feedback, out)
    # First, so that no stop in between leaves the marks of one grading beside the files of another.
    remove_marks(out)
    write_table(out / EXCLUDED, [("test", "reason"), *((test.id, test.excluded) for test in scoring.excluded)])
    write_old_files(feedback, Path(folder if old_folder is None else old_folder))
    write_page(scoring, out / REPORT)
    if scoring.obstacles:
        return
    if feedback.aliases:
        write_table(out / ALIASES, [("alias", "package"), *sorted((a, name) for name, a in feedback.aliases.items())])
    for team, marks in scoring.marks.items():
        with writing(out / FEEDBACK / f"{file_name(team)}.txt") as file:
            file.write(feedback.text(marks))
    write_table(out / GRADES, [COLUMNS, *(cells(scoring, marks) for marks in scoring.marks.values())])


def disclosures(feedback: Feedback, folder: Path) -> Iterator[Problem]:
    """An option is easily forgotten when grading again, and feedback cannot be called back once it is sent."""

    def withholds(path: Path) -> bool:
        return path.is_file() and f"\n\n{WITHHELD}\n".encode() in path.read_bytes()

    if (folder / ALIASES).exists() and not feedback.scoring.policy.anonymise:
        message = "the feedback now names each test's author, which the last one hid"
        yield caution("disclosure", message, "before you send it, grade again with `--anonymise`")
    if not feedback.scoring.withholds and any(map(withholds, (folder / FEEDBACK).glob("*.txt"))):
        message = "the feedback now shows tests that the last one withheld"
        yield caution("disclosure", message, "before you send it, grade again with `--withhold` or the same policy")


def write_old_files(feedback: Feedback, folder: Path) -> None:
    """A table cannot say that a result is missing, and `script grade` would take it for a failure."""
    scoring = feedback.scoring
    is_fit = scoring.is_forced or all(doubt.code == "partial-selection" for doubt in scoring.doubts)
    # dragon-runner's users keep the files of several configs in the working directory.
    if folder.resolve() != Path.cwd():
        remove_matching(folder, "toolchain_*.csv", r"toolchain_(.*)\.csv\n\1,.*\r\n")
        remove_matching(folder, "*feedback.txt", rf".*\n{RULE}\n")
    for toolchain, name in enumerate(map(file_name, scoring.toolchains)):
        path = folder / f"toolchain_{name}.csv"
        write_table(path, table(scoring, toolchain), CRLF) if is_fit else remove(path)
        for team, executable in enumerate(scoring.teams):
            path = folder / f"{file_name(executable)}-{name}feedback.txt"
            # A pattern that matches nothing may have been meant to withhold a test.
            if is_fit and not scoring.core.has_slips and (text := old_feedback(feedback, team, toolchain)):
                with writing(path) as file:
                    file.write(text)
            else:
                remove(path)


def remove_marks(folder: Path) -> None:
    remove(folder / GRADES)
    remove(folder / ALIASES)
    remove(folder / GRADEBOOK)
    remove_matching(folder / FEEDBACK, "*.txt", rf".*\n{TITLE}.*: [\d.]+ out of 100\n")


def remove_matching(folder: Path, glob: str, pattern: str) -> None:
    """`pattern` is over a file's name and its first line, which tell ours from any that the marker keeps there."""
    for path in list(folder.glob(glob)):
        with contextlib.suppress(OSError), open(path, encoding="utf-8", errors="replace", newline="") as file:
            if re.fullmatch(pattern, f"{path.name}\n{file.readline(1 << 20)}"):
                remove(path)


def remove(path: Path) -> None:
    try:
        os.remove(path)
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        raise unwritable(path, error) from None


def file_name(name: str) -> str:
    """A name that stays in its folder, and is no other's."""
    text = re.sub(r"^\.|[/\\%\x00-\x1f\x7f]", lambda found: quote(found[0], safe="").replace(".", "%2E"), name)
    data = text.encode()
    if len(data) <= LONGEST_NAME:
        return text
    return f"{data[: LONGEST_NAME - 17].decode(errors='ignore')}%{sha256(data).hexdigest()[:16]}"
