"""Which provided files only hidden targets get. Doubt ends in withholding or a refusal."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from .._util.errors import problem
from .._util.text import first_few
from .naming import code_of, covered_by_command, in_named_folders, named_by_command, named_by_file, pieces_of
from .renames import BUILD_FILES, is_build_file
from .targets import Target

# How surely something uses a file. A folder, a wildcard or a Makefile may take in more than one command uses.
BY_FOLDER, MAYBE, SURELY = 1, 2, 3
PYTESTS = ("test_*.py", "*_test.py")
# Tools find these by themselves.
SETTINGS = {*BUILD_FILES, "pytest.ini", "tox.ini", "setup.cfg"}
HOW_TO_SAY = (
    'name each in the `env` of a target that needs it, as in env.FILES = "a.txt data"'
    "; students get those that a visible target names, or that `starter` holds too"
)
Files = Mapping[str, Path]


def withheld_of(
    files: Files,
    hidden: list[Target],
    visible: list[Target],
    build: list[str],
    sources: Iterable[Path],
    given: Collection[str] = (),
    *,
    are_given_out: bool = False,
    unprovided: Collection[str] = (),
) -> set[str]:
    """The files that a hidden target uses more surely than anything else does.

    build: the words of the build, and what it makes.
    sources: the solution's. What their code uses, a student's program may use too.
    given: the files that the starter code holds too.
    are_given_out: students get the other files.
    unprovided: what lies beside the config, is not the solution's and is not provided.
    """
    if not files or not hidden:
        return set()
    recipes = {place: float(SURELY) for place in files if place in BUILD_FILES and not place.endswith(".py")}
    openly = surest([recipes, uses(build, files), *(uses(target.words, files) for target in visible)])
    commands = {target.name: uses(target.words, files) for target in hidden}
    # Only another command can show a file that a hidden command names. No file's text can.
    secret = {place for place, how in surest([*commands.values()]).items() if how > openly.get(place, 0)}
    others = {place: path for place, path in files.items() if place not in secret}
    by_programs = surest([dict.fromkeys(given, SURELY), *(mentioned(path, others, SURELY) for path in sources)])
    seeds = surest([levels(openly), by_programs])
    in_view = followed(others, {place: how for place, how in seeds.items() if place in others})
    by_hidden = {name: followed(files, levels(used), secret) for name, used in commands.items()}
    unnamed = {place for place in set(files).difference(in_view, *by_hidden.values()) if not is_settings(place)}
    withheld = set(secret)
    for target in hidden:
        used = by_hidden[target.name]
        own = {place for place, how in used.items() if how > in_view.get(place, 0)}
        has_own = any(place in secret and not is_settings(place) for place in commands[target.name])
        if not has_own and not target.has_files:
            shared = {place for place in used if by_programs.get(place) != SURELY or place in commands[target.name]}
            shared -= own
            if not are_given_out and "results" not in target.table:
                # Its cases are in files that are not provided, so it may share its driver.
                shared = {place for place in shared if in_view[place] != SURELY}
            unlisted = pieces_of(target.words).intersection(unprovided)
            unlisted -= pieces_of([*build, *(word for one in visible for word in one.words)])
            refuse_shared(target, {place for place in shared if not is_settings(place)}, unlisted)
            # Its command finds its tests by itself.
            own |= unnamed
        if own and target.hides_only_some_cases:
            message = f"`{target.name}` hides only some cases, so a student's code could print them in a visible one"
            fix = 'move the hidden cases to a file and a target of their own, with labels = ["hidden"]'
            raise problem("hidden-file", message, fix)
        withheld |= own
    in_copies = [by_hidden[target.name] for target in hidden if not target.has_files]
    tied = {place for place, how in surest(in_copies).items() if how == in_view.get(place) == BY_FOLDER}
    # Withholding these could fail a student who uses what the solution does not.
    if in_copies and (unclear := sorted((unnamed | tied) - withheld)):
        message = f"cannot tell whether students may see these provided files: {first_few(unclear, 3)}"
        raise problem("hidden-file", message, HOW_TO_SAY)
    return withheld


def refuse_shared(target: Target, places: set[str], unlisted: set[str]) -> None:
    if places and unlisted:
        names = first_few(sorted(unlisted), 3)
        message = f"the hidden target `{target.name}` names {names}, which `provide` does not list"
        raise problem(
            "hidden-file", message, f"add {names} to `provide` under [class]; only hidden targets will get it"
        )
    if places:
        message = (
            f"the hidden target `{target.name}` has no provided file to itself, so students could see its tests"
            f": the build or a visible target uses {first_few(sorted(places), 3)} too"
        )
        fix = "keep the hidden tests in a file of their own, and name it in that target's command and in no other"
        raise problem("hidden-file", message, fix)


def is_settings(place: str) -> bool:
    return os.path.basename(place) in SETTINGS


def uses(words: list[str], files: Files) -> dict[str, float]:
    """How surely a command uses each file. Of two folders or wildcards, the one with fewer files is surer."""
    pieces = pieces_of(words)
    groups = [covered_by_command([piece], files) for piece in pieces]
    found = [{place: MAYBE + 1 / (1 + len(group)) for place in group} for group in groups]
    used = surest([*found, dict.fromkeys(named_by_command(pieces, files), SURELY)])
    if "pytest" not in map(os.path.basename, pieces):
        return used
    tests = [*used]
    if not any(place.endswith(".py") for place in tests):
        tests += [place for place in files if any(fnmatchcase(os.path.basename(place), glob) for glob in PYTESTS)]
    setups = {str(folder / "conftest.py") for place in [*tests, "any"] for folder in Path(place).parents}
    return surest([used, dict.fromkeys([*tests, *setups.intersection(files)], MAYBE)])


def levels(used: Mapping[str, float]) -> dict[str, float]:
    return {place: int(how) for place, how in used.items()}


def mentioned(path: Path, files: Files, how: float, *, is_hidden: bool = False) -> dict[str, float]:
    """The files that this one names. A comment can hide a file, but cannot show one."""
    code = code_of(path)
    folders = in_named_folders(code, files, is_any_word=is_hidden)
    named = named_by_file(path, files, None if is_hidden else code)
    return dict.fromkeys(folders, float(BY_FOLDER)) | dict.fromkeys(named, how)


def followed(files: Files, used: Mapping[str, float], secret: Collection[str] | None = None) -> dict[str, float]:
    """Adds the files that these name, and so on. `secret` is given for a hidden target."""
    used, pending = dict(used), list(used)
    while pending:
        place = pending.pop()
        how = min(MAYBE, used[place]) if is_build_file(place) and place not in (secret or ()) else used[place]
        for other, surely in mentioned(files[place], files, how, is_hidden=secret is not None).items():
            if used.get(other, 0) < surely:
                used[other] = surely
                pending.append(other)
    return used


def surest(several: Collection[Mapping[str, float]]) -> dict[str, float]:
    return {place: max(one.get(place, 0) for one in several) for used in several for place in used}
