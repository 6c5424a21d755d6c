"""Blessing and reviewing. `lang` is a shell whose `//` comments are stripped, with every line kept in its place."""

import os
import random
import signal
import sys

import pytest
from machines import need_sandbox
from projects import AMPLE, Terminal, needs, pids_in, tree_of

import gantlet

LANG = r"""#!/bin/bash
eval "$(LC_ALL=C sed -E 's/^\xef\xbb\xbf//; s/\r$//; s/\r/\n/g' "$1" | LC_ALL=C sed -E 's,(//|--|;;).*,,')"
"""
# It reports the line that it stands on, as a compiler would.
FAULT = """echo "TypeError on line $(grep -an Type"Error.*grep" "$1" | cut -d: -f1): no" >&2; exit 1"""
CONFIG = f"""
timeout = {AMPLE}
[executables]
mine = "lang"
[toolchains]
run = [{{ command = ["$EXE", "$INPUT"], stdin = true, allow_error = true }}]
[test.t]
dir = "t"
"""
SIBLINGS = "expect = { stdout_file = '{stem}.ans', stderr_file = '{stem}.err' }"
EXPECT = "expect.stdout_line = '// expect: ?(.*)'"


class Suite:
    def __init__(self, folder, tests, more="", config=CONFIG):
        self.folder, self.tests = folder, folder.root / "t"
        folder.write({"lang": LANG, "gantlet.toml": config + more})
        folder.write({f"t/{name}": content for name, content in tests.items()})
        self.project = gantlet.load(folder.root)

    def files(self):
        return {name: content.decode("latin-1") for name, content in tree_of(self.tests).items()}

    def blessed(self, *select, **options):
        """The files, after a blessing that must succeed."""
        changes = self.project.bless(select or None, **options)
        assert changes and all(change.written for change in changes), changes
        assert self.project.run(select or None, **options).ok
        return self.files()

    def refusals(self, *select, **options):
        """The reasons, after a blessing that must write nothing."""
        before = tree_of(self.folder.root)
        changes = self.project.bless(select or None, **options)
        assert tree_of(self.folder.root) == before and not any(change.written for change in changes)
        return {change.ids[0]: change.refusal for change in changes}


def code_of(source):
    lines = (line.partition(b"//")[0].strip() for line in source.removeprefix(b"\xef\xbb\xbf").splitlines())
    return [line for line in lines if line]


@pytest.mark.slow
def test_a_blessed_test_passes_for_any_bytes(folder, scratch):
    rng, tests, outputs = random.Random(5), {}, {}
    pieces = [b"\n", b"\n", b"a", b"b", b" ", b"\t", b"//", b"CHECK:", b"INPUT:", b"CHECK_FILE:", b"SKIP", "é".encode()]
    odd = [b"\r", b"\r\n", b"\0", b"\xff", b"\\", b"\x1b", b"\xef\xbb\xbf", b"\xe2\x80\xa8", b"TypeError on line 1"]
    lines = [b"//CHECK:a", b"  // CHECK:", b": //CHECK:b", b"// see CHECK:old", b"", b":", b"//INPUT:x", b"// \xe9"]
    for number in range(150):
        output = b"".join(rng.choices(pieces + odd * rng.randrange(2), k=rng.randrange(12)))
        outputs[f"data/{number}"] = rng.randbytes(rng.randrange(300)) if number % 10 == 0 else output
        body = [f"cat {folder.root}/data/{number}".encode(), *rng.choices(lines, k=rng.randrange(6))]
        rng.shuffle(body)
        ending = rng.choice([b"\n", b"\r\n", b"\r"])
        tests[str(number)] = rng.choice([b"", b"\xef\xbb\xbf"]) + ending.join(body) + rng.choice([b"", ending])
    suite = Suite(folder.write(outputs), tests)
    files = suite.blessed()
    for name, old in tests.items():
        new = files[name].encode("latin-1")
        assert code_of(new) == code_of(old) and new.count(b"//INPUT:x") >= old.count(b"//INPUT:x")
        assert (b"\r" in new) == (b"\r" in old) and (b"\r\n" not in old or new.count(b"\n") == new.count(b"\r\n"))
    assert 20 < sum(name.endswith(".out") for name in files) < 100
    assert suite.project.bless() == [] and not os.listdir(scratch)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("echo 1\n", "echo 1\n//CHECK:1\n//CHECK:\n"),
        ("printf 1", "printf 1\n//CHECK:1"),
        ("echo 1\r\n//CHECK:2", "echo 1\r\n//CHECK:1\r\n//CHECK:"),
        ("true\n//CHECK:1\n//CHECK:2\n", "true\n//CHECK:\n"),
        (
            "  // CHECK:1\n  // CHECK:3\n  // CHECK:\nseq 3\n",
            "  // CHECK:1\n  // CHECK:2\n  // CHECK:3\n  // CHECK:\nseq 3\n",
        ),
        ("#//CHECK:2\n#//CHECK:\nseq 2\n", "#//CHECK:1\n#//CHECK:2\n#//CHECK:\nseq 2\n"),
        (": // CHECK:0\necho 1 // CHECK:1\n: // why CHECK:9\n//CHECK:", ":\necho 1 // CHECK:1\n: // why\n//CHECK:"),
        ("seq 2 // CHECK:1\nprintf 3 // CHECK:3\n", "seq 2 // CHECK:1\n// CHECK:2\nprintf 3 // CHECK:3\n"),
    ],
)
def test_only_the_check_lines_change(folder, before, after):
    suite = Suite(folder, {"a": before})
    (suite.tests / "a").chmod(0o750)
    assert suite.blessed() == {"a": after} and (suite.tests / "a").stat().st_mode & 0o777 == 0o750


