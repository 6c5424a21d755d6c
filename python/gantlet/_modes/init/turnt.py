"""A turnt.toml as a target and a toolchain for each of its default environments."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

from ..._core import toml_data
from . import pipeline
from .draft import Draft, Table, folder_glob, literal_glob, read_bytes, walk

CONFIG = "turnt.toml"
TYPES = {"command": str, "output": dict, "return_code": int, "out_dir": str, "default": bool, "diff": str}
STREAMS = {"-": "stdout_file", "2": "stderr_file"}
FOLDER_TESTS = ("a folder cannot be a test", "make a file in each folder the test, with `include`")
UNMATCHED = {
    "todo": ("`todo` is not carried over", "list the tests that fail in `known_failures`"),
    "binary": (
        "gantlet looks for `ARGS:` and the like in binary tests too",
        'if they hold any, remove `format = "turnt"`',
    ),
    "opts_file": FOLDER_TESTS,
    "out_base": FOLDER_TESTS,
    "args": ("turnt ignores `args` in its config, so it is left out", "for default arguments, set the target's `args`"),
}


@dataclass
class Environment:
    draft: Draft
    file: str
    name: str
    keys: dict[str, Any]

    def note(self, key: str, message: str, fix: str) -> None:
        text = read_bytes(self.file).decode(errors="replace")
        header = re.search(rf"^[^#\n]*envs\W+{re.escape(self.name)}(?![\w-])", text, re.MULTILINE)
        start = header.start() if header and self.name else 0
        found = re.compile(rf"^[^#\n=]*\b{re.escape(key)}\b", re.MULTILINE).search(text, start)
        self.draft.note(self.file, text.count("\n", 0, found.start() if found else start) + 1, message, fix)

    def snapshots(self) -> dict[str, str]:
        """Each snapshot's path from the test's folder, and the output that it holds."""
        folder, outputs = self.keys.get("out_dir", "."), self.keys.get("output", {"out": "-"})
        return {os.path.normpath(f"{folder}/{{stem}}.{ending}"): str(output) for ending, output in outputs.items()}

    def is_sound(self) -> bool:
        wrong = [key for key, kind in TYPES.items() if key in self.keys and type(self.keys[key]) is not kind]
        for key in wrong:
            self.note(key, f"`{key}` has the wrong type, so its environment is left out", "correct it")
        return not wrong


def convert(draft: Draft, file: str) -> None:
    data, top = json.loads(toml_data(file)), os.path.dirname(file)
    tables = data.get("envs", {"": data})
    if not isinstance(tables, dict) or not all(isinstance(keys, dict) for keys in tables.values()):
        Environment(draft, file, "", {}).note("envs", "`envs` must hold a table for each environment", "correct it")
        return
    every = [found for name, keys in tables.items() if (found := Environment(draft, file, name, keys)).is_sound()]
    defaults = [environment for environment in every if environment.keys.get("default", True)]
    if others := [environment for environment in every if environment not in defaults]:
        names = ", ".join(other.name or "default" for other in others)
        fix = "to convert one, remove its `default = false` and run `init --print`"
        others[0].note("default", f"the environments with `default = false` are left out: {names}", fix)
    if not defaults or not (tests := find_tests(top, every)):
        return
    for environment in defaults:
        for key in sorted(environment.keys.keys() - TYPES.keys()):
            if environment.keys[key]:
                environment.note(key, *UNMATCHED.get(key, (f"turnt has no key `{key}`", "check its spelling")))
        if steps := toolchain(environment):
            name = draft.name_for(top, "turnt", environment.name if len(defaults) > 1 else "")
            draft.toolchains[name] = steps
            place = {"dir": draft.relative(top), "format": "turnt", **tests}
            draft.targets[name] = {**place, "toolchains": [name], "expect": expect(environment)}


def find_tests(top: str, every: list[Environment]) -> Table | None:
    """turnt is told its tests on the command line. Here they are the kinds of file that have snapshots."""
    nested: list[str] = []

    def has_own_config(folder: str) -> bool:
        nested.extend([folder] if os.path.isfile(os.path.join(folder, CONFIG)) else [])
        return folder in nested[-1:]

    files = [os.path.join(folder, name) for folder, names in walk(top, has_own_config) for name in names]
    templates = {template for environment in every for template in environment.snapshots()}

    def snapshots_of(file: str) -> set[str]:
        folder, stem = os.path.split(os.path.splitext(file)[0])
        return {os.path.normpath(os.path.join(folder, name.replace("{stem}", stem))) for name in templates}

    endings = tuple(template.partition("{stem}")[2] for template in templates)
    others = [file for file in files if os.path.basename(file) != CONFIG and not file.endswith("gantlet.toml")]
    others = [file for file in others if not file.endswith((*endings, ".out"))]
    tests = [file for file in others if any(map(os.path.isfile, snapshots_of(file)))]
    counts = Counter(os.path.splitext(file)[1] for file in tests or others)
    if not counts:
        every[0].note(
            "command", "there is no test beside this config, so it is left out", "add a test, and its snapshot"
        )
        return None
    # Of two files with one snapshot, such as a program and its input, the test is of the commoner kind.
    ranked = sorted(tests, key=lambda file: -counts[os.path.splitext(file)[1]])
    by_stem = {os.path.splitext(file)[0]: file for file in reversed(ranked)}
    kinds = sorted({os.path.splitext(file)[1] for file in by_stem.values()}) or [counts.most_common(1)[0][0]]
    if len(by_stem) < len(tests) or not tests:
        why = "several files share a snapshot" if tests else "no file has a snapshot"
        every[0].note("command", f"{why}, so `include` is a guess", "check that it names the tests, and only those")
    include = []
    for kind in kinds:
        alike = [file for file in others if os.path.splitext(file)[1] == kind]
        folders = {os.path.dirname(file) for file in (tests or alike) if os.path.splitext(file)[1] == kind}
        if not kind:
            include += [f"/{literal_glob(os.path.relpath(file, top))}" for file in alike if file in (tests or alike)]
        elif folders == set(map(os.path.dirname, alike)):
            include.append(f"*{literal_glob(kind)}")
        else:
            include += [f"{folder_glob(folder, top)}*{literal_glob(kind)}" for folder in sorted(folders)]
    hidden = [
        f"*{literal_glob(ending)}" for ending in sorted(set(endings)) if os.path.splitext("a" + ending)[1] in kinds
    ]
    return {"include": include, "exclude": [folder_glob(folder, top) for folder in nested] + hidden}


def toolchain(environment: Environment) -> list[Table] | None:
    if "command" not in environment.keys:
        environment.note("command", "there is no `command`, so a test with no `CMD:` will fail", "give each test one")
        return [{"command": ["false"]}]
    try:
        command = pipeline.marked(environment.keys["command"])
    except ValueError as error:
        environment.note("command", f"this command is left out: {error}", "double each brace that is meant as text")
        return None
    if not (stages := pipeline.stages(command)):
        fix = "if it writes files, tests that run at once must not share them"
        environment.note("command", "this command is more than a pipeline, so it still runs in `sh`", fix)
        return [pipeline.shell_step(command)]
    draft, top = environment.draft, os.path.dirname(environment.file)

    def from_root(word: str, is_program: bool) -> str:
        """A step's program is found from the config's folder, and so is an argument that names something there."""
        is_path = "/" in word if is_program else re.search("[/.]", word) and os.path.exists(f"{draft.root}/{word}")
        if not is_path or os.path.isabs(word) or top == draft.root or word in (".", "./"):
            return word
        moved = draft.relative(os.path.join(top, word))
        return moved if "/" in moved else f"./{moved}"

    return [
        pipeline.step([from_root(word, at == 0) for at, word in enumerate(words)], reads_test or number > 0)
        for number, (words, reads_test) in enumerate(stages)
    ]


def expect(environment: Environment) -> Table:
    keys: Table = {}
    files = {}
    for snapshot, output in environment.snapshots().items():
        output = output.replace("{filename}", "{name}").replace("{base}", "{stem}")
        if STREAMS.get(output) in keys or output in files or "../" in output:
            fix = "compare it in a last step of the toolchain, with `cmp`"
            environment.note("output", f"the snapshot `{snapshot}` of `{output}` is not compared", fix)
        elif output in STREAMS:
            keys[STREAMS[output]] = snapshot
        else:
            files[output] = snapshot
    if "stdout_file" not in keys:
        keys["stdout"] = "ignore"
    elif keys["stdout_file"] == "{stem}.out":
        del keys["stdout_file"]
    return keys | {
        key: value for key, value in [("files", files), ("exit", environment.keys.get("return_code"))] if value
    }
