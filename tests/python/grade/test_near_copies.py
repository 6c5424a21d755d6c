"""Tests that differ in little but names and values are pointed out, and still count."""

import shutil

from teams import make, play

import gantlet


def variant(number):
    return f"a v{number} = {number}; show(v{number}) // try {'again ' * number}\n//CHECK:ok\n"


def test_check_warns_once_for_each_group_in_a_package(folder):
    tests = {f"p/{n}.in": variant(n) for n in range(3)} | {"q/0.in": variant(7)}
    tests |= {f"p/fed{n}.in": f"show(read())\n//INPUT:{n}\n//CHECK:{n}\n" for n in range(3)}
    done = folder.suite(tests).cli("check")
    assert done.returncode == 0 and done.stdout.endswith("no problems, 1 warning\n")
    assert "this test and 1 more are near copies of tests/p/0.in" in done.stdout
    assert "`p` has" not in folder.cli("check", "--minimum-tests=6").stdout
    assert folder.cli("check", "--ignore=duplicate-test").stdout.endswith("no problems\n")


def test_a_grading_names_a_team_of_copies_and_a_regrade_does_too(folder):
    make(folder, {"solution": "a b", "team1": "a b", "team2": "b", "team3": "a"}, {"solution": "a", "team1": "b"})
    folder.write({f"t/team1/{n}.test": variant(n) for n in range(4)})
    folder.write({f"t/team2/{n}.test": f"b print({n})\n//CHECK:ok\n" for n in range(3)})
    play(folder, out=folder.root / "out")
    shutil.rmtree(folder.root / "t")
    played = gantlet.Tournament(gantlet.open_run(folder.root / "out/run.jsonl"))
    said = "4 of the 5 tests of team1 are near copies, such as team1/0.test and team1/1.test"
    assert [one.message for one in played.grades().warnings if one.code == "near-copies"] == [said]
    assert said in folder.cli("grade", "out").stderr and played.grades()["team1"].offence == 1
    assert played.near_copies()["group"].to_dict() == {
        f"team{team}/{n}.test": team for team, amount in ((1, 4), (2, 3)) for n in range(amount)
    }
    assert played.duplicates().empty and [*played.duplicates()] == [*played.near_copies()]
    excluding = {"exclude": {"tests": "team1/[123].test", "reason": "copies"}}
    assert "near-copies" not in [one.code for one in played.grades(excluding).warnings]
