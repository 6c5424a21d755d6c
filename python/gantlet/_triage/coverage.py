"""Which lines one run reached, as gcov, LLVM's tools and coverage.py tell it."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

Line = tuple[str, int]
TOOL_SECONDS = 120


class ToolError(Exception):
    """Coverage was recorded, and cannot be read. The message says what to do."""


def environment(folder: Path) -> dict[str, str]:
    """The variables that send every kind of coverage to this folder."""
    settings = folder / "coverage.ini"
    settings.write_text("[run]\nparallel = true\n")
    return {
        "GCOV_PREFIX": str(folder / "gcov"),
        "GCOV_PREFIX_STRIP": "0",
        "LLVM_PROFILE_FILE": str(folder / "%p.profraw"),
        "COVERAGE_FILE": str(folder / "python"),
        # Any Python in which a recent coverage.py is installed then records by itself.
        "COVERAGE_PROCESS_START": str(settings),
    }


def reached(folder: Path, objects: list[Path]) -> set[Line]:
    """`objects` are the executable and its libraries. Lines of files that are gone, such as the test's, are dropped."""
    try:
        lines = {*of_gcov(folder / "gcov"), *of_llvm(folder, objects), *of_python(folder)}
    except (ValueError, LookupError, TypeError, subprocess.TimeoutExpired):
        raise ToolError(
            "its tool gave no report that gantlet can read; use the one that comes with the compiler"
        ) from None
    kept = {file for file in {file for file, _ in lines} if os.path.isfile(file) and not is_library(file)}
    return {line for line in lines if line[0] in kept}


def is_library(file: str) -> bool:
    return file.startswith(("/usr/include/", "/usr/lib/")) or "/.cargo/registry/" in file or "/rustlib/" in file


def output_of(*words: str | Path) -> str | None:
    """None if the tool is missing, or fails."""
    try:
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, timeout=TOOL_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return os.fsdecode(done.stdout) if done.returncode == 0 else None


@cache
def versions(name: str) -> list[str]:
    """A tool reads only what its own compiler wrote, so each version that is installed gets a try."""
    sysroot = shutil.which("rustc") and output_of("rustc", "--print", "sysroot")
    folders = [*map(Path, os.get_exec_path()), *(Path(sysroot.strip()).glob("lib/rustlib/*/bin") if sysroot else ())]
    paths = (path for folder in folders for path in sorted(folder.glob(f"{name}*")))
    found = {path.resolve(): str(path) for path in paths if re.fullmatch(rf"{name}(-[0-9]+)?", path.name)}
    return list(found.values())


def first_output(name: str, *words: str | Path) -> str | None:
    return next(filter(None, (output_of(tool, *words) for tool in versions(name))), None)


def of_gcov(prefix: Path) -> Iterator[Line]:
    counts = [path for path in prefix.rglob("*.gcda") if original(path, prefix).with_suffix(".gcno").exists()]
    if not counts:
        if any(prefix.rglob("*.gcda")):
            raise ToolError("the .gcno files that the compiler wrote beside the object files are gone; build it again")
        return
    for path in counts:
        path.with_suffix(".gcno").symlink_to(original(path, prefix).with_suffix(".gcno"))
    if text := first_output("gcov", "--json-format", "--stdout", *counts):
        for unit in map(json.loads, text.rstrip().split("\n")):
            for file in unit["files"]:
                name = os.path.normpath(os.path.join(unit.get("current_working_directory", ""), file["file"]))
                yield from ((name, line["line_number"]) for line in file["lines"] if line["count"])
        return
    for path in counts:
        yield from of_clang(path, original(path, prefix))


def original(path: Path, prefix: Path) -> Path:
    return Path("/", path.relative_to(prefix))


def of_clang(counts: Path, home: Path) -> Iterator[Line]:
    """clang's `--coverage` does not record its working directory, so a source is looked for above its object file."""
    listing = counts.with_name(f"{counts.name}.gcov")
    for tool in versions("llvm-cov"):
        subprocess.run([tool, "gcov", "-i", counts], cwd=counts.parent, capture_output=True, timeout=TOOL_SECONDS)
        if listing.exists():
            break
    else:
        raise ToolError("no gcov or llvm-cov on PATH reads its .gcda files; install the compiler's own")
    for name, line in listed(os.fsdecode(listing.read_bytes()), "file:", "lcount:"):
        yield next((str(top / name) for top in home.parents if (top / name).is_file()), name), line


def listed(text: str, file_mark: str, line_mark: str) -> Iterator[Line]:
    """Reads lcov's format, and gcov's old one, in which a file's name comes before its lines and their counts."""
    name = ""
    for row in text.split("\n"):
        if row.startswith(file_mark):
            name = row.removeprefix(file_mark)
        elif found := re.match(rf"{line_mark}([0-9]+),(?!0\b)", row):
            yield name, int(found[1])


def of_llvm(folder: Path, objects: list[Path]) -> Iterable[Line]:
    raw, merged = [path for path in folder.glob("*.profraw") if path.stat().st_size], folder / "merged"
    if not raw:
        return ()
    if any(output_of(tool, "merge", "-o", merged, *raw) is not None for tool in versions("llvm-profdata")):
        named = [word for path in objects for word in ("-object", path)][1:]
        if text := first_output("llvm-cov", "export", "-format=lcov", f"-instr-profile={merged}", *named):
            return listed(text, "SF:", "DA:")
    raise ToolError(
        "no llvm-profdata and llvm-cov on PATH read its profile. Install those of the compiler's version; for Rust,"
        " run `rustup component add llvm-tools`. The executable must be the program itself, and not a script"
    )


def of_python(folder: Path) -> Iterator[Line]:
    for path in folder.glob("python*"):
        try:
            from coverage import CoverageData, CoverageException
        except ImportError:
            raise ToolError("reading its data needs coverage.py beside gantlet; run `pip install coverage`") from None
        data = CoverageData(str(path))
        try:
            data.read()
            yield from ((file, line) for file in data.measured_files() for line in data.lines(file) or ())
        except CoverageException:
            raise ToolError("its data is damaged, or is from another version of coverage.py; use one version") from None
