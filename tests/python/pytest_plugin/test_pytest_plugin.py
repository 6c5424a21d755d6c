"""The plugin, in real pytest processes."""

import re
import signal

import junitparser
import pytest
from projects import AMPLE, FAILING, MIXED, PASSING, SHELL, Folder, hanging, is_running, pids_in, script

LISTED = {"pytest.ini": "[pytest]\ngantlet_configs = config.json\n"}
PYTHON_TEST = "def test_python(): pass\n"
IDS = [f"config.json::{id}[sh/shell]" for id in ["p/a/fail", "p/a/pass", "p/b/skip", "q/invalid"]]
FAIL, PASS, SKIP, INVALID = IDS


@pytest.fixture
def folder(pytester):
    return Folder(pytester.path)


@pytest.fixture
def run(pytester):
    def run(*words):
        done = pytester.runpytest_subprocess(*words, timeout=4 * AMPLE)
        assert "INTERNALERROR" not in done.stdout.str() + done.stderr.str()
        return done

    return run


@pytest.fixture
def collected(run):
    return lambda *words: [line for line in run("--collect-only", "-q", *words).outlines if "::" in line]


def test_each_status_has_its_outcome_and_a_failure_shows_our_diff(folder, run):
    folder.suite(MIXED)
    done = run("config.json", "-ra", "--strict-markers", "-Werror")
    done.assert_outcomes(passed=1, failed=1, skipped=1, errors=1)
    diff = ["tests/p/a/fail:2: the output differs from line 1", "- expected  + actual", "- 1 | ok", "+ 1 | no"]
    done.stdout.fnmatch_lines(diff, consecutive=True)
    done.stdout.fnmatch_lines(["tests/q/invalid:2: cannot read `gone`*", "SKIPPED * tests/p/b/skip:1: later"])
    assert done.ret == 1 and ".py" not in done.stdout.str()


def test_collection_runs_nothing_and_gives_an_item_a_job(folder, collected):
    folder.suite({"p/a": f"touch {folder.root}/ran"}, toolchains={"x": [SHELL], "y": [SHELL]})
    assert collected("config.json") == ["config.json::p/a[sh/x]", "config.json::p/a[sh/y]"]
    assert collected("config.json", "--gantlet-toolchain=y") == ["config.json::p/a[sh/y]"]
    assert not (folder.root / "ran").exists()


@pytest.mark.parametrize(
    ("words", "ids"),
    [
        ([], [*IDS, "test_it.py::test_python"]),
        (["tests/p/a/pass"], [PASS]),
        (["tests/p/a", "tests/q/invalid"], [FAIL, PASS, INVALID]),
        (["tests/p/a/pass", SKIP], [SKIP, PASS]),
        (["config.json", "tests/p/a/pass"], IDS),
        (["test_it.py"], ["test_it.py::test_python"]),
        (["-k", "p/a and not fail"], [PASS]),
        (["--ignore", "config.json"], ["test_it.py::test_python"]),
    ],
)
def test_a_test_has_one_id_however_it_is_asked_for(folder, collected, words, ids):
    folder.suite(MIXED).write(LISTED | {"test_it.py": PYTHON_TEST})
    assert collected(*words) == ids


def test_a_bare_pytest_in_a_test_folder_takes_its_tests(folder, collected, monkeypatch):
    monkeypatch.chdir(folder.suite(MIXED).write(LISTED).root / "tests/p/a")
    assert collected() == [FAIL, PASS]


def test_a_listed_config_is_collected_wherever_it_lies(folder, collected):
    Folder(folder.root / "build").suite({"p/a": PASSING}).write({"test_built.py": PYTHON_TEST})
    folder.write({"pytest.ini": "[pytest]\ngantlet_configs = build/config.json\n", "py/test_it.py": PYTHON_TEST})
    ids = ["build/config.json::p/a[sh/shell]", "py/test_it.py::test_python"]
    assert collected() == collected("-o", "testpaths=py")[::-1] == ids


