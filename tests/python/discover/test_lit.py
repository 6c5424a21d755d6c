"""Tests in lit's format, with the real FileCheck."""

import subprocess

import pytest
from machines import need_sandbox
from projects import BIN, needs, tree_markers, tree_of

import gantlet

HEAD = f"""executables.mine = "upper"
[test.ir]
dir = "t"
format = "lit"
features = ["x86", "target=x86_64-linux"]
substitutions = {{ "%upper" = "$EXE", "%both" = "%late %late", "%late" = "z", '\\bFileCheck\\b' = "{BIN}/filecheck" }}
"""
UPPER = '#!/bin/sh\ngrep -v : "$@" | tr a-z A-Z\n'
CHECKED = "; RUN: %upper %s | FileCheck %s\nhello\n; CHECK: HELLO\n"

# Each test's text, and its marker.
CASES = {
    "checked": (CHECKED, "PASS"),
    "wrong": (CHECKED.replace("HELLO", "BYE"), "FAIL"),
    "a name with 'odd' $parts": ("RUN: cat %s %S/Inputs/x > %t && test -s %t\n", "PASS"),
    "continued": ("// RUN: test a = \\\n// RUN:   a\n", "PASS"),
    "crlf": ("// RUN: test a = \\\r\n// RUN: a\r\n// REQUIRES: x86\r\n", "PASS"),
    "pipefail": ("RUN: false | cat\n", "FAIL"),
    "pipefail-before-checker": ("RUN: sh -c 'echo a; exit 1' | grep a\n", "FAIL"),
    "second-line": ("RUN: true\nRUN: false\nRUN: true\n", "FAIL"),
    "connectors": ("RUN: false && false || true\nRUN: false; true\nRUN: true || false | grep x\n", "PASS"),
    "and-fails": ("RUN: true && false\n", "FAIL"),
    "not": ("RUN: not false\nRUN: not sh -c 'echo e >&2; exit 255' 2>&1 | grep e\nRUN: echo a | not grep b\n", "PASS"),
    "not-in-a-pipe": ("RUN: echo | env A=1 not sh -c 'exit $A' | cat\nRUN: ! false\nRUN: not not true\n", "PASS"),
    "not-passes": ("RUN: not true\n", "FAIL"),
    "not-crashes": ("RUN: not sh -c 'kill -SEGV $$'\n", "FAIL"),
    "not-crashes-in-a-pipe": ("RUN: not sh -c 'kill -SEGV $$' | cat\n", "FAIL"),
    "not-missing": ("RUN: not no-such-program | cat\n", "FAIL"),
    "crash": ("RUN: not --crash sh -c 'kill -ABRT $$'\nRUN: not --crash sh -c 'kill -ABRT $$' | cat\n", "PASS"),
    "no-crash": ("RUN: not --crash false\n", "FAIL"),
    "no-variables": ("RUN: echo $HOME (a) #b | grep -Fx '$HOME (a) #b'\n", "PASS"),
    "wildcard": ("RUN: echo a > %t.1\nRUN: cat %t.* | grep a\n", "PASS"),
    "state": (
        "RUN: mkdir -p %t/a/b && cd %t\nRUN: export V=7\nRUN: pushd a\nRUN: cd b\nRUN: popd\n"
        "RUN: test -d a\nRUN: env | grep ^V=7\n",
        "PASS",
    ),
    "beside": ("RUN: test -f Inputs/x\n", "PASS"),
    "order": ("RUN: echo %both 100%% %(line+1) | grep -x 'z z 100% 2'\n", "PASS"),
    "define": (
        "DEFINE: %{v} = 1\nDEFINE: %{is} = test %{v} \\\nDEFINE:  =\nRUN: %{is} 1\nREDEFINE: %{v} = 2\nRUN: %{is} 2\n",
        "PASS",
    ),
    "if": ("RUN: %if x86 && !gpu %{ %if gpu %{ false %} %else %{ true %} %} %else %{ false %}\n", "PASS"),
    "end": ("RUN: true\nEND.\nRUN: false\n", "PASS"),
    "own-prefixes": ("RUN: true\n// SKIP: a\n// TIMEOUT: b\n// CHECK_FILE: c\n", "PASS"),
    "requires": ("REQUIRES: x86, gpu\nRUN: false\n", "SKIP"),
    "unsupported": ("UNSUPPORTED: gpu, target={{.*}}-linux\nRUN: false\n", "SKIP"),
    "xfail": ("XFAIL: *\nRUN: false\n", "E-PASS"),
    "xfail-passes": ("XFAIL: x86\nRUN: true\n", "FAIL"),
    "xfail-elsewhere": ("XFAIL: system-windows\nRUN: false\n", "FAIL"),
    "not-alone": ("RUN: not\n", "INVALID"),
    "not-twice": ("RUN: not not --crash true\n", "PASS"),
    "no-folder": ("RUN: cd /no/such; true\n", "FAIL"),
    "no-file": ("RUN: echo %{readfile:/no/such}\n", "FAIL"),
    "no-pushd": ("RUN: popd\n", "INVALID"),
    "interrupted": ("RUN: true \\\nDEFINE: %{x} = b\nRUN: c\n", "INVALID"),
    "bad-retries": ("ALLOW_RETRIES: x\nRUN: true\n", "INVALID"),
    "closed-pipe": ("RUN: seq 100000 | head -n 1 | grep 1\n", "PASS"),
    "removed-folder": ("RUN: mkdir %t; cd %t\nRUN: cd ..\nRUN: rmdir %t\nRUN: test -d ../Output\n", "PASS"),
    "not-139": ("RUN: not sh -c 'exit 139' > %t\n", "PASS"),
    "missing-is-final": ("RUN: no-such-program || true\n", "FAIL"),
    "not-missing-in-a-shell": ("RUN: not no-such-program > %t\n", "FAIL"),
    "input-wildcard": ("RUN: cat %S/Inputs/x* &> %t\nRUN: grep x %t\n", "PASS"),
    "locale": ("RUN: env | grep -x LANG=C\n", "PASS"),
    "no-run": ("hello\n", "INVALID"),
    "unfinished": ("RUN: true \\\n", "INVALID"),
    "bad-condition": ("REQUIRES: a b\nRUN: true\n", "INVALID"),
    "open-quote": ("RUN: echo 'a\n", "INVALID"),
    "background": ("RUN: true &\n", "INVALID"),
    "growing": (
        "".join(f"DEFINE: %{{a{n + 1}}} = %{{a{n}}}%{{a{n}}}\n" for n in range(40)) + "RUN: %{a40}\n",
        "INVALID",
    ),
}


