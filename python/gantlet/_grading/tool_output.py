"""What compilers, interpreters and test frameworks print, less what it quotes of the instructor's files."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import zip_longest

THEIRS, NO_SYMBOL = "in a file from your instructor:", "cannot find symbol: "
# Only this much of a line is searched, so that a flood of output takes little time.
SEARCHED = 1000
# How Python, the C compilers with their linker, javac and the JVM name a place in a file.
PLACE = re.compile(
    r'File "([^"]+)", line \d'
    r"|^(?:In file included from |\s+from |\S*ld: |\[ERROR\] )?([^\s:][^:]*\.\w+):(?:\[?\d|\(| In | At )"
    r"|\(([\w$]+\.\w+):\d+\)"
)
COMPLAINT = re.compile(r"(?:\berror: |undefined reference to ).*")
# javac says on these lines what it missed.
DETAIL = re.compile(r"\s+(?:symbol|required|found|reason): ")
CARETS = re.compile(r"[\s|]*[~^]+\s*")
# The linker names the function that makes a call, which may be a hidden test.
CALLER = re.compile(r"\S*ld: .*: in function ")
SYNTAX_ERROR = re.compile(r"(?:Syntax|Indentation|Tab)Error: ")
# Each says that a test needs a name that the submission lacks, and has no room for a test's data.
LACK = re.compile(
    r"cannot import name '\w{1,40}' from '[\w.]{1,40}'|No module named '[\w.]{1,40}'"
    r"|module '[\w.]{1,40}' has no attribute '\w{1,40}'|undefined reference to .[\w:]{1,40}(?:\([\w*&, ]{0,40}\))?'"
    r"|(?<=symbol: {3})(?:method|class|variable) \w{1,40}(?:\([\w,.<>\[\]]{0,60}\))?"
)
FRAMEWORK_FRAME = re.compile(r"\s+(?:at )?(?:[\w.@]*/){0,2}(?:org\.junit|org\.opentest4j|java|jdk|sun)\.[\w.$<>/]+\(")
PYTEST_MARGIN, PYTEST_FRAMES = re.compile(r"^E(?: {3}|$)"), re.compile(r"^(?:_ ){10,}_? ?$", re.M)
MODULE_FRAME = re.compile(r' *File "([\w./ -]{1,60})", line (\d{1,6}), in <module>')
EXCEPTION = re.compile(r"[A-Za-z]{0,30}(?:Error|Exception|Exit)(?=:|$)")
# JUnit 5 puts these lines where a case's output would go.
JUNITS_OWN = re.compile(r"^(?:unique-id|display-name): .*\n?", re.M)
# What pytest prints of itself. It stops at the last line while it imports the tests.
PYTEST_BANNER, PYTEST_IMPORTING = (
    re.compile(r"=+ test session starts =+\n"),
    re.compile(r"^collecting \.\.\. ?\Z", re.M),
)
IsTheirs = Callable[[str], bool]


def file_named(line: str) -> str | None:
    found = PLACE.search(line[:SEARCHED])
    return found[found.lastindex or 0] if found else None


def among(names: Collection[str]) -> IsTheirs:
    return lambda path: os.path.basename(path) in names


def without_quotes(lines: Sequence[str], is_theirs: IsTheirs) -> Iterator[str]:
    """Of what a tool says about an instructor's file, only the complaint is kept, such as that a name is missing."""
    is_inside = False
    for line, following in zip_longest(lines, lines[1:], fillvalue=""):
        if FRAMEWORK_FRAME.match(line[:SEARCHED]) or CALLER.match(line[:SEARCHED]):
            continue
        if path := file_named(line):
            if not (is_inside := is_theirs(path)):
                yield line
            elif complaint := COMPLAINT.search(line):
                yield f"{THEIRS} {complaint[0]}"
        elif not is_inside or DETAIL.match(line):
            yield line
        elif not line[:1].isspace() and not any(CARETS.fullmatch(one[:SEARCHED]) for one in (line, following)):
            is_inside = False
            yield line


