"""Which commit a team had at a given time, as far as a clone can tell."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from .git import Commit, Repository, Unsettled

# The subjects that git and the hosting sites give to merges.
MERGE = re.compile(
    r"Merge (?:(?:remote-tracking )?branch '(?P<source>[^']+)'(?: of (?P<url>.+?))?|(?P<address>\S*[/:]\S+))"
    r"(?: into '?(?P<target>[^'\s]+)'?)?"
)
REQUEST = re.compile(r"Merge pull request #\d+|Merged PR \d+|Merged in .*\(pull request #\d+\)")
# A clock that is set to the wrong time zone is off by less than this.
MOST_SKEW = 24 * 3600
UNSHALLOW = "run `git fetch --unshallow` in the clone"


@dataclass(frozen=True)
class Version:
    commit: Commit
    unsettled: Unsettled | None = None
    """Why it cannot be graded until the instructor decides."""

    def settled(self) -> Commit:
        if self.unsettled:
            raise self.unsettled
        return self.commit


class History:
    def __init__(self, repository: Repository, branch: str | None) -> None:
        """The default `branch` is the one that is checked out."""
        self._remote, self._url = repository.remote, repository.url
        self._local, self._fetched = repository.branches()
        self._branches = sorted({*self._local, *self._fetched})
        head, detached = repository.head()
        self._commits = repository.commits([*self._local.values(), *self._fetched.values(), *filter(None, [detached])])
        if branch and self._commits and branch not in self._branches:
            others = f", only {listing(self._branches)}" if self._branches else ""
            raise Unsettled(f"its clone has no branch `{branch}`{others}", "ambiguous", "fetch that branch")
        self._branch = branch or (head if head in self._branches else self._usual(repository.default(), detached))
        tip = self._newest(self._branch) if self._branch in self._branches else detached
        self.tip = self._commits[tip] if tip else None

    def by(self, time: float, deadline: float | None = None) -> list[Version]:
        """What the branch had by then: nothing, one commit, or each that it may have been.

        With a deadline, the commits' dates are the only evidence of the time, so they are checked.
        """
        found = self._tips_by(time)
        if len(found) > 1:
            merge = found[1][1]
            which = " or ".join(commit.short for commit, _ in found[:5])
            reason = f"the later merge {merge.short} hides whether the work that was handed in is {which}"
            return [Version(commit, Unsettled(reason, "ambiguous")) for commit, _ in found]
        return [self._dated(commit, deadline) for commit, _ in found]

    def late_line(self, last: Commit, deadline: float) -> list[Version]:
        """What the branch had after the deadline, oldest first, and ending with `last`."""
        line = []
        while last.time > deadline:
            line.append(last)
            if not last.parents:
                break
            last = self._commits[last.parents[self._side(last)[0] or 0]]
        return [self._dated(commit, deadline) for commit in reversed(line)]

    def first_time(self) -> int:
        return min(self._commits[one].time for one in self._ancestry(self.tip))

    def count_after(self, commit: Commit) -> int:
        return len(self._ancestry(self.tip) - self._ancestry(commit))

    def elsewhere(self, graded: Commit | None, time: float) -> tuple[str, bool]:
        """The branch with the most work by then that was never merged, and whether it has most of the team's."""
        merged = self._ancestry(self.tip)
        trees, amounts = {self._commits[one].tree for one in merged}, {"": 0}
        for name, tip in [*self._local.items(), *self._fetched.items()]:
            own = [self._commits[one] for one in self._ancestry(self._commits[tip], merged)]
            own = [commit for commit in own if commit.time <= time and not commit.is_by_bot]
            followed = {parent for commit in own for parent in commit.parents}
            # A branch that was squashed into this one is merged too.
            if name != "gh-pages" and any(one.id not in followed and one.tree not in trees for one in own):
                amounts[name] = max(len(own), amounts.get(name, 0))
        most = max(sorted(amounts), key=amounts.__getitem__)
        # The first commit is usually the starter code.
        here = [self._commits[one] for one in self._ancestry(graded)]
        return most, amounts[most] > sum(bool(one.parents or one.is_cut) and not one.is_by_bot for one in here)

    def _usual(self, default: str, detached: str) -> str:
        """The branch that was checked out before HEAD was moved back to a deadline."""

        def holds_head(name: str) -> bool:
            tips = filter(None, [self._local.get(name), self._fetched.get(name)])
            return not detached or any(detached in self._ancestry(self._commits[tip]) for tip in tips)

        names = [name for name in (default, "main", "master") if name in self._branches]
        return next(filter(holds_head, [*names, *self._local, *self._fetched]), "")

    def _newest(self, branch: str) -> str:
        """Work that was fetched counts, though it was not merged."""
        tips = [self._commits[tips[branch]] for tips in (self._local, self._fetched) if branch in tips]
        for tip in tips:
            if {other.id for other in tips} <= self._ancestry(tip):
                return tip.id
        both = f"`{branch}` ({tips[0].short}) and `{self._remote}/{branch}` ({tips[1].short})"
        if any(commit.is_cut for commit in self._commits.values()):
            raise Unsettled(f"its clone is too shallow to show how {both} are related", "incomplete", UNSHALLOW)
        raise Unsettled(f"in its clone, {both} have diverged", "incomplete", "clone it again")

    def _tips_by(self, time: float) -> list[tuple[Commit, Commit]]:
        """The commits that the branch may have had, the likeliest first, each with the merge that led to it."""
        found: list[tuple[Commit, Commit, bool]] = []
        pending, seen = deque([(self.tip, self.tip, True)] if self.tip else []), set()
        while pending:
            commit, merge, may_be_pushed = pending.popleft()
            if commit.id in seen:
                continue
            seen.add(commit.id)
            if commit.time <= time:
                found.append((commit, merge, may_be_pushed))
                continue
            if commit.is_cut:
                raise Unsettled(
                    "its clone is shallow, and does not reach back to the deadline", "incomplete", UNSHALLOW
                )
            side, is_pull = self._side(commit)
            for number, parent in enumerate(self._commits[one] for one in commit.parents):
                if number == (side or 0):
                    pending.appendleft((parent, merge, may_be_pushed))
                elif side is None or is_pull:
                    pending.append((parent, commit, may_be_pushed and not is_pull))
        if not found:
            return []
        first = found[0][0]
        earlier, tips = self._ancestry(first), {first.tree: found[0][:2]}
        for commit, merge, may_be_pushed in found[1:]:
            # Unpushed work is a candidate only if it is newer, since other teams go by their dates.
            if commit.id not in earlier and (may_be_pushed or commit.time > first.time):
                tips.setdefault(commit.tree, (commit, merge))
        return list(tips.values())

    def _side(self, commit: Commit) -> tuple[int | None, bool]:
        """Which parent the shared branch was at, if that can be told, and whether this is the merge of a `git pull`."""
        if len(commit.parents) < 2 or REQUEST.match(commit.subject):
            return 0, False
        said = MERGE.fullmatch(commit.subject)
        if not said:
            others = {
                tip for tips in (self._local, self._fetched) for name, tip in tips.items() if name != self._branch
            }
            return 0 if others.issuperset(commit.parents[1:]) else None, False
        url, source = said["url"] or said["address"], said["source"] or self._branch
        is_into_this = said["target"] in (None, self._branch)
        if source.removeprefix("refs/remotes/").removeprefix("origin/") == self._branch:
            # The same branch of another repository may be the course's starter code.
            return (1, is_into_this) if not url or are_one_place(url, self._url) else (None, False)
        # A teammate may have called this branch, or the remote, by another name.
        may_be_pull = url or source.rpartition("/")[2] in (self._branch, "HEAD") or self._branch not in self._branches
        return 0 if is_into_this and not may_be_pull else None, False

    def _dated(self, commit: Commit, deadline: float | None) -> Version:
        if deadline is None:
            return Version(commit)
        last = max((self._commits[one] for one in sorted(self._ancestry(commit))), key=lambda one: one.last_time)
        if last.last_time <= commit.time or last.last_time <= min(deadline, commit.time + MOST_SKEW):
            return Version(commit)
        if last is commit:
            reason = f"its commit {commit.short} has an author date that is after its committer date"
        else:
            reason = f"its commit {commit.short} is dated before {last.short}, which it follows"
        return Version(commit, Unsettled(reason, "undated"))

    def _ancestry(self, commit: Commit | None, known: Collection[str] = ()) -> set[str]:
        """The ids of the commit and its ancestors, apart from `known`."""
        found, pending = set(), [commit.id] if commit else []
        while pending:
            if (one := pending.pop()) not in found and one not in known:
                found.add(one)
                pending += self._commits[one].parents
        return found


def are_one_place(a: str, b: str) -> bool:
    """A repository's addresses differ by protocol, but end with the same owner and name."""

    def names(url: str) -> list[str]:
        parts = re.split(r"[/:\\]", url.casefold().rstrip("/").removesuffix(".git"))
        return [part for part in parts if part not in ("", ".", "..")][:-3:-1]

    pairs = list(zip(names(a), names(b), strict=False))
    return bool(pairs) and all(one == other for one, other in pairs)


def listing(names: Iterable[str]) -> str:
    return ", ".join(f"`{name[:60]}`" for name in list(names)[:5])
