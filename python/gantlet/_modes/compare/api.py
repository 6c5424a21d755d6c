"""What changed between two runs."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from ..._api.run import Run, open_run
from ..._core import Result
from ..._util.errors import problem
from ..._util.files import StrPath
from ..._util.text import count, safe
from ..._views.failure import full_name

# A test is slower if it takes this many times as long, and this much longer.
SLOWER_BY, LEAST_MS = 1.5, 100
# Time that the CPU did not spend may only show a busy machine, so it must grow more.
WAITS_BY, LEAST_WAIT_MS = 2, 250
# Fewer tests than this say nothing of the machine's speed.
ENOUGH_FOR_PACE = 5
# The one result that stands for a target whose cases could not be had.
OF_A_TARGET = ("build", "listing")
KINDS = {"broke": "Broke", "fixed": "Fixed", "flaky": "Now flaky", "new": "New", "gone": "Gone", "slower": "Slower"}
NOT_IN_OLD, NOT_IN_NEW = "the old run is partial", "the new run is partial"

Key = tuple[str | None, str | None, str]


@dataclass(frozen=True)
class Difference:
    """One test in one bundle, or a suite's fatal error."""

    id: str
    bundle: str | None
    """None for a fatal error."""
    old: str | None
    """Its marker in the old run, or None if it is not there."""
    new: str | None
    detail: str
    """Why it fails, or its two times."""
    _title: str

    def __str__(self) -> str:
        markers = " -> ".join(dict.fromkeys(filter(None, [self.old, self.new])))
        return safe(f"[{markers}] {self._title}{': ' if self.detail else ''}{self.detail}")


@dataclass(frozen=True)
class Comparison:
    """The tests whose results differ between two runs, by kind. `str` gives what `gantlet compare` prints."""

    broke: tuple[Difference, ...]
    fixed: tuple[Difference, ...]
    flaky: tuple[Difference, ...]
    new: tuple[Difference, ...]
    gone: tuple[Difference, ...]
    slower: tuple[Difference, ...]
    compared: int
    """How many tests have a verdict in both runs."""
    notes: tuple[str, ...]
    """What could not be compared, and why."""
    is_cut_short: bool
    """The new run was stopped early, so more may have broken."""

    @property
    def ok(self) -> bool:
        """Whether the new run ended, and nothing broke."""
        return not self.broke and not self.is_cut_short

    def __str__(self) -> str:
        found = {kind: changes for kind in KINDS if (changes := getattr(self, kind))}
        parts = ["\n  ".join([f"{KINDS[kind]}:", *map(str, changes)]) for kind, changes in found.items()]
        parts += ["\n".join(f"note: {safe(note)}" for note in self.notes)] if self.notes else []
        totals = ", ".join(f"{len(changes)} {kind}" for kind, changes in found.items()) or "No change"
        return "\n\n".join([*parts, f"{totals}, with {count(self.compared, 'test')} in both runs"])


class Seen(NamedTuple):
    """The little that is kept of a result, so that vast runs fit in memory."""

    id: str
    bundle: str
    title: str
    marker: str
    works: bool | None
    """None if it did not run. Being known to fail makes no test work."""
    reason: str
    is_target: bool
    wall_ms: float
    cpu_ms: float | None


def seen(result: Result) -> Seen:
    works = result.cause == "unexpected-pass" or (result.status == "pass" and result.cause != "expected-failure")
    cpu = [step.cpu_ms for step in result.steps if step.cpu_ms is not None]
    return Seen(
        result.id,
        result.bundle,
        full_name(result),
        result.marker,
        None if result.status in ("skip", "cancelled") else works,
        result.reason,
        result.cause in OF_A_TARGET,
        result.duration_ms,
        sum(cpu) if cpu else None,
    )


class Side:
    """One of the two runs, under names that hold in any checkout."""

    def __init__(self, given: Run | StrPath) -> None:
        if not isinstance(given, Run):
            given = open_run(given)
        self.run, header = given, json.loads(given._record.header)
        self.selection = header.get("selection", []), (header.get("provenance") or {}).get("shard")
        self.is_cut_short = given.interrupted or given.stats.cancelled > 0 or given.duration_ms is None
        self._packages = {os.path.basename(os.path.dirname(given.config or ""))}
        self.tests: dict[Key, Seen] = {}
        for result in given._each_result():
            self._packages.update([result.package] if result.toolchain is None else [])
            self.tests[result.executable, result.toolchain, self.plain(result.id)] = seen(result)
        self.fatals = {self.plain(fatal.suite): fatal for fatal in given.fatals}
        self.executables = {executable for executable, _, _ in self.tests if executable}

    def plain(self, name: str) -> str:
        """An id may start with the name of the config's folder."""
        package, colon, rest = name.partition(":")
        return rest if colon and package in self._packages else name

    def may_lack_tests(self, other: Side) -> bool:
        """Whether a test that only the other run has may exist here too."""
        words, shard = self.selection
        is_alike = self.selection == other.selection and not shard and "--failed" not in words
        return self.is_cut_short or (self.run._record.is_partial and not is_alike)

    def unlisted(self) -> tuple[str, ...]:
        """The starts of the ids that a failed build or a crash may have kept out of the run."""
        targets = (name for (_, _, name), test in self.tests.items() if test.is_target)
        return tuple(f"{name}/" for name in (*targets, *self.fatals))


