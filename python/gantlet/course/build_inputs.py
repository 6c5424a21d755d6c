"""What goes into a build, or into a run of the tests, besides a team's own files."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from .._api.project import Project
from .._core import VERSION, config_data
from .._util.files import StrPath
from .assignment import Assignment
from .builds import Recipe
from .digests import digest, digest_of, is_large
from .folders import is_inside
from .naming import EDGE

MOST_STAMPS = 500_000
RUN_FILES = {"grading.json", "journal.jsonl"}
SKIPPED = (".git", ".gantlet", "__pycache__")
CHANGING = ("/dev/", "/proc/", "/sys/")
REDIRECTION = re.compile(r""">\s*("[^"]*"|'[^']*'|[^\s;&|]+)""")


class BuildInputs:
    def __init__(self, course: Project, recipe: Recipe, sandbox: str | None, out: Path, hidden: list[StrPath]) -> None:
        self._root, self._out = Path(course.root), out
        self._configs = [json.loads(config_data(file)) for file in (str(course.file), *course._core.extended)]
        self._sandbox = [config.get("sandbox") for config in self._configs]
        self._mode = sandbox or course._core.sandbox or "auto"
        self._written = [self._root / text for text in self._of_sandbox("write")]
        self._recipe, self._tests = recipe, course._core.test_folders
        unseen = [out, *hidden, *self._written, str(course.file), *course._core.extended, *course._core.test_folders]
        self._unseen = set(map(os.path.realpath, unseen))

    def of_builds(self) -> str:
        recipe = self._recipe
        named = self._named(texts_in(recipe.commands), None) if recipe.commands else {}
        read = [
            self._contents(path) or self._stamps(path) for path in map(self._root.joinpath, self._of_sandbox("read"))
        ]
        env = [os.environ.get(name) for name in self._of_sandbox("env")]
        confined = [self._mode, self._sandbox, list(texts_in(self._sandbox)), read, env]
        return digest([VERSION, recipe.executable, recipe.runtime, recipe.commands, named, confined])

    def of_runs(self, tests: Path, assignment: Assignment) -> str:
        """A hash of all that affects verdicts. The policy does not, and the class's options do only through `tests`."""
        rules = [
            {key: config[key] for key in config.keys() - {"class", "policy", "sandbox"}} for config in self._configs
        ]
        texts = sorted(texts_in(rules))
        files = [digest_of(os.path.realpath(folder), skipped=SKIPPED) for folder in [str(tests), *self._tests]]
        files += [assignment.provided.digest(), assignment.solutions_digest()]
        return digest([self.of_builds(), rules, texts, self._named(texts, self._root), files])

    def _of_sandbox(self, key: str) -> list[str]:
        return list(texts_in([table.get(key) for table in self._sandbox if isinstance(table, dict)]))

    def _named(self, words: Iterable[str], root: Path | None) -> dict[str, list[str | None]]:
        """The programs and paths in words such as `-I/a` or a line of shell. Relative ones start from `root`."""
        found = {}
        for word in words:
            read = REDIRECTION.sub(" ", word)
            quoted = re.findall(r"""["']([^"']+)["']""", read)
            for piece in {word, *quoted, *(re.sub(r"^-[A-Za-z]*", "", piece) for piece in EDGE.split(read))}:
                if piece and piece not in found:
                    paths = [shutil.which(piece) if "/" not in piece else None]
                    paths += [os.path.join(root or "", piece)] if root or os.path.isabs(piece) else []
                    found[piece] = [self._contents(Path(path)) for path in paths if path]
        return found

    def _contents(self, path: Path) -> str | None:
        if not os.path.exists(path):
            return None
        real = path.resolve()
        # Skip a folder that holds the whole course or that builds write to, since it changes for other reasons.
        is_wide = is_inside(self._root, real) or is_inside(self._out, real) or real == Path("/tmp").resolve()
        is_written = any(is_inside(real, folder) for folder in [self._out, *self._written])
        if is_wide or is_written or f"{real}/".startswith(CHANGING) or (real.is_dir() and is_large(real, SKIPPED)):
            return None
        return digest_of(real, skipped=SKIPPED)

    def _stamps(self, top: Path) -> str | None:
        """Hashes the files' sizes and times, for a folder that is too large to read or that holds the course."""
        if f"{top.resolve()}/".startswith(CHANGING) or str(top.resolve()) in self._unseen:
            return None
        stamps = []
        for folder, folders, files in os.walk(top.resolve()):
            # A grading's folder changes with each repeat, wherever it is.
            is_ours = not RUN_FILES.isdisjoint(files)
            folders[:] = [
                n for n in folders if n not in SKIPPED and f"{folder}/{n}" not in self._unseen and not is_ours
            ]
            for path in {f"{folder}/{name}" for name in files if not is_ours} - self._unseen:
                with contextlib.suppress(OSError):
                    facts = os.stat(path)
                    stamps.append((path, facts.st_size, facts.st_mtime_ns, facts.st_mode))
            if len(stamps) > MOST_STAMPS:
                # There are too many files to check, so assume that they have changed.
                return os.urandom(16).hex()
        return digest(sorted(stamps))


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield os.path.expanduser(os.path.expandvars(value))
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)
