"""`resume` notices what a job's programs read, with nothing declared."""

import json
import os
import subprocess
import sys
import zipfile

import pytest
from machines import Machine, need_sandbox
from projects import PASSING, needs, script

import gantlet


@pytest.fixture(params=["off", "require"])
def resume(request, folder):
    """Runs the project's one test, and gives its marker, or says that it was reused."""
    if request.param != "off":
        need_sandbox()

    def run():
        [result] = gantlet.run(folder.config, resume=True, sandbox=request.param).results
        return "reused" if result.reused else result.marker

    return run


def project(folder, code, files=(), **keys):
    """One test, which must print `ok`. `$LIB` is a folder that nothing declares as an input."""
    (folder.root / "lib").mkdir()
    test = script(f"LIB={folder.root}/lib; {code}", "ok")
    return folder.write(dict(files)).suite({"p/a": test}, sandbox={"read": ["lib"]}, **keys)


def gcc(folder, *words):
    subprocess.run(["gcc", *words], cwd=folder.root / "lib", check=True)


@pytest.mark.parametrize(
    ("code", "before", "after"),
    [
        ("cat $LIB/a", {"lib/a": "ok"}, {"lib/a": "no"}),
        ("cd $LIB; cat ./b/../a", {"lib/a": "ok", "lib/b/c": ""}, {"lib/a": "no"}),
        ("cd $LIB; cat /proc/self/cwd/a", {"lib/a": "ok"}, {"lib/a": "no"}),
        (". $LIB/a", {"lib/a": "printf ok"}, {"lib/a": "printf no"}),
        ("ln -s $LIB/a link; cat link", {"lib/a": "ok"}, {"lib/a": "no"}),
        ("[ -e $LIB/a ] || printf ok", {}, {"lib/a": ""}),
        ("cat $LIB/*", {"lib/a": "ok"}, {"lib/b": "!"}),
        ("PATH=$LIB:$PATH; env printf ok", {}, {"lib/printf": "#!/bin/sh\n"}),
        ("$LIB/a", {"lib/a": "#!/bin/sh\nprintf ok"}, {"lib/a": "#!/bin/sh\nprintf no"}),
        ("(sleep 0.01; cat $LIB/a) & wait", {"lib/a": "ok"}, {"lib/a": "no"}),
    ],
)
def test_a_file_that_a_step_looked_at_counts(folder, resume, code, before, after):
    project(folder, code, before)
    assert [resume(), resume()] == ["PASS", "reused"]
    folder.write(before | {"unread": ""})
    assert resume() == "reused"
    folder.write(after)
    assert [resume(), resume()] == ["FAIL", "reused"]


