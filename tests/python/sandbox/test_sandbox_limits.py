"""Each of the sandbox's limits has its own reason, and real toolchains work under them as they do outside."""

import platform
import re
import shutil
import subprocess
import sys

import pytest
from machines import Machine, need_sandbox
from projects import SHELL, needs, script

pytestmark = needs("gcc", "setpriv")
MACHINES = [Machine(), Machine(is_ordinary=True), Machine("namespaces", is_ordinary=True)]
WITH_ATTEMPT = SHELL | {"arguments": ["$INPUT", "./attempt"]}
FILL = "head -c {}K /dev/zero >{}"

# The cause, and code that is bounded even with no limit.
LIMITED = {
    "held": ("memory-limit", "$1 hold 80"),
    "for-a-moment": ("memory-limit", "$1 touch 49"),
    "in-a-thread": ("memory-limit", "$1 hold-in-a-thread 80"),
    "together": ("memory-limit", "$1 hold 20 & $1 hold 20 & $1 hold 20"),
    "shared-counts-once": (None, "$1 share 30"),
    "threads": ("process-limit", "$1 threads 30"),
    "forks": ("process-limit", "$1 forks 30"),
    "a-few": (None, "$1 forks 10"),
    "in-turn": (None, "for n in $(seq 60); do (/bin/true &); sleep 0; done"),
    "large": ("file-size-limit", f"exec {FILL.format(1025, 'a')}"),
    "large-but-ignored": ("file-size-limit", f"trap '' XFSZ; {FILL.format(1025, 'a')}; :"),
    "largest": (None, FILL.format(1024, "a")),
    "many": ("disk-limit", f"for n in 1 2 3 4 5 6; do {FILL.format(1000, '$n')}; done"),
    "some": (None, f"for n in 1 2 3; do {FILL.format(1000, '$n')}; done"),
    "in-a-shared-folder": ("disk-limit", f"for n in 1 2 3 4; do {FILL.format(1000, '${1%/*}/shared/$n')}; done"),
}
LIMITS = {"memory": "48M", "processes": 20, "fileSize": "1M", "disk": "3M"}


@pytest.mark.parametrize("machine", MACHINES, ids=str)
def test_each_limit_gives_its_own_reason_and_the_key_that_raises_it(sandboxed, machine):
    need_sandbox(landlock=1)
    sandboxed.write({"shared/there-before": "x" * (4 << 20)})
    tests = {f"p/{name}": code for name, (_, code) in LIMITED.items()}
    sandboxed.suite(tests, [WITH_ATTEMPT], sandbox=LIMITS | {"write": "shared"})
    _, results = sandboxed.results_on(machine, "--sandbox=auto", "-j1")
    assert {name: result["cause"] for name, result in results.items()} == {
        name: cause for name, (cause, _) in LIMITED.items()
    }
    assert {result["marker"] for result in results.values()} == {"PASS", "FAIL"}
    assert results["held"]["reason"] == "step `run` used more than the memory limit of 48 MiB"
    assert '`"sandbox": {"fileSize": "2M"}` in the config' in results["large"]["help"]


def test_with_the_sandbox_off_there_are_no_such_limits(sandboxed):
    tests = {f"p/{name}": LIMITED[name][1] for name in ("for-a-moment", "forks", "large", "many")}
    assert sandboxed.suite(tests, [WITH_ATTEMPT], sandbox=LIMITS).run().stats.passed == 4


@pytest.mark.parametrize("machine", MACHINES[:2], ids=str)
def test_with_namespaces_a_step_cannot_get_far_past_a_limit_even_unseen(sandboxed, machine):
    nameless = f'for n in 3 4 5 6 7 8 9; do eval "exec $n>a; rm a; {FILL.format(1000, "&$n")}" && echo $n; done'
    sandboxed.suite({"p/nameless": nameless}, sandbox=LIMITS)
    [result] = sandboxed.results_on(machine, "--sandbox=auto")[1].values()
    assert result["steps"][0]["stdout"]["text"].split() in (list("3456"), list("345")) and result["status"] == "fail"


