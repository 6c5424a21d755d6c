"""Which parts of a toolchain's installation a job is shown, wherever it lies, and what it is not shown beside them."""

import json
import os

import pytest
from machines import Machine
from projects import needs, script

pytestmark = needs("gcc")
ON_EACH = pytest.mark.parametrize("machine", [Machine(), Machine("namespaces")], ids=str)


def printing(path):
    """A program that prints a file, by its path from the program's real folder."""
    return f'#!/bin/sh\nexec cat "$(dirname "$(readlink -f "$0")")/{path}"'


@pytest.fixture
def home(sandboxed):
    sandboxed.env["HOME"] = str(sandboxed.top / "home")
    (sandboxed.top / "home").mkdir()
    return sandboxed.top / "home"


def install(sandboxed, home, files, *on_path):
    sandboxed.write({home / name: content for name, content in files.items()})
    sandboxed.env["PATH"] = os.pathsep.join([*(str(home / folder) for folder in on_path), os.environ["PATH"]])


def by_name(sandboxed, machine, code, **keys):
    """The result of a test that starts the toolchain itself, as a Makefile would."""
    return sandboxed.suite({"p/a": script(code, "7")}, **keys).results_on(machine, "--sandbox=auto")[1]["a"]


def by_the_config(sandboxed, machine, program, **keys):
    steps = [{"exe": str(program)}]
    return sandboxed.suite({"p/a": "//CHECK:7"}, steps, **keys).results_on(machine, "--sandbox=auto")[1]["a"]


def advice(result):
    assert (result["marker"], result["cause"]) == ("ERROR", "sandbox"), result
    return json.loads("{" + result["help"].split("`")[1] + "}")


LAYOUTS = {
    "flat": {"lang/lang": printing("lib/seven"), "lang/lib/seven": "7"},
    "release": {"lang-1.0/bin/lang": printing("../src/seven"), "lang-1.0/src/seven": "7", "lang-1.0/lib/other": ""},
    "stated": {"lang/bin/lang": printing("../src/seven"), "lang/src/seven": "7", "lang/VERSION": "", "lang/lib/a": ""},
    "versions": {".lang/lang": printing("sdk/8.0.1/seven"), ".lang/sdk/8.0.1/seven": "7"},
}


@ON_EACH
@pytest.mark.parametrize("files", LAYOUTS.values(), ids=LAYOUTS)
def test_an_installation_is_shown_if_the_config_names_it_or_it_is_on_path(sandboxed, home, machine, files):
    program = home / next(iter(files))
    install(sandboxed, home, files)
    assert by_the_config(sandboxed, machine, program)["marker"] == "PASS"
    install(sandboxed, home, {}, program.parent)
    assert by_name(sandboxed, machine, "lang")["marker"] == "PASS"


@ON_EACH
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_version_manager_finds_its_toolchains_but_shows_nothing_else(sandboxed, home, machine, link):
    manager = '#!/bin/sh\nexec cat "${LANGUP_HOME:-$HOME/.langup}/toolchains/$LANGUP_TOOLCHAIN"'
    files = {".lang/bin/langup": manager, ".langup/toolchains/new": "7", ".lang/bin/solution": "#!/bin/sh"}
    install(sandboxed, home, files | {".lang/credentials": "x", ".langup/token": "x"}, ".lang/bin")
    link(home / ".lang/bin/langup", home / ".lang/bin/lang")
    sandboxed.env["LANGUP_TOOLCHAIN"] = "new"
    peek = f"cat {home}/.lang/bin/solution {home}/.lang/credentials {home}/.langup/token 2>/dev/null"
    assert by_name(sandboxed, machine, f"{peek}; lang")["marker"] == "PASS"


@ON_EACH
def test_a_toolchain_is_told_its_root_and_version_but_no_other_variable(sandboxed, home, machine):
    program = '#!/bin/sh\nexec cat "$MY_LANG_ROOT/lib/$MY_LANG_VERSION$COURSE_ROOT$COURSE_VERSION"'
    install(sandboxed, home, {"lang/bin/lang": program, "lang/lib/new": "7"}, "lang/bin")
    sandboxed.env |= {
        "MY_LANG_ROOT": f"{home}/lang",
        "MY_LANG_VERSION": "new",
        "COURSE_ROOT": str(home),
        "COURSE_VERSION": "1",
    }
    assert by_name(sandboxed, machine, "lang")["marker"] == "PASS"


