"""All that a folder's grading rests on, so that a repeat which finds it unchanged runs and writes nothing.

It only saves time, so a file that cannot be read or written is passed over.
"""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .._api.project import Project
from .._api.run import Run
from .._core import RUN_FILE, Plan, hash_file
from ..course.digests import digest, walk
from .folder import Folder, Saved
from .prepared import is_stale
from .record import RECORD
from .scoring import Scoring
from .terms import Terms

BASIS, FORMAT = ".gantlet-basis.json", 1
# Deleting these is the way to have every job run again.
JOURNALS = ("journal.jsonl", "samples.jsonl")


def record_basis(folder: Folder, of_run: str, scoring: Scoring) -> None:
    """Call it once the grading is saved."""
    data = {"run": json.loads(of_run), "warnings": of_warnings(scoring)}
    with contextlib.suppress(OSError):
        (folder.path / BASIS).write_text(
            json.dumps({"format": FORMAT, **data, "seal": seal(folder, scoring.terms, data)})
        )


def repeated(
    folder: Folder, project: Project, plan: Plan, terms: Terms, export: Mapping[str, Any]
) -> tuple[Scoring, Saved] | None:
    """The folder's grading, if running the plan and saving it would only give that again."""
    try:
        stored = json.loads((folder.path / BASIS).read_bytes())
        data = {key: stored[key] for key in ("run", "warnings")}
        if (stored["format"], stored["seal"]) != (FORMAT, seal(folder, terms, data)):
            return None
    except (OSError, ValueError, LookupError, TypeError):
        return None
    record = plan.repeated(json.dumps(data["run"]), folder.path / RUN_FILE)
    if record is None:
        return None
    run = Run(record, folder.path / RUN_FILE)
    run._project, run._plan = project._core, plan
    # The marks are worked out afresh, which takes little time. So no input of the scorer can be overlooked.
    scoring = Scoring(run, terms)
    saved = None if scoring.obstacles or is_stale(run) else folder.as_saved(scoring, export)
    return (scoring, saved) if saved and of_warnings(scoring) == data["warnings"] else None


def of_warnings(scoring: Scoring) -> str:
    """The report shows them."""
    return digest([str(warning) for warning in scoring.warnings])


def seal(folder: Folder, terms: Terms, data: object) -> str:
    """A hash of `data`, of the grading's files, and of what besides the run made them."""
    names = [RECORD, *JOURNALS, *(folder.record.files if folder.record else ())]
    files = [hash_file(folder.path / name) for name in names]
    timed = terms.policy.perf_run
    times = timed and hash_file(os.path.join(timed, RUN_FILE) if os.path.isdir(timed) else timed)
    return digest([data, files, times, asdict(terms.kept(folder.path)), terms.force, own_code()])


def own_code() -> list[tuple[str, int, int]]:
    """The size and time of each file of gantlet's, since a new build may have the same version."""
    files = walk(Path(__file__).parents[1], skipped=["__pycache__"])
    return [(name, facts.st_size, facts.st_mtime_ns) for name, path, facts in files if facts and os.path.isfile(path)]
