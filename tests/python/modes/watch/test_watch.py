"""`gantlet --watch`. Each test notes its name in a log outside the project, which shows what ran, and in what order."""

import contextlib
import os
import shutil
import signal

import pytest
from projects import AMPLE, FAILING, PASSING, Terminal, eventually, hanging, is_running, needs, pids_in, script
from targets import declare

WAITING = "Watching for changes."


class Watch:
    def __init__(self, folder):
        self.folder, self._waits = folder, 0
        self._log, self._output = folder.root.parent / "ran", folder.root.parent / "output"
        self.program = f'#!/bin/sh\nbasename "$1" >>{self._log}\nexec sh "$1"\n'

    def suite(self, tests, **keys):
        self.folder.write({"bin/program": self.program})
        self.folder.suite(tests, testedExecutablePaths={"mine": "bin/program"}, **keys)
        return self

    @contextlib.contextmanager
    def started(self, *words):
        with self._output.open("w") as output:
            self.process = self.folder.start("--watch", "-j1", *words, stdout=output, stderr=output)
        with self.process:
            try:
                yield
                self.process.send_signal(signal.SIGINT)
                assert self.process.wait(AMPLE) == 130 and "Traceback" not in self.output(), self.output()
            finally:
                self.process.kill()

    def output(self):
        return self._output.read_text()

    def ran(self, files=()):
        """Writes the files, waits for the next round to end, and returns the tests that it ran."""
        self.folder.write(dict(files))
        self._waits += 1
        eventually(lambda: self.output().count(WAITING) >= self._waits, self.output)
        self.said = self.output().split(WAITING)[self._waits - 1]
        names = self._log.read_text().split() if self._log.exists() else []
        self._log.unlink(missing_ok=True)
        return names


@pytest.fixture
def watch(folder):
    return Watch(folder)


def test_a_change_reruns_what_it_affects_with_earlier_failures_first(watch, scratch):
    tests = {"p/a": PASSING, "p/b": "printf ok #//CHECK_FILE:b.out", "p/b.out": "ok", "q/c": PASSING, "q/d": FAILING}
    with watch.suite(tests).started():
        assert watch.ran() == ["a", "b", "c", "d"]
        assert watch.ran({"tests/p/a": f"{PASSING}\n"}) == ["a"]
        assert "Changed: tests/p/a" in watch.said and "3 passed, 1 failed" in watch.said and "] c" not in watch.said
        assert watch.ran({"bin/program": f"{watch.program}\n"}) == ["d", "c", "a", "b"]
        assert watch.ran({"tests/p/b.out": "no"}) == ["b"] and "2 passed, 2 failed" in watch.said
        assert watch.ran({"tests/r/deep/e": PASSING}) == ["e"]
        shutil.rmtree(watch.folder.root / "tests/r/deep")
        assert watch.ran() == [] and "2 passed, 2 failed" in watch.said
        config = watch.folder.config.read_text().replace(f": {AMPLE}", f": {AMPLE + 1}")
        assert watch.ran({"config.json": config}) == ["b", "d", "a", "c"]
    assert not os.listdir(scratch)


def test_its_own_reports_and_other_files_start_no_run(watch):
    with watch.suite({"p/a": PASSING, "p/b": PASSING}).started("-o", "tests/report.txt", "--out", "out"):
        watch.ran()
        watch.folder.write({"notes": "", "bin/other": "", "tests/p/.a.swp": ""})
        os.utime(watch.folder.root / "bin/program")
        assert watch.ran({"tests/p/b": FAILING}) == ["b"] and "Changed: tests/p/b\n" in watch.said
    assert "1 failed" in (watch.folder.root / "tests/report.txt").read_text()


def test_a_half_written_program_is_waited_for(watch):
    with watch.suite({"p/a": PASSING}).started():
        watch.ran()
        with (watch.folder.root / "bin/program").open("w") as file:
            print(watch.program[:12], end="", file=file, flush=True)
            eventually(lambda: "Waiting for bin/program" in watch.output(), watch.output)
            print(watch.program[12:], file=file)
        assert watch.ran() == ["a"] and "1 passed" in watch.said