def assertion(text: str, provided: Collection[str]) -> list[str]:
    """A visible unit test's message. It keeps the test's own source, and drops that of the other provided files."""
    first, *deeper = PYTEST_FRAMES.split(text)
    kept = first.rstrip().split("\n")
    own = [os.path.basename(path) for path in map(file_named, kept) if path and among(provided)(path)][:1]
    is_theirs = among({*provided} - {*own})
    for frame in (frame.strip("\n").split("\n") for frame in deeper):
        # pytest names a frame's file after its source.
        kept += ["", *(filter(PYTEST_MARGIN.match, frame) if is_theirs(file_named(frame[-1]) or "") else frame)]
    return [*without_quotes(kept, is_theirs)]


def syntax_error(text: str, is_theirs: IsTheirs) -> list[str]:
    """Python's report of a syntax error in a student's file, without the frames that led to it."""
    lines = [PYTEST_MARGIN.sub("", line) for line in text.split("\n")] if "Error: " in text else []
    for end in (at for at, line in enumerate(lines) if SYNTAX_ERROR.match(line)):
        for start in reversed(range(max(end - 3, 0), end)):
            if path := file_named(lines[start]):
                # What `eval` cannot read is a test's input, and the frame of a `raise` ends in a function's name.
                is_own = path.endswith(".py") and not is_theirs(path) and lines[start].rstrip()[-1].isdigit()
                return lines[start : end + 1] if is_own else []
    return []


def load_error(text: str, is_theirs: IsTheirs) -> list[str]:
    """Why nothing could be built or loaded."""
    lines = text.strip("\n").split("\n") if text.strip() else []
    if any(map(PYTEST_MARGIN.match, lines)):
        lines = [*pytest_traceback(lines)]
    return syntax_error(text, is_theirs) or [*without_quotes(lines, is_theirs)]


def pytest_traceback(lines: Iterable[str]) -> Iterator[str]:
    """The frames and the exception of a report on a file that could not be loaded, without pytest's banners."""
    is_in_frame = False
    for line in lines:
        path = file_named(line)
        is_in_frame = not re.search("importlib/|_pytest/", path) if path else is_in_frame and line[:1] == " "
        if is_in_frame or PYTEST_MARGIN.match(line):
            yield PYTEST_MARGIN.sub("", line)


def compile_errors(text: str, is_theirs: IsTheirs) -> list[str]:
    """Only a compiler's errors in the student's own files, with the source that they point at."""
    kept, is_inside = [], False
    for line, following in zip_longest(lines := text.split("\n"), lines[1:], fillvalue=""):
        if path := file_named(line):
            is_inside = not is_theirs(path) and bool(re.match(r":\d+(?::\d+)?: (?:fatal )?error: ", line[len(path) :]))
        elif not line[:1].isspace() and not any(CARETS.fullmatch(one[:SEARCHED]) for one in (line, following)):
            is_inside = False
        kept += [line] * is_inside
    return syntax_error(text, is_theirs) or kept


def lacking(text: str) -> list[str]:
    """The names that some tests need, and the submission does not have."""
    found = (lack for line in text.split("\n") if (lack := LACK.search(line[:SEARCHED])))
    return [*dict.fromkeys(NO_SYMBOL * ("symbol:" in one.string) + one[0] for one in found)][:5]


def failed_import(text: str, is_theirs: IsTheirs) -> list[str]:
    """Where a student's Python file stopped as a test imported it. The exception's own words may hold test data."""
    lines = text.split("\n")
    frames = [found for found in map(MODULE_FRAME.fullmatch, lines) if found and not is_theirs(found[1])]
    kinds = [*filter(None, map(EXCEPTION.match, lines))]
    return [frames[-1][0].strip(), kinds[-1][0]] if frames and kinds else []
