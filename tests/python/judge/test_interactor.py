"""A program that talks with an interactor, and who is blamed when that goes wrong."""

import pytest
from machines import need_sandbox
from projects import AMPLE, is_running, pids_in

import gantlet

CONFIG = """timeout = {timeout}
output_limit = "200KiB"
toolchains.run = [{{ command = ["sh", "$INPUT"] }}]
[test.all]
dir = "t"
comment = "#"
expect.interactor = ["./judge"]
"""
DOUBLE = 'echo 21; read got; [ "$got" = 42 ] && exit 42; printf "asked\\ngot $got\\n" >"$3/judgemessage.txt"; exit 43'
RIGHT = "read n; echo $((n * 2))"
KATTIS = """timeout = 30
executables.program = "program"
toolchains.run = [{ command = ["$EXE", "$INPUT"] }]
[test.data]
dir = "data"
include = "*.in"
expect = { stdin_file = "{name}", stdout_file = "{stem}.ans", interactor = ["./judge"] }
"""


def judged(folder, judge, programs, timeout=AMPLE, **options):
    files = {"gantlet.toml": CONFIG.format(timeout=timeout), "judge": f"#!/bin/sh\n{judge}\n"}
    folder.write(files | {f"t/{name}": code for name, code in programs.items()})
    return {result.name: result for result in gantlet.run(folder.root / "gantlet.toml", **options).results}


def causes(results):
    return {name: result.cause for name, result in results.items()}


@pytest.mark.parametrize("sandbox", ["off", "require"])
def test_the_first_fault_in_the_conversation_is_the_verdict(folder, sandbox):
    if sandbox == "require":
        need_sandbox()
    programs = {
        "right": (RIGHT, None),
        "closes its input": ("exec <&-; echo 42", None),
        "talks after the end": (f"{RIGHT}; cat; echo more; echo more", None),
        "wrong": ("read n; echo 0", "rejected"),
        "silent": ("", "rejected"),
        "wrong, then crashes": ("echo 0; kill -SEGV $$", "rejected"),
        "wrong, then hangs": ("echo 0; sleep 600", "rejected"),
        "wrong, and floods": ("yes", "rejected"),
        "crashes": ("kill -SEGV $$", "signal"),
        "closes its output, then fails": ("exec >&-; sleep 0.1; exit 1", "exit-status"),
        "right, then fails": (f"{RIGHT}; exit 1", "exit-status"),
        "right, then floods": (f"{RIGHT}; yes", "output-limit"),
    }
    # The pause lets every program end before its answer is read.
    found = judged(folder, f"sleep 0.05; {DOUBLE}", {name: it[0] for name, it in programs.items()}, sandbox=sandbox)
    assert causes(found) == {name: it[1] for name, it in programs.items()}
    wrong = found["wrong"]
    assert (wrong.reason, wrong.actual) == ("the interactor rejected the program: got 0", b"< 21\n> 0\n")
    assert wrong.steps[-1].stderr == b"judgemessage.txt:\nasked\ngot 0\n"
    assert found["right, then fails"].steps[-1].stdout == b"< 21\n> 42\n"
    assert len(found["right, then floods"].actual) < 16 << 10


def test_a_program_that_keeps_the_interactor_waiting_times_out(folder):
    pids = folder.root / "pids"
    judge = f"setsid sleep 600 & echo $! >>{pids}; echo 21; read got || sleep 600; exit 42"
    found = judged(folder, judge, {"reads": "read n; read n", "closes": "exec >&-; sleep 600"}, timeout=0.3)
    assert [(it.marker, "flush" in it.help) for it in found.values()] == [("TIMEOUT", True)] * 2
    assert not any(map(is_running, pids_in(pids, 2)))


def test_the_interactors_time_is_not_the_programs(folder):
    judge = "for n in 1 2 3; do x=$(sleep 0.4); echo $n; read got; done; exit 42"
    [result] = judged(folder, judge, {"echoes": "while read n; do echo $n; done"}, timeout=0.5).values()
    assert result.marker == "PASS" and [step.name for step in result.steps] == ["sh"]


@pytest.mark.parametrize(
    "judge",
    ["echo 21; kill -SEGV $$", "echo 21; read got; exit 0", "yes >&2", "read a; read b || exit 1", "sleep 600"],
)
def test_an_interactor_without_a_verdict_is_an_error(folder, judge):
    program = "echo 1" if "read b" in judge else RIGHT
    [result] = judged(folder, judge, {"right": program}, timeout=0.2 if "sleep" in judge else AMPLE).values()
    assert (result.marker, result.cause) == ("ERROR", "checker") and "the interactor gave no verdict" in result.reason


def test_long_messages_pass_whole_in_both_directions(folder):
    judge = 'head -c 150000 /dev/zero; [ "$(wc -c)" -eq 150000 ] && exit 42; exit 43'
    assert causes(judged(folder, judge, {"copies": "head -c 150000"})) == {"copies": None}


def test_an_interactor_gives_scores_as_a_checker_does(folder):
    judge = 'read share; echo $share >"$3/score_multiplier.txt"; exit 42'
    found = judged(folder, judge, {"half": "echo 0.5", "fails": "echo 0.5; exit 1", "much": "echo 2"})
    assert {name: (it.marker, it.score == 0.5) for name, it in found.items()} == {
        "half": ("FAIL", True),
        "fails": ("FAIL", False),
        "much": ("ERROR", False),
    }


def kattis(folder, program, judge='read got; [ "$got" = "$(cat "$1")$(cat "$2")" ] && exit 42; exit 43'):
    files = {"gantlet.toml": KATTIS, "program": f"#!/bin/sh\n{program}\n", "judge": f"#!/bin/sh\n{judge}\n"}
    return folder.write(files | {"data/1.in": "hid", "data/1.ans": "den"}).root / "gantlet.toml"


def test_only_the_interactor_sees_the_input_and_the_answer(folder):
    need_sandbox()
    looks = f'cat "$1" {folder.root}/data/* .checker/* ../.checker/* >&2; echo hidden; exit 0'
    [result] = gantlet.run(kattis(folder, looks), sandbox="require").results
    assert result.marker == "PASS"
    assert {line[:5] for line in result.steps[0].stderr.splitlines()} == {b"cat: "}


def test_resume_sees_what_the_interactor_reads(folder):
    config = kattis(folder, "echo 1", f'read got; [ "$got" = "$(cat {folder.root}/key)" ] && exit 42; exit 43')
    seen = []
    for key in "1", "1", "2":
        folder.write({"key": key})
        seen += [(it.marker, it.reused) for it in gantlet.run(config, resume=True).results]
    assert seen == [("PASS", False), ("PASS", True), ("FAIL", False)]


def test_blessing_refuses(folder):
    kattis(folder, "echo wrong")
    done = folder.cli("bless", "gantlet.toml")
    assert done.returncode == 1 and "no output to record" in done.stdout + done.stderr
    assert (folder.root / "data/1.ans").read_text() == "den"


def test_an_early_step_that_fails_is_the_verdict(folder):
    config = kattis(folder, "echo hidden")
    folder.write({"gantlet.toml": KATTIS.replace("[{ command", '[{ name = "build", command = ["false"] }, { command')})
    [result] = gantlet.run(config).results
    assert result.status == "fail" and [step.name for step in result.steps] == ["build"]
