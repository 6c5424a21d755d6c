import csv
import json
import pickle
import shutil
import subprocess

import pytest
from projects import AMPLE, ROOT, SHELL, Folder, needs, tree_markers

import gantlet

pytestmark = needs("valgrind", "gcc")

# It does what the first line of its test says.
PROGRAM = r"""
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#define IF(word) if (strstr(orders, word))
void *volatile kept;
void lose(int bytes) { kept = malloc(bytes); kept = 0; }
int main(int count, char **words) {
    char orders[99] = "";
    FILE *test = fopen(words[1], "r");
    fgets(orders, sizeof orders, test);
    fclose(test);
    IF("leak") lose(24);
    IF("keep") kept = malloc(9);
    IF("overrun") { volatile int *one = malloc(4); one[1] = 1; free((void *)one); }
    IF("many") { FIVE(FIVE(lose(1))); }
    IF("fork") { if (!fork()) { lose(7); _exit(0); } wait(0); }
    IF("orphan") { int ready[2]; pipe(ready);
        if (!fork()) { write(ready[1], "", 1); pause(); } read(*ready, orders, 1); }
    IF("erase") system("exec /bin/rm -r .valgrind-*");
    IF("nap") sleep(1);
    IF("hang") pause();
    IF("crash") *(volatile int *)0 = 1;
    IF("error") { fputs("SizeError: too big\n", stderr); return 3; }
    IF("111") return 111;
    printf("ok");
}
"""
LEAKS_AT = PROGRAM[: PROGRAM.index("void lose")].count("\n") + 1
OK, ERROR = "\n//CHECK:ok", "\n//CHECK:SizeError"
CASES = {
    "clean": OK,
    "keep": OK,
    "leak": OK,
    "overrun": OK,
    "many": OK,
    "fork": OK,
    "orphan": OK,
    "crash": OK,
    "111": OK,
    "leak-wrong": "\n//CHECK:no",
    "error": ERROR,
    "error-leak": ERROR,
}


def cases(*names):
    return {f"p/{name}": name + CASES.get(name, OK) for name in names}


def step(program, *arguments, **keys):
    return SHELL | {"executablePath": program, "arguments": list(arguments)} | keys


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("program") / "faulty"
    path.with_suffix(".c").write_text(PROGRAM)
    subprocess.run(["gcc", "-g", "-w", "-DFIVE(x)=x;x;x;x;x", path.with_suffix(".c"), "-o", path], check=True)
    return str(path)


@pytest.fixture
def project(folder, program):
    def make(*names, steps=(SHELL,), **keys):
        return folder.suite(cases(*names), steps, **{"testedExecutablePaths": {"mine": program}} | keys)

    return make


@pytest.fixture(scope="module")
def checked(tmp_path_factory, program):
    """One run of every case, with its files in `out`."""
    folder = Folder(tmp_path_factory.mktemp("checked")).suite(cases(*CASES), testedExecutablePaths={"mine": program})
    folder.memcheck = gantlet.memcheck(folder.config, out=folder.root / "out")
    folder.results = {result.name: result for result in folder.memcheck.run.results}
    return folder


def results(folder, **options):
    return gantlet.memcheck(folder.config, **options).run.results


@pytest.mark.slow
def test_only_a_right_answer_with_no_finding_passes(checked):
    assert {name: result.marker for name, result in checked.results.items()} == {
        **dict.fromkeys(["clean", "keep"], "PASS"),
        **dict.fromkeys(["leak", "overrun", "many", "fork", "error-leak"], "LEAK"),
        "error": "E-PASS",
        "leak-wrong": "FAIL",
        "crash": "E-FAIL",
        "111": "E-FAIL",
        "orphan": "ERROR",
    }
    assert not checked.memcheck.ok


@pytest.mark.slow
def test_a_finding_has_its_kind_bytes_and_stack(checked):
    [leak], [overrun] = checked.results["leak"].findings, checked.results["overrun"].findings
    assert (leak.kind, leak.bytes, leak.step) == ("Leak_DefinitelyLost", 24, "run")
    assert (leak.function, leak.file, leak.line) == ("lose", "faulty.c", LEAKS_AT)
    assert [frame.split()[0] for frame in leak.stack] == ["malloc", "lose", "main"]
    assert (overrun.kind, overrun.bytes) == ("InvalidWrite", 4)
    assert "0 bytes after a block of size 4" in str(overrun)
    assert pickle.loads(pickle.dumps(leak)) == leak


