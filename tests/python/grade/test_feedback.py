"""What a marker and a team are told of a mark."""

import json
import re

import pytest
from classroom import program
from teams import KNOWS, SMALL, SUBMITS, UNCONFINED, case, made_up_class, make, play, rows_of

import gantlet


def sent_to(team, out):
    return "".join(path.read_text() for path in [out / f"feedback/{team}.txt", *out.glob(f"{team}-*feedback.txt")])


def squeezed(text):
    return re.sub(" +", " ", text)


def test_an_explanation_traces_the_mark_to_its_tests_and_the_run(folder):
    policy = '[[override]]\nteam = "team2"\nadjust = -2\nreason = "no README"\n'
    make(folder).write({"policy.toml": policy})
    run = play(folder, out=folder.root / "out", policy=folder.root / "policy.toml", timeout=25).run
    made = json.loads(run._record.header)["provenance"]
    done = folder.cli("explain", "out", "team2", "--policy", "policy.toml")
    assert (done.returncode, done.stderr) == (0, "")
    for line in [
        "team2: 68.38 out of 100, under the policy policy.toml",
        "competitive 0.5882 (10/17)",
        "weighted 100 x (50 x solution_tests + 20 x competitive) / 70 = 70.3782 (8375/119)",
        "changed to 68.3782 (8137/119): no README",
        "points over 4.25, the best team's (team1)",
        "team1 2/4 0.5 defence",
        "team3 1/2 0.5\n",
        "FAIL solution/b2.test (hash ",
        "team3/z2.test: the solution fails it",
        "timeout 25",
        "sandbox auto",
        f"made by gantlet {gantlet.__version__}",
        f"executable team2, hash {made['executables']['team2']['program']}",
    ]:
        assert line in squeezed(done.stdout)
    assert folder.cli("explain", "out/run.jsonl", "team2").stdout.startswith("team2: 68.38 out of")
    assert "gives this team 68.38, not 70.38" in folder.cli("explain", "out", "team2", "--policy=default").stderr
    assert "did you mean `team2`?" in folder.refused("explain", "out", "teem2")
    assert "is the solution" in folder.refused("explain", "out", "solution")


def test_feedback_explains_a_teams_failures_and_says_nothing_of_others(folder):
    grades = play(make(folder)).grades({"feedback": {"anonymise": False}})
    text = grades.feedback("team3")
    assert text.startswith("Feedback for team3: 44.12 out of 100\n")
    assert "Failed: team1/b1.test\n  FAIL: the program printed nothing\n  test:\n    | b team1 1\n" in text
    assert "team3/z2.test: the solution fails it" in text
    assert "z2.test" not in grades.feedback("team2") and "share failed" not in text and "(team1)" not in text


def test_anonymised_feedback_names_no_other_team(folder):
    names = {"solution": "solution", "team1": "red-fox", "team2": "owl", "team3": "Red"}
    knows, submits = ({names[team]: text for team, text in one.items()} for one in (KNOWS, SUBMITS))
    signed = case(f"b by RED-FOX\n{'x' * 58} red-fox").replace("ok", "ok\n//INPUT:red-fox")
    out = make(folder, knows, submits).write({"t/red-fox/red-fox_1/red-fox.test": signed}).root / "out"
    assert folder.cli("tournament", "--out", out).returncode == 0
    aliases = {package: alias for alias, package in rows_of(out / "aliases.csv")[1:]}
    assert sorted(aliases.values()) == ["anon1", "anon2", "anon3"]
    text, fox = sent_to("owl", out), aliases["red-fox"]
    assert not re.search(r"\bred|fox", text, re.I)
    assert f"Failed: {fox}/{fox}_1/{fox}.test" in text and f"b by {fox}" in text and "Failed: solution/b2.test" in text
    shown = re.findall(r"^Failed: (\w+)", text, re.M)
    assert shown == sorted(shown)
    assert folder.cli("grade", out, "--anonymise").returncode == 0 and sent_to("owl", out) == text


def test_a_name_that_tests_are_full_of_is_hidden_without_garbling_them(folder):
    make(folder, {"solution": "b", "1": "b", "2": ""}, {"solution": "b"}, sandbox=UNCONFINED).write(
        {"t/1/sum.test": case("b 8/1/2 + 1")}
    )
    assert folder.cli("tournament", "--out=out", "--anonymise").returncode == 0
    text = sent_to("2", folder.root / "out")
    assert "Failed: anon1/sum.test" in text and " t/anon1/sum.test" in text and text.count("b 8/1/2 + 1") == 2
    assert "1/sum" not in text.replace("anon1", "")