@ON_EACH
def test_what_lies_beside_a_toolchain_or_on_path_is_not_shown_for_that(sandboxed, home, machine):
    secrets = [
        *("lang-1.0/answers/a", "lang-1.0/.token", "lang-1.0/marks.csv", "lang-1.0/week/1.2/a"),
        *("work/src/a", "checkout-1.0/src/a", "checkout-1.0/.git/HEAD", ".local/lib/a", ".local/share/a", "lib/a"),
        *("bin/solution", ".local/bin/solution", "course/bin/solution", "scripts/solution"),
        *("rival-1.0/bin/run", "rival-1.0/lib/a", "rival-1.0/src/a", "flat-rival/run", "flat-rival/lib/a"),
    ]
    tools = ["lang-1.0", "work", "checkout-1.0"]
    files = dict.fromkeys(
        [*secrets, *(f"{top}/{part}" for top in tools for part in ("bin/tool", "lib/a"))], "#!/bin/sh"
    )
    personal = ["bin", ".local/bin", "course/bin", "scripts", "rival-1.0/bin", "flat-rival"]
    install(sandboxed, home, files, *(f"{top}/bin" for top in tools), *personal)
    (home / "work/bin/rival").symlink_to(home / "rival-1.0/bin/run")
    shown = [f"{top}/lib/a" for top in tools]
    teams = {"own": "/bin/sh", "rival": f"{home}/rival-1.0/bin/run", "flat": f"{home}/flat-rival/run"}
    code = f"for name in {' '.join(secrets + shown)}; do grep -qs . {home}/$name && echo $name; done; true"
    sandboxed.suite({"p/a": code}, testedExecutablePaths=teams)
    _, results = sandboxed.results_on(machine, "--sandbox=auto", "--executable=own")
    assert results["a"]["actual"]["text"].split() == shown


@ON_EACH
def test_the_users_own_version_of_a_system_program_is_the_one_that_runs(sandboxed, home, machine):
    install(sandboxed, home, {"gcc/bin/gcc-99": printing("../lib/seven"), "gcc/lib/seven": "7", "bin/other": ""}, "bin")
    (home / "bin/gcc").symlink_to("../gcc/bin/gcc-99")
    assert by_name(sandboxed, machine, "gcc")["marker"] == "PASS"


@ON_EACH
@pytest.mark.parametrize("top", ["home/lang", "home", "project/lang"])
def test_a_toolchains_file_that_is_not_shown_is_an_error_with_advice_that_works(sandboxed, home, machine, top):
    sandboxed.write({f"../{top}/bin/lang": printing("../tables/seven"), f"../{top}/tables/seven": "7"})
    program = sandboxed.top / top / "bin/lang"
    assert (
        by_the_config(sandboxed, machine, program, **advice(by_the_config(sandboxed, machine, program)))["marker"]
        == "PASS"
    )


@ON_EACH
@pytest.mark.parametrize("is_linked", [False, True])
def test_a_program_on_path_that_is_not_shown_is_an_error_with_advice_that_works(sandboxed, home, machine, is_linked):
    install(
        sandboxed,
        home,
        {"bin/lang": "#!/bin/sh\nprintf 7", "lang/bin/lang": printing("../lib/a"), "lang/lib/a": "7"},
        "bin",
    )
    if is_linked:
        (home / "bin/lang").unlink()
        (home / "bin/lang").symlink_to("../lang/bin/lang")
    assert by_name(sandboxed, machine, "lang", **advice(by_name(sandboxed, machine, "lang")))["marker"] == "PASS"


