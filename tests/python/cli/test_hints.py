"""A hint names only what its reader can do: a student, a caller in Python, or a user of pytest."""

import json
import re

import pytest
import tomli
from machines import need_sandbox
from projects import ROOT

import gantlet
from gantlet._pytest.options import for_pytest
from gantlet._util.errors import EXTRAS, problem


def test_a_missing_extra_is_named_by_the_packages_that_it_holds():
    declared = tomli.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert {
        extra: " ".join(re.match(r"[\w-]+", one)[0] for one in names) for extra, names in declared.items()
    } == EXTRAS


def test_a_traceback_gives_the_keyword_for_a_flag_that_the_help_names(folder):
    with pytest.raises(gantlet.ConfigError) as refusal:
        gantlet.run(folder.suite({"p/a": ""}).config, failed=True)
    assert refusal.value.__notes__ == ["In Python, options are keyword arguments: --failed is `failed=`."]
    assert "keyword" not in str(refusal.value)
    assert "`executables=`" in problem("usage", "", "choose one with `--executable`").__notes__[0]


def test_pytest_gets_its_own_flags_in_the_help_of_an_error():
    text = for_pytest(problem("no-sandbox", "step `x --timeout 1` failed", "fix that, or use `--sandbox off`"))
    assert "x --timeout 1" in text and "`--gantlet-sandbox off`" in text


def test_a_student_is_not_told_to_change_the_options_or_the_config(folder):
    need_sandbox()
    folder.suite({"p/hangs": "sleep 600"})
    assert "raise --timeout" in gantlet.run(folder.config, timeout=0.05).failures[0].help
    report = json.loads(folder.cli("config.json", "--timeout=0.05", "--reporter=gradescope").stdout)
    assert "help: look for an endless loop" in report["tests"][0]["output"] and "--timeout" not in json.dumps(report)