@pytest.mark.parametrize("machine", MACHINES[:2], ids=str)
def test_the_kernel_caps_processes_too(sandboxed, machine):
    sandboxed.suite(
        {"p/caps": "cat /proc/sys/kernel/pid_max; awk '/Max processes/ { print $3 }' /proc/self/limits"}, sandbox=LIMITS
    )
    [result] = sandboxed.results_on(machine, "--sandbox=auto")[1].values()
    ids, processes = result["steps"][0]["stdout"]["text"].split()
    version = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
    assert (ids == "356") == (version >= (6, 14))
    assert processes == "56" or not machine.is_ordinary or version < (5, 14)


def test_a_flood_of_empty_files_meets_the_disk_limit(sandboxed):
    result = sandboxed.result("seq 100100 | xargs touch", sandbox="auto")
    assert (result.cause, result.reason) == ("disk-limit", "step `run` made more than 100000 files and folders")


def test_a_step_that_fills_its_disk_leaves_room_for_the_harness(sandboxed):
    full = f"for n in 1 2 3; do {FILL.format(1000, '$n')}; done; head -c 3M /dev/zero"
    count = {"exe": "wc", "args": ["-c", "step1-stdout"]}
    sandboxed.suite({"p/a": script(full, f"{3 << 20} step1-stdout", "")}, [SHELL, count], sandbox=LIMITS)
    assert sandboxed.markers(sandbox="require") == {"p/a": "PASS"}


def test_a_program_ends_and_is_placed_as_it_is_outside(sandboxed):
    codes = [
        "exit 0",
        "exit 137",
        "kill -ABRT $$",
        "kill -KILL $$",
        "kill $$",
        "kill -PIPE $$",
        "#//TIMEOUT:0.2\nsleep 9",
    ]
    codes += ["yes", "id -u; umask; ulimit -s; nproc; ls /dev/fd; grep '^Sig[BI]' /proc/self/status; exit 1"]
    sandboxed.suite({f"p/{n}": code for n, code in enumerate(codes)})

    def ends(sandbox):
        results = sandboxed.run(sandbox=sandbox, output_limit="1M", jobs=2).results
        return [
            (r.marker, r.cause, r.steps[0].exit_status, r.steps[0].signal, r.steps[0].stdout[:200]) for r in results
        ]

    assert ends("require") == ends("off")


def step(*words, **keys):
    return {"exe": words[0], "args": list(words[1:]), "allowError": True} | keys


C = '#include <stdio.h>\n#include <stdlib.h>\nint main() { char *a = malloc(9); fputs("ok", stdout); %s }'
JAVA = 'class A { public static void main(String[] words) { System.out.print("ok"); } }'
LLVM = """declare i32 @putchar(i32)
define i32 @main() {
  call i32 @putchar(i32 111)
  call i32 @putchar(i32 107)
  ret i32 0
}
;"""
PYTHON = "import sqlite3, subprocess, tempfile\nwith tempfile.TemporaryFile(): subprocess.run(['printf', 'ok'])\n#"
BUILD = ["gcc", "$INPUT", "-o", "$OUTPUT", "-lm"]
VALGRIND = step("valgrind", "--leak-check=full", "--error-exitcode=111", "$INPUT")
# The tool, its steps, and each test with the marker that it gets.
TOOLCHAINS = {
    "gcc": ([step(*BUILD), step("$INPUT")], {"a.c": (C % "", "PASS"), "b.c": (C % "abort();", "E-FAIL")}),
    "asan": (
        [step(*BUILD, "-fsanitize=address"), step("$INPUT")],
        {"a.c": (C % "free(a);", "PASS"), "b.c": (C % "a = malloc(9); a = 0;", "E-FAIL")},
    ),
    "valgrind": ([step(*BUILD), VALGRIND], {"a.c": (C % "a = 0;", "LEAK")}),
    "lli": ([step("lli", "$INPUT")], {"a.ll": (LLVM, "PASS")}),
    "java": ([step("java", "$INPUT")], {"A.java": (JAVA, "PASS")}),
    "python3": ([step(sys.executable, "$INPUT")], {"a.py": (PYTHON, "PASS")}),
}


