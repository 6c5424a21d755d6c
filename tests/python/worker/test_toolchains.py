import subprocess
from pathlib import Path

import pytest
from projects import FAILING, PASSING, SHELL, needs, script

TO_FILE = SHELL | {"arguments": ["$INPUT", "$OUTPUT"], "output": "/tmp/shared-output"}
RUN_INPUT = {"stepName": "program", "executablePath": "$INPUT", "usesInStr": True, "allowError": True}
COMPILE = {"stepName": "cc", "executablePath": "$EXE", "arguments": ["$INPUT", "-o", "$OUTPUT"], "output": "/tmp/a.o"}


@needs("gcc")
def test_gcc_compiles_and_the_next_step_runs(folder):
    def program(body, *directives):
        return "\n".join(["#include <stdio.h>", f"int main(void) {{ int n; {body} }}", *directives])

    tests = {
        "p/a.c": program('scanf("%d", &n); printf("%d", n * 2);', "//INPUT:21", "//CHECK:42"),
        "p/b.c": program('fputs("SizeError", stderr); return 1;', "//CHECK:SizeError"),
        "p/c.c": program("*(volatile int *)0 = 1;"),
        "p/d.c": program("this is not C"),
    }
    results = folder.suite(tests, [COMPILE, RUN_INPUT], testedExecutablePaths={"gcc": "gcc"}).run(jobs=4).results
    assert [result.marker for result in results] == ["PASS", "E-PASS", "E-FAIL", "E-FAIL"]
    assert results[2].reason.startswith("step `program` was killed by SIGSEGV")
    [failed] = results[3].steps
    assert failed.name == "cc" and b"error" in failed.stderr


@needs("lli")
def test_lli_takes_the_tests_input(folder):
    successor = """
        declare i32 @getchar()
        declare i32 @putchar(i32)
        define i32 @main() {
          %read = call i32 @getchar()
          %next = add i32 %read, 1
          call i32 @putchar(i32 %next)
          ret i32 0
        }
        ; //INPUT:a
        ; //CHECK:b"""
    emit = {"exe": "cp", "args": ["$INPUT", "$OUTPUT"], "output": "program.ll"}
    assert folder.result(successor, [emit, {"exe": "lli", "args": ["$INPUT"], "usesInStr": True}]).marker == "PASS"


def test_tests_that_share_an_output_path_never_see_each_others(folder):
    tests = {f"p/{n:02}": script(f'printf {n} >"$1"; sleep 0.02', n) for n in range(16)} | {"p/z": script(":", 15)}
    *others, silent = folder.suite(tests, [TO_FILE]).run(jobs=4).results
    assert {result.marker for result in others} == {"PASS"}
    assert (silent.marker, silent.cause) == ("FAIL", "no-output-file")
    assert not Path("/tmp/shared-output").exists()


def test_other_mentions_of_an_output_follow_it(folder):
    write = {"exe": "sh", "args": ["-c", "printf ok >/tmp/shared-output"], "output": "/tmp/shared-output"}
    assert folder.result(PASSING, [write, {"exe": "cat", "args": ["/tmp/shared-output"]}]).marker == "PASS"


def test_stdout_is_handed_on_as_a_program(folder):
    assert folder.result(script("printf '#!/bin/sh\\nprintf ok'", "ok"), [SHELL, RUN_INPUT]).marker == "PASS"


def test_output_is_automatic_where_no_file_is_named(folder):
    assert (
        folder.result(script('printf ok >"$1"', "ok"), [{"exe": "$EXE", "args": ["$INPUT", "$OUTPUT"]}]).marker
        == "PASS"
    )


def test_paths_beside_the_config_work_from_the_scratch_folder(folder):
    folder.write({"lib/a.txt": "o", "b": "k"})
    assert folder.result(PASSING, [{"exe": "cat", "args": ["lib/a.txt", "b"]}]).marker == "PASS"


def test_variables_expand_once_and_reach_no_shell(folder, monkeypatch):
    monkeypatch.setenv("SET", "$EXE; *")
    result = folder.result("", [{"exe": "printf", "args": ["%s|", "-L$SET,${SET}x", "$UNSET", "$EXE$EXE"]}])
    assert result.actual == b"-L$EXE; *,$EXE; *x|$UNSET|/bin/sh/bin/sh|"


