"""lit and cram suites, each run unedited by gantlet and by its own runner."""

import os
import shutil
import sys
import tempfile
from functools import partial

from measure import GANTLET, ratio, seconds, write
from peers import installed

# Every runner gets the fast place that gantlet chooses for itself.
MEMORY = os.environ.get("TMPDIR", "/dev/shm")
PROGRAM = '#include <stdio.h>\nint main(void) {{ printf("%d\\n", {} * 2); return 0; }}\n'


def against(peer, words, suites):
    """Each suite is a folder, and gantlet's config for it is the one that `init` writes."""
    program = installed(peer)
    for number, (name, files) in enumerate(suites.items()):
        folder = f"suite{number}"
        write({f"{folder}/{path}": text for path, text in files.items()})
        seconds(GANTLET, "init", folder)
        for jobs in ["-j2"] if "-j2" in words else ["-j1", "-j2"]:
            ours = partial(seconds, GANTLET, jobs, cwd=folder)
            if program:
                theirs = partial(seconds, "env", f"TMPDIR={MEMORY}", program, *words, cwd=folder)
                yield f"{name}: gantlet {jobs} takes {ratio(ours, theirs, 3):.2f}x {peer}'s time"
            else:
                print(f"{peer} is not installed", file=sys.stderr)
                yield f"{name}: gantlet {jobs} takes {ours():.2f} s"


def lit():
    with tempfile.TemporaryDirectory(dir=MEMORY) as scratch:
        config = "import lit.formats\nconfig.name = 'bench'\nconfig.suffixes = ['.c']\n"
        config += f"config.test_format = lit.formats.ShTest()\nconfig.test_exec_root = {scratch!r}\n"
        config += f"config.substitutions.append(('%cc', {shutil.which('tcc')!r}))\n"
        trivial = {f"s{n // 100}/{n}.c": f"{n}\n// RUN: head -n 1 %s | grep -x {n}\n" for n in range(1000)}
        script = "// RUN: %cc %s -o %t\n// RUN: %t | grep -x {}\n"
        compiled = {f"s{n // 100}/{n}.c": script.format(n * 2) + PROGRAM.format(n) for n in range(200)}
        suites = {"1,000 trivial tests": trivial, "200 tests built by tcc": compiled}
        yield from against("lit", ["-j2", "."], {name: {"lit.cfg": config, **tests} for name, tests in suites.items()})


def cram():
    """prysk runs one test at a time."""

    def built(number):
        source = "".join(f"  > {line}\n" for line in PROGRAM.format(number).splitlines())
        return f"  $ cat >a.c <<'END'\n{source}  > END\n  $ tcc a.c -o a\n  $ ./a\n  {number * 2}\n"

    trivial = {f"s{n // 100}/{n}.t": f"  $ echo {n} | cat\n  {n}\n  $ false\n  [1]\n" for n in range(1000)}
    compiled = {f"s{n // 100}/{n}.t": built(n) for n in range(200)}
    yield from against("prysk", ["."], {"1,000 trivial tests": trivial, "200 tests built by tcc": compiled})


BENCHMARKS = [lit, cram]
