"""The manual's recipes, as printed, against the real frameworks."""

import re
import subprocess
from pathlib import Path

import pytest
from projects import ROOT, needs

pytestmark = pytest.mark.slow
RECIPES = dict(
    re.findall(r"^```toml file=(\w+)/gantlet.toml\n(.*?)^```", (ROOT / "docs/frameworks.md").read_text(), re.M | re.S)
)
# Where tests/tools.sh puts them without Debian's packages.
TOOLS = ROOT / ".venv/tools"

GOOGLETEST = r"""
#include <gtest/gtest.h>
TEST(Sum, adds) {}
TEST(Sum, adds_wrongly) { EXPECT_EQ(1 + 1, 3) << "own words"; }
TEST(Sum, quits) { exit(0); }
TEST(Sum, later) { GTEST_SKIP(); }
TEST(Sum, DISABLED_off) { FAIL(); }
struct Each : testing::TestWithParam<const char *> {};
TEST_P(Each, holds) {}
INSTANTIATE_TEST_SUITE_P(Some, Each, testing::Values("a #b.\nc"));
template <class T> struct Typed : testing::Test {};
TYPED_TEST_SUITE(Typed, testing::Types<unsigned int>);
TYPED_TEST(Typed, holds) {}
"""
AWKWARD = ["a, b [c] d/e", "[tag] first", "#12 é", "~x", "-x", '"a" b\\c', "=== x", "$NAME; 'a'", "long " * 20 + "name"]
CASES = r"""
#include <cstdlib>
TEST_CASE("adds") { CHECK(1 + 1 == 2); }
TEST_CASE("adds wrongly") { INFO("own words"); CHECK(1 + 1 == 3); }
TEST_CASE("quits") { exit(0); }
TEST_CASE("checks nothing") {}
""" + "".join(f'TEST_CASE(R"({name})") {{ CHECK(true); }}\n' for name in AWKWARD)
OF_CASES = {"adds wrongly": "exit-status", "quits": "not-run"} | dict.fromkeys(["adds", "checks nothing", *AWKWARD])
LIBTEST = """
#[test] fn adds() {}
#[test] fn adds_wrongly() { assert_eq!(1 + 1, 3, "own words") }
#[test] fn quits() { std::process::exit(0) }
#[test] #[ignore] fn later() { panic!() }
mod größe { #[test] #[should_panic] fn r#match() { panic!() } }
"""


def needs_header(name):
    is_there = any((prefix / "include" / name).exists() for prefix in [Path("/usr"), TOOLS])
    return needs("g++") if is_there else pytest.mark.skip(reason=f"needs {name}")


def build(folder, source, *libraries):
    folder.write({"build/tests.cpp": source})
    places = [f"-I{TOOLS}/include", f"-L{TOOLS}/lib", f"-Wl,-rpath,{TOOLS}/lib"]
    subprocess.run(["g++", "tests.cpp", "-o", "tests", *places, *libraries], cwd=folder.root / "build", check=True)


def check(folder, framework, causes):
    """Each case has its cause, and none passes once the recipe asks for a name that the program lacks."""
    folder.config, recipe = folder.root / "gantlet.toml", RECIPES[framework]
    run = folder.write({"gantlet.toml": recipe}).run()
    assert {result.name: result.cause for result in run.results} == causes
    [failure] = [result for result in run.results if result.cause == "exit-status"]
    assert b"own words" in failure.steps[0].stdout
    assert recipe.count("$NAME") == 1
    run = folder.write({"gantlet.toml": recipe.replace("$NAME", "no$NAME")}).run()
    assert [result.cause for result in run.results] == ["not-run"] * len(causes)
    bare = re.sub(r"(?m)^ran_pattern.*", "", recipe)
    run = folder.write({"gantlet.toml": bare}).run()
    # Only the pattern catches a case that exits early.
    assert {result.name: result.cause for result in run.results if "quits" not in result.name}.items() <= causes.items()
    run = folder.write({"gantlet.toml": bare.replace("$NAME", "no$NAME")}).run()
    assert "not-run" in {result.cause for result in run.results}


@needs_header("gtest/gtest.h")
def test_googletest(folder):
    build(folder, GOOGLETEST, "-lgtest_main", "-lgtest", "-pthread")
    others = {"adds_wrongly": "exit-status", "quits": "not-run", "later": "skipped", "DISABLED_off": "skipped"}
    passing = dict.fromkeys(["Sum.adds", "Some/Each.holds/0", "Typed/0.holds"])
    check(folder, "googletest", passing | {f"Sum.{name}": cause for name, cause in others.items()})


@needs_header("catch2/catch.hpp")
def test_catch2(folder):
    # Its `main` is slow to compile, and only Debian has it ready.
    ready = list(Path("/usr/lib").glob("libCatch2WithMain.a"))
    build(folder, f"#include <catch2/catch.hpp>{CASES}", *ready or ["-DCATCH_CONFIG_MAIN"])
    check(folder, "catch2", OF_CASES)


@needs_header("doctest/doctest.h")
def test_doctest(folder):
    source = f'#include <doctest/doctest.h>{CASES}TEST_CASE("ADDS WRONGLY") {{}}'
    build(folder, source, "-DDOCTEST_CONFIG_IMPLEMENT_WITH_MAIN")
    check(folder, "doctest", OF_CASES | {"ADDS WRONGLY": None})


@needs("rustc")
def test_libtest(folder):
    causes = {"adds": None, "adds_wrongly": "exit-status", "quits": "not-run", "later": "skipped"}
    check(folder.write({"src/lib.rs": LIBTEST}), "libtest", causes | {"größe::r#match": None})
