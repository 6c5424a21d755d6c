"""A target whose command reports unit tests, in a regular run."""

import json
import shutil
from pathlib import Path

import pytest
from projects import needs

import gantlet

TAP = """package = "p"
[test.unit]
command = ["sh", "tests.sh"]
results = "tap"
timeout = 30
"""
PYTEST = """package = "p"
solution = "ref"
executables = {{ ref = "solution/calc.py", mine = "mine/calc.py" }}
[test.unit]
command = ["python3", "-m", "pytest", "test_calc.py", "--junitxml=$RESULTS"]
results = "junit"
timeout = {timeout}
"""
CASES = """import calc
def test_one(): assert calc.echo(1) == 1
def test_two(): assert calc.echo(2) == 2
def test_three(): assert calc.echo(3) == 3
def test_long(): assert [calc.echo(4)] * 40 + ["end"] == [4] * 40 + ["the very end"][: calc.echo(0)] + ["end"]
"""


def run(folder, *select, **options):
    return gantlet.run(folder.root / "gantlet.toml", select or None, **options)


def by_name(done):
    return {result.name: result for result in done.results}


def markers(done):
    return {result.name: result.marker for result in done.results}


@pytest.fixture
def tap(folder):
    lines = "echo 1..3; echo ok 1 - a; echo not ok 2 - b; echo '# got 3'; echo '# wanted 4'; echo 'ok 3 - c # SKIP'"
    return folder.write({"gantlet.toml": TAP, "tests.sh": f"echo >>../runs; {lines}"})


def runs(folder):
    return len((folder.root.parent / "runs").read_text())


def test_each_case_is_a_result_and_the_command_runs_once(tap):
    done = run(tap)
    assert [(result.id, result.marker) for result in done.results] == [
        ("p:unit/a", "PASS"),
        ("p:unit/b", "FAIL"),
        ("p:unit/c", "SKIP"),
    ]
    assert (done.results[1].reason, done.results[1].actual) == ("got 3", b"got 3\nwanted 4")
    assert runs(tap) == 1


def test_cases_are_selected_as_any_other_test(tap):
    assert markers(run(tap, "unit/a", fail_fast=True)) == {"a": "PASS"}
    run(tap)
    assert markers(run(tap, failed=True)) == {"b": "FAIL"}
    assert markers(run(tap, shard="2/2")) == {"b": "FAIL"}
    assert markers(run(tap, shuffle=True)) == {"a": "PASS", "b": "FAIL", "c": "SKIP"}
    assert "did you mean" in tap.refused("gantlet.toml", "unit/aa", status=5)


def test_resume_runs_nothing_until_a_file_changes(tap):
    tap.write({"tests.sh": ". ./cases.sh", "cases.sh": "echo ok 1 - a"})
    run(tap, resume=True)
    kept = tap.root / ".gantlet/gantlet.toml.cases.json"
    before = kept.stat().st_mtime_ns
    assert run(tap, resume=True).stats.reused == 1 and kept.stat().st_mtime_ns == before
    tap.write({"cases.sh": "echo ok 1 - a; echo not ok 2 - new"})
    assert markers(run(tap, resume=True)) == {"a": "PASS", "new": "FAIL"}
    shutil.copy(Path(__file__).parents[2] / "samples/cases-format-1.json", kept)
    assert markers(run(tap, resume=True)) == {"a": "PASS", "new": "FAIL"}
    assert len(json.loads(kept.read_text())["reports"]) == 2


def test_under_pytest_each_case_is_an_item_and_they_share_a_process(tap):
    done = tap.cli("-m", "pytest", "gantlet.toml", "-q", program="python3")
    assert "1 failed, 1 passed, 1 skipped" in done.stdout, done.stdout
    assert runs(tap) == 2


@pytest.mark.parametrize(
    ("script", "fatal"),
    [
        ("echo ok 1 - a; kill -SEGV $$", "SIGSEGV"),
        ("echo 1..2; echo ok 1 - a", "planned 2 cases but reported 1"),
        ("echo ok 1 - a; exit 3", "status 3"),
    ],
)
def test_a_command_that_ends_badly_is_never_green(tap, script, fatal):
    done = run(tap.write({"tests.sh": script}))
    assert markers(done) == {"a": "PASS"} and fatal in done.fatals[0].error and not done.ok


def test_a_command_without_cases_fails(tap):
    [result] = run(tap.write({"tests.sh": "true"})).results
    assert (result.id, result.cause) == ("p:unit", "listing")


