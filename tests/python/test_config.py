import json

import pytest
from kit import PASSING, SHELL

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


def test_an_unknown_key_only_warns(folder):
    done = folder.suite({"p/t": PASSING}, [SHELL | {"usesInstr": True}]).cli("config.json")
    assert done.returncode == 0 and "warning" in done.stderr and "`usesInStr`" in done.stderr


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
