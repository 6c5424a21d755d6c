"""Each team's feedback. All of it passes through here, so nothing that the policy hides can leak."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property, partial
from itertools import groupby

from .._core import GradedTest, JobIndex, Marks, Package
from .._engine.bugs import Bug, Example
from .._util.figures import FULL_MARK, mark
from .._util.text import count, first_few
from .._views.bugs import example_lines, titles
from .._views.document import Block, Document, Laid, Part, laid
from .._views.failure import explanation, stream
from ..course.layout import for_team
from .bugs import bugs_of
from .course_feedback import MOST_CHARACTERS, MOST_EXPLAINED, MOST_NAMED, CourseFeedback
from .explain import FAULTS, PACKAGES, UNSTEADY, arithmetic, capped, faults, packages
from .redaction import Redactor, on_bytes
from .times import deadline_part

TITLE, WITHHELD = "Feedback for ", "Withheld"
SOURCE_LINES = 60
wrap = partial(textwrap.wrap, width=110, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)


class Feedback(Redactor):
    def document(self, marks: Marks) -> Document:
        scoring, reader = self.scoring, marks.team
        # A class that hands in no tests has no tournament to be told of.
        if scoring.is_course or (scoring.submissions and not scoring.core.has_teams_tests and not scoring.faulty):
            bugs = self._bugs(marks.team)
            explained = {test for _, tests, _ in bugs for test in tests}
            parts = self._course.parts(marks, [Part(title, laid(lines)) for title, _, lines in bugs], explained)
            submission = scoring.submissions.get(marks.team)
            if submission and submission.members == (marks.team,) and submission.names:
                reader = f"{submission.names[-1]} ({marks.team})"
        else:
            parts = self._of_tournament(marks)
        return Document(f"{TITLE}{reader}", f"{mark(marks.mark)} out of {FULL_MARK}", parts)

    def text(self, marks: Marks) -> str:
        return self.document(marks).text()

    @cached_property
    def _course(self) -> CourseFeedback:
        return CourseFeedback(self)

    def _of_tournament(self, marks: Marks) -> list[Part]:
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

        return [
            Part("No test could be run", with_messages(no_program, lambda line: not line.startswith("  | "))),
            *(Part(title, laid(lines)) for title, _, lines in bugs),
            *arithmetic(scoring, marks),
            deadline_part(scoring.submissions.get(team) if marks.late_hours else None),
            Part(UNSTEADY, laid(self._unsteady(marks))),
            Part(PACKAGES, packages(scoring, marks, name_of)),
            Part(FAULTS, faults(scoring, marks)),
            messages("This team's tests that count for nobody", capped(excluded[:MOST_NAMED], len(excluded))),
            messages(WITHHELD, [f"  {count(withheld, 'failure')} of tests that are not shown"] * bool(withheld)),
            *(
                Part(f"Failed: {self._title(job, team)}", failure_blocks(explained[job]), "failure")
                for job in self.in_order([*explained], team)
            ),
            Part("Also failed", laid(capped(named, total, len(jobs)))),
        ]

    @cached_property
    def _tests(self) -> dict[str, GradedTest]:
        return {test.id: test for test in self.scoring.tests}

    def is_shown(self, test_id: str) -> bool:
        test = self._tests.get(test_id)
        return test is not None and not test.is_withheld and test.excluded is None

    def example(self, example: Example, reader: str) -> Example:
        test = self._tests[example.test]
        texts = {name: self.shown(text, test, reader) for name, text in vars(example).items()}
        return Example(**texts | {"test": self.test_name(test, reader)})

    def _bugs(self, team: str) -> list[tuple[str, list[str], list[str]]]:
        """The title, the tests and the lines of each of the team's bugs. The policy may hide more than it did."""
        found, own = bugs_of(self.scoring), []
        for bug in found[0].bugs if found else ():
            example, tests = bug._examples.get(team), list(filter(self.is_shown, bug.failures.get(team, ())))
            if example and tests and self.is_shown(example.test):
                own.append(replace(bug, failures={team: tests}, example=self.example(example, team)))
        own = sorted(own, key=lambda bug: -len(bug.tests))[:MOST_EXPLAINED]

        def lines(bug: Bug) -> list[str]:
            names = sorted(self.test_name(self._tests[test], team) for test in bug.tests)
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

    def _title(self, job: JobIndex, reader: str) -> str:
        test, toolchains = self.scoring.tests[job.test], self.scoring.toolchains
        return self.test_name(test, reader) + f" ({toolchains[job.toolchain]})" * (len(toolchains) > 1)

    def _failure(self, job: JobIndex, reader: str) -> list[str]:
        test = self.scoring.tests[job.test]
        # Names and paths go before long lines are cut, and once more from the reason and the command.
        shown = on_bytes(lambda text: self.shown(text, test, reader))
        result, (source, size) = self.scoring.result(job)._rewritten(shown), self.scoring.sources.of(test)
        left_out, source = size - len(source), shown(source)
        lines = [f"{result.marker}: {result.reason}"]
        lines += stream("test", source, len(source) + left_out, False, most=SOURCE_LINES)
        text = "\n".join(lines + explanation(result, help=result._help_for_student or ""))
        return [f"  {line}" for line in self.shown(text, result, reader).split("\n")]


def messages(heading: str, lines: Iterable[str]) -> Part:
    return Part(heading, laid(lines, is_message=True))


def with_messages(lines: list[str], is_message: Callable[[str], bool]) -> list[Block]:
    return [Laid([*some], is_ours) for is_ours, some in groupby(lines, is_message)]


def failure_blocks(lines: list[str]) -> list[Block]:
    """The reason and the help are sentences. The lines between them quote the test and the program."""
    return [*laid(lines[:1], is_message=True), *with_messages(lines[1:], lambda line: line.startswith("  help: "))]
