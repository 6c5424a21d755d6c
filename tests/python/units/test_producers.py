"""A folder of files that each write TAP or JUnit XML."""

import pytest
from machines import need_sandbox
from projects import needs

import gantlet

CONFIG = '[test.all]\ntimeout = 30\nworker = { files = "t/*", command = ["sh", "$INPUT"], results = "tap" }\n'


def printing(text, status=0):
    return f"cat <<'END'\n{text}\nEND\nexit {status}\n"


def run(folder, files, *select, config=CONFIG, **options):
    folder.write({"gantlet.toml": config} | {f"t/{name}": text for name, text in files.items()})
    return gantlet.run(folder.root / "gantlet.toml", select or None, **options)


def statuses(done):
    return {result.id.partition("all/t/")[2]: result.status for result in done.results}


def test_each_case_of_each_file_has_a_result(folder):
    first = """TAP version 14
ok 1 - same
not ok 2 - same
  ---
  message: 'it differs'
  output: |
    ok 9 - quoted
    Bail out! quoted
  ...
    not ok 1 - inner
    1..1
not ok 3 - outer
ok 4 - a \\# SKIP b
ok 5 - later # SKIP no disk
not ok 6 - someday # TODO
ok 7 - early # TODO
1..7"""
    done = run(
        folder, {"a": printing(first, 2), "b": printing("1..0 # SKIP no network"), "c": printing("1..1\r\nok\r")}
    )
    assert statuses(done) == {
        "a/same": "pass",
        "a/same #2": "fail",
        "a/outer": "fail",
        "a/a # SKIP b": "pass",
        "a/later": "skip",
        "a/someday": "skip",
        "a/early": "pass",
        "b/all": "skip",
        "c/test 1": "pass",
    }
    assert [it.reason for it in done.results if it.status == "fail"] == ["it differs", "not ok 1 - inner"]
    assert not done.fatals


def test_a_file_that_breaks_the_protocol_gets_a_fatal(folder):
    faults = {
        "no plan": printing("ok 1"),
        "planned 2 cases but reported 1": printing("1..2\nok 1"),
        "planned 1 case but reported 2": printing("1..1\nok 1\nok 2"),
        "neither first nor last": printing("ok 1\n1..2\nok 2"),
        "two plans": printing("1..1\nok 1\n1..1"),
        "have the number 1": printing("1..2\nok 1\nok 1"),
        "outside the plan": printing("1..1\nok 2"),
        "bailed out: no disk": printing("1..2\nok 1\nBail out! no disk", 255),
        "exited with status 3": printing("1..1\nok 1", 3),
    }
    done = run(folder, {str(at): text for at, text in enumerate(faults.values())})
    assert len(done.fatals) == len(faults) and not done.ok
    assert [words for words, fatal in zip(faults, done.fatals, strict=True) if words not in fatal.error] == []
    assert set(statuses(done).values()) == {"pass"}


def test_a_case_can_be_selected_and_a_failed_file_run_again(folder):
    files = {"a": printing("1..2\nok 1 x\nnot ok 2 y"), "b": printing("1..1\nok 1 z")}
    assert statuses(run(folder, files, f"{folder.root.name}:all/t/a/x")) == {"a/x": "pass"}
    assert folder.cli("gantlet.toml").returncode == 1
    assert "1 passed, 1 failed" in folder.cli("gantlet.toml", "--failed").stdout


def test_junit_is_read_from_its_file_in_the_sandbox(folder):
    need_sandbox()
    cases = (
        '<testcase classname="A" name="x"/><testcase classname="B" name="x"><failure/></testcase><testcase name="y"/>'
    )
    config = CONFIG.replace('"$INPUT"]', '"$INPUT", "$RESULTS"]').replace("tap", "junit")
    files = {"a": f"echo '<testsuite>{cases}</testsuite>' >$1; exit 1", "b": "true"}
    done = run(folder, files, config=config, sandbox="require")
    assert statuses(done) == {"a/A.x": "pass", "a/B.x": "fail", "a/y": "pass"}
    assert [fatal.error for fatal in done.fatals] == ["it reported no tests"]


def test_files_that_use_the_executable_run_for_each(folder):
    config = 'solution = "good"\nexecutables = { good = "good/p", bad = "bad/p" }\n' + CONFIG.replace(
        '"]', '", "$EXE"]'
    )
    folder.write({"good/p": "#!/bin/sh\necho ok\n", "bad/p": "#!/bin/sh\necho not ok\n"})
    done = run(folder, {"a": 'echo 1..1; echo "$("$1") 1 works"'}, config=config)
    assert {it.executable: (it.name, it.status) for it in done.results} == {
        "good": ("works", "pass"),
        "bad": ("works", "fail"),
    }


@needs("perl")
def test_a_perl_script_that_dies_keeps_its_cases(folder):
    config = CONFIG.replace('"sh"', '"perl"')
    done = run(folder, {"a.t": 'print "1..2\\nok 1 - first\\n"; die "broken"'}, config=config)
    assert statuses(done) == {"a.t/first": "pass"} and "planned 2 cases" in done.fatals[0].error


def test_an_unknown_format_is_refused(folder):
    folder.write({"gantlet.toml": CONFIG.replace('"tap"', '"xml"'), "t/a": ""})
    assert "`xml` is not a known format of results" in folder.refused("gantlet.toml")


def test_a_retry_hides_neither_a_crash_nor_another_cases_failure(folder):
    def tries(name, first, second):
        return f"if [ -e {folder.root}/{name} ]; then {second}; else touch {folder.root}/{name}; {first}; fi\n"

    files = {
        "dies": tries("dies", "echo 1..2; echo ok 1 a; kill -SEGV $$", "echo '1..0 # SKIP'"),
        "swaps": tries("swaps", r"printf '1..2\nok a\nnot ok b\n'", r"printf '1..2\nnot ok a\nok b\n'"),
    }
    done = run(folder, files, retries=1)
    assert len(done.fatals) == 1 and [it.marker for it in done.results if "swaps" in it.id] == ["FLAKY", "FLAKY"]


def test_a_case_that_is_not_there_yet_cannot_be_bisected(folder):
    [result] = run(folder, {"a": printing("1..1\nok 1 - old")}).results
    assert folder.cli("--bisect", result.id.replace("old", "new")).returncode == 125


def test_a_commands_failure_gets_no_second_chance_from_the_journal(folder):
    config = 'test.all = { command = ["sh", "t/a"], results = "tap" }'
    done = run(
        folder, {"a": "[ -e seen ] && echo ok 1 || echo not ok 1; touch seen"}, config=config, out=folder.root / "o"
    )
    assert [it.status for it in done.results] == ["fail"]


@pytest.mark.parametrize("first", ["echo not ok 1", "echo ok 1; kill -SEGV $$"])
def test_a_failure_while_listing_is_not_hidden_by_a_second_run(folder, first):
    config = 'test.all = { command = ["sh", "t/a"], results = "tap" }'
    files = {"a": f"if [ -e seen ]; then echo ok 1; else touch seen; {first}; fi"}
    assert not run(folder, files, config=config, keep=True).ok
    (folder.root / "seen").unlink()
    # A fixture could have mended the failure, so it does not stand here.
    shown = folder.cli(program="pytest").stdout
    assert "1 passed" in shown and "FLAKY" in shown, shown