@pytest.mark.slow
def test_wrong_grade_10_an_error_test_that_leaks_keeps_its_status_and_stderr(checked):
    for name in "error", "error-leak":
        [last] = checked.results[name].steps
        assert (last.exit_status, last.stderr) == (3, b"SizeError: too big\n")
    assert [finding.bytes for finding in checked.results["error-leak"].findings] == [24]


@pytest.mark.parametrize("command", ["gantlet", "dragon-runner"])
def test_wrong_grade_10_without_valgrind_there_is_no_run(project, command):
    said = project("clean").refused("memcheck", "config.json", program=command, env={"PATH": "/nowhere"})
    assert "memcheck needs valgrind" in said and "apt install" in said


def test_a_failure_keeps_its_reason_and_gains_the_finding(checked):
    wrong, crash = checked.results["leak-wrong"], checked.results["crash"]
    assert wrong.cause == "mismatch" and wrong.diff and "also, in step `run`, valgrind found: 24 bytes" in wrong.reason
    assert (crash.steps[0].signal, crash.findings[0].kind) == ("SIGSEGV", "InvalidWrite")


def test_a_childs_leak_counts_and_a_child_that_never_ends_is_no_pass(checked):
    assert [finding.bytes for finding in checked.results["fork"].findings] == [7]
    assert checked.results["orphan"].cause == "valgrind"
    assert "report of `faulty` in step `run` breaks off" in checked.results["orphan"].reason


def test_findings_past_the_limit_are_counted(checked):
    assert len(checked.results["many"].findings) == 20
    assert checked.results["many"].reason.endswith("and 24 more findings")


@pytest.mark.parametrize("reporter", ["detailed", "compact", "classic", "json", "junit", "tap", "github", "html"])
def test_every_reporter_shows_the_stack_from_the_run_file(checked, reporter):
    done = checked.cli("report", "out/run.jsonl", "--reporter", reporter, "-v")
    assert done.returncode == 1 and "24 bytes in 1 blocks are definitely lost" in done.stdout
    assert ('"function":"lose"' if reporter == "json" else f"by lose (faulty.c:{LEAKS_AT})") in done.stdout


def test_the_summary_says_what_was_watched_and_how_to_rerun(checked):
    said = checked.cli("report", "out/run.jsonl").stdout
    assert "valgrind watched 12 tests (faulty): findings in 7, with 104 bytes leaked." in said
    assert "rerun: gantlet memcheck config.json p/leak\n" in said


def test_the_table_the_frame_the_plot_and_the_display_agree(checked):
    saved = gantlet.Memcheck(gantlet.open_run(checked.root / "out/run.jsonl"))
    frame = saved.to_pandas()
    with open(checked.root / "out/findings.csv", newline="") as table:
        rows = list(csv.DictReader(table))
    assert [(row["id"], int(row["bytes"])) for row in rows] == list(zip(frame["id"], frame["bytes"], strict=True))
    assert frame[frame["id"] == "p/leak"]["line"].tolist() == [LEAKS_AT]
    from matplotlib.figure import Figure

    ax = saved.plot(ax=Figure().subplots())
    assert (ax.get_yticklabels()[0].get_text(), ax.patches[0].get_width()) == (f"lose (faulty.c:{LEAKS_AT})", 5)
    assert "valgrind watched 12 tests" in saved._repr_html_() and "Invalid write" in saved._repr_html_()
    assert "Invalid write" in (checked.root / "out/report.html").read_text()


def test_findings_survive_a_resume(checked):
    options = {"select": "p/leak", "out": checked.root / "again", "resume": True}
    [first], [again] = results(checked, **options), results(checked, **options)
    assert again.reused and again.findings == first.findings == checked.results["leak"].findings


def test_an_old_config_needs_no_valgrind_on_path_and_gets_the_old_summary(project):
    options = ["--leak-check=full", "--show-leak-kinds=all", "--error-exitcode=111", "--log-file=/dev/null"]
    folder = project("keep", "error-leak", steps=[step(shutil.which("valgrind"), *options, "$EXE", "$INPUT")])
    done = folder.cli("memcheck", "config.json", "--reporter=json=r", program="dragon-runner", env={"PATH": "/nowhere"})
    assert done.returncode == 1 and tree_markers(done.stdout) == {"keep": "PASS", "error-leak": "LEAK"}
    assert done.stdout.endswith(" Executable Passed:  1 / 2\n Leak Summary: (1 tests)\n     [LEAK] error-leak\n")
    assert json.loads((folder.root / "r").read_text())["results"][0]["steps"][0]["exit_status"] == 3


def test_an_earlier_step_that_calls_valgrind_is_read_too(project):
    first = step("env", "A=1", "valgrind", "--error-exitcode=111", "$EXE", "$INPUT", stepName="compile")
    [result] = results(project("leak", steps=[first, step("cat", "$INPUT")]))
    assert (result.marker, result.findings[0].step, result.actual) == ("LEAK", "compile", b"ok")


