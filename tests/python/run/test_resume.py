"""The journal, and which results `resume` reuses."""

import json
import shutil
import signal

import pytest
from projects import FAILING, PASSING, ROOT, eventually, hanging, pids_in, script

import gantlet

CONFIG = """
inputs = ["data"]
[executables]
mine = { path = "mine", runtime = "lib/librt.so", inputs = "modules" }
[toolchains]
run = [{ command = ["./launch", "--table=table.txt", "$EXE", "$INPUT"], stdin = true }]
[test.all]
dir = "tests"
env = { LEVEL = "$LEVEL" }
expect = { compare = ["./judge"] }
"""
PROJECT = {
    "gantlet.toml": CONFIG,
    "launch": '#!/bin/sh\nshift; exec "$@"\n',
    "mine": "#!/bin/sh\ncat\n",
    "judge": "#!/bin/sh\nexit 42\n",
    "lib/librt.so": "",
    "modules/deep/a.py": "",
    "data/a": "",
    "table.txt": "",
    "tests/a.t": "//INPUT_FILE:a.ins\n//CHECK_FILE:a.out\n",
    "tests/a.ins": "1",
    "tests/a.out": "1",
}


def reused(run):
    assert run.stats.reused == sum(result.reused for result in run.results)
    return [f"{result.executable} {result.id}" for result in run.results if result.reused]


@pytest.fixture
def resume(folder, monkeypatch):
    """Runs a project that has one test and every kind of ingredient, and says whether the result was reused."""
    monkeypatch.setenv("LEVEL", "1")
    folder.write(PROJECT)

    def run(**options):
        [result] = gantlet.run(folder.root, resume=True, **options).results
        assert result.marker == "PASS", result.reason
        return result.reused

    assert (run(), run()) == (False, True)
    return run


@pytest.mark.parametrize("name", [*list(PROJECT)[1:], "data/new"])
def test_a_change_to_any_file_runs_the_job_again(folder, resume, name):
    folder.write({name: PROJECT.get(name, "") + "\n"})
    assert (resume(), resume()) == (False, True)


@pytest.mark.parametrize("option", [{"timeout": 3}, {"output_limit": "1M"}, {"error_match": "name"}])
def test_a_change_to_a_limit_or_a_rule_runs_the_job_again(resume, option):
    assert not resume(**option)


def test_a_change_to_the_toolchain_or_its_environment_runs_the_job_again(folder, resume, monkeypatch):
    monkeypatch.setenv("LEVEL", "2")
    assert not resume()
    folder.write({"gantlet.toml": CONFIG.replace('"$INPUT"', '"$INPUT", "-O2"')})
    assert not resume()


def test_what_leaves_the_content_alone_changes_nothing(folder, resume, monkeypatch):
    monkeypatch.setenv("UNNAMED", "1")
    folder.write(PROJECT | {"gantlet.toml": f"# A comment\n{CONFIG}", "modules/__pycache__/a.pyc": ""})
    assert resume(jobs=1, keep=True)


def test_another_build_of_gantlet_runs_the_job_again(folder, resume):
    copy = shutil.copytree(gantlet.__path__[0], folder.root / "gantlet")
    code = "import gantlet; print(gantlet.run(resume=True).stats.reused, end='')"
    assert folder.python(code) == "1"
    with next(copy.glob("_core*.so")).open("ab") as extension:
        extension.write(b"\0")
    assert folder.python(code) == "0"


@pytest.mark.parametrize("version", [1, 2])
def test_a_journal_from_another_version_opens_and_answers_nothing(folder, version):
    out = folder.root / "out"
    out.mkdir()
    shutil.copy(ROOT / f"tests/samples/journal-format-{version}.jsonl", out / "journal.jsonl")
    run = folder.suite({"p/a": FAILING}).run(out=out, resume=True)
    assert (run.results[0].marker, run.stats.reused) == ("FAIL", 0)


def test_a_resubmission_runs_only_its_row_and_its_changed_tests(folder):
    teams = dict.fromkeys(["one", "two"], '#!/bin/sh\nexec sh "$1"\n')
    folder.write(teams).suite(
        {"one/a": PASSING, "two/a": FAILING, "two/b": PASSING}, testedExecutablePaths={n: n for n in teams}
    )
    first = folder.run(out=folder.root / "out")
    folder.write({"two": teams["two"] + "\n", "tests/two/b": PASSING + "\n"})
    second = folder.run(out=folder.root / "out", resume=True)
    assert reused(second) == ["one one/a", "one two/a"]
    assert [(r.marker, r.diff) for r in second.results] == [(r.marker, r.diff) for r in first.results]
    assert reused(gantlet.open_run(folder.root / "out/run.jsonl")) == reused(second)
    shown = folder.cli("config.json", "--out", "out", "--resume").stdout
    assert "[FAIL] a (reused)" in shown and "4 passed, 2 failed (6 reused)" in shown


