"""What the sandbox adds to each step."""

import resource
import statistics

from measure import GANTLET, seconds
from suites import trivial_suite

STEPS = 2000


def spent(mode):
    """A run's seconds by the clock, and of CPU."""

    def cpu():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = cpu()
    return seconds(GANTLET, "config.json", "-j1", f"--sandbox={mode}"), cpu() - before


def sandbox():
    trivial_suite(STEPS)
    # The first pair only warms up.
    pairs = [(spent("require"), spent("off")) for _ in range(8)][1:]
    for kind, name in enumerate(["by the clock", "of CPU"]):
        added = statistics.median(on[kind] - off[kind] for on, off in pairs) / STEPS * 1000
        times = statistics.median(on[kind] / off[kind] for on, off in pairs)
        yield f"2,000 trivial tests, one at a time: {added:.2f} ms more a step {name}, {times:.2f}x a run without it"


BENCHMARKS = [sandbox]
