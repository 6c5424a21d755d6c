"""`retries` and `--repeat`."""

import io
from xml.etree import ElementTree

import pytest
from targets import FILES, HARNESS, WORKER, declare, event, harness, printing, reported, start

import gantlet


def counting(folder, name):
    """Shell code that sets `n` to the number of this run."""
    return f"echo >>{folder.root}/{name}.count; n=$(wc -l <{folder.root}/{name}.count)\n"


def runs(folder, name):
    return len((folder.root / f"{name}.count").read_text())


def files(folder, keys=""):
    conditions = {"bad": "false", "flaky": "[ $n -gt 2 ]", "good": "true", "second": "[ $n != 2 ]"}
    tests = {
        f"tests/{name}": f"{counting(folder, name)}{when} && printf 7; :\n#CHECK:7\n"
        for name, when in conditions.items()
    }
    return declare(folder, FILES + keys, tests)


def test_a_pass_after_a_failure_is_flaky_in_every_report(folder):
    run = files(folder, "retries = 2\n").run()
    assert [(one.marker, len(one.failed_tries)) for one in run.results] == [
        ("FAIL", 2),
        ("FLAKY", 2),
        *[("PASS", 0)] * 2,
    ]
    assert [runs(folder, name) for name in ("bad", "flaky", "good")] == [3, 3, 1]
    assert str(run.stats) == "3 passed (1 flaky), 1 failed"
    run.save(folder.root / "run.jsonl")
    saved = gantlet.open_run(folder.root / "run.jsonl")
    assert saved.results == run.results

    def report(name):
        saved.report(f"{name}={folder.root / name}")
        return (folder.root / name).read_text()

    for name in "detailed", "compact", "classic", "tap", "github", "html":
        assert "FLAKY" in report(name) and "it passed on try 3" in report(name), name
    cases = ElementTree.parse(io.StringIO(report("junit"))).iter("testcase")
    assert [[one.tag for one in case] for case in cases] == [
        ["failure", "rerunFailure", "rerunFailure"],
        ["flakyFailure", "flakyFailure"],
        [],
        [],
    ]
    with pytest.raises(gantlet.ConfigError, match="earns no mark"):
        report("gradescope")


def other_sources(folder):
    def either(name, first, later):
        return f"{counting(folder, name)}if [ $n = 1 ]; then\n{first}else\n{later}fi\n"

    whole = start(2) + reported("a") + reported("b") + event("SUITE_END")
    sources = {
        "unit": harness(printing("a"), counting(folder, "unit") + "[ $n != 1 ]"),
        "spec/crash.sh": either("crash", start(2) + reported("a") + "exit 3\n", whole),
        "spec/wrong.sh": either("wrong", whole.replace('"PASS"', '"FAIL"', 1), whole),
        "tap.sh": either("tap", printing("1..2", "not ok 1 - a", "ok 2 - b"), printing("1..2", "ok 1 - a", "ok 2 - b")),
    }
    return declare(folder, f'{HARNESS}{WORKER}[test.tap]\ncommand = ["sh", "tap.sh"]\nresults = "tap"\n', sources)


def test_programs_workers_and_commands_are_retried(folder):
    run = other_sources(folder).run(retries=1, fail_fast=True)
    assert [one.marker for one in run.results] == ["FLAKY", "PASS", "FLAKY", "FLAKY", "PASS", "FLAKY", "PASS"]
    assert run.ok


def test_pytest_retries_a_command_once_for_all_its_cases(folder):
    # The first run only lists the cases.
    script = counting(folder, "tap") + 'echo 1..2; [ $n = 2 ] && printf "not "; echo ok 1 - a; echo ok 2 - b\n'
    declare(folder, '[test.tap]\ncommand = ["sh", "tap.sh"]\nresults = "tap"\n', {"tap.sh": script})
    done = folder.cli("--gantlet-retries=1", program="pytest")
    assert "2 passed" in done.stdout and "FLAKY p:tap/a" in done.stdout and runs(folder, "tap") == 3, done.stdout


def test_programs_workers_and_commands_are_repeated(folder):
    run = other_sources(folder).run(repeat=3)
    assert [one.id for one in run.failures] == ["p:unit/a", "p:spec/spec/wrong.sh/a", "p:tap/a"]
    assert all("1 of 3 runs" in text for text in [run.fatals[0].error, *(one.reason for one in run.failures)])
    assert run.stats.total == 7


def test_repeat_counts_the_failures_and_neither_reads_nor_misleads_the_journal(folder):
    files(folder, "retries = 5\n").run("good", resume=True)
    results = folder.run(repeat=3, resume=True).results
    assert [one.reason.rpartition("failed in ")[2] for one in results] == [
        "3 of 3 runs",
        "2 of 3 runs",
        "",
        "1 of 3 runs",
    ]
    assert runs(folder, "good") == 4
    assert not folder.run("second", resume=True).results[0].reused


def test_a_flaky_pass_is_not_reused(folder):
    assert files(folder).markers("flaky", retries=2, resume=True) == {"flaky": "FLAKY"}
    assert folder.markers("flaky", retries=2, resume=True) == {"flaky": "PASS"}


def test_marks_and_triage_see_the_first_try(folder):
    files(folder, "retries = 5\n")
    marking = f"gradescope={folder.root}/results.json"
    assert folder.run("bad", reporters=marking).results[0].failed_tries == []
    with pytest.raises(gantlet.ConfigError, match="blessed or marked"):
        folder.run(reporters=marking, retries=1)
    with pytest.raises(gantlet.ConfigError, match="would hide"):
        folder.run(retries=1, repeat=2)
    assert "would hide" in folder.refused("triage", "--retries", "1")


def test_pytest_shows_flaky_and_known_tests(folder):
    files(folder, 'known_failures = "known.txt"\n').write({"known.txt": "bad # later\n"})
    done = folder.cli("-v", "--gantlet-retries=2", "--gantlet-exclude=second", program="pytest")
    assert "2 passed, 1 xfailed" in done.stdout and "FLAKY flaky: it passed on try 3" in done.stdout, done.stdout
