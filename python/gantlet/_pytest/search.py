"""Which configs pytest's arguments ask for, and which of their tests.

A test file or folder is turned into its config, so that a test has one node id however it was asked for.
"""

from __future__ import annotations

import os
from fnmatch import fnmatch
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from .._util.config_search import CONFIG_NAME, is_config, nearest_config
from .options import listed_configs

if TYPE_CHECKING:
    from .engine import Job

PYTHON_SUPPORT = ("conftest.py", "__init__.py", "*.pyc", ".*")


class Search:
    def __init__(self, session: pytest.Session) -> None:
        self._session = session
        self._config = session.config
        self._listed = listed_configs(self._config)
        self._configs = set(self._listed)
        self._chosen: dict[Path, list[Job]] = {}
        """The selected jobs of each config that is only partly selected."""
        self._forced_paths: set[Path] = set()
        """Each path from a folder that pytest would pass over, such as `build`, down to a config in it."""

    def arguments(self) -> list[str]:
        """pytest's arguments, with test files replaced by their configs."""
        start, root = self._config.invocation_params.dir, self._config.rootpath
        paths = {given: path_of(given, start) for given in self._config.args}
        named = [path for path in paths.values() if path in self._listed or is_config(path)]
        self._configs.update(named)
        whole = {path for given, path in paths.items() if "::" not in given}
        places = [path for path in paths.values() if path in whole and path not in named]
        added = []
        if self._config.args_source != pytest.Config.ArgsSource.ARGS and start == root:
            usual = [path for path in [*self._listed, root / CONFIG_NAME] if path.is_file() and not self._ignores(path)]
            added = [path for path in dict.fromkeys(usual) if whole.isdisjoint([path, *path.parents])]
            whole.update(added)
        for config in self._configs:
            self._force_path(config, whole)

        words = [os.path.relpath(path, start) for path in added]
        claimed: set[Path] = set()
        for config, asked in self._candidates(places, named).items():
            is_whole = not whole.isdisjoint([config, *config.parents])
            asked = [place for place in asked if not is_whole or place.is_file()]
            if not asked:
                continue
            from .engine import Engine

            jobs, found = Engine.of(self._config).jobs_at(config, asked)
            claimed.update(place for place in found if place.is_file())
            if found and not is_whole and config in named:
                # Some of its tests are named by node id, and these must join them.
                words += [f"{os.path.relpath(config, start)}::{job.name}" for job in jobs]
            elif found and not is_whole:
                self._chosen[config] = jobs
                words.append(os.path.relpath(config, start))
        return [given for given, path in paths.items() if path not in claimed] + words

    def _candidates(self, places: list[Path], named: list[Path]) -> dict[Path, list[Path]]:
        """The configs that may have tests at each place. Planning may run programs, so these are as few as can be."""
        candidates: dict[Path, list[Path]] = {}
        for place in places:
            configs = dict.fromkeys([*named, *self._listed, *config_around(place, self._config)])
            if configs and self._may_hold_tests(place):
                for config in configs:
                    candidates.setdefault(config, []).append(place)
        return {config: asked for config, asked in candidates.items() if not self._ignores(config)}

    def _may_hold_tests(self, place: Path) -> bool:
        patterns = [*self._config.getini("python_files"), *PYTHON_SUPPORT]
        files = [place] if place.is_file() else (Path(at, name) for at, _, names in os.walk(place) for name in names)
        return any(not any(map(file.match, patterns)) for file in files)

    def _ignores(self, config: Path) -> bool:
        hook = self._session.gethookproxy(config.parent)
        return bool(hook.pytest_ignore_collect(collection_path=config, config=self._config))

    def _force_path(self, config: Path, starts: set[Path]) -> None:
        way = [config]
        for folder in config.parents:
            if folder in starts:
                return
            way.append(folder)
            is_passed_over = any(fnmatch(folder.name, pattern) for pattern in self._config.getini("norecursedirs"))
            if is_passed_over and not starts.isdisjoint(folder.parents) and not self._ignores(config):
                self._forced_paths.update(way)

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        if not self._forced_paths:
            return None
        return False if collection_path in self._forced_paths else collection_path.parent in self._forced_paths or None

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        if file_path.name != CONFIG_NAME and file_path not in self._configs:
            return None
        from .nodes import GantletConfig

        # pytest's own id for a file outside its rootdir is empty.
        nodeid = os.path.relpath(file_path, self._config.rootpath)
        return GantletConfig.from_parent(parent, path=file_path, nodeid=nodeid, chosen=self._chosen.get(file_path))


def path_of(argument: str, start: Path) -> Path:
    return Path(os.path.abspath(start / argument.partition("::")[0]))


def config_around(place: Path, config: pytest.Config) -> list[Path]:
    """The first gantlet.toml at or above `place`, if any. A project with pytest settings ends at its rootdir."""
    found = nearest_config(place, config.rootpath if config.inipath else None)
    return [Path(found)] if found else []
