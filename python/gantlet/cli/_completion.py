"""`gantlet completion SHELL`. The shell's script asks the real parsers at each Tab, so it cannot go stale."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
from argparse import SUPPRESS, Namespace
from collections.abc import Iterable

from .._api.project import load
from .._command.arguments import Parser
from .._command.exit import Exit
from .._dragon_runner.scripts.command import SCRIPTS
from .._modes import DEFAULT_MODE
from .._util.config_search import split_operands
from .._util.errors import ConfigError
from ..reporters.registry import BUILT_IN
from ._modes import MODES, parser_of, split_mode

TAKES_A_PATH = re.compile("FILE|PATH|DIR|CSV")
# The values of the options that have these metavars.
VALUES: dict[object, Iterable[str]] = {
    "MODE": ("auto", "require", "off"),
    "RULE": ("name", "name-and-line", "course", "exact"),
    "NAME[=FILE]": BUILT_IN,
}
# Each passes the line up to the cursor. The reply's first line is `files` if those are wanted too. Its second is the
# start of the word that is settled, such as `--color=`. Each further one is a way to go on, a tab, and what it means.
SCRIPT_FOR = {
    "bash": r"""
_gantlet() {
  local reply line word=$2
  { read -r reply; read -r line; COMPREPLY=()
    while IFS= read -r line; do COMPREPLY+=("${line%%$'\t'*}"); done
  } < <(PROGRAM completion bash --line="${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
  compopt -o filenames
  [[ ${COMPREPLY[0]} == */ ]] && compopt -o nospace
  if [[ $reply == files && ${#COMPREPLY[@]} == 0 ]]; then
    compopt -o default
  elif [[ $reply == files ]]; then
    while IFS= read -r line; do COMPREPLY+=("$line"); done < <(compgen -f -- "$word")
  fi
}
complete -F _gantlet gantlet dragon-runner
""",
    "zsh": r"""
#compdef gantlet dragon-runner
_gantlet() {
  local -a reply offers folders
  local before=$compstate[nmatches]
  reply=("${(@f)$(PROGRAM completion zsh --line="${words[1,CURRENT-1]} $QIPREFIX$PREFIX" 2>/dev/null)}")
  compset -p ${#reply[2]}
  offers=(${${reply[3,-1]//:/\\:}/$'\t'/:})
  folders=(${(M)offers:#*/:})
  offers=(${offers:#*/:})
  _describe gantlet offers -- folders -S ''
  [[ $reply[1] == files ]] && _files
  (( compstate[nmatches] > before ))
}
if [[ $funcstack[1] == _gantlet ]]; then _gantlet "$@"; else compdef _gantlet gantlet dragon-runner; fi
""",
    "fish": r"""
function __gantlet
    set -l reply (PROGRAM completion fish --line=(commandline -cp | string collect) 2>/dev/null)
    for offer in $reply[3..-1]
        printf '%s\n' "$reply[2]$offer"
    end
    if test "$reply[1]" = files
        set -l rest (commandline -ct | string sub -s (math (string length -- "$reply[2]") + 1))
        for file in (__fish_complete_path (string unescape -- "$rest") '')
            printf '%s\n' "$reply[2]$file"
        end
    end
end
complete -c gantlet -f -a '(__gantlet)'
complete -c dragon-runner -f -a '(__gantlet)'
""",
}


def declare(parser: Parser) -> None:
    parser.describe(
        "SHELL",
        """Print the script that lets your shell complete commands, options and test names when you press Tab.
        Add the script to your shell's start-up file once.""",
        {"Set up completion in bash": "bash >> ~/.bashrc"},
    )
    parser.add_argument("shell", choices=SCRIPT_FOR, metavar="SHELL", help="your shell: bash, zsh or fish")
    parser.add_argument("--line", help=SUPPRESS)
    parser.hide("--line")


def main(arguments: Namespace) -> int:
    if arguments.line is None:
        print(SCRIPT_FOR[arguments.shell].strip().replace("PROGRAM", f"command {arguments.program}"))
    else:
        reply(arguments.shell, arguments.line)
    return Exit.OK


def reply(shell: str, line: str) -> None:
    command, *before, word = split(line)
    has_files, start, offers = complete(os.path.basename(command), before, word)
    typed = word[len(start) :]
    # Bash replaces only what follows a colon, such as the one in `package:target`.
    kept = typed.rfind(":") + 1 if shell == "bash" else 0
    print("files" if has_files and not kept else "words", start, sep="\n")
    for offer, meaning in offers.items():
        if offer.startswith(typed) and offer.isprintable():
            print(offer[kept:], meaning, sep="\t")


def split(line: str) -> list[str]:
    """The last word is the one being typed, which may be empty or inside an open quote."""
    for closing in "", "'", '"':
        with contextlib.suppress(ValueError):
            *before, last = shlex.split(f"{line}\0{closing}")
            return [*map(os.path.expanduser, before or [""]), last[:-1]]
    return ["", ""]


def complete(program: str, before: list[str], word: str) -> tuple[bool, str, dict[str, str]]:
    """Whether files are wanted, the settled start of the word, and the other ways to go on, with their meanings."""
    mode, rest = split_mode(program, before)
    script = [rest.pop(0)] if mode == "script" and rest and rest[0] in SCRIPTS else []
    parser = parser_of(program, mode, *script)
    (operands, option), start = parser.scan(rest), ""
    if word.startswith("--") and "=" in word:
        flag = word.partition("=")[0]
        option, start = parser.option(flag), f"{flag}="
        if option is None:
            return False, start, {}
    elif word.startswith("-"):
        flags = parser.listed_flags() | {"--help": "describe this command and its options"}
        return False, "", {flag: re.split(r"[:;] | \(", about)[0] for flag, about in flags.items()}
    if option:
        name, equals, _ = word[len(start) :].partition("=")
        if equals and "[=" in str(option.metavar):
            return True, f"{start}{name}=", {}
        takes_path = bool(TAKES_A_PATH.search(str(option.metavar).partition("[=")[0]))
        values = option.choices or VALUES.get(option.metavar) or from_project(option.dest, operands, name)
        return takes_path, start, dict.fromkeys(values, "")
    if mode == "script" and not script:
        return False, "", {name: purpose for name, (_, purpose) in SCRIPTS.items()}
    return operand(parser, operands, word, may_be_mode=rest == before and mode == DEFAULT_MODE)


def operand(parser: Parser, given: list[str], word: str, may_be_mode: bool) -> tuple[bool, str, dict[str, str]]:
    places = [action for action in parser._actions if not action.option_strings]
    if not places or (len(given) >= len(places) and all(place.nargs in (None, "?") for place in places)):
        return False, "", {}
    place = places[min(len(given), len(places) - 1)]
    if place.choices:
        return False, "", dict.fromkeys(place.choices, "")
    modes = {name: purpose for name, (*_, purpose) in MODES.items() if may_be_mode and not given}
    return True, "", modes | dict.fromkeys(from_project(place.dest, given, word), "")


def from_project(what: str, operands: list[str], typed: str) -> Iterable[str]:
    """Nothing is built or run for a Tab, so the cases of test programs are not offered."""
    with contextlib.suppress(ConfigError, OSError):
        if what in ("executables", "toolchains", "package", "team", "operands"):
            project = load(split_operands(operands)[0])
            if what in ("executables", "toolchains"):
                return project.executables if what == "executables" else project.toolchains
            ids = project._core.file_ids()
            if what == "operands":
                # A folder at a time, as with files.
                return sorted(
                    {typed + "".join(id[len(typed) :].partition("/")[:2]) for id in ids if id.startswith(typed)}
                )
            return sorted({name for id in ids for name in id.split("/")[:-1][: 1 if what == "team" else None]})
    return []
