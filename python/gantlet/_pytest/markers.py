"""Labels, which may be any text, as markers that `-m` can name."""

from __future__ import annotations

import re

import pytest

OPERATORS = ("and", "or", "not")


class Markers:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._made: dict[str, pytest.MarkDecorator] = {}

    def for_label(self, label: str) -> pytest.MarkDecorator:
        if label not in self._made:
            declared = [line.partition(":")[0].strip() for line in self._config.getini("markers")]
            # A marker with arguments does something: a mere label `xfail` must not hide a failure.
            active = [line.partition("(")[0] for line in declared if "(" in line]
            name = re.sub(r"[^\w+./-]", "_", label)
            if not name or name.startswith("_") or name in OPERATORS or name in active:
                name = f"label_{name}"
            if name not in declared:
                self._config.addinivalue_line("markers", f"{name}: a gantlet label")
            self._made[label] = getattr(pytest.mark, name)
        return self._made[label]