def difference(old: Seen | None, new: Seen | None, detail: str = "") -> Difference:
    test = new or old
    assert test
    return Difference(
        test.id, test.bundle, old.marker if old else None, new.marker if new else None, detail, test.title
    )


def compare(old: Run | StrPath, new: Run | StrPath) -> Comparison:
    """Compares two runs, each given as a `Run`, a run file or an `out` folder.

    Raises `ConfigError` if one cannot be read, or if they have no test in common.
    """
    before, after = Side(old), Side(new)
    if len(before.executables) == len(after.executables) == 1:
        # One build is compared with the other, whatever they are called.
        (name,) = after.executables
        before.tests = {(key[0] and name, key[1], key[2]): test for key, test in before.tests.items()}
    found: dict[str, list[Difference]] = {kind: [] for kind in KINDS}
    unknown = {NOT_IN_OLD: 0, NOT_IN_NEW: 0}
    for kind, change in (*verdict_changes(before, after), *fatal_changes(before, after)):
        if kind in unknown:
            unknown[kind] += 1
        else:
            found[kind].append(change)
    pairs = [(before.tests[key], test) for key, test in after.tests.items() if key in before.tests]
    if not (pairs or found["broke"] or found["fixed"] or after.is_cut_short):
        fix = "give two runs of one suite, with the same names for executables and toolchains"
        raise problem("no-match", "the two runs have no test in common", fix)
    notes = [
        f"{count(amount, 'test')} could not be compared, because {why}" for why, amount in unknown.items() if amount
    ]
    notes += ["the new run was stopped early, so more may have broken"] * after.is_cut_short
    if before.run._record.mode == after.run._record.mode:
        timed = [(first, second) for first, second in pairs if first.works and second.works and first.wall_ms > 0]
        pace = median(b.wall_ms / a.wall_ms for a, b in timed) if len(timed) >= ENOUGH_FOR_PACE else 1
        found["slower"] = [difference(a, b, times(a, b)) for a, b in timed if is_slower(a, b, max(pace, 1))]
        if pace >= SLOWER_BY and median(b.wall_ms - a.wall_ms for a, b in timed) >= LEAST_MS / 10:
            notes.append(f"most tests take {pace:.1f} times as long, so only those that slowed more are listed")
    else:
        notes.append("the runs were made in different modes, so their times are not compared")
    return Comparison(
        **{kind: tuple(changes) for kind, changes in found.items()},
        compared=sum(first.works is not None and second.works is not None for first, second in pairs),
        notes=tuple(notes),
        is_cut_short=after.is_cut_short,
    )


def verdict_changes(before: Side, after: Side) -> Iterator[tuple[str, Difference]]:
    """Each change with its kind. For a test that one run did not get to, the kind says so."""
    old_gaps, new_gaps = before.unlisted(), after.unlisted()
    old_is_partial, new_is_partial = before.may_lack_tests(after), after.may_lack_tests(before)
    old_targets = {name.partition("/")[0] for _, _, name in before.tests}
    new_targets = {name.partition("/")[0] for _, _, name in after.tests}
    for key in after.tests | before.tests:
        old, new, name = before.tests.get(key), after.tests.get(key), key[2]
        was, now = old.works if old else None, new.works if new else None
        change = difference(old, new, new.reason if new and (not now or new.marker == "FLAKY") else "")
        if was is not None and now is not None:
            if was != now:
                yield "fixed" if now else "broke", change
            elif change.new == "FLAKY" != change.old:
                yield "flaky", change
        elif new and new.is_target and not old and name in old_targets:
            yield "broke", change
        elif old and old.is_target and not new and name in new_targets:
            yield "fixed", change
        elif now is not None:
            is_unknown = change.old == "CANCELLED" or (not old and (old_is_partial or name.startswith(old_gaps)))
            yield NOT_IN_OLD if is_unknown else "new", change
        elif was is not None:
            is_unknown = change.new == "CANCELLED" or (not new and (new_is_partial or name.startswith(new_gaps)))
            yield NOT_IN_NEW if is_unknown else "gone", change


def fatal_changes(before: Side, after: Side) -> Iterator[tuple[str, Difference]]:
    for name, fatal in after.fatals.items():
        if name not in before.fatals:
            yield "broke", Difference(fatal.suite, None, None, "FATAL", fatal.error.partition("\n")[0], fatal.suite)
    ran = {name for (_, _, name), test in after.tests.items() if test.works is not None}
    for name, fatal in before.fatals.items():
        if name not in after.fatals and any(one.startswith(f"{name}/") for one in ran):
            yield "fixed", Difference(fatal.suite, None, "FATAL", None, "", fatal.suite)


def is_slower(old: Seen, new: Seen, pace: float) -> bool:
    """`pace` is how much longer most tests took, which is the machine's doing or is told once for them all."""

    def grew(first: float | None, second: float | None, factor: float, least: float) -> bool:
        return first is not None and second is not None and second >= max(factor * pace * first, pace * first + least)

    is_busier = grew(old.cpu_ms, new.cpu_ms, SLOWER_BY, LEAST_MS) and grew(
        old.wall_ms, new.wall_ms, SLOWER_BY, LEAST_MS
    )
    return is_busier or grew(old.wall_ms, new.wall_ms, WAITS_BY, LEAST_WAIT_MS)


def times(old: Seen, new: Seen) -> str:
    return f"from {old.wall_ms / 1000:.3f} s to {new.wall_ms / 1000:.3f} s"