def test_odd_names_can_be_selected_and_are_shown_safely(folder, run, collected):
    noisy = script(r"printf '\033[2J\0\377'", "ok")
    folder.suite({f"p/{name}": noisy for name in ["a[1].test", "b::c", "d\x1b[2J\n", "é f"]})
    ids = collected("config.json")
    done = run(*ids[1:], "--junitxml=junit.xml", "-v")
    done.assert_outcomes(failed=3)
    assert all(line.isprintable() for line in done.outlines) and "␛[2J␀\\xff" in done.stdout.str()
    assert len(ids) == 4 and collected(ids[0]) == ids[:1] and collected("config.json", "--lf") == ids[1:]


def test_x_stops_and_lf_reruns_the_failures(folder, run, collected):
    folder.suite(MIXED).write(LISTED)
    run("-x").assert_outcomes(failed=1)
    run()
    assert collected("--lf") == [FAIL, INVALID]
    folder.write({"tests/p/a/fail": PASSING})
    run("--lf").assert_outcomes(passed=1, errors=1)
    assert collected("--lf") == [INVALID]


def test_lf_of_a_part_forgets_no_other_failure(folder, run, collected):
    folder.suite(MIXED).write(LISTED)
    run()
    run("tests/p/a/pass")
    assert collected("--lf", "tests/q") == [INVALID] and collected("--lf") == [FAIL, INVALID]


@pytest.mark.parametrize("words", [[], ["-n2"]], ids=["alone", "xdist"])
def test_junitxml_and_durations(folder, run, words):
    folder.suite(MIXED | {"q/slow": "sleep 0.3"})
    done = run("config.json", "--junitxml=junit.xml", "--durations=0", *words)
    done.assert_outcomes(passed=2, failed=1, skipped=1, errors=1)
    assert float(re.search(r"([\d.]+)s call +config.json::q/slow", done.stdout.str())[1]) >= 0.3
    [suite] = junitparser.JUnitXml.fromfile("junit.xml")
    verdicts = {case.name.partition("[")[0]: case.result for case in suite}
    assert (suite.tests, suite.failures, suite.errors, suite.skipped, len(verdicts)) == (5, 1, 1, 1, 5)
    assert "+ 1 | no" in verdicts["p/a/fail"][0].text and isinstance(verdicts["q/invalid"][0], junitparser.Error)


def test_xdist_takes_test_files_too(folder, run):
    folder.suite(MIXED).write(LISTED)
    run("-n2", "tests/p/a").assert_outcomes(passed=1, failed=1)


def test_one_worker_serves_every_item_and_ends_with_the_session(folder, run, scratch):
    folder.suite({f"p/{n}": f"echo $PPID >>{folder.root}/parents" for n in range(5)})
    run("config.json", "--gantlet-jobs=1").assert_outcomes(passed=5)
    [worker] = set(pids_in(folder.root / "parents", 5))
    assert not is_running(worker) and not list(scratch.glob("gantlet*"))


def test_a_test_that_kills_its_worker_is_one_error(folder, run):
    folder.suite({"p/a": "kill -KILL $PPID", "p/b": PASSING})
    run("config.json").assert_outcomes(passed=1, errors=1)


def test_an_interrupt_ends_the_running_test(folder):
    folder.suite({"p/a": PASSING, "p/b": hanging(folder.root / "pid")})
    # With more jobs, the second could start before the first is reported.
    with folder.start("config.json", "--gantlet-jobs=1", program="pytest") as process:
        [pid] = pids_in(folder.root / "pid")
        process.send_signal(signal.SIGINT)
        assert "1 passed" in process.communicate(timeout=AMPLE)[0]
    assert process.returncode == pytest.ExitCode.INTERRUPTED and not is_running(pid)


def test_flags_outrank_ini_options(folder, run):
    folder.suite({"p/a": "sleep 0.4", "p/b": FAILING}).write({"mine": "#!/bin/sh\nprintf ok"})
    folder.write({"pyproject.toml": '[tool.pytest]\ngantlet_configs = ["config.json"]\ngantlet_timeout = 0.1\n'})
    run("-k", "p/a").stdout.fnmatch_lines(["*limit of 0.1 s", "help: * raise --gantlet-timeout"])
    run("-k", "p/a", f"--gantlet-timeout={AMPLE}s").assert_outcomes(passed=1)
    run("-k", "p/a", "--gantlet-timeout=50ms").stdout.fnmatch_lines(["*limit of 0.05 s"])
    run("-k", "p/b", f"--gantlet-timeout={AMPLE}", "--gantlet-executable=sh=mine").assert_outcomes(passed=1)


