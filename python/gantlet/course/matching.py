"""Whose each submission is."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from hashlib import sha256
from pathlib import Path
from typing import TypeAlias

from .._util.text import first_few
from .archives import PACKED, is_archive
from .folders import BY_HAND, Unusable
from .roster import Team
from .spellings import in_moodle, is_near, is_rearranged, plain, slug
from .uploads import Upload

# The kind of name, such as "folder" or "canvas", and the name.
Key: TypeAlias = tuple[str, str]

# In the roster's `submission` column, these say that nothing was handed in.
NOTHING = ("none", "-")
CHOOSE = "name the right one in the roster's `submission` column, or write `none` there"


class Matching:
    """Matches whole names only, so `team1` never gets `team10`'s work. No submission is given to two teams."""

    def __init__(self, teams: list[Team], uploads: list[Upload], prefix: str) -> None:
        self._prefix = prefix
        self._claims: dict[str, dict[tuple[str, str], Upload]] = {team.name: {} for team in teams}
        self._claimants: dict[Path, set[str]] = defaultdict(set)
        self._entries = {str(one) for one in uploads if one.origin == "folder"}
        self._by_number = has_participants(teams, uploads)
        self._claim(teams, uploads, lambda key: key)
        # Match the remaining teams and submissions again, ignoring letter case and allowing slugs.
        self._claim([team for team in teams if not self._claims[team.name]], self._left(uploads), lowered)
        self._unclaimed = self._left(uploads)
        # A link stays in the download after the instructor has fetched the work.
        settled = {key for team in teams if team.submission for key in self._usual_keys(team)}
        listed = [one for one in self._unclaimed if has_work(one) or not settled & all_keys(one)]
        self.unclaimed = list(dict.fromkeys(map(str, listed)))
        self.is_empty = not self._claimants

    def of(self, team: Team) -> Upload:
        claimed = list(self._claims[team.name].values())
        if not claimed:
            raise self._absence(team)
        for one in claimed:
            if rivals := sorted({name for path in one.paths for name in self._claimants[path]} - {team.name}):
                raise Unusable(f"{one} could also be from {', '.join(rivals)}; {CHOOSE}", "ambiguous")
        if len(claimed) > 1 and not are_copies(claimed):
            raise Unusable(f"it could be any of {', '.join(map(str, claimed))}; {CHOOSE}", "ambiguous")
        if not claimed[0].parts:
            path, kind = claimed[0].non_files[0]
            raise Unusable(f"it is only {kind}, in {path.name}; fetch the work, {BY_HAND}", "incomplete")
        return claimed[0]

    def return_as(self, team: Team) -> tuple[str, ...]:
        """For a team whose submission is settled. Older Moodles have a copy, and a name, for each member."""
        return tuple(filter(None, (one.return_as for one in self._claims[team.name].values())))

    def _claim(self, teams: list[Team], uploads: list[Upload], spelt: Callable[[Key], Key]) -> None:
        wanted = defaultdict(list)
        for team in teams:
            for key in self._keys(team):
                wanted[spelt(key)].append(team)
        for entry in uploads:
            readings = [entry, *entry.other_readings]
            claims = [(team, one) for one in readings for key in keys_of(one) for team in wanted[spelt(key)]]
            # The roster's `submission` decides which reading of an entry's name is right.
            named = [one for team, one in claims if team.submission]
            for team, one in claims:
                if (not named or one in named) and team.name not in self._claimants[entry.paths[0]]:
                    self._claimants[entry.paths[0]].add(team.name)
                    self._add(team, one)

    def _add(self, team: Team, one: Upload) -> None:
        """A site gives each of a submission's files as an entry of its own."""
        whole = self._claims[team.name].setdefault((one.origin, str(one)), Upload(one.origin, one.name, one.id))
        whole.parts += one.parts
        whole.non_files += one.non_files
        whole.is_late |= one.is_late

    def _left(self, uploads: list[Upload]) -> list[Upload]:
        return [one for one in uploads if one.paths[0] not in self._claimants]

    def _keys(self, team: Team) -> set[Key]:
        if not team.submission:
            return self._usual_keys(team)
        if team.submission.casefold() in NOTHING:
            return set()
        # An entry's whole name comes first, so that `team1` and `team1.zip` can be told apart.
        names = [team.submission, self._prefix + team.submission]
        whole = {("entry", plain(name)) for name in names if name in self._entries}
        return whole or {("named", plain(names[0])), ("folder", plain(names[1]))}

    def _usual_keys(self, team: Team) -> set[Key]:
        title = team.title or team.name
        own = [team.name, title, *(team.logins if len(team.members) < 2 else [])]
        keys = {("folder", plain(self._prefix + name)) for name in own}
        keys |= {("slug", (self._prefix + slug(title)).casefold())} if slug(title) else set()
        keys |= {("canvas", number) for number in team.canvas_ids or team.members}
        if self._by_number and team.participants:
            return keys | {("participant", number) for number in team.participants}
        # Older Moodles write `Group-Full Name`.
        names = [title, *team.full_names, *(f"{title}-{name}" for name in team.full_names)]
        return keys | {("moodle", form) for name in names for form in in_moodle(name)}

    def _absence(self, team: Team) -> Unusable:
        said, usual = team.submission.casefold(), self._usual_keys(team)
        own = [one for one in self._unclaimed if usual & all_keys(one)]
        # People also write `-` for a blank, so it does not overrule work that is plainly the team's.
        if said == "none" or (said == "-" and not any(map(has_work, own))):
            return Unusable("the roster says that nothing was handed in", "missing")
        absent = f"the submissions hold no `{team.submission}`" if said else "no submission has its name"
        absent = "its `submission` is `-`" if said == "-" else absent
        near = list(dict.fromkeys(map(str, own or (one for one in self._unclaimed if self._may_be(one, team)))))
        if near:
            shown = first_few(near, 3, "or")
            return Unusable(f"{absent}, but it could be {shown}, which nobody claims; {CHOOSE}", "ambiguous")
        return Unusable(f"nothing was handed in{f': {absent}' if said else ''}", "missing")

    def _may_be(self, one: Upload, team: Team) -> bool:
        """Whether an unclaimed submission may be the team's: its name is close, or there is nothing to match by."""
        names = [team.title or team.name, *team.full_names, *team.logins, *team.members]
        if team.submission and is_near(self._bare(str(one)), [self._bare(team.submission)]):
            return True
        if one.origin == "folder":
            is_nameless = team.is_unlinked and not team.submission and os.path.isdir(one.paths[0])
            return is_nameless or is_near(self._bare(one.name), names)
        if one.origin == "moodle":
            if self._by_number and team.participants:
                return is_rearranged(one.name, names)
            return not team.full_names or is_near(one.name, names)
        ids = [number for number in team.canvas_ids or team.members if number.isdigit()]
        readings = [reading for reading in (one, *one.other_readings) if reading.origin == "canvas"]
        if not ids or any(is_rearranged(reading.name, names) for reading in readings):
            return True
        return not team.full_names and any(is_near(reading.id, ids) for reading in readings)

    def _bare(self, name: str) -> str:
        return name[len(self._prefix) :] if name.casefold().startswith(self._prefix.casefold()) else name


