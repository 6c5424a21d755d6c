"""Test programs: declared cases, harnesses, runners and builds."""

import signal

import pytest
from projects import AMPLE, hanging, is_running, needs, pids_in
from targets import DECOY, HARNESS, causes, declare, harness, printing, selected

LOG = 'printf "%s|" "$@" "$WORD" >>log; echo >>log\n'


def log(folder):
    return sorted((folder.root / "log").read_text().splitlines())


def test_a_bare_binary_is_one_test(folder):
    declare(folder, 'test.yes.binary = "true"\ntest.no.binary = "false"\ntest.gone.binary = "bin/gone"')
    assert causes(folder.run()) == {"p:yes": None, "p:no": "exit-status", "p:gone": "not-started"}


def test_a_case_adds_to_its_target(folder, monkeypatch):
    monkeypatch.setenv("OUTER", "outer")
    config = """[test.t]
        binary = "bin/show"
        env = { A = "target", B = "$OUTER/b" }
        labels = ["all"]
        cases.plain = {}
        cases."a b/c" = { args = ["$OUTER", "", "*"], env.A = "own", cwd = "bin", labels = ["own"] }"""
    declare(folder, config, {"bin/show": '#!/bin/sh\nprintf "%s|" "$A" "$B" "$(pwd)" "$@"'})
    plain, own = folder.run().results
    assert plain.steps[0].stdout.decode() == f"target|outer/b|{folder.root}|"
    assert own.steps[0].stdout.decode() == f"own|outer/b|{folder.root}/bin|$OUTER||*|"
    assert (own.id, own.labels, own.line, own.path) == ("p:t/a b/c", ["all", "own"], 8, str(folder.config))


def test_should_fail_takes_only_a_failing_exit(folder):
    config = """
        test.gone = { binary = "./gone", cases.a.should_fail = true }
        test.behind = { binary = "./gone", runner = ["sh"], cases.a.should_fail = true }
        [test.t]
        binary = "sh"
        cases.fails = { args = ["-c", "exit 2"], should_fail = true }
        cases.passes = { args = ["-c", ""], should_fail = true }
        cases.crashes = { args = ["-c", "kill -ABRT $$"], should_fail = true }
        cases.hangs = { args = ["-c", "sleep 600"], should_fail = true, timeout = 0.1 }"""
    assert causes(declare(folder, config).run()) == {
        "p:gone/a": "not-started",
        "p:behind": "not-started",
        "p:t/fails": None,
        "p:t/passes": "exit-status",
        "p:t/crashes": "signal",
        "p:t/hangs": "timeout",
    }


def test_no_listing_or_case_inherits_stdin(folder):
    reading = '[ -z "$(cat)" ] || exit 1\n'
    declare(folder, HARNESS, {"unit": harness(reading + "echo a", reading)})
    assert folder.cli(typed="typed\n").returncode == 0


def test_each_listed_name_is_one_last_argument_and_runs_once(folder):
    listing = printing("# a comment", "", "  two words \r", "a/b", "$HOME; 'x' *", "a/b", "bad #1")
    declare(
        folder,
        f'{HARNESS}env.WORD = "w"\nlabels = ["l"]',
        {"unit": harness(LOG + listing, LOG + '[ "$2" != "bad #1" ]')},
    )
    run = folder.run(jobs=1)
    names = ["two words", "a/b", "$HOME; 'x' *", "bad #1"]
    assert [(result.id, result.labels) for result in run.results] == [(f"p:unit/{name}", ["l"]) for name in names]
    assert [result.name for result in run.failures] == ["bad #1"]
    assert log(folder) == sorted(["--list|w|", *(f"--run|{name}|w|" for name in names)])


@pytest.mark.parametrize("runner", ['["./via", "-x"]', '{ command = "./via", args = ["-x"] }'])
def test_the_runner_starts_the_listing_and_each_case(folder, runner):
    config = f'runner = {runner}\ntest.direct = {{ binary = "true", runner = [] }}\n{HARNESS}'
    files = {"via": f'#!/bin/sh\n{LOG}shift; exec sh "$@"', "unit": "\n" + harness("echo a")}
    assert declare(folder, config, files).markers() == {"p:direct": "PASS", "p:unit/a": "PASS"}
    assert log(folder) == [
        f"-x|{folder.root}/unit|--list||",
        *(f"-x|{folder.root}/unit|--run|{name}||" for name in ("a", DECOY)),
    ]