@pytest.mark.parametrize("marker", ["#", "--", ";;"])
def test_new_lines_use_the_targets_comment_marker(folder, marker):
    assert Suite(folder, {"a": "printf 1\n"}, f"comment = '{marker}'").blessed() == {
        "a": f"printf 1\n{marker}CHECK:1\n"
    }


def test_what_cannot_be_inline_moves_to_a_file_of_any_size(folder):
    tests = {
        "a.x": "// CHECK:1\nprintf 'a\\r\\n'\n//CHECK:2\n",
        "a.x.out": "mine",
        "big": "seq 400000\n",
        "c": "echo 'c\\'",
    }
    files = Suite(folder, tests).blessed()
    assert files.pop("big.out") == "".join(f"{number + 1}\n" for number in range(400000))
    assert files == {
        "a.x": "// CHECK_FILE:a.x-2.out\nprintf 'a\\r\\n'\n",
        "a.x-2.out": "a\r\n",
        "a.x.out": "mine",
        "big": "seq 400000\n//CHECK_FILE:big.out\n",
        "c": "echo 'c\\'\n//CHECK_FILE:c.out",
        "c.out": "c\\\n",
    }


def test_a_payload_is_rewritten_or_made_and_its_test_is_left(folder):
    tests = {"a": "echo 1 //CHECK_FILE:a.out", "b": "true //CHECK_FILE:new/b.out"}
    assert Suite(folder, tests | {"a.out": "0"}).blessed() == tests | {"a.out": "1\n", "new/b.out": ""}


def test_a_missing_payload_is_given_as_the_reason(folder):
    [change] = Suite(folder, {"a": "echo 1 //CHECK_FILE:a.out"}).project.bless()
    assert change.failure == "its expected output is missing"


def test_siblings_are_rewritten_or_made(folder):
    tests = {"a.x": "echo 1; echo e >&2", "b.x": "true", "c.x": "echo 1", "d.x": "echo 1; echo e >&2"}
    files = Suite(folder, tests | {"c.ans": "0", "c.err": "old", "d.ans": "1\n"}, SIBLINGS).blessed()
    made = {"a.ans": "1\n", "a.err": "e\n", "b.ans": "", "c.ans": "1\n", "c.err": "", "d.ans": "1\n", "d.err": "e\n"}
    assert files == tests | made


