"""The plugin's flags and ini options, and their meaning in the Python API."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from .._engine.options import Options

# The user property of a test that passed only when it was retried. It survives xdist, and goes to JUnit files.
FLAKY = "gantlet_flaky"
# Each is a flag, and an ini option that the flag overrides.
SETTINGS = {
    "jobs": (
        "N",
        "how many tests to run at once (default: the number of CPUs); with 1, no test starts before pytest reaches it",
    ),
    "timeout": ("SECONDS", "the time limit for each step of a test, such as 10, 500ms or 1m"),
    "output_limit": ("SIZE", "the most that a step may write to each of its outputs, such as 64M"),
    "error_match": ("RULE", "how closely an error must match the expected one: name, name-and-line, course or exact"),
    "sandbox": ("MODE", "whether to confine the programs: auto, require or off"),
}


def declare(parser: pytest.Parser) -> None:
    add = parser.getgroup("gantlet").addoption
    add(
        "--gantlet-executable",
        action="append",
        metavar="NAME[=PATH]",
        help="test only this executable, and with =PATH use that program for it",
    )
    add("--gantlet-toolchain", action="append", metavar="NAME", help="use only this toolchain")
    add(
        "--gantlet-exclude",
        action="append",
        metavar="GLOB",
        help="leave out the tests that match this selector or glob",
    )
    add("--gantlet-exclude-label", action="append", metavar="NAME", help="leave out the tests with this label")
    add(
        "--gantlet-retries",
        type=int,
        metavar="N",
        help="run a failing test up to N more times, and report it as FLAKY if it then passes",
    )
    add("--gantlet-repeat", type=int, metavar="N", help="run each test N times, and fail it if any run fails")
    add("--gantlet-keep", action="store_true", help="keep the working folder of each failed test")
    add("--gantlet-bless", action="store_true", help="first save what the tests print now as their expected output")
    add("--gantlet-shrink", action="store_true", help="add a small example and suspect lines to each failure")
    for name, (metavar, purpose) in SETTINGS.items():
        add(f"--gantlet-{name.replace('_', '-')}", metavar=metavar, help=purpose)
    parser.addini("gantlet_timeout", "the limit for each step, in seconds", type="float", default=None)
    for name in "jobs", "output_limit", "error_match", "sandbox":
        parser.addini(f"gantlet_{name}", SETTINGS[name][1], default=None)
    parser.addini("gantlet_configs", "gantlet configs to collect, besides each gantlet.toml", type="paths")


def listed_configs(config: pytest.Config) -> list[Path]:
    paths = [Path(os.path.abspath(path)) for path in config.getini("gantlet_configs")]
    for path in paths:
        if not path.is_file():
            raise pytest.UsageError(f"gantlet_configs names {path}, which is not a file; give the path of a config")
    return paths


def run_options(config: pytest.Config) -> Options:
    def setting(name: str) -> Any:
        return config.getoption(f"gantlet_{name}") or config.getini(f"gantlet_{name}")

    executables = (given.partition("=") for given in config.getoption("gantlet_executable") or ())
    return {
        "executables": {name: from_start(path, config) if path else None for name, _, path in executables},
        "toolchains": config.getoption("gantlet_toolchain") or (),
        "exclude": config.getoption("gantlet_exclude") or (),
        "exclude_labels": config.getoption("gantlet_exclude_label") or (),
        "retries": config.getoption("gantlet_retries"),
        "repeat": config.getoption("gantlet_repeat"),
        "keep": config.getoption("gantlet_keep"),
        "jobs": jobs_at_once(config),
        "timeout": setting("timeout"),
        "output_limit": setting("output_limit"),
        "error_match": setting("error_match"),
        "sandbox": setting("sandbox"),
    }


def jobs_at_once(config: pytest.Config) -> int | None:
    given = config.getoption("gantlet_jobs") or config.getini("gantlet_jobs")
    if given is None:
        return None
    if not re.fullmatch("[1-9][0-9]{0,3}", str(given)):
        raise pytest.UsageError(f"`{given}` is not a valid number of jobs; give --gantlet-jobs a whole number from 1")
    return int(given)


def from_start(program: str, config: pytest.Config) -> Path | str:
    """A test may have changed the working directory by the time that its fixture needs the program."""
    path = config.invocation_params.dir / program
    return path if path.exists() else program


def with_our_flags(advice: str) -> str:
    """The core's advice names the command line's flags. Under pytest, `--timeout` is another plugin's."""
    advice = advice.replace("`gantlet bless`", "`--gantlet-bless`")
    flags = "timeout|output-limit|error-match|executable|toolchain|keep|sandbox|exclude|retries|repeat"
    return re.sub(rf"(?<![\w-])--({flags})\b", r"--gantlet-\1", advice)


def for_pytest(problems: object) -> str:
    """The text of an error or a warning. The lines that it quotes from the user's files stay as they are."""
    return re.sub(r"(?m)^(?:error\[usage\]| *= help):.*", lambda line: with_our_flags(line[0]), str(problems))
