"""Every way to a mark gives the same one."""

import json
import random
import subprocess
import sys
import zipfile

import pytest
from projects import AMPLE, Folder
from teams import case, figures, program, rows_of

import gantlet
from gantlet.exports import autograde, write_autograder

pytestmark = pytest.mark.slow


def random_course(folder, seed):
    """Tests with points, labels and known failures, under some toolchains each. The solution fails `z`."""
    chance = random.Random(seed)
    package = chance.choice(["", "solution/"])
    files = {"ref": program("a b c"), "roster.csv": "team\nteam1\nteam2\n"}
    for n, feature in enumerate("a a b b c c z z".split()):
        directives = chance.sample([f"POINTS: {chance.choice([0.1, 3, 7])}", "LABELS: hidden", "LABELS: easy"], 1)
        directives += chance.choice([[], [], [], ["XFAIL"], ["SKIP"]]) if n > 3 else []
        files[f"tests/{package}{feature}{n}.{'xy'[n % 2]}"] = case(feature, *directives)
    for team in "team1", "team2":
        knows = [f"{feature}{under}" for feature in "abcz" for under in ("", "@one")]
        files[f"handed/{team}/prog"] = program(" ".join(chance.sample(knows, 3)))
        files[f"handed/{team}/tests/own.x"] = case(chance.choice("abz"))
    config = f'solution = "solution"\ntimeout = {AMPLE}\nexecutables.solution = "ref"\n'
    config += "".join(
        f'toolchains.{name} = [{{ command = ["$EXE", "$INPUT", "{name}"] }}]\n' for name in ("one", "two")
    )
    config += 'test.x = { dir = "tests", include = "**/*.x" }\n'
    config += 'test.y = { dir = "tests", include = "**/*.y", toolchains = ["one"] }\n'
    config += '[class]\nroster = "roster.csv"\nsubmissions = "handed"\nexecutable = "prog"\ntests = "tests"\n'
    config += '[policy]\ntest_points."solution/a*" = 2.5\nexclude = { tests = "solution/b2.x", reason = "unclear" }\n'
    return folder.write(files | {"gantlet.toml": config})


def on_gradescope(folder, team):
    site = Folder(folder.root / f"site-{team}").write(
        {"submission/prog": (folder.root / f"handed/{team}/prog").read_text()}
    )
    with zipfile.ZipFile(folder.root / "a.zip") as archive:
        archive.extractall(site.root / "source")
        archive.extract("run_autograder", site.root)
    subprocess.run([sys.executable, site.root / "run_autograder"], check=True)
    return json.loads((site.root / "results/results.json").read_text())


def test_a_package_that_is_named_for_nobody_is_refused_or_left_out_everywhere(assignment):
    root, results = assignment.root, assignment.root / "results.json"
    (root / "tests").rename(root / "ref-tests")
    assignment.write({"tests/old/left.test": case("a LEFTOVER")})
    (root / "ref-tests").rename(root / "tests/ref")
    said = "the package `old` does not have the name of an executable"
    assert said in assignment.grade(status=1).stderr
    assert said in assignment.refused("class", "--autograder=a.zip") and not (root / "a.zip").exists()
    with pytest.raises(gantlet.ConfigError, match=said):
        autograde(root, root / "handed/team3", results)
    assert "not set up right" in results.read_text()

    assignment.edit("gantlet.toml", "[policy]", '[policy]\nexclude = { tests = "old", reason = "last year" }')
    write_autograder(root, root / "a.zip")
    with zipfile.ZipFile(root / "a.zip") as archive:
        assert sorted(name[-10:] for name in archive.namelist() if name.endswith(".test")) == [
            f"ref/{feature}.test" for feature in "abc"
        ]
    autograde(root, root / "handed/team3", results, site="prairielearn")
    assert json.loads(results.read_text())["score"] == 1 / 3 and gantlet.grade(root)["team3"].solution_tests == 0.3333


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.first_cases(1)
def test_the_sites_the_script_and_the_notebook_agree_with_grade(folder, seed):
    root, results = random_course(folder, seed).root, folder.root / "results.json"
    grades = gantlet.grade(root)
    assert [[row[0], float(row[6])] for row in rows_of(root / "gantlet-out/grades.csv")[1:]] == [
        list(pair) for pair in grades.to_pandas()["solution_tests"].items()
    ]
    if seed < 2:
        write_autograder(root, root / "a.zip", out_of=1)
    for team, marks in grades._scoring.marks.items():
        share = float(marks.shares["solution_tests"])
        reporters = [f"prairielearn={results}", gantlet.exports.Gradescope(root / "g.json", out_of=1)]
        gantlet.run(root, executables={team: root / f"handed/{team}/prog"}, reporters=reporters)
        gradescope = json.loads((root / "g.json").read_text())
        assert json.loads(results.read_text())["score"] == gradescope["score"] == share
        assert sum(test["score"] for test in gradescope["tests"]) == pytest.approx(share)
        gantlet.run(root / "gantlet-out/class", executables=team, reporters=reporters[:1])
        assert json.loads(results.read_text())["score"] == share
        autograde(root, root / f"handed/{team}", results, site="prairielearn")
        assert json.loads(results.read_text())["score"] == share
        assert seed >= 2 or on_gradescope(folder, team)["score"] == share

    tables = sorted((root / "gantlet-out").glob("toolchain_*.csv"))
    assert folder.cli("script", "grade", *tables, "points.csv").returncode == 0
    rows = {row[0]: row[1:] for row in rows_of(root / "points.csv") if row}
    points = dict(zip(rows["toolchain summary"], map(float, rows["Competitive Points"]), strict=True))
    assert points == pytest.approx(figures(grades.tournament.grades("dragon-runner"), "points"), abs=0.0051)