@pytest.mark.parametrize(
    ("before", "rule", "after"),
    [
        ("{}\n", "name-and-line", "{}\n//CHECK:TypeError on line 1\n"),
        ("//CHECK:1\n//CHECK:2\n//CHECK:\n\n{}\n", "name-and-line", "//CHECK:TypeError on line 3\n\n{}\n"),
        ("//CHECK:TypeError on line 2\n\n\n{}", "course", "//CHECK:TypeError on line 4\n\n\n{}"),
        ("//CHECK:1\n" + "\n" * 7 + "{}", "exact", "//CHECK:TypeError on line 10: no\n//CHECK:\n" + "\n" * 7 + "{}"),
    ],
)
def test_an_error_tests_line_stays_true_even_in_the_preview(folder, before, rule, after):
    suite, shown = Suite(folder, {"a": before.format(FAULT)}), []
    suite.project.bless(accept=lambda change: shown.append(change.diff), error_match=rule)
    assert next(line for line in after.split("\n") if "Type" in line) in shown[0].replace("·", " ")
    assert suite.blessed(error_match=rule) == {"a": after.format(FAULT)}


def test_other_line_numbers_settle_too(folder):
    code = """grep -n 'gre[p]' "$1" | cut -d: -f1; seq 2"""
    files = Suite(folder, {"a": f"//CHECK:\n{code}\n"}).blessed()
    assert files == {"a": f"//CHECK:5\n//CHECK:1\n//CHECK:2\n//CHECK:\n{code}\n"}


def test_what_would_not_pass_once_blessed_is_put_back(folder):
    tests = {
        "pid": "echo $$\n",
        "file": "printf '\\0%s' $$\n",
        "quine": 'cat "$1"\n',
        "scratch": "mktemp -u XXXXXXXX\n",
    }
    refusals = Suite(folder, tests).refusals()
    assert refusals.keys() == tests.keys() and all("still failed once blessed" in why for why in refusals.values())


def test_a_marker_that_the_language_lacks_is_not_blessed_into_an_error(folder):
    suite = Suite(
        folder,
        {"a": 'grep -q "%CHEC[K]" "$1" && { echo SyntaxError on line 2 >&2; exit 1; }; echo 1\n'},
        "comment = '%'",
    )
    assert "SyntaxError" in suite.refusals()["a"]


def test_a_bad_ending_is_never_recorded(folder):
    cases = {
        "echo TypeError on line 1 >&2; kill -SEGV $$": "SIGSEGV",
        "echo TypeError on line 1 >&2; exit 139": "a crash",
        "echo 1; sleep 600 //TIMEOUT: 0.1": "ran past",
        "yes": "output limit",
        f"{sys.executable} -ISc '{{}}[1]'": "uncaught exception",
        "echo 1; echo oops >&2; exit 1": "named no error",
        "echo 1 //XFAIL\n//CHECK:1\n//CHECK:": "it is known to fail",
        "cat //INPUT_FILE:gone.ins": "cannot read `gone.ins`",
        "echo 1 //XFAIL\n//CHECK_FILE:gone.out": "cannot read `gone.out`",
    }
    quiet = {"known": "echo 1 //XFAIL\n//CHECK:2", "skipped": "echo 1 //SKIP"}
    refusals = Suite(folder, {str(at): test for at, test in enumerate(cases)} | quiet).refusals(output_limit="1M")
    assert len(refusals) == len(cases)
    for at, words in enumerate(cases.values()):
        assert words in refusals[str(at)]


CRASHES = {
    "wrapped": ("sh -c 'kill -SEGV $$'; exit $?", "a crash"),
    "missing": ("no-such-program", "a missing program"),
    "python": (f"{sys.executable} -ISc '{{}}[1]'", "uncaught exception"),
    "asan": ("echo '==1==ERROR: AddressSanitizer: SEGV' >&2; exit 1", "a sanitizer"),
}


def test_a_crash_is_not_recorded_where_the_test_allows_its_status(folder):
    more = f"expect = {{ stdout_file = '{{stem}}.ans', exit = 'nonzero' }}\n{VECTORS}"
    tests = {f"{name}.x": f"echo 1; {code}" for name, (code, _) in CRASHES.items()}
    for name, code in tests.items():
        folder.write({f"v/{name}/manifest.toml": "expected.exit_code = 'any'", f"v/{name}/run": code})
    folder.write({"v/meant/manifest.toml": "expected.exit_code = 130", "v/meant/run": "exit 130"})
    suite = Suite(folder, tests, more)
    assert [change.written for change in suite.project.bless("meant")] == [True]
    changes = suite.project.bless(list(tests))
    assert len(changes) == 2 * len(CRASHES) and not any(change.written for change in changes)
    for change in changes:
        assert CRASHES[change.ids[0].rpartition("/")[2].removesuffix(".x")][1] in f"{change.refusal} {change.help}"


