"""Tests in cram's format, and in turnt's."""

import pytest
from machines import need_sandbox

import gantlet

CRAM = 'executables.mine = "mine"\n[test.cli]\ndir = "t"\nformat = "cram"\n'
CASES = {
    "state": ("Prose.\n\n  $ x=41\n  $ echo $((x + 1)) >&2\n  42\n\nMore.\n", "PASS"),
    "continued": ("  $ cat <<E\n  > a\n  > E\n  a\n", "PASS"),
    "crlf": ("\ufeffProse\r\n  $ echo a\r\n  a\r\n", "PASS"),
    "no-last-newline": ("  $ echo a\n  a", "PASS"),
    "regex": ("  $ echo 'a<b> {x} [1]'\n  \\w\\<b\\> {x} [][1]{,3} (re)\n", "PASS"),
    "regex-is-whole": ("  $ echo abc\n  b (re)\n", "FAIL"),
    "glob": ("  $ echo 'a.c*'\n  ?.*\\* (glob)\n", "PASS"),
    "glob-is-whole": ("  $ echo abc\n  b* (glob)\n", "FAIL"),
    "escapes": (
        "  $ printf 'a\\tb\\\\\\377\\né\\n\\r'\n  a\\tb\\\\\\xff (esc)\n  \\xc3\\xa9 (esc)\n  \\r (no-eol) (esc)\n",
        "PASS",
    ),
    "no-eol": ("  $ printf a; false\n  a (no-eol)\n  [1]\n", "PASS"),
    "needs-eol": ("  $ printf a\n  a\n", "FAIL"),
    "status": ("  $ false\n", "FAIL"),
    "missing-line": ("  $ echo a\n  a\n  a\n", "FAIL"),
    "swapped": ("  $ echo b; echo a\n  a\n  b\n", "FAIL"),
    "another-commands": ("  $ true\n  a\n  $ echo a\n", "FAIL"),
    "ends-early": ("  $ exit 0\n  $ true\n", "FAIL"),
    "dies": ("  $ kill -SEGV $$\n", "FAIL"),
    "surroundings": (
        '  $ ls; echo $TESTFILE $TMPDIR/a $LANG $COLUMNS $#; cat "$TESTDIR/data.txt"; $EXE\n'
        "  surroundings.t $TMPDIR/a C 80 0\n  data\n  mine\n",
        "PASS",
    ),
    "progress": ("  $ printf '1\\r2\\r\\n'\n  1\\r (no-eol) (esc)\n  2\\r (esc)\n", "PASS"),
    "last-words": ("  $ trap 'echo bye' EXIT\n", "FAIL"),
    "beside": ("  $ cd $TESTDIR\n  $ cat data.txt\n  data\n", "PASS"),
    "skips": ("  $ exit 80\n  $ false\n", "SKIP"),
    "empty": ("", "SKIP"),
    "unindented": ("$ false\n", "INVALID"),
}


def results(folder, **options):
    return {result.id: result for result in gantlet.run(folder.root / "gantlet.toml", **options).results}


def cram(folder, tests, mine="echo mine"):
    files = {f"t/{name}.t": text for name, text in tests.items()}
    return folder.write({"gantlet.toml": CRAM, "mine": f"#!/bin/sh\n{mine}\n", "t/data.txt": "data\n", **files})


@pytest.mark.parametrize("sandbox", ["off", "require"])
def test_each_rule_of_cram_gives_its_verdict(folder, sandbox):
    if sandbox == "require":
        need_sandbox()
    found = results(cram(folder, {name: text for name, (text, _) in CASES.items()}), sandbox=sandbox)
    assert {name: it.marker for name, it in found.items()} == {f"{name}.t": it[1] for name, it in CASES.items()}


def test_a_failure_names_the_command_and_the_line(folder):
    [result] = results(cram(folder, {"a": "  $ echo 1\n  \\d (re)\n  $ echo b\n  c\n"})).values()
    assert (result.line, result.reason) == (4, "`echo b` on line 3 printed `b`, but the test expects `c`")


def test_a_sandboxed_program_cannot_read_the_transcript(folder):
    need_sandbox()
    cram(folder, {"a": "  $ $EXE\n  secret\n"}, mine='grep -ho "secre." "$TESTDIR/$TESTFILE"')
    assert [results(folder, sandbox=mode)["a.t"].marker for mode in ("off", "require")] == ["PASS", "FAIL"]


