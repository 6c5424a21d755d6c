"""Every team's executable against every team's tests."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import nullcontext
from typing import TYPE_CHECKING

from ..._api.project import Project, load
from ..._engine.marking import Policy
from ..._grading.folder import Folder
from ..._grading.grades import Tournament
from ..._grading.playing import Match
from ..._grading.terms import GradeOptions
from ..._util.files import StrPath

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ..._engine.options import Options, Selectors
    from ...reporters.registry import Reporters


def tournament(
    config: Project | StrPath | Mapping[str, object] | None = None,
    select: Selectors | None = None,
    *,
    root: StrPath | None = None,
    policy: Policy = None,
    force: bool = False,
    reporters: Reporters = (),
    progress: bool | None = None,
    **options: Unpack[Options],
) -> Tournament:
    """Runs every executable against every package. The other arguments are those of `gantlet.run`.

    policy: a policy's file, its keys as a dict, or the name "default" or "dragon-runner". The default is the one
        that made the marks in `out`, or else the config's.
    force: go on though the solution fails most tests, and grade a run that is partial or has harness errors.
    out: a folder for all the files that `gantlet tournament` writes. Without it, none are written.
    """
    project = config if isinstance(config, Project) else load(config, root=root)
    out = options.get("out")
    with nullcontext() if out is None else Folder(out) as folder:
        played = Match(project, select, options, GradeOptions(policy, force), folder).play(reporters, progress)
    project.last_run = played.scoring.run
    return Tournament._of(played.scoring)
