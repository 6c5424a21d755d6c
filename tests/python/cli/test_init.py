"""`gantlet init`: a new project, or a gantlet.toml with the verdicts of a JSON config."""

import json

import pytest
from projects import AMPLE, FAILING, MIXED, PASSING, SHELL, script, tree_of

import gantlet


@pytest.mark.parametrize("path", [".", "new/my calc"])
def test_a_new_project_passes_and_checks_at_once(folder, path):
    following = folder.cli("init", path).stdout.splitlines()[-1].removeprefix("Next: ")
    done = folder.cli("-c", f"{following} --timeout 30", program="/bin/sh")
    assert (done.returncode, done.stderr) == (0, "") and "\n3 passed in" in done.stdout
    assert folder.cli("check", path).stdout == "Checked 3 tests: no problems\n"


def test_the_stand_in_takes_a_test_as_editors_save_it(folder):
    folder.cli("init")
    folder.write({"tests/new/a.calc": "//CHECK:2\r\n//CHECK:3\r\n//CHECK:\r\n\r\n1 + 1\r\n6 / 2"})
    assert gantlet.run(folder.root, "new", timeout=AMPLE).ok


@pytest.mark.parametrize("name", ["gantlet.toml", "bin/calc", "tests/errors/divide_by_zero.calc", "tests"])
def test_nothing_is_written_if_anything_is_in_the_way(folder, name):
    assert name in folder.write({name: "mine"}).refused("init")
    assert tree_of(folder.root) == {name: b"mine"}


def test_a_converted_config_is_not_written_over_and_can_be_printed(folder):
    folder.suite(MIXED).write({"gantlet.toml": "# mine"})
    before = tree_of(folder.root)
    assert "--print" in folder.refused("init", "config.json")
    assert "[test.programs]" in folder.cli("init", "config.json", "--print").stdout
    assert tree_of(folder.root) == before


@pytest.mark.parametrize(
    ("path", "said"),
    [
        (".", "several configs"),
        ("gone.json", "gone.json"),
        ("bad.json", "bad.json:1"),
        ("a.toml", "nothing to convert"),
    ],
)
def test_what_cannot_be_converted_is_refused(folder, path, said):
    folder.suite(MIXED).write({"bad.json": "{", "a.toml": "test.t.binary = 'true'"})
    folder.write({"other.json": folder.config.read_text()})
    assert said in folder.refused("init", path) and not (folder.root / "gantlet.toml").exists()


def verdicts(config):
    results = gantlet.run(config).results
    return [(it.id, it.executable, it.toolchain, it.marker, it.cause, it.actual) for it in results]


COPY = {"stepName": "copy", "exe": "/bin/cp", "args": ["$INPUT", "$OUTPUT"], "output": "copy.sh", "usesRuntime": True}
TESTS = MIXED | {
    "loose": FAILING,
    "p/stdin": script("cat\n#//INPUT:in", "in"),
    "p/error": script("echo 'OddError on line 1' >&2; exit 1", "OddError on line 2"),
    "p/long": "printf %02000d 1",
    "p/runtime": 'printf %s "$RT_LIB"',
    "p/words": 'printf "<%s>" "$@"',
}


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"errorMatch": "name", "outputLimit": "1K", "sandbox": {"fileSize": "1M"}, "check": {"minimumTests": 2}},
        {"linelessErrors": ["OddError"], "runtimeErrors": [], "inputs": ["libx.so"], "solutionExecutable": None},
        {"toolchains": {'two "steps".é': [COPY, SHELL], "strict": [SHELL | {"allowError": False, "usesInStr": False}]}},
        {
            "toolchains": {
                "t": [SHELL | {"arguments": ["$INPUT", "a b", "'\"\\\n", "", "$WORD", "${WORD}s", "$", "{x}"]}]
            }
        },
        {
            "testedExecutablePaths": {"p": "/bin/sh", "a.b c": "./wrapper"},
            "runtimes": {"p": "libx.so", "a.b c": ""},
            "solutionExecutable": "p",
        },
    ],
)
def test_a_converted_config_gives_the_same_verdicts(folder, monkeypatch, keys):
    monkeypatch.setenv("WORD", "word")
    folder.suite(TESTS, **keys).write({"libx.so": "", "wrapper": '#!/bin/sh\nprintf no; exec sh "$@"'})
    done = folder.cli("init")
    assert done.returncode == 0, done.stderr
    new = folder.root / "gantlet.toml"
    assert verdicts(new) == verdicts(folder.config) and str(folder.root) not in new.read_text()
    assert gantlet.load(folder.root).file == str(new)
    assert gantlet.load(new).solution == keys.get("solutionExecutable")


def test_a_config_as_windows_saves_it_converts_alike(folder):
    clean = folder.suite(MIXED).cli("init", "--print").stdout
    folder.write({"config.json": "\ufeff" + folder.config.read_text().replace("\n", "\r\n")})
    assert folder.cli("init", "--print").stdout == clean != ""


def test_a_config_among_its_tests_does_not_become_one(folder):
    config = json.loads(folder.suite({"p/a": PASSING}).config.read_text()) | {"testDir": ".."}
    assert folder.write({"tests/p/old.json": json.dumps(config)}).cli("init", "tests/p/old.json").returncode == 0
    assert folder.cli("list", "tests/p/gantlet.toml").stdout == "p/a\n"
