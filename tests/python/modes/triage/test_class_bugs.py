import json
import shutil

import lisp
import pytest
from projects import ROOT, needs, tree_of

import gantlet

pytestmark = [needs("cc"), pytest.mark.slow]
TEAMS = {"alice": ["mod", "gcd"], "bobby": ["mod"], "carol": ["at-least"]}
SAMPLE = ROOT / "tests/samples/bugs-format-1.json"


@pytest.fixture
def planted(folder):
    made = lisp.Planted(folder.root, TEAMS, tests=24, package=lambda seed: ["ref/", "bobby/"][seed % 2])
    for name, source in list(made.sources.items()):
        if ">=" in source:
            (folder.root / "tests" / name).unlink()
    made.add("ref/secret.lisp", ";LABELS: hidden\n" + "(show 77777)\n" * 50 + "(show (>= 5 5))\n")
    return made


def graded(folder, *words, policy=""):
    folder.write({"policy.toml": f"weights.solution_tests = 1\n{policy}"})
    done = folder.cli("tournament", "--out", "out", "--policy", "policy.toml", *words)
    assert done.returncode == 0, done.stderr
    return {team: (folder.root / f"out/feedback/{team}.txt").read_text() for team in TEAMS}


def test_feedback_opens_with_the_teams_own_bugs_and_no_mark_moves(folder, planted):
    plain = graded(folder, policy="feedback.bugs = false")
    marks = (folder.root / "out/grades.csv").read_text()
    feedback = graded(folder, "--resume")
    assert (folder.root / "out/grades.csv").read_text() == marks
    assert feedback["alice"].split("\n")[2].startswith("Bug 1: ") and "(gcd " in feedback["alice"]
    assert "| (show (mod -1 2))" in feedback["bobby"] and "gcd" not in feedback["bobby"]
    assert 2 * len(feedback["alice"]) < len(plain["alice"])
    assert "bobby" not in feedback["alice"] and "anon1/t" in feedback["alice"]
    assert "Bug" not in feedback["carol"] and ">=" not in "".join(feedback.values())
    assert "2 executables" in (folder.root / "out/report.html").read_text()

    lecture_is_anonymous(gantlet.Tournament(gantlet.open_run(folder.root / "out/run.jsonl")).triage(), planted)
    sample_opens(folder)
    regrade_keeps_the_bugs_unless_their_tests_are_now_withheld(folder)


def regrade_keeps_the_bugs_unless_their_tests_are_now_withheld(folder):
    before = tree_of(folder.root / "out/feedback")
    shutil.rmtree(folder.root / "bin")
    assert folder.cli("grade", "out").returncode == 0 and tree_of(folder.root / "out/feedback") == before
    folder.write({"all.toml": 'weights.solution_tests = 1\nfeedback.withhold = ["ref", "bobby"]'})
    assert folder.cli("grade", "out", "--policy", "all.toml").returncode == 0
    assert not any(word in (folder.root / "out/feedback/alice.txt").read_text() for word in ("Bug", "(mod", "(gcd"))


def sample_opens(folder):
    stored = shutil.copytree(folder.root / "out", folder.root / "sample") / "bugs.json"
    key, test = json.loads(stored.read_text())["run"], next((folder.root / "tests/ref").glob("t*")).name
    stored.write_text(json.dumps(json.loads(SAMPLE.read_text().replace("t0.lisp", test)) | {"run": key}))
    assert "| (show (mod -1 2))" in gantlet.Tournament(
        gantlet.open_run(stored.with_name("run.jsonl"))
    ).grades().feedback("bobby")


def lecture_is_anonymous(found, planted):
    assert sorted(found[0].executables) == ["alice", "bobby"] and "(mod" in found[0].example.source
    [hidden] = [bug for bug in found if bug.executables == ["carol"]]
    assert hidden.example is None and ">=" not in str(found) + found._repr_html_()
    assert not any(word in str(found) + found._repr_html_() for word in ("bobby", "alice", "secret"))
    assert hidden.tests == ["hidden test 1"]
    with pytest.raises(gantlet.ConfigError, match="hidden tests"):
        found.report("json")
    tests = {name: planted.shows(source) for name, source in planted.sources.items() if ">=" not in source}
    found_by_bobby = set().union(*(bugs for name, bugs in tests.items() if name.startswith("bobby/")))
    assert found.bugs_by_package["bobby"] == len(found_by_bobby)
