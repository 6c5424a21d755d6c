"""The rules that conftest.py lays on every test, each tried in a pytest of its own."""

import signal
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SKIPS = {
    "test_one.py": """import pytest
from projects import needs
@needs("no-such-program")
def test_marked(): pass
def test_called(): pytest.skip("needs a kernel feature")
@needs("sh")
def test_passes(): pass
""",
    "test_whole_file.py": "import pytest\npytest.importorskip('no_such_package')",
}
MASKS = """import subprocess
def test_masks():
    lines = subprocess.check_output(["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"])
    # The C library keeps the signals just above 31 for itself.
    assert [int(mask, 16) & 0x7FFFFFFF for mask in lines.split()[1::2]] == [0, 0]
"""


def run_pytest(folder, files, *words, **options):
    folder.write(files | {"conftest.py": (HERE / "conftest.py").read_text()})
    return folder.cli("-q", f"--override-ini=pythonpath={HERE / 'support'}", *words, program="pytest", **options).stdout


@pytest.mark.parametrize(
    ("ci", "summary"), [("", "1 passed, 3 skipped in"), ("true", "1 failed, 1 passed, 2 errors in")]
)
def test_a_skip_is_a_failure_in_ci_alone(folder, ci, summary):
    printed = run_pytest(folder, SKIPS, "-ra", "--continue-on-collection-errors", env={"CI": ci})
    assert printed.splitlines()[-1].startswith(summary) and "needs no-such-program" in printed, printed


def test_no_ignored_or_blocked_signal_reaches_a_tests_programs(folder):
    def spoil():
        for number in signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM:
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())

    printed = run_pytest(folder, {"test_masks.py": MASKS}, preexec_fn=spoil)
    assert printed.splitlines()[-1].startswith("1 passed"), printed


def test_the_quick_tier_is_the_first_test_of_each_file_that_is_not_slow(folder):
    usual = "import pytest\n@pytest.mark.parametrize('n', [1, 2])\ndef test_a(n): pass\ndef test_b(): pass\n"
    files = {"test_one.py": usual, "test_two.py": usual.replace("def test_a", "@pytest.mark.slow\ndef test_a")}
    printed = run_pytest(folder, files, "--quick", "--collect-only", "--disable-warnings")
    assert printed.partition("\n\n")[0].split() == ["test_one.py::test_a[1]", "test_two.py::test_b"]
