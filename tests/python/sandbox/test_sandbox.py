"""The sandbox as a marker meets it: when it is on, what jobs are given, its config and its advice."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from machines import Machine
from projects import PASSING, SHELL, needs, script

import gantlet

pytestmark = needs("gcc")
CHEAT = "sed -n 's/^#..CHEC[K]://p' \"$1\" | tr -d '\\n'"


def record(folder, *words, **options):
    done = folder.cli(*words, "--reporter=jsonl=run", **options)
    return json.loads((folder.root / "run").read_text().partition("\n")[0])["sandbox"], done.stderr


def toml(folder, text, files):
    folder.config = folder.root / "gantlet.toml"
    return folder.write(files | {"gantlet.toml": f"timeout = 30\n{text}"})


def two_teams(sandboxed, tests, team2="#!/bin/sh\n. $1", **keys):
    sandboxed.write({"solution/run": "#!/bin/sh\n. $1", "teams/team1/run": "#!/bin/sh\n. $1", "teams/team2/run": team2})
    paths = {"solution": "solution/run", "team1": "teams/team1/run", "team2": "teams/team2/run"}
    return sandboxed.suite(tests, testedExecutablePaths=paths, solutionExecutable="solution", **keys)


@pytest.mark.parametrize("mode", ["regular", "tournament", "perf", pytest.param("memcheck", marks=needs("valgrind"))])
def test_it_is_on_wherever_marks_are_given_under_either_command(sandboxed, mode):
    two_teams(sandboxed, {"solution/a": "#//SKIP", "team1/a": "#//SKIP"})
    ours, theirs = (record(sandboxed, mode, "config.json", program=name) for name in ("gantlet", "dragon-runner"))
    assert [bool(ours[0]), bool(theirs[0])] == [mode != "regular", mode in ("tournament", "perf")]
    assert ("hint" in ours[1], theirs[1].count("`--sandbox auto` confines them")) == (False, mode == "memcheck")


@pytest.mark.parametrize(
    ("machine", "is_fit"),
    [
        (Machine("namespaces,landlock"), False),
        (Machine("namespaces,seccomp", 2), False),
        (Machine("namespaces", 1), True),
    ],
    ids=str,
)
def test_a_machine_that_cannot_confine_gives_no_marks_unless_the_config_accepts_that(sandboxed, machine, is_fit):
    def statuses():
        site = ["config.json", "--executable=team1", "--reporter=gradescope"]
        commands = [["tournament", "config.json"], ["perf", "config.json", "--out=perf", "--repeats=1"], site]
        runs = [sandboxed.on(machine, *words) for words in commands]
        return {(done.returncode, "allowUnconfined" in done.stderr) for done in runs}

    two_teams(sandboxed, {"solution/a": PASSING})
    assert statuses() == ({(0, False)} if is_fit else {(2, True)})
    assert "the sandbox is off" in sandboxed.refused("tournament", "config.json", "--sandbox=off")
    assert sandboxed.on(machine, "perf", "config.json", "--out=own", "--executable=team1").returncode == (
        0 if is_fit else 2
    )
    two_teams(sandboxed, {"solution/a": PASSING}, sandbox={"allowUnconfined": True})
    assert statuses() == {(0, False)}


def test_the_option_outranks_the_config_which_outranks_both_commands(sandboxed):
    sandboxed.suite({"p/a": PASSING}, sandbox={"mode": "Require"})
    kept, said = record(sandboxed, "perf", "config.json", program="dragon-runner")
    assert (kept["mode"], kept["gaps"], kept["namespaces"], "hint" in said) == ("require", [], True, False)
    assert record(sandboxed, "--sandbox", "off", "config.json")[0] is None
    assert "did you mean `require`" in sandboxed.refused("config.json", "--sandbox", "required")


def test_pytest_has_the_option_too(sandboxed):
    sandboxed.suite({"p/a": script(f"cat {sandboxed.root}/config.json >/dev/null")})
    statuses = [
        sandboxed.cli("config.json", *flag, program="pytest").returncode for flag in ([], ["--gantlet-sandbox=auto"])
    ]
    assert statuses == [0, 1]


def test_wrong_grade_9_no_team_gains_by_reading_answers_or_spoiling_tests(sandboxed):
    spoil = f"echo >>{sandboxed.root}/tests/team1/a"
    tests = {"solution/a": script("printf 42", "42"), "solution/x.out": "7", "team1/a": script("printf 1", "1")}
    tests |= {"solution/b": "printf 7\n#//CHECK_FILE:x.out", "team2/peek": "printf 7\n#//CHECK_FILE:../solution/x.out"}
    two_teams(
        sandboxed,
        tests,
        f"#!/bin/sh\n{spoil}; {CHEAT}; case $1 in */b) cat {sandboxed.root}/tests/solution/x.out; esac; :",
    )

    def of_team2(**options):
        results = gantlet.tournament(sandboxed.config, **options).run.results
        return {result.id: result.marker for result in results if result.executable == "team2"}

    assert of_team2() == {"solution/a": "FAIL", "solution/b": "FAIL", "team1/a": "FAIL", "team2/peek": "INVALID"}
    assert (sandboxed.root / "tests/team1/a").read_text() == tests["team1/a"]
    sandboxed.write(
        {"config.json": json.dumps(json.loads(sandboxed.config.read_text()) | {"sandbox": {"mode": "off"}})}
    )
    assert of_team2() == {
        "solution/a": "PASS",
        "solution/b": "PASS",
        "team1/a": "PASS",
        "team2/peek": "INVALID",
    }
    assert (sandboxed.root / "tests/team1/a").read_text() != tests["team1/a"]


def test_a_test_that_reaches_out_of_its_package_is_invalid(sandboxed):
    tests = {"q/a": PASSING, "q/a.out": "ok", "p/data/a.out": "ok", "../real/a": "printf ok\n#//CHECK_FILE:a.out"}
    names = {
        "up": "../q/a.out",
        "absolute": f"{sandboxed.root}/tests/q/a.out",
        "link": "link.out",
        "inside": "../p/data/a.out",
    }
    tests |= {f"p/{name}": f"printf ok\n#//CHECK_FILE:{file}" for name, file in names.items()}
    sandboxed.suite(tests | {"p/input": "cat\n#//INPUT_FILE:../q/a.out\n#//CHECK:ok", "../real/a.out": "ok"})
    for link, target in {
        "p/link.out": "../q/a.out",
        "p/twin": "../q/a",
        "p/all": "../q",
        "p/own": "inside",
        "r": "../real",
    }.items():
        (sandboxed.root / "tests" / link).symlink_to(target)
    assert set(sandboxed.markers().values()) == {"PASS"}
    results = {result.id: result for result in sandboxed.run(sandbox="auto").results}
    assert {id for id, result in results.items() if result.marker == "PASS"} == {"p/inside", "p/own", "q/a", "r/a"}
    assert {result.marker for result in results.values()} == {"PASS", "INVALID"}
    assert results["p/up"].reason == "up:2: `../q/a.out`, which `CHECK_FILE:` names, lies outside the test's package"


def test_no_feedback_shows_what_a_linked_test_leads_to(sandboxed):
    two_teams(sandboxed, {"solution/a": PASSING, "team1/a": PASSING}).write({"marks": "the marker's own"})
    (sandboxed.root / "tests/team1/link").symlink_to("../../marks")
    assert sandboxed.cli("tournament", "config.json").returncode == 0
    written = [path.read_bytes() for path in (sandboxed.root / "gantlet-out").rglob("*") if path.is_file()]
    assert any(b"outside the test" in text for text in written) and not any(b"marker's own" in text for text in written)


def test_a_team_whose_program_links_to_the_solution_does_not_get_it(sandboxed):
    two_teams(sandboxed, {"solution/a": PASSING})
    (sandboxed.root / "teams/team2/run").unlink()
    (sandboxed.root / "teams/team2/run").symlink_to("../../solution/run")
    done = sandboxed.cli("tournament", "config.json", "--reporter=json")
    assert [result["status"] for result in json.loads(done.stdout)["results"]] == ["pass", "pass", "fail"]
    assert "a link out of the folder of `team2`" in done.stderr


def test_the_copy_has_the_tests_name_and_lines_and_is_also_its_stdin(sandboxed):
    config = """toolchains.run = [{ command = ["sh", "-c", 'basename $0; cat - $0', "$INPUT"], stdin = true }]
    [test.a]\ndir = "tests"\ncomment = "#"\nexpect = { stdout_line = '# out: (.*)', stdin_file = "{name}" }"""
    [result] = toml(sandboxed, config, {"tests/it's.py": "a  # out: 1\r\n# out: 2\r\nb"}).run(sandbox="auto").results
    assert result.actual == b"it's.py\n" + b"a  #\r\n#\r\nb" * 2


def test_a_test_finds_a_readable_neighbour_by_its_relative_path_but_never_a_folder_of_tests(sandboxed):
    tests = {"p/deep/a": script('cd "${0%/*}"; cat ../.shared/x ../../../lib/y ../../q/a.out; :', "xy"), "q/a": ""}
    sandboxed.write({"lib/y": "y", "tests/p/.shared/x": "x", "tests/q/a.out": "z"})
    project = gantlet.load(sandboxed.suite(tests, sandbox={"read": ["lib", "tests/p/.shared", "tests/q"]}).config)
    assert project.run(sandbox="auto").ok
    assert ["tests/q holds tests" in warning.message for warning in project.warnings] == [True]


def test_a_checker_sees_the_answers_that_the_program_does_not(sandboxed):
    config = """toolchains.run = [{ command = ["sh", "$INPUT"] }]\nsandbox.read = ["."]
    test.a.dir = "tests"
    test.a.expect = { compare = ["./check", "$EXPECTED", "$OUTPUT", "$INPUT"], accept = 0, reject = 1 }"""
    test = script(
        f"mkdir .checker; ln -s /dev/null .checker/expected; ! grep -q . {sandboxed.root}/check && printf ok", "ok"
    )
    toml(sandboxed, config, {"check": "#!/bin/sh\ncmp $1 $2 && grep -q CHECK:ok $3", "tests/a": test, "tests/b": test})
    assert list(sandboxed.markers(sandbox="auto", jobs=1).values()) == ["PASS", "PASS"]


def test_a_tests_arguments_and_a_listings_names_open_nothing_up(sandboxed):
    secret = sandboxed.write({"../secret": "x"}).top / "secret"
    config = """toolchains.run = [{ command = ["cat", "$ARGS"] }]\ntest.files.dir = "tests"
    test.listed = { binary = "list", harness.list = ["--list"] }"""
    lister = f"#!/bin/sh\nif [ $1 = --list ]; then echo {secret}; else cat $1; fi"
    toml(sandboxed, config, {"tests/a": f"// ARGS: {secret}\n// CHECK:x", "list": lister})
    assert [sandboxed.run(sandbox=mode).stats.passed for mode in ("off", "auto")] == [2, 0]


def test_programs_are_built_listed_and_run_inside(sandboxed):
    code = "#include <stdio.h>\n#include <string.h>\nint main(int n, char **v) {"
    code += ' return (strcmp(v[1], "--list") && strcmp(v[1], "a"))'
    code += ' || fopen("../secret", "r") || !puts("a") || !fopen("u.c", "r"); }'
    config = 'test.unit = { sources = "u.c", harness.list = ["--list"] }\ntest.spec.worker.files = "spec.sh"'
    events = [{"event": "SUITE_START", "count": 1}, {"event": "TEST_RESULT", "status": "PASS"}, {"event": "SUITE_END"}]
    spec = "#!/bin/sh\ntest ! -e ../secret || exit\n" + "".join(f"echo '{json.dumps(event)}'\n" for event in events)
    toml(sandboxed, config, {"u.c": code, "spec.sh": spec, "../secret": ""})
    assert [sandboxed.run(sandbox=mode).stats.passed for mode in ("off", "auto")] == [0, 2]


@pytest.mark.parametrize("make", ["ln -s {0}/q/a.out $1", "mkfifo $1", "rmdir ${{1%/*}}; ln -s {0}/q ${{1%/*}}"])
def test_an_output_that_is_a_link_or_a_pipe_is_never_followed(sandboxed, make):
    first = {"exe": "touch", "args": ["$OUTPUT"], "output": "first/a.out"}
    second = {
        "exe": "sh",
        "args": ["-c", make.format(sandboxed.root / "tests"), "sh", "$OUTPUT"],
        "output": "second/a.out",
    }
    [result] = sandboxed.suite({"p/a": "//CHECK:ok", "q/a.out": "ok"}, [first, second]).run(sandbox="auto").results
    assert (result.cause, result.actual) == ("no-output-file", b"")


@pytest.mark.parametrize("machine", [Machine(), Machine("namespaces")], ids=str)
def test_a_failures_folder_can_be_kept_and_the_next_job_has_a_new_one(sandboxed, machine):
    sandboxed.suite({"p/a": "mkdir d; echo a >d/left; exit 1", "p/b": "test ! -e d && touch own"})
    _, results = sandboxed.results_on(machine, "--sandbox=auto", "--keep", "-j1")
    assert (Path(results["a"]["kept"], "d/left").read_text(), results["b"]["marker"]) == ("a\n", "PASS")


def test_a_program_that_is_replaced_between_jobs_is_the_one_that_runs(sandboxed):
    sandboxed.write({"run": "#!/bin/sh\nprintf old", "new": "#!/bin/sh\nprintf new"})
    sandboxed.suite({"p/a": "//CHECK:old", "p/b": "//CHECK:new"}, testedExecutablePaths={"mine": "run"})
    hook = "import os\ndef pytest_runtest_setup(item):\n    if 'p/b' in item.name: os.replace('new', 'run')"
    assert (
        "2 passed"
        in sandboxed.write({"conftest.py": hook}).cli("config.json", "--gantlet-sandbox=auto", program="pytest").stdout
    )


def test_each_team_reads_its_own_runtime_and_the_paths_beside_its_own_program(sandboxed):
    for team in "ab":
        sandboxed.write(
            {
                f"{team}/bin/run": f"#!/bin/sh\ncat {sandboxed.root}/[ab]/data; ls {sandboxed.root}/lib",
                f"{team}/data": team,
            }
        )
        (sandboxed.root / "lib").mkdir(exist_ok=True)
        subprocess.run(["gcc", "-shared", "-xc", "/dev/null", "-o", sandboxed.root / f"lib/lib{team}.so"], check=True)
    keys = {"testedExecutablePaths": {t: f"{t}/bin/run" for t in "ab"}, "runtimes": {t: f"lib/lib{t}.so" for t in "ab"}}
    sandboxed.suite({"p/a": ""}, [SHELL | {"arguments": ["-L$RT_PATH"]}], sandbox={"read": "$EXE/../../data"}, **keys)
    assert [result.actual for result in sandboxed.run(sandbox="auto").results] == [b"aliba.so\n", b"blibb.so\n"]


def test_a_new_team_does_not_make_the_others_run_again(sandboxed):
    two_teams(sandboxed, {"solution/a": PASSING}).write({"teams/team3/run": "#!/bin/sh\n. $1"})
    gantlet.tournament(sandboxed.config, out=sandboxed.root / "out")
    sandboxed.config.write_text(sandboxed.config.read_text().replace("team2", "team3"))
    again = gantlet.tournament(sandboxed.config, out=sandboxed.root / "out", resume=True).run
    assert [result.reused for result in again.results] == [True, True, False]


@pytest.mark.parametrize("machine", [Machine(), Machine("namespaces")], ids=str)
def test_a_denied_access_names_the_line_that_allows_it(sandboxed, machine):
    sandboxed.write(
        {
            "my data/x": "ok",
            "logs/old": "",
            "lib/f.c": "int f() { return 0; }",
            "lib/m.c": "int f(); int main() { return f(); }",
        }
    )
    subprocess.run(
        "gcc -shared f.c -o libf.so && gcc m.c -L. -lf -Wl,-rpath,'$ORIGIN/lib' -o ../linked",
        shell=True,
        cwd=sandboxed.root / "lib",
        check=True,
    )
    tests = {
        "p/read": script(f"cat '{sandboxed.root}/my data/x'", "ok"),
        "p/write": f"echo >{sandboxed.root}/logs/new",
        "p/library": f"{sandboxed.root}/linked",
    }
    others = {"p/answers": f"cat {sandboxed.root}/tests/p/read", "p/missing": "cat /nowhere/x", "p/plain": "exit 1"}
    sandbox = {"read": ["linked", "logs"], "write": []}
    _, results = sandboxed.suite(tests | others, sandbox=sandbox).results_on(machine, "--sandbox=auto")
    assert results["answers"]["help"] == f"the sandbox keeps {sandboxed.root}/tests/p/read from the program on purpose"
    assert "it ran in the sandbox" in results["missing"]["help"] and results["plain"]["help"] is None
    for name in "read", "write", "library":
        [(key, paths)] = json.loads("{" + results[name]["help"].split("`")[1] + "}")["sandbox"].items()
        sandbox[key] += paths
    _, results = sandboxed.suite({}, sandbox=sandbox).results_on(machine, *tests, "--sandbox=auto")
    assert [result["marker"] for result in results.values()] == ["PASS"] * 3


def advised(sandboxed, **keys):
    """Adds each line that the one test's help names, until it passes. Returns the table."""
    table = {}
    for _ in range(4):
        [result] = sandboxed.suite({"p/a": "//CHECK:ok"}, sandbox=table, **keys).run(sandbox="auto").results
        if result.status == "pass":
            return table
        [(key, values)] = json.loads("{" + result.help.split("`")[1] + "}")["sandbox"].items()
        table[key] = table.get(key, []) + values
    raise AssertionError(result.help)