@pytest.mark.parametrize(
    ("files", "words", "said"),
    [
        ({"config.json": '{"testDir": '}, ["config.json"], "config.json:1"),
        ({"config.json": '{"testDir": '}, ["tests/p/a/pass"], "config.json:1"),
        ({}, ["--gantlet-timeout=soon"], "`soon` is not a length of time"),
        ({}, ["--gantlet-toolchain=shel"], "did you mean `shell`?"),
        ({}, ["-o", "gantlet_jobs=0"], "`0` is not a valid number of jobs"),
        ({}, ["-o", "gantlet_configs=gone.json"], "gone.json, which is not a file"),
    ],
)
def test_a_bad_config_or_option_is_an_error(folder, run, files, words, said):
    folder.suite(MIXED).write(LISTED | files)
    done = run(*words)
    shown = done.stdout.str() + done.stderr.str()
    assert done.ret in (2, 4) and said in shown and ".py" not in shown


def test_the_fixture_returns_a_result_for_any_assertion(folder, run):
    tests = """if True:
        import pytest

        def test_failure(gantlet_result):
            result = gantlet_result("p/fail", toolchain="y")
            assert (result.status, result.actual, result.toolchain) == ("fail", b"no", "y")

        @pytest.mark.parametrize("word", ["one", "two"])
        def test_environment(gantlet_result, monkeypatch, tmp_path, word):
            monkeypatch.setenv("WORD", word)
            monkeypatch.chdir(tmp_path)
            assert gantlet_result("p/word", config="config.json", toolchain="x").actual == word.encode()

        def test_own_skip(gantlet_result):
            pytest.skip("mine")

        def test_misspelt(gantlet_result):
            gantlet_result("p/fial")

        def test_ambiguous(gantlet_result):
            gantlet_result("p/fail")
    """
    folder.suite({"p/fail": FAILING, "p/word": "printf $WORD"}, toolchains={"x": [SHELL], "y": [SHELL]})
    folder.write(LISTED | {"test_it.py": tests})
    done = run("test_it.py", "-rs")
    done.assert_outcomes(passed=3, failed=2, skipped=1)
    done.stdout.fnmatch_lines(["*did you mean `p/fail`?", "*runs in sh/x, sh/y; choose one*", "*test_it.py:15: mine"])


@pytest.mark.parametrize("words", [[], [".", "test_it.py"]])
def test_an_unrelated_project_does_not_load_the_extension(folder, run, words):
    test = "from sys import modules as m\ndef test_it(): assert 'gantlet' in m and 'gantlet._core' not in m"
    folder.suite({"p/a": f"touch {folder.root}/ran"}).write({"test_it.py": test, "package.json": "{}"})
    run(*words).assert_outcomes(passed=1)
    assert not (folder.root / "ran").exists()


def test_another_json_file_is_left_alone(folder, run):
    folder.write({"package.json": '{"name": "x"}'})
    run("package.json").stderr.fnmatch_lines(["ERROR: not found: *package.json"])


def test_an_old_pytest_is_told_only_if_it_would_miss_tests(folder, run):
    folder.write({"old.py": "import pytest\npytest.version_tuple = (7, 2, 1)", "test_it.py": PYTHON_TEST})
    run("-p", "old").assert_outcomes(passed=1)
    folder.write({"gantlet.toml": ""})
    run("-p", "old").stderr.fnmatch_lines(["*needs pytest 8.4 or later*"])


def test_any_label_makes_a_marker_that_selects_and_does_nothing_else(folder, run):
    by_name = """if True:
        from gantlet._pytest.markers import Markers

        def pytest_itemcollected(item):
            item.add_marker(Markers(item.config).for_label(item.name.removeprefix("p/").partition("[")[0]))
    """
    folder.suite({f"p/{label}": FAILING for label in ["fast", "very slow", "xfail", "skip", "not", "other"]})
    folder.write({"conftest.py": by_name})
    chosen = "fast or very_slow or label_xfail or label_skip or label_not"
    run("config.json", "--strict-markers", "-m", chosen).assert_outcomes(failed=5, deselected=1)
