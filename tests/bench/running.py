"""The cost of running tests from the command line."""

import shutil
import sys
from functools import partial

import peers
from measure import GANTLET, cost, ratio, seconds, write
from suites import Suite, compiled_suite, trivial_suite, write_config


def against(unit, suite, *chosen, pairs=7):
    """gantlet and each peer, as a multiple of `unit`."""
    yield f"gantlet {ratio(lambda: seconds(GANTLET, 'config.json', '-j2'), unit, 3 * pairs):.2f}x"
    for name, command in peers.commands(suite, *chosen):
        yield f"{name} {ratio(partial(seconds, *command, cwd=name), unit, pairs // 2):.2f}x"


def trivial():
    suite = trivial_suite(2000)
    return against(suite.floor(), suite)


def compiled():
    suite = compiled_suite(200)
    return against(suite.floor(), suite)


def start():
    return against(lambda: seconds(sys.executable, "-c", "pass"), trivial_suite(1), pairs=21)


def listing():
    suite = trivial_suite(20_000)
    for name, (lit, *_) in peers.commands(suite, peers.lit):
        theirs = partial(seconds, lit, "--show-tests", "tests", cwd=name)
        yield f"20,000 tests: {ratio(lambda: seconds(GANTLET, 'list', 'config.json'), theirs):.2f}x lit's time"


def floods():
    write({"tests/p/flood": "//CHECK:y\n"})
    write_config("yes {test}")
    yield "yes: {:.2f} s, {:.0f} MB".format(*cost(GANTLET, "config.json", status=1))
    for name, last in ("tests/p/right.out", "1"), ("wrong.txt", "2"):
        with open(name, "w") as file:
            file.writelines(["123456789\n" * 100_000] * 100 + [last])
    write({"tests/p/flood": "//CHECK_FILE:right.out\n"})
    write_config("cat wrong.txt")
    yield "a mismatch after 100 MB: {:.2f} s, {:.0f} MB".format(*cost(GANTLET, "config.json", status=1))


def journal():
    def timed(*words):
        return partial(seconds, GANTLET, "config.json", "-j2", *words)

    def scripts():
        Suite(
            {f"p/{n}": (f"import json; print({n}, end='')\n#", str(n)) for n in range(100)},
            f"{sys.executable} {{test}}",
        )

    for name, make in ("2,000 trivial tests", partial(trivial_suite, 2000)), ("100 Python scripts", scripts):
        shutil.rmtree("tests", ignore_errors=True)
        make()
        yield f"{name}: --out takes {ratio(timed('--out', 'out'), timed()):.2f}x a run without it"
        yield f"{name}: --resume takes {ratio(timed('--out', 'out', '--resume'), timed()):.2f}x"


BENCHMARKS = [trivial, compiled, start, listing, floods, journal]
