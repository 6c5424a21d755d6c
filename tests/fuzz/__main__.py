"""Fuzzes gantlet's own parsers with coverage guidance. It needs a C++ compiler and `pip install atheris`."""

import argparse
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
from seeds import PYTHON, ROOT, RUST, dictionary

HERE = Path(__file__).resolve().parent
BUILD = ROOT / "target/fuzz"
SEEDS = RUST | PYTHON
# libFuzzer's timeout is by the clock, so it allows for a busy machine.
LIMITS = ["-rss_limit_mb=2048", "-timeout=120"]
INTERRUPTED = (72, -signal.SIGINT)
LONGEST = {"runs": 16384, "reporters": 16384, "names": 256, "selectors": 256}


def build():
    """The libraries have the versions that gantlet's own lock file gives."""
    shutil.copy(ROOT / "Cargo.lock", HERE)
    wrapped = os.environ | {"RUSTC_WRAPPER": str(HERE / "instrument")}
    subprocess.run(["cargo", "build", "--target-dir", BUILD], cwd=HERE, env=wrapped, check=True)
    return BUILD / "debug/fuzz"


def start(target, program, scratch, words, log=None):
    """A config can name any variable, so the target is given only those that it needs."""
    command = [program] if target in RUST else [sys.executable, HERE / "python_targets.py"]
    env = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    env |= {"FUZZ_TARGET": target, "HOME": scratch, "TMPDIR": scratch}
    streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
    return psutil.Popen([*command, *LIMITS, *words], cwd=scratch, env=env, **streams)


def run_for(process, seconds):
    """Stops it after this much CPU time, unless it finds a fault first. Returns the time that it used."""
    used = 0
    while process.poll() is None:
        used = sum(process.cpu_times()[:2])
        if used >= seconds:
            process.send_signal(signal.SIGUSR1)
            process.wait()
        time.sleep(0.2)
    return used


def fuzz(target, program, out, seconds):
    """Starts again after each fault. The corpus is kept, so a later run goes on from it."""
    folder, began = out / target, time.time()
    corpus, finds = folder / "corpus", folder / "finds"
    for made in corpus, finds:
        made.mkdir(parents=True, exist_ok=True)
    seeds = SEEDS[target]()
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    (folder / "dictionary").write_text(dictionary(seeds))
    words = [f"-dict={folder}/dictionary", f"-artifact_prefix={finds}/", f"-max_len={LONGEST.get(target, 2048)}"]
    used, faults = 0, 0
    with open(folder / "log", "wb") as log:
        while used < seconds:
            # The targets write a file for each input, which is much quicker in memory.
            with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
                process = start(target, program, scratch, [*words, "-print_final_stats=1", corpus], log)
                # A target that fails at once is charged a second, so that this loop ends.
                used += max(1, run_for(process, seconds - used))
            if process.returncode in INTERRUPTED:
                raise KeyboardInterrupt
            faults += process.returncode != 0
    text = (folder / "log").read_text(errors="replace")
    inputs = sum(map(int, re.findall(r"stat::number_of_executed_units: (\d+)", text)))
    edges = max(map(int, re.findall(r" cov: (\d+)", text)), default=0)
    line = f"{target}: {used:.0f} s of CPU in {time.time() - began:.0f} s, {inputs} inputs, {edges} edges"
    line += f", {faults} faults" + f" (see {folder}/log and {finds})" * bool(faults)
    with open(out / "summary.txt", "a") as summary:
        print(line, file=summary)
    print(line, flush=True)
    return faults


def main():
    parser = argparse.ArgumentParser(prog="python tests/fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"any of {', '.join(SEEDS)} (default: all)")
    parser.add_argument("--seconds", type=float, default=600, help="the CPU time for each target (default: 600)")
    parser.add_argument("--jobs", type=int, default=2, help="how many targets run at once (default: 2)")
    parser.add_argument("--out", type=Path, default=BUILD / "out", help="the folder for corpora, logs and finds")
    parser.add_argument("--program", type=Path, help="use this build of the Rust targets")
    parser.add_argument("--replay", type=Path, metavar="FILE", help="give the target only this input")
    given = parser.parse_args()
    targets = given.targets or list(SEEDS)
    if unknown := set(targets) - set(SEEDS):
        parser.error(f"there is no target `{min(unknown)}`")
    program = (given.program or build()).resolve() if set(targets) & set(RUST) else None
    if given.replay:
        with tempfile.TemporaryDirectory() as scratch:
            return any(start(target, program, scratch, [given.replay.resolve()]).wait() for target in targets)
    with ThreadPoolExecutor(given.jobs) as pool:
        return sum(pool.map(lambda target: fuzz(target, program, given.out.resolve(), given.seconds), targets)) > 0


sys.exit(main())
