"""What the `dragon-runner` command reads as the original does, where `gantlet` is stricter."""

import pytest
from projects import FAILING, PASSING, tree_markers

from gantlet.cli._modes import parser_of, split_mode


def markers(folder, *words):
    return tree_markers(folder.cli("config.json", *words, program="dragon-runner").stdout)


def test_comments_that_only_look_like_our_directives_change_nothing(folder):
    comments = [
        "POINTS: two points in a plane",
        "POINTS: 1\n#// POINTS: 2",
        "TIMEOUT: should not happen",
        "TIMEOUT: 0",
        "XFAIL: gpu",
        "REQUIRES: gpu",
        "UNSUPPORTED: unix",
        "CHECK_FILE:",
        "INPUT:\n#//INPUT_FILE:a.ins\n#//INPUT_FILE:",
        "SKIP (the header)",
        "XFAIL - no more",
        "INPUT_FILE:a.ins\u00a0",
    ]
    tests = {f"p/{number}": f"#// {comment}\n{PASSING}" for number, comment in enumerate(comments)}
    tests |= {"p/behind": "printf ok\n#// LABELS: a CHECK:ok", "p/a.ins": ""}
    found = markers(folder.suite(tests | {"p/wrong": f"#// POINTS: many\n{FAILING}", "p/skip": "#// SKIP"}))
    assert found == dict.fromkeys([*map(str, range(len(comments))), "behind"], "PASS") | {
        "wrong": "FAIL",
        "skip": "SKIP",
    }
    assert folder.markers("p/0") == {"p/0": "INVALID"}


@pytest.mark.parametrize("sandbox", ["off", "auto"])
def test_folders_that_start_with_a_dot_hold_tests(folder, sandbox):
    folder.suite(dict.fromkeys(["p/a", "p/.more/b", ".late/c", "p/.file", "p/.git/d", ".gantlet/e"], PASSING))
    assert markers(folder, "--sandbox", sandbox) == dict.fromkeys("abc", "PASS")
    assert list(folder.markers()) == ["p/a"]


def test_the_rerun_command_is_the_same_command(folder):
    done = folder.suite({".p/a": FAILING}).cli("config.json", "--reporter", "detailed", program="dragon-runner")
    assert "rerun: dragon-runner config.json .p/a" in done.stdout


@pytest.mark.parametrize(
    ("short", "whole"),
    [
        ("--pack x --timeo=3 --sh --fas", "--package x --timeout 3 -s -f"),
        ("--p x --d y --o z --fail w --s", "-p x --debug-package y -o z --fail-log w -s"),
        ("--verb --verbosity c.json --veri", "-vv c.json --verify"),
        ("--verbosity 2 --time --out x", "-vv -t --out=x"),
    ],
)
def test_the_start_of_an_old_option_is_enough(short, whole):
    parser = parser_of("dragon-runner", "regular")
    assert parser.read(short.split()) == parser.read(whole.split())


def test_that_holds_in_other_modes_and_before_them():
    assert parser_of("dragon-runner", "serve").read(["--p", "80"]).port == 80
    assert split_mode("dragon-runner", ["--pack", "list", "perf"]) == ("perf", ["--pack", "list"])


@pytest.mark.parametrize(
    ("program", "flag"), [("dragon-runner", "--ver"), ("dragon-runner", "--shuf"), ("gantlet", "--show")]
)
def test_any_other_start_is_refused(folder, program, flag):
    assert flag in folder.suite({"p/a": PASSING}).refused("config.json", flag, program=program)


def test_an_empty_value_is_none(folder):
    assert markers(folder.suite({"p/a": PASSING}, runtimes=[]), "--debug-package", "", "-p", "") == {"a": "PASS"}
