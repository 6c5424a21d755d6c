"""Finding one's way on the command line: mistyped modes, and completion in real shells."""

import re
import shlex

import pytest
from projects import PASSING, Terminal, needs
from targets import FILES, declare

from gantlet.cli._modes import split_mode


@pytest.mark.parametrize(
    ("line", "mode", "rest"),
    [
        ("-p arrays list x", "list", "-p arrays x"),
        ("-p list x", "regular", "-p list x"),
        ("-vp list", "regular", "-vp list"),
        ("-vj4 perf", "perf", "-vj4"),
        ("--label=a list", "list", "--label=a"),
        ("--policy grade tournament", "tournament", "--policy grade"),
        ("--team list check", "check", "--team list"),
        ("x list", "regular", "x list"),
        ("-v x list", "regular", "-v x list"),
        ("-- list", "regular", "-- list"),
    ],
)
def test_a_mode_is_the_first_operand_and_never_an_options_value(line, mode, rest):
    assert split_mode("gantlet", line.split()) == (mode, rest.split())


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("chekc", "did you mean `check`?"),
        ("Init", "did you mean `init`?"),
        ("tournamnet config.json --policy x", "did you mean `tournament`?"),
        ("watch", "did you mean `--watch`?"),
        ("run config.json", "leave it out"),
        ("zzzzz config.json", "`gantlet --help` lists the commands"),
    ],
)
def test_a_mistyped_mode_gets_the_nearest(folder, line, said):
    assert said in folder.suite({"p/a": PASSING}).refused(*line.split())


def test_a_selector_that_looks_like_a_mode_still_selects(folder):
    assert "1 passed" in declare(folder, FILES, {"tests/checks/a": "true"}).cli("checks").stdout


def test_a_plain_run_imports_no_other_mode(folder):
    done = folder.suite({"p/a": PASSING}).cli("-j", "1", "config.json", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = set(re.findall(r"\| +(\S+)$", done.stderr, re.M))
    unwanted = {
        "gantlet._modes.regular.watcher",
        "gantlet._modes.init",
        "gantlet._dragon_runner",
        "watchfiles",
        "shlex",
        "textwrap",
    }
    assert "gantlet._command.arguments" in imported and not imported & unwanted


SHELLS = {
    "bash": ("bash --norc", 'eval "$(gantlet completion bash)"'),
    "zsh": ("zsh -f", 'autoload -U compinit; compinit -uD; eval "$(gantlet completion zsh)"'),
    "fish": ("fish --no-config", "set fish_autosuggestion_enabled 0; gantlet completion fish | source"),
}
COMPLETED = {
    "tourn": "tournament ",
    "check --mini": "check --minimum-tests ",
    "--color=ne": "--color=never ",
    "--executable mine=gantlet.t": "--executable mine=gantlet.toml ",
    "script gen": "script gen-config ",
    "my": "my\\ dir/",
    "basics/1:o": "basics/1:one ",
    "tests/ba": "tests/basics/",
}


@pytest.mark.parametrize("shell", [pytest.param(shell, marks=needs("tmux", shell)) for shell in SHELLS])
def test_tab_completes_in_a_real_shell(folder, shell):
    declare(folder, FILES, {"tests/basics/1:one": "", "tests/my dir/b": ""})
    command, setup = SHELLS[shell]
    with Terminal(folder, f"HOME={shlex.quote(str(folder.root.parent))} {command}", 200) as terminal:
        terminal.press(f"{setup}; echo read''y", "Enter")
        terminal.wait_for("ready")
        for typed, whole in COMPLETED.items():
            terminal.press("C-u", f"gantlet {typed}", "Tab", "@")
            terminal.wait_for(f"gantlet {whole}@")


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("--sandbox ", ["auto", "require", "off"]),
        ("--error-match n", ["name", "name-and-line"]),
        ("--reporter js", ["json", "jsonl"]),
        ("config.json --executable ", ["sh"]),
        ("--toolchain ", ["shell"]),
        ("-p a", ["arrays"]),
        ("check --team ", ["me"]),
        ("config.json 'me/", ["me/arrays/"]),
        ("config.json li", []),
        ("gone.json --toolchain ", []),
    ],
)
def test_completion_offers_values_from_the_parser_and_the_project(folder, line, offers):
    done = folder.suite({"me/arrays/a": PASSING}).cli("completion", "zsh", f"--line=gantlet {line}")
    assert ([offer.partition("\t")[0] for offer in done.stdout.splitlines()[2:]], done.stderr) == (offers, "")


def test_the_first_worker_can_start_before_the_parsers_are_imported(folder):
    code = "import sys, gantlet.cli; print(sorted({'argparse', 'gantlet._api'} & set(sys.modules)))"
    assert folder.python(code) == "[]\n"
