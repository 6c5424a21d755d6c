"""Running a tournament: what a team cannot do to it, its files, and when it gives no grades."""

import json
import os
import signal

import pytest
from projects import AMPLE, eventually, hanging, needs, pids_in
from teams import KNOWS, SMALL, STEP, SUBMITS, UNCONFINED, WORKED, case, figures, make, marks_in, play, program, rows_of

import gantlet

MARKS = {"team1": "100", "team2": "70.38", "team3": "44.12"}
OLD_TABLE = (
    b"tc,solution,team1,team2,team3\r\nsolution,4/4,4/4,2/2,2/3\r\nteam1,4/4,4/4,2/2,2/3\r\n"
    b"team2,3/4,2/4,2/2,1/3\r\nteam3,2/4,1/4,1/2,2/3\r\n"
)


def tournament(folder, *words, status=0, **options):
    done = folder.cli("tournament", "config.json", *words, **options)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done


def names(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def test_the_folder_gets_every_file(folder):
    done, out = tournament(make(folder)), folder.root / "gantlet-out"
    assert marks_in(out) == MARKS and "70.38" in done.stdout and done.stderr == ""
    assert (out / "toolchain_tc.csv").read_bytes() == OLD_TABLE
    assert rows_of(out / "excluded.csv")[1:] == [
        ["team3/z2.test", "the solution fails it: the program printed nothing"]
    ]
    assert names(out) == {
        *"run.jsonl journal.jsonl samples.jsonl grading.json sources.json".split(),
        *"grades.csv excluded.csv aliases.csv report.html toolchain_tc.csv".split(),
        *(f"feedback/{team}.{kind}" for team in MARKS for kind in ("txt", "html")),
        *(f"{team}-tcfeedback.txt" for team in KNOWS),
    }


def test_the_old_command_writes_the_old_files_in_the_working_directory(folder):
    make(folder).write({"grades.csv": "the marker's own"})
    done = tournament(folder, "--fail-log", "failed.txt", "-f", program="dragon-runner")
    assert (
        "\nToolchain: tc\n\n  solution     --> solution    ....\n  team1        --> solution    ....\n" in done.stdout
    )
    assert (folder.root / "toolchain_tc.csv").read_bytes() == OLD_TABLE
    assert (folder.root / "failed.txt").read_text() == f"tc team3 {folder.root}/t/team3/z2.test\n"
    assert len((folder.root / "pass_log.txt").read_text().splitlines()) == 12
    [alias] = [alias for alias, team in rows_of(folder.root / "gantlet-out/aliases.csv") if team == "team3"]
    assert (folder.root / "team1-tcfeedback.txt").read_text() == "\n".join(
        [
            *("=" * 80, "Test: z2.test", "Test Contents:", f"┌{'─' * 68}┐"),
            *(f"│ {f'z {alias} 2':<66} │", f"│ {'//CHECK:ok':<66} │", f"└{'─' * 68}┘"),
            *("", "Expected Output: b'ok'", "Generated Output: b''", ""),
        ]
    )
    assert (folder.root / "grades.csv").read_text() == "the marker's own"
    assert marks_in(folder.root / "gantlet-out") == MARKS


def test_a_reporter_can_have_stdout(folder):
    done = tournament(make(folder), "--reporter", "json", "--reporter", "tap=run.tap")
    assert json.loads(done.stdout)["stats"]["total"] == 52 and "70.38" in done.stderr
    assert "1..52" in (folder.root / "run.tap").read_text()
    assert tournament(folder, "-o", "log.txt").stdout == (folder.root / "log.txt").read_text()


def test_the_api_writes_files_only_when_asked(folder, monkeypatch):
    monkeypatch.chdir(make(folder).root)
    before = names(folder.root)
    grades = play(folder).grades()
    assert all(name.startswith(".gantlet/") for name in names(folder.root) - before)
    grades.save("saved")
    play(folder, out="out")
    assert marks_in(folder.root / "saved") == marks_in(folder.root / "out") == MARKS
    assert figures(gantlet.Tournament(gantlet.open_run("out/run.jsonl")).grades()) == WORKED


def test_a_team_that_writes_no_output_is_not_scored_on_another_teams_file(folder, tmp_path):
    step = STEP | {"arguments": ["$OUTPUT"], "output": str(tmp_path / "shared.out")}
    make(folder, dict.fromkeys(["solution", "team1", "team2"], ""), {"solution": "a b"})
    config = json.loads(folder.config.read_text()) | {"toolchains": {"tc": [step]}}
    writes = '#!/bin/sh\nprintf ok >"$1"'
    folder.write({"bin/0": writes, "bin/1": writes, "bin/2": "#!/bin/sh\n", "config.json": json.dumps(config)})
    assert figures(play(folder, jobs=1).grades(), "mark") == {"team1": 100, "team2": 0}


@needs("cc")
def test_a_team_does_not_inherit_another_teams_runtime(folder):
    make(folder, dict.fromkeys(["solution", "team1", "team2"], "a"), {"solution": "a"}, runtimes={"team1": "librt1.so"})
    needs_runtime = '#!/bin/sh\ncase "$LD_PRELOAD$LD_LIBRARY_PATH$RT_LIB" in *rt1*) printf ok;; esac'
    folder.write({"bin/1": needs_runtime, "bin/2": needs_runtime, "rt.c": "int rt;"})
    assert folder.cli("-c", "cc -shared -o librt1.so rt.c", program="/bin/sh").returncode == 0
    assert figures(play(folder, jobs=1).grades(), "mark") == {"team1": 100, "team2": 0}


@pytest.mark.parametrize("fault", ["missing", "no runtime", "not executable", "a folder", "no program"])
@pytest.mark.first_cases(2)
def test_a_team_without_a_working_program_fails_every_test_and_stops_nobody(folder, fault):
    runtimes = {"team4": "gone.so"} if fault == "no runtime" else {}
    make(folder, KNOWS | {"team4": None}, runtimes=runtimes)
    ways = {"no runtime": program("a b c"), "not executable": "text", "no program": "#!/nowhere\n"}
    folder.write({"bin/4": ways[fault]} if fault in ways else {"bin/4/x": ""} if fault == "a folder" else {})
    done = tournament(folder)
    assert "no test is passed by team4" in done.stderr
    assert marks_in(folder.root / "gantlet-out") == {"team1": "100", "team2": "72.62", "team3": "47.96", "team4": "0"}


def test_a_missing_solution_refuses_the_run(folder):
    make(folder, KNOWS | {"solution": None})
    assert "cannot find the program" in folder.refused("tournament", "config.json")


def test_a_broken_test_costs_only_itself(folder):
    make(folder).write({"t/team2/lost.test": "a\n//CHECK_FILE:gone.out\n", "t/team2/wide.test": "a".encode("utf-16")})
    grades = play(folder, out=folder.root / "out").grades()
    assert figures(grades) == WORKED and "gone.out" not in (folder.root / "out/team1-tcfeedback.txt").read_text()
    assert "it is invalid: lost.test:2: cannot read `gone.out`" in grades.excluded["team2/lost.test"]


def test_no_name_or_arguments_of_a_teams_test_hold_up_the_class(folder):
    config = {"solution": "solution", "executables": {team: f"bin/{n}" for n, team in enumerate(KNOWS)}}
    config |= {"toolchains": {"tc": [{"command": ["$EXE", "$INPUT", "$ARGS"]}]}, "test": {"all": {"dir": "t"}}}
    make(folder).write({"t/team2/long.test": case("a", *["ARGS: " + "x" * 9000] * 400)})
    for name in b"caf\xe8", b"caf\xe9", b"caf\\xe9":
        (folder.root / "t/team2" / os.fsdecode(name)).write_text(case("a", "SKIP"))
    grades = gantlet.tournament(config, root=folder.root, out=folder.root / "out", timeout=AMPLE).grades()
    assert figures(grades) == WORKED
    assert [(test, why.rpartition(": ")[2]) for test, why in grades.excluded.items() if "team2" in test] == [
        ("team2/caf\\xe8", "its path is not UTF-8"),
        ("team2/caf\\xe9", "the test says SKIP"),
        ("team2/long.test", "its arguments are over 64 KiB, which is the limit"),
    ]


def test_a_teams_directives_cannot_steer_marks(folder):
    steering = {
        "t/team1/b1.test": case("b", "POINTS: 1000"),
        "t/team1/a0.test": case("a", "TIMEOUT: 0.000001", "TIMEOUT: never"),
        "t/team3/z2.test": case("z", "XFAIL"),
        "t/team3/skipped.test": case("b", "SKIP: too hard"),
    }
    played = play(make(folder).write(steering), out=folder.root / "out")
    assert figures(played.grades()) == WORKED
    assert played.grades().excluded == {
        "team3/skipped.test": "it is skipped: too hard",
        "team3/z2.test": "the solution fails it: the program printed nothing",
    }
    assert (folder.root / "out/toolchain_tc.csv").read_bytes() == OLD_TABLE


def test_a_teams_test_cannot_lengthen_the_timeout(folder):
    make(folder, {"solution": "a", "team1": "a"}, {"team1": "a"}, timeout=0.05)
    folder.write({"bin/1": "#!/bin/sh\nexec sleep 600", "t/team1/a0.test": case("a", "TIMEOUT: 500")})
    assert "the limit of 0.05 s" in play(folder, force=True).run.results[1].reason


def test_the_solutions_directives_count(folder):
    own = {"t/solution/b2.test": case("b", "POINTS: 7"), "t/solution/bug.test": case("z", "XFAIL: not yet")}
    played = play(make(folder).write(own))
    assert figures(played.grades(), "solution_tests") == {"team1": 1, "team2": 0.3, "team3": 0.2}
    # Or team3, which gets it right, would lose it to the teams that do not.
    assert played.grades().excluded["solution/bug.test"].startswith("the solution is known to fail it")


def test_a_rerun_leaves_nothing_of_the_last(folder):
    out = make(folder).root / "gantlet-out"
    tournament(folder, "--anonymise")
    first = (out / "team2-tcfeedback.txt").read_text()
    tournament(folder, "--anonymise")
    assert (out / "team2-tcfeedback.txt").read_text() == first
    (out / "feedback/notes.txt").write_text("the marker's own")
    make(folder, {"solution": "a b c z", "team2": "a b c z"}, toolchains=["new"])
    folder.write(
        {"policy.toml": 'exclude = { tests = ["team1", "team3"], reason = "left" }\nfeedback.anonymise = false'}
    )
    tournament(folder, "--policy=policy.toml")
    assert names(out / "feedback") == {"team2.txt", "team2.html", "notes.txt"} and marks_in(out) == {"team2": "100"}
    assert not {"team1-tcfeedback.txt", "team2-tcfeedback.txt", "toolchain_tc.csv", "aliases.csv"} & names(out)


def test_it_stops_once_the_solution_has_failed_most_tests(folder, tmp_path):
    make(folder, {"team1": "", "solution": "c"}, {"solution": "a b c", "team1": "a b"})
    folder.write({"bin/0": f"#!/bin/sh\n{hanging(tmp_path / 'pids')}"})
    done = tournament(folder, "--fail-log", "failed.txt", status=1)
    assert "the solution fails most of the tests, such as solution/a0.test" in done.stderr
    assert len((folder.root / "failed.txt").read_text().splitlines()) == 4
    assert not {"grades.csv", "toolchain_tc.csv"} & names(folder.root / "gantlet-out")
    played = play(folder)
    assert played.run.stats.cancelled == 5
    with pytest.raises(gantlet.ConfigError, match="solution fails most"):
        played.grades()


def test_a_flood_of_wrong_tests_does_not_stop_it(folder):
    make(folder, submits=SUBMITS | {"team3": "a b" + " z" * 20})
    assert figures(play(folder).grades()) == WORKED


def test_a_solution_that_fails_most_of_its_own_tests_needs_force(folder):
    make(folder, SMALL["knows"], {"solution": "y y a", "team1": "a a b"})
    assert "most of its own tests" in tournament(folder, status=1).stderr
    tournament(folder, "--force")
    assert "forced, though the solution fails most" in rows_of(folder.root / "gantlet-out/grades.csv")[1][-1]


@pytest.mark.parametrize(
    "words",
    [
        ["--shard=1/2"],
        ["--package=team1"],
        ["solution"],
        ["--toolchain=tc"],
        ["--executable=team1", "--executable=solution"],
    ],
    ids=lambda words: words[0],
)
@pytest.mark.first_cases(2)
def test_a_part_of_a_tournament_is_graded_only_by_force(folder, words):
    out = make(folder, **SMALL, toolchains=["tc", "opt"]).root / "gantlet-out"
    said = "shard 1/2" if "--shard=1/2" in words else " ".join(words)
    done = tournament(folder, *words)
    assert said in done.stderr and "grades.csv" not in names(out) and "no verdict" not in done.stdout
    assert ("toolchain_tc.csv" in names(out)) == ("shard" not in said)
    assert said in folder.refused("grade", out)
    assert said in folder.cli("grade", out, "--force").stderr
    assert all(said in row[-1] for row in rows_of(out / "grades.csv")[1:])


def test_a_harness_error_is_never_scored_silently(folder):
    make(folder, sandbox=UNCONFINED).write({"bin/2": program("a c") + 'case "$1" in *team1/b1*) kill -9 $PPID;; esac'})
    played = play(folder, out=folder.root / "out")
    with pytest.raises(gantlet.ConfigError, match=r"1 harness error, such as team1/b1\.test in team2/tc"):
        played.grades()
    assert not {"grades.csv", "toolchain_tc.csv"} & names(folder.root / "out")
    assert "NOT GRADED" in (folder.root / "out/report.html").read_text()
    forced = played.grades(force=True)
    assert figures(forced) == WORKED and "1 missing verdict taken as failed" in forced["team2"].notes
    assert played.grades({"exclude": {"tests": "team1/b1.test", "reason": "kills"}})["team2"].notes == ""


def test_other_runs_are_not_graded_silently(graded_class):
    folder, out = graded_class, graded_class.root / "gantlet-out"
    with pytest.raises(gantlet.ConfigError, match="not a tournament"):
        gantlet.Tournament(folder.run()).grades()
    lines = (out / "run.jsonl").read_text().splitlines(keepends=True)
    last_team = max(at for at, line in enumerate(lines) if "BUNDLE_START" in line)
    (out / "run.jsonl").write_text("".join(lines[:last_team]))
    assert "the run lacks 13 results" in folder.refused("grade", out)
    assert marks_in(out) == MARKS
    assert gantlet.Tournament(gantlet.open_run(out / "run.jsonl")).grades(force=True)["team3"].solution_tests == 0


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["interrupt", "kill"])
@pytest.mark.first_cases(1)
def test_a_resumed_run_gives_the_grades_of_an_unbroken_one(folder, tmp_path, stop):
    pids, out = tmp_path / "pids", folder.root / "gantlet-out"
    make(folder, sandbox=UNCONFINED).write({"bin/3": program("a z") + f"[ -e {pids} ] || {{ {hanging(pids)}; }}"})
    words = ["-j1"]
    with folder.start("tournament", "config.json", "--force", *words) as process:
        [pid] = pids_in(pids)
        process.send_signal(stop)
        process.communicate(timeout=AMPLE)
    eventually(lambda: not os.path.exists(f"/proc/{pid}/cwd"))
    assert process.returncode == (130 if stop == signal.SIGINT else -stop) and "grades.csv" not in names(out)
    assert "--resume" in folder.refused("grade", out)
    journal = out / "journal.jsonl"
    journal.write_bytes(journal.read_bytes()[:-20])
    tournament(folder, "--resume", *words)
    assert gantlet.open_run(out / "run.jsonl").stats.reused == 38
    assert marks_in(out) == MARKS and (out / "toolchain_tc.csv").read_bytes() == OLD_TABLE


