"""The `dragon-runner` command's own spellings of options, and its defaults."""

from __future__ import annotations

import sys
from argparse import Action, Namespace
from collections.abc import Callable

from .._api.project import Project
from .._command.arguments import Parser

# dragon-runner accepts any prefix of these. Our own options must not make such a prefix ambiguous.
OLD_FLAGS = (
    *("--debug-package", "--fail-log", "--fast-fail", "--help", "--output", "--package", "--port", "--runtime"),
    *("--show-testcase", "--solution-name", "--time", "--timeout", "--verbosity", "--verify"),
)


# The modes that behave differently under `dragon-runner`, each with its module.
OWN_MODES = {mode: f"_dragon_runner.{mode}" for mode in ("memcheck", "perf", "tournament")}
MORE_MODES = """

This command takes dragon-runner's configs and options, and keeps its defaults. Its other modes are `tournament`,
`perf`, `memcheck`, `serve` and `script`, and each has its own --help. `gantlet --help` lists the newer commands."""


class DragonRunnerParser(Parser):
    title = "Dragon Runner API"
    usual_reporter = "classic"
    usual_error_rule = "course"
    has_overview = False

    def describe(self, operands: str, about: str, examples: dict[str, str]) -> None:
        super().describe(operands, about + MORE_MODES * self._is_main, examples)

    def usual_sandbox(self, project: Project) -> str | None:
        if self.get_default("mode") != "memcheck" or project._core.sandbox:
            return None
        print(
            "hint: these programs run as you, and can read the answers; `--sandbox auto` confines them", file=sys.stderr
        )
        return "off"

    def read(self, words: list[str], on_unknown: Callable[[Namespace, str], None] | None = None) -> Namespace:
        end = words.index("--") if "--" in words else len(words)
        words = [*map(self._in_full, words[:end]), *words[end:]]
        # dragon-runner only counts `--verbosity`, so a config's name may follow it.
        pairs = zip(words, [*words[1:], ""], strict=False)
        words = ["-v" if word == "--verbosity" and not after.isdigit() else word for word, after in pairs]
        arguments = super().read(words, on_unknown)
        if getattr(arguments, "debug_package", None) == "":
            arguments.debug_package = None
        return arguments

    def option(self, word: str) -> Action | None:
        return super().option(self._in_full(word))

    def _in_full(self, word: str) -> str:
        """Expands an abbreviated flag."""
        start, equals, value = word.partition("=")
        if not start.startswith("--") or start == "--":
            return word
        flags = [flag for flag in OLD_FLAGS if flag.startswith(start) and flag in self._option_string_actions]
        return flags[0] + equals + value if len(flags) == 1 and start not in self._option_string_actions else word
