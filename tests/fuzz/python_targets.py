"""The fuzz targets for the Python package's parsers. An exception is a fault, unless it is a clear refusal.

A target starts no process, and writes only in the working directory, which is a scratch folder.
"""

import contextlib
import functools
import io
import json
import os
import random
import re
import sys
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import atheris

with atheris.instrument_imports(include=["gantlet"]):
    import gantlet
    from gantlet._core import toml_data
    from gantlet._dragon_runner.scripts.repositories import read_key
    from gantlet._grading import by_hand, terms
    from gantlet._modes.init import draft, lit
    from gantlet._modes.init import suites as conversion
    from gantlet._triage import coverage
    from gantlet._util import tables as csv_tables
    from gantlet.course import deadlines, gradebook, matching, roster, submissions, uploads
    from gantlet.course.folders import Unusable

REPORTERS = ["detailed", "compact", "classic", "json", "jsonl", "junit", "tap", "github", "html"]
ODD_VALUES = [True, False, [], [""], {}, 0, 1, -1, 2**32, 2**64 - 1, 0.0, -1.0, 1e-320, 1e308, "", "..", "/", "é漢😀"]
ODD_VALUES += [
    "\x1b[2J",
    "\0",
    "\u202e",
    "a\nb",
    "<&",
    "x" * 300,
    "PASS",
    "FAIL",
    "ERROR",
    "perf",
    "tournament",
    "memcheck",
]
DUE = deadlines.moment("2025-10-03 23:59 America/Edmonton")
# This reads hundreds of files each time.
deadlines.available_timezones = functools.cache(deadlines.available_timezones)
# A lit config can name any folder as its suite's.
lit.walk = lambda top, prunes: draft.walk(top, prunes) if Path(top).is_relative_to(Path.cwd()) else ()


def assert_is_plain(text):
    assert not re.search("[\0\x1b\u202e]", text), repr(text)


def attempt(function, *arguments, **options):
    """None if it refuses, which it must do with a cause and a mend."""
    try:
        return function(*arguments, **options)
    except gantlet.ConfigError as error:
        assert error.problems and all(problem.message and problem.help for problem in error.problems)
        assert_is_plain(str(error))
        return None


def suites(data):
    """What `init` makes of a lit config, a turnt.toml or a .cramrc is TOML."""
    name = "turnt.toml" if data.startswith(b"#turnt") else ".cramrc" if data.startswith(b"#cram") else "lit.cfg"
    folder = Path(name.strip(".").partition(".")[0])
    folder.mkdir(exist_ok=True)
    for file, content in {name: data, "a.t": b"  $ a\n" * (name == ".cramrc"), "a.test": b"", "a.out": b""}.items():
        (folder / file).write_bytes(content)
    if converted := attempt(conversion.convert, str(folder)):
        assert_is_plain("".join(map(str, converted.notes.values())))
        Path("gantlet.toml").write_text(converted.text())
        toml_data("gantlet.toml")


def tables(data):
    """Any table, as each kind of table. One that is written again has the same cells."""
    Path("table.csv").write_bytes(data)
    if not (table := attempt(csv_tables.read_table, "table.csv", "the table")):
        return
    attempt(roster.read_roster, "table.csv", DUE if len(data) % 4 else None)
    attempt(by_hand.read_sheet, SimpleNamespace(name="style", points=20), "table.csv", None)
    attempt(terms.late_hours, "table.csv")
    attempt(submissions.read_submissions, "table.csv")
    export = gradebook.Export("table.csv", *[(None, None), ("Quiz", None), ("A", 10)][len(data) % 3])
    attempt(gradebook.fill, export, {"student1": Decimal("99.5"), "1": Decimal(0)}, [], "out.csv", {})
    cells = [row.cells for row in (table.header, *table.rows)]
    text = csv_tables.table_bytes(cells, verbatim=True).decode()
    assert [row.cells for row in csv_tables.split(text, ",")[0]] == cells or "```" in text


def names(data):
    """A line of text as a time, an extension, the name of a download, a record of coverage and a key file."""
    text = os.fsdecode(data)
    with contextlib.suppress(deadlines.BadTime):
        time = deadlines.later(DUE, data.decode(errors="replace"))
        assert time.year >= 3000 or deadlines.moment(time.replace(microsecond=0).isoformat()).utcoffset() is not None
    list(coverage.listed(text, "SF:", "DA:"))
    Path("key").write_bytes(data)
    attempt(read_key, "key")
    if text.strip(".") and not re.search("[/\0]", text) and len(data) < 256:
        first, *others = uploads.readings(Path("absent", text))
        first.other_readings = others
        teams = [roster.Team("team1", ["7001"], ["A One"]), roster.Team("team2", ["b"], participants=["12"])]
        matched, owners = matching.Matching(teams, [first], "hw-"), []
        for team in teams:
            with contextlib.suppress(Unusable):
                owners.append(matched.of(team))
                assert all("/" not in name for name in matched.return_as(team))
        assert len(owners) < 2


def reporters(data):
    """A run file that opens can be reported and graded, or is refused then."""
    Path("run.jsonl").write_bytes(data)
    if (run := attempt(gantlet.open_run, "run.jsonl")) is None:
        return
    for name in REPORTERS:
        with contextlib.redirect_stdout(io.StringIO()) as out:
            is_written = attempt(lambda name=name: run.report(name) or True)
        if is_written and name == "junit":
            ElementTree.fromstring(out.getvalue())
        elif name in ("detailed", "compact", "classic"):
            assert_is_plain(out.getvalue())
    attempt(lambda: gantlet.Tournament(run, force=True).grades(force=True))
    attempt(lambda: gantlet.Perf(run).save("out"))


def places(value):
    """Each list or table inside `value`, with each of its keys."""
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from places(value[key])


def with_another_value(data, longest, seed):
    """Changes one value in JSON lines. Few changes to their bytes would get past the first checks."""
    chance = random.Random(seed)
    try:
        lines = [json.loads(line) for line in data.splitlines()]
    except (ValueError, RecursionError):
        lines = []
    if not (found := [place for line in lines for place in places(line)]) or chance.random() < 0.2:
        return atheris.Mutate(data, longest)
    (holder, key), (other, other_key) = chance.choices(found, k=2)
    alike = [value for value in ODD_VALUES if type(value) is type(holder[key])]
    holder[key] = json.loads(json.dumps(chance.choice([*alike, None, other[other_key]])))
    return "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines).encode()[:longest]


target = {function.__name__: function for function in (suites, tables, names, reporters)}[os.environ["FUZZ_TARGET"]]
# The reporters are imported on first use.
with atheris.instrument_imports(include=["gantlet"]):
    atheris.Setup(sys.argv, target, **{"custom_mutator": with_another_value} if target is reporters else {})
    atheris.Fuzz()