def test_what_was_hidden_stays_so_until_a_policy_shows_it(folder):
    def shown(*words):
        assert folder.cli("grade", "out", *words).returncode == 0
        text = sent_to("team2", folder.root / "out")
        return "team1" in text, "solution 2" in text

    make(folder).write({"named.toml": "feedback.anonymise = false", "all.toml": "feedback.withhold = false"})
    assert folder.cli("tournament", "--out=out", "--policy=named.toml", "--anonymise", "--withhold").returncode == 0
    assert shown() == shown("--policy=named.toml") == shown("--policy=default") == (False, False)
    assert shown("--policy=named.toml") == (True, False) and shown("--policy=all.toml") == shown() == (False, True)


@pytest.mark.parametrize("label", ["hidden", "Hidden"])
def test_a_test_labelled_hidden_is_shown_only_if_the_policy_asks(folder, label):
    out = make(folder, **SMALL).write({"t/solution/z.test": case("b SECRET", f"LABELS: {label}")}).root / "out"
    played = play(folder, out=out)
    assert not re.search(r"SECRET|z\.test", sent_to("team2", out)) and "1 failure of tests" in sent_to("team2", out)
    assert "SECRET" in played.grades({"feedback": {"show_hidden": True}}).feedback("team2")


def test_a_classmates_id_and_name_are_taken_out_of_their_tests(classroom):
    signed = "max(1)\n// Maxwell Student, MSTUDENT, 1234567\n//CHECK:ok\n"
    classroom.hand_in({"team1/prog": program("ok"), "team1/tests/mstudent.test": signed, "team2/prog": program("no")})
    classroom.prepare("team,id,name\nteam1,mstudent@example.org 1234567,Maxwell Student\nteam2,other,\n", tests="tests")
    text = gantlet.tournament(classroom.prepared.config).grades().feedback("team2")
    assert "Failed: anon1/anon1.test" in text and "| max(1)\n    | // anon1, anon1, anon1\n" in text
    assert str(classroom.root.parent) not in text


@pytest.mark.parametrize(
    ("roster", "name"),
    [("asmith,wonder-cat,Alice Smith", "Alice"), ('s1234,wonder-cat,"Smith, Zoë"', "Zoe")],
)
def test_a_classmates_login_and_the_usual_forms_of_their_name_are_taken_out(classroom, roster, name):
    forms = [f"{name}Smith", f"{name[0]}smith01".lower(), f"{name}_smith".lower(), f"smith{name}".lower(), "Wonder-Cat"]
    forms += [f"test{name}2", f"{name[0]}Smith"]
    files = {f"team1/tests/{form}.test": f"blacksmiths {form}\n//CHECK:ok\n" for form in forms}
    files[f"team1/tests/{name.lower()}/one.test"] = "//CHECK:ok\n"
    classroom.hand_in(files | {"team1/prog": program("ok"), "team2/prog": program("no")})
    classroom.prepare(f"team,id,github_username,name\nteam1,{roster}\nteam2,other,,\n", tests="tests")
    gantlet.tournament(classroom.prepared.config, out=classroom.root / "marks")
    text = sent_to("team2", classroom.root / "marks")
    assert text.count("Failed: anon1/") == len(files) and "blacksmiths anon1_01" in text
    assert not re.findall(f"{name}|smith|wonder", text.replace("blacksmiths", ""), re.I)


def test_only_the_instructor_can_hide_a_teams_test(assignment):
    assignment.write({"handed/team1/tests/own.test": case("c RIVALS", "LABELS: hidden")}).grade()
    assert sent_to("team2", assignment.out).count("c RIVALS") == 2
    assignment.edit("gantlet.toml", "[class]", 'test.all.labels = ["hidden"]\n[class]').grade()
    assert "RIVALS" not in sent_to("team2", assignment.out)


@pytest.mark.parametrize("config", ["config.json", "configs/one.json"])
def test_feedback_holds_none_of_the_markers_folders(folder, config):
    make(folder).write({"bin/2": '#!/bin/sh\necho "$0" "$1" "$PWD/made"'})
    moved = re.sub(r'"(t|bin/\d)"', r'"../\1"', folder.config.read_text())
    folder.write({"configs/one.json": moved}).cli("tournament", config, program="dragon-runner")
    text = sent_to("team2", folder.root / "gantlet-out") + (folder.root / "team2-tcfeedback.txt").read_text()
    assert "bin/2 a0.test made" in text and not re.findall(r"[\s'\"]/\w\S*", text)