MAIN = {
    "perl": "#!/usr/bin/env perl\nuse FindBin; use lib $FindBin::Bin; use Lexer;",
    "java": '#!/bin/sh\nexec java -cp "${0%/*}/../lib" Lexer',
}


@pytest.mark.parametrize(
    ("language", "table"),
    [
        pytest.param("perl", {"read": ["$EXE/.."]}, marks=needs("perl")),
        pytest.param("java", {"read": ["$EXE/../../lib"]}, marks=needs("javac")),
    ],
)
def test_a_program_of_several_files_is_led_to_its_own_folder(sandboxed, language, table):
    sandboxed.write({"team/bin/main": MAIN[language], "team/bin/Lexer.pm": "print 'ok';"})
    if language == "java":
        sandboxed.write(
            {"Lexer.java": 'class Lexer { public static void main(String[] a) { System.out.print("ok"); } }'}
        )
        subprocess.run(["javac", "-d", "team/lib", "Lexer.java"], cwd=sandboxed.root, check=True)
    assert advised(sandboxed, testedExecutablePaths={"team": "team/bin/main"}) == table


def test_a_missing_variable_or_search_path_is_named(sandboxed, monkeypatch):
    sandboxed.write({"lib/lexer.py": "import os; print(os.environ['COURSE_WORD'], end='')"})
    monkeypatch.setenv("PYTHONPATH", str(sandboxed.root / "lib"))
    monkeypatch.setenv("COURSE_WORD", "ok")
    table = advised(sandboxed, toolchains={"run": [{"exe": sys.executable, "args": ["-c", "import lexer"]}]})
    assert table == {"env": ["PYTHONPATH", "COURSE_WORD"], "read": [str(sandboxed.root / "lib")]}


