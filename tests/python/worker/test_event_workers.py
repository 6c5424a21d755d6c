"""Files that each get one process, which reports its own tests."""

import pytest
from targets import END, WORKER, causes, declare, event, printing, problems, reported, start

FILE = "p:spec/spec/a.sh"


def worker(folder, *code, keys=""):
    return declare(folder, f"[test.spec]\n{keys}\n{WORKER}", {"spec/a.sh": "".join(code)})


def test_each_event_is_a_result_and_the_suite_counts_once(folder):
    statuses = ["PASS", "FAIL", "ERROR", "SKIP", "IGNORE"]
    results = [reported(f"g/{status}", status, None if status == "PASS" else "why") for status in statuses]
    run = worker(folder, start(6), start(6), *results, reported("g/PASS"), END, END, keys='labels = ["l"]').run()
    assert [result.marker for result in run.results] == ["PASS", "FAIL", "ERROR", "SKIP", "SKIP", "PASS"]
    assert [result.id for result in run.results] == [f"{FILE}/g/{name}" for name in [*statuses, "PASS #2"]]
    assert (run.results[1].reason, run.results[1].labels) == ("why", ["l"])
    assert (run.stats.suites, run.stats.total, run.fatals) == (1, 6, ())


def test_stray_output_is_kept_with_the_next_result_and_is_no_failure(folder):
    noise = printing("one", '{"event": "MINE"}', "{ broken")
    run = worker(folder, start(2), noise, reported("a"), reported("b"), "echo after; echo err >&2\n", END).run()
    first, last = (result.steps[0] for result in run.results)
    assert run.ok and first.stdout == b'one\n{"event": "MINE"}\n{ broken\n'
    assert (last.stdout, last.stderr) == (b"after\n", b"err\n")


@pytest.mark.parametrize(
    ("count", "ending", "words"),
    [
        (2, "kill -SEGV $$", "killed by SIGSEGV"),
        (2, "sleep 600", "limit of 0.5 s, after 1 result"),
        (1, END + "exit 1", "exited with status 1"),
        (2, END, "announced 2 tests but reported 1"),
        (0, END, "announced 0 tests but reported 1"),
        (2, "printf no-newline;" + reported("b") + END, "on a line of its own"),
        (1, "", "without SUITE_END"),
        (2, event("FATAL", error="first") + event("FATAL", error="second") + END + "exit 9", "first"),
        (1, event("TEST_RESULT", status="pass") + END, "malformed"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_trouble_gives_exactly_one_fatal_and_the_results_stand(folder, count, ending, words):
    keys = "timeout = 0.5" * ("sleep" in ending)
    run = worker(folder, start(count), reported("a"), "echo last; echo err >&2\n", ending, keys=keys).run()
    [fatal] = run.fatals
    assert causes(run) == {f"{FILE}/a": None} and not run.ok and run.stats.suites == 1
    assert fatal.suite == FILE and words in fatal.error
    assert fatal.step.stdout.startswith(b"last\n") and fatal.step.stderr == b"err\n"


@pytest.mark.parametrize(("code", "words"), [("", "no SUITE_START"), (start(0) + END, "has no tests")])
def test_a_worker_without_tests_is_no_pass(folder, code, words):
    done = worker(folder, code).cli()
    assert done.returncode == 1 and words in done.stdout


def test_status_1_may_repeat_that_a_test_failed(folder):
    assert worker(folder, start(1), reported("a", "FAIL"), END, "exit 1").run().fatals == ()


def test_every_line_of_a_message_is_shown(folder):
    trace = "\n\x1b[2Jat one\nat " + "x" * 300 + "\nat three"
    worker(folder, start(1), reported("a", "FAIL", "wrong" + trace), event("FATAL", error="broke" + trace))
    shown, run = folder.cli("--reporter", "compact").stdout, folder.run()
    assert shown.count("| at three") == run._repr_html_().count("at three") == 2 and "\x1b" not in shown
    assert (run.results[0].reason, run.results[0].actual.decode()) == ("wrong", "wrong" + trace)


def test_a_file_may_be_its_own_command_and_no_files_is_a_failure(folder):
    config = 'test.own = { worker.files = "a", env.WORD = "w", cwd = "in" }\ntest.none.worker.files = "*.sh"'
    code = f'#!/bin/sh\n[ "$WORD" = w -a -f here ] || exit\n{start(1)}{reported("t")}{END}'
    assert causes(declare(folder, config, {"a": code, "in/here": ""}).run()) == {"p:own/a/t": None, "p:none": "listing"}


@pytest.mark.parametrize(
    ("selectors", "names"),
    [
        ([f"{FILE}/g/a*"], ["g/a*"]),
        (["spec/spec/a.sh/g"], ["g/a*", "g/ab"]),
        (["spec/a.sh/h", "spec/a.sh/*b"], ["g/ab", "h"]),
        ([f"{FILE}/h", FILE], ["g/a*", "g/ab", "h"]),
    ],
)
def test_a_selector_reaches_into_a_file(folder, monkeypatch, selectors, names):
    monkeypatch.chdir(folder.root)
    run = worker(folder, start(3), *map(reported, ["g/a*", "g/ab", "h"]), END).run(*selectors)
    assert run.ok and [result.name for result in run.results] == names


def test_a_mistyped_name_is_never_hidden(folder):
    worker(folder, start(1), reported("adds"), END)
    [fatal] = folder.run(f"{FILE}/adds", f"{FILE}/addz").fatals
    assert fatal.error == "the worker has no test `addz`; did you mean `adds`?"
    assert problems(folder, "p:spec/spec/b.sh/adds")[0].code == "no-match"


def test_a_file_stays_on_record_until_all_of_it_passes(folder):
    assert not worker(folder, start(2), reported("a")).run().ok
    assert worker(folder, start(2), reported("a"), reported("b"), END).run(f"{FILE}/a").ok
    assert folder.run(failed=True).stats.passed == 2
    assert "failed last time" in problems(folder, failed=True)[0].message