def test_a_module_counts_though_python_has_cached_it(folder, resume, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    files = {"lib/main.py": "import part\nprint(part.WORD, end='')\n", "lib/part.py": "WORD = 'ok'\n"}
    step = {"executablePath": sys.executable, "arguments": ["-S", str(folder.root / "lib/main.py")]}
    project(folder, "", files, steps=[step])
    assert [resume(), resume()] == ["PASS", "reused"]
    folder.write({"lib/part.py": "WORD = 'broken'\n"})
    assert resume() == "FAIL"


@needs("gcc")
def test_a_header_counts(folder, resume):
    source = '#include "word.h"\nint printf(const char *, ...);\nint main() { printf(WORD); }\n'
    project(folder, "gcc $LIB/a.c && ./a.out", {"lib/a.c": source, "lib/word.h": '#define WORD "ok"'})
    assert [resume(), resume()] == ["PASS", "reused"]
    folder.write({"lib/word.h": '#define WORD "no"'})
    assert resume() == "FAIL"


@needs("gcc")
def test_a_shared_library_counts(folder, resume):
    library = 'int printf(const char *, ...);\nvoid say() { printf("%s"); }\n'
    project(folder, "$LIB/main", {"lib/main.c": "void say();\nint main() { say(); }\n", "lib/say.c": library % "ok"})
    gcc(folder, "-shared", "-fPIC", "say.c", "-o", "libsay.so")
    gcc(folder, "main.c", "-L.", "-lsay", "-Wl,-rpath,$ORIGIN", "-o", "main")
    assert [resume(), resume()] == ["PASS", "reused"]
    gcc(folder.write({"lib/say.c": library % "no"}), "-shared", "-fPIC", "say.c", "-o", "libsay.so")
    assert resume() == "FAIL"


@needs("gcc")
def test_what_a_static_program_reads_counts(folder, resume):
    source = '#include <stdio.h>\nint main(int n, char **w) { printf("o%c", fgetc(fopen(w[1], "r"))); }\n'
    gcc(project(folder, "$LIB/main $LIB/a", {"lib/main.c": source, "lib/a": "k"}), "-static", "main.c", "-o", "main")
    assert [resume(), resume()] == ["PASS", "reused"]
    folder.write({"lib/a": "x"})
    assert resume() == "FAIL"


def test_a_scripts_interpreter_counts(folder, resume):
    files = {"lib/a": f"#!{folder.root}/lib/shell\n", "lib/shell": "#!/bin/sh\nprintf ok"}
    project(folder, "$LIB/a", files)
    assert [resume(), resume()] == ["PASS", "reused"]
    folder.write({"lib/shell": "#!/bin/sh\nprintf no"})
    assert resume() == "FAIL"


def test_a_link_that_is_turned_and_a_program_that_loses_its_mode_count(folder, resume):
    project(folder, "$LIB/now", {"lib/one": "#!/bin/sh\nprintf ok", "lib/two": "#!/bin/sh\nprintf ok; :"})
    link = folder.root / "lib/now"
    link.symlink_to("one")
    assert [resume(), resume()] == ["PASS", "reused"]
    link.unlink()
    link.symlink_to("two")
    assert [resume(), resume()] == ["PASS", "reused"]
    (folder.root / "lib/two").chmod(0o644)
    assert resume() == "E-FAIL"


@pytest.mark.parametrize(
    "code", ["cd $LIB/now/sub; cat a", "grep -rh . $LIB/now/sub | tr -d '\\n'", "ln -s $LIB/now l; cat l/sub/a"]
)
def test_a_link_on_the_way_to_a_folder_counts(folder, resume, code):
    link = project(folder, code, {"lib/one/sub/a": "ok", "lib/two/sub/a": "no"}).root / "lib/now"
    link.symlink_to("one")
    assert [resume(), resume()] == ["PASS", "reused"]
    link.unlink()
    link.symlink_to("two")
    assert resume() == "FAIL"


@pytest.mark.parametrize("keys", ['binary = "/bin/sh"\ncwd = "now"\ncases.a.args = ["a"]', 'binary = "now/run"'])
def test_a_link_on_the_way_to_a_targets_folder_or_program_counts(folder, keys):
    run = '#!/bin/sh\n. "$(dirname "$(readlink /proc/$$/fd/10)")/a"'
    folder.write(
        {"gantlet.toml": f"[test.it]\n{keys}", "one/a": "true", "two/a": "false", "one/run": run, "two/run": run}
    )
    (folder.root / "now").symlink_to("one")
    assert [gantlet.run(folder.root, resume=True).stats.reused for _ in range(2)] == [0, 1]
    (folder.root / "now").unlink()
    (folder.root / "now").symlink_to("two")
    assert gantlet.run(folder.root, resume=True).stats.failed == 1


@pytest.mark.parametrize(
    ("code", "edit"),
    [
        ("[ -f $LIB/a ] || printf ok >$LIB/a; cat $LIB/a", "lib/a"),
        ("mkdir -p $LIB/more; printf ok; cat $LIB/more/* || true", "lib/more/a"),
        ("mv $LIB/data $LIB/away; cat $LIB/away/a; mv $LIB/away $LIB/data", "lib/data/a"),
    ],
)
def test_what_a_job_left_behind_or_moved_counts(folder, code, edit):
    assert project(folder, code, {"lib/data/a": "ok"}).run(resume=True).ok
    assert folder.write({edit: "no"}).run(resume=True).stats.failed == 1


def test_a_variable_that_only_a_command_names_counts(folder, monkeypatch):
    folder.suite({"p/a": PASSING}, [{"exe": "$EXE", "args": ["-c", "printf $${GREETING_OF_TEST:-ok}"]}])
    assert [folder.run(resume=True).stats.reused for _ in range(2)] == [0, 1]
    monkeypatch.setenv("GREETING_OF_TEST", "no")
    assert folder.run(resume=True).stats.failed == 1


def test_a_variable_counts_if_something_that_the_job_read_names_it(folder, monkeypatch):
    project(folder, ". $LIB/a", {"lib/a": 'printf "${GREETING_OF_TEST:-ok}"'})
    assert folder.run(resume=True).ok
    monkeypatch.setenv("NOBODY_ASKS_FOR_THIS", "1")
    assert folder.run(resume=True).stats.reused == 1
    monkeypatch.setenv("GREETING_OF_TEST", "no")
    assert folder.run(resume=True).stats.failed == 1


def test_every_variable_counts_for_a_job_that_read_a_zip_file(folder, monkeypatch):
    project(folder, "cat $LIB/a.jar >/dev/null; printf ok")
    with zipfile.ZipFile(folder.root / "lib/a.jar", "w") as jar:
        jar.writestr("Main.class", "")
    assert [folder.run(resume=True).stats.reused for _ in range(2)] == [0, 1]
    monkeypatch.setenv("NOBODY_ASKS_FOR_THIS", "1")
    assert folder.run(resume=True).stats.reused == 0


@pytest.mark.parametrize(
    "code", ["cat $LIB/a; printf ok >$LIB/a", ": >>$LIB/a; cat $LIB/a", "printf ok >>$LIB/b; cat $LIB/b"]
)
def test_a_job_that_changes_what_it_read_is_never_reused(folder, code):
    project(folder, code, {"lib/a": "ok"})
    assert [folder.run(resume=True).stats.reused for _ in range(2)] == [0, 0]


def test_what_a_job_makes_for_itself_does_not_count(folder):
    project(folder, "printf ok >$LIB/$$; cat $LIB/$$; rm $LIB/$$")
    assert [folder.run(resume=True).stats.reused for _ in range(2)] == [0, 1]


def test_a_file_that_changes_after_the_job_has_read_it_leaves_no_result(folder):
    gate = folder.root.parent / "gate"
    os.mkfifo(gate)
    project(folder, f"cat $LIB/a; cat {gate}", {"lib/a": "ok"})
    with folder.start("config.json", "--resume") as process:
        with gate.open("w"):
            folder.write({"lib/a": "no"})
        assert process.wait() == 0
    with folder.start("config.json", "--resume") as process:
        os.close(os.open(gate, os.O_WRONLY))
        assert process.wait() == 1


@pytest.mark.parametrize(("known", "marker"), [("", "PASS"), ("#//XFAIL:\n", "FAIL")])
def test_signals_that_cut_calls_short_change_no_verdict(folder, known, marker):
    code = "import ctypes, signal\nsignal.signal(signal.SIGALRM, lambda *_: None)\nc = ctypes.CDLL(None)\n"
    code += "signal.setitimer(signal.ITIMER_REAL, 5e-5, 5e-5)\nfailed = sum(c.access(b'/', 0) for _ in range(9000))\n"
    code += "signal.setitimer(signal.ITIMER_REAL, 0)\nprint(failed, end='')"
    step = {"executablePath": sys.executable, "arguments": ["-S", "$INPUT"]}
    assert folder.result(known + script(code, "0"), [step], resume=True).marker == marker


def test_a_failure_after_very_many_calls_is_tried_again_untraced(folder):
    calls = "n=0; while [ $n -lt 11000 ]; do [ -e / ]; n=$((n + 1)); done"
    count = "grep Seccomp_filters /proc/self/status"
    untraced = subprocess.run(count, shell=True, capture_output=True, text=True).stdout
    assert folder.result(script(count, *untraced.split("\n")), resume=True).marker == "FAIL"
    assert folder.result(script(f"{calls}; {count}", *untraced.split("\n")), resume=True).marker == "PASS"


def test_a_run_within_a_traced_run_works(folder):
    inner = folder.root / "lib/inner"
    project(folder, f"gantlet {inner}/config.json --out out >/dev/null && printf ok")
    type(folder)(inner).suite({"p/a": PASSING})
    assert folder.run(resume=True).ok


def test_where_the_system_does_not_tell_any_change_to_the_project_counts(sandboxed):
    def reused():
        done = sandboxed.on(Machine("seccomp"), "config.json", "--out", "out", "--resume", "--reporter=json")
        return json.loads(done.stdout)["stats"]["reused"]

    project(sandboxed, "cat $LIB/a", {"lib/a": "ok"})
    assert [reused(), reused()] == [0, 1]
    sandboxed.write({"lib/a": "no"})
    assert [reused(), reused()] == [0, 1]