def test_an_earlier_run_is_not_graded_silently_in_place_of_one_that_was_killed(folder, tmp_path):
    pids, out = tmp_path / "pids", folder.root / "gantlet-out"
    make(folder, sandbox=UNCONFINED).write({"bin/3": program("a z") + f'[ -z "$HANG" ] || {{ {hanging(pids)}; }}'})
    tournament(folder)
    assert "stale-run" not in folder.cli("grade", out).stderr
    for path in out.glob("*.jsonl"):
        os.utime(path, (0, 0))
    with folder.start("tournament", "config.json", "-j1", env={"HANG": "1"}) as process:
        pids_in(pids)
        process.kill()
        process.communicate(timeout=AMPLE)
    assert "is of the one before" in folder.cli("grade", out).stderr


def test_names_become_neither_paths_nor_formulas(folder):
    awkward = ["../up", "=cmd()", ".", "x" * 300, "x" * 301]
    make(folder, dict.fromkeys(["solution", *awkward], "a"), {"solution": "a"}, toolchains=["a/b"])
    play(folder, out=folder.root / "out")
    assert len(names(folder.root / "out/feedback")) == 10 and "toolchain_a%2Fb.csv" in names(folder.root / "out")
    assert {path.name for path in folder.root.iterdir()} == {"bin", "t", "config.json", "out"}
    assert "'=cmd()" in marks_in(folder.root / "out")


