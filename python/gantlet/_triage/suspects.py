"""Ranking a program's lines by how well they tell a bug's failing runs from its passing ones."""

from __future__ import annotations

import math
import os
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

from .. import _core
from .._engine.bugs import Suspect
from .coverage import Line, ToolError, environment, output_of, reached

MOST_SUSPECTS = 10
# A variant differs from the example in one token, so it says more than a test that has nothing to do with it.
VARIANT_WEIGHT = 3
HOW_TO = (
    "To get suspect lines, build the program with `--coverage` (gcc or clang) or `-C instrument-coverage` (Rust)."
    " For a Python program, run `pip install coverage`."
)


class Locator:
    def __init__(self, folder: Path, deadline: float) -> None:
        self._folder, self._deadline = folder, deadline
        self._troubles: dict[str, None] = {}
        self._has_coverage: dict[str, bool] = {}

    def notes(self) -> list[str]:
        return [*self._troubles] or [HOW_TO] * (bool(self._has_coverage) and not any(self._has_coverage.values()))

    def rank(self, bug: _core.FoundBug) -> tuple[list[Suspect], str | None]:
        """The suspects, and how sure their order is."""
        if time.monotonic() > self._deadline:
            late = "The time ran out before every bug had suspect lines. Raise `--budget` to search for longer."
            self._troubles |= {late: None} if any(self._has_coverage.values()) else {}
            return [], None
        try:
            return self._rank(bug)
        except ToolError as error:
            self._troubles[f"The program records coverage, but {error}."] = None
            return [], None

    def _rank(self, bug: _core.FoundBug) -> tuple[list[Suspect], str | None]:
        cause, bundle = bug.origin.cause, bug.origin.bundle
        example = bug.probes(False) if self._has_coverage.get(bundle, True) else []
        own, stack = self._measure(example[0], cause) if example else (set(), [])
        if not own:
            # A program that dies may write nothing, though it was built with coverage.
            if example and cause not in ("signal", "timeout"):
                self._has_coverage.setdefault(bundle, False)
            return [], None
        self._has_coverage[bundle] = True
        probes = bug.probes(True)[1:]
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            measured = threads.map(lambda probe: self._measure(probe, cause if probe.fails else None)[0], probes)
            runs = [(probe, lines) for probe, lines in zip(probes, measured, strict=True) if lines]
        failing = [own, *(lines for probe, lines in runs if probe.fails)]
        # A run that passes on the very same path shows only that the bug depends on values.
        telling = [(probe, lines) for probe, lines in runs if not probe.fails and not own <= lines]
        passing = [lines for probe, lines in telling for _ in range(VARIANT_WEIGHT**probe.is_variant)]
        in_failing, in_passing = (Counter(line for run in group for line in run & own) for group in (failing, passing))
        # This is the Ochiai coefficient.
        scores = {line: hits / math.sqrt(len(failing) * (hits + in_passing[line])) for line, hits in in_failing.items()}
        files = {file for file, _ in own}
        frames = [line for frame in stack or parsed(bug.stack) for line in in_files(frame, files)][:1]
        # Of lines that fit equally well, the later goes first, since a body follows the conditions that lead to it.
        order = [*frames, *sorted(scores.keys() - frames, key=lambda line: (-scores[line], line[0], -line[1]))]
        suspects = [Suspect(*line, round(scores.get(line, 1), 3)) for line in order[:MOST_SUSPECTS]]
        return suspects, confidence([scores[line] for line in order if line in scores], bool(frames), bool(passing))

    def _measure(self, probe: _core.Probe, cause: str | None) -> tuple[set[Line], list[Line]]:
        """The lines that a run reaches, and its stack if it crashes."""
        with tempfile.TemporaryDirectory(dir=self._folder) as name:
            folder, stack = Path(name), Path(name, "stack")
            variables = environment(folder)
            if cause in ("signal", "timeout") and self._handler:
                variables |= {"LD_PRELOAD": str(self._handler), "GANTLET_STACK": str(stack)}
                variables |= {"GANTLET_HANGS": "1"} if cause == "timeout" else {}
            probe.run(list(variables.items()))
            return reached(folder, probe.objects), frames_in(stack, probe.objects)

    @cached_property
    def _handler(self) -> Path | None:
        """Whoever built a program with coverage has a C compiler."""
        library, source = self._folder / "dying.so", Path(__file__).with_name("dying.c")
        return library if output_of("cc", "-shared", "-fPIC", "-o", library, source, "-ldl") is not None else None


def frames_in(stack: Path, objects: list[Path]) -> list[Line]:
    rows = [row.split(" ", 1) for row in stack.read_text().splitlines()] if objects and stack.exists() else []
    own = [(address, library or objects[0]) for address, library in rows if not library or Path(library) in objects]
    return parsed([(output_of("addr2line", "-e", file, address) or "").split(" (")[0] for address, file in own[:3]])


def parsed(places: list[str]) -> list[Line]:
    split = (place.strip().rpartition(":") for place in places)
    return [(file, int(line)) for file, _, line in split if line.isdecimal()]


def in_files(frame: Line, files: set[str]) -> list[Line]:
    """A trace may give only the end of a file's path."""
    name = os.path.normpath(frame[0])
    return [(file, frame[1]) for file in sorted(files) if file == name or file.endswith(f"/{name}")][:1]


def confidence(scores: list[float], has_stack: bool, has_passing: bool) -> str:
    best = max(scores)
    tied = sum(score > 0.9 * best for score in scores)
    if has_stack:
        return "high" if scores[0] == best and has_passing else "medium"
    if not has_passing or best < 0.5 or tied > 2 * MOST_SUSPECTS:
        return "low"
    return "high" if best == 1 and tied <= MOST_SUSPECTS // 2 else "medium"
