"""`XFAIL:`, `REQUIRES:` and `UNSUPPORTED:` with a condition."""

import pytest
from targets import FILES, declare


def results(folder, directives, target=""):
    """Each directive's result in a test that fails."""
    tests = {f"tests/{number:02}": f"echo wrong\n# {directive}\n" for number, directive in enumerate(directives)}
    return dict(zip(directives, declare(folder, FILES + target, tests).run().results, strict=True))


@pytest.mark.parametrize(
    ("target", "wanted"),
    [
        (
            "",
            {
                "XFAIL: windows": "FAIL",
                "XFAIL: Windows, system-freebsd": "FAIL",
                "XFAIL: !windows": "E-PASS",
                "XFAIL: *": "E-PASS",
                "XFAIL: windows\n# XFAIL: unix": "E-PASS",
                "XFAIL: a reason in words": "E-PASS",
                "XFAIL: gpu": "INVALID",
                "XFAIL: windows only": "INVALID",
                "REQUIRES: gpu": "INVALID",
                "REQUIRES: gpu\n# SKIP": "SKIP",
                "REQUIRES: unix": "FAIL",
                "REQUIRES: unix\n# REQUIRES: windows": "SKIP",
                "REQUIRES: the list is sorted": "FAIL",
                "REQUIRES: n > 0": "FAIL",
                "UNSUPPORTED: windows": "FAIL",
                "UNSUPPORTED: windows, unix": "SKIP",
            },
        ),
        (
            'features = ["gpu"]',
            {"REQUIRES: gpu": "FAIL", "REQUIRES: gpu && fpga": "SKIP", "XFAIL: gpu": "E-PASS", "XFAIL: fpga": "FAIL"},
        ),
    ],
)
def test_a_condition_counts_or_the_test_is_invalid(folder, target, wanted):
    assert {text: result.marker for text, result in results(folder, wanted, target).items()} == wanted


def test_the_result_says_why(folder):
    unknown, skipped = results(folder, ["XFAIL: later", "REQUIRES: windows"]).values()
    assert "00:2:" in unknown.reason and "`later`" in unknown.reason
    assert "`features`" in unknown.help and "XFAIL: * #" in unknown.help
    assert "it requires windows" in skipped.reason