def test_a_step_that_may_not_fail_makes_no_error_test(folder):
    suite = Suite(folder, {"a": FAULT}, config=CONFIG.replace("allow_error = true", "allow_error = false"))
    assert "lets no test expect" in suite.refusals()["a"]


def test_a_failed_assertion_is_never_recorded_even_behind_a_mismatch(folder):
    tests = {"exit": "echo 1; exit 3\n", "stderr": "echo 1 // error: oops\n"}
    refusals = Suite(folder, tests, f"{EXPECT}\nexpect.stderr_line = '// error: (.*)'").refusals()
    assert refusals == {
        "exit": "step `$EXE` exited with status 3",
        "stderr": "stderr lacks `oops`",
    }


@pytest.mark.parametrize(
    ("pattern", "before", "after"),
    [
        ("// expect: ?(.*)", "seq 2\n", "seq 2\n// expect: 1\n// expect: 2\n"),
        ("// expect: ?(.*)", "echo 1 // expect: 0\r\n: // expect: 2\r\n", "echo 1 // expect: 1\r\n:\r\n"),
        ("// expect: ?(.*)", "echo; echo ' x' // expect:\n", "echo; echo ' x' // expect:\n// expect:  x\n"),
        ("^.*// out (.*)", "true // out 1\n", "true\n"),
        (r"^#\s*=> \[(.*)\]$", "seq 2\n", "seq 2\n# => [1]\n# => [2]\n"),
        ("prints (.*)", "echo 1\n", "echo 1\n// prints 1\n"),
    ],
)
def test_pattern_lines_are_rewritten(folder, pattern, before, after):
    assert Suite(folder, {"a": before}, f"expect.stdout_line = '{pattern}'").blessed() == {"a": after}


def test_pattern_lines_are_refused_where_they_would_not_be_true(folder):
    tests = {"bare": "printf 1\n", "cr": "printf '1\\r\\n'\n", "skip": "printf '/%s SKIP\\n' /\n"}
    refusals = Suite(folder, tests, EXPECT).refusals()
    assert "end in a newline" in refusals["bare"] and "control code" in refusals["cr"]
    assert "read back as something else" in refusals["skip"]


def test_redactions_tolerances_and_checkers_are_heeded(folder):
    more = "expect = { stdout_file = '{stem}.ans', redact = ['pid \\d+'], compare = 'tokens', float_tolerance = 0.1 }"
    files = Suite(folder, {"a.x": "echo pid $$", "b.x": "echo 1.01", "b.ans": "1"}, more).blessed()
    assert (files["a.ans"], files["b.ans"]) == ("[redacted]\n", "1")
    folder.write({"check": '#!/bin/sh\n[ -s "$2" ] || exit 1\ngrep -q good "$2" && cmp -s - "$2" && exit 42\nexit 43'})
    suite = Suite(
        folder, {"c.x": "echo good", "d.x": "echo bad"}, "expect = { stdout_file = '{stem}.ans', compare = ['check'] }"
    )
    assert suite.blessed("c.x")["c.ans"] == "good\n"
    assert "even with the output as the answer" in suite.refusals("d.x")["d.x"]


SHARER = "echo 1 //CHECK_FILE:same.out"


@pytest.mark.parametrize(
    ("other", "select"),
    [
        (SHARER, ["a"]),
        ("echo 2 //CHECK_FILE:same.out", []),
        ("printf 0 //CHECK_FILE:link.out", []),
        (f"{SHARER}\n//SKIP", []),
        ("true //INPUT_FILE:same.out", []),
    ],
)
def test_a_payload_that_another_test_needs_is_not_changed(folder, other, select):
    suite = Suite(folder, {"a": SHARER, "b": other, "same.out": "0"})
    (suite.tests / "link.out").symlink_to("same.out")
    assert "t/same.out is also read by `b`" in suite.refusals(*select)["a"]


def test_tests_that_agree_on_a_payload_are_one_change(folder):
    suite = Suite(folder, {"a": SHARER, "b": SHARER, "same.out": "0"})
    [change] = suite.project.bless()
    assert (change.ids, change.files, change.written) == (["a", "b"], [str(suite.tests / "same.out")], True)
    assert suite.files()["same.out"] == "1\n"


