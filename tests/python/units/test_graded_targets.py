"""Every kind of target in a tournament, where each runs on each team's submission."""

import json

import pytest
from machines import need_sandbox
from projects import needs

import gantlet

PASS_ALL = """import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""
RIGHT, WRONG = "def echo(n): return n\n", "def echo(n): return 1\n"


@pytest.fixture(autouse=True)
def confined():
    need_sandbox()


def lay_out(folder, program, teams, target, files):
    """`teams` has the files of each, and of `ref`. Each is in a folder of its name."""
    executables = "".join(f'executables.{team} = "{team}/{program}"\n' for team in teams)
    config = f'package = "p"\nsolution = "ref"\ntimeout = 30\n{executables}[test.unit]\npoints = 10\n{target}\n'
    handed_in = {f"{team}/{name}": text for team, own in teams.items() for name, text in own.items()}
    return folder.write(handed_in | files | {"gantlet.toml": config})


def play(folder, *more):
    """Each team's results by their names."""
    done = folder.cli("tournament", "gantlet.toml", "--out", "out", *more)
    assert done.returncode == 0, done.stderr
    run, results = gantlet.open_run(folder.root / "out/run.jsonl"), {}
    assert not run.fatals and not run.stats.errors
    for result in run.results:
        results.setdefault(result.executable, {})[result.name] = result
    return results


def passed(results):
    return {team: [name for name, it in own.items() if it.status == "pass"] for team, own in results.items()}


def test_the_solutions_cases_are_the_list(folder):
    teams = {
        "ref": "echo ok 1 - a; echo ok 2 - b",
        "missing": "echo ok 1 - a",
        "skipping": "echo ok 1 - a; echo 'ok 2 - b # SKIP'",
        "inventing": "echo ok 1 - a; echo ok 2 - c; echo ok 3 - a",
        "repeating": "echo ok 1 - a; echo ok 2 - b; echo not ok 2 - b",
        "wordy": "echo ok 1 - a; echo 'not ok 2 - b: got 3'",
        "wrecking": "echo ok 1 - a; exec >&-; cd ..; rm -rf submission .results; ln -s /etc .results; exit 127",
    }
    teams = {team: {"calc.sh": text} for team, text in teams.items()}
    lay_out(folder, "calc.sh", teams, 'command = ["sh", "-c", "sh $EXE >$RESULTS"]\nresults = "tap"', {})
    results = play(folder)
    assert passed(results) == {team: ["a"] for team in teams} | {"ref": ["a", "b"], "wrecking": []}
    assert {tuple(it.id for it in own.values()) for own in results.values()} == {("p:unit/a", "p:unit/b")}
    assert {own["b"].status for team, own in results.items() if team != "ref"} == {"fail"}
    assert all(it.reused for it in play(folder, "--resume")["missing"].values())
    folder.write({"missing/calc.sh": teams["ref"]["calc.sh"]})
    again = play(folder, "--resume")
    assert passed(again)["missing"] == ["a", "b"] and again["wordy"]["a"].reused


def test_a_case_on_which_the_solution_is_unsteady_counts_for_nobody(folder):
    # Of its runs, only the first two pass `b`: the one that lists the cases, and the one that is recorded.
    count = folder.root / "shared/count"
    varying = f"echo ok 1 - a; echo >>{count}; [ $(wc -l <{count}) -le 2 ] || printf 'not '; echo ok 2 - b"
    teams = {"ref": varying, "team1": "echo ok 1 - a; echo not ok 2 - b"}
    target = 'command = ["sh", "$EXE"]\nresults = "tap"\n[sandbox]\nwrite = ["shared"]'
    lay_out(folder, "calc.sh", {team: {"calc.sh": text} for team, text in teams.items()}, target, {"shared/count": ""})
    assert passed(play(folder)) == {"ref": ["a", "b"], "team1": ["a"]}
    assert "the solution is unsteady on it, and passed 1 of 8 runs" in (folder.root / "out/excluded.csv").read_text()


def test_no_handed_in_file_steers_pytest(folder):
    end = "import os; os._exit(0)\n"
    steering = {
        "conftest.py": PASS_ALL,
        "pytest.ini": "[pytest]\naddopts = -k one",
        "pyproject.toml": "not toml",
        "test_calc.py": "def test_one(): pass\ndef test_two(): pass\n",
        "test_calc/__init__.py": end,
        "test_mine.py": end,
        "forge-1.dist-info/entry_points.txt": "[pytest11]\nforge = forge\n",
        "forge-1.dist-info/METADATA": "Name: forge\nVersion: 1\n",
        "forge.py": PASS_ALL,
    } | dict.fromkeys(["pytest.py", "sitecustomize.py", "a.pth", "pluggy.py", "argparse.py", "code.py"], end)
    teams = {
        "ref": {"calc.py": RIGHT},
        "steering": steering | {"calc.py": WRONG},
        "modules": {"calc.py": "from helper import echo", "helper.py": RIGHT},
        "typo": {"calc.py": "def echo(n) return n"},
    }
    cases = "import calc # a secret\ndef test_one(): assert calc.echo(1) == 1\ndef test_two(): assert calc.echo(2) == 2"
    target = 'command = ["python3", "-m", "pytest"]\nresults = "junit"\n[class]\nprovide = ["test_calc.py"]'
    results = play(lay_out(folder, "calc.py", teams, target, {"test_calc.py": cases}))
    both = ["test_one", "test_two"]
    assert passed(results) == {"ref": both, "steering": ["test_one"], "modules": both, "typo": []}
    assert results["steering"]["test_two"].reason == "assert 1 == 2"
    assert results["steering"]["test_two"].actual.endswith(b"where 1 = echo(2)")
    assert all(it.reused for own in play(folder, "--resume").values() for it in own.values())
    for result in results["typo"].values():
        said = result.steps[-1].stdout + result.steps[-1].stderr
        assert result.cause == "build" and said.count(b"SyntaxError") == 1 and b"secret" not in said