def test_pytest_keeps_whole_messages_and_goes_on_after_a_hang_or_a_crash(folder):
    wrong = """import os, time
def echo(n):
    if n == 2: time.sleep(600)
    if n == 1: os._exit(0)
    return n or 1
"""
    files = {"solution/calc.py": "def echo(n): return n", "mine/calc.py": wrong, "test_calc.py": CASES}
    done = run(folder.write(files | {"gantlet.toml": PYTEST.format(timeout=3)}), executables="mine")
    causes = {name: result.cause for name, result in by_name(done).items()}
    assert causes == {"test_one": "exit-status", "test_two": "timeout", "test_three": None, "test_long": "reported"}
    assert (
        b"'the very end'" in by_name(done)["test_long"].actual and b"truncated" not in by_name(done)["test_long"].actual
    )
    assert {(result.executable, result.toolchain) for result in done.results} == {("mine", None)}
    assert not done.fatals and sorted(path.name for path in (folder.root / "mine").iterdir()) == ["calc.py"]


@needs("cc")
def test_a_c_driver_keeps_the_lines_that_it_never_flushed(folder):
    config = """solution = "ref"
executables = { ref = "solution/calc.c", crash = "crash/calc.c", broken = "broken/calc.c" }
[test.unit]
build = ["cc", "driver.c", "calc.c", "-o", "driver"]
command = ["./driver"]
results = "tap"
"""
    driver = """#include <stdio.h>
int half(int);
int main(void) { for (int n = 1; n < 4; n++) printf("%sok %d - case %d\\n", half(2 * n) == n ? "" : "not ", n, n); }
"""
    sources = {
        "solution/calc.c": "int half(int n) { return n / 2; }",
        "crash/calc.c": "int half(int n) { return n == 4 ? *(volatile int *)0 : n / 2; }",
        "broken/calc.c": "int half(int n) { return oops; }",
    }
    done = run(folder.write(sources | {"gantlet.toml": config, "driver.c": driver, "calc.c": "a stub"}))
    causes = {name: [it.cause for it in done.results if it.executable == name] for name in ("ref", "crash", "broken")}
    assert causes == {"ref": [None] * 3, "crash": [None, "signal", "signal"], "broken": ["build"] * 3}
    assert b"oops" in done.results[-1].steps[-1].stderr


JUNIT = Path("/usr/share/java/junit-platform-console-standalone.jar")


@pytest.mark.extra_tools
@pytest.mark.skipif(not JUNIT.exists(), reason="needs Debian's junit5")
def test_junit_5_reports_into_a_folder_and_survives_an_endless_loop(folder):
    names = "junit-jupiter-api junit-jupiter-engine junit-platform-commons junit-platform-console opentest4j picocli"
    names += " junit-platform-engine junit-platform-launcher junit-platform-reporting apiguardian-api"
    names += " open-test-reporting-events open-test-reporting-schema"
    path = ":".join([".", *(f"/usr/share/java/{name}.jar" for name in names.split())])
    config = f"""solution = "ref"
executables = {{ ref = "solution/Calc.java", mine = "mine/Calc.java" }}
[test.unit]
build = ["javac", "-cp", "{path}", "CalcTest.java"]
command = ["java", "-cp", "{path}", "org.junit.platform.console.ConsoleLauncher", "-c", "CalcTest",
           "--reports-dir=$RESULTS"]
results = "junit"
timeout = 6
"""
    cases = "".join(f"@Test void case{n}() {{ Assertions.assertEquals({n}, Calc.echo({n})); }}" for n in (1, 2, 3))
    files = {
        "CalcTest.java": f"import org.junit.jupiter.api.*; class CalcTest {{ {cases} }}",
        "solution/Calc.java": "class Calc { static int echo(int n) { return Helper.same(n); } }",
        "solution/Helper.java": "class Helper { static int same(int n) { return n; } }",
        "mine/Calc.java": "class Calc { static int echo(int n) { while (n == 2) {} return 1; } }",
    }
    found = by_name(run(folder.write(files | {"gantlet.toml": config}), executables="mine", sandbox="require"))
    assert found["case1"].marker == "PASS" and "timed out" in found["case2"].reason
    assert found["case3"].reason == "expected: <3> but was: <1>" and b"org.junit.platform" not in found["case3"].actual


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ('command = ["true"]', "`results` is missing"),
        ('command = ["true"]\nresults = "xunit"', "did you mean `junit`"),
        ('binary = "true"\nresults = "tap"', "`results` has no meaning beside `binary`"),
    ],
)
def test_a_mistake_in_the_target_is_named(folder, keys, said):
    assert said in folder.write({"gantlet.toml": f"[test.unit]\n{keys}\n"}).refused("gantlet.toml")