def test_a_script_answers_for_its_program_and_not_for_the_systems_tools(project, program):
    folder = project("clean", "leak", testedExecutablePaths={"mine": "wrapper"}, sandbox={"read": str(program)})
    folder.write({"wrapper": f'#!/bin/sh\n/usr/bin/sort /dev/null\nexec {program} "$1"\n'})
    assert [[finding.bytes for finding in result.findings] for result in results(folder)] == [[], [24]]


@needs("lli")
def test_what_lli_runs_is_checked(folder):
    code = "declare i8* @malloc(i64)\ndefine i32 @main() {\n  %lost = call i8* @malloc(i64 4321)\n  ret i32 0\n}\n"
    [result] = results(folder.suite({"p/leak.ll": code}, [step("lli", "$INPUT")]))
    assert result.marker == "LEAK" and 4321 in [finding.bytes for finding in result.findings]


def test_a_test_that_ends_before_the_last_step_is_not_called_checked(project):
    done = project("error", steps=[SHELL, step("cat", "$INPUT")]).cli("memcheck", "config.json")
    assert done.returncode == 0 and "watched 0 tests: no findings. It did not see 1 more" in done.stdout


def test_only_the_step_under_valgrind_has_a_longer_limit(project):
    [nap] = results(project("nap", timeout=0.5), slowdown=2 * AMPLE)
    [hang] = results(project("hang"), select="p/hang", timeout=0.1, slowdown=2)
    [early] = results(project("hang", steps=[SHELL, SHELL]), select="p/hang", timeout=0.1)
    assert [result.marker for result in (nap, hang, early)] == ["PASS", "TIMEOUT", "TIMEOUT"]
    assert "limit of 0.2 s" in hang.reason and "limit of 0.1 s" in early.reason


def test_valgrind_takes_options_from_the_caller_and_from_nobody_else(project, monkeypatch, scratch):
    folder = project("keep", "leak").write(
        {"known": "{\nknown\nMemcheck:Leak\nmatch-leak-kinds: definite\nfun:malloc\n}\n"}
    )
    (scratch / "100%p").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch / "100%p"))
    monkeypatch.setenv("VALGRIND_OPTS", "--no-such-option")
    options = ["--valgrind=--suppressions=known", "--valgrind=--errors-for-leak-kinds=definite,reachable"]
    done = folder.cli("memcheck", "config.json", *options)
    assert tree_markers(done.stdout) == {"keep": "LEAK", "leak": "PASS"}
    assert f"p/keep --valgrind=--suppressions={folder.root}/known {options[1]}\n" in done.stdout


@pytest.mark.parametrize(
    ("option", "said"),
    [
        ("--valgrind=--xml=no", "is one that memcheck sets"),
        ("--valgrind=track-origins", "is not an option"),
        ("--valgrind=--suppressions=gone", "names no file"),
        ("--slowdown=0", "from 1 to 1000"),
        ("--slowdown=nan", "from 1 to 1000"),
    ],
)
def test_a_bad_option_is_refused(project, option, said):
    assert said in project("clean").refused("memcheck", "config.json", option)


@pytest.mark.parametrize(
    ("option", "said"),
    [("--no-such-option", "no report of step `run`: Unknown option"), (f"--suppressions={__file__}", "FATAL: in supp")],
)
def test_a_valgrind_that_does_not_start_is_an_error(project, option, said):
    [result] = results(project("clean"), valgrind=option)
    assert (result.marker, result.cause) == ("ERROR", "valgrind") and said in result.reason


@pytest.mark.parametrize("stand_in", ["#!/bin/sh\nprintf ok\n", "#!/no/such/shell\n"])
def test_a_broken_valgrind_passes_nobody_and_blames_nobody(project, monkeypatch, stand_in):
    folder = project("clean").write({"bin/valgrind": stand_in})
    monkeypatch.setenv("PATH", str(folder.root / "bin"))
    assert [result.marker for result in results(folder)] == ["ERROR"]


def test_a_program_that_erases_its_report_does_not_pass(project):
    assert [result.marker for result in results(project("erase"))] == ["ERROR"]


def test_a_program_that_cannot_start_fails_as_in_any_run(folder):
    folder.suite({"p/one": r"printf '\377\0\377\0'"}, [SHELL, step("$INPUT")])
    assert [(result.marker, result.cause) for result in results(folder)] == [("FAIL", "not-started")]