def test_it_outlasts_a_missing_program_a_broken_config_and_a_missing_payload(watch):
    config = watch.suite({"p/a": "printf ok #//CHECK_FILE:a.out"}).folder.config.read_text()
    shutil.rmtree(watch.folder.root / "bin")
    with watch.started():
        assert watch.ran() == [] and "cannot find the program" in watch.said
        assert watch.ran({"config.json": "{"}) == [] and "error[syntax]" in watch.said
        assert watch.ran({"config.json": config}) == [] and "cannot find the program" in watch.said
        assert watch.ran({"bin/program": watch.program}) == [] and "[INVALID] a" in watch.said
        assert watch.ran({"tests/p/a.out": "ok"}) == ["a"] and "1 passed" in watch.said


def test_a_change_ends_the_run_that_it_makes_stale(watch):
    pids = watch.folder.root.parent / "pids"
    with watch.suite({"p/a": hanging(pids)}).started():
        [pid] = pids_in(pids)
        assert watch.ran({"tests/p/a": PASSING}) == ["a", "a"]
        assert not is_running(pid) and "1 passed" in watch.said and "cancelled" not in watch.said


def test_a_test_that_writes_among_the_tests_does_not_run_for_ever(watch):
    with watch.suite({"p/a": script(f"echo '#' $$ >{watch.folder.root}/tests/p/made; sleep 0.3")}).started():
        watch.ran()
        assert "the tests may be writing tests/p/made" in watch.said


def test_a_changed_source_is_built_again(watch):
    config = """[test.t]\nsources = "src/*.sh"\nbuild = ["install", "$SOURCES", "$OUTPUT"]"""
    declare(watch.folder, config, {"src/main.sh": "#!/bin/sh\nexit 1"})
    with watch.started():
        watch.ran()
        assert "1 failed" in watch.said
        watch.ran({"src/main.sh": "#!/bin/sh\nexit 0"})
        assert "1 passed" in watch.said


def test_a_wrong_command_or_a_missing_extra_is_refused(folder):
    folder.suite({"p/a": PASSING}).write({"lacking/watchfiles.py": "raise ModuleNotFoundError(name='watchfiles')"})
    assert "from 1" in folder.refused("--watch", "-j0")
    assert "pip install watchfiles" in folder.refused("--watch", env={"PYTHONPATH": "lacking"})


@needs("tmux")
def test_enter_runs_everything_again_and_ctrl_c_stops(folder):
    with Terminal(folder.suite({"p/a": PASSING}), "trap : INT; gantlet --watch; echo status $?") as terminal:
        terminal.wait_for("Enter runs every test again")
        terminal.press("Enter")
        assert terminal.wait_for(WAITING, 2).count("[PASS] a\n") == 2
        terminal.press("C-c")
        terminal.wait_for("status 130")


def test_a_file_that_only_the_program_knows_of_is_watched(watch):
    outside = watch.folder.root.parent / "elsewhere"
    outside.write_text("k")
    tests = {"p/a": script(f"cat {watch.folder.root}/lib/word {outside}", "ok"), "p/b": PASSING}
    watch.folder.write({"lib/word": "o"})
    with watch.suite(tests).started():
        assert watch.ran() == ["a", "b"]
        assert watch.ran({"lib/word": "n"}) == ["a"]
        assert "Changed: lib/word" in watch.said and "1 failed" in watch.said
        outside.write_text("o")
        assert watch.ran() == ["a"]


def test_what_a_build_or_a_listing_reads_is_watched(watch):
    config = '[test.built]\nsources = "a.sh"\nbuild = ["sh", "-c", "cat a.sh part >$OUTPUT; chmod +x $OUTPUT"]\n'
    config += '[test.listed]\nbinary = "./run"\nharness = { list = ["ls", "cases"], run = ["cat", "cases/$NAME"] }\n'
    files = {"a.sh": "#!/bin/sh\n", "part": "exit 0", "run": '#!/bin/sh\nexec "$@"', "cases/a": "a"}
    watch.folder.write(files | {"gantlet.toml": config})
    with watch.started():
        for edit, summary in (
            ({}, "2 passed"),
            ({"part": "exit 1"}, "1 passed, 1 failed"),
            ({"cases/b": "b"}, "2 passed, 1 f"),
        ):
            watch.ran(edit)
            assert summary in watch.said
