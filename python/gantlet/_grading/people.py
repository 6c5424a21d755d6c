"""Finding a team by any id that one of its members goes by."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping

from ..course.sheet import unpadded
from ..course.spellings import as_seen, unaccented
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


def names_of(team: str, submissions: Mapping[str, Submission]) -> list[str]:
    """Each member's name once, though the roster's `Last, First` is also kept the other way round."""
    names = submissions[team].names if team in submissions else ()
    turned = {" ".join(reversed(name.split(", "))) for name in names if ", " in name}
    return [name for name in names if name not in turned]


def listed_names(team: str, names: Iterable[str]) -> str:
    """Those that the team's own name does not say already."""
    others = [name for name in names if name != team]
    return ("; " if any("," in name for name in others) else ", ").join(others)


def teams_called(typed: str, teams: Iterable[str], submissions: Mapping[str, Submission]) -> list[str]:
    """The teams that have this id, login or name. A name may be typed without its accents."""

    def aliases(team: str) -> list[str]:
        names = submissions[team].names if team in submissions else ()
        return [team, *ids_of(team, submissions), *names, *map(unaccented, names)]

    return People({team: aliases(team) for team in teams}).teams_of(as_seen(typed))


def ids_of(team: str, submissions: Mapping[str, Submission]) -> list[str]:
    others = submissions[team].other_ids if team in submissions else ()
    return list(dict.fromkeys([*members_of(team, submissions), *others]))
