import csv
import json
import pickle
import statistics
import sys

import pytest
from projects import AMPLE, INVALID, PASSING, ROOT, SHELL, SKIPPED, hanging, interrupt, script, tree_markers

import gantlet

SAMPLE = ROOT / "tests/samples/perf-run-format-1.jsonl"


def teams(folder, tests, names="ab", **keys):
    """Each executable is a shell that knows its own `$name`, and notes each run in `log`, outside any sandbox."""
    shell = '#!/bin/sh\nname={}; echo "${{1##*/}}$name" >>{}/log; . "$1"\n'
    folder.write({f"bin/{name}": shell.format(name, folder.root) for name in names})
    keys = {"sandbox": {"mode": "off"}} | keys
    return folder.suite(tests, **{"testedExecutablePaths": {name: f"bin/{name}" for name in names}} | keys)


def log(folder):
    return (folder.root / "log").read_text().split()


def table(path):
    with open(path, newline="") as file:
        return list(csv.reader(file))


def only(name):
    return script(f"[ $name = {name} ] && printf ok; true", "ok")


def test_the_executables_take_turns_and_each_job_has_one_result(folder):
    done = teams(folder, {"p/x": PASSING, "p/y": PASSING}, "abc").cli("perf", "config.json", "--repeats=2", "-j4")
    assert log(folder) == [test + name for test in "xy" for name in "abc" + "bca" + "cab"]
    assert done.returncode == 0 and done.stdout.count("[PASS]") == 6 and "6 passed in" in done.stdout
    assert "one job at a time" in done.stderr


def test_no_two_jobs_overlap(folder):
    alone = script(f"mkdir {folder.root}/lock && sleep 0.02 && rmdir {folder.root}/lock && printf ok", "ok")
    assert gantlet.perf(teams(folder, {"p/x": alone, "p/y": alone}).config, repeats=1, jobs=4).run.ok


def test_the_warm_up_is_not_timed_and_the_result_shows_the_median(folder):
    slow_once = script(f"mkdir {folder.root}/warm 2>&- && sleep 1; printf ok", "ok")
    timed = gantlet.perf(teams(folder, {"p/x": slow_once}, "a").config, out=folder.root / "out")
    [line] = [line for line in (folder.root / "out/run.jsonl").read_text().splitlines() if "TEST_RESULT" in line]
    samples = [sample["duration_ms"] for sample in json.loads(line)["timing"]["steps"][0]]
    assert (len(log(folder)), len(samples)) == (6, 5) and max(samples) < 1000
    assert timed.run.results[0].steps[0].duration_ms == statistics.median(samples)


@pytest.mark.parametrize("bad_run", [1, 3, 6])
def test_a_wrong_answer_in_any_run_is_no_time_and_ends_the_repeats(folder, bad_run):
    flaky = script(f"[ $name$(grep -c b {folder.root}/log) = b{bad_run} ] || printf ok", "ok")
    timed = gantlet.perf(teams(folder, {"p/x": flaky}).config)
    assert timed.scores() == {"a": 1, "b": 0}
    assert (log(folder).count("xa"), log(folder).count("xb")) == (6, bad_run)
    assert (f"run {bad_run} of 6" in timed.run.failures[0].reason) == (bad_run > 1)


def test_the_old_command_writes_only_the_old_table(folder):
    tests = {"p/x": only("b"), "q/x": PASSING, "q/y": hanging("/dev/null"), "q/skip": SKIPPED, "q/bad": INVALID}
    tests["q/y"] += "\n#//TIMEOUT: 0.1"
    done = teams(folder, tests, "ba").cli("perf", "config.json", "--repeats=1", program="dragon-runner")
    assert done.returncode == 0 and done.stdout.endswith(" Executable Passed:  1 / 4\n")
    assert (folder.root / "perf.csv").read_bytes().startswith(b"Test,b,a\r\n")
    _, first, second, third = table(folder.root / "perf.csv")
    assert (first[0], second[0], float(first[2]), third) == ("p/x", "q/x", AMPLE, ["y", "0.100000", "0.100000"])
    assert 0 < float(first[1]) < AMPLE and not (folder.root / "gantlet-out").exists()


def test_a_missing_binary_costs_only_its_team(folder):
    teams(folder, {"p/x": PASSING}).root.joinpath("bin/b").unlink()
    assert folder.cli("perf", "config.json").returncode == 0
    assert table(folder.root / "gantlet-out/perf-scores.csv") == [["team", "perf"], ["a", "1.0"], ["b", "0.0"]]
    folder.suite({}, testedExecutablePaths={"b": "bin/b"})
    assert "cannot find the program" in folder.refused("perf", "config.json")


def test_a_teams_own_test_cannot_raise_its_timeout(folder):
    stalls = hanging("/dev/null") + "\n#//TIMEOUT: 500"
    assert "limit of 0.1 s" in gantlet.perf(teams(folder, {"a/x": stalls}).config, timeout=0.1).run.failures[0].reason


