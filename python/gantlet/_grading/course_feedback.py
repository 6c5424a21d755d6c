"""Feedback for an ordinary course, in words that a beginner knows. Hidden tests are only counted."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

from .._core import GradedTest, JobIndex, Marks, Result
from .._util.text import count, error_lines
from .._views.document import Block, Part, Quote, Words
from ..course.layout import for_team
from . import tool_output
from .course_failure import (
    OUTPUT_LINES,
    decoded,
    errors_of,
    given,
    memory_errors,
    outputs,
    programs_step,
    quote_text,
    what_happened,
)
from .course_marks import MarkTable
from .paths import without_libraries
from .redaction import Redactor, on_bytes

# Failures that are explained, the characters of all those, and failures that are only named.
MOST_EXPLAINED, MOST_CHARACTERS, MOST_NAMED = 50, 500_000, 500
MOST_ERRORS, ERROR_LINES = 5, 60
# A log also has each command that was run, and ends with remarks for the instructor.
OURS_IN_A_LOG = re.compile(r"^\$ .*\n|(?:\n\[.*\]\n)+\Z", re.M)
NO_MESSAGE, HIDDEN_MESSAGE = ["(there was no message)"], ["(it is left out, since it comes from hidden tests)"]
ON_IMPORT = Words(
    "Code that is outside any function runs as soon as a test imports your file. Put code that reads input or"
    ' exits under `if __name__ == "__main__":`.',
    is_message=True,
)
CANNOT_START = "Fix this first: your code could not be built or loaded"


class CourseFeedback:
    def __init__(self, redactor: Redactor) -> None:
        self._redactor, self._scoring = redactor, redactor.scoring
        self._tests, self._table = self._scoring.tests, MarkTable(self._scoring)
        self._provided = frozenset(self._scoring.terms.prepared.provided)
        self._is_provided = tool_output.among(self._provided)
        self._order = {section.name: at for at, section in enumerate(self._scoring.core.sections)}
        self._own = {package.name for package in self._scoring.packages if package.is_solutions}
        self._hiding_targets = {target_of(test) for test in self._tests if test.is_withheld}
        self._hidden = Counter(test.section for test in self._tests if test.is_withheld and test.excluded is None)

    def parts(self, marks: Marks, bugs: Sequence[Part], under_bugs: Collection[str]) -> list[Part]:
        """A bug's example takes the place of the tests that are under it."""
        scoring, tests, team = self._scoring, self._tests, marks.team
        jobs, _ = scoring.failures(marks.place, len(tests) * len(scoring.toolchains), withheld=True)
        failed = {job.test for job in jobs}
        table = self._table.part(marks, failed)
        if stopped := self._no_program(team):
            return [stopped, table]
        jobs = sorted(
            self._redactor.in_order(jobs, team),
            key=lambda job: self._order.get(tests[job.test].section or "", len(self._order)),
        )
        visible = [job for job in jobs if not tests[job.test].is_withheld]
        results = {job: self._result(job, team) for job in visible[: MOST_EXPLAINED + MOST_NAMED]}
        # A process that runs hidden cases too may speak of them, whichever case its output is filed under.
        unloaded = {job for job, one in results.items() if one.cause == "build" and self._is_mixed(tests[job.test])}
        errors = {job: error for job in results if job not in unloaded and (error := self._load_error(results[job]))}
        rest = [job for job in visible if job not in errors and job not in unloaded]
        shared = self._same_error([results[job] for job in rest if job in results], marks)
        secret = [job for job in jobs if tests[job.test].is_withheld or job in unloaded]
        hidden = self._hidden_errors(secret, marks, is_explained=bool(shared or errors))
        top = self._cannot_start([*shared, *errors.values(), *hidden], is_listed=bool(shared))
        rest = [job for job in rest if top or tests[job.test].id not in under_bugs]
        excluded = [one for one in scoring.excluded if one.package == team][:MOST_NAMED]
        reasons = [Words(self._redactor.local(one.excluded or "", team), one.id, is_message=True) for one in excluded]
        return [
            *top,
            table,
            *(() if top else bugs),
            *self._failures(rest, results, team, is_shared=bool(shared)),
            Part("Hidden tests", [*self._hidden_counts(failed)]),
            Part("Your own tests that do not count", reasons),
            Part("Results that vary", [*self._unsteady(marks)]),
        ]

    def _result(self, job: JobIndex, team: str) -> Result:
        test = self._tests[job.test]
        return self._scoring.result(job)._rewritten(on_bytes(lambda text: self._shown(text, test, team)))

    def _shown(self, text: str, test: GradedTest, team: str) -> str:
        return self._redactor.shown(without_libraries(text), test, team)

    def _no_program(self, team: str) -> Part | None:
        submission = self._scoring.submissions.get(team)
        if submission is None or submission.status == "ready":
            return None
        if submission.status != "build-failed":
            why = self._redactor.local(for_team(submission), team)
            return Part("No test could be run", [Words(f"{why[:1].upper()}{why[1:]}.", is_message=True)], "error")
        log = "".join(f"{line}\n" for line in self._scoring.terms.prepared.logs.get(team, ()))
        log = self._redactor.local(without_libraries(OURS_IN_A_LOG.sub("", log)), team)
        ending = self._redactor.local(submission.reason.removeprefix("step "), team)
        said = quote_text("The error", tool_output.load_error(log, self._is_provided))
        why_not = Words(f"No test could be run, because {ending}.", is_message=True)
        return Part(CANNOT_START, [why_not, *said], "error")

    def _load_error(self, result: Result) -> list[str]:
        """The error, if it has nothing to do with this test in particular."""
        if result.cause == "build":
            return tool_output.load_error(printed(result), self._is_provided) or NO_MESSAGE
        is_crash = result.cause == "exit-status"
        return tool_output.syntax_error(errors_of(programs_step(result)), self._is_provided) if is_crash else []

    def _hidden_errors(self, jobs: list[JobIndex], marks: Marks, *, is_explained: bool) -> list[list[str]]:
        """What may be told of the hidden tests that could not start.

        A program can print a hidden test in the shape of a compiler's error. So an error is quoted only to a student
        who passes nothing, as with a real one. Any other is told only the names that the tests could not find.
        """

        def is_theirs(path: str) -> bool:
            return self._is_provided(path) or os.path.isabs(path) or path.startswith("../")

        errors = []
        for job in {
            (self._tests[job.test].section or target_of(self._tests[job.test]), job.toolchain): job
            for job in reversed(jobs)
        }.values():
            result = self._scoring.result(job)
            text = self._redactor.paths.from_submission(printed(result), marks.team)
            error = [] if marks.tally.passed else tool_output.compile_errors(text, is_theirs)
            if result.cause == "build":
                error = error or tool_output.lacking(text)
                error = error or ([] if is_explained else tool_output.failed_import(text, is_theirs)) or HIDDEN_MESSAGE
            errors += [[self._redactor.local(line, marks.team) for line in error]] * bool(error)
        return errors

    def _cannot_start(self, errors: list[list[str]], *, is_listed: bool) -> list[Part]:
        """Each error once, though every test repeats it, and each tool in its own frame."""
        kept: list[list[str]] = []
        for error in map(list, dict.fromkeys(map(tuple, errors))):
            is_remark = error in (NO_MESSAGE, HIDDEN_MESSAGE)
            if len(kept) < MOST_ERRORS and not (is_remark and kept) and not any(repeats(error, one) for one in kept):
                kept.append(error)
        quotes = [quote for error in kept for quote in quote_text("The error", error, ERROR_LINES)]
        if is_listed:
            return [Part("Fix this first: every test stops with the same error", quotes, "error")]
        said = Words("Every test that needs this code fails, so those tests are not listed one by one.")
        is_on_import = any(tool_output.MODULE_FRAME.fullmatch(line) for error in kept for line in error)
        return [Part(CANNOT_START, [*quotes, *[ON_IMPORT] * is_on_import, said], "error")] if kept else []

    def _same_error(self, results: Sequence[Result], marks: Marks) -> list[list[str]]:
        """In any language, an error that stops every test alike is most likely in the build or the syntax."""
        is_crash = (one.cause == "exit-status" and one.toolchain for one in results)
        if marks.tally.passed or len(results) < 2 or not all(is_crash):
            return []
        first, *others = {errors_of(programs_step(one)) for one in results}
        return [error] if not others and (error := tool_output.load_error(first, self._is_provided)) else []

    def _is_mixed(self, test: GradedTest) -> bool:
        return not test.has_toolchain and target_of(test) in self._hiding_targets

    def _failures(
        self, jobs: list[JobIndex], results: Mapping[JobIndex, Result], team: str, *, is_shared: bool
    ) -> Iterator[Part]:
        """If they share an error that is shown already, one of them serves as an example."""
        explained, budget = 0, MOST_CHARACTERS
        for group in self._cut_short(jobs, results):
            jobs = [job for job in jobs if job not in group]
            blocks = [*self._failure(group[0], results[group[0]], team, with_errors=True)]
            blocks += [Words(self._name(job, team), "No result") for job in group]
            blocks += [hint for job in group for hint in self._hint(job, team)]
            yield Part(f"Failed: the tests stopped, and {len(group)} of them have no result", blocks, "failure")
        for job in jobs[: 1 if is_shared else MOST_EXPLAINED]:
            if job not in results or budget < 0:
                break
            blocks = [*self._failure(job, results[job], team, with_errors=not is_shared), *self._hint(job, team)]
            yield Part(f"Failed: {self._name(job, team)}", blocks, "failure")
            lines = (line for block in blocks if isinstance(block, Quote) for line in block.lines)
            explained, budget = explained + 1, budget - sum(len(text) for line in lines for _, text in line.pieces)
        named = [Words(self._name(job, team)) for job in jobs[explained : explained + MOST_NAMED]]
        more = len(jobs) - explained - len(named)
        yield Part("Also failed", named + [Words(f"and {more} more")] * bool(more))

    def _cut_short(self, jobs: list[JobIndex], results: Mapping[JobIndex, Result]) -> list[list[JobIndex]]:
        """The cases that were left when a process ended, by process. Each has the outcome of that whole process."""
        groups: dict[object, list[JobIndex]] = {}
        for job in jobs:
            test, result = self._tests[job.test], results.get(job)
            if result and not test.has_toolchain and result.cause != "reported" and (step := programs_step(result)):
                key = target_of(test), result.reason, result.actual, tuple(step.command), step.duration_ms
                groups.setdefault(key, []).append(job)
        return [group for group in groups.values() if len(group) > 1]

    def _failure(self, job: JobIndex, result: Result, team: str, *, with_errors: bool) -> Iterator[Block]:
        test = self._tests[job.test]

        def shown(text: str) -> str:
            return self._shown(text, test, team)

        if said := what_happened(result):
            yield Words(shown(said), is_message=result.cause != "rejected")
        # A case that reported its failure has its own output. Any other has that of the whole process.
        step = None if self._is_mixed(test) and result.cause != "reported" else programs_step(result)
        if test.has_toolchain:
            yield from given(result, self._scoring.sources.of(test), shown)
        if test.has_toolchain or result._diff_rows():
            yield from outputs(result)
        elif result.actual or not said:
            message = decoded(result.actual) or shown(result.reason)
            yield from quote_text("What the test says", tool_output.assertion(message, self._provided))
        if not test.has_toolchain and step and tool_output.PYTEST_BANNER.match(decoded(step.stdout)):
            yield from [ON_IMPORT] * bool(tool_output.PYTEST_IMPORTING.search(decoded(step.stdout)))
        elif not test.has_toolchain and step and step.stdout != result.actual and result.cause != "not-run":
            yield from quote_text(
                "What was printed", tool_output.JUNITS_OWN.sub("", decoded(step.stdout)).split("\n"), OUTPUT_LINES
            )
        if with_errors and result.cause != "stderr":
            lines = tool_output.without_quotes(errors_of(step).split("\n"), self._is_provided)
            yield from quote_text("Error messages", lines, OUTPUT_LINES)
        yield from memory_errors(result, shown)

    def _hint(self, job: JobIndex, team: str) -> Iterator[Block]:
        test = self._tests[job.test]
        if test.hint:
            yield Words(self._redactor.anonymised(test.hint, test, team), "Hint")

    def _name(self, job: JobIndex, team: str) -> str:
        test, toolchains = self._tests[job.test], self._scoring.toolchains
        places = [test.section] if test.section else []
        if test.package not in self._own:
            name = self._redactor.test_name(test, team)
        elif test.title:
            name = test.title
        else:
            # What leads up to the section is the marker's own name for a folder.
            name = re.sub("^[^/:]*:", "", test.id).removeprefix(f"{test.package}/")
            name = name.removeprefix(f"{test.section}/")
        places += [toolchains[job.toolchain]] * (test.has_toolchain and len(self._scoring.named_toolchains) > 1)
        return name + f" ({', '.join(places)})" * bool(places)

    def _hidden_counts(self, failed: set[int]) -> Iterator[Block]:
        missed = Counter(self._tests[test].section for test in failed if self._tests[test].is_withheld)
        for section in sorted(self._hidden, key=lambda name: self._order.get(name or "", len(self._order))):
            total = self._hidden[section]
            yield Words(f"You passed {total - missed[section]} of {count(total, 'hidden test')}.", section or "")

    def _unsteady(self, marks: Marks) -> Iterator[Block]:
        if unsteady := self._scoring.core.unsteady(marks.place):
            said = f"Your program passes {count(len(unsteady), 'test')} only some of the time. The first run counts."
            yield Words(f"{said} Look for a variable that is never set, or a result that depends on chance.")


def target_of(test: GradedTest) -> str:
    return test.id.partition("/")[0]


def printed(result: Result) -> str:
    step = programs_step(result)
    return "\n".join(filter(None, [decoded(step.stdout), errors_of(step)])) if step else decoded(result.actual)


def repeats(error: list[str], earlier: list[str]) -> bool:
    """Whether the earlier one has each of the lines that state this error."""
    lines = error_lines([line.encode(errors="surrogateescape") for line in error], len(error))
    text = " ".join(" ".join(earlier).split())
    stated = [*map(decoded, lines)] or error
    return all(" ".join(line.removeprefix(tool_output.NO_SYMBOL).split()) in text for line in stated)
