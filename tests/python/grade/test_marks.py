"""The arithmetic of marks, and the policy file."""

import random
from fractions import Fraction

import pytest
from projects import AMPLE, ROOT, Folder
from teams import KNOWS, SUBMITS, WORKED, case, figures, made_up_class, make, marks_in, play, program

import gantlet

SAMPLES = ROOT / "tests/samples"


@pytest.fixture(scope="module")
def worked(tmp_path_factory):
    root = tmp_path_factory.mktemp("worked")
    return play(make(Folder(root)), out=root / "out")


def refusal(worked, folder, policy):
    with pytest.raises(gantlet.ConfigError) as caught:
        worked.grades(folder.write({"policy.toml": policy}).root / "policy.toml")
    return caught.value.problems


def test_the_worked_class(worked):
    grades = worked.grades()
    assert figures(grades) == WORKED and figures(grades, "mark") == {"team1": 100, "team2": 70.38, "team3": 44.12}
    assert (len(grades), "team2" in grades, "solution" in grades, grades.warnings) == (3, True, False, [])


def test_wrong_tests_earn_nothing(folder):
    make(folder, {"solution": "a b", "right": "a b", "wrong": "a z"}, {"solution": "a", "right": "a", "wrong": "z z z"})
    grades = play(folder).grades()
    assert figures(grades, "points", "competitive") == {"right": [1, 1], "wrong": [1, 1]}
    assert list(grades.excluded) == ["wrong/z0.test", "wrong/z1.test", "wrong/z2.test"]
    assert figures(grades, "defence", "offence", "coherence") == {"right": [0, 0, 1], "wrong": [1, 0, 0]}
    assert [warning.message for warning in grades.warnings] == ["no test counts from wrong"]


def test_packages_are_paired_with_teams_by_name(folder):
    knows = {"solution": "a b", "a0": "a", "team1": "a b", "team10": "a", "Team2": "a b"}
    make(folder, knows, {"solution": "a", "team1": "b", "team10": "a", "team2": "b"})
    with pytest.raises(gantlet.ConfigError, match="`team2` does not have the name of an executable"):
        (played := play(folder)).grades()
    assert played.grades({"exclude": {"tests": "team2", "reason": "not a team"}})["a0"].notes == ""
    grades = played.grades(force=True)
    wanted = {"a0": [1, 0, 0], "team1": [1, 2, 1], "team10": [0, 0, 1], "Team2": [2, 0, 0]}
    assert figures(grades, "defence", "offence", "coherence") == wanted
    assert "`Team2`" in grades.warnings[0].help


@pytest.mark.parametrize(("amount", "share", "mark"), [(300, 0.9967, 99.67), (20_001, 0.9999, 99.99)])
def test_one_failure_in_many_is_no_full_mark(tmp_path, amount, share, mark):
    tests = [f"solution/{n}" for n in range(299)] + ["solution/last", "team1/a", "team1/b"]
    run = made_up_class(tmp_path / "run", ["solution", "team1"], tests, lambda team, n: team == "solution" or n % 301)
    points = {"solution/last": amount - 299, "team1/a": amount}
    [grade] = gantlet.Tournament(run).grades({"weights": {"solution_tests": 1}, "test_points": points})
    assert (grade.solution_tests, grade.mark, grade.coherence) == (share, mark, 0)


def test_shares_are_averaged_over_toolchains_and_a_doubtful_test_is_out_of_all(folder):
    knows = {"solution": "a b c@tc", "team1": "a b@tc c", "team2": "a b"}
    grades = play(make(folder, knows, {"solution": "a b c", "team1": "b", "team2": "b"}, ["tc", "opt"])).grades()
    assert figures(grades) == {"team1": [0.5, 0, 0, 0.5, 0.2, 0.75], "team2": [1, 0.5, 1, 2.5, 1, 1]}
    assert grades.excluded["solution/c2.test"].startswith("the solution fails it under opt")


def test_a_tests_points_count_whatever_toolchains_it_runs_under(folder):
    make(folder, {"solution": "a b", "team1": "a"}, {}).write({"x/solution/a": case("a"), "y/solution/b": case("b")})
    steps = [{"command": ["$EXE", "$INPUT"]}]
    config = {"solution": "solution", "executables": {"solution": "bin/0", "team1": "bin/1"}}
    config |= {"toolchains": dict.fromkeys("xyz", steps), "timeout": AMPLE}
    config |= {"test": {"x": {"dir": "x", "toolchains": ["x"]}, "y": {"dir": "y", "toolchains": ["y", "z"]}}}
    played = gantlet.tournament(config, root=folder.root)
    assert [played.grades({"test_points": {"solution/a": points}})["team1"].mark for points in (1, 4)] == [50, 80]


