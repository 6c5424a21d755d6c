"""Finding the earliest commit that does as well as the team's last, so that useless late work has no penalty."""

from __future__ import annotations

from collections.abc import Callable, Collection, Generator

from .._core import Policy
from .builds import Builder
from .comparisons import Comparer, Comparison, Copy
from .digests import digest
from .history import Version
from .intake import Intake
from .layout import TRIALS, Layout

# A search yields an earlier version and a later one, and is sent how the later compares with the earlier.
Steps = Generator[tuple[Version, Version], Comparison, Version | None]


def to_grade(in_time: list[Version], late: list[Version], passes_nothing: Callable[[Version], bool]) -> Steps:
    """Finds the version to grade. Final commits that only break what worked are skipped."""
    for end in range(len(late), 0, -1):
        if found := (yield from earliest(in_time, late[:end])):
            # Two commits that both pass nothing may have a better one between them.
            for version in late[: end - 1] if passes_nothing(late[end - 1]) else ():
                if (yield version, late[end - 1]) is Comparison.WORSE:
                    break
            else:
                return found
    return in_time[0]


def earliest(in_time: list[Version], late: list[Version]) -> Steps:
    """The first version that does as well as the last. None if an earlier one does better."""
    last = late[-1]
    for version in in_time:
        if (comparison := (yield version, last)) is not Comparison.BETTER:
            return version if comparison is Comparison.SAME else None
    low, high = 0, next(number for number, version in enumerate(late) if version.commit.tree == last.commit.tree)
    while low < high:
        middle = (low + high) // 2
        if (comparison := (yield late[middle], last)) is Comparison.WORSE:
            return None
        low, high = (low, middle) if comparison is Comparison.SAME else (middle + 1, high)
    return late[high]


class Search:
    """One team's search for the commit to grade."""

    def __init__(self, intake: Intake, comparer: Comparer, recalled: dict[str, str]) -> None:
        self.intake, self._comparer, self._recalled = intake, comparer, recalled
        self._steps = to_grade(intake.in_time, intake.late, self._passes_nothing)
        self._copies: dict[str, Copy] = {}
        self._has_lost = False
        self.lasting: dict[str, str] = {}
        """The comparisons that can be trusted next time, by the digest of the two copies' files."""
        self.asked: tuple[Copy, ...] = ()
        """The copies that it waits to have tried. Empty once the search has ended."""

    def advance(self) -> None:
        """Continues the search until it needs a copy to be built and run."""
        asked, self.asked = self.asked, ()
        with self.intake.attempting():
            try:
                versions = self._steps.send(self._compare(*asked)) if asked else next(self._steps)
                while (comparison := self._ask(*versions)) is not None:
                    versions = self._steps.send(comparison)
            except StopIteration as end:
                self.intake.take_instead(end.value.settled(), self._effect())

    def _effect(self) -> str:
        last = self._copies.get(self.intake.late[-1].commit.tree)
        if not self._has_lost:
            return "changes no result"
        return "gives no program" if last and last.status not in (None, "ready") else "only fails more tests"

    def _passes_nothing(self, version: Version) -> bool:
        copy = self._copies.get(version.commit.tree)
        return bool(copy and copy.status and not copy.passes)

    def _ask(self, earlier: Version, later: Version) -> Comparison | None:
        """Compares two versions, or returns None if that needs a build first."""
        if earlier.commit.tree == later.commit.tree:
            return Comparison.SAME
        for version in earlier, later:
            if version.commit.tree not in self._copies:
                self._copies[version.commit.tree] = self._comparer.lay_out(self.intake, version.commit)
        pair = self._copies[earlier.commit.tree], self._copies[later.commit.tree]
        if pair[0].files == pair[1].files:
            return Comparison.SAME
        if self._recalled.get(key_of(*pair)) in Comparison.__members__ or all(copy.status for copy in pair):
            return self._compare(*pair)
        self.asked = pair
        return None

    def _compare(self, earlier: Copy, later: Copy) -> Comparison:
        key = key_of(earlier, later)
        recalled = Comparison.__members__.get(self._recalled.get(key, ""))
        comparison = recalled or self._comparer.compare(earlier, later)
        # Where a build fails, or the later program passes nothing, the machine may lack something.
        if recalled or (earlier.status == "ready" and later.passes):
            self.lasting[key] = comparison.name
        self._has_lost |= comparison is Comparison.WORSE
        return comparison


def key_of(earlier: Copy, later: Copy) -> str:
    return digest([earlier.files, later.files])


def choose_late_commits(
    intakes: list[Intake], again: Collection[str], builder: Builder, policy: Policy, ingredients: str, layout: Layout
) -> None:
    """Moves each of these teams back to the commit to grade. All teams' builds and runs share each round."""
    ingredients = digest([ingredients, policy.excluded, policy.weighs_teams_tests])
    comparer = Comparer(builder, policy, layout)

    def recalled(team: str) -> dict[str, str]:
        earlier = {} if team in again else layout.recall(TRIALS, team)
        return dict(earlier.get("standings", {})) if earlier.get("from") == ingredients else {}

    searches = [Search(intake, comparer, recalled(intake.team)) for intake in intakes]
    while searches:
        for search in searches:
            search.advance()
            layout.record(TRIALS, search.intake.team, {"from": ingredients, "standings": search.lasting})
        searches = [search for search in searches if search.asked]
        comparer.try_out([copy for search in searches for copy in search.asked if not copy.status])
