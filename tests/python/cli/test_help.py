"""The help of every command is true, and the manual's list of options is made from it."""

import os
import re
import shlex

import pytest
from projects import PASSING, ROOT

from gantlet._api import project
from gantlet._command.help import sections
from gantlet._dragon_runner.scripts.command import SCRIPTS
from gantlet._engine.running import make_plan
from gantlet.cli import main
from gantlet.cli._modes import MODES, parser_of, split_mode

COMMANDS = [*MODES, *(f"script {name}" for name in SCRIPTS)]
PAGE = ROOT / "docs/command-line.md"
GENERATED = re.compile(r"(?<=regenerate this part\. -->\n).*(?=<!-- End)", re.S)
# A valid value for each option of the commands that run tests, by its flag or else by the name of its value.
VALUES = {"N": "2", "SECONDS": "30", "SIZE": "1M", "RULE": "exact", "MODE": "auto", "WHEN": "never", "TIME": "1s"}
VALUES |= {"FILE": "written", "DIR": "out", "I/N": "1/1", "off": "off", "OPTION": "-q", "NAME[=FILE]": "compact"}
VALUES |= {"--package": "p", "--debug-package": "tests/p", "--label": "x", "--exclude": "b", "--exclude-label": "y"}
VALUES |= {"--executable": "sh", "--toolchain": "shell", "--policy": "default", "--cluster": "never-used"}
IS_BLESSING = os.environ.get("GANTLET_BLESS") == "1"


class Planned(BaseException):
    """Ends a command once the core has accepted its options."""


def help_of(capsys, program, *words):
    with pytest.raises(SystemExit) as exit:
        main(program, [*words, "--help"])
    assert exit.value.code == 0
    return capsys.readouterr().out


@pytest.fixture(autouse=True)
def eighty_columns(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


def test_the_first_help_fits_a_screen_and_names_every_command(capsys):
    text = help_of(capsys, "gantlet")
    assert len(text.splitlines()) < 24 and max(map(len, text.splitlines())) < 80
    assert set(MODES) - set(re.findall(r"\w+", text)) == {"script"}
    assert "--timeout" in help_of(capsys, "gantlet", "regular") and "--timeout" in help_of(capsys, "dragon-runner")


@pytest.mark.parametrize("program", ["gantlet", "dragon-runner"])
def test_each_help_describes_every_argument_and_has_examples_that_parse(capsys, program):
    for command in COMMANDS:
        text, parser = help_of(capsys, program, *command.split()), parser_of(program, *command.split())
        rows = dict(row for rows in sections(parser).values() for row in rows)
        assert parser.about.endswith(".") and all(len(about.split()) >= 4 for about in rows.values()), command
        operands = set(re.findall(r"\b[A-Z_]+\b", re.sub(r"--\w+ \w+", "", parser.usage)))
        assert operands <= rows.keys() or command == "script", command
        unlisted = {one.flags[-1] for one in parser._declared if one.is_option and "help" not in one.settings}
        assert unlisted <= {"--version"} or (command, unlisted) == ("serve", {"--sandbox"})
        prose, examples = re.split(r"\nExamples?:\n", text)
        assert max(map(len, prose.splitlines())) < 80, command
        for line in (line for line in examples.splitlines() if not line.startswith("  #")):
            assert len(line) < 80 or program != "gantlet", line
            mode, words = split_mode(program, shlex.split(line.partition(">")[0])[1:])
            script = [words.pop(0)] if mode == "script" else []
            assert parser_of(program, mode, *script).read(words).mode == command.split()[0]


@pytest.mark.parametrize(
    "mode", [mode for mode in MODES if parser_of("gantlet", mode).operands.keys() & {"SELECTOR", "TEST"}]
)
def test_a_command_that_plans_a_run_accepts_every_option_that_it_lists(folder, monkeypatch, capsys, mode):
    def plan_and_stop(*arguments):
        raise Planned([warning.message for warning in make_plan(*arguments).warnings if warning.code == "no-effect"])

    monkeypatch.setattr(project, "make_plan", plan_and_stop)
    monkeypatch.chdir(folder.suite({"p/a": f"{PASSING}\n#//LABELS: x", "p/b": "#//LABELS: y"}).root)
    options = {
        one.flags[-1]: one.settings.get("metavar") for one in parser_of("gantlet", mode).listed() if one.is_option
    }
    words = {flag: f"{flag}={VALUES.get(flag) or VALUES[value]}" if value else flag for flag, value in options.items()}
    # These two exclude each other, and the other four need more than a plan.
    for rival in ("--retries", "--repeat") if {"--retries", "--repeat"} <= words.keys() else [None]:
        left_out = rival, "--undo", "--watch", "--verify", "--failed"
        with pytest.raises(Planned) as planned:
            main("gantlet", [mode, "config.json", "p/a", *(words[flag] for flag in words if flag not in left_out)])
            pytest.fail(capsys.readouterr().err)
        assert planned.value.args == ([],)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("bless --resume", "`gantlet bless` does not take `--resume`: it always runs the tests again"),
        ("review -f", "does not take `-f`: it needs the output of every selected test"),
        ("perf --repeat=3", "use `--repeats`"),
        ("debug a -j4", "does not take `-j`"),
        ("grade --timeout 5", "set that in the config"),
        ("--timeot 5", "did you mean `--timeout`?\n"),
        ("--repeats 2", "did you mean `--repeat`?\n"),
        ("--dry-run", "`gantlet` has no option `--dry-run`; that is an option of `gantlet bless`\n"),
        ("--port 80", "that is an option of `gantlet serve`\n"),
        ("list --timeout 1", "`gantlet list` has no option `--timeout`\n"),
        ("--include a", "has no option `--include`\n"),
        ("--no-color", "has no option `--no-color`\n"),
        ("--passed", "has no option `--passed`\n"),
        ("perf --job 2", "has no option `--job`\n"),
    ],
)
def test_an_option_that_a_command_lacks_gets_a_reason_and_no_misleading_hint(capsys, line, said):
    with pytest.raises(SystemExit) as exit:
        main("gantlet", line.split())
    assert exit.value.code == 2 and said in capsys.readouterr().err


def test_the_manual_lists_the_options_of_a_run_as_the_help_does():
    def cell(about):
        about = re.sub(r"(?<![`\w])(--?[a-z][\w-]*|=PATH|module:Class|NO_COLOR)", r"`\1`", about)
        return about[0].upper() + about[1:]

    text = ""
    for title, rows in [*sections(parser_of("gantlet", "regular")).items()][1:]:
        text += f"\n### Options for {title.lower()}\n\n| Option | Meaning |\n|---|---|\n"
        text += "".join(f"| `{name}` | {cell(about)} |\n" for name, about in rows)
    if IS_BLESSING:
        PAGE.write_text(GENERATED.sub(lambda _: f"{text}\n", PAGE.read_text()))
    assert GENERATED.findall(PAGE.read_text()) == [f"{text}\n"]