def test_a_policy_takes_its_perf_from_the_run(folder):
    teams(folder, {"a/x": PASSING, "b/x": PASSING, "bench/x": only("a")})
    gantlet.perf(folder.config, "bench", repeats=1, out=folder.root / "perf")
    policy = {"weights": {"perf": 100}, "perf": {"run": folder.root / "perf"}}
    grades = gantlet.tournament(folder.config, policy=policy).to_pandas()
    assert grades["perf"].to_dict() == {"a": 1, "b": 0}


def test_tests_that_say_nothing_of_a_team_count_for_nobody(folder):
    known = script("printf no\n#//XFAIL: not yet", "ok")
    tests = {"p/fair": PASSING, "p/unfair": only("a"), "p/skip": SKIPPED, "p/bad": INVALID, "p/known": known}
    timed = gantlet.perf(teams(folder, tests, "as", solutionExecutable="s").config, repeats=1)
    assert timed.scores() == {"a": 1}
    assert timed.to_pandas().dropna(subset="excluded").set_index("id")["excluded"].to_dict() == {
        "p/bad": "it is invalid",
        "p/known": "it is known to fail",
        "p/skip": "it is skipped",
        "p/unfair": "the solution fails it",
    }


def test_every_step_is_measured_and_the_last_is_scored_but_never_a_checker(folder):
    config = """
        executables.sh = "/bin/sh"
        toolchains.two = [
            { name = "first", command = ["$EXE", "$INPUT"] },
            { name = "last", command = ["cat", "$INPUT"] },
        ]
        test.all = { dir = "tests", expect = { compare = ["sh", "-c", "exit 42"], stdout_line = "#=(.*)" } }
    """
    timed = gantlet.perf(folder.write({"gantlet.toml": config, "tests/x": "echo 1 #=1"}).root, repeats=3)
    steps = timed.to_pandas()
    assert [step.name for step in timed.run.results[0].steps] == ["first", "last", "checker"]
    assert steps[["step", "runs", "last"]].to_numpy().tolist() == [["first", 3, False], ["last", 3, True]]
    assert timed.matrix.loc["x", "sh"] == pytest.approx(steps["wall_ms"][1] / 1000)


def test_cpu_time_and_peak_memory_are_the_steps_own(folder):
    hungry = script(f"[ $name = b ] && {sys.executable} -c 'x = bytes([1]) * (80 << 20)'; sleep 0.1; printf ok", "ok")
    ballast = bytes([1]) * (100 << 20)
    gantlet.perf(teams(folder, {"p/x": hungry}).config, repeats=1, warmups=0, out=folder.root / "out")
    header, *rows = table(folder.root / "out/perf-steps.csv")
    lean, fat = ({name: float(row[header.index(name)]) for name in ("wall_ms", "cpu_ms", "peak_bytes")} for row in rows)
    assert 0 < lean["peak_bytes"] < len(ballast) / 10 and fat["peak_bytes"] > 80 << 20
    assert 0 < lean["cpu_ms"] < fat["cpu_ms"] and lean["cpu_ms"] < 100 <= lean["wall_ms"]


def test_a_harness_error_leaves_no_scores_not_even_old_ones(folder):
    teams(folder, {"p/x": PASSING}).cli("perf", "config.json", "--repeats=1")
    folder.write({"tests/p/x": script("[ $name = b ] && kill -KILL $PPID; printf ok", "ok")})
    done = folder.cli("perf", "config.json", "--repeats=1")
    assert done.returncode == 1 and "There are no scores, as a verdict is missing from 1 job" in done.stdout
    assert not (folder.root / "gantlet-out/perf-scores.csv").exists()
    assert "no time for `b`" in folder.refused("script", "grade-perf", "gantlet-out/perf.csv", "scores.csv")
    with pytest.raises(gantlet.ConfigError, match="p/x for b"):
        gantlet.Perf(gantlet.open_run(folder.root / "gantlet-out/run.jsonl")).scores()


def test_an_interrupt_cancels_the_jobs_that_lack_a_run(folder):
    stalls = script(f"[ $(grep -c y {folder.root}/log) = 5 ] && {{ {hanging(folder.root / 'pid')}; }}; printf ok", "ok")
    with teams(folder, {"p/x": PASSING, "p/y": stalls}).start("perf", "config.json") as process:
        said = interrupt(process, folder.root / "pid")
    assert process.returncode == 130 and "no scores, as the run did not finish" in said
    results = gantlet.open_run(folder.root / "gantlet-out/run.jsonl").results
    assert [result.marker for result in results] == ["PASS", "CANCELLED"] * 2


def test_fail_fast_stops_at_the_first_wrong_answer(folder):
    done = teams(folder, {"p/x": only("a"), "p/y": PASSING}).cli("perf", "config.json", "-f")
    assert (done.returncode, log(folder), tree_markers(done.stdout)) == (1, ["xa", "xb"], {"x": "FAIL"})