@pytest.mark.parametrize(
    ("listing", "keys", "words"),
    [
        ("echo a; exit 3", "", "exited with status 3"),
        ("echo a; kill -SEGV $$", 'list_exit = "any"', "SIGSEGV"),
        ("echo a; sleep 600", "timeout = 0.2", "limit of 0.2 s"),
        ("echo '# none'", "", "names none"),
        ("echo a", "name_pattern = '(b)'", "no line of the listing matches"),
        (r"printf 'a\377'", "", "not UTF-8"),
    ],
)
def test_a_bad_listing_is_one_failure_with_its_stderr(folder, listing, keys, words):
    [result] = declare(folder, HARNESS + keys, {"unit": harness(f"echo why >&2; {listing}")}).run().results
    assert (result.id, result.status, result.cause) == ("p:unit", "fail", "listing")
    assert words in result.reason and result.steps[0].stderr == b"why\n"


def test_the_optional_keys_fit_a_foreign_protocol(folder):
    config = r"""[test.unit]
        binary = "./unit"
        [test.unit.harness]
        list = ["--list"]
        list_exit = [3]
        name_pattern = '^(?<prefix>\w+\.)$|^  (.+)'
        run = ["--only=$NAME", "-q"]
        escape = ","
        ran_pattern = '^1 ran$'
        skip_pattern = 'skipped'"""
    case = r'case "$*" in "--only=S.a\,b -q") echo 1 ran >&2;; *later*) echo skipped;; *) echo 0 ran;; esac'
    declare(
        folder, config, {"unit": harness(printing("A banner", "S.", "  a,b", "  later", "T.", "  c") + "exit 3", case)}
    )
    assert causes(folder.run()) == {"p:unit/S.a,b": None, "p:unit/S.later": "skipped", "p:unit/T.c": "not-run"}


def lenient(case):
    """A program that has no exit status of its own for a name that it lacks."""
    return {"unit": f'#!/bin/sh\n[ "$1" = --list ] && exec printf "adds\\nsums 2\\n"\n{case}\n'}


@pytest.mark.parametrize(
    "case",
    [
        "true",
        "echo 'usage: unit --list | --case NAME' >&2",
        'echo "running $2"; echo ok',
        'echo "pid $$ took 0.$$ s in $(mktemp -u) at $(date +%T)"',
        "printf 'adds ok\\nsums 2 ok\\n' | shuf",
        "seq -f 'line %g of much' 50000",
    ],
)
def test_a_program_that_ignores_the_name_passes_no_case(folder, case):
    run = declare(folder, HARNESS, lenient(case)).run()
    assert [(result.marker, result.cause) for result in run.results] == [("FAIL", "not-run")] * 2
    assert "exit non-zero for an unknown name" in run.results[0].help
    assert causes(folder.run("unit/adds")) == {"p:unit/adds": "not-run"}


def test_a_ran_pattern_that_any_name_meets_proves_nothing(folder):
    run = declare(folder, HARNESS + "ran_pattern = 'passed'", lenient("echo 2 passed")).run()
    assert [result.cause for result in run.results] == ["not-run"] * 2


@pytest.mark.parametrize(("ran", "otherwise"), [("", "exit 1"), ('echo "$2 ok"', ""), ("echo 1 run", "echo 0 run")])
def test_any_sign_that_the_name_was_heeded_will_do(folder, ran, otherwise):
    declare(folder, HARNESS, lenient(f"echo $2 >>log; case $2 in adds | sums*) {ran};; *) {otherwise};; esac"))
    assert folder.markers(resume=True) == {"p:unit/adds": "PASS", "p:unit/sums 2": "PASS"}
    assert log(folder) == ["adds", DECOY, "sums 2"]
    assert all(result.reused for result in folder.run(resume=True).results)


