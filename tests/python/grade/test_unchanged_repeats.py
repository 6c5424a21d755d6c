"""A repeat of `gantlet grade` stands on the last grading, but only if nothing at all has changed."""

import json
import shutil

import pytest
from classroom import commit
from projects import AMPLE, ROOT
from teams import case, program

import gantlet
from gantlet._grading import basis, playing
from gantlet.course import prepare

CONFIG = f"""solution = "ref"
timeout = {AMPLE}
executables = {{ ref = "bin/ref", team1 = "bin/team1", team2 = "bin/none" }}
toolchains.run = [{{ command = ["$EXE", "$INPUT"] }}]
test.all = {{ dir = "tests", known_failures = "known" }}
sandbox = {{ read = ["data"], env = ["WORD"] }}
policy.late = {{ file = "late.csv", rules = [{{ after = 0, deduct = 10 }}] }}
"""


class Redone(Exception):
    pass


def refuse(*_, **__):
    raise Redone


def stands(folder, monkeypatch, **options):
    with monkeypatch.context() as patch:
        patch.setattr(playing.Match, "play", refuse)
        try:
            return gantlet.grade(folder.root, out=folder.root / "out", **options)
        except Redone:
            return None


def stamps(top):
    return {path: path.stat().st_ctime_ns for path in top.rglob("*") if path.is_file()}


def test_each_kind_of_change_is_noticed(folder, monkeypatch):
    root, out = folder.root, folder.root / "out"
    knows = f"$(cat {root}/data/knows {root}/data/more 2>/dev/null)"
    folder.write({"gantlet.toml": CONFIG, "bin/ref": program("a b"), "bin/team1": program(knows), "known": ""})
    folder.write({"tests/ref/a": case("a"), "tests/ref/b": case("b"), "data/knows": "a"})
    folder.write({"late.csv": "team,late_hours\nteam1,0\n"})
    first = gantlet.grade(root, out=out)
    before, again = stamps(out), stands(folder, monkeypatch)
    assert list(again) == list(first) and stamps(out) == before
    assert [result.reused for result in again.tournament.run.results] == [True] * 4 + [False] * 2
    assert again.tournament.run.stats.reused == 4 and again.feedback("team1") == first.feedback("team1")

    edits = {"gantlet.toml": CONFIG.replace("10", "20"), "late.csv": "team,late_hours\nteam1,1\n", "known": "ref/b\n"}
    edits |= {"tests/ref/b": case("a"), "tests/ref/c": case("a"), "bin/team1": program("b"), "bin/none": program("a")}
    edits |= {"data/knows": "b", "data/more": " b", "out/grades.csv": "", "out/feedback/team1.txt": None}
    edits |= {"out/journal.jsonl": None, "out/samples.jsonl": None, f"out/{basis.BASIS}": "{"}
    for name, text in edits.items():
        path = root / name
        old = path.read_bytes() if path.exists() else None
        path.unlink() if text is None else folder.write({name: text})
        assert not stands(folder, monkeypatch), name
        path.unlink() if old is None else path.write_bytes(old)
    for name, is_noticed in ("WORD", True), ("UNSEEN", False):
        with monkeypatch.context() as patch:
            patch.setenv(name, "new")
            assert (not stands(folder, monkeypatch)) == is_noticed
    assert not stands(folder, monkeypatch, policy="default") and stands(folder, monkeypatch)

    (out / "feedback/team1.txt").unlink()
    gantlet.grade(root, out=out)
    assert (out / "feedback/team1.txt").exists() and stands(folder, monkeypatch)
    sample = ROOT / "tests/samples/basis-format-1.json"
    old, new = (json.loads(path.read_text()) for path in (sample, out / basis.BASIS))
    assert (old.keys(), old["run"].keys()) == (new.keys(), new["run"].keys())
    shutil.copy(sample, out / basis.BASIS)
    assert not stands(folder, monkeypatch)


def test_a_reference_counts_and_so_does_a_job_that_is_never_reused(folder, monkeypatch):
    config = CONFIG.replace('known_failures = "known"', 'expect.reference = "ref"').partition("policy")[0]
    folder.write({"gantlet.toml": config, "bin/ref": "#!/bin/sh\necho a", "bin/team1": "#!/bin/sh\necho a"})
    folder.write({"tests/ref/a": "a", "data/none": ""})
    assert gantlet.grade(folder.root, out=folder.root / "out")["team1"].solution_tests == 1
    assert stands(folder, monkeypatch)
    shutil.rmtree(folder.root / ".gantlet")
    assert not stands(folder, monkeypatch)
    folder.write({"bin/team1": "#!/no/shell\n"})
    gantlet.grade(folder.root, out=folder.root / "out")
    assert not stands(folder, monkeypatch)


def test_an_unchanged_class_of_repositories_is_not_gathered_again(classroom, monkeypatch):
    commit(classroom.repos / "team1", {"source": program("a"), "tests/own": case("a")})
    options = {"build": "cp source prog", "tests": "tests"}
    first = classroom.prepare(**options)
    with monkeypatch.context() as patch:
        patch.setattr(prepare, "matched", refuse)
        assert classroom.prepare(**options) == first
        classroom.write({"course/tests/ref/two": case("b")})
        with pytest.raises(Redone):
            classroom.prepare(**options)
    classroom.prepare(**options)
    (classroom.out / "tests/team1/own").unlink()
    assert classroom.prepare(**options) == first and (classroom.out / "tests/team1/own").exists()
    latest = commit(classroom.repos / "team1", {"source": program("b")})
    assert classroom.prepare(**options)["team1"].commit == latest
