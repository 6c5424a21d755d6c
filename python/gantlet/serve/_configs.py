"""The configs that are served, and the tests that they publish."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from .. import _core
from .._api.project import Project, load
from .._engine.options import COMMAND
from .._util.config_search import CONFIG_NAME, is_config
from .._util.errors import NothingSelected, printable, problem
from ._messages import LARGEST_BODY

if TYPE_CHECKING:
    from .._engine.options import Options

# What is left of a body once base64 and the other fields have had their share.
LARGEST_TEST = LARGEST_BODY * 3 // 4 - 4096


class Config(NamedTuple):
    name: str
    service: _core.Service
    tests: dict[str, _core.PublishedTest]


def open_configs(
    path: str, options_for: Callable[[Project], Options], selectors: Sequence[str], pool: _core.Pool
) -> tuple[dict[str, Config], list[_core.Problem]]:
    """Each config by its name, and the warnings."""
    paths = by_name(list(configs_in(path)) or [path])
    projects = {name: load(path) for name, path in paths.items()}
    configs = {}
    for name, project in projects.items():
        others = [other._core for other in projects.values() if other is not project]
        configs[name] = Config(name, _core.Service(paths[name], COMMAND.get(), others, options_for(project), pool), {})
    warnings = [warning for config in configs.values() for warning in config.service.warnings]
    for selector in selectors:
        warnings += publish(printable(selector), list(configs.values()), pool)
    return configs, warnings


def configs_in(top: str) -> Iterator[str]:
    """Finds configs, but not below another config, where a test or a submission could pose as one."""
    for folder, folders, files in os.walk(top):
        paths = [os.path.join(folder, name) for name in sorted(files) if not name.startswith(".")]
        found = list(filter(is_config, paths))
        folders[:] = [] if found else sorted(name for name in folders if not name.startswith("."))
        yield from found


def by_name(paths: list[str]) -> dict[str, str]:
    named: dict[str, str] = {}
    for path in paths:
        file = Path(os.path.abspath(path))
        name = printable(file.parent.name if file.name == CONFIG_NAME else file.stem)
        if name in named:
            message = f"{named[name]} and {path} would both be served as `{name}`"
            raise problem("conflicting-declaration", message, "rename one, or serve them apart")
        named[name] = path
    return named


def publish(selector: str, configs: list[Config], pool: _core.Pool) -> list[_core.Problem]:
    """A selector need match in only one config."""
    warnings, misses = [], []
    for config in configs:
        try:
            tests, left_out = config.service.publish(selector, LARGEST_TEST, pool)
        except NothingSelected as miss:
            misses.append(miss)
            continue
        warnings += left_out
        config.tests.update({test.id: test for test in tests})
    if len(misses) == len(configs):
        raise misses[0]
    return warnings