def test_a_class_may_lack_a_part_unless_its_policy_weighs_it(folder):
    played = play(make(folder, submits={"solution": "a b"}))
    assert figures(played.grades(), "competitive", "mark") == {
        "team1": [None, 100],
        "team2": [None, 50],
        "team3": [None, 50],
    }
    assert played.grades().warnings == []
    with pytest.raises(gantlet.ConfigError, match="`competitive` has a weight, but no team has a test that counts"):
        played.grades({"weights": {"solution_tests": 1, "competitive": 1}})


def test_a_class_without_a_solution_needs_force(folder):
    make(folder, {"team1": "a", "team2": "z"}, {"team1": "a", "team2": "z y"}, solutionExecutable=None)
    played = play(folder.write({"t/team1/later": "//SKIP"}))
    with pytest.raises(gantlet.ConfigError, match="no solution has checked the tests"):
        played.grades()
    grades = played.grades(force=True)
    assert figures(grades, "points", "mark") == {"team1": [2, 100], "team2": [1, 50]}
    assert grades.warnings[0].code == "no-solution" and list(grades.excluded) == ["team1/later"]


def test_a_class_in_which_nobody_scores_is_not_divided_by_zero(worked):
    grades = worked.grades({"points": {"defence": 0, "offence": 0, "coherence": 0}})
    assert figures(grades, "competitive") == dict.fromkeys(WORKED, 0)


def test_the_old_policy_lets_the_solution_compete(worked):
    assert figures(worked.grades("dragon-runner"), "defence", "offence", "coherence", "competitive") == {
        "solution": [6, 0.75, 10, 0.971],
        "team1": [6, 1.25, 10, 1],
        "team2": [3.5, 0.5, 10, 0.8116],
        "team3": [2.5, 0.5, 0, 0.1739],
    }


def test_weights_points_and_exclusions(worked):
    assert figures(worked.grades({"weights": {"solution_tests": 0.3, "coherence": 0.1}}), "mark")["team2"] == 81.25
    points = {"solution": 2, "solution/b*": 0.5, "solution/c3.test": 0}
    assert figures(worked.grades({"test_points": points}), "solution_tests")["team2"] == 0.8889
    grades = worked.grades({"exclude": [{"tests": ["*/b?.test", "team2/"], "reason": "not unit tests"}]})
    assert figures(grades, "defence", "coherence") == {"team1": [1, 1], "team2": [2, 0], "team3": [0.5, 1]}
    assert grades.excluded["team2/a0.test"] == "not unit tests" and len(grades.excluded) == 7


def test_padding_is_passed_by_every_working_program(folder):
    played = play(make(folder, KNOWS | {"team4": None, "team5": "a"}, SUBMITS | {"team5": "z"}))
    assert figures(played.grades({"minimum_tests": 5}), "defence", "offence", "coherence", "solution_tests") == {
        "team1": [2, 2.6, 1, 1],
        "team2": [1.4, 1.4, 1, 0.75],
        "team3": [1.2, 1.4, 0, 0.5],
        "team4": [0, 0, 0, 0],
        "team5": [2, 0, 0, 0.5],
    }


@pytest.mark.parametrize(
    ("hours", "mark"),
    [(0, 100), (0.01, 71.43), (24, 71.43), (24.01, 61.43), (48, 61.43), (72, 51.43), (72.5, 41.43), (999, 0)],
)
def test_late_work_follows_the_courses_rules(worked, hours, mark):
    assert worked.grades({"late": {"hours": {"team1": hours}}})["team1"].mark == mark


def test_a_team_that_forfeits_neither_earns_nor_gives(worked):
    late = worked.grades({"late": {"hours": {"team1": 1}}})
    assert figures(late, "defence", "offence", "competitive") == {
        "team1": [0, 0, 0],
        "team2": [0.5, 0.5, 1],
        "team3": [0.5, 0.5, 0.5],
    }
    assert figures(worked.grades({"override": {"team": "team1", "forfeit": True, "reason": "r"}})) == figures(late)
    excused = {"late": {"hours": {"team1": 1}}, "override": {"team": "team1", "forfeit": False, "reason": "ill"}}
    assert figures(worked.grades(excused)) == WORKED


