"""A run of something else under a test's name leaves that test's records as they were."""

import json

import pytest
from targets import FILES, declare, selected

GOOD, BAD = "printf ok\n#CHECK:ok\n", "printf no\n#CHECK:ok\n"


@pytest.mark.parametrize("outside", ["elsewhere/d", "elsewhere/top"])
def test_a_file_from_outside_has_records_of_its_own(folder, outside):
    tests = {"d/bad": BAD, "d/good": GOOD, "top": BAD}
    files = {f"tests/{name}": text for name, text in tests.items()}
    files |= {f"elsewhere/{name}": GOOD if text == BAD else BAD for name, text in tests.items()}
    timings = json.dumps({"format": 1, "slow": {"sh": dict.fromkeys(tests, 9000)}})
    declare(folder, FILES, files).run(resume=True)
    folder.write({".gantlet/gantlet.toml.timings.json": timings}).run(debug_package=folder.root / outside, resume=True)
    assert selected(folder, failed=True) == ["top", "d/bad"]
    kept = json.loads((folder.root / ".gantlet/gantlet.toml.timings.json").read_text())
    assert kept["slow"]["sh"].items() >= dict.fromkeys(tests, 9000).items()
    assert all(result.reused for result in folder.run(resume=True).results)


def test_failed_remembers_a_package_from_outside(folder):
    declare(folder, FILES, {"tests/d/a": BAD, "x/d/a": GOOD, "x/d/b": BAD}).run()
    folder.run(debug_package=folder.root / "x/d")
    assert selected(folder, failed=True, debug_package=folder.root / "x/d") == ["d/b"]


def test_another_build_under_an_executables_name_does_not_clear_its_failures(folder):
    folder.suite({"p/a": "//CHECK:ok"}).write({"fixed": "#!/bin/sh\nprintf ok"}).run()
    assert folder.markers(failed=True, executables={"sh": folder.root / "fixed"}) == {"p/a": "PASS"}
    assert selected(folder, failed=True) == ["p/a"]


def test_a_debug_package_keeps_the_id_that_a_test_has_in_a_whole_run(folder):
    declare(folder, f'{FILES}[test.more]\ndir = "more"\ncomment = "#"', {"tests/a": GOOD, "more/a": BAD})
    assert folder.markers(debug_package=folder.root / "more/a") == {"p:more/a": "FAIL"}
    assert selected(folder, failed=True) == ["p:more/a"]
