"""`gantlet init` on lit, turnt and cram suites."""

import pytest
import tomli
from projects import tree_of

import gantlet

LIT = "import os, lit.formats\nconfig.test_format = lit.formats.ShTest()\nconfig.suffixes = ['.test']\n"
PASSES = "RUN: true\n"


def converted(folder, files, *words):
    """The config's data, and the warnings."""
    done = folder.write(files).cli("init", *words, "--print")
    assert done.returncode == 0, done.stderr
    return tomli.loads(done.stdout), done.stderr


def verdicts(folder, files, *words):
    done = folder.write(files).cli("init", *words)
    assert done.returncode == 0, done.stderr
    results = gantlet.run(folder.root / done.stdout.split()[1].rstrip(",")).results
    return sorted((result.name, result.status) for result in results)


def test_tests_that_lit_runs_in_another_folder_leave_their_sources_alone(folder):
    config = LIT + "config.test_exec_root = os.path.join(os.path.dirname(__file__), 'build')\n"
    assert verdicts(folder, {"lit.cfg": config, "a.test": "RUN: echo > made\n"}) == [("a.test", "pass")]
    assert not (folder.root / "made").exists()


def test_a_lit_suite_runs_with_its_settings(folder):
    config = """
here = os.path.dirname(__file__)
config.excludes = ["old"]
config.available_features.add("x86")
config.environment["PATH"] = os.pathsep.join([os.path.join(here, "bin"), config.environment["PATH"]])
config.environment["PRICE"] = "$5"
for name, word in [("%one", "1"), (r"\\btwo\\b", "'$PRICE'")]:
    config.substitutions.append((name, f"echo {word}"))
"""
    files = {
        "lit.cfg": LIT + config,
        "bin/seven": "#!/bin/sh\necho 7\n",
        "a.test": "REQUIRES: x86\nRUN: seven | grep 7\nRUN: %one | grep 1\nRUN: env | grep -F 'PRICE=$5'\n",
        "b.test": "RUN: two | grep -F '$PRICE'\n",
        "bad.test": "RUN: %one | grep 2\n",
        "old/c.test": PASSES,
        "notes.txt": "",
        "more/lit.local.cfg": "config.suffixes = ['.ll']\nconfig.substitutions.insert(0, ('%one', 'echo 2'))\n",
        "more/deep/d.ll": "RUN: %one | grep 2\n",
        "more/e.test": PASSES,
        "never/lit.local.cfg": "config.unsupported = True\n",
        "never/f.test": PASSES,
    }
    folder.write(files)
    (folder.root / "bin/seven").chmod(0o755)
    assert verdicts(folder, {}) == [("a.test", "pass"), ("b.test", "pass"), ("bad.test", "fail"), ("d.ll", "pass")]
    assert str(folder.root) not in (folder.root / "gantlet.toml").read_text()


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("if os.name == 'nt':\n    config.available_features.add('a')", 5),
        ("try:\n    import a\nexcept ImportError:\n    config.unsupported = True", 7),
        ("a = 'b'\nif os.getenv('A'):\n    a = 'c'\nconfig.substitutions.append(('%a', a))", 7),
        ("config.substitutions.append(('%a[0-9]', 'b'))", 4),
        ("config.environment['A'] = open('ran', 'w').name", 4),
        ("os.system('touch ran')", 4),
        ("def more(config):\n    config.excludes = ['a']\nmore(config)", 6),
        ("config.pipefail = False", 4),
        ("config.test_format = lit.formats.ShTest(preamble_commands=['true'])", 4),
        ("config.environment['A'] = '{0.__class__}'.format('')", 4),
        ("a = 'a'\n" + "a += a\n" * 60 + "config.environment['A'] = a", 65),
    ],
)
def test_what_takes_running_a_lit_config_is_reported_and_not_done(folder, code, line):
    data, warnings = converted(folder, {"lit.cfg.py": LIT + code, "a.test": PASSES})
    assert data == {"test": {"lit": {"dir": ".", "format": "lit", "include": ["*.test"]}}}
    assert f"lit.cfg.py:{line}: " in warnings and not (folder.root / "ran").exists()


def test_a_site_config_gives_its_values_to_the_config_that_it_loads(folder):
    site = "def path(p): ...\nconfig.tools = path('bin')\nconfig.gpu = False\n"
    config = """
from lit.llvm import llvm_config
from lit.llvm.subst import FindTool, ToolSubst
llvm_config.add_tool_substitutions(["opt", ToolSubst("%cc", FindTool("clang"), extra_args=["-O1"])], [config.tools])
config.available_features.add("gpu" if config.gpu else "cpu")
"""
    files = {
        "build/lit.site.cfg.py": site + "lit_config.load_config(config, '../test/lit.cfg.py')\n",
        "test/lit.cfg.py": LIT + config,
        "test/a.test": PASSES,
    }
    data, warnings = converted(folder, files)
    [target] = data["test"].values()
    assert (target["dir"], target["features"], warnings) == ("test", ["cpu"], "")
    assert target["env"] == {"PATH": "$CONFIG_DIR/build/bin:$PATH"}
    assert target["substitutions"] == {r"%cc\b": "clang -O1"}