def test_a_cap_comes_after_deductions_and_never_raises_a_mark(worked):
    late = {"hours": {"team1": 2, "team3": 2}, "rules": [{"after": 1, "cap": 60}, {"after": 0, "deduct": 5}]}
    assert figures(worked.grades({"late": late}), "mark") == {"team1": 60, "team2": 70.38, "team3": 39.12}


def test_overrides_come_last_and_give_their_reasons(worked):
    overrides = [
        {"team": "team1", "adjust": 5, "reason": "bonus"},
        {"team": "team2", "competitive": 0, "reason": "abuse"},
        {"team": "team2", "adjust": -3.5, "reason": "no README"},
        {"team": "team3", "mark": 80, "reason": "appeal"},
    ]
    grades = worked.grades(
        {"override": overrides, "late": {"hours": {"team3": 100}, "rules": [{"after": 0, "cap": 1}]}}
    )
    assert figures(grades, "mark", "notes") == {
        "team1": [100, "bonus"],
        "team2": [50.07, "abuse; no README"],
        "team3": [80, "100 h late: at most 1 after 0 h; appeal"],
    }


@pytest.mark.parametrize(
    "table",
    [
        "team,status,late_hours\nteam1,ok,0\nteam2,ok,3.05E+01\nteam3,ok,\ndropped,none,0\n",
        "\ufeffSubmissions\r\n\r\nLate Hours;Team\r\n30,5; team2\r\n",
    ],
)
def test_lateness_can_come_from_a_table_beside_the_policy(worked, folder, table):
    folder.write({"marks/late.csv": table, "marks/policy.toml": '[late]\nfile = "late.csv"\nhours.team3 = 2'})
    grades = worked.grades(folder.root / "marks/policy.toml")
    assert figures(grades, "late_hours", "mark") == {"team1": [0, 100], "team2": [30.5, 43.57], "team3": [2, 35.71]}


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ("team2,soon", "line 2: `soon` is not a number of hours"),
        ("team2,24,5", "line 2: the cell `5` is in a column that has no name"),
        ("team2,-1", "not a number of hours"),
        ('team2,"1,500"', "not a number of hours"),
        ('team1,"2,5"\nteam2,1.200', "could separate thousands"),
        ("team2,1\nteam2,2", "line 3: `team2` has other hours"),
        ("Team2,5", "says that `Team2` is late, but there is no such team"),
    ],
)
def test_a_doubtful_table_of_lateness_is_refused(worked, folder, rows, said):
    folder.write({"late.csv": f"team,late_hours\n{rows}\n"})
    assert said in refusal(worked, folder, 'late.file = "late.csv"')[0].message


@pytest.mark.parametrize(
    ("policy", "said"),
    [
        ("wieghts.perf = 1", "did you mean `weights`?"),
        ("weights.perf = -1", "`perf` cannot be -1"),
        ("weights.perf = nan", "`perf` cannot be NaN"),
        ("weights.perf = 0", "no part of the mark has any weight"),
        ("weights.perf = 5", "the policy names no perf run"),
        ('perf.run = "gone.jsonl"\nweights.perf = 1', "cannot read"),
        ('perf.run = "gone.jsonl"', "`perf` has no weight"),
        ('weights.competitive = "20%"', "needs a number"),
        ("minimum_tests = 2.5", "give a whole number"),
        ('exclude = [{ tests = "team1" }]', "`reason` is missing"),
        ('exclude = [{ tests = "team1", reason = " " }]', "`reason` is empty"),
        ('exclude = [{ tests = "team1/b9.test", reason = "r" }]', "did you mean `team1/b"),
        ('feedback.withhold = "hidden"', "no test matches `hidden`"),
        ("late.hours.team9 = 3", "there is no team `team9`"),
        ("late.rules = [{ after = 3 }]", "this changes nothing"),
        ('override = [{ team = "solution", mark = 1, reason = "r" }]', "there is no team `solution`"),
        ('override = [{ team = "team1", competitive = 80, reason = "r" }]', "from 0 to 1"),
        ('override = [{ team = "team1", coherence = 1, reason = "r" }]', "`coherence` has no weight"),
        ('override = [{ team = "team1", mark = 1, adjust = 1, reason = "r" }]', "conflicts"),
        ("[weights", "not valid TOML"),
    ],
)
def test_a_slip_in_a_policy_is_refused_with_its_place(worked, folder, policy, said):
    [problem] = refusal(worked, folder, f"\ufeff# A policy\r\n{policy}\r\n")
    assert said in str(problem) and (problem.file, problem.line) == (str(folder.root / "policy.toml"), 2)


