"""`gantlet script NAME ...`: dragon-runner's grading scripts, with their old arguments and files."""

from __future__ import annotations

from importlib import import_module

from .._core import suggest
from .._errors import printable, refusal
from ._arguments import Parser, sentence
from ._exit import Exit

# Each script's module in this package, its function, and what it does. The function takes the program's name and
# the words after the script's, and returns the exit status.
SCRIPTS: dict[str, tuple[str, str, str]] = {
    "checkout": ("_repositories", "checkout", "put each repository at its last commit by a time"),
    "build": ("_repositories", "build", "run cmake and make in each repository"),
    "clean-build": ("_repositories", "clean_build", "remove each repository's build/"),
    "gather": ("_repositories", "gather", "copy each repository's tests to submitted-testfiles/"),
    "add_empty": ("_repositories", "add_empty", "pad each package to five tests"),
    "gen-config": ("_repositories", "gen_config", "write config.json, with each student's executable"),
    "grade-perf": ("_grade_perf", "main", "score a perf.csv: the mean of the fastest time over each team's own"),
    "grade": ("_script_grade", "grade", "turn a tournament's tables into points"),
}


def main(program: str, mode: str, words: list[str]) -> int:
    if not words or words[0].startswith("-"):
        parser = Parser(program, mode, "NAME ...", "grade toolchain_llvm.csv points.csv")
        scripts = "".join(f"\n  {name:<13}{purpose}" for name, (_, _, purpose) in SCRIPTS.items())
        parser.description = f"scripts:{scripts}\n\nSee `{program} script NAME --help`."
        parser.read(words)
        parser.print_help()
        return Exit.USAGE
    if words[0] not in SCRIPTS:
        raise refusal("usage", f"there is no script `{words[0]}`", suggest(printable(words[0]), list(SCRIPTS)))
    module, function, _ = SCRIPTS[words[0]]
    status: int = getattr(import_module(f".{module}", __package__), function)(program, words[1:])
    return status


def script_parser(program: str, name: str, operands: str, example: str) -> Parser:
    parser = Parser(program, "script", f"{name} {operands}", f"{name} {example}")
    parser.prog, parser.description = f"{parser.prog} {name}", sentence(SCRIPTS[name][2])
    return parser