def test_turnt_environments_and_nested_configs_keep_their_verdicts(folder):
    config = """
[envs.up]
command = "cat {filename} | grep -v ARGS | tr a-z A-Z | ./tool {args}"
[envs.count]
command = "wc -l < {filename}"
output.lines = "-"
out_dir = "saved"
[envs.slow]
command = "false"
default = false
"""
    files = {
        "t/turnt.toml": config,
        "t/tool": '#!/bin/sh\ncat; echo "$@"\n',
        "t/deep/a.txt": "ARGS: x y\na\n",
        "t/deep/a.out": "A\nx y\n",
        "t/deep/saved/a.lines": "3\n",
        "t/errors/turnt.toml": "command = 'sh {filename}'\nreturn_code = 3\noutput.err = '2'\n",
        "t/errors/b.txt": "echo ignored; echo no >&2; exit 3\n",
        "t/errors/b.err": "no\n",
    }
    folder.write(files)
    (folder.root / "t/tool").chmod(0o755)
    assert "t/turnt.toml:10: " in converted(folder, {})[1]
    assert verdicts(folder, {}) == [("a.txt", "fail"), ("a.txt", "pass"), ("b.txt", "pass")]
    assert '"-c"' not in (folder.root / "gantlet.toml").read_text()


def test_a_command_that_needs_a_shell_never_reads_a_name_as_code(folder):
    command = """x=1; echo $x {base} "{filename}" '{args}'; printf '%s.' {args}"""
    files = {
        "turnt.toml": f'command = """{command}"""',
        "a $(b).txt": "ARGS: c d\n",
        "a $(b).out": "1 a $(b) a $(b).txt c d\nc.d.",
    }
    assert verdicts(folder, files, "turnt.toml") == [("a $(b).txt", "pass")]


@pytest.mark.parametrize(
    "command", ["a 2>&1", "a *.c", "a || b", "A=1 a", "a $B", "a < b", "a -{args}", "a\nb", "a 3<b"]
)
def test_only_a_plain_pipeline_becomes_steps(folder, command):
    data, warnings = converted(folder, {"turnt.toml": f"\ncommand = '''{command}'''", "a.in": "", "a.out": ""})
    assert data["toolchains"]["turnt"][0]["command"][:2] == ["sh", "-c"] and "turnt.toml:2: " in warnings


def test_cram_takes_its_options_and_leaves_perl_alone(folder):
    files = {
        ".cramrc": "\ufeff[cram]\r\nshell = bash\rindent = 4\r\n",
        "t/a.t": "    $ echo ${BASH:+yes}\n    yes\n",
        "t/b.t": "    $ false\n",
        "t/perl.t": "use Test::More;\n",
    }
    assert verdicts(folder, files) == [("a.t", "pass"), ("b.t", "fail")]


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"lit.cfg": LIT, "a.test": PASSES, "gantlet.toml": "# mine"}, "--print"),
        ({"lit.cfg": "\nprint 'old'"}, "lit.cfg:2"),
        ({"lit.cfg": LIT}, "no test of this suite"),
        ({"turnt.toml": "command = "}, "turnt.toml"),
        ({"turnt.toml": "command = 'a {file}'", "a.in": ""}, "{file}"),
        ({"turnt.toml": "output = 1"}, "wrong type"),
    ],
)
def test_nothing_is_written_for_a_suite_that_cannot_be_converted(folder, files, said):
    before = tree_of(folder.write(files).root)
    assert said in folder.refused("init")
    assert tree_of(folder.root) == before


def test_a_lit_setting_of_the_wrong_kind_is_left_out_with_a_warning(folder):
    wrong = [
        "config.environment = lit.formats.ShTest()",
        "config.excludes = lit.formats.ShTest()",
        "config.test_source_root = 'a\\0'",
        "config.test_retry_attempts = '%d' % 1e999",
        "lit_config.maxIndividualTestTime = 1e999",
    ]
    data, warnings = converted(folder, {"lit.cfg": LIT + "\n".join(wrong), "a.test": PASSES})
    assert data["test"] == {"lit": {"dir": ".", "format": "lit", "include": ["*.test"]}}
    assert all(line in warnings for line in wrong[:2]) and all(f"lit.cfg:{at}:" in warnings for at in range(4, 9))
