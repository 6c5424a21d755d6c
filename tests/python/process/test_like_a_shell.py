"""A program gets the verdict that `prog < input > output` would give it, whoever starts gantlet."""

import json
import resource
import sys

import pytest
from machines import need_sandbox
from projects import script

import gantlet

PYTHON = {"stepName": "run", "executablePath": sys.executable, "arguments": ["-S", "$INPUT"], "usesInStr": True}


@pytest.fixture(params=["off", "require"])
def sandbox(request):
    if request.param != "off":
        need_sandbox()
    return request.param


def test_stdin_can_be_sized_sought_in_and_mapped(folder, sandbox):
    code = "import mmap, os\nos.read(0, 9); os.lseek(0, 2, 0)\n"
    code += (
        "print(os.fstat(0).st_size, os.read(0, 9), mmap.mmap(0, 0, prot=mmap.PROT_READ)[:2], end='')\n#//INPUT:abcde"
    )
    result = folder.result(script(code, "5 b'cde' b'ab'"), [PYTHON], sandbox=sandbox)
    assert result.marker == "PASS", result.actual


def test_streams_never_make_a_program_wait_or_lose_what_it_wrote(folder, sandbox):
    code = "import os\nos.set_blocking(0, False); os.set_blocking(1, False)\n"
    code += "os.write(1, os.read(0, 9_000_000)); os._exit(0)\n#//INPUT_FILE:big.ins\n#//CHECK_FILE:big.ins\n"
    folder.write({"tests/p/big.ins": "0123456789" * 500_000})
    assert folder.result(code, [PYTHON], sandbox=sandbox).marker == "PASS"


def test_streams_can_be_opened_by_their_names(folder, sandbox):
    test = script("cat /dev/stdin >>/dev/stdout; echo a >/dev/stderr; echo b >/dev/stderr\n#//INPUT:in", "in")
    result = folder.result(test, sandbox=sandbox)
    assert (result.marker, result.steps[0].stderr) == ("PASS", b"a\nb\n")


def test_a_program_cannot_change_its_input_file(folder, sandbox):
    folder.write({"tests/p/one.ins": "mine"}).result("echo x >/dev/stdin\n#//INPUT_FILE:one.ins\n", sandbox=sandbox)
    assert (folder.root / "tests/p/one.ins").read_text() == "mine"


@pytest.mark.parametrize("code", ["yes", "exec truncate -s 9G /dev/stdout"])
def test_output_is_still_bounded(folder, sandbox, code):
    result = folder.result(code, sandbox=sandbox, output_limit="1M")
    assert result.status == "fail" and result.cause.endswith("-limit")


@pytest.mark.parametrize(
    "caller", [{"LC_ALL": "C"}, {"LANG": "tr_TR.ISO-8859-9", "LANGUAGE": "tr", "LC_CTYPE": "POSIX"}]
)
def test_the_locale_is_one_for_all_callers(folder, sandbox, caller):
    folder.suite({"p/a": script('printf %s "$(locale charmap) $LANG$LANGUAGE$LC_ALL$LC_CTYPE"', "UTF-8 C.UTF-8")})
    done = folder.cli("config.json", f"--sandbox={sandbox}", env=caller)
    assert done.returncode == 0, done.stdout


def test_the_locale_in_a_steps_words_is_the_steps(folder, monkeypatch):
    monkeypatch.setenv("LANG", "tr_TR.ISO-8859-9")
    assert folder.result("//CHECK:C.UTF-8", [{"exe": "printf", "args": ["$LANG"]}]).marker == "PASS"


def test_a_config_can_choose_another_locale(folder, sandbox):
    config = 'toolchains.run = [{ command = ["locale", "charmap"] }]\n[test.all]\ndir = "t"\nenv = { LC_ALL = "C" }\n'
    folder.write({"gantlet.toml": config, "t/a": "//CHECK:ANSI_X3.4-1968\n//CHECK:\n"})
    assert gantlet.run(folder.root, sandbox=sandbox).stats.passed == 1


@pytest.mark.parametrize("megabytes", [1, 64])
def test_the_stack_is_one_for_all_callers(folder, sandbox, megabytes):
    hard = resource.getrlimit(resource.RLIMIT_STACK)[1]
    soft = megabytes << 20 if hard < 0 else min(megabytes << 20, hard)
    folder.suite({"p/a": script("printf $(ulimit -s)", "8192")})
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_STACK, (soft, hard))}
    assert folder.cli("config.json", f"--sandbox={sandbox}", **limit).returncode == 0


def test_a_step_can_ask_for_a_larger_stack(folder, sandbox):
    if 0 <= resource.getrlimit(resource.RLIMIT_STACK)[1] < 256 << 20:
        pytest.skip("needs a hard limit on the stack of at least 256 MiB")
    step = {"executablePath": "prlimit", "arguments": ["--stack=268435456:", "$EXE", "$INPUT"]}
    assert folder.result(script("printf $(ulimit -s)", "262144"), [step], sandbox=sandbox).marker == "PASS"


@pytest.mark.parametrize(("option", "code"), [("t 100", "kill -XCPU $$"), ("f 4096", "exec head -c 9M /dev/zero >big")])
def test_a_limit_of_the_callers_is_not_the_programs_fault(folder, option, code):
    folder.suite({"p/a": code})
    command = f"ulimit -S -{option}; gantlet config.json --reporter json"
    [result] = json.loads(folder.cli("-c", command, program="/bin/sh").stdout)["results"]
    assert result["marker"] == "ERROR" and f"ulimit -{option[0]}" in result["reason"]
