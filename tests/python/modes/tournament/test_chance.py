"""What happens during a run, by chance or by an edit, is noticed."""

import os

import pytest
from projects import AMPLE, eventually
from teams import UNCONFINED, case, figures, make, marks_in, play, program

import gantlet

# A count stands in for chance, so it lies where the journal does not take it for an input.
TALLY = "__pycache__"


def now_and_then(folder, features, flaky, every):
    """A program that fails each `every`th run of each test of the feature `flaky`."""
    tally = f'{folder.root}/{TALLY}/"${{0##*/}}${{1##*/}}"'
    (folder.root / TALLY).mkdir(exist_ok=True)
    return program(features).replace(
        "case", f"[ $feature = {flaky} ] && echo >>{tally} && [ $(($(wc -l <{tally}) % {every})) = 0 ] && exit\ncase", 1
    )


def test_tests_that_the_solution_passes_only_at_times_count_for_nobody_and_are_named(folder):
    make(folder, {"solution": "", "team1": "a"}, {"solution": "a a a b c"}, sandbox=UNCONFINED)
    # Only the further runs that the first unsteady test brings can find the second.
    seldom = now_and_then(folder, "a b c", "c", 15).split("\n")[2]
    folder.write({"bin/0": now_and_then(folder, "a b c", "b", 2).replace("case", f"{seldom}\ncase", 1)})
    grades = play(folder, jobs=1).grades()
    assert grades["team1"].mark == 100 and list(grades.excluded) == ["solution/b3.test", "solution/c4.test"]
    assert grades.excluded["solution/b3.test"] == "the solution is unsteady on it, and passed 4 of 8 runs"
    assert "passes 2 tests only some of the time" in grades.warnings[-1].message


def test_a_solution_that_is_unlucky_in_the_small_packages_is_called_unsteady(folder):
    submits = {"solution": "a a a a", "team1": "b", "team2": "b"}
    make(folder, {"solution": "", "team1": "a b", "team2": "a b"}, submits, sandbox=UNCONFINED)
    once = f'{folder.root}/"$(basename "${{1%/*}}")".once'
    folder.write({"bin/0": program("a b").replace("case", f"[ $feature = b ] && mkdir {once} && exit\ncase", 1)})
    done = folder.cli("tournament", "-j1")
    assert done.returncode == 1 and "the solution is unsteady on it" in done.stderr and "cancelled" not in done.stdout


def test_an_unsteady_team_is_named_with_the_range_of_each_mark_and_a_repeat_moves_none(folder):
    submits = {"solution": "a b", "team1": "b", "team2": "a"}
    make(folder, {"solution": "a b", "team1": "a b", "team2": ""}, submits, sandbox=UNCONFINED)
    out = folder.write({"bin/2": now_and_then(folder, "a b", "b", 2)}).root / "out"
    # The first run of each is its second, and so fails.
    folder.write({f"{TALLY}/2b0.test": "\n", f"{TALLY}/2b1.test": "\n"})
    grades = play(folder, out=out, jobs=1).grades()
    assert figures(grades, "mark", "notes") == {
        "team1": [100, ""],
        "team2": [45.24, "it is unsteady on 2 tests; by chance, the mark could be from 45.24 to 100"],
    }
    assert "team2" in grades.warnings[-1].message and "solution/b1.test: passed 6 of 13 runs" in grades.feedback(
        "team2"
    )
    tally = (folder.root / f"{TALLY}/2b0.test").read_text()
    for words in ["tournament", "--resume", "--out=out"], ["grade", out]:
        assert "could be from 45.24 to 100" in folder.cli(*words).stdout and marks_in(out)["team2"] == "45.24"
    assert (folder.root / f"{TALLY}/2b0.test").read_text() == tally


@pytest.mark.parametrize("tests", [3, 500], ids=["small", "large"])
def test_a_team_that_fails_a_test_seven_times_by_chance_is_still_named(folder, tests):
    make(folder, {"solution": "a b", "team1": ""}, {"solution": "a " * tests + "b"}, sandbox=UNCONFINED)
    tally = folder.root / "tally"
    luck = f"[ $feature = b ] && echo >>{tally} && [ $(wc -l <{tally}) = 8 ] && printf ok\ncase"
    folder.write({"bin/1": program("a").replace("case", luck, 1)})
    assert "it is unsteady on 1 test" in play(folder).grades()["team1"].notes


@pytest.mark.parametrize(("teams", "tests", "samples"), [(1, 2, 7 * 4), (9, 20, 5 * 200), (16, 60, 2 * 60 + 16 * 8)])
@pytest.mark.first_cases(2)
def test_a_steady_class_is_sampled_at_small_cost(folder, teams, tests, samples):
    knows = {"solution": "a b"} | {f"team{n}": "a" for n in range(teams)}
    run = play(make(folder, knows, {"solution": "a b " * (tests // 2)})).run
    assert run.stats.total == (teams + 1) * tests and run._record.samples == samples


@pytest.mark.parametrize("what", ["test", "payload", "program", "module", "removed", "put back"])
def test_a_file_that_changes_during_a_run_gives_no_marks_and_no_stale_result(folder, what):
    gate, out = folder.root / "gate", folder.root / "out"
    waits = f'#!/bin/sh\ntouch {gate}.reached; until [ -e {gate} ]; do sleep 0.02; done\ncat "${{0%/*}}/lib/says"'
    config = 'solution = "solution"\ntimeout = 30\nsandbox.mode = "off"\ntest.all.dir = "t"\n'
    config += 'toolchains.tc = [{ command = ["$EXE", "$INPUT"] }]\n'
    config += 'executables = { solution = "ref", team1 = { path = "prog", inputs = ["lib"] } }'
    files = {"t/solution/a": case("a"), "t/solution/b": "a\n//CHECK_FILE:b.out\n", "t/solution/b.out": "ok"}
    files |= {"ref": program("a"), "prog": waits, "lib/says": "ok", "gantlet.toml": config}
    name = {"payload": "t/solution/b.out", "program": "prog", "module": "lib/says"}.get(what, "t/solution/a")
    with folder.write(files).start("tournament", "-j1", "--out=out") as process:
        eventually(lambda: os.path.exists(f"{gate}.reached"))
        (folder.root / name).unlink()
        folder.write({name: files[name] + "\n"} if what != "removed" else {}).write({"gate": ""})
        if what == "put back":
            eventually(lambda: (out / "samples.jsonl").exists())
            folder.write(files)
        _, stderr = process.communicate(timeout=AMPLE)
    assert process.returncode == 1 and "1 file changed during the run" in stderr and not (out / "grades.csv").exists()
    assert gantlet.tournament(folder.write(files).root, out=out, resume=True).grades()["team1"].mark == 100