def keys_of(one: Upload) -> list[Key]:
    keys = [("named", plain(name)) for name in (one.id, str(one), one.name) if name]
    if one.origin == "canvas":
        return [*keys, ("canvas", one.id)]
    if one.origin == "moodle":
        return [*keys, ("participant", one.id), *(("moodle", form) for form in in_moodle(one.name))]
    return [*keys, ("entry", plain(str(one))), ("folder", plain(one.name))]


def all_keys(entry: Upload) -> set[Key]:
    return {key for one in (entry, *entry.other_readings) for key in keys_of(one)}


def lowered(key: Key) -> Key:
    return "folder" if key[0] == "slug" else key[0], key[1].casefold()


def has_participants(teams: list[Team], uploads: list[Upload]) -> bool:
    """Whether Moodle's participant numbers match the roster's. They differ for groups and for other assignments."""
    own = [one for one in uploads if one.origin == "moodle"]
    groups = {form for team in teams for form in in_moodle(team.title or team.name)}
    numbers = {number for team in teams for number in team.participants}
    return any(one.id in numbers for one in own) and not any(one.name in groups for one in own)


def has_work(one: Upload) -> bool:
    """Whether it holds files that can be graded as they are."""
    return any(is_archive(path) or not PACKED.search(name) for path, name in one.parts)


def are_copies(claimed: list[Upload]) -> bool:
    """Older Moodles give a group's files once for each member."""

    def content(upload: Upload) -> list[tuple[str, bytes]]:
        files = [(f"{name}/{file.relative_to(path)}", file) for path, name in upload.parts for file in walk(path)]
        return sorted((name, sha256(file.read_bytes()).digest()) for name, file in files)

    def walk(path: Path) -> Iterable[Path]:
        return [file for file in [path, *path.rglob("*")] if file.is_file() and not file.is_symlink()]

    is_moodle = all(one.origin == "moodle" for one in claimed)
    return is_moodle and all(content(one) == content(claimed[0]) for one in claimed[1:])