def test_a_shard_holds_every_executable_of_its_tests(folder):
    teams(folder, dict.fromkeys(["p/x", "p/y", "p/z"], PASSING))
    runs = [gantlet.perf(folder.config, repeats=1, shard=f"{n}/2").run for n in (1, 2)]
    assert [[result.name + result.executable for result in run.results] for run in runs] == [
        ["xa", "za", "xb", "zb"],
        ["ya", "yb"],
    ]


def test_a_run_with_many_settled_jobs_does_not_stall(folder):
    teams(folder, {f"p/{n}": SKIPPED for n in range(500)}, [f"t{n}" for n in range(25)])
    assert gantlet.perf(folder.config, repeats=1).run.stats.skipped == 12_500


@pytest.mark.parametrize(
    ("option", "said"),
    [("--repeats=0", "from 1 to 1000"), ("--warmups=-1", "from 0 to 1000"), ("--out=config.json/x", "cannot write")],
)
def test_a_bad_option_is_refused_before_anything_runs(folder, option, said):
    assert said in teams(folder, {"p/x": PASSING}).refused("perf", "config.json", option)
    assert not (folder.root / "log").exists()


def test_another_mode_cannot_overwrite_the_run_file(folder):
    teams(folder, {"p/x": PASSING}).cli("perf", "config.json", "--repeats=1")
    assert "would overwrite the perf run" in folder.refused("config.json", "--out", "gantlet-out")
    assert folder.cli("perf", "config.json", "--repeats=1").returncode == 0


@pytest.fixture
def sample():
    """`close` takes 10 to 14 ms under team1 and 11 to 15 under team2. On `clear`, team2 takes twice as long."""
    return gantlet.Perf(gantlet.open_run(SAMPLE))


def test_a_saved_run_gives_its_scores_and_says_what_is_noise(folder, sample):
    assert sample.scores() == {"team1": pytest.approx(1), "team2": pytest.approx((12 / 13 + 1 / 2 + 0) / 3)}
    lines = [" ".join(line.split()) for line in folder.cli("report", SAMPLE).stdout.splitlines()]
    assert "team2 run 13 ms ±15% 6.5 ms ±15% 2.0 MiB 1.08×, within the noise" in lines
    assert "team2 run 204 ms ±2% 102 ms ±2% 2.0 MiB 2.00×" in lines
    assert {"team2 FAIL", "team2 0.4744"} <= set(lines)
    assert pickle.loads(pickle.dumps(sample)).scores() == sample.scores()


def test_a_saved_run_gives_every_file_frame_and_picture(folder, sample):
    from matplotlib.figure import Figure

    sample.save(folder.root)
    assert table(folder.root / "perf.csv")[1] == ["clear", "0.102000", "0.204000"]
    assert len(table(folder.root / "perf-steps.csv")) == len(sample.to_pandas()) + 1 == 7
    assert sample.matrix["team2"].fillna(0).tolist() == [0.204, 0.013, 0]
    for page in sample._repr_html_(), (folder.root / "report.html").read_text():
        assert "within the noise" in page and "0.4744" in page
    ax = sample.plot(ax=Figure().subplots())
    assert [list(bars[0].get_xdata()) for bars in ax.containers] == [[102, 12, 1], [204, 13]]


def test_a_run_of_another_mode_has_no_times(folder):
    with pytest.raises(gantlet.ConfigError, match="no timings"):
        gantlet.Perf(folder.suite({"p/x": PASSING}, [SHELL]).run())


TIMES = "Test,team1,team2\r\nx,0.5,1.0\r\ny,2,0.5\r\n"


@pytest.mark.parametrize(
    "text",
    [TIMES, "\ufeff" + TIMES, "Times\n\n" + TIMES + ",,\n", TIMES.replace(",", ";").replace(".", ","), TIMES.lower()],
)
def test_grade_perf_writes_the_names_and_the_mean_of_fastest_over_own(folder, text):
    done = folder.write({"perf.csv": text}).cli("script", "grade-perf", "perf.csv", "o.csv", program="dragon-runner")
    assert done.returncode == 0 and (folder.root / "o.csv").read_bytes() == b"team1,team2\r\n0.625,0.75\r\n"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        *((f"{TIMES}z,1,{cell}\n", "line 4") for cell in ["0", "-1", "nan", "inf", "", "1 s", "1,2"]),
        (TIMES + "Total,2.5,1.5\n", "does not seem to be a test"),
        ("Test,a,a\nx,1,2\n", "two columns"),
        ("Test,a\n", "no times"),
        ("tc,a,b\na,1/2,2/2\n", "no column `Test`"),
    ],
)
def test_grade_perf_scores_no_table_that_it_would_have_to_guess_at(folder, text, said):
    assert said in folder.write({"perf.csv": text}).refused("script", "grade-perf", "perf.csv", "o.csv")
    assert not (folder.root / "o.csv").exists()


def test_grade_perf_never_writes_over_its_input(folder):
    assert "overwrite" in folder.write({"p.csv": TIMES}).refused("script", "grade-perf", "p.csv", "./p.csv")
