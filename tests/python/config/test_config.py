import json

import pytest
from projects import PASSING, SHELL, script

import gantlet


def problems(folder):
    with pytest.raises(gantlet.ConfigError) as refusal:
        folder.run()
    return refusal.value.problems


def test_all_problems_come_together_with_lines_and_mends(folder):
    config = """{
      "testDir": "nowhere",
      "testedExecutablePaths": {"mine": "<path to your compiler>"},
      "timeout": 0,
      "toolchains": {"a": [
        {"executablePath": "$NOT_SET_ANYWHERE/lli", "allowErorr": true},
        {"arguments": "$INPUT"}
      ]}
    }"""
    found = problems(folder.write({"config.json": config}))
    assert sorted((problem.line, problem.code) for problem in found) == [
        (2, "missing-path"),
        (3, "placeholder"),
        (4, "bad-value"),
        (6, "unknown-key"),
        (6, "unset-variable"),
        (7, "bad-type"),
        (7, "missing-key"),
    ]
    message = folder.refused("config.json")
    assert "config.json:6:" in message and "did you mean `allowError`?" in message and "NOT_SET_ANYWHERE" in message


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("", "syntax"),
        ('{"a": 1,}', "syntax"),
        ("{“a”: 1}", "syntax"),
        ("[" * 100_000, "too-large"),
        ("[]", "bad-type"),
        ('{"inDir": "a", "outDir": "b"}', "old-format"),
        (" " * (9 << 20), "too-large"),
    ],
    ids=lambda value: value[:12],
)
def test_what_is_no_config_is_refused(folder, text, code):
    assert [problem.code for problem in problems(folder.write({"config.json": text}))] == [code]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_saved_on_windows_is_read(folder, encoding):
    text = folder.suite({"p/t": PASSING}).config.read_text()
    folder.config.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert folder.run().ok


@pytest.mark.parametrize(
    ("of_step", "of_top"),
    [
        *(({key: True}, {}) for key in ["usesInStrr", "usesinstr", "allow_error", "allowErrors", "stdin", "mayFail"]),
        *(({key: "x"}, {}) for key in ["ouput", "out", "outFile", "argument", "timeout", "env", "cwd", "useInput"]),
        *(({}, {key: "x"}) for key in ["timout", "error_match", "runtime", "solution", "sandbx", "allowError"]),
        ({}, {"runtimes": {"Sh": "/lib/a.so"}}),
    ],
    ids=str,
)
def test_a_misspelt_key_that_could_change_a_verdict_is_refused(folder, of_step, of_top):
    [problem] = problems(folder.suite({"p/t": PASSING}, [SHELL | of_step], **of_top))
    assert f"`{next(iter(of_step or of_top.get('runtimes') or of_top))}`" in problem.message


def test_an_unrelated_key_only_warns(folder):
    step = SHELL | {"name": "x", "stepNam": "x", "usesRuntim": True, "_output": "x", "comments": ["x"]}
    top = dict.fromkeys(["$schema", "name", "title", "author", "version", "notes", "course", "description"], 1)
    project = gantlet.load(folder.suite({"p/t": PASSING}, [step], runtimes={"absent": "a.so"}, **top).config)
    assert project.run().ok and len(project.warnings) == 14


def test_a_config_that_extends_another_refuses_a_setting_that_it_would_ignore(folder):
    own = {"extends": "config.json", "testedExecutablePaths": {"a": "sh"}, "testdir": "x", "timeout": 1}
    message = folder.suite({"p/t": PASSING}).write({"own.json": json.dumps(own)}).refused("own.json")
    assert message.count("error[unknown-key]") == 2


def test_dragon_runner_runs_a_config_with_slips_as_the_original_does(folder):
    test = script("cat\n#//INPUT:7", "7")
    folder.suite({"p/t": test}, [SHELL | {"allowErorr": True, "usesInStr": "false", "usesRuntime": 0}])
    done = folder.cli("config.json", program="dragon-runner")
    assert done.returncode == 0 and "`allowError`?" in done.stderr and "counts as true" in done.stderr


def test_a_missing_program_stops_only_a_run_that_needs_it(folder):
    folder.suite({"p/t": PASSING}, testedExecutablePaths={"sh": "sh", "mine": "bin/unbuilt"})
    assert "bin/unbuilt" in folder.refused("config.json")
    assert folder.run(executables="sh").ok and folder.cli("list", "config.json").stdout == "p/t\n"


def test_paths_start_from_the_config_and_may_hold_variables(folder, monkeypatch):
    monkeypatch.setenv("SUITE", "tests")
    folder.suite({"p/t": PASSING}, testDir="./${SUITE}/")
    assert folder.cli(folder.config, cwd="/").returncode == folder.cli(folder.root, cwd="/").returncode == 0


def test_a_mistyped_config_gets_the_nearest(folder):
    assert "did you mean `config.json`?" in folder.write({"config.json": json.dumps({})}).refused("confg.json")


def test_a_key_that_is_given_twice_is_refused_unless_it_is_a_remark(folder):
    text = folder.suite({"p/a": PASSING}).config.read_text()
    folder.write({"config.json": text.replace('"sh": "/bin/sh"', '"sh": "/bin/false", "sh": "/bin/sh"')})
    assert "`sh` is given twice" in folder.refused("config.json")
    assert folder.cli("config.json", program="dragon-runner").returncode == 0
    assert folder.write({"config.json": text.replace("{", '{"//": "a", "//": "b",', 1)}).run().ok