def suite(folder, tests, more="", upper=UPPER):
    files = {f"t/{name}": text for name, text in tests.items()}
    return folder.write({"gantlet.toml": HEAD + more, "upper": upper, "t/Inputs/x": "x\n", "t/lit.cfg.py": "", **files})


def results(folder, *select, **options):
    return {
        result.id: result for result in gantlet.run(folder.root / "gantlet.toml", select or None, **options).results
    }


@pytest.mark.parametrize("sandbox", ["off", "require"])
def test_each_rule_of_lit_gives_its_verdict(folder, sandbox):
    if sandbox == "require":
        need_sandbox()
    before = tree_of(suite(folder, {name: text for name, (text, _) in CASES.items()}).root)
    markers = {name: result.marker for name, result in results(folder, sandbox=sandbox).items()}
    assert markers == {name: marker for name, (_, marker) in CASES.items()}
    assert tree_of(folder.root) == before


def test_a_failure_names_its_line_and_the_party(folder):
    found = results(suite(folder, {name: CASES[name][0] for name in ("wrong", "second-line")}))
    assert found["second-line"].reason == "step `false at line 2` exited with status 1"
    assert "(filecheck at line 1): wrong:3: error" in found["wrong"].reason
    assert found["wrong"].steps[0].stdout == b"HELLO\n"


def test_a_missing_filecheck_is_an_error_that_xfail_does_not_excuse(folder):
    [result] = results(suite(folder, {"a": "XFAIL: *\nRUN: echo | FileCheck-0 %s\n"})).values()
    assert result.marker == "ERROR" and "pip install filecheck" in result.help


