"""Test vectors, from Python, from the command line and from pytest."""

import gzip
import io
import json
import os
import random
import subprocess
import sys
import tarfile
import zipfile

import pytest
from machines import need_sandbox
from projects import AMPLE, ROOT, tree_of

import gantlet
from gantlet.vectors import Output, discover_vectors, run_vector

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

SHARED = tomllib.loads((ROOT / "tests/vector-cases.toml").read_text("utf-8"))
PREPARE = ["sh", "-c", "[ ! -e prepare.sh ] || sh prepare.sh"]
CONFIG = f"""
package = "p"
timeout = {AMPLE}
[test.v]
vectors = "vectors"
command = ["sh", "run.sh", "$CONFIG", "$NAME", "$ARGS"]
prepare = {json.dumps(PREPARE)}
materializers.".upper.d" = ["sh", "-c", 'tr a-z A-Z <"$0/text" >"$1"']
"""


def add(folder, name, files=()):
    files = SHARED["usual"] | dict(files)
    folder.write({"gantlet.toml": CONFIG})
    folder.write({f"vectors/{name}/{file}": text for file, text in files.items() if text is not False})
    return folder.root / "vectors" / name


def run(vector, subject, *more, **options):
    return run_vector(vector, vector.parent, subject, *more, **options)


def shell(given):
    (given.folder / ".config").write_text(json.dumps(given.config, separators=(",", ":")))
    return subprocess.run(["sh", "run.sh", ".config"], cwd=given.folder, capture_output=True)


def from_python(folder):
    def prepare(snapshot_a, _):
        subprocess.run(PREPARE, cwd=snapshot_a.parent, check=True)

    def upper(source, file):
        file.write_text((source / "text").read_text().upper())

    vectors = discover_vectors(folder.root / "vectors")
    results = [run(vector, shell, prepare, materializers={".upper.d": upper}) for vector in vectors]
    return [(result.name, result.marker, result.cause, result.reason) for result in results]


def from_the_command_line(folder):
    results = json.loads(folder.cli("--reporter", "json").stdout)["results"]
    return [(result["name"], result["marker"], result["cause"], result["reason"]) for result in results]


@pytest.fixture
def shared(folder):
    for name, case in SHARED["cases"].items():
        add(folder, name, case.get("files", {}))
    return folder.write({"vectors/manifest.toml": SHARED["defaults"]})


@pytest.mark.parametrize("front", [from_python, from_the_command_line])
def test_the_shared_vectors_get_their_verdicts_and_stay_unchanged(shared, scratch, front):
    before, verdicts = tree_of(shared.root), {}
    wanted = {name: case["verdict"] for name, case in SHARED["cases"].items()}
    for name, marker, cause, reason in front(shared):
        verdict = f"{marker} {cause}: {reason}" if cause else marker
        verdicts[name] = verdict[: len(wanted[name])] if wanted[name].endswith(": ") else verdict
    assert verdicts == wanted
    assert tree_of(shared.root) == before and not os.listdir(scratch)


def test_the_sandbox_changes_no_verdict_and_hides_the_snapshots(shared):
    need_sandbox()
    add(shared, "spy", {"run.sh": f"cat {shared.root}/vectors/spy/expected-output/stdout.snap"})
    free, confined = (
        {it.name: it.marker for it in gantlet.run(shared.root, sandbox=mode).results} for mode in ("off", "require")
    )
    assert free["spy"] == "PASS" and confined == free | {"spy": "FAIL"}


def test_pytest_gives_the_shared_vectors_their_verdicts(shared):
    lines = shared.cli("-v", "--tb=no", program="pytest").stdout.splitlines()
    verdicts = dict(line.removeprefix("gantlet.toml::p:v/").split()[:2] for line in lines if "%]" in line)
    words = {"PASS": "PASSED", "FAIL": "FAILED", "INVALID": "ERROR", "ERROR": "ERROR"}
    assert verdicts == {name: words[case["verdict"].split()[0]] for name, case in SHARED["cases"].items()}


