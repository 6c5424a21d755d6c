"""Why a run could not be made, or was cut short. A failing test is never an exception."""

from __future__ import annotations

from ._core import Problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ._run import Run


class ConfigError(Exception):
    """A config, an option or another input cannot be used. `problems` holds all that is wrong with it."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.problems))

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback, which would only bury the message."""
        return [f"{type(self).__name__}:\n{self}"]


class NothingSelected(ConfigError):
    """There is no test to run."""


class Interrupted(KeyboardInterrupt):
    """An interrupt ended the run. `run` holds what had finished, with the rest cancelled."""

    def __init__(self, run: Run) -> None:
        self.run = run
        super().__init__(run)

    def __str__(self) -> str:
        return f"{self.run.stats}; the partial run is in `project.last_run`, and in this exception's `run`"

    def _render_traceback_(self) -> list[str]:
        return [f"Interrupted: {self}"]


def refusal(code: str, message: str, mend: str) -> ConfigError:
    return ConfigError([Problem._new(code, printable(message), printable(mend))])


def caution(code: str, message: str, mend: str) -> Problem:
    return Problem._warning(code, printable(message), printable(mend))


def printable(text: str) -> str:
    """A path that is not UTF-8 holds surrogates, which Rust refuses."""
    return text.encode(errors="backslashreplace").decode()
