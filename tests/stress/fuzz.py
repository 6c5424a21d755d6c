"""Feeds gantlet's parsers generated and damaged input. Each must give a right result or a refusal, and soon."""

import argparse
import contextlib
import faulthandler
import io
import os
import random
import re
import sys
import tempfile
import time
import traceback
from pathlib import Path
from xml.etree import ElementTree

from mutation import ODD_BYTES, mutated, mutated_lines

import gantlet
from gantlet.cli import main

ROOT = Path(__file__).resolve().parents[2]
BATCH = 20
PATIENCE = 60
REPORTERS = ["detailed", "compact", "classic", "json", "jsonl", "junit", "tap", "github", "html"]
TOP = 'package = "p"\ntimeout = 30\n'
CAT = TOP + '[toolchains]\nc = [{ command = ["sh", "-c", "cat", "$ARGS"], stdin = true }]\n[test.t]\ndir = "tests"\n'
DIRECTIVES = b"CHECK: INPUT: CHECK_FILE: INPUT_FILE: SKIP XFAIL TIMEOUT: LABELS: POINTS: ARGS: // a.out 25".split()
DIRECTIVES += b"XFAIL: REQUIRES: UNSUPPORTED: linux ! && ( )".split()
EVENTS = b"""{"event":"SUITE_START","suite":"s","count":2}
{"event":"TEST_RESULT","status":"PASS","path":[{"id":0,"name":"root"},{"id":1,"name":"a"}]}
{"event":"TEST_RESULT","status":"FAIL","error":"wanted 1","path":[{"id":1,"name":"g"},{"id":2,"name":"b"}]}
{"event":"SUITE_END","duration_ms":1}
"""
XML = b"""<?xml version="1.0"?><valgrindoutput>
<args><argv><exe>./p</exe></argv></args>
<error><kind>InvalidRead</kind><what>Invalid read of size 8</what>
<stack><frame><obj>/p</obj><fn>at&lt;int&gt;</fn><file>a.cc</file><line>3</line></frame></stack>
<auxwhat>Address 0x1 is inside a block</auxwhat><stack><frame><fn>free</fn></frame></stack></error>
<status><state>FINISHED</state></status>
<error><kind>Leak_DefinitelyLost</kind><xwhat><text>8 bytes are lost in loss record 1 of 2</text>
<leakedbytes>8</leakedbytes></xwhat><stack><frame><ip>0x1</ip></frame></stack></error>
<errorcounts></errorcounts></valgrindoutput>
"""
# Its report is the test, which is the last word.
VALGRIND = '#!/bin/sh\nfor word; do case $word in --xml-file=*) to=${word#*=};; esac; done\ncp "$word" "$to"\n'


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def examples(language):
    pages = sorted(ROOT.glob("docs/*.md"))
    return [
        found for page in pages for found in re.findall(rb"(?s)```%s[^\n]*\n(.*?)```" % language, page.read_bytes())
    ]


def assert_is_plain(text):
    assert not re.search("[\0\x1b\u202e]", text), repr(text)


@contextlib.contextmanager
def refusable():
    try:
        yield
    except gantlet.ConfigError as error:
        assert error.problems and all(problem.message and problem.help for problem in error.problems)
        assert_is_plain(str(error))


def report(run):
    for name in REPORTERS:
        with contextlib.redirect_stdout(io.StringIO()) as out:
            run.report(name)
        if name == "junit":
            ElementTree.fromstring(out.getvalue())
        elif name in ("detailed", "compact", "classic"):
            assert_is_plain(out.getvalue())