@pytest.mark.parametrize(
    "path", ["../../elsewhere.out", "../gantlet.toml", "../new.py", ".git/config", "a", "no/../x.out"]
)
def test_a_test_cannot_name_just_any_file_to_be_written(folder, path):
    assert Suite(folder, {"a": f"echo 1 //CHECK_FILE:{path}"}).refusals()["a"]
    assert not (folder.root.parent / "elsewhere.out").exists()


def test_blessing_keeps_to_the_sandbox(folder):
    need_sandbox()
    tests = {
        "p/a": "seq 2\n",
        "p/error": f"//CHECK:1\n//CHECK:2\n{FAULT}",
        "p/b": "cat //INPUT_FILE:../q/x.ins",
        "q/x.ins": "1",
    }
    suite = Suite(folder, tests)
    files = suite.blessed("p/a", "p/error", sandbox="require")
    assert files["p/a"] == "seq 2\n//CHECK:1\n//CHECK:2\n//CHECK:\n" and "on line 2\n" in files["p/error"]
    assert "outside the test's package" in suite.refusals("p/b", sandbox="require")["p/b"]


def test_bundles_must_agree_unless_one_is_chosen(folder):
    folder.write({"other": LANG.replace("eval", "WHO=ref; eval")})
    config = "solution = 'ref'\n" + CONFIG.replace('mine = "lang"', 'mine = "lang"\nref = "other"')
    tests = {
        "both": "printf 1$WHO\n",
        "one": "printf 1$WHO //CHECK:1",
        "crash": "echo 1; [ $WHO ]\n",
        "same": "printf 1\n",
    }
    suite = Suite(folder, tests, config=config)
    assert suite.refusals("both", "one", "crash") == {
        "both": "`mine/run` gives a new output, but `ref/run` gives another",
        "crash": "`mine/run` gives no output that can be blessed, but `ref/run` gives a new output",
        "one": "`mine/run` passes as it is, but `ref/run` gives a new output",
    }
    assert "passes as it is" in suite.refusals("one", failed=True)["one"]
    assert "passes as it is" in suite.refusals("one", shard="2/2")["one"]
    assert suite.blessed("same")["same"] == "printf 1\n//CHECK:1\n"
    assert "`--executable ref`" in folder.cli("bless").stdout
    assert folder.cli("bless", "--executable", "ref").returncode == 0
    assert suite.files()["one"] == "printf 1$WHO //CHECK:1ref"


@pytest.mark.parametrize("file", ["a", "a.out", "a.ins"])
def test_what_changed_since_the_run_is_not_overwritten(folder, file):
    suite = Suite(folder, {"a": "cat //CHECK_FILE:a.out\n//INPUT_FILE:a.ins\n", "a.out": "0", "a.ins": "1"})
    edited = suite.files() | {file: "edited"}
    [change] = suite.project.bless(accept=lambda _: (suite.tests / file).write_text("edited"))
    assert "has changed since the test ran" in change.refusal and suite.files() == edited


def test_a_test_that_changes_while_it_runs_is_not_overwritten(folder):
    suite = Suite(folder, {"a": "echo 1; echo : >>$1\n"})
    [change] = suite.project.bless()
    assert "has changed since" in change.refusal and "CHECK" not in suite.files()["a"]


VECTORS = "[test.v]\nvectors = 'v'\ncommand = ['sh', 'run']\n[test.program]\nsources = ['gone.c']\n"


def test_vectors_are_blessed_but_never_past_an_assertion(folder):
    manifests = {"new": "expected.snapshots = ['stdout', 'out/f']", "wrong": "expected.stdout_lacks = '1'"}
    for name, manifest in manifests.items():
        folder.write({f"v/{name}/manifest.toml": manifest, f"v/{name}/run": "seq 30000; mkdir out; pwd >out/f"})
    Suite(folder, {"a": "true"}, VECTORS)
    done = folder.cli("bless")
    assert done.returncode == 1 and done.stdout.endswith("1 blessed, 1 refused\n")
    snapshots = {name: data for name, data in tree_of(folder.root / "v").items() if name.endswith(".snap")}
    assert snapshots.pop("new/expected-output/stdout.snap").endswith(b"\n29999\n30000\n")
    assert snapshots == {"new/expected-output/out/f.snap": b"[tmp]\n"}
    assert folder.cli("v/new").returncode == 0
    assert "no selected test has an expected output" in folder.refused("bless", "program", status=5)