def test_a_change_anywhere_in_a_teams_checkout_runs_its_sandboxed_row_again(folder):
    teams = ["one", "two", "three"]
    for team in teams:
        folder.write({f"{team}/main": '#!/bin/sh\n. "${0%/*}/module"\n', f"{team}/module": "printf ok"})
    with open(folder.root / "one/sparse", "w") as file:
        file.truncate(1 << 40)

    def graded(*names):
        paths = {"testedExecutablePaths": {n: f"{n}/main" for n in names}, "checkouts": {n: n for n in names}}
        folder.write({"class.json": json.dumps({"extends": "config.json"} | paths)})
        return gantlet.run(folder.root / "class.json", sandbox="auto", out=folder.root / "out", resume=True)

    folder.suite({"p/a": "//CHECK:ok"})
    assert graded("one", "two").ok
    folder.write({"two/module": "printf wrong"})
    again = graded(*teams)
    assert reused(again) == ["one p/a"] and [r.executable for r in again.failures] == ["two"]


def test_a_run_without_resume_starts_the_journal_afresh(folder):
    folder.suite({"p/a": PASSING, "p/b": PASSING}).run(out=folder.root / "out")
    assert reused(folder.run("p/a", out=folder.root / "out")) == []
    assert reused(folder.run(out=folder.root / "out", resume=True)) == ["sh p/a"]


def test_harness_errors_and_jobs_whose_files_changed_under_them_are_not_reused(folder):
    tests = {"p/edits": script('echo >>"$0"; printf ok', "ok"), "p/kills": "kill -9 $PPID", "p/plain": PASSING}
    assert folder.suite(tests).run(resume=True).stats.errors == 1
    assert reused(folder.suite(tests).run(resume=True)) == ["sh p/plain"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_what_finished_out_of_order_survives_any_end(folder, stop):
    gate, pids, journal = (folder.root / name for name in ["gate", "pids", "out/journal.jsonl"])
    folder.suite({"p/a": script(f"[ -e {gate} ] || {{ {hanging(pids)}; }}"), "p/b": FAILING, "p/c": PASSING})
    with folder.start("config.json", "-j2", "--out", "out") as process:
        pids_in(pids)
        eventually(lambda: journal.read_text().count('"report"') == 2)
        assert "another run is writing" in folder.refused("config.json", "--out", "out")
        process.send_signal(stop)
    gate.touch()
    run = folder.run(out=journal.parent, resume=True)
    assert [(r.marker, r.reused) for r in run.results] == [("PASS", False), ("FAIL", True), ("PASS", True)]


def test_a_torn_or_damaged_line_costs_only_its_job(folder):
    journal = folder.root / "out/journal.jsonl"
    folder.suite({f"p/{name}": PASSING for name in "abc"}).run(out=journal.parent, jobs=1)
    header, files, a, b, c = journal.read_bytes().splitlines(keepends=True)
    journal.write_bytes(header + files + a[:90] + b"\0\0\n" + b + c[:-20])
    assert reused(folder.run(out=journal.parent, resume=True)) == ["sh p/b"]
    assert len(reused(folder.run(out=journal.parent, resume=True))) == 3
    journal.write_bytes(header + files.replace(b"libc", b"libd") + a + b + c)
    assert [len(reused(folder.run(out=journal.parent, resume=True))) for _ in range(2)] == [0, 3]


def test_stale_lines_do_not_pile_up(folder):
    for round in range(8):
        folder.suite({"p/a": PASSING + "\n" * round, "p/b": PASSING})
        assert folder.run(out=folder.root / "out", resume=True).stats.reused == min(round, 1)
    assert len([json.loads(line) for line in (folder.root / "out/journal.jsonl").open()]) <= 6


def test_what_was_built_is_reused_by_its_content(folder):
    config = '[test.unit]\nsources = "a.sh"\nbuild = ["cp", "$SOURCES", "$OUTPUT"]\n'
    folder.write({"gantlet.toml": config, "a.sh": "#!/bin/sh\n"})
    assert [gantlet.run(folder.root, resume=True).stats.reused for _ in range(2)] == [0, 1]
    assert gantlet.run(folder.write({"a.sh": "#!/bin/sh\nexit 1"}).root, resume=True).stats.failed == 1


def test_a_full_disk_stops_the_run_and_loses_no_finished_result(folder):
    folder.suite({f"p/{n:02}": PASSING for n in range(40)})
    done = folder.cli("-c", "trap '' XFSZ; ulimit -f 8; gantlet config.json --out out -j1", program="/bin/sh")
    assert done.returncode == 2 and "cannot write" in done.stderr and "--resume" in done.stderr
    assert "cancelled" in done.stdout and "Traceback" not in done.stderr
    run = folder.run(out=folder.root / "out", resume=True)
    assert run.ok and run.stats.reused == done.stdout.count("[PASS]") - 1 > 0


def test_bad_places_are_refused_before_anything_runs(folder):
    folder.suite({"p/a": PASSING}).write({"mine/journal.jsonl": "my notes"})
    assert "would be overwritten" in folder.refused("config.json", "--out", "mine")
    assert "cannot write" in folder.refused("config.json", "--out", "config.json/out")
    assert "cannot find the input" in folder.suite({}, inputs=["lib/*.py"]).refused("config.json")
