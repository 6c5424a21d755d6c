"""The start of a run, for each usual form of its command line."""

import os
import sys
from functools import partial
from pathlib import Path

from measure import GANTLET, ratio, seconds, write
from suites import trivial_suite

PAIRS = int(os.environ.get("GANTLET_BENCH_PAIRS", 63))
TOML = """executables.mine = "./first-line"
toolchains.run = [{ command = ["$EXE", "$INPUT"] }]
test.programs.dir = "tests"
"""
# An older pip writes a command that imports `re` first.
OLDER_SCRIPT = rf"""#!{sys.executable}
import re
import sys
from gantlet.cli import gantlet
sys.argv[0] = re.sub(r"(-script\.pyw|\.exe)?$", "", sys.argv[0])
sys.exit(gantlet())
"""


def starts():
    def line(name, *command):
        python = partial(seconds, sys.executable, "-c", "pass")
        return f"{name}: {ratio(partial(seconds, *command), python, PAIRS):.2f}x"

    trivial_suite(1)
    write({"older": OLDER_SCRIPT})
    Path("older").chmod(0o755)
    for words in "config.json", "config.json p/s0", "config.json -j 2":
        yield line(f"gantlet {words}", GANTLET, *words.split())
    yield line("gantlet config.json, as an older pip installs it", "./older", "config.json")
    write({"gantlet.toml": TOML})
    yield line("gantlet, with a gantlet.toml", GANTLET)


BENCHMARKS = [starts]
