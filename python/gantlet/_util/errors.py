"""Why a run could not be made, or was cut short. A failing test is never an exception."""

from __future__ import annotations

from .._core import Problem, run_options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

# The flags, besides the run options, that are keyword arguments too.
KEYWORDS = ("column", "force", "gradebook", "id-column", "out-of", "policy", "wheel")


class ConfigError(Exception):
    """A config, an option or another input cannot be used. `problems` holds all that is wrong with it."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__(self.problems)
        # Only a traceback shows these, so the command line's users never see them.
        self.__notes__ = self._in_python()

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.problems))

    def _in_python(self) -> list[str]:
        """The help names the command line's flags, which a caller in Python cannot give."""
        words = (word.strip("`,;:.()") for one in self.problems for word in one.help.split())
        names = {option.flags.rpartition("--")[2].split()[0]: option.name for option in run_options()}
        flags = dict.fromkeys(word[2:].partition("=")[0] for word in words if word.startswith("--"))
        spelt = [
            f"--{flag} is `{names.get(flag, flag.replace('-', '_'))}=`"
            for flag in flags
            if flag in names or flag in KEYWORDS
        ]
        return [f"In Python, options are keyword arguments: {', '.join(spelt)}."] if spelt else []

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback, which would only bury the message."""
        return [f"{type(self).__name__}:\n{self}", *self.__notes__]


class NothingSelected(ConfigError):
    """There is no test to run."""


def problem(code: str, message: str, fix: str) -> ConfigError:
    return ConfigError([Problem._new(code, printable(message), printable(fix))])


def warning(code: str, message: str, fix: str) -> Problem:
    return Problem._warning(code, printable(message), printable(fix))


def printable(text: str) -> str:
    """Escapes the surrogates of a path that is not UTF-8, since Rust refuses them."""
    return text.encode(errors="backslashreplace").decode()


class MissingExtra(ConfigError, ModuleNotFoundError):
    """Callers can catch it as a failed import, and the command line and IPython show it without a traceback."""


# The packages in each extra. They are named, since `pip install gantlet[extra]` would look for gantlet in an index.
EXTRAS = {
    "cluster": "distributed",
    "notebook": "ipywidgets matplotlib pandas",
    "serve": "starlette uvicorn",
    "watch": "watchfiles",
}


class needing:
    """Wrap it around the imports of an extra, so that a missing one says what to install."""

    def __init__(self, extra: str, feature: str) -> None:
        self._extra, self._feature = extra, feature

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, ModuleNotFoundError):
            package = (error.name or "a package").partition(".")[0]
            message = f"{self._feature} needs {package}, which is not installed"
            fix = f"install it in the same environment as gantlet: pip install {EXTRAS[self._extra]}"
            missing = MissingExtra([Problem._new("missing-extra", message, fix)])
            missing.name = error.name
            raise missing from None
