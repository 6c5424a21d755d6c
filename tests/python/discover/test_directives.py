import os

import pytest
from projects import PASSING, SHELL, script

import gantlet


@pytest.mark.parametrize(
    ("test", "marker"),
    [
        (script("echo 8", "8", ""), "PASS"),
        (script("echo 8", "8"), "FAIL"),
        (script("printf 8", "8", ""), "FAIL"),
        (script("printf 8", " 8"), "FAIL"),
        (script("printf ' 8 '", " 8 "), "PASS"),
        (script("true", ""), "PASS"),
        (script("true"), "PASS"),
        (script("echo"), "FAIL"),
        (script("tr a-z A-Z\n#//INPUT:x\n#//INPUT: y", "X", " Y"), "PASS"),
        ("printf 'http://x' #//CHECK:http://x", "PASS"),
        (script("printf 8\n#// PRECHECK:9", "8"), "PASS"),
        (script("cat\n#//INPUT:CHECK:8", "CHECK:8"), "PASS"),
        ("printf 8 #\r\n#//CHECK:8\r\n", "PASS"),
        (b"\xef\xbb\xbf//CHECK:8\nprintf 8", "PASS"),
        (b"# na\xefve\nprintf '\\351'\n#//CHECK:\xe9", "PASS"),
        ("exit 1\n#// SKIP", "SKIP"),
    ],
)
def test_inline_directives(folder, test, marker):
    assert folder.result(test).marker == marker


def test_input_reaches_only_a_step_that_asks_for_it(folder):
    assert folder.result("wc -c\n#//INPUT:abc", [SHELL | {"usesInStr": False}]).actual == b"0\n"


def test_payloads_are_exact_bytes(folder):
    data = bytes(range(256)) + b"\r\n"
    folder.write({"tests/p/data/a.ins": data, "tests/p/a.out": data})
    result = folder.result("cat\n#//INPUT_FILE: data/a.ins \n#//CHECK_FILE:./a.out")
    assert (result.marker, result.actual) == ("PASS", data)


@pytest.mark.parametrize(
    ("test", "line", "words"),
    [
        ("\n#//CHECK:1\n#//CHECK_FILE:a.out", 3, "conflicts with the `CHECK:` on line 2"),
        ("#//INPUT_FILE:a.out\n#//INPUT_FILE:a.out", 2, "conflicts"),
        ("\n#//CHECK_FILE:gone.out", 2, "cannot read `gone.out`"),
        ("#//CHECK_FILE:", 1, "names no file"),
        ("#//CHECK_FILE:pipe.out", 1, "not a regular file"),
        (PASSING.encode("utf-16"), 1, "UTF-16"),
    ],
)
def test_a_bad_test_is_invalid_and_the_rest_run(folder, test, line, words):
    folder.suite({"p/bad.sh": test, "p/good.sh": PASSING, "p/a.out": "1"})
    os.mkfifo(folder.root / "tests/p/pipe.out")
    run = folder.run()
    bad, good = run.results
    assert (bad.marker, bad.line, good.marker, run.ok) == ("INVALID", line, "PASS", False)
    assert bad.reason.startswith(f"bad.sh:{line}:") and words in bad.reason and bad.help


def test_packages_and_subpackages_are_sorted(folder):
    names = ["b/t", "a/z", "a/x/deep/t.c", "a/x-y/t", "a/x/t", "a/.swp", "a/.git/t", "a/t.out", "a/t.ins", "stray"]
    project = gantlet.load(folder.suite(dict.fromkeys(names, "")).config)
    assert [(case.package, case.suite, case.name) for case in project.cases] == [
        ("a", "a", "z"),
        ("a", "a/x", "t"),
        ("a", "a/x/deep", "t.c"),
        ("a", "a/x-y", "t"),
        ("b", "b", "t"),
    ]
    [warning] = project.warnings
    assert "`stray`" in warning.message


def test_a_broken_link_is_invalid_and_a_loop_is_harmless(folder):
    folder.suite({"p/good.sh": PASSING})
    (folder.root / "tests/p/broken.sh").symlink_to("nowhere")
    (folder.root / "tests/p/loop").symlink_to(".")
    assert folder.markers() == {"p/broken.sh": "INVALID", "p/good.sh": "PASS"}
