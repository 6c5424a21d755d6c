"""The files that a course's tests need, and no others: an autograder must not carry a roster or a solution."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from .._api.project import Project, load
from .._core import toml_data, toml_text
from .._engine.marking import load_policy
from .._engine.single import solutions_run
from .._grading.record import RECORD
from .._util.errors import problem
from ..course.folders import MOST_BYTES, MOST_FILES, is_inside
from ..course.submissions import MARKER

SETUP = "setup.sh"


class NeededFiles:
    """Runs the solution to find the files. A test that counts for nobody is left out."""

    def __init__(self, course: Project) -> None:
        if not course.solution:
            message = f"{course.file} names no solution, so nothing shows that its tests are right"
            raise problem("no-solution", message, "name one, as `solution` or `solutionExecutable`")
        self._course, self._solution = course, Path(course.executables[course.solution])
        self._configs = [Path(str(course.file)), *map(Path, course._core.extended)]
        folders = [*(config.parent for config in self._configs), *map(Path, course._core.test_folders)]
        self.top = Path(os.path.commonpath(folders))
        self.config = str(self._configs[0].relative_to(self.top))
        single, plan = solutions_run(course._core, load_policy(course._core.policy()), {})
        self._tests = [test for test in single.tests() if test.excluded is None]
        if not self._tests:
            raise problem("no-part", f"no test of {course.file} counts", "give it test files that the solution passes")
        self._read = [*map(Path, plan.ingredients({test.id for test in self._tests})), *course._core.granted]

    @property
    def policy(self) -> dict[str, object]:
        """What the course's policy says of these tests. The rest of it names students."""
        if not self._course._core.policy():
            return {}
        withheld = [test.id for test in self._tests if test.is_withheld]
        feedback = {"show_hidden": True, "withhold": withheld or False}
        return {"test_points": {test.id: test.points for test in self._tests}, "feedback": feedback}

    def copy_to(self, folder: Path) -> None:
        size = 0
        for amount, path in enumerate(self._files()):
            if amount > MOST_FILES or (size := size + path.stat().st_size) > MOST_BYTES:
                message = f"the tests of {self._course.file} need over 1 GiB or {MOST_FILES:,} files"
                raise problem("too-large", message, f"have {SETUP} fetch the large ones")
            copy = folder / path.relative_to(self.top)
            copy.parent.mkdir(parents=True, exist_ok=True)
            is_toml = path in self._configs and path.suffix.lower() == ".toml"
            copy.write_bytes(bare_config(path).encode() if is_toml else path.read_bytes())
            copy.chmod(0o755 if os.access(path, os.X_OK) else 0o644)
        # The config cannot be loaded without the folders that it names.
        for path in self._inside([*self._read, *map(Path, self._course._core.test_folders)]):
            if path.is_dir():
                (folder / path.relative_to(self.top)).mkdir(parents=True, exist_ok=True)

    def check(self, folder: Path) -> None:
        """Refuses a copy in which the solution fails, since every student would too."""
        runtime, inputs = self._course._core.parts_of(self._course.solution or "")
        own: dict[str, object] = {
            "extends": str(folder / self.config),
            "testedExecutablePaths": {"submission": str(self._solution)},
        }
        own |= {"runtimes": {"submission": str(runtime)}} if runtime else {}
        own |= {"checkouts": {"submission": os.path.commonpath([self._solution.parent, *inputs])}} if inputs else {}
        run = load(own, root=folder).run(
            executables="submission", sandbox=self._course._core.sandbox or "auto", progress=False
        )
        for result in run.failures:
            message = f"with only the files that the config names, the solution fails {result.id}: {result.reason}"
            raise problem("missing-path", message, "list each other file that the tests need under `inputs`")

    def _inside(self, paths: Iterable[Path]) -> list[Path]:
        """The paths inside the course. Any others are the machine's own files, which are not copied."""
        return sorted({path for path in map(Path, map(os.path.normpath, paths)) if path.is_relative_to(self.top)})

    def _files(self) -> Iterator[Path]:
        course, private = self._course, {os.path.realpath(path) for path in self._private()}

        def is_private(path: Path) -> bool:
            real = path.resolve()
            return any(str(one) in private for one in (real, *real.parents))

        named = self._inside([*self._configs, *self._read, Path(course.root) / SETUP])
        found = {path for path in named if path.is_file()}
        # A folder that holds the config, the solution or a faulty build holds much else.
        builds = [self._solution, *(Path(course.executables[name]) for name in course._core.faulty)]
        for folder in (path for path in named if path.is_dir()):
            if not any(is_inside(one, folder) for one in (*self._configs, *builds)):
                found.update(files_in(folder, is_private))
        return iter(sorted(path for path in found if not is_private(path)))

    def _private(self) -> list[Path]:
        course, table = self._course, self._course._core.class_table
        paths = [Path(one) for one in (table.roster, table.submissions, table.gradebook) if one] if table else []
        for name, path in course.executables.items():
            runtime, inputs = course._core.parts_of(name)
            # A folder that holds the config cannot be left out whole. `_files` does not search it either.
            paths += [one for one in (Path(path), runtime, *inputs) if one and not is_inside(self._configs[0], one)]
        return paths


def bare_config(path: Path) -> str:
    top = {key: value for key, value in json.loads(toml_data(path)).items() if key not in ("class", "policy")}
    if "executables" in top:
        top["executables"] = dict.fromkeys(top["executables"], "./absent")
    if "test" in top:
        top["test"] = {name: target for name, target in top["test"].items() if "dir" in target}
    return toml_text(json.dumps(top))


def files_in(root: Path, is_private: Callable[[Path], bool] = lambda _: False) -> Iterator[Path]:
    """The files under `root`, without hidden ones and those of a class or a grading."""
    for parent, folders, names in os.walk(root, followlinks=True):
        here = Path(parent)
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith((".", "__pycache__"))
            and not any((here / name / sign).exists() for sign in (MARKER, RECORD))
            and not is_inside(here, here / name)
            and not is_private(here / name)
        )
        yield from filter(Path.is_file, (here / name for name in sorted(names) if not name.startswith(".")))
