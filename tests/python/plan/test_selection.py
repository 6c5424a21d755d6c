"""Selectors, labels, --failed, shards and shuffling, over every source of tests."""

import json
import os
import re
import shutil
import subprocess

import pytest
from projects import ROOT, hanging, interrupt, needs
from targets import FILES, HARNESS, declare, harness, printing, problems, selected

import gantlet

GOOD, BAD = "# LABELS: fast\n", "exit 1\n"
STATE = ".gantlet/gantlet.toml.failed.json"
CLI = '[test.cli]\nbinary = "true"\ncases = { a.labels = ["fast"], b.labels = ["slow"] }\n'
IN_FILES, IN_UNIT, IN_CLI = (
    ["top", "d/bad", "d/good"],
    ["p:unit/x[1]", "p:unit/x1", "p:unit/bad one"],
    ["p:cli/a", "p:cli/b"],
)
ALL = IN_FILES + IN_UNIT + IN_CLI


@pytest.fixture
def project(folder):
    unit = harness("touch listed\n" + printing("x[1]", "x1", "bad one"))
    files = {"tests/top": "", "tests/d/good": GOOD, "tests/d/bad": BAD, "unit": unit}
    return declare(folder, FILES + HARNESS + CLI, files)


def break_listing(project):
    return project.write({"unit": harness("false")})


@pytest.mark.parametrize(
    ("selectors", "ids"),
    [
        ([], ALL),
        (["p:unit"], IN_UNIT),
        (["files", "cli/b"], [*IN_FILES, "p:cli/b"]),
        (["d", "bad one"], ["d/bad", "d/good", "p:unit/bad one"]),
        (["p:files/d/good"], ["d/good"]),
        (["tests/d/bad"], ["d/bad"]),
        (["*bad*"], ["d/bad", "p:unit/bad one"]),
        (["unit/x*", "files/d/g*"], ["d/good", *IN_UNIT[:2]]),
        (["p:unit/x[1]"], ["p:unit/x[1]"]),
        (["unit/x[1]"], ["p:unit/x[1]"]),
    ],
)
def test_selectors(project, monkeypatch, selectors, ids):
    monkeypatch.chdir(project.root)
    assert selected(project, *selectors) == ids


def test_a_case_and_another_whole_target_are_both_run(project):
    assert selected(project, "p:cli/a", "p:unit") == [*IN_UNIT, "p:cli/a"]


def test_a_good_selector_does_not_hide_a_mistyped_one(project):
    message = project.refused("cli/a", "unit/bad on")
    assert "no test matches `unit/bad on`" in message and "did you mean `unit/bad one`?" in message
    assert "no test matches `f*`" in project.refused("top", "f*")
    assert "did you mean `d/good`?" in project.refused("d/god", status=5)


def test_a_target_that_no_selector_can_mean_is_not_asked(project):
    assert selected(project, "cli", "d/good") == ["d/good", *IN_CLI] and not (project.root / "listed").exists()


def test_files_that_share_a_path_are_told_apart_and_still_selected_by_it(folder):
    files = dict.fromkeys(["tests/d/a", "tests/d/b", "more/d/a"], "")
    declare(folder, f'{FILES}[test.more]\ndir = "more"', files)
    ids = ["p:files/d/a", "d/b", "p:more/d/a"]
    assert selected(folder) == selected(folder, "d") == selected(folder, "d/*") == selected(folder, package="d") == ids
    assert selected(folder, "p:more/d/a") == selected(folder, "more/*") == ids[2:]
    assert [result.suite for result in folder.run().results] == ["p:files/d", "p:files/d", "p:more/d"]


def test_any_label_selects_and_filters_intersect(project):
    assert project.cli("list", "--label", "fast", "--label", "slow").stdout.split() == ["d/good", *IN_CLI]
    assert selected(project, "cli", labels="fast") == ["p:cli/a"]
    assert "did you mean `slow`?" in project.refused("--label", "fast", "--label", "slwo")
    project.run()
    assert selected(project, "d", failed=True) == ["d/bad"]
    assert "failed last time" in project.refused("--failed", "--label", "fast", status=5)


@pytest.mark.parametrize(
    ("selectors", "options"),
    [(["unit/x1"], {}), (["*1"], {}), ([], {"labels": "slow"}), ([], {"failed": True}), ([], {"shard": "2/9"})],
)
def test_a_failed_listing_survives_every_filter(project, selectors, options):
    assert break_listing(project).markers(*selectors, **options)["p:unit"] == "FAIL"


def test_failed_merges_so_that_what_did_not_run_keeps_its_verdict(project):
    project.run()
    assert selected(project, failed=True) == ["d/bad", "p:unit/bad one"]
    project.write({"tests/d/bad": GOOD, "tests/top": BAD}).run("files")
    assert selected(project, failed=True) == ["top", "p:unit/bad one"]


