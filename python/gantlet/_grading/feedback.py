"""What each team is told. All of it passes through here, so nothing that the policy hides can slip out."""

from __future__ import annotations

import os
import re
from functools import cached_property, lru_cache
from hashlib import sha256

from ..reporters._failure import explanation, stream
from ..reporters._text import count, safe
from .explain import arithmetic, capped, packages, text_of
from .figures import FULL_MARK, mark

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._core import Result
    from .scoring import Marks, Package, Scoring, Test

TITLE, WITHHELD = "Feedback for ", "Withheld"
MOST_EXPLAINED, MOST_NAMED = 50, 500
# Characters of one team's explained failures, and bytes and lines of a test's source.
ROOM, OF_SOURCE, SOURCE_LINES = 500_000, 8 << 10, 60


class Feedback:
    def __init__(self, scoring: Scoring) -> None:
        self.scoring = scoring
        self.source = lru_cache(4096)(source)

    @cached_property
    def aliases(self) -> dict[str, str]:
        """They are numbered in an order that only someone with all the tests can work out."""
        if not self.scoring.policy.anonymise:
            return {}
        secret = sha256(repr([(test.id, test.hash) for test in self.scoring.tests]).encode()).hexdigest()
        authors = [package.name for package in self.scoring.packages if not package.is_solutions]
        authors.sort(key=lambda name: sha256(f"{secret}{name}".encode()).digest())
        return {name: f"anon{number:0{len(str(len(authors)))}}" for number, name in enumerate(authors, 1)}

    def veiled(self, text: str, test: Test | Result, reader: str) -> str:
        """Text that comes from this test, as `reader` may see it."""
        author = test.package
        if author == reader or author not in self.aliases:
            return text
        spellings = "|".join(map(re.escape, dict.fromkeys([author, safe(author)])))
        pattern = rf"(?<![^\W_])(?:{spellings})(?![^\W_])"
        # Replacing each `1` or `x` would garble the test, and show just what the name is. It is hidden only in paths.
        if author.isdigit() or len(author) < 3:
            home = os.path.basename(test.path.removesuffix(f"/{test.id}"))
            pattern = rf"(?<={re.escape(home)}/)(?:{spellings})(?=/)"
        return re.sub(pattern, self.aliases[author], text, flags=re.I)

    def in_order(self, jobs: list[tuple[int, int, int]], reader: str) -> list[tuple[int, int, int]]:
        """By the names that the reader sees, since the order of the real ones would give them away."""
        tests = self.scoring.tests
        return sorted(jobs, key=lambda job: (self._name(tests[job[2]].package, reader), job[2], job[1]))

    def text(self, marks: Marks) -> str:
        scoring, team = self.scoring, marks.team
        excluded = [f"  {test.id}: {test.excluded}" for test in scoring.excluded if test.package == team]
        jobs, total = scoring.failures(marks.place, MOST_EXPLAINED + MOST_NAMED)
        withheld = scoring.failures(marks.place, 0, withheld=True)[1] - total
        explained, room = {}, ROOM
        for job in jobs[:MOST_EXPLAINED]:
            explained[job] = self._failure(job, team)
            if (room := room - sum(map(len, explained[job]))) < 0:
                break
        named = [f"  {self._title(job, team)}" for job in self.in_order(jobs[len(explained) :], team)]

        def name_of(package: Package) -> str:
            return self._name(package.name, team)

        return text_of(
            f"{TITLE}{team}: {mark(marks.mark)} out of {FULL_MARK}",
            *arithmetic(scoring, marks),
            ("Each package, as this team does on it", packages(scoring, marks, name_of)),
            ("This team's tests that count for nobody", capped(excluded[:MOST_NAMED], len(excluded))),
            (WITHHELD, [f"  {count(withheld, 'failure')} of tests that are not shown"] * bool(withheld)),
            *((f"Failed: {self._title(job, team)}", explained[job]) for job in self.in_order([*explained], team)),
            ("Also failed", capped(named, total, len(jobs))),
        )

    def _name(self, package: str, reader: str) -> str:
        return package if package == reader else self.aliases.get(package, package)

    def _title(self, job: tuple[int, int, int], reader: str) -> str:
        test, toolchains = self.scoring.tests[job[2]], self.scoring.toolchains
        name = self._name(test.package, reader) + self.veiled(test.id.removeprefix(test.package), test, reader)
        return name + f" ({toolchains[job[1]]})" * (len(toolchains) > 1)

    def _failure(self, job: tuple[int, int, int], reader: str) -> list[str]:
        result = self.scoring.result(job)
        lines = [f"{result.marker}: {result.reason}"]
        lines += stream("test", *self.source(result.path), False, most=SOURCE_LINES)
        text = "\n".join(lines + explanation(result))
        return [f"  {line}" for line in self.veiled(text, result, reader).split("\n")]


def source(path: str) -> tuple[bytes, int]:
    """The start of a test as it is now, and its size. The run may have been made on another machine."""
    try:
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.read(OF_SOURCE), os.path.getsize(path)
    except OSError:
        pass
    note = b"[the test's file cannot be read here]"
    return note, len(note)
