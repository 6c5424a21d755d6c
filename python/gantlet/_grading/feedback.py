"""What each team is told. All of it passes through here, so nothing that the policy hides can slip out."""

from __future__ import annotations

import os
import re
from functools import cached_property
from hashlib import sha256

from ..course._layout import for_team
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
# Characters of one team's explained failures, and lines of a test's source.
ROOM, SOURCE_LINES = 500_000, 60
SCRATCH = re.compile(r"/(?:[^\s/'\"]+/)*?gantlet-[0-9a-f]{16}/job/(?:\.test/)?")
# Where a name can start or end: not between two letters or two digits, except as in `AliceSmith`.
EDGE = r"(?:(?<=[a-z])(?=[A-Z])|(?!(?<=[^\W\d_])[^\W\d_]|(?<=\d)\d))"


def is_telling(name: str) -> bool:
    """Whether a word that matches it is likely to be that name."""
    return len(name) >= (5 if name.isdigit() else 3)


class Feedback:
    def __init__(self, scoring: Scoring) -> None:
        self.scoring = scoring
        self._patterns: dict[tuple[str, bool], re.Pattern[str]] = {}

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
        # Replacing each `1` or `x` would garble the test, and show just what the name is. It is hidden only in paths.
        home = os.path.basename(test.path.removesuffix(f"/{test.id}"))
        text = re.sub(rf"(?<={re.escape(home)}/){re.escape(safe(author))}(?=/)", self.aliases[author], text)
        if (author, False) not in self._patterns:
            self._patterns |= {(author, is_file): self._names_of(author, is_file) for is_file in (False, True)}
        for name in test.id.split("/")[1:]:
            text = text.replace(name, self._patterns[author, True].sub(self.aliases[author], name))
        return self._patterns[author, False].sub(self.aliases[author], text)

    def _names_of(self, team: str, is_file: bool) -> re.Pattern[str]:
        """The team's name, and its members' ids and names, in a text or else in the name of a file."""
        submission = self.scoring.submissions.get(team)
        ids, names = ((*submission.members, *submission.other_ids), submission.names) if submission else ((), ())
        whole = {team, safe(team), *ids, *(one.partition("@")[0] for one in ids)}
        patterns = {word: f"(?i:{re.escape(word)})" for word in whole if is_telling(word)}
        for name in filter(is_telling, names):
            patterns[name] = "(?i:{})".format(r"[\W_]{0,2}".join(re.findall(r"[^\W_]+", name)) or re.escape(name))
            # In a text, a part of a name may be an ordinary word too, so its letter case must match.
            for part in re.findall(r"[^\W\d_]{3,}", name):
                patterns.setdefault(part, f"(?i:{part})" if is_file else part)
        either = "|".join(patterns[word] for word in sorted(patterns, key=lambda word: (-len(word), word)))
        return re.compile(f"{EDGE}(?:{either or '(?!)'}){EDGE}")

    def local(self, text: str, reader: str) -> str:
        """Without the marker's own folders, which are no use to a team and differ from one grading to the next."""
        text, prepared = SCRATCH.sub("", text), self.scoring.terms.prepared
        home = os.path.dirname(self.scoring.run.config or "")
        folders = [f"{home}/teams/{reader}"] * bool(self.scoring.submissions) + [home]
        for folder in sorted([*folders, *map(os.path.dirname, prepared.configs)], key=len, reverse=True):
            text = text.replace(f"{safe(folder)}/", "") if len(folder) > 1 else text
        return text

    def shown(self, text: str, test: Test | Result, reader: str) -> str:
        return self.local(self.veiled(text, test, reader), reader)

    def in_order(self, jobs: list[tuple[int, int, int]], reader: str) -> list[tuple[int, int, int]]:
        """By the names that the reader sees, since the order of the real ones would give them away."""
        tests = self.scoring.tests
        return sorted(jobs, key=lambda job: (self._name(tests[job[2]].package, reader), job[2], job[1]))

    def text(self, marks: Marks) -> str:
        scoring, team = self.scoring, marks.team
        excluded = [
            f"  {test.id}: {self.local(test.excluded or '', team)}" for test in scoring.excluded if test.package == team
        ]
        jobs, total = scoring.failures(marks.place, MOST_EXPLAINED + MOST_NAMED)
        withheld = scoring.failures(marks.place, 0, withheld=True)[1] - total
        if trouble := self._trouble(team):
            # Every test failed for this one cause.
            jobs, total, withheld = [], 0, 0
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
            ("No test could be run", trouble),
            *arithmetic(scoring, marks),
            ("Passed only some of the time; the first run counts", self._unsteady(marks)),
            ("Each package, as this team does on it", packages(scoring, marks, name_of)),
            ("This team's tests that count for nobody", capped(excluded[:MOST_NAMED], len(excluded))),
            (WITHHELD, [f"  {count(withheld, 'failure')} of tests that are not shown"] * bool(withheld)),
            *((f"Failed: {self._title(job, team)}", explained[job]) for job in self.in_order([*explained], team)),
            ("Also failed", capped(named, total, len(jobs))),
        )

    def _trouble(self, team: str) -> list[str]:
        submission, prepared = self.scoring.submissions.get(team), self.scoring.terms.prepared
        if submission is None or submission.status == "ready":
            return []
        lines = [for_team(submission), *(f"| {line}" for line in prepared.logs.get(team, ()))]
        return [f"  {self.local(line, team)}" for line in lines]

    def _unsteady(self, marks: Marks) -> list[str]:
        unsteady, tests = self.scoring.core.unsteady(marks.place), self.scoring.tests
        shown = {
            job: f"passed {passes} of {runs} runs" for job, passes, runs in unsteady if not tests[job[2]].is_withheld
        }
        jobs = self.in_order([*shown], marks.team)[:MOST_NAMED]
        return capped([f"  {self._title(job, marks.team)}: {shown[job]}" for job in jobs], len(unsteady))

    def _name(self, package: str, reader: str) -> str:
        return package if package == reader else self.aliases.get(package, package)

    def _title(self, job: tuple[int, int, int], reader: str) -> str:
        test, toolchains = self.scoring.tests[job[2]], self.scoring.toolchains
        name = self._name(test.package, reader) + self.veiled(test.id.removeprefix(test.package), test, reader)
        return name + f" ({toolchains[job[1]]})" * (len(toolchains) > 1)

    def _failure(self, job: tuple[int, int, int], reader: str) -> list[str]:
        result = self.scoring.result(job)
        lines = [f"{result.marker}: {result.reason}"]
        lines += stream("test", *self.scoring.sources.of(self.scoring.tests[job[2]]), False, most=SOURCE_LINES)
        text = "\n".join(lines + explanation(result))
        return [f"  {line}" for line in self.shown(text, result, reader).split("\n")]
