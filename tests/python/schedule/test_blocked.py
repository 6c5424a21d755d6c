"""A job that is blocked lends its slot."""

import pytest
from machines import need_sandbox
from projects import script

SECOND = 10**9
SPIN = "i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done"


@pytest.mark.parametrize(
    ("sandbox", "work", "is_lent"),
    [("require", "sleep 600", True), ("require", "while :; do :; done", False), ("off", "sleep 600", False)],
)
def test_only_a_blocked_job_in_the_sandbox_lets_another_start(folder, sandbox, work, is_lent):
    need_sandbox()
    limit = 2 if is_lent else 0.3
    tests = {f"p/{n}.sh": script(f"date +%s%N; {work}") for n in range(3)}
    starts = [int(it.actual) for it in folder.suite(tests).run(jobs=2, sandbox=sandbox, timeout=limit).results]
    # The third can start before the first has timed out only in a slot that was lent.
    assert (max(starts) - min(starts) < 0.9 * limit * SECOND) == is_lent


@pytest.mark.parametrize("work", [SPIN, ":"])
def test_a_failure_comes_from_a_run_that_had_its_own_slot(folder, work):
    need_sandbox()
    tests = {f"p/{n}.sh": script(f"date +%s%N; sleep 0.4; {work}; date +%s%N") for n in range(5)}
    spans = [[*map(int, it.actual.split())] for it in folder.suite(tests).run(jobs=2, sandbox="require").results]
    assert max(sum(start <= moment < end for start, end in spans) for moment, _ in spans) <= 2
