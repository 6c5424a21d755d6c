"""The release workflow seldom runs, so these check that what it names is still there."""

import re
import subprocess

from projects import ROOT

WORKFLOW = (ROOT / ".github/workflows/release.yml").read_text()


def test_each_target_is_built_and_tested():
    done = subprocess.run([ROOT / ".ci/wheels", "windows"], capture_output=True, text=True)
    assert done.returncode == 2 and "no target or option `windows`" in done.stderr
    targets = re.findall(r"^  (\S+)$", done.stderr, re.M)
    assert len(targets) == 6 and re.findall(r"\{ target: ([\w-]+)", WORKFLOW) == 2 * targets


def test_the_tests_that_a_wheel_must_pass_exist():
    named = re.findall(r"(tests/python/\S+\.py)(?:::(\w+))?", WORKFLOW + (ROOT / ".ci/test-wheel").read_text())
    assert named
    for file, test in named:
        assert f"def {test}{'(' if test else 'test_'}" in (ROOT / file).read_text(), (file, test)
