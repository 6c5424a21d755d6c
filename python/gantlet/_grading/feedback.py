"""Each team's feedback. All of it passes through here, so nothing that the policy hides can leak."""

from __future__ import annotations

import os
import re
import textwrap
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from hashlib import sha256
from pathlib import PurePath

from .._core import GradedTest, JobIndex, Marks, Package, Result
from .._engine.bugs import Bug, Example, Findings
from .._util.figures import FULL_MARK, mark
from .._util.text import count, first_few, safe
from .._views.bugs import example_lines, titles
from .._views.failure import explanation, stream
from ..course.layout import for_team
from .bugs import bugs_of
from .explain import FAULTS, arithmetic, capped, faults, packages, text_of
from .names import Names
from .scoring import Scoring

TITLE, WITHHELD = "Feedback for ", "Withheld"
MOST_EXPLAINED, MOST_NAMED = 50, 500
# Characters of one team's explained failures, and lines of a test's source.
MOST_CHARACTERS, SOURCE_LINES = 500_000, 60
SHORT = 1000
SCRATCH = re.compile(r"/(?:[^\s/'\"]+/)*?gantlet-[0-9a-f]{16}/job/(?:\.test/)?")
wrap = partial(textwrap.wrap, width=110, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)


class Feedback:
    def __init__(self, scoring: Scoring) -> None:
        self.scoring = scoring
        self._names: dict[str, Names] = {}
        # Many teams fail the same test, and are shown the same name, source and answer.
        self._anonymise_short = lru_cache(maxsize=10_000)(self._anonymise)

    @cached_property
    def aliases(self) -> dict[str, str]:
        """Each author's alias. The order comes from a hash of all the tests, so no team can work it out."""
        if not self.scoring.policy.anonymise:
            return {}
        secret = sha256(repr([(test.id, test.hash) for test in self.scoring.tests]).encode()).hexdigest()
        authors = [package.name for package in self.scoring.packages if not package.is_solutions]
        authors.sort(key=lambda name: sha256(f"{secret}{name}".encode()).digest())
        return {name: f"anon{number:0{len(str(len(authors)))}}" for number, name in enumerate(authors, 1)}

    def anonymised(self, text: str, test: GradedTest | Result, reader: str) -> str:
        """Text that comes from this test, as `reader` may see it."""
        if not text or test.package == reader or test.package not in self.aliases:
            return text
        anonymise = self._anonymise_short if len(text) <= SHORT else self._anonymise
        return anonymise(text, test.package, test.id, test.path)

    def _anonymise(self, text: str, author: str, test_id: str, path: str) -> str:
        # A name as short as `x` is hidden only in paths. Replacing every `x` would garble the test and reveal it.
        home = os.path.basename(path.removesuffix(f"/{test_id}"))
        text = re.sub(rf"(?<={re.escape(home)}/){re.escape(safe(author))}(?=/)", self.aliases[author], text)
        if author not in self._names:
            self._names[author] = Names(author, self.scoring.submissions.get(author), self.aliases[author])
        names = self._names[author]
        for part in test_id.split("/")[1:]:
            text = text.replace(part, names.out_of_file_name(part))
        return names.out_of_text(text)

    def local(self, text: str, reader: str) -> str:
        """Removes the marker's own folders from paths. They are of no use to a team, and differ between gradings."""
        text = SCRATCH.sub("", text) if "gantlet-" in text else text
        if self.scoring.submissions:
            text = text.replace(safe(f"{os.path.dirname(self.scoring.run.config or '')}/teams/{reader}/"), "")
        for folder, short in self._folders:
            text = text.replace(folder, short)
        return text

    @cached_property
    def _folders(self) -> list[tuple[str, str]]:
        """The configs' folders and those above them, the longest first, each with what stands for it."""
        configs = [*self.scoring.terms.prepared.configs, self.scoring.run.config or ""]
        homes = [PurePath(config).parent for config in configs if os.path.isabs(config)]
        # A top folder such as /home or /tmp is kept, since it reveals nothing and a test may print it.
        folders = {up: "../" * n for home in homes[:1] for n, up in enumerate(home.parents, 1) if len(up.parts) > 2}
        folders |= {home: "" for home in homes if home.name}
        return [(safe(f"{folder}/"), folders[folder]) for folder in sorted(folders, reverse=True)]

    def shown(self, text: str, test: GradedTest | Result, reader: str) -> str:
        return self.local(self.anonymised(text, test, reader), reader)

    def in_order(self, jobs: list[JobIndex], reader: str) -> list[JobIndex]:
        """Sorts by the names that the reader sees, since the order of the real names would reveal the authors."""
        tests = self.scoring.tests
        return sorted(jobs, key=lambda job: (self._name(tests[job.test].package, reader), job.test, job.toolchain))

    def text(self, marks: Marks) -> str:
        scoring, team = self.scoring, marks.team
        excluded = [
            f"  {test.id}: {self.local(test.excluded or '', team)}" for test in scoring.excluded if test.package == team
        ]
        jobs, total = scoring.failures(marks.place, MOST_EXPLAINED + MOST_NAMED)
        withheld = scoring.failures(marks.place, 0, withheld=True)[1] - total
        if no_program := self._why_no_program(team):
            # Every test failed for this one cause.
            jobs, total, withheld = [], 0, 0
        bugs = [] if no_program else self._bugs(team)
        if bugs:
            # A bug's example takes the place of the failures that it explains.
            under = {test for _, tests, _ in bugs for test in tests}
            jobs = [job for job in scoring.failures(marks.place, total)[0] if scoring.tests[job.test].id not in under]
            jobs, total = jobs[: MOST_EXPLAINED + MOST_NAMED], len(jobs)
        explained, budget = {}, MOST_CHARACTERS
        for job in jobs[:MOST_EXPLAINED]:
            explained[job] = self._failure(job, team)
            if (budget := budget - sum(map(len, explained[job]))) < 0:
                break
        named = [f"  {self._title(job, team)}" for job in self.in_order(jobs[len(explained) :], team)]

        def name_of(package: Package) -> str:
            return self._name(package.name, team)

        return text_of(
            f"{TITLE}{team}: {mark(marks.mark)} out of {FULL_MARK}",
            ("No test could be run", no_program),
            *((title, lines) for title, _, lines in bugs),
            *arithmetic(scoring, marks),
            ("Passed only some of the time; the first run counts", self._unsteady(marks)),
            ("Each package, as this team does on it", packages(scoring, marks, name_of)),
            (FAULTS, faults(scoring, marks)),
            ("This team's tests that count for nobody", capped(excluded[:MOST_NAMED], len(excluded))),
            (WITHHELD, [f"  {count(withheld, 'failure')} of tests that are not shown"] * bool(withheld)),
            *((f"Failed: {self._title(job, team)}", explained[job]) for job in self.in_order([*explained], team)),
            ("Also failed", capped(named, total, len(jobs))),
        )

    @cached_property
    def _tests(self) -> dict[str, GradedTest]:
        return {test.id: test for test in self.scoring.tests}

    def _is_shown(self, test_id: str) -> bool:
        test = self._tests.get(test_id)
        return test is not None and not test.is_withheld and test.excluded is None

    def _example(self, example: Example, reader: str) -> Example:
        test = self._tests[example.test]
        texts = {name: self.shown(text, test, reader) for name, text in vars(example).items()}
        return Example(**texts | {"test": self._test_name(test, reader)})

    def for_class(self, findings: Findings) -> Findings:
        """The bugs with their examples as any team may see them, since they may be shown in a lecture."""

        def shown(bug: Bug) -> Bug:
            example = self._example(bug.example, "") if bug.example and self._is_shown(bug.example.test) else None
            return replace(bug, example=example, _examples={})

        return replace(findings, bugs=[*map(shown, findings.bugs)])

    def _bugs(self, team: str) -> list[tuple[str, list[str], list[str]]]:
        """The title, the tests and the lines of each of the team's bugs. The policy may hide more than it did."""
        found, own = bugs_of(self.scoring), []
        for bug in found[0].bugs if found else ():
            example, tests = bug._examples.get(team), list(filter(self._is_shown, bug.failures.get(team, ())))
            if example and tests and self._is_shown(example.test):
                own.append(replace(bug, failures={team: tests}, example=self._example(example, team)))
        own = sorted(own, key=lambda bug: -len(bug.tests))[:MOST_EXPLAINED]

        def lines(bug: Bug) -> list[str]:
            names = sorted(self._test_name(self._tests[test], team) for test in bug.tests)
            shown = example_lines(bug, bug.example) if bug.example else []
            return [f"  {line}" for line in [*shown, *wrap(f"tests: {first_few(names, MOST_NAMED)}")]]

        return [(title, bug.tests, lines(bug)) for title, bug in zip(titles(own), own, strict=True)]

    def _why_no_program(self, team: str) -> list[str]:
        submission, prepared = self.scoring.submissions.get(team), self.scoring.terms.prepared
        if submission is None or submission.status == "ready":
            return []
        lines = [for_team(submission), *(f"| {line}" for line in prepared.logs.get(team, ()))]
        return [f"  {self.local(line, team)}" for line in lines]

    def _unsteady(self, marks: Marks) -> list[str]:
        unsteady, tests = self.scoring.core.unsteady(marks.place), self.scoring.tests
        shown = {
            one.job: f"passed {one.passes} of {one.runs} runs"
            for one in unsteady
            if not tests[one.job.test].is_withheld
        }
        jobs = self.in_order([*shown], marks.team)[:MOST_NAMED]
        return capped([f"  {self._title(job, marks.team)}: {shown[job]}" for job in jobs], len(unsteady))

    def _name(self, package: str, reader: str) -> str:
        return package if package == reader else self.aliases.get(package, package)

    def _title(self, job: JobIndex, reader: str) -> str:
        test, toolchains = self.scoring.tests[job.test], self.scoring.toolchains
        return self._test_name(test, reader) + f" ({toolchains[job.toolchain]})" * (len(toolchains) > 1)

    def _test_name(self, test: GradedTest, reader: str) -> str:
        if not test.id.startswith(f"{test.package}/"):
            return test.id
        return self._name(test.package, reader) + self.anonymised(test.id.removeprefix(test.package), test, reader)

    def _failure(self, job: JobIndex, reader: str) -> list[str]:
        result = self.scoring.result(job)
        lines = [f"{result.marker}: {result.reason}"]
        lines += stream("test", *self.scoring.sources.of(self.scoring.tests[job.test]), False, most=SOURCE_LINES)
        text = "\n".join(lines + explanation(result))
        return [f"  {line}" for line in self.shown(text, result, reader).split("\n")]
