"""Reading gantlet.toml, and the JSON Schema that describes it."""

import json
import re

import jsonschema
import pytest
import tomli
from projects import ROOT
from targets import FILES, HARNESS, WORKER, declare, every_source, problems, selected

import gantlet

SCHEMA = jsonschema.Draft7Validator(json.loads((ROOT / "docs/gantlet.schema.json").read_text()))
BINARY = '[test.t]\nbinary = "true"\n'
EXPECT = f"{FILES}[test.files.expect]\n"
PASSING = {"tests/a": "printf ok\n#CHECK:ok\n"}

# The schema sees these faults too.
MISSHAPEN = [
    ("", "missing-key", "`test` is missing"),
    (f"timout = 1\n{BINARY}", "unknown-key", "did you mean `timeout`?"),
    (f"{BINARY}cases.a.shouldfail = true", "unknown-key", "did you mean `should_fail`?"),
    (f'{BINARY}harness.run = ["--run"]', "missing-key", "`list` is missing"),
    (f'{BINARY}harness.list = "--list"', "bad-type", "square brackets"),
    (f"{BINARY}timeout = true", "bad-type", "a number or text"),
    (f"{BINARY}env.N = 1", "bad-type", "double quotes"),
    ('[test.t.worker]\ncommand = ["sh"]', "missing-key", "`files` is missing"),
    (f'{EXPECT}compare = "token"', "bad-value", "did you mean `tokens`?"),
    (f'{EXPECT}exit = "some"', "bad-value", "not an exit status"),
]
MEANINGLESS = [
    ("[test.t]", "missing-key", "no source of tests"),
    (f'{BINARY}sources = "*.c"', "conflicting-declaration", "one source"),
    (f"{BINARY}harness.list = []\ncases.a = {{}}", "conflicting-declaration", "`cases` conflicts with `harness`"),
    (f'{BINARY}comment = "#"', "conflicting-declaration", "no meaning beside `binary`"),
    ('[test."a/b"]\nbinary = "true"', "bad-value", "cannot be a name"),
    (f'{BINARY}cwd = "nowhere"', "missing-path", "working directory"),
    ('[test.t]\nbinary = "$NOT_SET_ANYWHERE/t"', "unset-variable", "NOT_SET_ANYWHERE"),
    ('[test.t]\nsources = "*.c"\nbuild = ["cc", "$SOURCES"]', "bad-value", "`$OUTPUT`"),
    ('[test.t]\nsources = "*.c"\nbuild = ["cc", "-x$SOURCES", "$OUTPUT"]', "bad-value", "several words"),
    ('[test.t]\nsources = glob("*.c")', "syntax", '["tests/*.c"]'),
    ('[test.t]\ndir = "tests"', "missing-key", "need a toolchain"),
    (FILES.replace('["sh"', '["$EXE"'), "missing-key", "there is no executable"),
    (f'{FILES}toolchains = ["shh"]', "no-match", "did you mean `sh`?"),
    (f'{FILES}exclude = ["slow", "!slow/a"]', "bad-pattern", "cannot be negated"),
    (f'{FILES}include = "[a"', "bad-pattern", "not a valid glob"),
    (f'{EXPECT}stdout_line = "\\d"', "syntax", "single quotes"),
    (f"{EXPECT}stdout_line = '(a'", "bad-pattern", "unclosed group"),
    (f"{EXPECT}stdout_line = 'a'", "bad-pattern", "has no group"),
    (f"{EXPECT}stdout_line = '(a)'\nstdout_file = 'a'", "conflicting-declaration", "same input or output"),
    (f"{EXPECT}stdout_file = '{{base}}.ans'", "bad-value", "`{stem}`"),
    (f"{EXPECT}exit = 256", "bad-value", "0 to 255"),
    (f"{EXPECT}float_tolerance = 0.1", "conflicting-declaration", 'compare = "tokens"'),
    (f"{EXPECT}compare = 'tokens'\nfloat_tolerance = -1", "bad-value", "not a valid tolerance"),
    (f"{EXPECT}compare = ['cmp']\naccept = 0\nreject = 'any'", "conflicting-declaration", "accept and reject"),
    (EXPECT.replace(', "$ARGS"', "") + "args_line = '(a)'", "bad-value", "no step would get"),
]


