"""`gantlet compare`."""

import json
import shutil

import pytest
from targets import FILES, HARNESS, declare, harness, printing

import gantlet

GOOD, BAD = "printf 7\n#CHECK:7\n", "printf 8\n#CHECK:7\n"


def kinds(found):
    names = ("broke", "fixed", "flaky", "new", "gone", "slower")
    return {kind: ids for kind in names if (ids := [one.id for one in getattr(found, kind)]) and kind != "slower"}


def test_each_kind_of_change_is_listed_and_only_a_break_fails(folder):
    tests = {"breaks": GOOD, "mends": BAD, "stays": BAD, "goes": GOOD}
    old = declare(folder, FILES, {f"tests/{name}": text for name, text in tests.items()}).run(out=folder.root / "old")
    (folder.root / "tests/goes").rename(folder.root / "tests/comes")
    new = folder.write({"tests/breaks": BAD, "tests/mends": GOOD}).run(reporters=f"jsonl={folder.root}/new.jsonl")
    assert kinds(gantlet.compare(old, new)) == {
        "broke": ["breaks"],
        "fixed": ["mends"],
        "new": ["comes"],
        "gone": ["goes"],
    }
    done = folder.cli("compare", "old", "new.jsonl")
    assert done.returncode == 1 and "[PASS -> FAIL] breaks: " in done.stdout and "stays" not in done.stdout
    assert gantlet.compare(old, old).ok


def test_a_test_that_a_run_left_out_is_not_gone(folder):
    old = declare(folder, FILES, {"tests/a": BAD, "tests/b": GOOD}).run()
    selected, stopped = gantlet.compare(old, folder.run("a")), gantlet.compare(old, folder.run(fail_fast=True))
    assert kinds(selected) == kinds(stopped) == {} and selected.ok and not stopped.ok
    assert selected.notes == ("1 test could not be compared, because the new run is partial",)
    with pytest.raises(gantlet.ConfigError, match="no test in common"):
        gantlet.compare(folder.run("a"), folder.run("b"))


def test_another_checkout_has_the_same_tests_and_a_failed_listing_is_a_break(folder, tmp_path):
    folder.write({"gantlet.toml": HARNESS, "unit": harness(printing("a", "b"))})
    other = shutil.copytree(folder.root, tmp_path / "other")
    old = gantlet.run(folder.root)
    same = gantlet.compare(old, gantlet.run(other))
    assert (kinds(same), same.compared) == ({}, 2)
    (other / "unit").unlink()
    assert kinds(gantlet.compare(old, gantlet.run(other))) == {"broke": ["other:unit"]}


def test_only_a_test_that_slows_much_more_than_the_others_is_slower(folder):
    declare(folder, FILES, {f"tests/{number}": GOOD for number in range(6)}).run().save(folder.root / "run.jsonl")

    def timed(name, *times):
        events, left = map(json.loads, (folder.root / "run.jsonl").read_text().splitlines()), iter(times)
        with (folder.root / name).open("w") as file:
            for event in events:
                if event["event"] == "TEST_RESULT":
                    event["duration_ms"] = event["steps"][0]["cpu_ms"] = next(left)
                print(json.dumps(event), file=file)
        return folder.root / name

    found = gantlet.compare(timed("old", 1, *[200] * 5), timed("new", 30, 1000, *[400] * 4))
    assert [one.id for one in found.slower] == ["1"] and found.ok
    assert "2.0 times as long" in found.notes[0]