def test_every_reporter_takes_the_shared_vectors(shared):
    names = ["detailed", "compact", "classic", "junit", "tap", "github", "html", "jsonl"]
    done = shared.cli("-svvv", *(f"--reporter={name}={name}.txt" for name in names))
    assert (done.returncode, done.stderr) == (1, "")
    assert all("half-a-pair" in (shared.root / f"{name}.txt").read_text() for name in names)
    assert "half-a-pair" in gantlet.open_run(shared.root / "jsonl.txt")._repr_html_()


def built(vector):
    files = {}
    run(vector, lambda given: files.update({path.name: path.read_bytes() for path in given.folder.glob("a.*")}))
    return files


def test_other_readers_open_the_archives(folder):
    long, data = "d" * 90 + "/" + "é" * 40, random.Random(1).randbytes(2 * 65535)
    entries = {long: data, "empty/.gitkeep": "", "tool": "#!/bin/sh", "in.gz.d/in": ""}
    kinds = "zip", "tar", "tar.gz", "tgz"
    files = {f"a.{kind}.d/{name}": content for kind in kinds for name, content in entries.items()}
    archives = built(add(folder, "one", files | {"a.gz.d/a": data}))
    names = ["d" * 90, long, "empty", "in.gz", "tool"]
    assert gzip.decompress(archives["a.gz"]) == data
    assert gzip.decompress(archives["a.tgz"]) == gzip.decompress(archives["a.tar.gz"]) == archives["a.tar"]
    with tarfile.open(fileobj=io.BytesIO(archives["a.tar"])) as tar:
        assert tar.getnames() == names and tar.extractfile(long).read() == data
        assert [member.mode for member in tar] == [0o755, 0o644, 0o755, 0o644, 0o755]
    with zipfile.ZipFile(io.BytesIO(archives["a.zip"])) as archive:
        assert [name.rstrip("/") for name in archive.namelist()] == names and archive.read(long) == data
        assert gzip.decompress(archive.read("in.gz")) == b""
        assert archive.getinfo("tool").external_attr >> 16 == 0o100755


def test_archives_ignore_times_permissions_and_the_order_of_creation(folder):
    files = {f"a.{kind}.d/{name}": name for kind in ("zip", "tgz") for name in ("b", "a", "c/d", "C")}
    first, second = add(folder, "first", files), add(folder, "second", reversed(files.items()))
    for name in files:
        os.utime(second / name, (1e9, 1e9))
        os.chmod(second / name, 0o400)
    assert built(first) == built(second) != {}


def test_nothing_in_the_copy_leads_back_to_the_repository(folder):
    vector = add(folder, "one", {"run.sh": "cat file dir/f; echo spoilt | tee file dir/f >/dev/null"})
    folder.write({"data/f": "o", "data/g": "k\n"})
    (vector / "file").symlink_to(folder.root / "data/f")
    (vector / "dir").symlink_to(folder.root / "data")
    before = tree_of(folder.root)
    assert run(vector, shell).actual == b"oo" and tree_of(folder.root) == before


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (os.mkfifo, "not a regular file"),
        (lambda path: path.symlink_to("gone"), "No such file"),
        (lambda path: path.symlink_to("."), "links to a folder that holds it"),
        (lambda path: (path.touch(), os.truncate(path, 2**30 + 1)), "over 1 GiB"),
    ],
)
def test_an_input_that_cannot_be_copied_is_named(folder, make, words):
    vector = add(folder, "one")
    make(vector / "odd")
    result = run(vector, shell)
    assert result.marker == "INVALID" and words in result.reason