def test_a_toml_config_needs_executables_and_leaves_out_other_targets(folder):
    config = '[toolchains]\ntc = [{ command = ["%s", "$INPUT"] }]\n'
    config += '[test.files]\ndir = "t"\n[test.unit]\nbinary = "/bin/false"\n'
    make(folder).write({"gantlet.toml": config % "cat"})
    assert "a tournament needs executables" in folder.refused("tournament")
    listed = "".join(f'{team} = "bin/{at}"\n' for at, team in enumerate(KNOWS))
    folder.write(
        {"gantlet.toml": f'solution = "solution"\ntimeout = {AMPLE}\n{config % "$EXE"}[executables]\n{listed}'}
    )
    played = gantlet.tournament(folder.root / "gantlet.toml")
    assert played.run.stats.total == 52 and figures(played.grades()) == WORKED


def test_timeouts_on_an_overloaded_machine_give_no_marks(graded_class):
    file = graded_class.root / "run.jsonl"
    gantlet.open_run(graded_class.root / "gantlet-out/run.jsonl").save(file)
    # An earlier release's run file says so only in words.
    text = file.read_text().replace('"marker":"FAIL","cause":"mismatch"', '"marker":"TIMEOUT","cause":"timeout"')
    file.write_text(text.replace("printed nothing", "ran long, on an overloaded machine", 2))
    with pytest.raises(gantlet.ConfigError, match=r"overloaded for 1 timeout, such as team3/z2\.test in solution/tc"):
        gantlet.Tournament(gantlet.open_run(file)).grades()
