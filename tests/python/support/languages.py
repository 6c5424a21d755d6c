"""The matrix of language by sandbox level: `python tests/python/support/languages.py [NAME...]` prints it.

Each program is built and run as a test, with no `[sandbox]` table, by the toolchain that is first on PATH. It uses what
ordinary programs of its kind do, such as temporary files, threads and child processes, and then prints 7.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from machines import Machine, SandboxProject, build

LEVELS = {
    "Off": (Machine(), "off"),
    "Whole": (Machine(), "require"),
    "Landlock alone": (Machine("namespaces"), "auto"),
    "Landlock 1 alone": (Machine("namespaces", 1), "auto"),
}
SOURCES = Path(__file__).with_name("programs") / "languages"


class Language(NamedTuple):
    title: str
    source: str
    # A line of shell, with the source as `$0`. It starts toolchains by name, as a Makefile would.
    line: str
    needs: str
    is_quick: bool = False

    def is_installed(self):
        return all(map(shutil.which, self.needs.split()))


def sanitized(compiler, kinds):
    return f"{compiler} -pthread -fsanitize={kinds} $0 -o main && ./main"


CARGO = "cargo new -q --vcs none main && cd main && cp $0 src/main.rs && cargo run -q --offline"
# With no sources of packages, nothing is fetched.
DOTNET = """mkdir main && cd main && export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 &&
export DOTNET_NOLOGO=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 &&
echo '<configuration><packageSources><clear/></packageSources></configuration>' >nuget.config &&
dotnet new console --no-update-check >&2 && cp $0 Program.cs && dotnet build -o out >&2 && dotnet out/main.dll"""
LANGUAGES = {
    "gcc": Language("gcc, with ASan and UBSan", "main.c", sanitized("gcc", "address,undefined"), "gcc", True),
    "gcc-threads": Language("gcc, with TSan", "main.c", sanitized("gcc", "thread"), "gcc"),
    "clang": Language("clang, with ASan and UBSan", "main.c", sanitized("clang", "address,undefined"), "clang"),
    "clang-threads": Language("clang, with TSan", "main.c", sanitized("clang", "thread"), "clang"),
    "python": Language("Python, with each start method", "main.py", "python3 $0", "python3", True),
    "venv": Language("Python, in a venv", "main.py", "{top}/links/bin/python $0", "python3", True),
    "venv-copies": Language("Python, in a venv of copies", "main.py", "{top}/copies/bin/python $0", "python3", True),
    "java": Language("Java", "Main.java", "javac -d . $0 && java Main", "javac java", True),
    "node": Language("Node", "main.js", "node $0", "node", True),
    "go": Language("Go", "main.go", "cp $0 main.go && go run main.go", "go"),
    "cargo": Language("Rust, with cargo", "main.rs", CARGO, "cargo", True),
    "ocaml": Language("OCaml", "main.ml", "cp $0 . && ocamlopt -I +unix unix.cmxa main.ml && ./a.out", "ocamlopt"),
    "haskell": Language("Haskell", "Main.hs", "cp $0 . && ghc -v0 -threaded Main.hs && ./Main", "ghc"),
    "dotnet": Language("C#, with .NET", "Program.cs", DOTNET, "dotnet"),
    "ruby": Language("Ruby", "main.rb", "ruby $0", "ruby"),
}


def set_up(sandboxed, language):
    """The program twice: with the right answer, and with a wrong one, which must still fail."""
    for folder, option in ("links", "--symlinks"), ("copies", "--copies"):
        if f"{{top}}/{folder}" in language.line:
            subprocess.run(["python3", "-m", "venv", "--without-pip", option, sandboxed.top / folder], check=True)
    command = ["sh", "-c", language.line.format(top=sandboxed.top).replace("$", "$$"), "$INPUT"]
    config = f"""timeout = 300\ntoolchains.run = [{{ command = {json.dumps(command)} }}]
    test.all = {{ dir = "tests", include = "{language.source}", expect.stdout_file = "answer" }}"""
    for name, answer in ("right", "7\n"), ("wrong", "8\n"):
        source = (SOURCES / language.source).read_text()
        sandboxed.write({f"tests/{name}/{language.source}": source, f"tests/{name}/answer": answer})
    sandboxed.write({"gantlet.toml": config})


def trouble(sandboxed, level):
    """What went wrong at this level, if anything did."""
    machine, mode = LEVELS[level]
    done = sandboxed.on(machine, "gantlet.toml", f"--sandbox={mode}", "--reporter=json", timeout=900)
    right, wrong = json.loads(done.stdout)["results"]
    if (right["marker"], wrong["marker"], wrong["cause"]) == ("PASS", "FAIL", "mismatch"):
        return None
    result = wrong if right["marker"] == "PASS" else right
    said = "".join(step["stderr"].get("text", "") for step in result["steps"])
    return f"{result['marker']}: {result['reason']}\n{result['help']}\n{said}"


def row(language, programs):
    if not language.is_installed():
        return ["not installed"] * len(LEVELS)
    with tempfile.TemporaryDirectory() as top:
        sandboxed = SandboxProject(Path(top).resolve(), programs)
        set_up(sandboxed, language)
        troubles = [trouble(sandboxed, level) for level in LEVELS]
    for found in filter(None, troubles):
        print(found, file=sys.stderr)
    return ["no" if found else "yes" for found in troubles]


def main(names):
    if unknown := set(names) - LANGUAGES.keys():
        return f"no such language: {', '.join(sorted(unknown))}; the names are {', '.join(LANGUAGES)}"
    print("| Toolchain | " + " | ".join(LEVELS) + " |\n" + "|---" * (1 + len(LEVELS)) + "|")
    is_whole = True
    with tempfile.TemporaryDirectory() as programs:
        build("lacking", Path(programs))
        for language in map(LANGUAGES.get, names or LANGUAGES):
            cells = row(language, programs)
            is_whole &= set(cells) == {"yes"}
            print(f"| {language.title} | {' | '.join(cells)} |", flush=True)
    return 0 if is_whole else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