@pytest.mark.parametrize("machine", [Machine(), Machine("namespaces")], ids=str)
@pytest.mark.parametrize("name", [pytest.param(name, marks=needs(name.replace("asan", "gcc"))) for name in TOOLCHAINS])
def test_real_toolchains_work_with_no_config(sandboxed, machine, name):
    steps, tests = TOOLCHAINS[name]
    sandboxed.suite({f"p/{file}": f"{code}//CHECK:ok" for file, (code, _) in tests.items()}, steps)
    _, results = sandboxed.results_on(machine, "--sandbox=auto")
    assert [result["marker"] for result in results.values()] == [marker for _, marker in tests.values()], results
    if name == "asan":
        assert "LeakSanitizer: detected memory leaks" in results["b.c"]["steps"][1]["stderr"]["text"]


@needs("javac")
def test_a_jvm_is_held_to_the_limit_by_what_it_keeps_and_not_by_its_garbage(sandboxed):
    keeps = "byte[][] kept = new byte[Integer.parseInt(words[0])][];"
    churns = 'for (int n = 0; n < 2400; n++) kept[n % kept.length] = new byte[1 << 17]; System.err.print("e");'
    sandboxed.write({"lib/A.java": f"class A {{ public static void main(String[] words) {{ {keeps} {churns} }} }}"})
    subprocess.run(["javac", sandboxed.root / "lib/A.java"], check=True)
    # As on a machine so large that the first collection comes after the limit.
    java = f"java -XX:+UseSerialGC -XX:InitialRAMPercentage=25 -cp {sandboxed.root}/lib A"
    sandboxed.suite({"p/little": f"{java} 8", "p/much": f"{java} 2400"}, sandbox={"memory": "220M", "read": "lib"})
    little, much = sandboxed.run(sandbox="auto").results
    assert (little.steps[0].exit_status, little.steps[0].stderr, much.cause) == (0, b"e", "memory-limit")


def test_a_tool_brings_its_installation_but_nothing_beside_it(sandboxed):
    tool = '#!/bin/sh\ncd "$(dirname "$(readlink -f "$0")")/.."; cat lib/data src/data credentials; :'
    sandboxed.write(
        {"../tool/bin/run": tool} | {f"../tool/{name}": name[0] for name in ("lib/data", "src/data", "credentials")}
    )
    (sandboxed.root / "linked").symlink_to("../tool/bin/run")
    sandboxed.suite({"p/a": ""}, [step("./linked")])
    assert [sandboxed.run(sandbox=mode).results[0].actual for mode in ("off", "require")] == [b"lsc", b"l"]


def test_a_script_under_test_gets_the_interpreter_that_is_on_path_and_no_other(sandboxed, monkeypatch):
    for name in "bin/found", "other/unlisted", "bin/solution":
        sandboxed.write({f"../tool/{name}": "#!/bin/sh\nprintf ok"})
    monkeypatch.setenv("PATH", f"{sandboxed.top}/tool/bin", prepend=":")
    lines = {
        "a": f"{shutil.which('env')} found",
        "b": f"{sandboxed.top}/tool/other/unlisted",
        "c": f"{shutil.which('env')} solution",
    }
    sandboxed.write({name: f"#!{line}\n" for name, line in lines.items()})
    sandboxed.suite({"p/a": "//CHECK:ok"}, testedExecutablePaths={name: name for name in [*lines, "solution"]})
    assert sandboxed.run(sandbox="off").ok
    results = {result.executable: result for result in sandboxed.run(sandbox="require").results}
    assert [result.status for result in results.values()] == ["pass", "fail", "fail", "pass"]
    assert f'"read": ["{sandboxed.top}/tool/other/unlisted"]' in results["b"].help
