"""Finding a team by any id that one of its members goes by."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping

from ..course.sheet import unpadded
from ..course.submissions import Submission


class People:
    def __init__(self, ids: Mapping[str, Iterable[str]]) -> None:
        """`ids` has each team's."""
        self._exact: dict[str, set[str]] = defaultdict(set)
        self._loose: dict[str, set[str]] = defaultdict(set)
        for team, own in ids.items():
            for one in own:
                self._exact[one].add(team)
                self._loose[unpadded(one)].add(team)

    def teams_of(self, typed: str) -> list[str]:
        """Letter case and leading zeros count only where they tell two teams apart."""
        return sorted(self._exact.get(typed) or self._loose.get(unpadded(typed), set()))


def members_of(team: str, submissions: Mapping[str, Submission]) -> list[str]:
    """A team whose members are not known stands for one student."""
    return [*(submissions[team].members if team in submissions else ())] or [team]


def ids_of(team: str, submissions: Mapping[str, Submission]) -> list[str]:
    others = submissions[team].other_ids if team in submissions else ()
    return list(dict.fromkeys([*members_of(team, submissions), *others]))