def test_each_executable_runs_each_toolchain(folder):
    folder.write({"good": "#!/bin/sh\nprintf ok", "bad": "#!/bin/sh\nprintf no"})
    executables = {"good": "good", "bad": "./bad"}
    folder.suite({"p/t": PASSING}, testedExecutablePaths=executables, toolchains={"x": [SHELL], "y": [SHELL]})
    assert [(result.executable, result.toolchain, result.marker) for result in folder.run().results] == [
        ("good", "x", "PASS"),
        ("good", "y", "PASS"),
        ("bad", "x", "FAIL"),
        ("bad", "y", "FAIL"),
    ]


@needs("gcc")
def test_a_runtime_is_loaded_for_its_own_executable_only(folder):
    folder.write({"my lib/rt.c": '#include <unistd.h>\n__attribute__((constructor)) void f() { write(1, "rt ", 3); }'})
    subprocess.run(["gcc", "-shared", "-fPIC", "rt.c", "-o", "libmine.so"], cwd=folder.root / "my lib", check=True)
    step = {"exe": "$EXE", "args": ["-n", "$RT_PATH", "-l$RT_LIB"]}
    executables = {"with": "/bin/echo", "without": "/bin/echo"}
    folder.suite({"p/t": ""}, [step], testedExecutablePaths=executables, runtimes={"with": "my lib/libmine.so"})
    outputs = [result.actual.decode() for result in folder.run(jobs=1).results]
    assert outputs == [f"rt {folder.root}/my lib -lmine", "$RT_PATH -l$RT_LIB"]


@pytest.mark.parametrize("make", ['ln -s /etc/passwd "$1"', 'mkfifo "$1"', 'mkdir "$1"'])
def test_an_output_that_is_no_plain_file_is_not_read(folder, make):
    result = folder.result(make, [TO_FILE])
    assert (result.marker, result.cause, result.actual) == ("FAIL", "no-output-file", b"")


def test_a_program_that_cannot_start_is_blamed_on_its_maker(folder):
    folder.write({"tool": "#!/no/such/interpreter\n"})
    assert folder.result("printf nonsense", [SHELL, RUN_INPUT]).marker == "FAIL"
    result = folder.result("", [{"exe": "./tool"}])
    assert (result.marker, result.cause) == ("ERROR", "not-started") and "the interpreter" in result.help


@pytest.mark.parametrize("line", ["#!/bin/sh", "#!/usr/bin/env sh"])
def test_a_windows_line_ending_in_a_shebang_is_named(folder, line):
    result = folder.write({"tool": f"{line}\r\nprintf ok\r\n"}).result(PASSING, [{"exe": "./tool"}])
    assert result.status != "pass" and "CRLF" in result.help
    assert "CRLF" not in (folder.write({"tool": f"{line}\nexit 127\n"}).result(PASSING, [{"exe": "./tool"}]).help or "")


def test_each_job_starts_in_an_empty_folder(folder):
    litter = "ls -A; mkdir -p a/b; touch a/b/c .d; chmod 0 a/b a ."
    assert folder.suite({f"p/{n}": litter for n in range(3)}).run(jobs=1).stats.passed == 3


def test_only_a_failures_folder_is_kept_and_only_on_request(folder, scratch):
    folder.suite({"p/a": f"touch made\n{PASSING}", "p/b": f"touch made\n{FAILING}"})
    assert folder.run().failures[0].kept is None and not list(scratch.iterdir())
    kept = Path(folder.run(keep=True).failures[0].kept)
    assert list(scratch.iterdir()) == [kept] and (kept / "made").exists()


def test_an_undeclared_file_between_steps_is_never_a_stale_one(folder):
    steps = [{"exe": "$EXE", "args": ["$INPUT", "-o", "bin/made"]}, {"exe": "bin/made"}]
    stale = "#!/bin/sh\nprintf stale\n"
    folder.write({"bin/made": stale})
    assert folder.result(script('cp /bin/true "$2"'), steps).marker == "PASS"
    assert folder.result(script("", "stale"), steps).cause == "not-started"
    assert (folder.root / "bin/made").read_text() == stale


@needs("gcc")
def test_a_dot_for_headers_or_libraries_means_both_folders(folder):
    steps = [
        {"exe": "sh", "args": ["-c", "echo '#define MADE 1' >made.h; cp $INPUT main.c; ar rc libmade.a"]},
        {"exe": "gcc", "args": ["-I.", "main.c", "-L.", "-lmade", "-lbeside", "-o", "$OUTPUT"]},
        RUN_INPUT,
    ]
    folder.write({"beside.h": "#define BESIDE 1\n", "libbeside.a": "!<arch>\n"})
    test = "#include <made.h>\n#include <beside.h>\nint main(void) { return MADE - BESIDE; }\n"
    assert folder.result(test, steps).marker == "PASS"
