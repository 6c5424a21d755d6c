"""The modes, and which one a command line asks for."""

import os

from .._core import suggest
from .._errors import printable, refusal

# Each mode's module, and what it does.
MODES = {
    "regular": ("regular", "run the tests (the default)"),
    "list": ("list", "print the tests' ids"),
    "bless": ("bless", "make what the tests print their expected output"),
    "review": ("bless", "show each difference, and ask whether to accept it"),
    "class": ("class", "prepare a class's submissions for a tournament"),
    "perf": ("perf", "time the executables against one another"),
    "memcheck": ("memcheck", "run the tests under valgrind"),
    "tournament": ("tournament", "run every executable against every package, and grade the teams"),
    "grade": ("grade", "grade a saved tournament, under any policy"),
    "explain": ("explain", "trace a team's mark to its tests and its arithmetic"),
    "merge": ("merge", "put the shards of a run together"),
    "report": ("report", "replay a saved run through reporters"),
    "script": ("script", "run one of dragon-runner's grading scripts"),
}
# The options that may come before a mode and take the next word.
TAKE_A_VALUE = (
    "-j --jobs --timeout -p --package --debug-package --fail-log -o --output --reporter --error-match --color "
    "--output-limit --executable --toolchain --verbosity --label --shard --seed --out "
    "--repeats --warmups --slowdown --policy --cluster --sandbox"
).split()


def split_mode(words: list[str]) -> tuple[str, list[str]]:
    for index, word in enumerate(words):
        if word.startswith("-") or (index and words[index - 1] in TAKE_A_VALUE):
            continue
        if word in MODES:
            return word, words[:index] + words[index + 1 :]
        if word.isalpha() and not os.path.exists(word) and any(is_config(later) for later in words[index + 1 :]):
            raise refusal("usage", f"there is no mode `{word}`", suggest(printable(word), list(MODES)))
        break
    return "regular", words


def is_config(word: str) -> bool:
    return word.lower().endswith((".json", ".toml")) and os.path.isfile(word)
