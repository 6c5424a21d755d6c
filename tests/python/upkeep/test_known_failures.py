"""A target's `known_failures`, and leaving tests out."""

import os
from pathlib import Path

import pytest
from projects import tree_of
from targets import FILES, HARNESS, WORKER, declare, event, harness, printing, reported, start

import gantlet

GOOD, BAD = "printf 7\n#CHECK:7\n", "printf 8\n#CHECK:7\n"
KNOWN = 'known_failures = "known.txt"\n'
TAP = '[test.tap]\ncommand = ["sh", "tap.sh"]\nresults = "tap"\n'
SOURCES = {
    "tests/a/bad": BAD,
    "tests/a/good": GOOD,
    "unit": harness(printing("bad", "good")),
    "spec/w.sh": start(2) + reported("bad", "ERROR") + reported("good") + event("SUITE_END"),
    "tap.sh": printing("1..2", "not ok 1 - bad", "ok 2 - good"),
}
IDS = ["a", "p:unit", "p:spec/spec/w.sh", "p:tap"]


def every_source(folder, keys="", **files):
    unit = HARNESS.replace("[test.unit.harness]", f"{keys}[test.unit.harness]")
    return declare(folder, f"{FILES}{keys}{unit}[test.spec]\n{keys}{WORKER}{TAP}{keys}", SOURCES | files)


def test_a_listed_failure_passes_and_a_listed_pass_names_its_line(folder):
    tests = {"tests/known": BAD, "tests/mended": GOOD, "tests/new": BAD, "tests/sub/known": BAD}
    listed = "# A heading\r\nknown  # rounding\r\n\r\n tests/mended # parser\r\nknwon\r\n"
    declare(folder, FILES + KNOWN, tests | {"known.txt": listed.encode("utf-16")})
    project = gantlet.load(folder.config)
    known, mended, new, namesake = project.run().results
    assert (known.marker, known.cause) == ("E-PASS", "expected-failure") and known.reason.endswith(": rounding")
    assert mended.cause == "unexpected-pass" and mended.help.endswith("known.txt:4")
    assert new.marker == namesake.marker == "FAIL"
    [warning] = project.warnings
    assert "`knwon` matches no test" in str(warning) and "known.txt:5" in str(warning)


def test_every_source_of_tests_can_be_excused_and_no_folder_is_kept_for_that(folder):
    run = every_source(folder, KNOWN, **{"known.txt": "*/bad # later\n"}).run(fail_fast=True, keep=True)
    assert [result.marker for result in run.results] == ["E-PASS", "PASS"] * 4
    assert not list(Path(os.environ["TMPDIR"]).glob("gantlet-kept*"))


def test_a_crash_is_excused_but_a_hang_or_a_failed_build_is_not(folder):
    tests = {"tests/crash": "kill -SEGV $$\n", "tests/hang": "#TIMEOUT: 0.1\nexec sleep 60\n", "known.txt": "*\n"}
    built = f'[test.built]\nsources = ["known.txt"]\nbuild = ["false", "$OUTPUT", "$SOURCES"]\n{KNOWN}'
    crash, hang, build = declare(folder, FILES + KNOWN + built, tests).run().results
    assert (crash.marker, hang.marker, build.cause) == ("E-PASS", "TIMEOUT", "build")
    assert "a hang always fails" in hang.help


def test_resume_obeys_an_edit_to_the_list(folder):
    declare(folder, FILES + 'known_failures = "tests/known.txt"\n', {"tests/a": BAD, "tests/known.txt": "a\n"})
    assert folder.markers(resume=True) == {"a": "E-PASS"}
    assert folder.write({"tests/known.txt": ""}).markers(resume=True) == {"a": "FAIL"}


def test_a_listed_test_counts_for_nobody_and_a_teams_test_is_never_excused(folder):
    top = 'solution = "ref"\nexecutables = { ref = "/bin/sh", team = "/bin/sh" }\n'
    tests = {"tests/ref/known": BAD, "tests/ref/good": GOOD, "tests/team/known": BAD, "known.txt": "*/known\n"}
    declare(folder, top + FILES.replace('["sh",', '["$EXE",') + KNOWN, tests)
    done = folder.cli("tournament", "--out", "out")
    markers = {result.id: result.marker for result in gantlet.open_run(folder.root / "out/run.jsonl").results}
    assert markers == {"ref/good": "PASS", "ref/known": "E-PASS", "team/known": "FAIL"}, done.stderr
    assert "known to fail" in (folder.root / "out/excluded.csv").read_text()


def test_a_listed_failure_is_never_blessed(folder):
    declare(folder, FILES + KNOWN, {"tests/known": BAD, "tests/other": BAD, "known.txt": "known\n"})
    gantlet.load(folder.config).bless()
    files = tree_of(folder.root)
    assert files["tests/known"].decode() == BAD != files["tests/other"].decode()


@pytest.mark.parametrize(
    ("keys", "words"), [(KNOWN, "cannot read the known failures"), ("retries = 1.5\n", "retries cannot be 1.5")]
)
def test_a_bad_key_is_refused(folder, keys, words):
    with pytest.raises(gantlet.ConfigError, match=words):
        declare(folder, FILES + keys, {"tests/a": GOOD}).run()


def test_a_test_of_any_source_can_be_excluded(folder):
    every_source(folder)
    assert set(folder.markers(exclude=[f"{one}/bad" for one in IDS])) == {f"{one}/good" for one in IDS}


def test_excluding_by_label_or_target_and_its_mistakes(folder):
    declare(folder, FILES + HARNESS, {"tests/a": GOOD, "tests/b": f"#LABELS: slow\n{GOOD}"})
    done = folder.cli("list", "--exclude", "unit", "--exclude-label", "slow", "--exclude", "nothing*")
    assert (done.returncode, done.stdout) == (0, "a\n")
    assert "`nothing*`" in done.stderr and "`unit`" not in done.stderr
    with pytest.raises(gantlet.NothingSelected, match="every selected test is excluded"):
        folder.run("a", exclude="?")
