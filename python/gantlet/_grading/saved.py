"""Opening a saved run, with the terms that it was last marked under."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from .._api.project import Project
from .._api.run import Run, open_run
from .._core import RUN_FILE, Problem
from .._util.config_search import has_config_suffix
from .._util.errors import problem, warning
from .._util.files import StrPath
from .._util.text import from_here
from .folder import EARLIER, UNGRADED, Folder
from .identity import assignment_in, config_now
from .migration import class_of
from .prepared import Prepared, is_stale, stored_class, table_of
from .record import Assignment, Record
from .terms import GradeOptions, Terms, choose

JOURNAL = "journal.jsonl"
FINISH = "finish it: repeat `gantlet grade CONFIG`, or `gantlet tournament` with --resume"


def is_saved(path: StrPath) -> bool:
    """Whether this names a run, and not a config."""
    if os.path.isdir(path):
        Folder(path).settle()
        return any(os.path.exists(os.path.join(path, name)) for name in (RUN_FILE, JOURNAL))
    return not has_config_suffix(path)


def open_saved(path: StrPath, *, latest: bool) -> tuple[Run, Folder]:
    """Opens the run in a file or a folder. With `latest`, a newer whole run is preferred even if it gave no marks."""
    is_folder = os.path.isdir(path)
    home = Folder(path if is_folder else Path(path).parent)
    home.settle()
    if is_folder and latest and (home.path / UNGRADED / RUN_FILE).exists():
        run = open_run(home.path / UNGRADED / RUN_FILE)
        if not run._record.is_partial:
            return run, home
    file = home.path / RUN_FILE if is_folder else path
    if not os.path.exists(file) and (home.path / JOURNAL).exists():
        raise problem("missing-results", f"the run in {home.path} has not ended, or was killed", FINISH)
    return open_run(file), home


def terms_of(run: Run, asked: GradeOptions, home: Folder | None = None, out: Folder | None = None) -> Terms:
    """Takes the terms from the grading in `home`, the run's folder, or else from the one in `out`.

    A new grading in `out` follows the config's current policy. Without `out`, a grading keeps its own policy.
    """
    home = home or (Folder(Path(run._file).parent) if run._file else None)
    if run._file and Path(run._file).name != RUN_FILE:
        # A file with another name is not this folder's run, and may be another assignment's.
        home = None
    is_graded = home and run._file and Path(run._file) == home.path / RUN_FILE
    record = home.record if home and is_graded else None
    kept = record and record.prepared and Prepared.from_data(record.prepared)
    prepared = stored_class(run) or kept or class_of(run)
    if prepared is None and is_stale(run) and run._record.mode == "tournament":
        message = "the class has been prepared again since this run, which does not record who was late"
        raise problem("stale-run", message, "bring the run up to date with `gantlet tournament --resume`")
    last = next((folder.last for folder in (home, out) if folder and folder.record), None)
    asked = replace(asked, force=asked.force or bool(record and record.is_forced))
    prepared = prepared or Prepared()
    config, unread_policy = config_of(run, prepared, last) if out or last is None else (None, ())
    terms = choose(asked, prepared, last, class_table=table_of(run), config=config, is_saved=True)
    stale = staleness(run, terms, home.path) if home and is_graded else ()
    unread = unread_policy if asked.policy is None and not terms.is_given else ()
    return replace(terms, warnings=(*terms.warnings, *unread, *stale))


def config_of(
    run: Run, prepared: Prepared, last: tuple[Record, Path] | None
) -> tuple[Project | None, tuple[Problem, ...]]:
    """The assignment's config as it is now. If that is not to be used, None and any warning that says why."""
    file = next(iter(prepared.configs), run.config)
    record, folder = last or (Record(Assignment.of(os.curdir, file, [], [], prepared.settings), None), Path())
    # A grading in `earlier/` keeps its own policy.
    if last and folder.resolve().parent.name == EARLIER:
        return None, ()
    then, text = record.assignment, record.policy.text if record.policy else None
    config = config_now(then, folder, text)
    if config is None:
        return None, ()
    now = assignment_in(config, folder)
    if not then.difference(now, folder) and (then.deadline, then.submissions) == (now.deadline, now.submissions):
        return config, ()
    own, name = config._core.policy(), from_here(config.file or "")
    message = f"{name} may be another assignment's by now, so these marks do not follow its policy"
    stale = warning("stale-policy", message, f"if it is the same one, run `gantlet grade {name}`")
    return None, (stale,) if own and own.text != text else ()


def staleness(run: Run, terms: Terms, home: Path) -> Iterator[Problem]:
    """Warns that there is a later run or class, since the marker may be expecting its marks."""
    # A run file is written after its journal. The slack is for a folder that was copied.
    if (home / JOURNAL).exists() and (home / JOURNAL).stat().st_mtime > run._made + 1:
        yield warning("stale-run", f"a later run gave no marks, so {run._file} is of the one before", FINISH)
    elif terms.prepared.submissions and is_stale(run):
        message = "the class was prepared again after this run, and these marks are for the class as it was"
        yield warning("stale-run", message, "for the new one, repeat `gantlet tournament` with --resume")