def test_a_listed_case_that_the_program_lacks_does_not_pass(folder):
    declare(folder, HARNESS, lenient('if [ "$2" = adds ]; then echo 1 run; else echo "0 run of $2"; fi'))
    assert causes(folder.run()) == {"p:unit/adds": None, "p:unit/sums 2": "not-run"}


def test_the_listing_is_asked_at_each_run(folder):
    declare(folder, HARNESS, {"unit": harness("cat names"), "names": "a"})
    assert selected(folder) == ["p:unit/a"]
    assert selected(folder.write({"names": "a\nb"})) == ["p:unit/a", "p:unit/b"]


def test_listing_alone_shows_a_failed_listing(folder):
    done = declare(folder, f'test.t.binary = "true"\n{HARNESS}', {"unit": harness("echo why >&2; false")}).cli("list")
    assert (done.returncode, done.stdout) == (1, "p:t\n") and "FAIL p:unit" in done.stderr and "| why" in done.stderr


def test_fail_fast_stops_at_a_failed_listing(folder):
    declare(folder, f'{HARNESS}[test.t]\nbinary = "true"', {"unit": harness("false")})
    assert folder.markers(fail_fast=True) == {"p:unit": "FAIL", "p:t": "CANCELLED"}


@pytest.mark.parametrize("target", [HARNESS, '[test.t]\nsources = "unit"\nbuild = ["./unit", "--list", "$OUTPUT"]'])
@pytest.mark.parametrize(
    ("word", "number"),
    [("regular", signal.SIGINT), ("regular", signal.SIGTERM), ("list", signal.SIGHUP), ("--watch", signal.SIGTERM)],
)
def test_a_signal_ends_a_listing_or_a_build_and_its_children(folder, scratch, target, word, number):
    listing = f"setsid sleep 600 & echo $! >>pids; {hanging('pids')}"
    with declare(folder, target, {"unit": harness(listing)}).start(word) as process:
        pids = pids_in(folder.root / "pids", 2)
        process.send_signal(number)
        assert process.communicate(timeout=AMPLE) == ("", "")
    assert process.returncode == 130 and not any(map(is_running, pids)) and not list(scratch.iterdir())


@needs("cc")
def test_sources_are_built_outside_the_project_and_a_failure_has_the_compilers_log(folder, scratch):
    config = """
        test.good = { sources = ["src/**/*.c", "src/main.c"], harness.list = [] }
        test.bad = { sources = "bad.c", harness.list = [] }"""
    main = (
        '#include <stdio.h>\nint f(void);\nint main(int n, char **v) { puts("a\\nb"); return n > 1 && *v[1] >= f(); }'
    )
    declare(folder, config, {"src/main.c": main, "src/in/f.c": "int f(void) { return 'b'; }", "bad.c": "int x = nope;"})
    done = folder.cli("--reporter", "compact")
    assert done.stdout.startswith(".FF\n") and "FAIL p:good/b" in done.stdout
    assert "cannot build the target" in done.stdout and "bad.c:1:9: error:" in done.stdout
    assert {path.name for path in folder.root.iterdir()} == {".gantlet", "bad.c", "gantlet.toml", "src"}
    assert not list(scratch.iterdir())


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('sources = ["a.c", "*.cc"]', "no file matches `*.cc`"),
        ('sources = "a.c"\nbuild = ["true", "$OUTPUT"]', "did not write `$OUTPUT`"),
        ('sources = "a.c"\nbuild = ["no-such-compiler", "$OUTPUT"]', "could not start"),
        ('sources = "a.c"\nbuild = ["sh", "-c", "sleep 600", "$OUTPUT"]\nbuild_timeout = 0.1', "limit of 0.1 s"),
    ],
)
def test_a_build_that_gives_no_program_fails_its_target(folder, keys, words):
    [result] = declare(folder, f"[test.t]\n{keys}\ncases.a.should_fail = true", {"a.c": ""}).run().results
    assert (result.id, result.cause) == ("p:t", "build") and words in result.reason
