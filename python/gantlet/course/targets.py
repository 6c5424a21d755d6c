"""A course's targets, as its config spells them."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .._api.project import Project
from .._core import Policy, toml_data
from .renames import mentions

# Labels that keep a test from students, for good or for a time.
HIDING_LABELS = {"hidden", "after_due_date", "after_published"}
COMMAND_KEYS = ("command", "binary", "sources", "build", "worker", "runner", "harness", "cases", "env")


@dataclass(frozen=True)
class Target:
    name: str
    table: dict[str, Any]
    words: list[str]
    """Those of its commands, or of its toolchains."""
    folder: str | None = None
    """That of its test files."""

    @property
    def has_files(self) -> bool:
        """Whether its tests are files. Any other target runs in a copy of the submission."""
        return "dir" in self.table

    @property
    def hides_only_some_cases(self) -> bool:
        """Whether one run of its command has both hidden and visible cases."""
        overrides = self.table.get("override", {})
        is_whole = has_hiding_label([self.table, overrides.get("*", {})])
        return "results" in self.table and not is_whole and has_hiding_label(overrides.values())

    def is_hidden(self, policy: Policy) -> bool:
        """Test files can be hidden one by one. Any other target's cases share their files, so one hides them all."""
        inner = [*self.table.get("override", {}).values(), *self.table.get("cases", {}).values()]
        tables = [self.table, *([] if self.has_files else inner)]
        is_withheld = policy.withholds_solution_tests or mentions(policy.withheld, self.name)
        return has_hiding_label(tables) or (is_withheld and not self.has_files)


def has_hiding_label(tables: Iterable[dict[str, Any]]) -> bool:
    return any(label.lower() in HIDING_LABELS for table in tables for label in texts_of(table.get("labels")))


def targets_of(course: Project) -> list[Target]:
    """Empty for a JSON config, which has only test files."""
    file = [str(course.file), *course._core.extended][-1]
    top = json.loads(toml_data(file)) if file.lower().endswith(".toml") else {}
    toolchains = top.get("toolchains", {})

    def words(table: dict[str, Any]) -> list[str]:
        if "dir" not in table:
            return texts_of([table.get(key) for key in COMMAND_KEYS])
        names = texts_of(table.get("toolchains")) or toolchains
        return texts_of([table.get("env"), *(step.get("command") for name in names for step in toolchains[name])])

    folders, tables = iter(course._core.test_folders), top.get("test", {}).items()
    return [Target(name, table, words(table), next(folders) if "dir" in table else None) for name, table in tables]


def texts_of(value: object) -> list[str]:
    if isinstance(value, dict | list):
        return [text for inner in (value.values() if isinstance(value, dict) else value) for text in texts_of(inner)]
    return [value] if isinstance(value, str) else []
