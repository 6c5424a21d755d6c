"""The routes of `serve`, and what a posted test can and cannot do."""

import json
import re
from base64 import b64decode

import pytest
from projects import PASSING, SHELL, Folder, needs, script
from serving import RUN, encoded, posted, serving

SECRET = "the-answer-is-42"
TESTS = {
    "shown/a/same.sh": "cat\n#//INPUT:in\n#//CHECK:in\n",
    "shown/b/same.sh": "cat\n#//INPUT_FILE:same.ins\n#//CHECK_FILE:same.out\n",
    "shown/b/same.ins": b"\0\xff\r\n",
    "shown/b/same.out": b"\0\xff\r\n",
    "kept/secret.sh": "#//CHECK_FILE:secret.out\n",
    "kept/secret.out": SECRET,
}
COPY = {"stepName": "copy", "executablePath": "cp", "arguments": ["$INPUT", "$OUTPUT"], "output": "/tmp/copy.sh"}
TOOLCHAINS = {"shell": [SHELL], "copied": [COPY, SHELL | {"usesRuntime": True}]}
PLAIN = {"exe_name": "sh", "toolchain_name": "shell"}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("private-place"))
    folder.write({"bin/loud": '#!/bin/sh\necho "$0" >&2; sh "$1" && printf !\n'})
    executables = {"sh": "/bin/sh", "loud": str(folder.root / "bin/loud")}
    return folder.suite(TESTS, toolchains=TOOLCHAINS, testedExecutablePaths=executables)


@pytest.fixture(scope="module")
def server(project):
    words = project.config, "--publish=shown", "--output-limit=1M"
    with serving(project, *words, program="dragon-runner", env={"COURSE_KEY": SECRET}) as server:
        yield server


def test_the_root_lists_routes_that_exist(server):
    root = server.ask("/").json
    endpoints = root.pop("available_endpoints")
    assert root == {"service": "Dragon Runner API", "status": "running", "mode": "production"}
    assert {path: server.ask(path).status for path in endpoints} == {
        "/": 200,
        "/configs": 200,
        "/config/config": 200,
        "/config/config/toolchains": 200,
        "/config/config/tests": 200,
        RUN: 405,
    }


def test_configs_and_toolchains_have_the_old_shapes(server):
    summary = {"name": "config", "executables": ["sh", "loud"], "toolchains": ["shell", "copied"]}
    assert (server.ask("/configs").json, server.ask("/config/config").json) == ([summary], summary)
    run = {"stepName": "run", "exe_path": "$EXE", "output": None, "allowError": True, "usesInStr": True}
    copy = {"stepName": "copy", "exe_path": "cp", "output": "/tmp/copy.sh", "allowError": False, "usesInStr": False}
    assert server.ask("/config/config/toolchains").json == [
        {"shell": [run | {"arguments": ["$INPUT"], "usesRuntime": False}]},
        {
            "copied": [
                copy | {"arguments": ["$INPUT", "$OUTPUT"], "usesRuntime": False},
                run | {"arguments": ["$INPUT"], "usesRuntime": True},
            ]
        },
    ]


def test_only_published_tests_are_listed_and_namesakes_stay_apart(server):
    assert server.ask("/config/config/tests").json == [
        {"name": "same", "path": path, "content": encoded(TESTS[path]), "expected_output": text, "input_stream": text}
        for path, text in [("shown/a/same.sh", "b'in'"), ("shown/b/same.sh", r"b'\x00\xff\r\n'")]
    ]
    server.ask("/_page/config/example?name=kept/secret.sh").refusal(404)


def test_a_run_has_the_old_shape(server):
    reply = server.ask(RUN, posted(script("cat; echo note >&2", "hi"), "hi", **PLAIN)).json
    results = reply.pop("results")
    assert reply == {"config": "config", "test": "program"}
    assert 0 < float(results.pop("time")) < 30
    old = {"passed": True, "exit_status": 0, "stdout": "aGk=", "stderr": "bm90ZQo=", "expected_output": "b'hi'"}
    new = {"marker": "PASS", "cause": None, "reason": "", "output": "aGk=", "diff": "", "truncated": False}
    assert results == old | new


@pytest.mark.parametrize(
    ("program", "marker", "cause", "status"),
    [
        (script("printf no", "ok"), "FAIL", "mismatch", 0),
        (script("echo 'TypeError on line 1: x' >&2; exit 3", "TypeError on line 1"), "E-PASS", None, 3),
        (script("kill -SEGV $$", "ok"), "E-FAIL", "signal", -11),
        ("yes", "FAIL", "output-limit", -1),
        # Only its streams and arguments are the client's to state.
        (script("printf no\n#//SKIP\n#//XFAIL\n#//TIMEOUT:x", "ok"), "FAIL", "mismatch", 0),
    ],
)
def test_each_ending_is_told(server, program, marker, cause, status):
    results = server.run(program, **PLAIN)
    assert (results["marker"], results["cause"], results["exit_status"]) == (marker, cause, status)
    assert (results["passed"], results["truncated"]) == (marker == "E-PASS", cause == "output-limit")