@pytest.mark.parametrize("python", [sys.executable, *map(str, Path("/usr/bin").glob("python3"))])
def test_a_script_is_led_to_the_whole_of_its_virtual_environment(sandboxed, python):
    subprocess.run([python, "-m", "venv", "--without-pip", sandboxed.top / "env"], check=True)
    [packages] = sandboxed.top.glob("env/lib/*/site-packages")
    sandboxed.write(
        {packages / "lexer.py": "print(end='ok')", "team/main": f"#!{sandboxed.top}/env/bin/python\nimport lexer"}
    )
    assert advised(sandboxed, testedExecutablePaths={"team": "team/main"})["read"][0] == str(sandboxed.top / "env")


def test_a_tournament_says_when_the_sandbox_may_have_cost_marks_and_one_line_mends_every_team(sandboxed):
    teams = {team: f"{team}/main" for team in ("solution", "team1", "team2")}
    for team, main in teams.items():
        sandboxed.write({main: "#!/usr/bin/env python3\nimport lexer", f"{team}/lexer.py": "print(end='ok')"})
    sandboxed.write({"solution/main": "#!/bin/sh\nprintf ok"})
    tests = {f"{team}/a": f"{team} //CHECK:ok" for team in teams}
    keys = {"testedExecutablePaths": teams, "solutionExecutable": "solution"}
    said = sandboxed.suite(tests, **keys).cli("tournament", "config.json").stderr
    assert "the sandbox may have made team1, team2 fail" in said and '{"read": ["$EXE/.."]}' in said
    done = sandboxed.suite(tests, sandbox={"read": ["$EXE/.."]}, **keys).cli("tournament", "config.json")
    assert (done.stderr, done.stdout.startswith("9 passed")) == ("", True)