def test_a_recorded_listing_failure_runs_the_whole_target_and_then_clears(project):
    break_listing(project).run("unit")
    project.write({"unit": harness(printing("a", "b"))})
    assert project.markers(failed=True) == {"p:unit/a": "PASS", "p:unit/b": "PASS"}
    assert "failed last time" in project.refused("--failed", status=5)


def test_failed_takes_what_an_interrupt_left_unrun(folder):
    declare(folder, FILES, {"tests/a": "", "tests/b": hanging(folder.root / "pids"), "tests/c": ""})
    with folder.start("-j1") as process:
        interrupt(process, folder.root / "pids")
    assert selected(folder, failed=True) == ["b", "c"]


def test_failed_is_kept_for_each_bundle_of_a_json_config(folder):
    folder.suite({"p/a": ""}, testedExecutablePaths={"sh": "/bin/sh", "no": "/bin/false"}).run()
    assert [result.executable for result in folder.run(failed=True).results] == ["no"]


@needs("git")
def test_the_state_ignores_itself_and_a_passing_project_has_none(project):
    assert project.run("cli").ok and not (project.root / ".gantlet").exists()
    project.run()
    status = subprocess.check_output("git init -q && git status -suall", shell=True, cwd=project.root, text=True)
    assert "gantlet.toml" in status and ".gantlet" not in status and (project.root / STATE).exists()


@needs("setpriv")
def test_a_read_only_project_still_runs(project):
    project.run("d/bad")
    before, folders = (project.root / STATE).read_text(), [project.root, project.root / ".gantlet"]
    project.write({"tests/top": BAD, "unit": harness("echo a")})
    # Root writes anywhere, unless it gives that power up.
    powerless = ["--bounding-set=-dac_override", "--inh-caps=-all"] * (os.getuid() == 0)
    setpriv = shutil.which("setpriv")
    for place in folders:
        place.chmod(0o555)
    try:
        runs = [project.cli(*powerless, "gantlet", word, program=setpriv) for word in ["files", "--failed"]]
    finally:
        for place in folders:
            place.chmod(0o755)
    assert [(done.returncode, "--failed will not know" in done.stderr) for done in runs] == [(1, True), (1, False)]
    assert "1 passed, 2 failed" in runs[0].stdout and "0 passed, 1 failed" in runs[1].stdout
    assert (project.root / STATE).read_text() == before


def test_the_sample_state_is_read_and_is_what_a_run_writes(project):
    sample = (ROOT / "tests/samples/failed-format-1.json").read_text()
    assert selected(project.write({STATE: sample}), failed=True) == ["d/bad", "p:unit/bad one"]
    shutil.rmtree(project.root / ".gantlet")
    project.run()
    assert json.loads((project.root / STATE).read_text()) == json.loads(sample)


@pytest.mark.parametrize(("state", "words"), [('{"format": 1, "fai', "afresh"), ('{"format": 2}', "a later gantlet")])
def test_a_state_that_cannot_be_read_is_named_and_a_run_mends_it(project, state, words):
    message = project.write({STATE: state}).refused("--failed")
    assert STATE in message and words in message
    project.run("d")
    assert selected(project, failed=True) == ["d/bad"]


def test_shards_are_even_and_cover_each_job_once_whatever_failed(project):
    shards = [selected(project, shard=f"{number}/3") for number in (1, 2, 3)]
    assert sorted(id for shard in shards for id in shard) == sorted(ALL) and list(map(len, shards)) == [3, 3, 2]
    assert sorted(selected(project, shard="2/3", seed=5)) == sorted(shards[1])
    project.run()
    assert selected(project, shard="3/3", failed=True) == ["p:unit/bad one"]
    assert "no test" in project.refused("--shard", "9/9", status=5)


@pytest.mark.parametrize("shard", ["0/2", "3/2", "1", "a/b", "1/0"])
def test_a_bad_shard_is_refused(project, shard):
    assert "I/N" in problems(project, shard=shard)[0].help


def test_a_seed_gives_one_order_that_keeps_suites_whole(project):
    orders = [selected(project, seed=seed) for seed in range(6)]
    assert all(sorted(order) == sorted(ALL) for order in orders) and len({*map(tuple, orders)}) > 3
    run = project.run(seed=3, jobs=4)
    assert [result.id for result in run.results] == orders[3] and (run.seed, run.stats.suites) == (3, 4)
    assert selected(project, "unit", seed=3) == [id for id in orders[3] if id in IN_UNIT]


def test_a_shuffled_run_shows_the_seed_that_repeats_it(project):
    [seed] = re.findall(r"with --seed (\d+)", project.cli("--shuffle", "--reporter", "jsonl=run.jsonl").stdout)
    ids = [result.id for result in gantlet.open_run(project.root / "run.jsonl").results]
    assert project.cli("list", "--seed", seed).stdout.splitlines() == ids