def test_a_mismatch_has_a_diff(server):
    assert "- 2 | two\n+ 2 | 2" in server.run("echo one; echo 2", expected="one\ntwo\n", **PLAIN)["diff"]


def test_the_names_choose_the_executable_and_the_toolchain(server):
    assert server.run("printf ${0##*/}", exe_name="loud", toolchain_name="shell")["stdout"] == b"program.sh!"
    assert server.run("printf ${0##*/}", exe_name="sh", toolchain_name="copied")["stdout"] == b"copy.sh"


def test_streams_are_exact_bytes_and_replace_the_programs_own(server):
    every_byte, program = bytes(range(256)) * 1000, "cat\n#//INPUT:own\n#//CHECK:own\n"
    results = server.run(program, every_byte, every_byte, **PLAIN)
    assert results["passed"] and results["stdout"] == every_byte
    assert server.run(program, **PLAIN)["passed"]


def test_base64_may_be_wrapped_and_fields_null(server):
    code = encoded(PASSING)
    body = {"test_contents": f"{code[:8]}\r\n{code[8:]}\n", "stdin": None} | PLAIN
    assert server.ask(RUN, json.dumps(body)).json["results"]["passed"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("", "must be a JSON object"),
        ("[]", "must be a JSON object"),
        (b"\xff{", "must be a JSON object"),
        pytest.param("[" * 100_000, "must be a JSON object", id="deep"),
        ("{}", "`test_contents` is missing"),
        ('{"test_contents": 1}', "`test_contents` must be a string"),
        ('{"test_contents": "echo hi"}', "`test_contents` is not base64"),
        ('{"test_contents": "aGk=", "stdin": "\\u00e9"}', "`stdin` is not base64"),
        (posted("true", exe_name="sh", toolchain_name="shel"), "there is no toolchain `shel`; did you mean `shell`?"),
        (posted("true", exe_name="\ud800\0", toolchain_name="shell"), "there is no executable"),
        (posted("true", exe_name="sh"), "no toolchain is named"),
        (posted("true", target="other", **PLAIN), "there is no target"),
        (posted("true".encode("utf-16"), **PLAIN), "UTF-16"),
    ],
)
def test_a_bad_request_is_a_400_that_says_why(server, body, message):
    assert message in server.ask(RUN, body).refusal(400)


@pytest.mark.parametrize(
    "path", ["/nope", "/configs/", "/config/other", "/config/other/tests", "/config/../config.json"]
)
def test_an_unknown_route_or_config_is_a_404(server, path):
    assert "there is no such" in server.ask(path).refusal(404)
    server.ask("/config/other/run", posted("true")).refusal(404)


def test_a_body_over_the_limit_is_a_413(server):
    fits = posted(PASSING, **PLAIN).ljust(1 << 20).encode()
    assert server.ask(RUN, fits).json["results"]["passed"]
    # An iterator is sent in chunks, with no length.
    for body in fits + b" ", fits * 8, iter([fits, b" "]):
        assert "1 MiB" in server.ask(RUN, body).refusal(413)


@pytest.mark.parametrize("directive", ["CHECK_FILE:", "INPUT_FILE:"])
def test_a_posted_test_cannot_name_a_file(server, project, directive):
    names = project.root / "tests/kept/secret.out", "../kept/secret.out", "../kept/absent.out"
    for name in names:
        message = server.ask(RUN, posted(f"cat $1\n#//{directive}{name}\n", **PLAIN)).refusal(400)
        assert "line 2" in message and "names a file" in message and SECRET not in message


def test_a_published_test_can_be_posted_with_the_streams_that_its_files_give(server):
    fields = server.ask("/_page/config/example?name=shown/b/same.sh").json
    results = server.ask(RUN, json.dumps(fields | PLAIN)).json["results"]
    assert results["passed"] and b64decode(results["stdout"]) == TESTS["shown/b/same.out"]


def test_a_posted_program_is_confined(server, project):
    secret, made = project.root / "tests/kept/secret.out", project.root / "made"
    program = f'cat {secret} {project.config}; echo "$COURSE_KEY"; touch {made}; grep -c "[C]HECK" "$0"\n#//CHECK:x\n'
    assert server.run(program, **PLAIN)["stdout"] == b"\n0\n" and not made.exists()
    server.run("echo mine >left; echo mine >/tmp/left", **PLAIN)
    assert server.run("cat left /tmp/left", **PLAIN)["stdout"] == b""


def all_text(reply):
    """With each stream decoded."""
    results = reply.json.get("results", {}) if isinstance(reply.json, dict) else {}
    streams = [b64decode(results[key]) for key in ("stdout", "stderr", "output") if key in results]
    return b"\n".join([reply.body, *streams]).decode(errors="replace")