def directives(chance):
    """No test is an error of ours, and Windows' way of saving one changes nothing."""
    for number in range(BATCH):
        lines = [
            b"//" + b"".join(chance.choices(DIRECTIVES, k=chance.randint(1, 3))) for _ in range(chance.randint(0, 3))
        ]
        test = mutated(chance, b"\n".join([b"x", b"//INPUT:1", b"//CHECK:1", *lines]), DIRECTIVES)
        test = b"x" + test.replace(b"\r", b"")
        write({f"tests/a/{number}": test, f"tests/b/{number}": b"\xef\xbb\xbf" + test.replace(b"\n", b"\r\n")})
    write({"gantlet.toml": CAT, "tests/a/a.out": "1", "tests/b/a.out": "1"})
    run = gantlet.run(sandbox=chance.choice(["off", "auto"]))
    seen = [(r.name, r.marker, r.expected, r.actual, r.labels, r.points) for r in run.results]
    assert not (errors := [r.reason for r in run.results if r.marker == "ERROR"]), errors
    for plain, windows in zip(seen[:BATCH], seen[BATCH:], strict=True):
        assert plain == windows, (plain, windows)
    report(run)
    with contextlib.redirect_stdout(io.StringIO()) as out:
        assert main("gantlet", ["check"]) in (0, 1)
    assert_is_plain(out.getvalue())
    return BATCH


def templates(chance):
    """A word is filled in as one pass of a regular expression would."""
    pieces = ["$", "${", "}", "{", "EXE", "FUZZED", "_", "é", " ", "\\", "$$", "1"]
    words = ["".join(chance.choices(pieces, k=chance.randint(1, 7))) for _ in range(10 * BATCH)]
    values = {"EXE": "/bin/true", "FUZZED": "${EXE}"}
    os.environ["FUZZED"] = values["FUZZED"]
    write({"tests/p/a": ""})
    steps = [{"exe": "$EXE", "args": words}]
    config = {"testDir": "tests", "testedExecutablePaths": {"a": "/bin/true"}, "toolchains": {"t": steps}}
    command = gantlet.run(config, timeout=30).results[0].steps[0].command
    values = os.environ | values | {"EXE": command[0], "$": "$"}
    for word, filled in zip(words, command[1:], strict=True):
        pattern = r"(?a)\$(\w+|\$)|\$\{(\w+)\}"
        assert filled == re.sub(pattern, lambda it: values.get(it[1] or it[2], it[0]), word), word
    return len(words)


def listings(chance):
    """A program has each name of its listing once, or else one failure."""
    listed = [mutated(chance, b"# all\na::b\n  c d\nA.\n  x # 1\n", ODD_BYTES) for _ in range(BATCH)]
    patterns = [chance.choice(["", r", name_pattern = '^(?<prefix>\S+\.)$|^  (\S+)'"]) for _ in listed]
    target = '[test.t{0}]\nbinary = "cat"\nharness = {{ list = ["{0}"], run = ["--version"]{1} }}\n'
    write({str(number): text for number, text in enumerate(listed)})
    write({"gantlet.toml": TOP + "".join(target.format(*pair) for pair in enumerate(patterns))})
    run = gantlet.run()
    assert len({r.id for r in run.results}) == run.stats.total and len({r.bundle for r in run.results}) == BATCH
    # This program ignores the name, so each case that starts is found out.
    assert {(r.marker, r.cause) for r in run.results} <= {("FAIL", "not-run"), ("FAIL", "listing")}
    report(run)
    return BATCH


def events(chance):
    """A stream that is taken as whole has lost none of its results."""
    streams = {f"spec/{number}": mutated_lines(chance, EVENTS) for number in range(BATCH)}
    write(streams | {"gantlet.toml": TOP + '[test.t.worker]\nfiles = "spec/*"\ncommand = ["cat"]\n'})
    run = gantlet.run()
    for name, stream in streams.items():
        ids = [r.id for r in run.results if r.suite == f"p:t/{name}"]
        is_whole = len(ids) == len(set(ids)) == stream.count(b'"event":"TEST_RESULT"') > 0
        assert is_whole or f"p:t/{name}" in {fatal.suite for fatal in run.fatals}, stream
    report(run)
    return BATCH


def run_files(chance):
    """A file that opens has counts that agree, and can be reported and graded, or is refused then."""
    name = chance.choice(["run", "perf-run", "tournament"])
    write({"run": mutated_lines(chance, (ROOT / f"tests/samples/{name}-format-1.jsonl").read_bytes())})
    with refusable():
        run = gantlet.open_run("run")
        assert run.stats.total == len(run.results)
        report(run)
        if name == "tournament":
            gantlet.Tournament(run, force=True).grades(force=True)
        if name == "perf-run":
            gantlet.Perf(run).save("out")
    return 1