def test_a_bad_policy_stops_a_tournament_before_it_runs(folder):
    make(folder).write({"policy.toml": 'late.file = "gone.csv"'})
    assert "cannot read the table of late hours" in folder.refused("tournament", "--policy", "policy.toml")
    assert "cannot read the policy" in folder.refused("tournament", "--policy", "other.toml")
    assert not (folder.root / "gantlet-out").exists()


def test_regrading_needs_only_the_run_file(folder):
    folder.write({"run.jsonl": (SAMPLES / "tournament-format-1.jsonl").read_bytes()})
    assert folder.cli("grade", "run.jsonl").returncode == 0
    assert marks_in(folder.root) == {"team1": "100", "team2": "45.24"}
    assert folder.cli("grade", ".", "--policy", SAMPLES / "policy.toml", "--out", "again").returncode == 0
    assert marks_in(folder.root / "again") == {"team1": "90", "team2": "60"}


def test_grading_never_writes_over_its_inputs(worked, folder):
    worked.run.save(folder.root / "run.jsonl")
    folder.write({"grades.csv": "team,late_hours\nteam1,0\n", "policy.toml": 'late.file = "grades.csv"'})
    assert "would overwrite the table of late hours" in folder.refused("grade", ".", "--policy", "policy.toml")


def test_a_perf_run_gives_its_part(folder):
    knows = {"solution": "a b", "team1": "a b", "team2": "a", "team3": "a b"}
    played = play(make(folder, knows, {"solution": "a b"}))
    folder.write({"bin/2": program("")})
    words = "--out=perf", "--executable=team1", "--executable=team2", "--repeats=1"
    assert folder.cli("perf", "config.json", *words).returncode == 0
    policy = {"weights": {"solution_tests": 3, "perf": 1}, "perf": {"run": folder.root / "perf"}}
    with pytest.raises(gantlet.ConfigError, match="not in the perf run"):
        played.grades(policy)
    played = gantlet.Tournament(played.run, force=True)
    grades = played.grades(policy)
    assert figures(grades, "perf", "mark") == {"team1": [1, 100], "team2": [0, 37.5], "team3": [0, 75]}
    assert [warning.message for warning in grades.warnings] == [
        "`team2` was timed with another build than was tested",
        "`team3` is not in the perf run, so its `perf` would be 0",
    ]
    assert "solution/b1.test (tc)  wrong" in grades.explain("team2")
    policy["perf"]["charge_timeout"] = True
    assert "solution/b1.test (tc)  wrong" in played.grades(policy).explain("team2")
    assert played.grades(policy)._scoring.marks["team2"].shares["perf"] > 0


def test_a_timed_test_has_the_points_that_it_has_in_solution_tests(folder):
    make(folder, {"solution": "a c", "team1": "a", "team2": "c"}, {"solution": "a"})
    played = play(folder.write({"t/solution/c.test": case("c", "POINTS: 3")}))
    assert folder.cli("perf", "config.json", "--out=perf", "--repeats=1").returncode == 0
    policy = {"weights": {"perf": 1}, "perf": {"run": folder.root / "perf"}}
    for points, share in ({}, 0.25), ({"solution/c.test": 1}, 0.5):
        grade = played.grades(policy | {"test_points": points})["team1"]
        assert grade.perf == grade.solution_tests == share


def test_a_perf_run_is_stale_once_any_file_of_a_program_has_changed(assignment):
    assignment.write({"handed/team3/source": '#!/bin/sh\n. "${0%/*}/part"', "handed/team3/part": program("a")}).grade()
    assert assignment.cli("perf", "gantlet-out/class", "--out=perf", "--repeats=1").returncode == 0
    assignment.edit("gantlet.toml", "competitive = 20 }", 'perf = 20 }\nperf.run = "perf"').grade()
    before = assignment.marks()
    done = assignment.write({"handed/team3/part": program("a b c")}).grade(status=1)
    assert done.stderr.count("was timed with another build") == 1 and "`team3` was timed" in done.stderr
    assert assignment.marks() == before