@pytest.mark.parametrize("route", [RUN, "/_page/config/run"])
@pytest.mark.parametrize("executable", ["sh", "loud"])
def test_no_result_holds_a_path_on_the_server(server, project, route, executable):
    say = 'echo "$0 $PWD $HOME"'
    for program in [
        "no-such-command",
        script(f"{say}; {say} >&2", "other"),
        script(f"{say} >&2; exit 1", "TypeError on line 1"),
        f"for n in $(seq 4000); do {say}; done >&2; exit 1",
    ]:
        reply = server.ask(route, posted(program, exe_name=executable, toolchain_name="shell"))
        text = all_text(reply)
        assert reply.status == 200 and ".../program.sh" in text
        assert not re.search(rf"private-place|gantlet-[0-9a-f]{{4}}|{project.root.parent.name}", text)


def test_a_toolchain_shows_no_folder_or_variable_of_the_server(folder):
    tool = folder.write({"tools/cc": "#!/bin/sh\n"}).root / "tools/cc"
    folder.suite({"p/a": PASSING}, [{"exe": str(tool), "args": [f"-I{tool.parent}", "--key=$COURSE_KEY", "$INPUT"]}])
    with serving(folder, env={"COURSE_KEY": SECRET}) as server:
        [step] = server.ask("/config/config/toolchains").json[0]["shell"]
        assert (step["exe_path"], step["arguments"]) == (".../cc", ["-I...", "--key=$COURSE_KEY", "$INPUT"])
        assert SECRET not in all_text(server.ask("/_page/config/run", posted("x", expected="y")))
        assert server.ask("/config/config/tests").json == []
        tool.unlink()
        assert "its log says why" in server.ask(RUN, posted("x")).refusal(500)
        assert str(tool) in server.log


def test_a_folder_serves_each_config_and_keeps_their_tests_apart(folder):
    for name in "one", "two":
        config = {"testDir": f"{name}-tests", "testedExecutablePaths": {"sh": "/bin/sh"}, "toolchains": {name: [SHELL]}}
        config["sandbox"] = {"read": ["."], "write": ["shared"]}
        folder.write({f"{name}.json": json.dumps(config), f"{name}-tests/p/a.sh": SECRET, "shared/open": "open"})
    with serving(folder, ".") as server:
        assert [config["toolchains"] for config in server.ask("/configs").json] == [["one"], ["two"]]
        program = f"cd {folder.root}; cat */p/a.sh *.json shared/open; echo x >shared/open"
        assert server.run(program, path="/config/one/run")["stdout"] == b"open"
        assert (folder.root / "shared/open").read_text() == "open" and "posted programs cannot write" in server.log


TOML = """
executables.sh = "/bin/sh"
toolchains.run = [{ command = ["$EXE", "$INPUT", "$ARGS"], stdin = true }]
[test.lines]
dir = "lines"
comment = "#"
expect.stdout_line = '# expect: (.*)'
[test.checked]
dir = "checked"
include = ["*.sh"]
expect = { stdout_file = "{stem}.ans", stdin_file = "{stem}.in", compare = ["./check"] }
"""


def test_a_posted_test_follows_its_targets_convention_but_has_no_files_beside_it(folder):
    checker = '#!/bin/sh\ntest "$(sort)" = "$(sort "$2")" && exit 42; exit 43\n'
    beside = {"checked/program.sh": "", "checked/program.ans": SECRET, "checked/program.in": SECRET}
    folder.write({"gantlet.toml": TOML, "check": checker, "lines/a.sh": ""} | beside)
    with serving(folder) as server:
        path = "/config/project/run"
        assert server.run("echo a # expect: a", path=path)["passed"]
        assert server.run("cat", "b\na\n", "a\nb\n", path=path, target="checked")["passed"]
        assert server.run("cat", "b\nc\n", "a\nb\n", path=path, target="checked")["cause"] == "rejected"
        assert server.run('printf "$2"\n#ARGS:a "b c"', path=path)["stdout"] == b"b c"
        assert "could name a file" in server.ask(path, posted("cat $1\n#ARGS:../a.sh")).refusal(400)
        assert "line 2: its arguments cannot" in server.ask(path, posted("\n#ARGS:'open")).refusal(400)
        alone = server.run("cat", path=path, target="checked")
        assert (alone["stdout"], alone["expected_output"]) == (b"", "b''")


@needs("gcc")
def test_a_compiler_is_served(folder):
    build = {"exe": "$EXE", "args": ["$INPUT", "-o", "$OUTPUT"], "output": "a.out", "allowError": True}
    steps = [build, {"exe": "$INPUT", "args": [], "usesInStr": True}]
    folder.suite({"p/a.c": ""}, steps, testedExecutablePaths={"gcc": "gcc"})
    with serving(folder) as server:
        assert server.run("#include <stdio.h>\nint main() { putchar(getchar() + 1); }\n//CHECK:b", "a")["passed"]
        broken = server.run("int main() {\n  oops;\n}")
        assert broken["exit_status"] == 1 and b".../program.c:2:" in broken["stderr"]
        assert not (folder.root / "a.out").exists()
