"""Cram transcripts, and the options in a .cramrc or .pryskrc, as a target."""

from __future__ import annotations

import configparser
import io
import os
import re
import shlex

from .draft import Draft, Table, literal_glob, read_bytes

COMMAND = re.compile(rb"^( +)\$ ", re.MULTILINE)
PERL = re.compile(rb"\A#!.*perl|^use (strict|warnings|Test)\b", re.MULTILINE)
WITHOUT_EFFECT = {"quiet", "verbose", "interactive", "yes", "no", "color", "keep-tmpdir", "xunit-file", "debug"}


def convert(draft: Draft, files: list[str]) -> None:
    """Perl's tests end in `.t` too, so only a file with a command shows where the suite is."""
    indents, perl = {}, []
    for file in files:
        text = read_bytes(file)
        if PERL.search(text):
            perl.append(file)
        elif found := {len(spaces) for spaces in COMMAND.findall(text)}:
            indents[file] = found
    if not indents:
        return
    top = os.path.commonpath([os.path.dirname(file) for file in indents])
    others = [f"/{literal_glob(os.path.relpath(file, top))}" for file in perl if file.startswith(top + os.sep)]
    target: Table = {"dir": draft.relative(top), "format": "cram", "exclude": others}
    # With the wrong indent every test would be empty.
    if 2 not in (seen := set().union(*indents.values())):
        target["indent"] = min(seen)
    folders = dict.fromkeys([draft.root, top])
    for file in (os.path.join(folder, name) for folder in folders for name in (".cramrc", ".pryskrc")):
        if os.path.isfile(file):
            target |= options(draft, file)
    draft.targets[draft.name_for(top, "cram")] = target


def options(draft: Draft, file: str) -> Table:
    text, parser = read_bytes(file).decode("utf-8-sig", "replace"), configparser.ConfigParser(interpolation=None)
    keys: Table = {}
    try:
        parser.read_file(io.StringIO(text, newline=None), os.path.basename(file))
        given = {key: value for name in ("cram", "prysk") if name in parser for key, value in parser[name].items()}
        given = {key.replace("_", "-"): value for key, value in given.items()}
        if "shell" in given or "shell-opts" in given:
            keys["shell"] = [given.pop("shell", "/bin/sh"), *shlex.split(given.pop("shell-opts", ""))]
        if "indent" in given:
            keys["indent"] = int(given.pop("indent"))
    except (configparser.Error, ValueError) as error:
        draft.note(
            file, getattr(error, "lineno", 1), f"this cannot be read: {error}", "set `shell` and `indent` yourself"
        )
        return keys
    for key in sorted(given.keys() - WITHOUT_EFFECT):
        line = text.replace("_", "-").lower().partition(key)[0].count("\n") + 1
        draft.note(file, line, f"gantlet has no option like `{key}`", "if the tests need variables, set them in `env`")
    return keys
