"""Jobs that were slow last time start first."""

import json
import shutil

from projects import ROOT

NAMES = [f"p/{letter}" for letter in "abcdefgh"]


def starts(folder, **options):
    (log := folder.root / "log").write_text("")
    assert [result.id for result in folder.run(**options).results] == NAMES
    return log.read_text().split()


def suite(folder):
    """The others wait for `h` or for the gate, so `h` can start only by going first."""
    wait = f"until [ -e {folder.root}/gate ]; do sleep 0.01; done"
    tests = {name: f"echo {name} >>{folder.root}/log; {wait}" for name in NAMES}
    return folder.suite(tests | {"p/h": f"echo p/h >>{folder.root}/log; touch {folder.root}/gate; sleep 1"})


def test_a_slow_job_is_noted_and_then_starts_first_in_the_same_printed_order(folder):
    suite(folder).write({"gate": ""})
    assert starts(folder, jobs=1) == NAMES
    assert "p/h" in json.loads((folder.root / ".gantlet/config.json.timings.json").read_text())["slow"]["sh/shell"]
    assert starts(folder, jobs=1) == NAMES
    (folder.root / "gate").unlink()
    assert "p/h" in starts(folder, jobs=2)[:2]


def test_the_sample_file_is_read_and_a_damaged_one_is_passed_over(folder):
    state = suite(folder).write({".gantlet/config.json.timings.json": "{"}).root / ".gantlet/config.json.timings.json"
    folder.write({"gate": ""})
    assert sorted(starts(folder, jobs=2)) == NAMES
    shutil.copy(ROOT / "tests/samples/timings-format-1.json", state)
    (folder.root / "gate").unlink()
    assert "p/h" in starts(folder, jobs=2)[:2]