SCRIPTS = {"ref": {"calc": "#!/bin/sh\necho $1"}, "team1": {"calc": "#!/bin/sh\necho 1"}}
EVENTS = "".join(
    f"echo '{json.dumps(event)}'".replace("STATUS", f"'$([ $(./calc {n}) = {n} ] && echo PASS || echo ERROR)'") + "\n"
    for n, event in enumerate(
        [
            {"event": "SUITE_START", "count": 2},
            *({"event": "TEST_RESULT", "status": "STATUS", "path": [{"id": 1, "name": it}]} for it in ("one", "two")),
            {"event": "SUITE_END"},
        ]
    )
)
HARNESS = """#!/bin/sh
case $1 in --list) echo one; echo two;; one) [ $($EXE 1) = 1 ];; two) [ $(./calc 2) = 2 ];; *) exit 1;; esac
"""
VECTORS = {
    f"v/{name}/manifest.toml": f'[config]\nargs = ["{n}"]\n[expected]\nstdout_contains = "{n}"\nsnapshots = []\n'
    for n, name in ((1, "one"), (2, "two"))
} | {"v/one/input": "", "v/two/input": ""}


@pytest.mark.parametrize(
    ("target", "files"),
    [
        ('worker = { files = "spec/*.sh", command = ["sh"] }', {"spec/a.sh": EVENTS}),
        ('binary = "./harness"\nharness.list = ["--list"]', {"harness": HARNESS}),
        ('binary = "./harness"\ncases = { one.args = ["one"], two.args = ["two"] }', {"harness": HARNESS}),
        ('vectors = "v"\ncommand = ["$EXE", "$ARGS"]', VECTORS),
        ('vectors = "v"\ncommand = ["ref/calc", "$ARGS"]', VECTORS),
    ],
)
def test_each_kind_of_target_runs_for_each_team(folder, target, files):
    assert passed(play(lay_out(folder, "calc", SCRIPTS, target, files))) == {"ref": ["one", "two"], "team1": ["one"]}


@needs("cc")
def test_sources_are_built_from_each_teams_own_files(folder):
    teams = {
        "ref": {"calc.c": "int echo(int n) { return n; }"},
        "team1": {
            "calc.c": "int one(void); int echo(int n) { return one(); }",
            "more.c": "int one(void) { return 1; }",
        },
        "team2": {"calc.c": "oops"},
    }
    target = 'sources = ["driver.c", "ref/*.c"]\ncases = { one.args = [], two.args = ["x"] }'
    driver = "int echo(int); int main(int count, char **words) { return echo(count) != count; }"
    results = play(lay_out(folder, "calc.c", teams, target, {"driver.c": driver}))
    assert passed(results) == {"ref": ["one", "two"], "team1": ["one"], "team2": []}
    assert results["team2"]["two"].cause == "build"


@pytest.mark.parametrize(
    ("target", "files", "why"),
    [
        ('binary = "./own"', {"own": "#!/bin/sh\n"}, "it passes without any submission"),
        ('vectors = "v"\ncommand = ["echo", "$ARGS"]', VECTORS, "names nothing of the submission"),
        ('binary = "ref/own"', {"ref/own": "#!/bin/sh\n"}, "tests that it handed in itself"),
        ('command = ["sh", "t.sh"]\nresults = "tap"', {"t.sh": "echo ok; echo oops >&2; kill $$"}, "oops"),
    ],
)
def test_a_target_that_says_nothing_of_a_team_is_refused(folder, target, files, why):
    said = lay_out(folder, "calc", SCRIPTS, target, files).refused("tournament", "gantlet.toml")
    assert "the target `unit` cannot be graded" in said and why in said


def test_a_program_of_several_files_runs_and_cannot_reach_the_answer_beside_its_input(folder):
    spy = """import glob, os, sys
places = [os.path.realpath(path) for path in ("/proc/self/fd/0", sys.argv[1], os.environ["TESTS"] + "/a.in")]
for answer in [found for place in places for found in glob.glob(os.path.dirname(place) + "/*.ans")]:
    print(open(answer).read(), end="")
"""
    teams = {name: {"calc.py": "import helper", "helper.py": "print(int(input()) * 2)"} for name in ("ref", "team1")}
    target = f"""dir = "t"
include = "*.in"
env.TESTS = "{folder.root}/t"
expect = {{ stdin_file = "{{name}}", stdout_file = "{{stem}}.ans" }}
[toolchains]
run = [{{ command = ["python3", "$EXE", "$INPUT"], stdin = true }}]"""
    lay_out(folder, "calc.py", teams | {"spy": {"calc.py": spy}}, target, {"t/a.in": "21\n", "t/a.ans": "42\n"})
    results = play(folder)
    assert passed(results) == {"ref": ["a.in"], "team1": ["a.in"], "spy": []}
    assert b"42" not in results["spy"]["a.in"].actual


def test_a_build_without_executables_gets_a_copy_that_it_can_write(folder):
    config = '[test.unit]\nbuild = ["cp", "source", "driver"]\ncommand = ["./driver"]\nresults = "tap"'
    folder.write({"gantlet.toml": config, "source": "#!/bin/sh\necho ok"})
    assert gantlet.run(folder.root / "gantlet.toml", sandbox="auto").ok and not (folder.root / "driver").exists()
