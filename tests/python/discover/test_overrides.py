"""A test's name, hint and points, from its own directives and from its target's `override`."""

import pytest
from machines import need_sandbox

import gantlet

CONFIG = """package = "p"
timeout = 30
toolchains.run = [{ command = ["sh", "$INPUT", "$ARGS"] }]
[test.files]
dir = "t"
comment = "#"
"""
UNITS = """[test.unit]
command = ["printf", "ok - a[1]\\\\nok - b\\\\n"]
results = "tap"
"""


def results(folder, config, files=(), *select, **options):
    folder.write({"gantlet.toml": config, **dict(files)})
    return {it.name: it for it in gantlet.run(folder.root / "gantlet.toml", select or None, **options).results}


def test_directives_give_a_name_and_a_hint_and_hide_no_check(folder):
    test = "# NAME: Adds up\n# NAME: again\n# HINT: One.\n# HINT: Two.\nprintf 3 # HINT: not one CHECK:3\n"
    [result] = results(folder, CONFIG, {"t/a.sh": test}).values()
    assert (result.title, result.hint, result.marker) == ("Adds up", "One.\nTwo.", "PASS")


def test_an_override_outranks_the_test_and_an_id_outranks_a_glob(folder):
    overrides = """override."sub/a.sh" = { name = "Exact", points = 3, args = ["x y"], labels = ["quick"] }
override."*.sh" = { name = "Any", hint = "Look again." }
override."slow.sh".timeout = 0.05
"""
    files = {"t/sub/a.sh": '# POINTS: 1\n# ARGS: no\nprintf "$1" # CHECK:x y', "t/slow.sh": "# TIMEOUT: 600\nsleep 500"}
    found = results(folder, CONFIG + overrides, files)
    first = found["a.sh"]
    assert (first.title, first.hint, first.points, first.marker) == ("Exact", "Look again.", 3, "PASS")
    assert (found["slow.sh"].title, found["slow.sh"].marker) == ("Any", "TIMEOUT")
    assert list(results(folder, CONFIG + overrides, labels=["quick"])) == ["a.sh"]


def test_any_directive_can_be_given_from_outside(folder):
    config = 'toolchains.flags = [{ command = ["sh", "$ARGS", "$INPUT"], stdin = true }]\n' + CONFIG
    config += """toolchains = ["run"]
expect.stdout_file = "{name}.exp"
[test.files.override]
"s*" = { skip = "too slow" }
spared = { skip = false, stdout = "ignore" }
needs = { requires = "windows" }
known = { xfail = "rounding", stdout = "7" }
mended = { xfail = true, stdout = "" }
fed = { toolchains = ["flags"], args = ["-e"], stdin = "a", env.B = "b", stdout = "ab{{.}}", patterns = true, exit = 1 }
"""
    tests = {
        "slow": "",
        "spared": "echo",
        "needs": "",
        "known": "true",
        "mended": ":",
        "fed": "cat; printf $B.; false; true",
    }
    found = results(folder, config, {f"t/{name}": text for name, text in tests.items()})
    assert {name: (it.toolchain, it.cause) for name, it in found.items()} == {
        "slow": ("run", "skipped"),
        "spared": ("run", None),
        "needs": ("run", "skipped"),
        "known": ("run", "expected-failure"),
        "mended": ("run", "unexpected-pass"),
        "fed": ("flags", None),
    }
    assert folder.cli("check", "gantlet.toml").returncode == 0


def test_cases_of_commands_and_programs_are_overridden_too(folder):
    config = UNITS + 'override."a[1]" = { points = 2, labels = ["hidden"] }\n'
    config += '[test.program]\nbinary = "test"\ncases.c.args = ["-z", "x"]\noverride.c.args = ["-n", "x"]\n'
    found = results(folder, config)
    assert [(it.points, it.labels) for it in found.values()] == [(2, ["hidden"]), (None, []), (None, [])]
    assert found["c"].marker == "PASS"
    assert list(results(folder, config, (), "unit/b")) == ["b"]


@pytest.mark.parametrize(
    ("config", "said"),
    [
        (CONFIG + 'override."b.sh".points = 1', "no test of `files` matches `b.sh`"),
        (UNITS + 'override."c*".points = 1', "no test of `unit` matches `c*`"),
        (UNITS + "override.b.timeout = 1", "shares its process"),
        (CONFIG.replace(', "$ARGS"', "") + 'override."a.sh".args = []', "no step that would get its `args`"),
        (CONFIG + 'override."a.sh".points = -1', "cannot be worth -1"),
        (CONFIG + 'override."a.sh".stdin = "x"', "no step that would get its `stdin`"),
        (CONFIG + 'override."a.sh".toolchains = ["ran"]', "no toolchain `ran`"),
        (CONFIG + 'override."a.sh".requires = "gpu"', "does not know whether `gpu` is true"),
        (UNITS + "override.b.xfail = true", "known_failures"),
    ],
)
def test_an_override_without_effect_is_refused(folder, config, said):
    assert said in folder.write({"gantlet.toml": config, "t/a.sh": ""}).refused("gantlet.toml")


def test_a_teams_test_gets_no_name_hint_or_points(folder):
    need_sandbox()
    config = 'solution = "ref"\nexecutables = { ref = "/bin/sh", team1 = "/bin/sh" }\n' + CONFIG
    test = "# NAME: Mine\n# HINT: Drop the course.\n"
    folder.write({"gantlet.toml": config + 'override."*".points = 5', "t/ref/a.sh": test, "t/team1/a.sh": test + ":"})
    assert folder.cli("tournament", "gantlet.toml", "--out", "out").returncode == 0
    found = {it.package: (it.title, it.points) for it in gantlet.open_run(folder.root / "out/run.jsonl").results}
    assert found == {"ref": ("Mine", 5), "team1": (None, None)}
