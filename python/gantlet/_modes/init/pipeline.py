"""A turnt command as a toolchain's steps."""

from __future__ import annotations

import re
import shlex
from string import Formatter

from .draft import Table

# Private characters stand for turnt's fields while the command is split.
FILE, BASE, ARGS = "\ue000", "\ue001", "\ue002"
FIELDS = {"filename": FILE, "base": BASE, "args": ARGS}
PLAIN = r"""(?:[^\s|&;<>()$`\\"'*?\[#~]|\\[^\n]|'[^']*'|"[^"$`\\]*")+"""
TOKEN = re.compile(rf"(?:[ \t]|\\\n)*(\|(?!\|)|<(?![<&>(])|{PLAIN}(?=[\s|]|\Z)|{PLAIN}(?<!\d)(?=<))")
QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|.""", re.DOTALL)
SHELL_WORDS = {"!", ".", ":", "{", "cd", "command", "echo", "eval", "exec", "exit", "export", "set", "time", "ulimit"}


def marked(command: str) -> str:
    """Raises ValueError for a field that turnt does not have."""
    parts = list(Formatter().parse(command.strip()))
    if unknown := [name for _, name, _, _ in parts if name is not None and name not in FIELDS]:
        raise ValueError(f"turnt has no field `{{{unknown[0]}}}`")
    return "".join(text + FIELDS.get(name or "", "") for text, name, _, _ in parts)


def stages(command: str) -> list[tuple[list[str], bool]] | None:
    """Each program's words, and whether its stdin is redirected from the test. None if that takes a shell."""
    found: list[list[str]] = [[]]
    at = 0
    while at < len(command):
        if not (token := TOKEN.match(command, at)):
            return None
        at = token.end()
        if token[1] == "|":
            found.append([])
        else:
            found[-1].append(token[1])
    if len(found) > 1 and found[0] == ["cat", FILE]:
        found = [[*found[1], "<", FILE], *found[2:]]
    result: list[tuple[list[str], bool]] = []
    for words in found:
        if reads_test := "<" in words:
            at = words.index("<")
            if result or words[at + 1 : at + 2] != [FILE]:
                return None
            del words[at : at + 2]
        if not words or "<" in words or any(ARGS in word and word != ARGS for word in words):
            return None
        if words[0] in SHELL_WORDS or words[0] == ARGS or re.match(r"\w+=", words[0]):
            return None
        result.append(([shlex.split(word)[0] for word in words], reads_test))
    return result


def word_of(word: str) -> str:
    return word.replace("$", "$$").replace(FILE, "${TEST}").replace(BASE, "${TEST_STEM}").replace(ARGS, "$ARGS")


def step(words: list[str], is_fed: bool) -> Table:
    command = [re.sub(r"^\$\{(\w+)\}$", r"$\1", word_of(word)) for word in words]
    return {"command": command, "stdin": "$INPUT"} if is_fed else {"command": command}


def shell_step(command: str) -> Table:
    """The test's names are passed as arguments, so that the shell never reads one as code."""

    def refer(match: re.Match[str]) -> str:
        text = match[0]
        form = {"'": "'\"{}\"'", '"': "{}"}.get(text[0], '"{}"')
        text = text.replace(FILE, form.format("${turnt_file}")).replace(BASE, form.format("${turnt_base}"))
        return text.replace(ARGS, form.format("$*" if len(text) > 1 else "$@"))

    script = "turnt_file=$1 turnt_base=$2; shift 2; " + QUOTED.sub(refer, command)
    return {"command": ["sh", "-c", script.replace("$", "$$"), "sh", "$TEST", "$TEST_STEM", "$ARGS"]}