def test_an_unsteady_vector_is_put_back_with_advice_that_it_can_take(folder):
    folder.write({"v/pid/manifest.toml": "", "v/pid/run": "echo $$"})
    [change] = Suite(folder, {"a": "true"}, VECTORS).project.bless("pid")
    assert "`snapshots = []`" in change.help and not list(folder.root.rglob("*.snap"))


@pytest.fixture
def three(folder):
    return Suite(folder, {name: f"printf {name}\n//CHECK:old\n" for name in "abc"})


def still_old(suite):
    return "".join(name for name, text in suite.files().items() if "old" in text)


def test_nothing_is_written_unasked(three):
    assert three.folder.cli(env={"GANTLET_BLESS": "1"}).returncode == 1
    assert three.folder.cli(program="pytest").returncode == 1
    assert three.folder.cli("--gantlet-bless", "--collect-only", program="pytest").returncode == 0
    dry = three.folder.cli("bless", "--dry-run")
    assert dry.returncode == 1 and "+ 2 | //CHECK:c" in dry.stdout
    assert "does not take `--resume`" in three.folder.refused("bless", "--resume")
    assert still_old(three) == "abc"
    assert three.folder.cli("bless", "b").stdout.endswith(
        "blessed b: t/b\n\nTo undo: gantlet bless --undo\n1 blessed\n"
    )
    assert still_old(three) == "ac"


@pytest.mark.parametrize(
    ("typed", "old", "totals"),
    [
        ("a\nr\ns\n", "bc", "1 blessed, 1 rejected, 1 skipped"),
        ("\nyes\nd\nS\r\n Accept \nq\n", "ac", "1 blessed, 2 skipped"),
        ("", "abc", "0 blessed, 3 skipped"),
        ("a\na\na\n", "", "3 blessed"),
    ],
)
def test_review_writes_only_what_is_accepted(three, typed, old, totals):
    done = three.folder.cli("review", typed=typed)
    assert (still_old(three), done.returncode, done.stdout.splitlines()[-1]) == (old, int(bool(old)), totals)


def test_the_whole_diff_shows_what_the_short_one_leaves_out(folder):
    Suite(folder, {"a": "seq 500; printf '\\033[2J'\n"})
    short, whole = (folder.cli("review", typed=typed).stdout for typed in ("q\n", "d\nq\n"))
    assert "499" not in short and "+ 499␊\n+ 500␊\n+ ␛[2J\n" in whole


@needs("tmux")
def test_review_in_a_terminal(three):
    with Terminal(three.folder, "gantlet review") as terminal:
        for number, key in enumerate("ras", 1):
            terminal.wait_for("[q]uit?", number)
            terminal.press(key, "Enter")
        terminal.wait_for("1 blessed")
        assert "\x1b[32m" in terminal.screen("-e") and still_old(three) == "ac"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_takes_back_what_was_not_yet_checked(folder, scratch, number):
    pids = folder.root / "pids"
    suite = Suite(folder, {"a": f'echo 1; grep -q "CHEC[K]" "$1" || exit 0; echo $$ >{pids}; exec sleep 600\n'})
    before = suite.files()
    with folder.start("bless") as process:
        pids_in(pids)
        process.send_signal(number)
        assert "no test was changed" in process.communicate(timeout=AMPLE)[1]
    assert (process.returncode, suite.files(), os.listdir(scratch)) == (130, before, [])


def test_pytests_switch_blesses_the_selected_tests_and_vectors_of_python(three):
    test = "from gantlet.vectors import *\ndef test_it(): run_vector('v/one', 'v', lambda _: 'new', check=True)"
    three.folder.write({"test_it.py": test, "v/one/manifest.toml": "", "v/one/in": "", "t/d": "echo $$\n"})
    done = three.folder.cli("--gantlet-bless", "-n2", "--deselect", "gantlet.toml::b", program="pytest")
    assert "1 failed, 3 passed, 1 deselected" in done.stdout and "2 blessed, 1 refused" in done.stdout, done.stdout
    assert still_old(three) == "b"
    assert (three.folder.root / "v/one/expected-output/stdout.snap").read_text() == "new"
