"""Late work that changes no result costs nothing: finding the earliest commit that does as the latest does.

No file's name shows whether it matters, so commits are built and run on every test of the class.
"""

from __future__ import annotations

from dataclasses import dataclass

from .._project import load
from ._digests import digest_of
from ._folders import Unusable, remove
from ._git import Doubt
from ._layout import TRIALS, Places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Generator
    from pathlib import Path

    from ._builds import Builder
    from ._history import Version
    from ._intake import Intake
    from ._layout import Layout

# A commit's verdicts are a letter for each test. With no program there are none.
PASSED, FAILED, UNKNOWN = "P", "F", "?"
LETTERS = {"pass": PASSED, "error": UNKNOWN, "cancelled": UNKNOWN}


def earliest(in_time: list[Version], late: list[Version]) -> Generator[Version, bool, Version]:
    """Yields each version to try, and is told whether it does as the last of `late` does."""
    tree = late[-1].commit.tree
    for version in in_time:
        if version.commit.tree == tree or (yield version):
            return version
    low, high = 0, next(number for number, version in enumerate(late) if version.commit.tree == tree)
    while low < high:
        middle = (low + high) // 2
        if (yield late[middle]):
            high = middle
        else:
            low = middle + 1
    return late[high]


@dataclass(frozen=True)
class Copy:
    """One commit's files, ready to be built."""

    team: str
    commit: str
    places: Places
    files: str
    tests: str

    @property
    def checkout(self) -> Path:
        return self.places.checkout(self.team)

    @property
    def name(self) -> str:
        return f"{self.team}@{self.commit}"


class Search:
    """One team's."""

    def __init__(self, intake: Intake, layout: Layout, recalled: dict[str, str]) -> None:
        self.intake, self._layout, self._recalled = intake, layout, recalled
        self._steps = earliest(intake.in_time, intake.late)
        self._latest: Copy | None = None
        self.verdicts: dict[str, str | None] = {}
        """By the digest of a copy's files. None if the machine failed during its build."""
        self.asked: tuple[Copy, Copy] | None = None
        """The copy to compare, and the latest. None once the search has ended."""

    def advance(self) -> None:
        """Goes on until it needs verdicts that it lacks."""
        with self.intake.attempting():
            try:
                version = self._steps.send(self._compare()) if self.asked else next(self._steps)
                while (is_same := self._ask(version)) is not None:
                    version = self._steps.send(is_same)
            except StopIteration as end:
                self.asked = None
                self.intake.take_instead(end.value.settled())

    def lacking(self) -> list[Copy]:
        return [copy for copy in self.asked or () if copy.files not in self.verdicts]

    def lasting(self) -> dict[str, str]:
        """What can be trusted next time. If the latest passes nothing, the machine may lack something."""
        if not self._latest or PASSED not in (self.verdicts.get(self._latest.files) or ""):
            return {}
        return {files: letters for files, letters in self.verdicts.items() if letters and UNKNOWN not in letters}

    def _ask(self, version: Version) -> bool | None:
        """Whether it does as the latest does, if that can be told without a build."""
        latest = self._latest = self._latest or self._lay_out(self.intake.late[-1])[0]
        try:
            copy, absent = self._lay_out(version)
        except Unusable as error:
            if error.status != "unreadable":
                raise
            return False
        if absent:
            raise absent[0]
        if copy.tests != latest.tests or copy.files == latest.files:
            remove(copy.checkout)
            return copy.tests == latest.tests
        self.asked = copy, latest
        self.verdicts |= {one.files: self._recalled[one.files] for one in self.asked if one.files in self._recalled}
        return None if self.lacking() else self._compare()

    def _compare(self) -> bool:
        assert self.asked
        (copy, latest), self.asked = self.asked, None
        remove(copy.checkout)
        own, other = self.verdicts[copy.files], self.verdicts[latest.files]
        if own is not None and other is not None:
            # A build that fails must be seen to, even where the earlier program passes nothing either.
            if len(own) != len(other) or {PASSED, FAILED} in map(set, zip(own, other, strict=True)):
                return False
            if UNKNOWN not in own + other:
                return True
        reason = f"an error of the grader's hides whether the late work since {copy.commit[:8]} changes any result"
        raise Doubt(reason, "error", "prepare the class again")

    def _lay_out(self, version: Version) -> tuple[Copy, list[Doubt]]:
        team, places = self.intake.team, Places(self._layout.draft.root / "trials" / version.commit.id)
        absent = self.intake.lay_out_commit(version.commit, places)
        files, tests = digest_of(places.checkout(team)), digest_of(places.package(team))
        return Copy(team, version.commit.id, places, files, tests), absent


def spare_late_work(
    intakes: list[Intake], again: Collection[str], builder: Builder, ingredients: str, layout: Layout
) -> None:
    """Moves each of these teams back to its earliest such commit. All teams' builds and runs share each round."""

    def recalled(team: str) -> dict[str, str]:
        earlier = {} if team in again else layout.recall(TRIALS, team)
        return dict(earlier.get("verdicts", {})) if earlier.get("from") == ingredients else {}

    searches = [Search(intake, layout, recalled(intake.team)) for intake in intakes]
    while searches:
        for search in searches:
            search.advance()
        verdicts = tried([copy for search in searches for copy in search.lacking()], builder, layout)
        for search in searches:
            search.verdicts |= {copy.files: verdicts[copy.name] for copy in search.lacking()}
            layout.record(TRIALS, search.intake.team, {"from": ingredients, "verdicts": search.lasting()})
        searches = [search for search in searches if search.asked]


def tried(copies: list[Copy], builder: Builder, layout: Layout) -> dict[str, str | None]:
    """Each copy's verdicts, by its name."""
    built = builder.build([(copy.checkout, copy.places.log(copy.team)) for copy in copies])
    statuses = {copy.name: status for copy, (status, _) in zip(copies, built, strict=True)}
    letters: dict[str, list[str]] = {name: [] for name, status in statuses.items() if status != "error"}
    if ready := {copy.name: copy.checkout for copy in copies if statuses[copy.name] == "ready"}:
        project = load(layout.config(layout.draft.root, builder.recipe, ready), root=layout.draft.root)
        plan = project._plan(
            None, {"executables": [*ready], "jobs": builder.jobs, "sandbox": builder.mode}, "tournament"
        )
        results = project._start(plan, (), builder.progress).wait().results
        for result in sorted(results, key=lambda result: (result.id, result.toolchain or "")):
            letters[str(result.executable)].append(LETTERS.get(result.status, FAILED))
    return {name: "".join(letters[name]) if name in letters else None for name in statuses}