def test_declared_cases_and_event_workers_are_watched(folder, program):
    config = f"""
        [test.cli]
        binary = "{program}"
        cases.leaky = {{ args = ["leak"] }}
        [test.events.worker]
        files = ["leak"]
        command = ["{program}", "$INPUT"]
    """
    run = gantlet.memcheck(folder.write({"gantlet.toml": config, "leak": "leak"}).root).run
    assert [result.marker for result in run.results] == ["LEAK"]
    assert f"by lose (faulty.c:{LEAKS_AT})" in run.fatals[0].error


def test_a_run_of_another_mode_has_no_findings_to_give():
    with pytest.raises(gantlet.ConfigError, match="valgrind did not watch"):
        gantlet.Memcheck(gantlet.open_run(ROOT / "tests/samples/run-format-1.jsonl"))


LEAKY = "#include <stdlib.h>\nint main(int n, char **v) { void *volatile p = malloc(24); if (n < 2) free(p); p = 0; }"
TWO_WAYS = 'test.t = { binary = "./main", cases = { clean = {}, leaky = { args = ["x"] } } }\n'


def built(folder, *command, source=LEAKY, config=TWO_WAYS):
    folder.write({"main.c": source, "gantlet.toml": f"timeout = {AMPLE}\n{config}"})
    folder.config = folder.root / "gantlet.toml"
    subprocess.run([*command, "main.c", "-o", "main"], cwd=folder.root, check=True)
    return folder


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("-static", "statically linked"),
        ("-static-pie -s", "statically linked"),
        ("-fsanitize=address", "sanitizer"),
    ],
)
def test_a_heap_that_valgrind_cannot_watch_is_an_error(folder, flags, said):
    for result in results(built(folder, "gcc", *flags.split())):
        assert (result.marker, result.cause, result.findings) == ("ERROR", "valgrind", [])
        assert "`main`" in result.reason and said in result.reason


@pytest.mark.parametrize(
    "script", ["./main", "cd a/b && ../../a/b/deep", 'cp main "$TMPDIR/x"; "$TMPDIR/x"; rm "$TMPDIR/x"']
)
def test_a_static_program_is_noticed_behind_a_script(folder, script):
    built(folder, "gcc", "-static", config='test.t.binary = "./wrapper"').write({"wrapper": f"#!/bin/sh\n{script}"})
    folder.write({"a/b/deep": ""})
    shutil.copy(folder.root / "main", folder.root / "a/b/deep")
    [result] = results(folder)
    assert result.marker == "ERROR" and "statically linked" in result.reason


def test_a_program_that_a_script_removes_is_judged_if_valgrind_saw_its_heap(folder):
    built(folder, "gcc", config=TWO_WAYS.replace("main", "wrapper"))
    folder.write({"wrapper": '#!/bin/sh\ncp main "$TMPDIR/x"; "$TMPDIR/x" "$@"; rm "$TMPDIR/x"'})
    assert [result.marker for result in results(folder)] == ["PASS", "LEAK"]


def test_only_memcheck_takes_a_leak_off_its_record_of_failures(project):
    folder = project("clean", "leak")
    assert not gantlet.memcheck(folder.config).ok
    assert folder.markers(failed=True) == {"p/leak": "PASS"}
    assert "failed last time" in folder.refused("config.json", "--failed", status=5)
    assert [result.id for result in results(folder.write({"tests/p/leak": "clean" + OK}), failed=True)] == ["p/leak"]
    assert "failed last time" in folder.refused("memcheck", "config.json", "--failed", status=5)


def test_an_allocator_that_valgrind_can_replace_gets_its_true_verdict(folder):
    own = "\nchar heap[1 << 20], *end = heap; void *malloc(size_t n) { return (end += n) - n; } void free(void *p) {}"
    assert [result.marker for result in results(built(folder, "gcc", source=LEAKY + own))] == ["PASS", "LEAK"]


def test_a_static_program_with_no_allocator_is_judged(folder):
    source = "void _start(void) { *(volatile int *)0 = 1; }"
    [result] = results(built(folder, "gcc", "-static", "-nostdlib", source=source, config='test.t.binary = "./main"'))
    assert (result.cause, result.findings[0].kind) == ("signal", "InvalidWrite")


@pytest.mark.extra_tools
@needs("musl-gcc")
def test_musl_is_refused_with_a_mend_that_works(folder):
    assert all("statically" in result.reason for result in results(built(folder, "musl-gcc", "-static")))
    clean, leaky = results(built(folder, "musl-gcc"))
    assert (clean.marker, leaky.marker) == ("ERROR", "ERROR")
    option = clean.help.split("`")[1].removeprefix("--valgrind=")
    assert [result.marker for result in results(folder, valgrind=option)] == ["PASS", "LEAK"]
