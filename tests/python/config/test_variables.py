"""What a variable in a command's words stands for."""

import json

import pytest
from projects import SHELL, script
from targets import declare

import gantlet


def printing(*words):
    return f"toolchains.run = [{{ command = {json.dumps(['printf', '%s|', *words])} }}]\n"


def test_each_target_has_its_own_values(folder, monkeypatch):
    monkeypatch.setenv("K", "caller")
    targets = 'test.a = { dir = "a", env.K = "one" }\ntest.b = { dir = "b", env.K = "$K+" }\ntest.c.dir = "c"\n'
    run = declare(folder, printing("$K") + targets, {f"{name}/{name}": "" for name in "abc"}).run()
    assert [result.actual for result in run.results] == [b"one|", b"caller+|", b"caller|"]


@pytest.mark.parametrize("sandbox", ["off", "auto"])
def test_a_targets_variable_may_name_the_program_and_its_files(folder, sandbox):
    config = 'toolchains.run = [{ command = ["$TOOL", "$DATA/x"] }]\n'
    config += 'test.a = { dir = "t", env = { TOOL = "cat", DATA = "data" } }'
    declare(folder, config, {"t/a": "//CHECK:7", "data/x": "7"})
    assert folder.markers(sandbox=sandbox) == {"a": "PASS"}
    assert not gantlet.load(folder.config)._core.unready


def test_a_runner_has_its_targets_values_and_folders(folder, monkeypatch):
    monkeypatch.setenv("K", "caller")
    same = 'test "$K $PWD $TMPDIR" = "$$K $$PWD $$TMPDIR"'
    config = f'runner = ["sh", "-c", {json.dumps(same)}]\ntest.a = {{ binary = "true", env.K = "own", cwd = "in" }}'
    assert declare(folder, config, {"in/x": ""}).run().ok


@pytest.mark.parametrize("sandbox", ["off", "auto"])
def test_the_folders_are_those_of_the_steps_environment(folder, monkeypatch, sandbox):
    monkeypatch.setenv("PWD", str(folder.root))
    step = SHELL | {"arguments": ["$INPUT", "$TMPDIR", "${PWD}/tests", "$HOME", "$HOME/new"]}
    test = 'test "$*" = "$TMPDIR $(pwd)/tests $HOME $HOME/new"'
    assert folder.result(test, [step], sandbox=sandbox).marker == "PASS"


def test_what_is_in_the_callers_home_is_still_found_in_the_sandbox(folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder.write({"home/lib/x": "7"}).root / "home"))
    step = SHELL | {"arguments": ["$INPUT", "$HOME/lib/x"]}
    assert folder.result(script('cat "$1"', "7"), [step], sandbox="auto").marker == "PASS"


@pytest.mark.parametrize("path", ["$TMPDIR/sub/made", "$PWD/sub/made"])
def test_a_mention_follows_an_output_in_such_a_folder(folder, path):
    step = SHELL | {"arguments": ["$INPUT", path], "output": path}
    assert folder.result(script('printf 7 >"$1"', "7"), [step]).marker == "PASS"


def test_two_dollars_are_one(folder, monkeypatch):
    monkeypatch.setenv("f", "caller")
    step = SHELL | {"arguments": ["-c", "f=1; printf $$f$${f}; test $$$$ -gt 1"]}
    project = gantlet.load(folder.suite({"p/t": script("", "11")}, [step]).config)
    assert project.run().ok and not project.warnings


def test_a_process_id_keeps_its_meaning_under_dragon_runner(folder):
    folder.suite({"p/t": ""}, [SHELL | {"arguments": ["-c", "test $$ -gt 1"]}])
    old, new = (folder.cli("config.json", program=name) for name in ["dragon-runner", "gantlet"])
    assert (old.returncode, old.stderr) == (0, "")
    assert new.returncode == 1 and "`$$$$`" in new.stderr


def test_dragon_runner_reads_from_the_callers_folder_and_writes_to_the_jobs(folder):
    steps = [SHELL | {"arguments": ["$INPUT", "$PWD/data", "-o", "$PWD/made"]}, {"exe": "cat", "args": ["$PWD/made"]}]
    folder.suite({"p/t": script('cp "$1" "$3"', "7")}, steps).write({"data": "7", "made": "stale"})
    assert folder.cli("config.json", program="dragon-runner", env={"PWD": str(folder.root)}).returncode == 0
    assert (folder.root / "made").read_text() == "stale"


def test_the_library_path_is_the_runtimes(folder, monkeypatch):
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
    step = SHELL | {"arguments": ["$INPUT", "$LD_LIBRARY_PATH"]}
    folder.suite({"p/t": 'test "$1" = "$RT_PATH"'}, [step], runtimes={"sh": "lib/liba.so"}).write({"lib/liba.so": ""})
    assert folder.run().ok
