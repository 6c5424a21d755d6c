"""The cost of running tests from the command line."""

from measure import GANTLET, cost, floor, ratio, seconds, trivial_suite, write, write_config


def trivial():
    bare = floor(f"./first-line {test}" for test in trivial_suite(2000))
    yield f"2,000 trivial tests: {ratio(lambda: seconds(GANTLET, 'config.json', '-j2'), bare):.2f}x the floor"


def floods():
    write({"tests/p/flood": "//CHECK:y\n"})
    write_config("yes")
    yield "yes: {:.2f} s, {:.0f} MB".format(*cost(GANTLET, "config.json", status=1))
    for name, last in ("tests/p/right.out", "1"), ("wrong.txt", "2"):
        with open(name, "w") as file:
            file.writelines(["123456789\n" * 100_000] * 100 + [last])
    write({"tests/p/flood": "//CHECK_FILE:right.out\n"})
    write_config("cat", {"exe": "$EXE", "args": ["wrong.txt"]})
    yield "a mismatch after 100 MB: {:.2f} s, {:.0f} MB".format(*cost(GANTLET, "config.json", status=1))


BENCHMARKS = [trivial, floods]
