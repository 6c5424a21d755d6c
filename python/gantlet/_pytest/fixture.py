"""The `gantlet_result` fixture."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NoReturn

import pytest

from .._core import Result, suggest
from .._util.errors import printable
from .engine import Engine
from .options import listed_configs
from .search import config_around


class ResultOf:
    def __init__(self, request: pytest.FixtureRequest) -> None:
        self._config, self._module = request.config, request.path

    def __call__(
        self,
        id: str,
        *,
        config: str | os.PathLike[str] | None = None,
        executable: str | None = None,
        toolchain: str | None = None,
    ) -> Result:
        engine = Engine.of(self._config)
        planned = engine.planned(self._usual_config() if config is None else self._config.rootpath / config)
        if planned.error:
            refuse(planned.error)
        if id not in planned.by_id:
            refuse(f"there is no test `{id}`; {suggest(printable(id), list(planned.by_id))}")
        jobs = [
            job
            for job in planned.by_id[id]
            if executable in (None, job.bundle.executable) and toolchain in (None, job.bundle.toolchain)
        ]
        if len(jobs) != 1:
            bundles = ", ".join(job.bundle.name for job in planned.by_id[id])
            refuse(f"`{id}` runs in {bundles}; choose one with `executable=` and `toolchain=`")
        run = engine.run(jobs[0])
        if len(run.results) != 1 or run.fatals:
            refuse(f"`{id}` gave {run.stats}, not one result; `gantlet.run` returns them all")
        return run.results[0]

    def _usual_config(self) -> Path:
        configs = config_around(self._module.parent, self._config) or listed_configs(self._config)
        if len(configs) != 1:
            found = "gantlet_configs names several" if configs else "there is no gantlet.toml or gantlet_configs"
            refuse(f"{found}; give the config's path as `config=`")
        return configs[0]


def refuse(message: str) -> NoReturn:
    pytest.fail(f"gantlet_result: {message}", pytrace=False)
