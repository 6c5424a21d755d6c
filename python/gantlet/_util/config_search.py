"""Finding a config. The pytest plugin uses this too, so it must not load the extension."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .files import StrPath

CONFIG_NAME = "gantlet.toml"
# Any one of these marks a config, so one with a misspelt key is still found.
JSON_KEYS = (b'"testdir"', b"testedexecutablepaths", b'"usesinstr"', b'"solutionexecutable"')
TOML_LINES = (
    rb"^\W{0,9}(toolchains|executables) *[].=]",
    rb"^\W{0,9}extends *=.{0,999}\.(json|toml)\b",
    rb"^\W{0,9}test\.[^[]{0,999}\b(dir|binary|sources|vectors|worker) *[].=]",
)
LARGEST_CONFIG = 8 << 20


def rough_text(path: StrPath) -> bytes:
    """The file in lower case. Dropping NULs lets a search find ASCII text in UTF-16 and UTF-32 too."""
    with open(path, "rb") as file:
        return file.read(LARGEST_CONFIG).replace(b"\0", b"").lower()


def is_config(path: StrPath) -> bool:
    """Many JSON files are not configs, so this looks for keys. It does not parse, so a broken config counts."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    if not os.fspath(path).lower().endswith(".json"):
        return os.path.basename(path) == CONFIG_NAME
    text = rough_text(path)
    return any(key in text for key in JSON_KEYS)


def paths_in(folder: str) -> list[str]:
    names = os.listdir(folder) if os.path.isdir(folder) and os.access(folder, os.R_OK) else []
    return [os.path.join(folder, name) for name in sorted(names)]


def has_config_suffix(path: StrPath) -> bool:
    return os.fspath(path).lower().endswith((".json", ".toml"))


def holds_config(folder: str) -> bool:
    return os.path.lexists(os.path.join(folder, CONFIG_NAME)) or any(map(is_config, paths_in(folder)))


def may_be_config(path: str) -> bool:
    """Whether it is a config, or one that is misnamed or cannot be read."""
    name = os.path.basename(path).lower()
    if os.path.isdir(path) or not has_config_suffix(name.removesuffix(".txt")) or name.startswith("."):
        return name == f".{CONFIG_NAME}"
    if name.startswith(CONFIG_NAME) or not os.access(path, os.R_OK):
        return True
    if not os.path.isfile(path):
        return False
    import re

    patterns = map(re.escape, JSON_KEYS) if ".json" in name else TOML_LINES
    return bool(re.search(b"|".join(patterns), rough_text(path), re.MULTILINE))


def nearest_config(start: StrPath, top: StrPath | None = None) -> str | None:
    """The first gantlet.toml in or above `start`, and no higher than `top`. A broken link counts."""
    folder = os.path.abspath(start)
    while not os.path.lexists(path := os.path.join(folder, CONFIG_NAME)):
        if folder in (os.path.dirname(folder), top and os.fspath(top)):
            return None
        folder = os.path.dirname(folder)
    return path


def project_around(start: str) -> str | None:
    """The nearest gantlet.toml, unless another config lies on the way to it. For several, it is their folder."""
    outer, folder = nearest_config(start), os.path.abspath(start)
    while outer and folder != os.path.dirname(outer):
        found = list(filter(may_be_config, paths_in(folder)))
        if found := list(filter(is_config, found)) or found:
            return os.path.relpath(found[0] if len(found) == 1 else folder)
        folder = os.path.dirname(folder)
    return outer and os.path.relpath(outer)


def usual_config() -> str:
    """The config in the working directory, or else the nearest above it."""
    return "." if holds_config(".") else project_around(".") or "."


def split_operands(operands: list[str]) -> tuple[str, list[str]]:
    """The config and the selectors. Inside a gantlet.toml's project, the config need not be named."""
    if not operands:
        return usual_config(), []
    first = operands[0]
    is_toml = first.lower().endswith(".toml") and os.path.isfile(first)
    if is_toml or is_config(first) or holds_config(first):
        return first, operands[1:]
    around = (os.path.exists(first) and project_around(first)) or project_around(".")
    if not around:
        return first, operands[1:]
    # In a project's own folder, a path names one of its tests, even if another config lies beside that test.
    is_ours = os.path.lexists(CONFIG_NAME) and nearest_config(first) == nearest_config(".")
    return CONFIG_NAME if is_ours else around, operands
