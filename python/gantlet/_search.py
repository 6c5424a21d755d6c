"""Finding a config. The pytest plugin uses this too, so it must not load the extension."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._options import StrPath

CONFIG_NAME = "gantlet.toml"
JSON_KEYS = (b'"testDir"', b'"testedExecutablePaths"')
LARGEST_CONFIG = 8 << 20


def is_config(path: StrPath) -> bool:
    """Much else is JSON, so its name is not enough. It is not parsed: a broken config must be reported."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    if not os.fspath(path).lower().endswith(".json"):
        return os.path.basename(path) == CONFIG_NAME
    with open(path, "rb") as file:
        text = file.read(LARGEST_CONFIG)
    return any(key in text for key in JSON_KEYS)


def holds_config(folder: str) -> bool:
    names = os.listdir(folder) if os.path.isdir(folder) and os.access(folder, os.R_OK) else []
    return CONFIG_NAME in names or any(is_config(os.path.join(folder, name)) for name in names)


def nearest_config(start: StrPath, top: StrPath | None = None) -> str | None:
    """The first gantlet.toml in or above `start`, and no higher than `top`."""
    folder = os.path.abspath(start)
    while not os.path.isfile(path := os.path.join(folder, CONFIG_NAME)):
        if folder in (os.path.dirname(folder), top and os.fspath(top)):
            return None
        folder = os.path.dirname(folder)
    return path


def usual_config() -> str:
    """The one in the working directory, or else the nearest above it."""
    above = None if holds_config(".") else nearest_config(".")
    return os.path.relpath(above) if above else "."


def split_operands(operands: list[str]) -> tuple[str, list[str]]:
    """The config and the selectors. Inside a gantlet.toml's project, the config need not be named."""
    if not operands:
        return usual_config(), []
    first = operands[0]
    around = (os.path.exists(first) and nearest_config(first)) or nearest_config(".")
    is_toml = first.lower().endswith(".toml") and os.path.isfile(first)
    if not around or is_toml or is_config(first) or holds_config(first):
        return first, operands[1:]
    return os.path.relpath(around), operands
