"""A disk that is full or read-only gives a clear error, loses no finished result, and decides no verdict."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from machines import need_sandbox
from projects import FAILING, PASSING, ROOT, Folder, needs, script, tree_markers, tree_of

import gantlet

pytestmark = needs("unshare", "nsenter")
NO_SPACE, READ_ONLY = "No space left on device", "Read-only file system"
each_fault = pytest.mark.parametrize("said", [NO_SPACE, READ_ONLY])


class Disk:
    """A small file system at `disk` in the project, which only the commands that it runs can see."""

    def __init__(self, folder, pid):
        self.folder, self.path = folder, folder.root / "disk"
        self.enter = [f"--target={pid}", "--user", "--mount", "--preserve-credentials", "env", f"--chdir={folder.root}"]
        self.seen = Folder(Path(f"/proc/{pid}/root{self.path}"))

    def run(self, *words, **options):
        done = self.folder.cli(*self.enter, *words, program=shutil.which("nsenter"), **options)
        assert "Traceback" not in done.stderr
        return done

    def gantlet(self, *words, **options):
        return self.run("gantlet", *words, **options)

    def remount(self, options):
        assert self.run("mount", "-o", f"remount,{options}", "--options-mode=ignore", self.path).returncode == 0

    def fill(self, leaving=0):
        facts = os.statvfs(self.seen.root)
        (self.seen.root / "filler").write_bytes(bytes(facts.f_bavail * facts.f_frsize - leaving))

    def spoil(self, said):
        return self.fill() if said == NO_SPACE else self.remount("ro")

    def mend(self):
        self.remount("rw")
        (self.seen.root / "filler").unlink(missing_ok=True)


@pytest.fixture
def disk(folder):
    need_sandbox()
    (folder.root / "disk").mkdir()
    command = ["unshare", "-Urm", "sh", "-c", "mount -t tmpfs -o size=4m small disk && echo && exec cat"]
    with subprocess.Popen(command, cwd=folder.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        yield Disk(folder, holder.pid)


def with_scratch_on(disk, *words):
    done = disk.gantlet(*words, env={"TMPDIR": str(disk.path)})
    assert {path.name for path in disk.seen.root.iterdir()} <= {"filler"}
    return done


WRITES = {
    "p/quietly": script("echo ok >file 2>/dev/null; cat file", "ok", ""),
    "p/error-test": script("echo ok >file || { echo MathError >&2; exit 1; }", "MathError"),
}


@each_fault
def test_a_scratch_folder_that_cannot_be_written_is_our_error(folder, disk, said):
    disk.spoil(said)
    folder.suite(WRITES)
    done = with_scratch_on(disk, "config.json", "--out=out")
    assert tree_markers(done.stdout) == {"quietly": "ERROR", "error-test": "ERROR"} and done.returncode == 1
    assert str(disk.path) in done.stdout and "set TMPDIR" in done.stdout
    assert folder.markers(out=folder.root / "out", resume=True) == {"p/quietly": "PASS", "p/error-test": "FAIL"}


def test_a_disk_with_no_inodes_left_is_full_too(folder, disk):
    folder.suite({"p/a": script("for n in $(seq 30); do true >$n; done 2>/dev/null; ls | wc -l", "30", "")})
    disk.remount("nr_inodes=20")
    assert tree_markers(with_scratch_on(disk, "config.json").stdout) == {"a": "ERROR"}


def test_a_step_that_removes_the_file_that_did_not_fit_is_not_blamed(folder, disk):
    tidy = script("head -c 5M /dev/zero >file && printf ok; rm file", "ok")
    folder.suite({"p/tidy": tidy, "p/good": PASSING, "p/bad": FAILING})
    markers = tree_markers(with_scratch_on(disk, "config.json", "-j2").stdout)
    assert markers == {"tidy": "ERROR", "good": "PASS", "bad": "FAIL"}


@pytest.mark.parametrize("sandbox", ["off", "auto"])
def test_an_output_that_there_is_no_room_to_keep_is_our_error(folder, disk, sandbox):
    folder.suite({"p/long": script("head -c 5M /dev/zero >&2; printf ok", "ok"), "p/good": PASSING})
    done = with_scratch_on(disk, "config.json", f"--sandbox={sandbox}")
    assert tree_markers(done.stdout) == {"long": "ERROR", "good": "PASS"} and "set TMPDIR" in done.stdout


def test_what_a_test_printed_on_a_full_disk_is_not_blessed(folder, disk):
    before = tree_of(folder.suite(WRITES).root)
    disk.fill(leaving=1 << 16)
    done = with_scratch_on(disk, "bless", "config.json")
    assert (done.returncode, tree_of(folder.root)) == (1, before) and "TMPDIR" in done.stdout


@pytest.mark.parametrize("sandbox", ["off", "auto"])
def test_a_submission_whose_build_meets_a_full_disk_has_not_failed(folder, disk, sandbox):
    build = "#!/bin/sh\nhead -c 5M /dev/zero >calc || { rm calc; exit 1; }\n"
    folder.suite({"sh/a": PASSING}, solutionExecutable="sh", sandbox={"allowUnconfined": True})
    folder.write({"roster.csv": "team\none\n", "in/one/build": build})
    words = ["--roster=roster.csv", "--submissions=in", "--build=./build", "--executable=calc", "--out=disk/class"]
    done = disk.gantlet("class", "config.json", *words, f"--sandbox={sandbox}")
    assert done.returncode and re.search("one +error .*no space is left", done.stdout), done.stdout + done.stderr


def test_a_long_run_file_opens_with_no_room_to_spill(folder, disk):
    lines = (ROOT / "tests/samples/run-format-1.jsonl").read_text().splitlines(keepends=True)
    folder.write({"run": "".join(lines[:3] + lines[3:4] * 2000)})
    disk.fill()
    assert "2000 failed" in with_scratch_on(disk, "report", "run", "--reporter=compact").stdout


@each_fault
@pytest.mark.parametrize("mode", ["regular", "perf", "tournament"])
def test_an_out_folder_that_cannot_be_written_is_refused_before_any_test_runs(folder, disk, said, mode):
    folder.suite({"sh/a": f"touch {folder.root}/ran"}, sandbox={"allowUnconfined": True})
    disk.spoil(said)
    done = disk.gantlet(mode, "config.json", "--out=disk", "--sandbox=off")
    assert done.returncode == 2 and said in done.stderr and not (folder.root / "ran").exists()


def test_an_out_folder_that_fills_up_keeps_what_had_finished(folder, disk):
    folder.suite({f"p/{n:02}": PASSING for n in range(30)})
    disk.fill(leaving=8192)
    stopped = disk.gantlet("config.json", "--out=disk", "-j1")
    passed = list(tree_markers(stopped.stdout).values()).count("PASS")
    assert stopped.returncode == 2 and NO_SPACE in stopped.stderr and "--resume" in stopped.stderr and 1 < passed < 30
    disk.mend()
    assert f"30 passed ({passed - 1} reused)" in disk.gantlet("config.json", "--out=disk", "--resume").stdout


@pytest.mark.parametrize("tests", [1, 30], ids=["at the end", "midway"])
def test_a_report_that_does_not_fit_costs_only_itself(folder, disk, tests):
    folder.suite({f"p/{n}": PASSING for n in range(tests)})
    disk.seen.write({"report": "old"})
    disk.fill()
    done = disk.gantlet("config.json", "--reporter=jsonl=disk/report", "--reporter=json=other", "--out=out")
    assert done.returncode == 2 and f"cannot write disk/report: {NO_SPACE}" in done.stderr
    assert f"{tests} passed" in done.stdout and gantlet.open_run(folder.root / "out/run.jsonl").ok
    assert json.loads((folder.root / "other").read_text())["stats"]["passed"] == tests
    assert tree_of(disk.seen.root).keys() == {"report", "filler"} and (disk.seen.root / "report").read_text() == "old"


def test_a_report_in_a_read_only_folder_is_refused_before_any_test_runs(folder, disk):
    folder.suite({"p/a": PASSING})
    disk.spoil(READ_ONLY)
    done = disk.gantlet("config.json", "--reporter=junit=disk/report")
    assert (done.returncode, done.stdout) == (2, "") and f"cannot write disk/report: {READ_ONLY}" in done.stderr


@each_fault
def test_failures_that_cannot_be_saved_are_warned_of(disk, said):
    disk.seen.suite({"p/a": FAILING, "p/b": PASSING})
    assert disk.gantlet("disk").stderr == ""
    before = (disk.seen.root / ".gantlet/config.json.failed.json").read_bytes()
    disk.seen.write({"tests/p/b": FAILING})
    disk.spoil(said)
    done = disk.gantlet("disk")
    assert done.returncode == 1 and "2 failed" in done.stdout and f"{said}, so --failed will not know" in done.stderr
    assert (disk.seen.root / ".gantlet/config.json.failed.json").read_bytes() == before
    assert not list(disk.seen.root.rglob(".gantlet-*"))


@each_fault
def test_a_test_that_cannot_be_blessed_stays_whole(disk, said):
    disk.seen.suite({"p/a": FAILING})
    disk.spoil(said)
    before, done = tree_of(disk.seen.root), disk.gantlet("bless", "disk")
    assert (done.returncode, tree_of(disk.seen.root)) == (1, before) and said in done.stdout


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_full_stream_is_no_failed_test(folder, stream):
    folder.suite({"p/a": PASSING}, unknown="gets a warning")
    with open("/dev/full", "w") as full:
        done = folder.cli("config.json", **{stream: full})
    assert done.returncode == 2 and (stream == "stderr" or NO_SPACE in done.stderr)