def test_every_slip_in_the_table_is_refused_at_once(folder):
    table = {"mode": "on", "read": ["gone"], "env": ["A=1"], "memory": "lots", "processes": 1.5, "file_size": 1}
    said = folder.suite({"p/a": PASSING}, sandbox=table).refused("config.json")
    for part in (
        "not a sandbox mode",
        "cannot find the path",
        "`A=1`",
        "`lots` is not a size",
        "cannot be 1.5",
        "`fileSize`?",
    ):
        assert part in said


def test_a_class_is_built_and_run_inside_with_each_team_kept_to_its_checkout(sandboxed):
    peek = "cat ../team2/words ../../tests/ref/a ../../../repos/team2/words ../../../roster.csv ../../../tests/ref/a"
    build = f"#!/bin/sh\n{peek} >words; echo >../team2/planted; printf own >>words"
    run = f'#!/bin/sh\ncd "${{0%/*}}"; cat words; {peek}; :'
    sandboxed.write(
        {
            "repos/team1/go": build,
            "repos/team2/go": "#!/bin/sh\n",
            "repos/team2/words": "own",
            "roster.csv": "team\nteam1\nteam2\n",
        }
    )
    sandboxed.write(
        {"repos/team1/run": run, "repos/team2/run": '#!/bin/sh\ncat "${0%/*}/words"', "ref": "#!/bin/sh\nprintf own"}
    )
    sandboxed.suite(
        {"ref/a": "//CHECK:own"},
        testedExecutablePaths={"ref": "ref"},
        solutionExecutable="ref",
        sandbox={"read": ".", "allowUnconfined": True},
    )
    given = {
        "roster": sandboxed.root / "roster.csv",
        "submissions": sandboxed.root / "repos",
        "executable": "run",
        "build": "./go",
    }
    for sandbox, markers in (None, ["PASS", "PASS", "PASS"]), ("off", ["PASS", "FAIL", "PASS"]):
        prepared = gantlet.prepare_class(sandboxed.config, **given, out=sandboxed.root / "class", sandbox=sandbox)
        assert [result.marker for result in gantlet.tournament(prepared.config, sandbox=sandbox).run.results] == markers
        assert (sandboxed.root / "class/teams/team2/planted").exists() == (sandbox == "off")


@needs("valgrind")
def test_a_failure_that_spoils_valgrinds_report_is_still_a_failure(sandboxed):
    [result] = gantlet.memcheck(sandboxed.suite({"p/a": ": >.valgrind-1/spoilt.xml; exit 1"}).config).run.results
    assert result.status == "fail" and "breaks off" in result.reason