@pytest.mark.parametrize("selectors", [[], ["solution", "team2"]])
def test_a_teams_own_tests_move_no_perf_score(folder, selectors):
    played = play(make(folder, {"solution": "a c", "team1": "a", "team2": "c"}, {"solution": "a", "team2": "c c"}))
    assert folder.cli("perf", "config.json", *selectors, "--out=perf", "--repeats=1").returncode == 0
    assert ("c0.test" in (folder.root / "perf/perf.csv").read_text()) == bool(selectors)
    grades = played.grades({"weights": {"perf": 1}, "perf": {"run": folder.root / "perf"}})
    assert figures(grades, "perf") == {"team1": 1, "team2": 0}
    grades.save(folder.root / "out")
    (folder.root / "perf/run.jsonl").unlink()
    assert folder.cli("grade", "out").returncode == 0 and marks_in(folder.root / "out") == {
        "team1": "100",
        "team2": "0",
    }


def test_a_zero_says_why(folder):
    make(folder, {"solution": "a", "absent": None, "slow": "", "wrong": ""}, {"solution": "a"}, timeout=0.5)
    folder.write({"bin/2": "#!/bin/sh\nexec sleep 600"})
    notes = {
        "absent": "it has no program that can be run",
        "slow": "every test timed out",
        "wrong": "it passes no test",
    }
    assert figures(play(folder).grades(), "notes") == notes


def random_class(seed):
    chance = random.Random(seed)
    names = [f"team{n}" for n in range(4)]
    features = [f"{feature}{under}" for feature in "abcdz" for under in ("", "@tc")]
    knows = {"solution": "a b c d"} | {team: " ".join(chance.sample(features, 5)) for team in names}
    submits = {team: " ".join(chance.choices("abcdz", k=chance.randrange(4))) for team in names}
    return knows, {"solution": "a b c"} | submits


def by_the_rules(knows, submits):
    """The published rules, written out the plain way."""
    teams = [team for team in knows if team != "solution"]

    def share(team, author):
        valid = [feature for feature in submits[author].split() if feature != "z"]
        passes = [{name, f"{name}@{under}"} & {*knows[team].split()} for name in valid for under in ("tc", "opt")]
        return Fraction(sum(map(bool, passes)), len(passes)) if valid else None

    def points(team):
        rivals = [rival for rival in teams if rival != team]
        offence = sum(1 - share(rival, team) for rival in rivals) if share(team, team) is not None else 0
        return sum(share(team, rival) or 0 for rival in rivals) + offence + (share(team, team) == 1)

    best = max(map(points, teams))
    return {team: 100 * (50 * share(team, "solution") + 20 * points(team) / best) / 70 for team in teams}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.first_cases(1)
def test_marks_follow_the_rules_whatever_the_teams_are_named_or_ordered(tmp_path, seed):
    knows, submits = random_class(seed)
    chance = random.Random(seed)
    names = dict(zip(knows, chance.sample(["TA", "a", "B", "b", "team1", "team10", "z z", "é", "7"], 5), strict=True))
    reordered = {names[team]: knows[team] for team in chance.sample(list(knows), 5)}
    one = play(make(Folder(tmp_path / "one"), knows, submits, ["tc", "opt"]))
    renamed = {names[team]: tests for team, tests in submits.items()}
    other = make(Folder(tmp_path / "other"), reordered, renamed, ["opt", "tc"], solutionExecutable=names["solution"])
    other = play(other, seed=seed)
    assert {team: marks.mark for team, marks in one.grades()._scoring.marks.items()} == by_the_rules(knows, submits)
    for late, rest in (None, {}), ("team0", {"minimum_tests": 3}), ("team2", {"solution_competes": True}):
        before = one.grades(rest | {"late": {"hours": {late: 30} if late else {}}})
        after = other.grades(rest | {"late": {"hours": {names[late]: 30} if late else {}}})
        columns = "defence", "offence", "coherence", "competitive", "solution_tests", "mark"
        assert {names[team]: row for team, row in figures(before, *columns).items()} == figures(after, *columns)
