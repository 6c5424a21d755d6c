"""A class at once on `serve`: whether each client gets its own right answer, and what is left afterwards."""

import contextlib
import http.client
import json
import os
import random
import re
import statistics
import subprocess
import sys
import time
import uuid
from base64 import b64decode, b64encode
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import GANTLET, write
from suites import write_config

CLIENTS, WAVES = 50, 5
# Each program first prints its own input, so that an answer meant for another client shows.
ECHO = "read word; printf $word"
PROGRAMS = {
    None: ECHO,
    "mismatch": f"{ECHO}; printf !",
    "timeout": f"{ECHO}; setsid sleep 600 & while :; do :; done",
    "output-limit": f"{ECHO}; setsid sleep 600 & yes",
}
MIX = [None] * 13 + ["mismatch"] * 3 + ["timeout"] * 2 + ["output-limit"] * 2
MARK = "BENCHMARK_SERVER"


def post(port, cause):
    """Tries until it has the right answer. Returns how often it was refused."""
    word, refusals = uuid.uuid4().hex, 0
    fields = {"test_contents": PROGRAMS[cause], "stdin": f"{word}\n", "expected_output": word}
    body = json.dumps({key: b64encode(text.encode()).decode() for key, text in fields.items()})
    while True:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=600)) as connection:
            connection.request("POST", "/config/config/run", body)
            reply = connection.getresponse()
            answer = json.load(reply)
        if reply.status != 429:
            break
        refusals += 1
        time.sleep(int(reply.headers["Retry-After"]))
    results = answer["results"] if reply.status == 200 else sys.exit(f"{reply.status}: {answer}")
    is_own = b64decode(results["stdout"]).startswith(word.encode())
    if (is_own, results["cause"], results["passed"]) != (True, cause, cause is None):
        sys.exit(f"a wrong answer, where the cause should be {cause}: {results['reason'] or 'a pass'}")
    return refusals


def processes(mark):
    """The names of those that descend from the server, whoever their parent is by now."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if f"{MARK}={mark}".encode() in (folder / "environ").read_bytes():
                found[int(folder.name)] = (folder / "comm").read_text().strip()
    return found


def megabytes(pid, field="VmRSS"):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def serve():
    write({"tests/p/a.sh": ""})
    steps = [{"exe": "$EXE", "args": ["$INPUT"], "usesInStr": True}]
    write_config("/bin/sh", toolchains={"run": steps}, sandbox={"env": [MARK]})
    mark, chance = uuid.uuid4().hex, random.Random(0)
    command = [GANTLET, "serve", "config.json", "--port=0", "--timeout=0.5", "-j2"]
    server = subprocess.Popen(command, env=os.environ | {MARK: mark}, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    try:
        port = int(re.search(rb":(\d+)/", server.stdout.readline())[1])
        refusals, own, workers, programs = 0, [], [], 0
        with ThreadPoolExecutor(CLIENTS) as clients:
            for _ in range(WAVES):
                refusals += sum(clients.map(lambda cause: post(port, cause), chance.sample(MIX * 10, 10 * len(MIX))))
                left = processes(mark)
                own.append(megabytes(server.pid))
                workers.append(sum(megabytes(pid, "RssAnon") for pid in left if pid != server.pid))
                programs += sum(name in ("sh", "sleep", "yes") for name in left.values())
        yield f"{CLIENTS} clients: {WAVES * 10 * len(MIX):,} right answers, and {refusals:,} refusals with 429"
        yield f"the server's MB after each wave: {', '.join(f'{size:.0f}' for size in own)}"
        yield f"its peak: {megabytes(server.pid, 'VmHWM'):.0f} MB"
        yield f"its workers' own MB after each wave: {', '.join(f'{size:.0f}' for size in workers)}"
        times = []
        for _ in range(2000):
            started = time.perf_counter()
            post(port, None)
            times.append(time.perf_counter() - started)
        growth = megabytes(server.pid) - own[-1]
        yield f"2,000 more from one client: {statistics.median(times) * 1000:.1f} ms each, and {growth:+.1f} MB"
    finally:
        server.terminate()
        server.communicate()
    left = processes(mark)
    yield f"left: {programs} programs between waves, and {len(left)} processes after SIGTERM"
    if programs or left or server.returncode:
        sys.exit(f"it exited with {server.returncode}, and left {left}")


BENCHMARKS = [serve]
