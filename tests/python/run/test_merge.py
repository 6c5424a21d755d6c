"""Putting shards together."""

import json
import shutil

import pytest
from projects import MIXED, PASSING, needs

import gantlet

CONFIG = """
[executables]
one = "/bin/sh"
two = "mine"
[toolchains]
run = [{ command = ["$EXE", "$INPUT"] }]
[test.files]
dir = "tests"
[test.unlisted]
binary = "/bin/false"
harness.list = []
[test.spec]
worker.files = "spec/*"
"""
START, PASS = '{"event":"SUITE_START","count":3}', '{"event":"TEST_RESULT","status":"PASS"}'
PROJECT = {f"tests/{name}": text for name, text in MIXED.items()} | {
    "gantlet.toml": CONFIG,
    "mine": '#!/bin/sh\nexec sh "$1"\n',
    "spec/short": f"#!/bin/sh\necho '{START}\n{PASS}\n{PASS}'",
    "spec/silent": "#!/bin/sh\n",
}


def shards(folder, count, **options):
    for number in range(1, count + 1):
        gantlet.run(folder.root, shard=f"{number}/{count}", out=folder.root / f"part{number}", **options)
    return [f"part{number}" for number in range(count, 0, -1)]


def events(path):
    def lasting(fields):
        return {key: value for key, value in fields.items() if key not in ("duration_ms", "cpu_ms", "peak_memory")}

    return [json.loads(line, object_hook=lasting) for line in path.read_text().splitlines()]


@pytest.mark.parametrize(("count", "options"), [(1, {}), (3, {}), (4, {"shuffle": True})])
def test_merged_shards_are_the_run_that_one_machine_makes(folder, count, options):
    gantlet.run(folder.write(PROJECT).root, out=folder.root / "single")
    done = folder.cli("merge", *shards(folder, count, **options), "--out", "whole")
    assert done.returncode == 1 and done.stdout.startswith("4 passed, 3 failed, 2 invalid, 2 skipped, 2 fatal")
    assert events(folder.root / "whole/run.jsonl") == events(folder.root / "single/run.jsonl")
    assert gantlet.run(folder.root, out=folder.root / "whole", resume=True).stats.reused == 4


def test_a_merged_tournament_has_the_files_of_a_whole_one(folder):
    teams = {"solution": "/bin/sh", "team1": "/bin/sh", "team2": "/bin/true", "team3": "gone/missing"}
    tests = {f"{team}/{n}": PASSING if n else MIXED["p/a/fail"] for team in teams for n in range(4)}
    folder.suite(tests, testedExecutablePaths=teams, solutionExecutable="solution")
    for words in ["single"], ["part1", "--shard", "1/2"], ["part2", "--shard", "2/2"]:
        assert folder.cli("tournament", "config.json", "--out", *words).returncode == 0
    done = folder.cli("merge", "part1", "part2", "--out", "whole")
    assert done.returncode == 0 and "team3" in done.stdout

    def files(out):
        timed = ("run.jsonl", "journal.jsonl", "report.html")
        paths = [path for path in out.rglob("*") if path.is_file() and path.name != "samples.jsonl"]
        return {path.relative_to(out): path.name in timed or path.read_text() for path in paths}

    assert files(folder.root / "whole") == files(folder.root / "single")
    assert (folder.root / "whole/grades.csv").exists()


@pytest.mark.parametrize(("mode", "file"), [("perf", "perf.csv"), ("memcheck", "run.jsonl")])
@needs("valgrind")
def test_the_other_modes_merge_too(folder, mode, file):
    folder.suite({"p/a": "", "p/b": ""}, testedExecutablePaths={"one": "/bin/true"})
    for words in ["single"], ["part1", "--shard", "1/2"], ["part2", "--shard", "2/2"]:
        assert folder.cli(mode, "config.json", "--out", *words).returncode == 0
    assert folder.cli("merge", "part1", "part2", "--out", "whole").returncode == 0
    whole, single = ({path.name for path in (folder.root / out).iterdir()} for out in ["whole", "single"])
    assert file in whole and whole - {"journal.jsonl"} == single - {"journal.jsonl"}


def test_shards_may_come_from_copies_of_the_project(folder, tmp_path):
    shards(folder.write(PROJECT), 2)
    gantlet.run(
        shutil.copytree(folder.root, tmp_path / "copy" / folder.root.name), shard="2/2", out=folder.root / "part2"
    )
    assert folder.cli("merge", "part1", "part2", "--out", "whole").stdout.startswith("4 passed")


@pytest.mark.parametrize(
    ("files", "options", "words"),
    [
        ({"mine": "#!/bin/sh\n"}, {}, "differ in the executable `two`"),
        ({"tests/p/a/fail": PASSING}, {}, "differ in the tests"),
        ({"gantlet.toml": CONFIG.replace('"$INPUT"', '"-e", "$INPUT"')}, {}, "differ in the config"),
        ({}, {"timeout": 9}, "differ in the limits"),
        ({}, {"sandbox": "auto"}, "differ in what the sandbox enforced"),
        ({}, {"shard": "2/3"}, "differ in the number of shards"),
        ({}, {"shard": "1/2"}, "both hold shard 1/2"),
        ({}, {"shard": None}, "is not a shard"),
        ({}, {"fail_fast": True}, "did not finish"),
        ({}, {"failed": True}, "no shard has a result for"),
    ],
)
def test_shards_that_do_not_fit_are_refused(folder, files, options, words):
    shards(folder.write(PROJECT), 2)
    gantlet.run(folder.write(files).root, **{"shard": "2/2", "out": folder.root / "part2"} | options)
    assert words in folder.refused("merge", "part1", "part2", "--out", "whole")
    assert not (folder.root / "whole").exists()


def test_a_missing_shard_is_named_and_none_is_overwritten(folder):
    shards(folder.write(PROJECT), 3)
    assert "shard 2/3 is missing" in folder.refused("merge", "part1", "part3", "--out", "whole")
    assert "cannot read gone/run.jsonl" in folder.refused("merge", "gone", "--out", "whole")
    assert "would overwrite" in folder.refused("merge", "part1", "part2", "part3", "--out", "./part2")
