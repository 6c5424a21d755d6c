"""Saving a run, opening it, and `gantlet report`."""

import json

import pytest
from projects import MIXED, PASSING, ROOT, hanging, interrupt, pids_in, script

import gantlet

SAMPLE = ROOT / "tests/samples/run-format-1.jsonl"
TEXT = SAMPLE.read_text()
LINES = TEXT.splitlines(keepends=True)


def test_format_1_opens_and_saves_with_nothing_lost(tmp_path):
    run = gantlet.open_run(SAMPLE)
    assert [result.marker for result in run.results] == ["FAIL", "E-PASS", "PASS", "INVALID", "SKIP", "TIMEOUT"]
    assert (run.config, run.duration_ms, run.interrupted) == ("/course/config.json", 525.335, False)
    assert run.results[0].actual == b"n\xff\0" and "n\\xff␀" in run.results[0].diff
    run.save(tmp_path / "again")
    assert gantlet.open_run(tmp_path / "again").results == run.results


def test_save_and_the_jsonl_reporter_write_the_same_file(folder):
    folder.suite(MIXED | {"p/bytes": script("printf '\\377\\0\\342\\200\\250'", "é")})
    run = folder.run(reporters=f"jsonl={folder.root}/streamed")
    run.save(folder.root / "new/saved")
    assert (folder.root / "new/saved").read_bytes() == (folder.root / "streamed").read_bytes()
    opened = gantlet.open_run(folder.root / "streamed")
    assert (opened.results, opened.stats, opened.duration_ms) == (run.results, run.stats, run.duration_ms)


@pytest.mark.parametrize("reporter", ["detailed", "compact", "classic", "json", "jsonl", "junit", "tap"])
def test_a_replay_is_the_same_as_the_live_report(folder, reporter):
    live = folder.suite(MIXED).cli("config.json", "-vv", "--reporter", reporter, "--reporter", "jsonl=run")
    replay = folder.cli("report", "run", "-vv", "--reporter", reporter)
    assert (replay.returncode, replay.stdout, replay.stderr) == (1, live.stdout, "")
    assert "fail" in live.stdout


def test_a_replay_needs_no_project_and_exits_as_the_run_did(folder):
    done = folder.cli("report", SAMPLE, "-s")
    assert done.returncode == 1 and "2 passed, 2 failed, 1 invalid, 1 skipped" in done.stdout
    folder.suite({"p/a": PASSING}).cli("config.json", "--reporter", "jsonl=run")
    assert folder.cli("report", "run").returncode == 0


@pytest.mark.parametrize(
    "data",
    [
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\n\n").encode(),
        TEXT.replace('{"event"', '{"later":[1],"event"').encode(),
    ],
    ids=["BOM and CRLF", "UTF-16", "empty lines", "unknown keys"],
)
def test_a_file_opens_as_others_save_it(folder, data):
    assert gantlet.open_run(folder.write({"run": data}).root / "run").results == gantlet.open_run(SAMPLE).results


def test_a_file_that_breaks_off_is_an_interrupted_run(folder):
    run = gantlet.open_run(folder.write({"run": "".join(LINES[:3] + LINES[4:6]) + LINES[8][:50]}).root / "run")
    assert (run.stats.passed, run.stats.total, run.planned, run.interrupted, run.ok) == (2, 2, 6, True, False)
    assert folder.cli("report", "run").returncode == 1


def test_a_killed_run_leaves_its_stream_readable_and_the_old_file_whole(folder):
    folder.suite({"p/a": PASSING, "p/b": hanging(folder.root / "pid")}).write({"old": "old"})
    with folder.start("config.json", "--reporter", "jsonl", "--reporter", "jsonl=old") as process:
        lines = [process.stdout.readline() for _ in range(4)]
        pids_in(folder.root / "pid")
        process.kill()
    assert gantlet.open_run(folder.write({"run": "".join(lines)}).root / "run").stats.passed == 1
    assert (folder.root / "old").read_text() == "old" and not list(folder.root.glob(".*"))


def test_an_interrupted_run_is_saved_whole(folder):
    folder.suite({"p/a": PASSING, "p/b": hanging(folder.root / "pid")})
    interrupt(folder.start("config.json", "-j1", "--reporter", "jsonl=run"), folder.root / "pid")
    assert json.loads((folder.root / "run").read_text().splitlines()[-1])["interrupted"]
    assert "Interrupted: 1 passed, 1 cancelled" in folder.cli("report", "run").stdout


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (None, "No such file"),
        ("", "it is empty"),
        ('{"format": 1, "stats": {}}', "does not start as a run file"),
        (TEXT.replace('"format":1', '"format":2'), "upgrade gantlet"),
        ("".join([*LINES[:4], "oops\n", *LINES[4:]]), "run:5: this line of the run file is damaged"),
        ("".join(LINES[:3] + LINES[4:]), "counts are not those of the results"),
        (TEXT + TEXT, "after the run's end"),
    ],
    ids=["missing", "empty", "JSON report", "newer", "damaged", "line removed", "two runs"],
)
def test_a_bad_file_is_refused_with_its_cause(folder, text, said):
    assert said in folder.write({} if text is None else {"run": text}).refused("report", "run")


@pytest.mark.parametrize("key", ["config", "path"])
def test_a_path_that_no_file_can_have_is_refused(folder, key):
    text = TEXT.replace(f'"{key}":"', f'"{key}":"\\u0000', 1)
    assert "holds a zero byte" in folder.write({"run": text}).refused("grade", "run")


def test_a_stored_reason_cannot_act_on_the_terminal(folder):
    text = TEXT.replace('"reason":"', '"reason":"\\u001b[2J').replace('"help":"', '"help":"\\u001b[2J')
    shown = folder.write({"run": text}).cli("report", "run").stdout
    assert "\x1b" not in shown and ": ␛[2Jthe output differs" in shown and "help: ␛[2J" in shown


@pytest.mark.parametrize("samples", ["[]", '[{"duration_ms":-1}]'])
def test_times_that_cannot_be_are_refused(folder, samples):
    text = SAMPLE.with_name("perf-run-format-1.jsonl").read_text().replace('"steps":[[', f'"steps":[{samples},[')
    assert "no times, or one below zero" in folder.write({"run": text}).refused("report", "run")


def test_neither_a_replay_nor_a_save_overwrites_an_input(folder):
    run = folder.suite(MIXED).run()
    run.save(folder.root / "run")
    assert "would overwrite the run file" in folder.refused("report", "run", "--reporter", "json=./run")
    assert "would overwrite the test" in folder.refused("report", "run", "-o", "tests/p/a/pass")
    with pytest.raises(gantlet.ConfigError, match="would overwrite the config"):
        run.save(folder.config)
    with pytest.raises(gantlet.ConfigError, match="cannot write"):
        run.save(folder.root / "tests")
    assert folder.run().stats == gantlet.open_run(folder.root / "run").stats