@pytest.mark.parametrize("hook", ["subject", "prepare", "materializer", "assertion"])
def test_an_exception_is_that_vectors_error_with_its_traceback(folder, hook):
    def broken(*_):
        raise KeyError("lost")

    vector = add(folder, "one", {"x.own.d/f": "", "manifest.toml": "expected.own = 1"})
    hooks = {"subject": shell, "prepare": None, "materializer": lambda _, file: file.touch(), hook: broken}
    options = {"materializers": {".own.d": hooks["materializer"]}, "assertions": {"own": hooks.get("assertion", print)}}
    result = run(vector, hooks["subject"], hooks["prepare"], **options)
    assert (result.marker, result.cause) == ("ERROR", "hook") and hook in result.reason
    assert result.reason.endswith("failed: KeyError: 'lost'")
    assert b'in broken\n    raise KeyError("lost")' in result.steps[-1].stderr
    with pytest.raises(AssertionError, match=r"(?s)\[ERROR\].*in broken"):
        run(vector, hooks["subject"], hooks["prepare"], **options, check=True)


def test_an_interrupt_is_raised_and_leaves_nothing(folder, scratch):
    def interrupted(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(add(folder, "one"), interrupted)
    assert not os.listdir(scratch)


@pytest.mark.parametrize(
    ("subject", "marker", "words"),
    [
        (lambda _: "ok\n", "PASS", ""),
        (lambda _: Output(b"ok\n", stderr="é"), "PASS", ""),
        (lambda _: None, "FAIL", "printed nothing"),
        (lambda _: Output("ok\n", exit_code=2), "FAIL", "status 2"),
        (lambda _: {"a": 1}, "ERROR", "json.dumps"),
        (lambda _: subprocess.run(["true"]), "ERROR", "capture_output"),
        (lambda _: sys.exit(0), "ERROR", "SystemExit"),
    ],
)
def test_what_a_subject_may_return(folder, subject, marker, words):
    result = run(add(folder, "one"), subject)
    assert result.marker == marker and words in result.reason


def test_an_added_assertion_fails_by_raising_or_by_returning_false(folder):
    def raising(_, output, expected):
        if len(output.stdout) != expected["is"]:
            raise AssertionError("too short")

    def verdict(size, hook):
        result = run(
            add(folder, "one", {"manifest.toml": f"expected.size.is = {size}"}), shell, assertions={"size": hook}
        )
        return result.marker, result.reason

    assert verdict(3, raising) == verdict(3, lambda *_: True) == ("PASS", "")
    assert verdict(4, raising) == ("FAIL", "`size`: too short")
    assert verdict(4, lambda *_: False) == ("FAIL", '`size`: it does not hold for {"is":4}')
    assert verdict(4, lambda *_: "too short")[0] == "ERROR"


def test_a_materializer_must_make_its_file_and_may_replace_ours(folder):
    vector = add(folder, "one", {"a.zip.d/f": "", "run.sh": "cat a.zip"})
    assert run(vector, shell, materializers={".zip.d": lambda _, file: file.write_text("ok\n")}).marker == "PASS"
    assert "did not make `a.zip`" in run(vector, shell, materializers={".zip.d": lambda *_: None}).reason


def test_blessing_from_python_needs_a_switch_and_spares_shared_snapshots(folder, monkeypatch, capfd):
    vector, linked = (add(folder, name, {"expected-output/stdout.snap": False}) for name in ("one", "linked"))
    assert run(vector, shell).cause == "no-snapshot"
    monkeypatch.setenv("GANTLET_BLESS", "1")
    assert run(vector, shell, bless=False).cause == "no-snapshot"
    assert run(vector, lambda _: Output("ok\n", exit_code=-11)).cause == "signal"
    failing = add(folder, "failing", {"manifest.toml": "expected.exit_code = 'nonzero'"})
    assert "cannot be blessed" in run(failing, lambda _: Output("half", exit_code=139)).help
    assert (failing / "expected-output/stdout.snap").read_text() == "ok\n"
    assert not (vector / "expected-output").exists()
    assert (run(vector, shell).cause, run(vector, shell).cause) == ("blessed", None)
    assert capfd.readouterr().err.count("gantlet blessed one") == 1
    (linked / "expected-output").symlink_to(vector / "expected-output")
    assert "behind a link" in run(linked, lambda _: "other").help
    assert (vector / "expected-output/stdout.snap").read_text() == "ok\n"


def test_a_root_without_vectors_is_no_pass(folder):
    folder.write({"gantlet.toml": CONFIG, "vectors/manifest.toml": "", "vectors/_notes/a": ""})
    with pytest.raises(gantlet.ConfigError, match="there are no vectors"):
        discover_vectors(folder.root / "vectors")
    done = folder.cli()
    assert done.returncode == 1 and "there are no vectors" in done.stdout


def test_a_fault_in_the_defaults_is_named_in_each_vector(folder):
    vector = add(folder, "one")
    folder.write({"vectors/manifest.toml": "\n[expected]\nexit = 1"})
    result = run(vector, shell)
    assert result.reason == "vectors/manifest.toml:3: unknown assertion `exit`" and "`exit_code`" in result.help


def test_vectors_are_selected_like_any_test(folder):
    add(folder, "a", {"manifest.toml": "vector.tags = ['quick']"})
    add(folder, "b", {"manifest.toml": "vector.tags = ['quick']\noops = 1"})
    add(folder, "c")
    assert folder.cli("list", "--label", "quick").stdout == "p:v/a\np:v/b\n"
    assert folder.cli("list", "vectors/c", "v/a").stdout == "p:v/a\np:v/c\n"
    assert "1 passed" in folder.cli("vectors/c", program="pytest").stdout
    folder.cli()
    assert folder.cli("list", "--failed").stdout == "p:v/b\n"


def test_a_command_gets_the_name_and_the_arguments_and_keeps_to_its_limits(folder):
    add(folder, "args", {"run.sh": 'shift; printf "<%s>" "$@"', "manifest.toml": "config.args = ['a b', '$NAME']"})
    add(folder, "bad", {"manifest.toml": "config.args = '-v'"})
    add(
        folder,
        "big",
        {"run.sh": "head -c 2000 /dev/zero >f; echo ok", "manifest.toml": "expected.snapshots = ['stdout', 'f']"},
    )
    add(folder, "large", {"run.sh": "head -c 2000 /dev/zero", "expected-output/stdout.snap": bytes(2000)})
    add(folder, "slow", {"run.sh": "echo ok; sleep 600"})
    args, bad, big, large = gantlet.run(folder.root, ["args", "bad", "big", "large"], output_limit=1000).results
    assert args.actual == b"<args><a b><$NAME>"
    assert (bad.marker, big.cause, large.marker) == ("INVALID", "output-limit", "PASS")
    assert gantlet.run(folder.root, "slow", timeout=0.1).results[0].marker == "TIMEOUT"


def test_resume_sees_a_change_to_anything_that_a_vector_is_made_from(folder):
    vector = add(folder, "one")
    folder.write({"data/f": "", "helper.sh": ""})
    folder.write({"gantlet.toml": CONFIG.replace(json.dumps(PREPARE), '["sh", "helper.sh"]')})
    (vector / "linked").symlink_to(folder.root / "data")

    def is_reused():
        return gantlet.run(folder.root, resume=True).results[0].reused

    assert (is_reused(), is_reused()) == (False, True)
    for file in "vectors/one/new", "data/f", "helper.sh", "vectors/one/expected-output/stdout.snap":
        folder.write({file: "true"})
        assert not is_reused(), file
    folder.write({"vectors/manifest.toml": "config.a = 1"})
    assert not is_reused()


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('vectors = "."', "`command` is missing"),
        ('vectors = "gone"\ncommand = ["true"]', "cannot find the folder of vectors"),
        ('vectors = "."\ncommand = ["$ARGS"]', "cannot be the program"),
        ('vectors = "."\ncommand = ["true"]\nmaterializers.sqlite = ["true"]', "ends in `.d`"),
        ('binary = "true"\nprepare = ["true"]', "no meaning beside `binary`"),
    ],
)
def test_a_faulty_target_is_refused(folder, keys, words):
    with pytest.raises(gantlet.ConfigError, match=words):
        gantlet.load(folder.write({"gantlet.toml": f"[test.v]\n{keys}"}).root)
