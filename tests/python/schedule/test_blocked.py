"""A job that is blocked lends its slot."""

import pytest
from machines import need_sandbox
from projects import script


def most_at_once(folder, sandbox, work):
    """Each test prints when it starts and ends, and so fails, which keeps its output."""
    tests = {f"p/{n}.sh": script(f"date +%s%N; {work}; date +%s%N") for n in range(6)}
    spans = [[*map(int, it.actual.split())] for it in folder.suite(tests).run(jobs=2, sandbox=sandbox).results]
    return max(sum(start <= moment < end for start, end in spans) for moment, _ in spans)


@pytest.mark.parametrize(
    ("sandbox", "work", "is_lent"),
    [
        ("require", "sleep 1", True),
        ("require", "i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done", False),
        ("off", "sleep 0.2", False),
    ],
)
def test_only_a_blocked_job_in_the_sandbox_lets_another_start(folder, sandbox, work, is_lent):
    need_sandbox()
    assert (most_at_once(folder, sandbox, work) > 2) == is_lent
