"""Files that a program writes, and partial credit from a checker."""

import pytest
from machines import need_sandbox

import gantlet

CONFIG = """timeout = 30
toolchains.run = [{ command = ["sh", "$INPUT"] }]
[test.files]
dir = "t"
comment = "#"
[test.files.expect]
"""
FILES = CONFIG + 'files = { "out/a.txt" = "{stem}.txt" }\n'
WRITES = "mkdir out; echo 1 >out/a.txt; printf hi # CHECK:hi"


def run(folder, **options):
    return gantlet.run(folder.root / "gantlet.toml", **options)


def test_a_file_is_judged_together_with_stdout(folder):
    tests = {
        "right": WRITES,
        "file": WRITES.replace("1", "2"),
        "stdout": WRITES.replace("printf hi", "printf no"),
        "none": "",
        "link": f"ln -s {folder.root}/t out",
    }
    files = {f"t/{name}.sh": text for name, text in tests.items()} | {f"t/{name}.txt": "1\n" for name in tests}
    files |= {"t/a.sh": WRITES, "t/a.txt": "1\n", "t/quiet.sh": "", "t/unasked.sh": WRITES}
    found = {it.name[:-3]: it for it in run(folder.write(files | {"gantlet.toml": FILES})).results}
    assert [name for name, it in found.items() if it.status == "pass"] == ["a", "quiet", "right"]
    assert (found["file"].expected, found["file"].actual) == (b"1\n", b"2\n") and "out/a.txt" in found["file"].reason
    assert [found[name].cause for name in ("none", "link", "unasked")] == ["no-output-file"] * 2 + ["mismatch"]


def test_blessing_writes_the_file_and_resume_sees_it_change(folder):
    folder.write({"gantlet.toml": FILES, "t/a.sh": WRITES, "t/b.sh": WRITES.replace(":hi", ":no"), "t/b.txt": "old"})
    assert folder.cli("bless", "gantlet.toml").returncode == 0
    assert [(folder.root / "t" / name).read_text() for name in ("a.txt", "b.txt", "a.sh")] == ["1\n", "1\n", WRITES]
    assert run(folder, resume=True).ok
    done = run(folder.write({"t/b.txt": "2\n"}), resume=True)
    assert [(it.marker, it.reused) for it in done.results] == [("PASS", True), ("FAIL", False)]


def test_the_sandbox_hides_answers_outside_the_tests_folder(folder):
    need_sandbox()
    config = 'sandbox.read = ["."]\n' + CONFIG + 'files."a.txt" = "../answers/{stem}.txt"'
    folder.write({"gantlet.toml": config, "t/a.sh": f"cp {folder.root}/answers/a.txt .", "answers/a.txt": "1\n"})
    assert run(folder).ok and not run(folder, sandbox="auto").ok


@pytest.mark.parametrize(
    ("name", "score", "status", "marker", "share"),
    [
        ("score_multiplier.txt", "0.25", 42, "FAIL", 0.25),
        ("score.txt", "3", 42, "FAIL", 0.75),
        ("score.txt", "4", 42, "PASS", None),
        ("score.txt", "0", 42, "FAIL", None),
        ("score.txt", "3", 43, "FAIL", None),
        ("score.txt", "5", 42, "ERROR", None),
        ("score_multiplier.txt", "nan", 42, "ERROR", None),
    ],
)
def test_a_checker_gives_a_share_of_the_points(folder, name, score, status, marker, share):
    checker = f"#!/bin/sh\necho {score} >$3/{name}; exit {status}"
    done = run(folder.write({"gantlet.toml": CONFIG + 'compare = ["./check"]', "check": checker, "t/a": "# POINTS: 4"}))
    done.save(folder.root / "run.jsonl")
    [result] = gantlet.open_run(folder.root / "run.jsonl").results
    assert (result.marker, result.score) == (marker, share)


def test_a_wrong_file_loses_the_checkers_share(folder):
    checker = "#!/bin/sh\necho 0.5 >$3/score.txt; exit 42"
    files = {"gantlet.toml": FILES + 'compare = ["./check"]', "check": checker, "t/a.sh": WRITES, "t/a.txt": "2\n"}
    assert [(it.cause, it.score) for it in run(folder.write(files)).results] == [("mismatch", None)]
