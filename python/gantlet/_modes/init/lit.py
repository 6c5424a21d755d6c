"""A lit suite as a target, and one more for each folder whose lit.local.cfg changes how its tests run."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field

from .constants import Record
from .draft import Draft, Table, folder_glob, literal_glob, walk
from .lit_config import CALLERS_PATH, Reader, literal_key, local_config, new_config

# In lit's order of preference.
CONFIGS = ("lit.site.cfg.py", "lit.site.cfg", "lit.cfg.py", "lit.cfg")
LOCAL_CONFIGS = ("lit.local.cfg.py", "lit.local.cfg")


@dataclass
class Part:
    """The folders whose tests have the same settings."""

    top: str
    settings: Table
    without: list[str] = field(default_factory=list)
    has_tests: bool = False


def convert(draft: Draft, files: list[str]) -> None:
    """A site config comes first, since it gives values to the config that it loads."""
    loaded: list[str] = []
    passed_over: list[str] = []
    for file in sorted(files, key=lambda file: (".site." not in os.path.basename(file), file.count(os.sep), file)):
        folder = os.path.dirname(file)
        if folder in map(os.path.dirname, loaded) or os.path.join(folder, "").startswith(tuple(passed_over)):
            continue
        config, own = new_config(), list[str]()
        Reader(draft, file, config, own).read()
        loaded += own
        templates = [name for name in CONFIGS[:2] if os.path.exists(os.path.join(folder, f"{name}.in"))]
        if templates and len(own) == 1:
            fix = f"run `init` on the {templates[0]} in your build folder"
            draft.note(file, 1, "the values that the build gives this config are not known", fix)
        top = os.path.normpath(os.path.join(folder, config.fields["test_source_root"] or os.path.dirname(own[-1])))
        parts = divide(draft, top, config, passed_over)
        if not parts:
            draft.note(file, 1, "no test of this suite was found", "check its `test_source_root` and `suffixes`")
        for part in parts:
            draft.targets[draft.name_for(part.top, "lit")] = target(draft, top, part)


def divide(draft: Draft, top: str, config: Record, passed_over: list[str]) -> list[Part]:
    """`passed_over` gains the folders in which lit does not look."""
    parts = [Part(top, settings(draft, top, config))]
    known = {os.path.dirname(top): (config, parts[0])}

    def prunes(folder: str) -> bool:
        config, part = known[os.path.dirname(folder)]
        if os.path.basename(folder) in ("Output", *config.fields["excludes"]):
            passed_over.append(os.path.join(folder, ""))
            return True
        if any(os.path.isfile(os.path.join(folder, name)) for name in CONFIGS):
            part.without.append(folder)
            return True
        return False

    for folder, names in walk(top, prunes):
        config, part = known[os.path.dirname(folder)]
        if local := next((name for name in LOCAL_CONFIGS if name in names), None):
            config = local_config(draft, os.path.join(folder, local), config)
            if (own := settings(draft, top, config)) != part.settings:
                part.without.append(folder)
                parts.append(part := Part(folder, own))
        known[folder] = config, part
        suffixes, others = config.fields["suffixes"], (*CONFIGS, *LOCAL_CONFIGS, *config.fields["excludes"])
        if not config.fields["unsupported"]:
            part.has_tests |= any(os.path.splitext(name)[1] in suffixes for name in names if name not in others)
    return [part for part in parts if part.has_tests]


def settings(draft: Draft, top: str, config: Record) -> Table:
    fields = config.fields
    if fields["unsupported"]:
        return {}
    substitutions: Table = {}
    for key, value in fields["substitutions"]:
        substitutions.setdefault(str(literal_key(str(key))), portable(draft, str(value).replace("\\\\", "\\")))
    env = {str(name): portable(draft, str(value)) for name, value in fields["environment"].items()}
    # Such tests expect to run away from their sources, and may write files where they run.
    runs_apart = (
        isinstance(place := fields["test_exec_root"], str) and os.path.normpath(os.path.join(top, place)) != top
    )
    return {
        "include": [f"*{literal_glob(str(suffix))}" for suffix in dict.fromkeys(fields["suffixes"])],
        "exclude": [literal_glob(str(name)) for name in dict.fromkeys(fields["excludes"]) if "/" not in str(name)],
        "features": list(dict.fromkeys(map(str, fields["available_features"]))),
        "cwd": draft.relative(cwd) if (cwd := fields["test_format"].cwd) else runs_apart and "$TMPDIR",
        "shell": fields["test_format"].is_external and "bash",
        "timeout": fields.get("maxIndividualTestTime"),
        "retries": fields.get("test_retry_attempts"),
        "env": {name: value for name, value in env.items() if (name, value) != ("PATH", "$PATH")},
        "substitutions": substitutions,
    }


def portable(draft: Draft, text: str) -> str:
    """Paths in the project start from the config's folder, so that the config can be committed."""
    folders = [draft.root]
    while not os.path.exists(os.path.join(folders[-1], ".git")) and folders[-1] != os.sep:
        folders.append(os.path.dirname(folders[-1]))
    text = text.replace("$", "$$")
    for depth, folder in enumerate(folders[:1] if folders[-1] == os.sep else folders):
        path = re.escape(folder.replace("$", "$$"))
        text = re.sub(rf"(?:(?<![\w./-])|(?<=-[IL])){path}(?![\w.+-])", "$CONFIG_DIR" + "/.." * depth, text)
    return re.sub(f"{CALLERS_PATH}(?=\\w)", "${PATH}", text).replace(CALLERS_PATH, "$PATH")


def target(draft: Draft, top: str, part: Part) -> Table:
    """Every part has the suite's `dir`, so that a test's id is its name in lit."""
    keys: Table = {"dir": draft.relative(top), "format": "lit", **part.settings}
    include, exclude = keys["include"], keys["exclude"]
    assert isinstance(include, list) and isinstance(exclude, list)
    if part.top != top:
        keys["include"] = [f"{folder_glob(part.top, top)}**/{glob}" for glob in include]
    return keys | {"exclude": exclude + [folder_glob(folder, top) for folder in part.without]}