@pytest.mark.parametrize(("config", "code", "words"), MISSHAPEN + MEANINGLESS, ids=lambda value: value[-20:])
def test_a_fault_is_named_with_its_mend(folder, config, code, words):
    [problem] = problems(declare(folder, config, PASSING))
    assert problem.code == code and words in f"{problem.message} {problem.help}"


def test_all_problems_come_together_with_their_lines(folder):
    declare(folder, f'{BINARY}lables = []\ntimeout = -1\n[test.u]\nbinary = "true"\ndir = "."\n')
    found = [(problem.line, problem.code) for problem in problems(folder)]
    assert found == [(5, "unknown-key"), (6, "bad-value"), (9, "conflicting-declaration")]
    assert "gantlet.toml:5:" in folder.refused()


@pytest.mark.parametrize("key", ["timeout", "harness.list = []\nharness.timeout", "cases.a.timeout"])
def test_a_timeout_of_zero_never_means_for_ever(folder, key):
    [problem] = problems(declare(folder, f"{BINARY}{key} = 0"))
    assert problem.message == "a timeout cannot be 0"


def test_empty_cases_do_not_run_the_bare_binary(folder):
    [problem] = problems(declare(folder, f"{BINARY}[test.t.cases]"))
    assert problem.code == "empty"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_saved_on_windows_is_the_same(folder, encoding):
    declare(folder, FILES, PASSING).config.write_text(FILES, encoding, newline="\r\n")
    assert folder.markers() == {"a": "PASS"}


def test_the_package_is_the_folders_name_and_a_dict_serves_too(folder):
    [result] = gantlet.run(tomli.loads(BINARY), root=folder.root).results
    assert (result.id, result.marker) == ("project:t", "PASS")


def test_the_nearest_config_above_is_found(folder):
    declare(folder, FILES + BINARY, PASSING)
    below = {"cwd": folder.root / "tests"}
    assert folder.cli("list", **below).stdout == "a\np:t\n"
    assert folder.cli("list", "./a", **below).stdout == "a\n"
    assert folder.cli("list", "project/tests/a", cwd=folder.root.parent).stdout == "a\n"
    assert folder.cli("list", "project", "t", cwd=folder.root.parent).stdout == "p:t\n"


def test_a_file_that_is_no_config_is_not_parsed_as_one(folder):
    message = folder.suite({"p/a.test": "print(1);"}).refused("tests/p/a.test")
    assert "tests/p/a.test is not a config" in message and "JSON" not in message


def test_executables_and_toolchains_multiply_only_files(folder):
    config = f"""
        executables = {{ a = "sh", b = {{ path = "/bin/sh" }} }}
        toolchains.x = [{{ command = ["$EXE", "$INPUT"] }}]
        toolchains.y = [{{ command = ["false"] }}]
        test.files = {{ dir = "tests", comment = "#", toolchains = ["x"] }}
        {BINARY}"""
    run = declare(folder, config, PASSING).run()
    assert run.ok and [result.bundle for result in run.results] == ["a/x", "b/x", "p:t"]
    assert selected(folder) == ["a", "p:t"]


def test_the_schema_accepts_every_config_in_the_manual(folder):
    SCHEMA.check_schema(SCHEMA.schema)
    pages = "".join(path.read_text("utf-8") for path in (ROOT / "docs").glob("*.md"))
    configs = re.findall(r"^```toml file=\S*gantlet.toml\n(.*?)^```", pages, re.M | re.S)
    assert len(configs) > 8
    for config in [*configs, HARNESS, WORKER, every_source(folder).config.read_text()]:
        SCHEMA.validate(tomli.loads(config))


@pytest.mark.parametrize("config", [config for config, *_ in MISSHAPEN if config], ids=lambda value: value[-20:])
def test_the_schema_refuses_what_is_misshapen(config):
    assert not SCHEMA.is_valid(tomli.loads(config))
