"""Every source of tests under every reporter, in a notebook's display, and under pytest."""

import html
import json
import re

import junitparser
import pytest
from projects import AMPLE, INVALID, Folder
from tap.parser import Parser
from targets import FILES, declare, every_source

import gantlet

FAILED = ["bad", "p:unit/a/bad <&> name", "p:cli/bad", "p:unlisted", "p:unbuilt", "p:spec/spec/bad.sh/g/bad"]
LOGS = ["name is wrong", "case-log", "listing-log", "build-log", "second-line", "last-words", "status 7"]
REPORTERS = ["detailed", "compact", "classic", "json", "jsonl", "junit", "tap", "github", "html"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return every_source(Folder(tmp_path_factory.mktemp("project")))


@pytest.fixture(scope="module")
def reports(project, tmp_path_factory):
    """One run, as each reporter wrote it."""
    out = tmp_path_factory.mktemp("reports")
    options = [f"--reporter={name}={out / name}" for name in REPORTERS]
    assert project.cli(*options, env={"GITHUB_STEP_SUMMARY": ""}).returncode == 1
    return {name: (out / name).read_text("utf-8") for name in REPORTERS} | {"run": gantlet.open_run(out / "jsonl")}


def test_the_counts_are_the_same_for_all(reports):
    run = reports["run"]
    assert [result.id for result in run.failures] == FAILED
    assert str(run.stats) == "6 passed, 6 failed, 1 skipped, 1 fatal"
    assert all(str(run.stats) in reports[name] for name in ["detailed", "compact", "tap", "html"])
    assert json.loads(reports["json"])["stats"]["total"] == 13
    assert re.findall(r"\[([A-Z-]+)\]", reports["classic"]).count("FAIL") == 6 and "[FATAL]" in reports["classic"]
    assert "  Running target: p:cli\n     [PASS] good\n     [FAIL] bad\n  Target Passed:  1 / 2" in reports["detailed"]
    xml = junitparser.JUnitXml.fromstring(reports["junit"].encode())
    assert (xml.tests, xml.failures, xml.errors) == (14, 6, 1)
    points = [line.ok for line in Parser().parse_text(reports["tap"]) if line.category == "test"]
    assert (len(points), points.count(False)) == (14, 7)
    assert len(re.findall("^::error ", reports["github"], re.M)) == 7


@pytest.mark.parametrize("name", ["detailed", "compact", "junit", "tap", "github", "html", "notebook"])
def test_each_failure_is_shown_with_its_log(reports, name):
    text = reports["run"]._repr_html_() if name == "notebook" else reports[name]
    if name in ("html", "notebook", "junit"):
        assert "<&>" not in text
    text = html.unescape(text).replace("%3A", ":")
    assert [words for words in FAILED + LOGS if words not in text] == []


def test_a_project_and_its_results_have_displays(project, reports):
    assert "p:spec/spec/bad.sh" in gantlet.load(project.config)._repr_html_()
    assert all(html.escape(result.id) in result._repr_html_() for result in reports["run"].results)
    assert list(reports["run"].to_pandas()["id"]) == [result.id for result in reports["run"].results]


def test_each_failure_selects_itself(project, reports):
    for failure in reports["run"].failures:
        assert [result.id for result in project.run(failure).results] == [failure.id]


@pytest.fixture
def run(pytester):
    return lambda *words: pytester.runpytest_subprocess("--strict-markers", *words, timeout=4 * AMPLE)


@pytest.mark.parametrize("words", [[], ["-n2"]])
def test_pytest_collects_each_source_and_keeps_no_state(pytester, run, words):
    every_source(Folder(pytester.path))
    done = run("-rA", *words)
    done.assert_outcomes(passed=4, failed=4, errors=2, xfailed=1)
    done.stdout.fnmatch_lines_random(
        [
            "PASSED gantlet.toml::p:unit/m::good",
            "PASSED gantlet.toml::p:spec/spec/good.sh",
            "XFAIL gantlet.toml::known[[]sh] - *not yet",
            "ERROR gantlet.toml::p:unlisted - cannot list*",
            "ERROR gantlet.toml::p:unbuilt - cannot build*",
            "[[]FAIL] p:spec/spec/bad.sh/g/bad",
            "fatal in p:spec/spec/bad.sh: *status 7, after 2 results",
        ]
    )
    assert [words for words in LOGS if words not in done.stdout.str()] == []
    assert not (pytester.path / ".gantlet").exists()


@pytest.mark.parametrize(
    ("words", "outcomes"),
    [
        (["-m", "fast"], {"passed": 2, "errors": 2}),
        (["-m", "listed", "-k", "good", "--deselect", "gantlet.toml::p:unbuilt"], {"passed": 1, "errors": 1}),
        (["gantlet.toml::p:unit/m::good", "spec/good.sh", "tests/good"], {"passed": 3}),
    ],
)
def test_pytest_selects_by_label_id_and_path_and_no_filter_hides_a_broken_target(pytester, run, words, outcomes):
    every_source(Folder(pytester.path))
    run(*words).assert_outcomes(**outcomes)


def test_pytest_gives_an_invalid_test_its_place_once(pytester, run):
    declare(Folder(pytester.path), FILES, {"tests/odd": INVALID})
    done = run("--tb=line", "-ra")
    done.stdout.fnmatch_lines(["ERROR gantlet.toml::odd[[]sh] - cannot read `gone`*"])
    assert "odd:2: odd:2" not in done.stdout.str()