@ON_EACH
@pytest.mark.parametrize("wrapper", ["wrap", "bin/wrap"])
def test_the_project_is_no_toolchain_for_having_a_script(sandboxed, machine, wrapper):
    sandboxed.write({wrapper: '#!/bin/sh\nexec "$@"', "solution/table": "7"})
    sandboxed.suite(
        {"p/a": f"cat {sandboxed.root}/solution/table"},
        [{"exe": str(sandboxed.root / wrapper), "args": ["$EXE", "$INPUT"]}],
    )
    assert sandboxed.results_on(machine, "--sandbox=auto")[1]["a"]["status"] == "fail"


def test_nobody_is_advised_to_open_the_machines_tmp(sandboxed):
    result = by_name(sandboxed, Machine(), "echo >/tmp/script; /tmp/script")
    assert result["status"] == "fail" and '"/tmp"' not in result["help"]


@ON_EACH
def test_a_program_that_reaches_for_answers_or_its_own_files_still_fails(sandboxed, home, machine):
    sandboxed.write(
        {"wrap": '#!/bin/sh\nexec "$@"', "teams/a/run": "#!/bin/sh\n. $1", "teams/a/words": "", "teams/b/words": ""}
    )
    paths = {"answers": "tests/p/own", "own": "teams/a/words", "rival": "teams/b/words", "missing": "nothing"}
    steps = [{"exe": str(sandboxed.root / "wrap"), "args": ["$EXE", "$INPUT"]}]
    tests = {f"p/{name}": f"cat {sandboxed.root}/{path}" for name, path in paths.items()}
    _, results = sandboxed.suite(tests, steps, testedExecutablePaths={"a": "teams/a/run"}).results_on(
        machine, "--sandbox=auto"
    )
    assert [result["status"] for result in results.values()] == ["fail"] * len(paths)


def test_a_program_that_only_shares_its_name_with_one_on_path_still_fails(sandboxed, home):
    install(sandboxed, home, {"bin/calc": "#!/bin/sh"}, "bin")
    assert by_name(sandboxed, Machine(), "echo calc: cannot open it: No such file >&2; exit 1")["status"] == "fail"
    assert by_name(sandboxed, Machine(), "cat calc")["status"] == "fail"


@ON_EACH
@pytest.mark.parametrize("hidden", ["env", "env/lib/solution"])
def test_the_config_can_hide_an_installation_on_path_or_a_part_of_it(sandboxed, home, machine, hidden):
    install(sandboxed, home, {"env/bin/tool": "#!/bin/sh", "env/lib/solution": "7"}, "env/bin")
    code = f"cat {home}/env/lib/solution"
    assert by_name(sandboxed, machine, code)["status"] == "pass"
    assert by_name(sandboxed, machine, code, sandbox={"hide": [str(home / hidden)]})["status"] == "fail"


@ON_EACH
def test_a_solution_that_pip_installed_is_hidden_with_its_library(sandboxed, home, machine):
    packages = "env/lib/python3.11/site-packages"
    files = {f"{packages}/{name}": "7" for name in ["answer/main.py", "__pycache__/single.pyc", "other/main.py"]}
    files[f"{packages}/answer-1.0.dist-info/RECORD"] = (
        "../../../bin/ref,,\nanswer/main.py,,\n__pycache__/single.pyc,,\n"
    )
    install(
        sandboxed,
        home,
        files | {"env/bin/python": '#!/bin/sh\nexec sh "$@"', "env/bin/ref": '#!/bin/sh\nexec sh "$@"'},
        "env/bin",
    )
    sandboxed.write({"team/run": '#!/bin/sh\nexec sh "$@"'})
    tests = {
        f"p/{name[:3]}": script(f"cat {home}/{packages}/{name}", "7")
        for name in ["answer/main.py", "__pycache__/single.pyc", "other/main.py"]
    }
    steps = [{"exe": str(home / "env/bin/python"), "args": ["$EXE", "$INPUT"]}]
    sandboxed.suite(tests, steps, testedExecutablePaths={"ref": str(home / "env/bin/ref"), "team": "team/run"})
    for executable, passed in ("ref", {"ans", "__p", "oth"}), ("team", {"oth"}):
        _, results = sandboxed.results_on(machine, "--sandbox=auto", "--executable", executable)
        assert {name for name, result in results.items() if result["marker"] == "PASS"} == passed