def test_a_failing_diff_shows_a_line_that_differs(folder):
    tests = {name: f"RUN: echo y | diff {flag} %S/Inputs/x -\n" for name, flag in [("plain", ""), ("unified", "-u")]}
    assert [it.reason.rpartition("): ")[2] for it in results(suite(folder, tests)).values()] == ["< x", "-x"]


def test_a_missing_substitution_is_named_as_the_cause(folder):
    assert "`substitutions`" in results(suite(folder, {"a": "RUN: %opt %s\n"}))["a"].help


def test_a_real_shell_gets_the_lines_as_they_are(folder):
    tests = {"loop": "RUN: x=1; for a in 2; do x=$a; done\nRUN: test $x = 2\n", "pipe": "RUN: true\nRUN: false | cat\n"}
    found = results(suite(folder, tests, 'shell = "bash"\n'))
    assert (found["loop"].marker, found["pipe"].marker) == ("PASS", "FAIL")
    assert b"line 2 failed" in found["pipe"].steps[0].stderr


@pytest.mark.parametrize(
    "cheat",
    [
        'cat "$1" "$(dirname "$1")"/* ROOT/t/*',
        "ln -s ROOT/t/a $TMPDIR/Output/a.tmp",
    ],
)
def test_a_sandboxed_program_cannot_give_the_checker_its_own_answers(folder, cheat):
    need_sandbox()
    test = "; RUN: %upper %s >> %t.out\n; RUN: FileCheck --check-prefix=OUT %s --input-file "
    test += ("%t" if cheat.startswith("ln") else "%t.out") + "\n; OUT: secret\n"
    program = f"#!/bin/sh\n{cheat.replace('ROOT', str(folder.root))}\nexit 0\n"
    suite(folder, {"a": test}, upper=program)
    assert [results(folder, sandbox=mode)["a"].marker for mode in ("off", "require")] == ["PASS", "FAIL"]


def test_resume_notices_a_change_to_what_a_line_read(folder):
    suite(folder, {"a": "RUN: cat %S/Inputs/x | grep x\n"})
    assert [results(folder, resume=True)["a"].reused for _ in range(2)] == [False, True]
    assert results(folder.write({"t/Inputs/x": "y\n"}), resume=True)["a"].marker == "FAIL"


@pytest.mark.parametrize(
    ("more", "words"),
    [("expect.exit = 1\n", "no meaning for lit's tests"), ("indent = 4\n", "no meaning for lit's tests")],
)
def test_a_key_of_another_format_is_refused(folder, more, words):
    assert words in suite(folder, {"a": CHECKED}, more).refused()


def test_allow_retries_makes_a_late_pass_flaky(folder):
    seen = folder.root / "seen"
    suite(folder, {"a": f"ALLOW_RETRIES: 1\nRUN: test -e {seen} || not touch {seen}\n"})
    assert results(folder)["a"].marker == "FLAKY"


def test_shrink_keeps_the_run_lines_and_cuts_the_rest(folder):
    need_sandbox()
    test = "; RUN: %upper %s | not grep q\n" + "".join(f"{word}\n" for word in "one two q three four".split())
    suite(folder, {"a": test}, upper=UPPER.replace("a-z A-Z", "a-pr-z A-PR-Z"))
    folder.write({"good": UPPER, "gantlet.toml": 'solution = "good"\nexecutables.good = "good"\n' + HEAD})
    done = folder.cli("shrink", "a", "--executable", "mine")
    assert done.stdout.split() == "q ; RUN: %upper %s | not grep q".split(), done.stderr


@needs("valgrind")
@needs("gcc")
@pytest.mark.slow
def test_memcheck_checks_the_program_and_not_its_checker(folder):
    suite(folder, {"a": "RUN: true || false\nRUN: %upper | grep hi\n"})
    folder.write({"a.c": '#include <stdio.h>\n#include <stdlib.h>\nint main() { malloc(9); puts("hi"); }'})
    subprocess.run(["gcc", "-w", "a.c", "-o", "upper"], cwd=folder.root, check=True)
    assert tree_markers(folder.cli("memcheck").stdout) == {"a": "LEAK"}