def journals(chance):
    """No damage to a journal changes a result."""
    write({"gantlet.toml": CAT, "tests/pass": "", "tests/fail": "//INPUT:1\n//CHECK:2"})
    first, journal = gantlet.run(out="out"), Path("out/journal.jsonl").read_bytes()
    for _ in range(BATCH // 4):
        write({"out/journal.jsonl": mutated_lines(chance, journal)})
        with refusable():
            again = gantlet.run(out="out", resume=True)
            seen = [[(r.id, r.marker, r.reason, r.diff, r.actual) for r in run.results] for run in (first, again)]
            assert seen[0] == seen[1], seen
    return BATCH // 4


def valgrind(chance):
    """A report passes only if it says that the process finished, and was searched for leaks."""
    tags = sorted(set(re.findall(rb"</?\w+>", XML))) + b"<![CDATA[ <!-- <!DOCTYPE &#0; &#x1b; <a/> 99999999999".split()
    clean = re.sub(rb"(?s)<error>.*?</error>", b"", XML)
    reports = {f"tests/p/{number}": mutated(chance, chance.choice([XML, XML, clean]), tags) for number in range(BATCH)}
    write(reports | {"valgrind": VALGRIND})
    os.chmod("valgrind", 0o755)
    steps = [{"exe": os.path.abspath("valgrind"), "args": ["$EXE", "$INPUT"]}]
    config = {"testDir": "tests", "testedExecutablePaths": {"a": "/bin/true"}, "toolchains": {"t": steps}}
    run = gantlet.memcheck(config, sandbox="off", timeout=30, out="out").run
    for result in run.results:
        xml = reports[f"tests/{result.id}"]
        assert result.marker != "PASS" or (b"FINISHED" in xml and b"errorcounts" in xml), xml
    assert any(result.findings for result in run.results)
    report(run)
    return BATCH


def configs(chance):
    """Damaged copies of the manual's examples, which are read and never run."""
    kind = chance.choice(["toml", "toml", "json"])
    samples = examples(kind.encode())
    words = sorted(set(re.findall(rb"\w+ = |\[[\w.]+\]\n|\"\w+\": ", b"".join(samples))))
    write(
        {
            "tests/p/a": "",
            "vectors/a/input": "",
            "gantlet.toml": TOP + '[test.v]\nvectors = "vectors"\ncommand = ["true"]',
        }
    )
    for _ in range(BATCH):
        text = mutated(chance, chance.choice(samples), words)
        write({f"config.{kind}": text, "vectors/a/manifest.toml": text})
        with refusable():
            assert_is_plain("".join(map(str, gantlet.load(f"config.{kind}").warnings)))
        assert len(gantlet.load().cases) == 1
    return BATCH


TARGETS = {it.__name__: it for it in [directives, templates, listings, events, run_files, journals, valgrind, configs]}


def fuzz(name, seeds, seconds):
    inputs, finds, deadline = 0, 0, time.monotonic() + seconds
    for seed in seeds:
        faulthandler.dump_traceback_later(PATIENCE, exit=True)
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            try:
                inputs += TARGETS[name](random.Random(seed))
            except KeyboardInterrupt:
                raise
            # A panic is no `Exception`.
            except BaseException:
                finds += 1
                print(f"`{name} --seed {seed} --rounds 1` fails:\n{traceback.format_exc(-2)[-1500:]}", flush=True)
        if time.monotonic() > deadline:
            break
    print(f"{name}: {inputs} inputs, {finds} finds", flush=True)
    return finds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=float, default=60, help="the most for each target")
    parser.add_argument("--rounds", type=int, default=10**9, help="the most for each target")
    parser.add_argument("--seed", type=int, default=1, help="of the first round")
    arguments = parser.parse_args()
    faulthandler.enable()
    seeds = range(arguments.seed, arguments.seed + arguments.rounds)
    sys.exit(sum(fuzz(name, seeds, arguments.seconds) for name in arguments.targets or TARGETS) > 0)
