"""The files that a course's tests need, and no others: a zip must not carry a roster or a solution."""

from __future__ import annotations

import json
import os
import re
import shutil
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from .._api.project import Project, load
from .._core import config_data
from .._engine.marking import load_policy
from .._engine.single import solutions_run
from .._grading.record import RECORD
from .._util.errors import ConfigError, problem
from .._util.files import StrPath
from ..course.builds import Recipe
from ..course.folders import MOST_BYTES, MOST_FILES, Unusable, is_inside
from ..course.submissions import MARKER
from ..course.targets import HIDING_LABELS, texts_of
from ._bare import ABSENT, Kept, bare_config, reference_of
from ._packing import Packing
from ._submission import NAME, Tester

SETUP = "setup.sh"


class NeededFiles:
    """Runs the solution to find the files. A test that counts for nobody is left out."""

    def __init__(self, course: Project, recipe: Recipe, seconds: float, folder: Path, *, for_students: bool) -> None:
        """`folder` is an empty one to work in. Students get only the tests that their feedback would show."""
        if not course.solution:
            message = f"{course.file} names no solution, so nothing shows that its tests are right"
            raise problem("no-solution", message, "name one, as `solution` or `solutionExecutable`")
        self._course, self._solution = course, Path(course.executables[course.solution])
        self._seconds, self._folder, self._for_students = seconds, folder, for_students
        self._configs = [Path(str(course.file)), *map(Path, course._core.extended)]
        policy = load_policy(course._core.policy())
        self._tester = Tester(course, recipe, seconds, policy, folder)
        self._assignment = self._tester.assignment
        single, plan = solutions_run(self._tester.with_solution()._core, policy, {})
        self._cases = {case.id: case for case in plan.cases()}
        self._target_of = plan.targets().__getitem__
        self._listed = plan.reported_cases()
        self._sections = single.sections
        self._tests = [test for test in single.tests() if test.excluded is None]
        if not self._tests:
            raise problem("no-part", f"no test of {course.file} counts", "give it tests that the solution passes")
        self._provided = dict(self._assignment.provided.files)
        if for_students:
            self._leave_out_hidden({test.id for test in single.tests() if test.is_withheld})
        ids = {test.id for test in self._tests}
        used = {self._target_of(one) for one in ids}
        self._targets = [target for target in self._assignment.targets if target.name in used]
        self._read = [*map(Path, plan.ingredients(ids)), *course._core.granted]
        self._unread = set(map(Path, plan.ingredients(set(self._cases) - ids))) - set(self._read)
        folders = [target.folder for target in self._targets if target.folder] or course._core.test_folders
        self._folders = [] if self._targets and not any(one.folder for one in self._targets) else [*map(Path, folders)]
        self.top = Path(os.path.commonpath([*(config.parent for config in self._configs), *self._folders]))
        self.config = str(self._configs[0].relative_to(self.top))

    def _leave_out_hidden(self, withheld: set[str]) -> None:
        """A target that is not made of test files cannot be split, so one hidden case hides it all."""
        withheld |= {case.id for case in self._cases.values() if HIDING_LABELS & set(map(str.lower, case.labels))}
        names = set(map(self._target_of, withheld))
        hidden = {one.name for one in self._assignment.targets if one.name in names and not one.has_files}
        self._tests = [one for one in self._tests if one.id not in withheld and self._target_of(one.id) not in hidden]
        if not self._tests:
            message = f"every test of {self._course.file} is hidden, so there is nothing to give students"
            raise problem("no-part", message, "leave the label `hidden` off some tests")
        shown = {self._target_of(test.id) for test in self._tests}
        kept_back = self._assignment.withheld_from_all_but(shown)
        self._provided = {place: path for place, path in self._provided.items() if place not in kept_back}

    @property
    def policy(self) -> dict[str, object]:
        """What the course's policy says of these tests. The rest of it names students."""
        if not self._course._core.policy():
            return {}
        # A file's id starts with its target only while another target has a file of that name.
        tails = {test.id: re.sub(r"^[^/:]+:[^/:]+/", "", test.id) for test in self._tests}
        tails = {one: tail for one, tail in tails.items() if self._cases[one].path.endswith(f"/{tail}")}
        amounts = Counter(tails.values())
        ids = [(test.id, test) for test in self._tests]
        ids += [(tails[test.id], test) for test in self._tests if amounts[tails.get(test.id, "")] == 1]
        withheld = sorted({one for one, test in ids if test.is_withheld})
        feedback = {"show_hidden": True, "withhold": withheld or False}
        weight = next((table["weights"] for table in self._policies() if "weights" in table), {}).get("solution_tests")
        weights = {"weights": {"solution_tests": weight}} if self._sections and weight is not None else {}
        # An autograder reads no marks by hand, but says that they are to come.
        by_hand = (one for one in self._sections if one.is_manual)
        manual = {one.name: {"file": f"{at}.csv", "points": float(one.points)} for at, one in enumerate(by_hand)}
        points = {one: test.points for one, test in ids}
        return {"test_points": points, "feedback": feedback, **weights, **({"manual": manual} if manual else {})}

    def _policies(self) -> list[dict[str, dict[str, object]]]:
        return [json.loads(config_data(config)).get("policy", {}) for config in self._configs]

    def copy_to(self, folder: Path) -> Packing:
        """Returns what must be written beside the config."""
        home = (folder / self.config).parent
        files = {folder / path.relative_to(self.top): path for path in self._files()}
        files |= {home / place: path for place, path in self._provided.items()}
        if len(files) > MOST_FILES or sum(path.stat().st_size for path in files.values()) > MOST_BYTES:
            message = f"the tests of {self._course.file} need over 1 GiB or {MOST_FILES:,} files"
            raise problem("too-large", message, f"have {SETUP} fetch the large ones")
        for copy, path in files.items():
            copy_file(path, copy)
        # The config cannot be loaded without the folders that it names.
        is_private = self._privacy()
        for path in self._inside([*(path for path in self._read if not is_private(path)), *self._folders]):
            if path.is_dir():
                (folder / path.relative_to(self.top)).mkdir(parents=True, exist_ok=True)
        tests = {target.name: list[str]() for target in self._targets}
        for test in self._tests if tests else ():
            tests[self._target_of(test.id)] += [test.id, test.id.partition("/")[2], self._cases[test.id].name]
        kept = Kept(tests, [*self._provided], self._assignment.recipe, self._seconds)
        for config in (config for config in self._configs if config.suffix.lower() == ".toml"):
            copy = folder / config.relative_to(self.top)
            is_first = config == self._configs[0]
            text = bare_config(config, copy.parent, kept, is_first=is_first, for_students=self._for_students)
            copy.write_bytes(text.encode())
        return self._packing()

    def _packing(self) -> Packing:
        provided, units = self._assignment.provided, {one.name for one in self._targets if not one.has_files}
        counted = [test.id for test in self._tests if self._target_of(test.id) in units]
        cases = {
            whole: own for whole, own in self._listed.items() if any(one.startswith(f"{whole}/") for one in counted)
        }
        wanted = self._assignment.wanted
        packing = Packing(list(wanted.places), cases=cases, counted=counted, starter=dict(wanted.starter))
        hidden = [target.name for target in self._targets if provided.targets.get(target.name)]
        return packing if self._for_students else replace(packing, withheld=sorted(provided.withheld), hidden=hidden)

    def starter(self) -> dict[str, Path]:
        is_private = self._privacy()
        if any(map(is_private, self._assignment.starter.values())):
            message = "the starter code holds the solution, a hidden test or a file about the class"
            raise problem("bad-value", message, "give `starter` a folder that holds only what students may have")
        withheld = self._assignment.provided.files.keys() - self._provided.keys()
        return {place: path for place, path in self._assignment.starter.items() if place not in withheld}

    def check(self, folder: Path) -> None:
        """Refuses a copy in which the solution fails, since every student would too."""
        recipe, copy, place = self._assignment.recipe, load(folder / self.config), self._folder / "check"
        place.mkdir()
        tester = Tester(copy, recipe, self._seconds, load_policy(None), place)
        if self._tester.solution:
            source = self._folder / "source"
            self._assignment.lay_out_solution(source)
            for withheld in self._assignment.provided.files.keys() - self._provided.keys():
                (source / withheld).unlink(missing_ok=True)
            try:
                project, _ = tester.take([(source, "")])
            except Unusable as error:
                message = f"with only the files in the zip, the solution cannot be tested: {error.reason}"
                raise problem(
                    "solution-build", message, "list each file that the build needs under `provide`"
                ) from None
        else:
            runtime, inputs = self._course._core.parts_of(self._course.solution or "")
            has_units = any(not target.has_files for target in self._targets)
            home = os.path.commonpath([self._solution.parent, *inputs])
            own: dict[str, object] = {"testedExecutablePaths": {NAME: str(self._solution)}}
            own |= {"runtimes": {NAME: str(runtime)} if runtime else {}}
            own |= {"checkouts": {NAME: home} if inputs or has_units else {}}
            project = tester.project({}, own)
        try:
            run = project.run(executables=NAME, sandbox=self._course._core.sandbox or "auto", progress=False)
        except ConfigError as error:
            # Only a test that states no output makes a run look for the reference.
            if any(f"{os.sep}{Path(ABSENT).name}" in one.message for one in error.problems):
                self._refuse_references()
            raise
        for result in filter(tester.packing.counts, run.failures):
            message = f"with only the files that the config names, the solution fails {result.id}: {result.reason}"
            raise problem("missing-path", message, "list each other file that the tests need under `inputs`")

    def _refuse_references(self) -> None:
        names = sorted({f"`{name}`" for target in self._targets if (name := reference_of(target.table))})
        if names:
            message = (
                f"some tests of {self._course.file} get their answers by running the reference {' or '.join(names)}, "
                "and the zip cannot hold that program"
            )
            fix = "remove `reference` from `expect`, run `gantlet bless` to store the answers, and make the zip again"
            raise problem("bad-value", message, fix) from None

    def _inside(self, paths: Iterable[Path]) -> list[Path]:
        """The paths inside the course. Any others are the machine's own files, which are not copied."""
        return sorted({path for path in map(Path, map(os.path.normpath, paths)) if path.is_relative_to(self.top)})

    def _files(self) -> list[Path]:
        course, is_private = self._course, self._privacy()
        named = self._inside(
            [*self._configs, *self._read, *([] if self._for_students else [Path(course.root) / SETUP])]
        )
        found = {path for path in named if path.is_file()}
        # A folder that holds the config, the solution or a faulty build holds much else.
        builds = [self._solution, *(Path(course.executables[name]) for name in course._core.faulty)]
        for folder in (path for path in named if path.is_dir()):
            if not any(is_inside(one, folder) for one in (*self._configs, *builds)):
                found.update(files_in(folder, is_private))
        return sorted(path for path in found if not is_private(path))

    def _privacy(self) -> Callable[[Path], bool]:
        private = {os.path.realpath(path) for path in self._private()}

        def is_private(path: Path) -> bool:
            real = path.resolve()
            return any(str(one) in private for one in (real, *real.parents))

        return is_private

    def _private(self) -> list[Path]:
        course, table = self._course, self._course._core.class_table
        paths = [Path(one) for one in (table.roster, table.submissions, table.gradebook) if one] if table else []
        for name, path in course.executables.items():
            runtime, inputs = course._core.parts_of(name)
            # A folder that holds the config cannot be left out whole. `_files` does not search it either.
            paths += [one for one in (Path(path), runtime, *inputs) if one and not is_inside(self._configs[0], one)]
        # Marks by hand, lateness and earlier gradings.
        named = (Path(course.root, text) for text in texts_of(self._policies()) if text)
        paths += [path for path in named if os.path.isfile(path) and path not in self._read]
        paths += [*self._assignment.private, *self._assignment.solutions_files]
        if self._for_students:
            paths += [path for place, path in self._assignment.provided.files.items() if place not in self._provided]
            others = [*self._unread, *map(Path, course._core.test_folders)]
            paths += [path for path in others if not holds_any(path, [*self._folders, *self._configs])]
        return paths


def inputs_of(course: Project) -> list[tuple[str, StrPath | None]]:
    table = course._core.class_table
    named = [(f"the {key}", getattr(table, key, None)) for key in ("roster", "submissions", "gradebook")]
    return [("the config", course.file), *named, *(("a provided file,", path) for path, _ in course._core.provided)]


def holds_any(folder: Path, paths: Collection[Path]) -> bool:
    return folder.is_dir() and any(is_inside(path, folder) for path in paths)


def copy_file(source: Path, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, copy)
    copy.chmod(0o755 if source.stat().st_mode & 0o100 else 0o644)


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
