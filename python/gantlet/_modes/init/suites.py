"""Finding the lit, turnt and cram suites that `init` is pointed at."""

from __future__ import annotations

import os

from ..._util.errors import ConfigError, problem
from . import cram, lit, turnt
from .draft import Draft, walk

CONFIGS = (*lit.CONFIGS, turnt.CONFIG)
OTHERS_CODE = ("node_modules", "site-packages")


def convert(path: str) -> Draft | None:
    """The config for the runner's file at `path`, or for all the suites in that folder. None if there is no suite."""
    top, name = os.path.abspath(path), os.path.basename(path)
    if os.path.isdir(top):
        found = walk(top, lambda folder: os.path.basename(folder) in OTHERS_CODE)
        files = [os.path.join(folder, name) for folder, names in found for name in names]
    elif name in CONFIGS:
        kin = lit.CONFIGS if name in lit.CONFIGS else (name,)
        files, top = [top], os.path.dirname(top)
        files += [os.path.join(folder, it) for folder, names in walk(top) if folder != top for it in names if it in kin]
    else:
        return None
    draft = Draft(top)
    lit.convert(draft, [file for file in files if os.path.basename(file) in lit.CONFIGS])
    for file in files:
        if os.path.basename(file) == turnt.CONFIG:
            turnt.convert(draft, file)
    cram.convert(draft, [file for file in files if file.endswith(".t")])
    if draft.targets:
        return draft
    if not draft.notes:
        return None
    nothing = problem("usage", f"nothing in {path} could be converted", "for a new project, name an empty folder")
    raise ConfigError([*draft.notes.values(), *nothing.problems])