def test_blessing_keeps_prose_patterns_and_line_ends(folder):
    old = "Hi.\n  $ echo new; echo 12; printf '$ rm\\n\\t'; false\n  old\n  older\n  \\d+ (re)\n\nBye.\n"
    new = old.replace("  old\n  older\n", "  new\n").replace(
        "(re)\n", "(re)\n  \\x24 rm (esc)\n  \\t (no-eol) (esc)\n  [1]\n"
    )
    refused = {"cut": "  $ exit 0\n  $ true\n", "crash": "  $ sh -c 'kill -SEGV $$'\n"}
    cram(folder, {"a": old.replace("\n", "\r\n"), **refused}).cli("bless")
    assert (folder.root / "t/a.t").read_bytes() == new.replace("\n", "\r\n").encode()
    assert {name: (folder.root / f"t/{name}.t").read_text() for name in refused} == refused


def test_turnts_directives(folder):
    config = """toolchains.run = [{ command = ["grep", "-v", "#"], stdin = "$INPUT" },
        { command = ["sh", "-s", "$ARGS"], stdin = "$INPUT" }]
        test.all = { dir = "t", format = "turnt", include = "*.sh", args = ["usual"] }"""
    tests = {
        "usual": ("echo $1; ls turnt.toml\n", "usual\nturnt.toml\n", "PASS"),
        "args": ("# ARGS: 'a b' c\necho $2\n", "c\n", "PASS"),
        "piped-args": ("# ARGS: a | cat\n", "", "INVALID"),
        "returns": ("# RETURN: 3\nexit 3\n", "", "PASS"),
        "must-return": ("# RETURN: 3\n", "", "FAIL"),
        "command": (
            "# CMD: echo {filename} {base} {{x}} {args} | tr a-z A-Z\n",
            "COMMAND.SH COMMAND {X} USUAL\n",
            "PASS",
        ),
        "out": ("# OUT: out 2\necho noise; echo said >&2\n", "said\n", "PASS"),
        "wrong": ("echo a\n", "b\n", "FAIL"),
    }
    files = {f"t/{name}.{end}": texts[at] for name, texts in tests.items() for at, end in enumerate(["sh", "out"])}
    found = results(folder.write({"gantlet.toml": config, "t/turnt.toml": "", **files}))
    assert {name: it.marker for name, it in found.items()} == {f"{name}.sh": it[2] for name, it in tests.items()}


@pytest.mark.parametrize("sandbox", ["off", "require"])
def test_a_test_has_its_path_from_the_working_directory_and_finds_helpers(folder, sandbox):
    if sandbox == "require":
        need_sandbox()
    config = """toolchains.run = [{ command = ["sh", "$TEST", "$TEST_DIR", "$TEST_STEM"] }]
        test.all = { dir = "t", comment = "#", cwd = "CWD", exclude_if = "^# helper" }"""
    for cwd, said in [(".", "t/p/a.sh t/p"), ("$TEST_DIR", "a.sh .")]:
        test = f'. $1/../lib; printf "$0 $* $v"\n#CHECK:{said} a 7\n'
        folder.write({"gantlet.toml": config.replace("CWD", cwd), "t/p/a.sh": test, "t/lib": "# helper\nv=7\n"})
        assert {name: it.marker for name, it in results(folder, sandbox=sandbox).items()} == {"p/a.sh": "PASS"}


def test_shrink_writes_a_transcript_with_the_solutions_output(folder):
    need_sandbox()
    cram(folder, {"a": "Prose.\n  $ $EXE 1\n  1\n  $ $EXE 7\n  7\n"}, mine="echo $1 | tr 7 8")
    folder.write(
        {"good": "#!/bin/sh\necho $1\n", "gantlet.toml": 'solution = "good"\nexecutables.good = "good"\n' + CRAM}
    )
    done = folder.cli("shrink", "a.t", "--executable", "mine")
    assert done.stdout == "  $ $EXE 7\n  7\n", done.stderr


def test_a_file_that_is_written_in_a_shared_folder_is_this_jobs_own(folder):
    config = """toolchains.run = [{ command = ["sh", "$TEST"] }]
        test.all = { dir = "t", cwd = "t", include = "*.sh", expect.files."made.txt" = "{stem}.res" }"""
    tests = {f"t/{n}.{end}": text for n in range(6) for end, text in [("sh", f"echo {n} >made.txt"), ("res", f"{n}\n")]}
    folder.write({"gantlet.toml": config, **tests, "t/5.sh": ""})
    assert [it.marker for it in results(folder).values()] == ["PASS"] * 5 + ["FAIL"]
    folder.write({"t/made.txt": "5\n"})
    assert results(folder)["5.sh"].marker == "ERROR" and (folder.root / "t/made.txt").exists()