def test_a_path_is_removed_before_its_line_is_cut(folder):
    make(folder, {"solution": "a", "team1": ""}, {"solution": "a"})
    folder.write({"bin/1": '#!/bin/sh\nline=$(yes "$0" | head -12); echo $line; echo $line >&2'})
    play(folder, out=folder.root / "out")
    for kind in "txt", "html":
        assert (folder.root / f"out/feedback/team1.{kind}").read_text().count("| " + " ".join(["bin/1"] * 12)) == 2


def test_a_failed_build_is_shown_once_in_the_compilers_words(classroom):
    lines = "".join(f"echo compiling {n}\n" for n in range(200))
    build = f'#!/bin/sh\n{lines}echo "$PWD/main.c:3: error: no such name"\n{lines}exit 1\n'
    classroom.hand_in({"team1/go": build})
    classroom.prepare(build="./go")
    text = gantlet.tournament(classroom.prepared.config).grades().feedback("team1")
    assert text.count("  | main.c:3: error: no such name\n") == 1 and "Failed:" not in text


@pytest.mark.parametrize(
    "message", ["E       assert 3 == 4", "java.lang.AssertionError: expected:<4> but was:<3>", "  => Assertion failed"]
)
def test_a_failed_assertions_message_survives_a_long_trace(folder, message):
    make(folder, {"solution": "a", "team1": ""}, {"solution": "a"})
    trace = "yes '\tat org.junit.Assert.fail' | head -60"
    folder.write({"bin/1": f"#!/bin/sh\n{{ seq 30; echo '{message}'; {trace}; }} >&2; exit 1"})
    assert f"| {message}\n" in play(folder).grades().feedback("team1")


@pytest.mark.parametrize("words", [["--withhold"], ["--policy", "policy.toml"]])
def test_withheld_tests_are_only_counted(folder, words):
    secret = {"t/solution/hidden/secret.test": case("b secret"), "t/solution/hidden/secret2.test": case("z secret")}
    quoting = {"t/team1/quote.test": "a\n//CHECK_FILE:x.out\n", "t/team1/x.out": "secret"}
    make(folder).write(secret | quoting | {"policy.toml": 'feedback.withhold = "solution/hidden"'})
    (folder.root / "t/team3/link.test").symlink_to("../solution/hidden/secret.test")
    assert folder.cli("tournament", *words).returncode == 0
    text, is_all = sent_to("team2", folder.root / "gantlet-out"), words == ["--withhold"]
    assert "secret" not in text and "/b1.test" in text
    assert ("solution 2" not in text) == is_all
    assert f"Withheld\n  {'2 failures' if is_all else '1 failure'} of tests" in text


def test_a_misspelt_pattern_sends_out_nothing(folder):
    make(folder, **SMALL).write({"policy.toml": 'feedback.withhold = "solutoin"'})
    done = folder.cli("tournament", "--policy", "policy.toml")
    assert done.returncode == 2 and "no test matches `solutoin`" in done.stderr
    assert not list(folder.root.rglob("*.txt")) and (folder.root / "gantlet-out/run.jsonl").exists()


def test_feedback_is_bounded_and_shares_its_room_among_packages(tmp_path):
    tests = [f"solution/{n}" for n in range(700)] + ["team2/last"]
    run = made_up_class(tmp_path / "run", ["solution", "team1", "team2"], tests, lambda team, _: team != "team1")
    grades = gantlet.Tournament(run).grades()
    text = grades.feedback("team1")
    assert (
        text.count("\nFailed: ") == 50 and re.search(r"Failed: anon\d/last", text) and text.endswith("  and 151 more\n")
    )
    assert "cannot be read here" in text
    assert grades.explain("team1").count("  FAIL ") == 100 and "  and 601 more\n" in grades.explain("team1")


def test_what_a_program_prints_cannot_flood_feedback_or_steer_a_terminal(folder):
    make(folder, {"solution": "a", "team1": ""}, {"solution": "a " * 30})
    folder.write({"bin/1": "#!/bin/sh\nprintf '\\033[2J'; head -c 60000 /dev/zero; yes | head -c 60000 >&2"})
    play(folder, out=folder.root / "out")
    text = sent_to("team1", folder.root / "out")
    assert not re.search("[\0\033]", text) and len(text) < 1_700_000 and "more failures not shown" in text
