"""`gantlet completion SHELL`. The shell's script asks the real parsers at each Tab, so it cannot go stale."""

from __future__ import annotations

from argparse import SUPPRESS, Namespace

from .._command.arguments import Parser
from .._command.exit import Exit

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
    parser.set_usage("SHELL", "bash >> ~/.bashrc")
    parser.add_argument("shell", choices=SCRIPT_FOR, metavar="SHELL", help="bash, zsh or fish")
    parser.add_argument("--line", help=SUPPRESS)


def main(arguments: Namespace) -> int:
    print(SCRIPT_FOR[arguments.shell].strip().replace("PROGRAM", f"command {arguments.program}"))
    return Exit.OK
