"""Bugs in words, for the terminal, pytest and feedback."""

from __future__ import annotations

from collections.abc import Iterator

from .._engine.bugs import Bug, Example, Findings, Suspect
from .._util.text import BOLD, RED, count, first_few, from_here, paint, safe
from .failure import stream

MOST_BUGS, MOST_NAMES, MOST_SUSPECTS = 30, 5, 5
SOURCE_LINES, OUTPUT_LINES = 25, 8
SYMPTOMS = {
    "mismatch": "wrong output",
    "rejected": "wrong output",
    "stderr": "wrong stderr",
    "signal": "a crash",
    "timeout": "a hang",
    "exit-status": "an error",
    "output-limit": "endless output",
    "memory-limit": "too much memory",
    "leak": "a memory fault",
    "not-started": "no program to run",
}
CONFIDENCE = {
    "high": "The evidence is strong: the first of these lines fit far better than the rest of the program.",
    "medium": "The evidence is fair: several lines fit about as well.",
    "low": "This is a weak guess: passing runs reach these lines too, or many lines fit equally well.",
}


def summary_of(bug: Bug, *, with_executables: bool) -> str:
    tests = count(len(bug.tests), "test")
    who = f"{count(len(bug.executables), 'executable')}, " * with_executables
    return f"{SYMPTOMS.get(bug.cause or '', 'a failure')} ({who}{tests})"


def titles(bugs: list[Bug]) -> Iterator[str]:
    """A group that was not shrunk may hold several bugs, so it is not called one."""
    is_class = has_several_executables(bugs)
    for number, bug in enumerate(bugs, 1):
        yield f"{'Bug' if bug.is_shrunk else 'Group'} {number}: {summary_of(bug, with_executables=is_class)}"


def has_several_executables(bugs: list[Bug]) -> bool:
    return len({name for bug in bugs for name in bug.failures}) > 1


def names_executables(findings: Findings) -> bool:
    return findings.names_teams and has_several_executables(findings.bugs)


def place(suspect: Suspect) -> str:
    return f"{safe(from_here(suspect.file))}:{suspect.line}"


def shows_reason(bug: Bug, example: Example) -> bool:
    """Two short outputs speak for themselves, unless they differ in a way that cannot be seen."""
    is_plain = bug.is_shrunk and bug.cause == "mismatch" and example.expected.split() != example.actual.split()
    return not (is_plain and all(0 < text.count("\n") <= OUTPUT_LINES for text in (example.expected, example.actual)))


def example_lines(bug: Bug, example: Example, color: bool = False) -> list[str]:
    def block(name: str, text: str, most: int) -> list[str]:
        # A tab in an output would look like spaces.
        data = (text.replace("\t", "␉") if name in ("expected", "actual") else text).encode()
        return stream(name, data, len(data), color, most=most, with_end=name == "stderr")

    source = block("example" if bug.is_shrunk else f"test {safe(example.test)}", example.source, SOURCE_LINES)
    # A lit test may be nothing but its `RUN:` lines, which are left out.
    source *= bool(example.source.strip())
    return [
        *(source or [f"{paint('example:', BOLD, color)} an empty program"] * bug.is_shrunk),
        *block("input", example.stdin, OUTPUT_LINES),
        *[f"{paint('result:', BOLD, color)} {example.reason}"] * shows_reason(bug, example),
        *block("expected", example.expected, OUTPUT_LINES),
        *block("actual", example.actual, OUTPUT_LINES),
        *block("stderr", example.stderr, OUTPUT_LINES),
    ]


def bug_lines(bug: Bug, color: bool = False, *, most: int = MOST_NAMES, with_executables: bool = False) -> list[str]:
    lines = example_lines(bug, bug.example, color) if bug.example else ["Its example is hidden, like its test."]
    notes = {
        "not shrunk": bug.note,
        "look at": ", ".join(map(place, bug.suspects[:MOST_SUSPECTS])),
        "how sure": CONFIDENCE.get(bug.confidence or ""),
        "cut from": bug.is_shrunk and bug.example and len(bug.tests) > 1 and safe(bug.example.test),
        "executables": with_executables and safe(first_few(bug.executables, 4 * most)),
        "tests": most and safe(first_few(bug.tests, most)),
    }
    return lines + [f"{paint(f'{name}:', BOLD, color)} {text}" for name, text in notes.items() if text]


def suite_facts(findings: Findings, most: int = MOST_NAMES) -> list[str]:
    """What the bugs show of the tests."""
    bugs, suite, copies = findings.bugs, findings.smallest_suite, findings.near_copies
    facts = []
    if suite and len(bugs) > 1 and all(bug.is_shrunk for bug in bugs):
        least = "The fewest tests" if findings.is_smallest else "A small set of tests"
        facts.append(f"{least} that catch all of these bugs: {first_few(suite, 2 * most)}.")
    lone = [
        f"bug {n} by {bug.caught_by[0]}" for n, bug in enumerate(bugs, 1) if bug.is_shrunk and len(bug.caught_by) == 1
    ]
    if lone and len(bugs) > 1 and findings.is_whole:
        facts.append(f"Caught by only one test: {first_few(lone, most)}.")
    if len(findings.bugs_by_package) > 1 and findings.names_teams and any(findings.bugs_by_package.values()):
        found = [f"{name or 'the top folder'} {amount}" for name, amount in findings.bugs_by_package.items()]
        facts.append(f"Bugs that each package's tests find: {first_few(found, 4 * most)}.")
    facts += [f"Near copies of one another: {first_few(group, most)}." for group in copies[:most]]
    facts += [f"There are {len(copies) - most} more sets of near copies."] * (len(copies) > most)
    return [*map(safe, facts)]


def headline(findings: Findings) -> str:
    def failures(bugs: list[Bug]) -> str:
        return count(sum(len(tests) for bug in bugs for tests in bug.failures.values()), "failure")

    shrunk, rest = ([bug for bug in findings.bugs if bug.is_shrunk == wanted] for wanted in (True, False))
    parts = [f"{count(len(shrunk), 'bug')} behind {failures(shrunk)}"] * bool(shrunk)
    parts += [f"{failures(rest)} in {count(len(rest), 'group')} by symptom"] * bool(rest)
    return ", and ".join(parts) or "No test shows a bug"


def findings_lines(findings: Findings, color: bool = False, verbosity: int = 0) -> Iterator[str]:
    bugs, most = findings.bugs, 10**6 if verbosity else MOST_NAMES
    for title, bug in zip(titles(bugs), bugs if verbosity else bugs[:MOST_BUGS], strict=False):
        yield from ("", paint(title, f"{BOLD};{RED}", color))
        lines = bug_lines(bug, color, most=most, with_executables=names_executables(findings))
        yield from (f"  {line}" for line in lines)
    if len(bugs) > MOST_BUGS and not verbosity:
        yield from ("", f"{len(bugs) - MOST_BUGS} more are not shown; add -v to see them all")
    for section in suite_facts(findings, most), findings.notes:
        yield from ["", *section] if section else ()
    cost = f" ({count(findings.runs, 'more run')} in {findings.seconds:.1f} s)" * bool(findings.runs)
    yield from ("", paint(headline(findings), BOLD, color) + cost)
