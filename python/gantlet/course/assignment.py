"""What an assignment asks of a submission and adds to it, for a class, an autograder and a student alike."""

from __future__ import annotations

import filecmp
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from .._api.project import Project
from .._core import Policy, remove
from .._util.errors import problem
from .._util.text import from_here, shown_lines
from .builds import Builder, Recipe
from .digests import digest_of, is_large
from .folders import SafeFolder, copy_folder, is_inside
from .naming import kind_of, named_by_command, named_by_file, pieces_of, stem_of
from .provided import CACHES, Provided, files_under, provided_files
from .single_files import Wanted, words_digest
from .targets import targets_of
from .withheld import withheld_of


@dataclass(frozen=True)
class Known:
    """What the solution's sources showed, for a copy of the course that lacks them."""

    wanted: list[str]
    withheld: list[str]
    hidden: list[str]
    starter: dict[str, str]


class Assignment:
    def __init__(
        self, course: Project, recipe: Recipe, policy: Policy, *, is_tournament: bool, known: Known | None = None
    ) -> None:
        self._course, self.recipe, self.targets = course, recipe, targets_of(course)
        self._program, self._home = Path(course.executables.get(course.solution or "", "")), home_of(course, recipe)
        self._files, self.starter = provided_files(course), starter_of(course)
        at_home = by_place(self._home).items()
        self._sources = {place: path for place, path in at_home if kind_of(place) and place not in self._files}
        self._build = [word for command in recipe.commands for word in command]
        if known is None:
            hidden = [target.name for target in self.targets if target.is_hidden(policy)]
            withheld = sorted(self._withheld(hidden))
            starter = {path.name: words_digest(path) for place, path in self.starter.items() if place not in withheld}
            known = Known([] if is_tournament else self._wanted(), withheld, hidden, starter)
        kinds = {target.name: target.name in known.hidden for target in self.targets if not target.has_files}
        self.provided = Provided(self._files, known.withheld, kinds)
        recipe.spare(self.provided.shared)
        self.wanted = Wanted(known.wanted, self._files, known.starter, bool(recipe.commands))
        self.solution = course.solution if self._copies_solution() else None
        """The solution's name, if it is copied and built as a submission is."""

    def withheld_from_all_but(self, shown: Collection[str]) -> set[str]:
        """The provided files that students must not have, if they are to have only these targets."""
        hidden = [target.name for target in self.targets if target.name not in shown]
        return {*self.provided.withheld, *self._withheld(hidden, are_given_out=True)}

    def _withheld(self, names: list[str], *, are_given_out: bool = False) -> set[str]:
        hidden = [target for target in self.targets if target.name in names]
        visible = [target for target in self.targets if target.name not in names]
        programs = [*self._sources.values(), *(path for path in self.starter.values() if kind_of(path.name))]
        programs += [self._program] if self._program.is_file() and kind_of(self._program.name) else []
        build = [*self._build, *self.recipe.products]
        both = self._files.keys() & self.starter.keys()
        given = [place for place in both if filecmp.cmp(self._files[place], self.starter[place], shallow=False)]
        unprovided = [*filter(self._is_unprovided, pieces_of(word for target in hidden for word in target.words))]
        return withheld_of(
            self._files, hidden, visible, build, programs, given, are_given_out=are_given_out, unprovided=unprovided
        )

    def _is_unprovided(self, piece: str) -> bool:
        """Whether a piece of a command names something beside the config that only `provide` lacks."""
        if piece.startswith(("/", ".")) or piece in self._sources or piece == self.recipe.executable:
            return False
        is_provided = any(Path(place).is_relative_to(piece) for place in self._files)
        return not is_provided and os.path.exists(os.path.join(self._course.root, piece))

    def _wanted(self) -> list[str]:
        """The source files that the instructor's commands and files name."""
        recipe, sources, build = self.recipe, self._sources, pieces_of(self._build)
        found = {piece for piece in build if kind_of(piece) and not piece.startswith(("/", "..", "-", "$"))}
        found = {piece for piece in found if "*" not in piece and " " not in piece and piece != recipe.executable}
        # A build may make some of the files that it names.
        found = found & set(sources) if sources else found
        found |= {recipe.executable} if kind_of(recipe.executable) and not (found and recipe.commands) else set()
        commands = pieces_of(word for target in self.targets if not target.has_files for word in target.words)
        found |= named_by_command(commands, sources)
        found |= {place for path in self._files.values() for place in named_by_file(path, sources)}
        if recipe.executable.endswith(".class"):
            found |= {place for place in sources if stem_of(place) == stem_of(recipe.executable)}
        return sorted(found - set(self._files))

    def _copies_solution(self) -> bool:
        if self._home is None:
            return False
        if self.recipe.commands and not self._program.exists():
            return bool(self._sources)
        runtime, inputs = self._course._core.parts_of(self._course.solution or "")
        can_be_built = not self.recipe.commands or bool(self._sources)
        is_whole = all(is_inside(path, self._home) for path in inputs) and bool(runtime) == bool(self.recipe.runtime)
        return bool(self.provided.files) and self._program.exists() and can_be_built and is_whole

    @property
    def private(self) -> list[Path]:
        """What no team's program may read, besides the tests and the class's inputs."""
        return [self._home] if self.solution and self._home else []

    @property
    def solutions_files(self) -> list[Path]:
        return [path for path in by_place(self._home).values() if path not in self._files.values()]

    def solutions_digest(self) -> str:
        return digest_of(self._home, skipped=CACHES) if self.solution and self._home else ""

    def lay_out_solution(self, checkout: Path) -> None:
        assert self._home
        safe_folder = SafeFolder(checkout)
        copy_folder(self._home, safe_folder, links_within=Path("/"))
        safe_folder.finish()
        # It must pass without the withheld files too, or else no student could.
        for name in [*CACHES, *self.provided.withheld]:
            remove(checkout / name)
        if not self.recipe.commands and (own := self._program.relative_to(self._home)) != Path(self.recipe.executable):
            (checkout / self.recipe.executable).parent.mkdir(parents=True, exist_ok=True)
            (checkout / own).rename(checkout / self.recipe.executable)
        self.provided.lay_over(checkout)

    def check_solution(self, verdict: tuple[str, str], log: Path) -> None:
        if verdict[0] != "ready":
            output = log.read_bytes() if log.exists() else b""
            lines = [f"the solution in {from_here(str(self._home))} cannot be built as a submission is: {verdict[1]}"]
            fix = "check `build`, `executable` and `provide` under [class]"
            if self.provided.withheld:
                fix += f"; only hidden targets get {', '.join(sorted(self.provided.withheld)[:5])}"
            raise problem("solution-build", "\n".join([*lines, *shown_lines(output, len(output), 30)]), fix)

    def built_solution(self, builder: Builder, folder: Path) -> dict[str, Path]:
        """Builds a copy of the solution in `folder`, if it needs one. Returns that copy by the solution's name."""
        if not self.solution:
            return {}
        checkout, log = folder / "solution", folder / "solution.log"
        self.lay_out_solution(checkout)
        self.check_solution(builder.build([(checkout, log)])[0], log)
        return {self.solution: checkout}

    def config(self, root: Path, checkouts: Mapping[str, Path]) -> dict[str, object]:
        """A JSON config for `root`, which runs the course's tests on the programs of these checkouts."""
        folders = {name: os.path.relpath(checkout, root) for name, checkout in checkouts.items()}
        course = os.path.relpath(str(self._course.file), root)
        return {"extends": course, **self.recipe.config(folders), **self.provided.config(root)}


def home_of(course: Project, recipe: Recipe) -> Path | None:
    """The solution's folder, if it has one to itself that is laid out as a submission."""
    if course.solution not in course.executables:
        return None
    program, parts = Path(course.executables[course.solution]), Path(recipe.executable).parts
    if program.parts[-len(parts) :] == parts:
        home = program.parents[len(parts) - 1]
    elif not recipe.commands and kind_of(program.name):
        home = program.parent
    else:
        return None
    table = course._core.class_table
    others = [course.file, *course._core.test_folders, getattr(table, "submissions", None)]
    others += [path for name, path in course.executables.items() if name != course.solution]
    is_shared = any(is_inside(Path(path), home) for path in others if path)
    return home if home.is_dir() and not is_shared and not is_large(home, CACHES) else None


def starter_of(course: Project) -> dict[str, Path]:
    table = course._core.class_table
    if table and table.starter and not table.starter.is_dir():
        message = f"cannot find the folder of starter code {from_here(str(table.starter))}"
        raise problem("missing-path", message, "give `starter` a folder, from the config's folder")
    return by_place(table.starter if table else None)


def by_place(folder: Path | None) -> dict[str, Path]:
    return {str(path.relative_to(folder)): path for path in files_under(folder)} if folder else {}
