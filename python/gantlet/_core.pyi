"""Generated from the extension by tests/python/api/test_stub.py. Do not edit it."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any, Final, Literal, SupportsIndex, TypedDict, final, type_check_only

from _typeshed import Incomplete, SupportsGetItem, SupportsLenAndGetItem

RUN_FILE: Final[str]
SCRATCH_PATTERN: Final[str]
STEP_SCRIPT: Final[str]
VERSION: Final[str]

@final
class Blessing:
    def __new__(cls, plan: Plan, ids: set[str] | None, pool: Pool, show: Any) -> Blessing: ...
    def abandon(self) -> None: ...
    def changes(self) -> list[Change]: ...
    def close(self) -> None:
        """Removes the recorded outputs."""
    def whole_diff(self, change: int, file: int) -> str:
        """Every changed line of one file of one change."""
    def write(self, accepted: SupportsGetItem[int, int], show: Any) -> None: ...

@final
class Built:
    @property
    def help(self) -> str | None: ...
    @property
    def reason(self) -> str: ...
    @property
    def status(self) -> Literal["pass", "fail", "invalid", "error", "skip", "cancelled"]: ...

@final
class Bundle:
    """One executable with one toolchain, or one target. `stats` is None until it ends."""
    def __eq__(self, value: object, /) -> bool: ...
    @property
    def executable(self) -> str | None: ...
    @property
    def name(self) -> str: ...
    @property
    def stats(self) -> Stats | None: ...
    @property
    def toolchain(self) -> str | None: ...

@final
class Case:
    """One test."""
    def __eq__(self, value: object, /) -> bool: ...
    def __hash__(self) -> int: ...
    @property
    def id(self) -> str: ...
    @property
    def labels(self) -> list[str]: ...
    @property
    def line(self) -> int: ...
    @property
    def name(self) -> str: ...
    @property
    def package(self) -> str: ...
    @property
    def path(self) -> str: ...
    @property
    def points(self) -> float | None: ...
    @property
    def suite(self) -> str: ...

@final
class Change:
    """What blessing would do, or did, for a test that does not pass."""
    def _diffs(self, colour: bool) -> list[str]: ...
    @property
    def diff(self) -> str: ...
    @property
    def failure(self) -> str:
        """Why the test did not pass."""
    @property
    def files(self) -> list[str]: ...
    @property
    def help(self) -> str | None: ...
    @property
    def ids(self) -> list[str]:
        """Several if they share the file."""
    @property
    def refusal(self) -> str | None:
        """Why it cannot be blessed, if it cannot."""
    @property
    def undo(self) -> str | None:
        """The command line that takes its blessing back, once it is written."""
    @property
    def written(self) -> bool: ...

@final
class ClassTable:
    """A key that the config does not give is None."""
    @property
    def branch(self) -> str | None: ...
    @property
    def build(self) -> list[str | list[str]] | None: ...
    @property
    def build_timeout(self) -> float | None: ...
    @property
    def column(self) -> str | None: ...
    @property
    def deadline(self) -> str | None: ...
    @property
    def executable(self) -> str | None: ...
    @property
    def gradebook(self) -> str | None: ...
    @property
    def id_column(self) -> str | None: ...
    @property
    def late(self) -> str | None: ...
    @property
    def out_of(self) -> float | None: ...
    @property
    def prefix(self) -> str | None: ...
    @property
    def provide(self) -> list[Path]: ...
    @property
    def roster(self) -> str | None: ...
    @property
    def runtime(self) -> str | None: ...
    @property
    def starter(self) -> Path | None: ...
    @property
    def submissions(self) -> str | None: ...
    @property
    def tests(self) -> str | None: ...

@final
class DiffRow:
    @property
    def actual_line(self) -> int | None: ...
    @property
    def expected_line(self) -> int | None: ...
    @property
    def kind(self) -> str:
        """`same`, `expected`, `actual` or `note`."""
    @property
    def parts(self) -> list[tuple[str, str]]:
        """Its text, in pieces that are `plain`, `changed` or a `note`."""

@final
class Entrant:
    def __new__(cls, package: int | None, shares: SupportsGetItem[int, SupportsGetItem[int, Fraction]]) -> Entrant:
        """
        A team that is known only from dragon-runner's tables.

        `package` is the team's own. `shares` has its share of each package, in each table with that package.
        """
    @property
    def competes(self) -> bool: ...
    @property
    def package(self) -> int | None: ...
    @property
    def rates(self) -> list[Fraction | None]:
        """Its share of each package, or None if no test there counts."""

@final
class Execution:
    def __new__(cls, plan: Plan, pool: Pool) -> Execution:
        """Starts the plan's jobs."""
    def cancel(self) -> None: ...
    def check(self) -> None:
        """Raises what stopped the run, if anything did."""
    def poll(self, seconds: float) -> bool: ...
    @property
    def progress(self) -> Progress: ...
    @property
    def record(self) -> Record: ...
    @property
    def unsaved(self) -> Problem | None: ...

@final
class Fatal:
    """An error in a whole suite, which belongs to no single result."""
    def __eq__(self, value: object, /) -> bool: ...
    @property
    def error(self) -> str: ...
    @property
    def step(self) -> Step: ...
    @property
    def suite(self) -> str: ...

@final
class Finding:
    """One leak or invalid access. `function`, `file` and `line` give the innermost frame in the user's code."""
    def __eq__(self, value: object, /) -> bool: ...
    def __str__(self) -> str: ...
    @property
    def bytes(self) -> int | None: ...
    @property
    def file(self) -> str | None: ...
    @property
    def function(self) -> str | None: ...
    @property
    def kind(self) -> str: ...
    @property
    def line(self) -> int | None: ...
    @property
    def stack(self) -> list[str]: ...
    @property
    def step(self) -> str: ...
    @property
    def what(self) -> str: ...

@final
class FoundBug:
    @property
    def caught_by(self) -> list[Result]: ...
    @property
    def failures(self) -> list[Result]:
        """The failures that it explains best. Like those below, they lack their steps and outputs."""
    @property
    def has_solution(self) -> bool:
        """Whether a solution or a reference says what its example should give."""
    @property
    def obstacle(self) -> str | None:
        """Why its example is a whole test, if it is."""
    @property
    def origin(self) -> Result:
        """The failure that its example comes from."""
    def probes(self, all: bool) -> list[Probe]:
        """The first is the example itself. The others take some runs to find, and are left out unless `all` is true."""
    def results(self, record: Record) -> list[Result]:
        """The example's result for each program that has the bug, or the run's own if it was not shrunk."""
    @property
    def sizes(self) -> tuple[int, int]:
        """The sizes in tokens of the test that it was cut from, and of the example."""
    @property
    def source(self) -> bytes: ...
    @property
    def stack(self) -> list[str]:
        """The innermost frames of its stack trace, each as `file:line`."""
    @property
    def stdin(self) -> bytes: ...
    def whole_test(self, path: str | PathLike[str]) -> list[tuple[Path, bytes]]:
        """The example as a whole test at `path`, after any files that go beside it."""

@final
class GradedTest:
    @property
    def excluded(self) -> str | None:
        """Why it counts for nobody."""
    @property
    def has_toolchain(self) -> bool: ...
    @property
    def hash(self) -> str | None: ...
    @property
    def hint(self) -> str | None: ...
    @property
    def id(self) -> str: ...
    @property
    def is_invalid(self) -> bool: ...
    @property
    def is_withheld(self) -> bool: ...
    @property
    def package(self) -> str: ...
    @property
    def path(self) -> str: ...
    @property
    def points(self) -> float: ...
    @property
    def section(self) -> str | None: ...
    @property
    def title(self) -> str | None: ...

@final
class HandMark:
    def __new__(cls, points: Fraction, comment: str) -> HandMark: ...
    @property
    def comment(self) -> str: ...
    @property
    def points(self) -> Fraction: ...

@final
class JobIndex:
    """A job, by its place on each axis."""
    def __eq__(self, value: object, /) -> bool: ...
    def __hash__(self) -> int: ...
    @property
    def team(self) -> int: ...
    @property
    def test(self) -> int: ...
    @property
    def toolchain(self) -> int: ...

@final
class Lender:
    def close(self) -> None: ...
    def fail(self, index: int, why: str) -> None: ...
    def is_done(self) -> bool: ...
    def left(self) -> int: ...
    def lend(self, most: int) -> list[tuple[int, str]]: ...
    def settle(self, reports: SupportsGetItem[int, tuple[int, str]]) -> None: ...
    @staticmethod
    def start(plan: Plan, pool: Pool) -> tuple[Execution, Lender]: ...

@final
class ManualPart:
    """A part of the mark that is given by hand."""
    @property
    def file(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def points(self) -> Fraction: ...

@final
class MarkChange:
    """One step from the weighted shares to the final mark."""
    @property
    def after(self) -> Fraction: ...
    @property
    def before(self) -> Fraction: ...
    @property
    def part(self) -> str | None:
        """The part whose share it replaces, or None if it changes the mark itself."""
    @property
    def why(self) -> str: ...

@final
class Marks:
    """One team's exact figures."""
    @property
    def catches(self) -> list[int | None]:
        """For each faulty build, the first of the team's tests that catches it. Empty without `faults_caught`."""
    @property
    def changes(self) -> list[MarkChange]: ...
    @property
    def comments(self) -> dict[str, str]:
        """For each part that is marked by hand and has a comment."""
    @property
    def earned(self) -> dict[str, Fraction]:
        """Its points in each section, and in each part that has a weight."""
    @property
    def forfeit(self) -> str | None: ...
    @property
    def lacks(self) -> list[str]:
        """The parts that are yet to be marked by hand. If there are any, the team has no mark."""
    @property
    def late_hours(self) -> Fraction: ...
    @property
    def mark(self) -> Fraction: ...
    @property
    def place(self) -> int:
        """The team's index."""
    @property
    def range(self) -> tuple[Fraction, Fraction] | None:
        """The lowest and the highest mark that chance could have given, if they differ."""
    @property
    def shares(self) -> dict[str, Fraction]: ...
    @property
    def slip_days(self) -> SlipDays | None: ...
    @property
    def standing(self) -> Standing: ...
    @property
    def tally(self) -> Tally: ...
    @property
    def team(self) -> str: ...
    @property
    def weighted(self) -> Fraction: ...

@final
class Memcheck:
    """The programs that valgrind watched in one job, and what it found."""
    @property
    def count(self) -> int: ...
    @property
    def findings(self) -> list[Finding]:
        """Only the first few are kept. `count` and `leaked_bytes` cover them all."""
    @property
    def leaked_bytes(self) -> int: ...
    @property
    def programs(self) -> list[str]:
        """The names of the programs that valgrind watched to their end."""

@final
class Mode:
    """What a run is for. The constructor gives a regular run, and each other mode has a function that gives it."""
    def __new__(cls, *, gives_marks: bool = False, verifies: bool = False, only_files: bool = False) -> Mode:
        """A regular run gives marks in an autograder."""

@final
class Package:
    @property
    def end(self) -> int: ...
    @property
    def first(self) -> int:
        """Its tests are those from `first` up to `end`."""
    @property
    def is_solutions(self) -> bool: ...
    @property
    def name(self) -> str: ...
    @property
    def owner(self) -> int | None: ...
    @property
    def padding(self) -> int:
        """How many trivial tests are added to reach the policy's minimum."""

@final
class PendingTest:
    def cancel(self) -> None: ...
    def wait(self) -> Result:
        """Returns once nothing of the test is left running."""

@final
class Plan:
    def __len__(self) -> int: ...
    def __new__(
        cls, project: Project, selectors: SupportsGetItem[int, str] | None, options: Options, mode: Mode, pool: Pool
    ) -> Plan:
        """Builds and listings run on the pool's workers."""
    @staticmethod
    def basis_of(execution: Execution) -> str | None:
        """What its run rests on, as JSON. None if a repeat would have to run some job again."""
    def broken(self) -> list[Result]:
        """The results of the targets that could not be built or listed."""
    def cases(self) -> list[Case]: ...
    def check_ready(self) -> None: ...
    @property
    def cluster(self) -> Any | None:
        """Where to run is for Python to arrange, so this option is only handed back."""
    def ingredients(self, ids: set[str]) -> set[str]:
        """Each file and folder that the jobs of these tests are known to read, apart from a submission's own."""
    def inputs(self) -> list[str]: ...
    @property
    def is_partial(self) -> bool: ...
    def jobs(self) -> list[tuple[Case, Bundle]]:
        """Each job's case and bundle."""
    def jobs_of(self, executable: str) -> int:
        """How many of the first jobs are this executable's."""
    def listed_failures(self) -> set[str]:
        """The ids of the tests that a target's `known_failures` lists."""
    def near_copies(self) -> list[list[str]]:
        """The ids of the tests that are near copies of one another, the largest group first."""
    @property
    def out(self) -> str | None: ...
    def repeated(self, basis: str, file: str | PathLike[str]) -> Record | None:
        """The run in `file`, if that rests on `basis` and this plan would only repeat it."""
    def reported_cases(self) -> dict[str, list[str]]:
        """The keys of the cases that each process reported, by its id, as the config's key `cases` takes them."""
    def targets(self) -> dict[str, str]:
        """The name of each test's target, by the test's id."""
    @property
    def warnings(self) -> list[Problem]: ...

@final
class Policy:
    @property
    def anonymise(self) -> bool: ...
    def check_lateness(self, submissions: dict[str, Submission]) -> None:
        """Raises if the class has late work, and the policy does not say what that loses."""
    @property
    def defence_points(self) -> Fraction:
        """What defending one whole package is worth."""
    @property
    def earlier(self) -> list[str]: ...
    @property
    def excluded(self) -> list[str]: ...
    @staticmethod
    def from_text(name: str, text: str) -> Policy: ...
    @property
    def has_late_rules(self) -> bool: ...
    def hiding(self, authors: bool, solution_tests: bool, tests: SupportsGetItem[int, str]) -> Policy:
        """The same, but at least this private in its feedback."""
    @property
    def late_file(self) -> str | None: ...
    @staticmethod
    def load(name: str | PathLike[str]) -> Policy: ...
    @property
    def manual(self) -> list[ManualPart]: ...
    @property
    def name(self) -> str: ...
    @property
    def offence_points(self) -> Fraction:
        """What it is worth if one rival fails the whole of a team's package."""
    @property
    def perf_run(self) -> str | None: ...
    def rejects_solution(self, record: Record) -> bool:
        """It needs only the solution's results, so it can be asked while the run goes on."""
    @property
    def shows_bugs(self) -> bool | None: ...
    @property
    def slip_days(self) -> int | None: ...
    @property
    def solution_competes(self) -> bool: ...
    def standings(self, entrants: SupportsGetItem[int, Entrant]) -> list[Standing]: ...
    @property
    def states_withholding(self) -> bool: ...
    def tests_that_count(self, record: Record) -> dict[str, str | None] | None:
        """The hash of each test that counts, by its id, from a run of the solution. None if that run cannot tell."""
    @property
    def text(self) -> str | None: ...
    def timed_in(self, path: str | PathLike[str]) -> Policy:
        """The same, with its perf run read from another place."""
    @property
    def weighs_teams_tests(self) -> bool: ...
    @property
    def withheld(self) -> list[str]: ...
    @property
    def withholds_solution_tests(self) -> bool: ...

@final
class Pool:
    """Workers, which may serve several runs."""
    def __new__(cls, command: SupportsGetItem[int, str], engine: str | PathLike[str]) -> Pool: ...
    def close(self) -> None: ...
    @staticmethod
    def has_workers() -> bool:
        """Whether this process holds any worker, in a pool or not."""
    def warm_up(self) -> None: ...

@final
class PostedTest:
    @property
    def states_output(self) -> bool: ...

@final
class Probe:
    """A run whose coverage bears on where a bug is."""
    @property
    def fails(self) -> bool: ...
    @property
    def is_variant(self) -> bool:
        """It differs from the example in one token."""
    @property
    def objects(self) -> list[Path]:
        """The executable, and its runtime library if it has one."""
    def run(self, env: SupportsGetItem[int, tuple[str, str]]) -> None: ...

@final
class Problem:
    """Something wrong in a config or an option: what, where, and how to fix it."""
    def __eq__(self, value: object, /) -> bool: ...
    def __str__(self) -> str: ...
    @property
    def _has_guess(self) -> bool: ...
    @staticmethod
    def _new(code: str, message: str, help: str) -> Problem: ...
    @property
    def _rendered(self) -> str: ...
    @property
    def _unknown_word(self) -> str | None: ...
    @staticmethod
    def _warning(code: str, message: str, help: str) -> Problem: ...
    @property
    def code(self) -> str: ...
    @property
    def file(self) -> str | None: ...
    @property
    def help(self) -> str: ...
    @property
    def is_warning(self) -> bool: ...
    @property
    def line(self) -> int | None: ...
    @property
    def message(self) -> str: ...

@final
class Progress:
    """How far one wave has come. The plan's own jobs are wave 0, and later waves run some of them again."""
    @property
    def finished(self) -> int: ...
    @property
    def total(self) -> int: ...
    @property
    def wave(self) -> int: ...

@final
class Project:
    @property
    def class_table(self) -> ClassTable | None: ...
    @property
    def error_match(self) -> str | None: ...
    @property
    def executables(self) -> list[tuple[str, str]]: ...
    @property
    def extended(self) -> list[str]: ...
    @property
    def faulty(self) -> list[str]: ...
    @property
    def file(self) -> str | None: ...
    def file_ids(self) -> list[str]:
        """The ids of its test files, which can be had without running anything."""
    @staticmethod
    def from_data(text: str, root: str | PathLike[str], command: str) -> Project: ...
    @staticmethod
    def from_file(path: str | PathLike[str], command: str) -> Project: ...
    @property
    def granted(self) -> list[Path]:
        """The paths that the sandbox opens to its jobs."""
    def parts_of(self, name: str) -> tuple[Path | None, list[Path]]:
        """An executable's runtime, and the other files that make it up."""
    def policy(self) -> Policy | None:
        """Its `policy` table, if it has one."""
    @property
    def provided(self) -> list[tuple[Path, Path]]: ...
    @property
    def root(self) -> str: ...
    @property
    def sandbox(self) -> str | None: ...
    @property
    def solution(self) -> str | None: ...
    @property
    def test_folders(self) -> list[str]: ...
    @property
    def toolchains(self) -> list[str]: ...
    @property
    def unready(self) -> list[Problem]: ...
    @property
    def warnings(self) -> list[Problem]: ...

@final
class PublishedTest:
    @property
    def expected(self) -> bytes: ...
    @property
    def has_expected_file(self) -> bool: ...
    @property
    def has_stdin_file(self) -> bool:
        """If a file gives either of those, a client must post it beside the source."""
    @property
    def id(self) -> str: ...
    @property
    def source(self) -> bytes: ...
    @property
    def stdin(self) -> bytes: ...
    @property
    def target(self) -> str: ...

@final
class Record:
    @property
    def config(self) -> str | None: ...
    @property
    def duration_ms(self) -> float | None:
        """None until the run ends."""
    @property
    def event_count(self) -> int: ...
    def events(self, first: int) -> list[tuple[str, Any]]:
        """A batch of the events from `first` on; empty when there are no more yet."""
    @property
    def fatals(self) -> list[Fatal]: ...
    @staticmethod
    def from_text(text: str) -> Record: ...
    @property
    def header(self) -> str:
        """The run file's first line."""
    @property
    def is_interrupted(self) -> bool: ...
    @property
    def is_partial(self) -> bool: ...
    def lines(self, first: int, end: int) -> str:
        """These events as lines of the run file."""
    @staticmethod
    def merge(folders: SupportsGetItem[int, str | PathLike[str]], out: str | PathLike[str]) -> Record: ...
    @property
    def mode(self) -> str: ...
    @property
    def ok(self) -> bool: ...
    @staticmethod
    def open(path: str | PathLike[str]) -> Record: ...
    @property
    def options(self) -> list[str]: ...
    @property
    def planned(self) -> int: ...
    def report(self) -> str: ...
    def results(self, first: int, only_failures: bool) -> tuple[list[Result], int]:
        """A batch of the results from `first` on, and where the next batch starts."""
    @property
    def samples(self) -> int | None:
        """How many more runs were made of its jobs, if it was sampled."""
    @property
    def seed(self) -> int | None: ...
    @property
    def solution(self) -> str | None: ...
    @property
    def stats(self) -> Stats: ...

@final
class RemoteWorker:
    """What one process of a cluster keeps for one run."""
    def __new__(cls, pool: Pool) -> RemoteWorker: ...
    def run(self, lines: SupportsGetItem[int, str], seconds: float) -> list[str]: ...
    def stop(self) -> None:
        """Ends its jobs and its workers."""

@final
class Result:
    """How one job ended."""
    def __eq__(self, value: object, /) -> bool: ...
    def __hash__(self) -> int: ...
    @property
    def _bundle_options(self) -> list[str]: ...
    def _diff(self, colour: bool) -> str: ...
    def _diff_rows(self) -> list[DiffRow]: ...
    @property
    def _help_for_student(self) -> str | None: ...
    @property
    def _memcheck(self) -> Memcheck: ...
    def _repr_html_(self) -> Any: ...
    def _rewritten(self, rewrite: Any) -> Result:
        """The same, with each of its outputs put through a function from bytes to bytes."""
    @property
    def actual(self) -> bytes: ...
    @property
    def actual_size(self) -> int: ...
    @property
    def bundle(self) -> str: ...
    @property
    def cause(self) -> str | None: ...
    @property
    def diff(self) -> str: ...
    @property
    def duration_ms(self) -> float: ...
    @property
    def executable(self) -> str | None: ...
    @property
    def expected(self) -> bytes: ...
    @property
    def expected_size(self) -> int: ...
    @property
    def failed_tries(self) -> list[Result]:
        """The other tries of a test that was retried, which all failed."""
    @property
    def findings(self) -> list[Finding]: ...
    @property
    def help(self) -> str | None: ...
    @property
    def hint(self) -> str | None: ...
    @property
    def id(self) -> str: ...
    @property
    def is_failure(self) -> bool: ...
    @property
    def kept(self) -> str | None: ...
    @property
    def labels(self) -> list[str]: ...
    @property
    def line(self) -> int: ...
    @property
    def marker(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def output_offset(self) -> int: ...
    @property
    def package(self) -> str: ...
    @property
    def path(self) -> str: ...
    @property
    def points(self) -> float | None: ...
    @property
    def reason(self) -> str: ...
    @property
    def reused(self) -> bool: ...
    @property
    def score(self) -> float | None: ...
    @property
    def section(self) -> str | None: ...
    @property
    def status(self) -> Literal["pass", "fail", "invalid", "error", "skip", "cancelled"]: ...
    @property
    def steps(self) -> list[Step]: ...
    @property
    def suite(self) -> str: ...
    @property
    def title(self) -> str | None: ...
    @property
    def toolchain(self) -> str | None: ...

@final
class RunOption:
    """One row of the table of run options."""
    @property
    def annotation(self) -> str:
        """The type of the keyword argument."""
    @property
    def flags(self) -> str:
        """The flags, and then the name of their value if they take one."""
    @property
    def group(self) -> str: ...
    @property
    def help(self) -> str: ...
    @property
    def kind(self) -> str:
        """What the command line makes of its words: `switch`, `text`, `integer`, `list` or `pairs`."""
    @property
    def name(self) -> str: ...

@final
class Scan:
    @property
    def entries(self) -> set[str]: ...
    @property
    def files(self) -> dict[str, str]: ...
    @property
    def folders(self) -> set[str]: ...

@final
class Scores:
    def __new__(
        cls,
        record: Record,
        policy: Policy,
        submissions: dict[str, Submission],
        late_hours: dict[str, float],
        by_hand: dict[str, dict[str, HandMark]],
        slip_days_spent: dict[str, SupportsIndex],
    ) -> Scores:
        """`late_hours` are those of the file that the policy names. `by_hand` is by part and team."""
    @property
    def available(self) -> Fraction:
        """The sum of the weights that are not a bonus."""
    @property
    def competes(self) -> list[bool]:
        """For each team, whether it is in the tournament."""
    def failures(
        self,
        teams: SupportsGetItem[int, int],
        toolchains: SupportsGetItem[int, int],
        most: int,
        *,
        excluded: bool,
        withheld: bool,
    ) -> tuple[list[JobIndex], int]:
        """
        A fair sample of at most `most` failures, and their total. They are of the tests that count or, if `excluded`,
        of the others. Tests that are withheld from a team are left out unless `withheld`.
        """
    @property
    def faulty(self) -> list[int]: ...
    @property
    def has_teams_tests(self) -> bool: ...
    @property
    def has_unmatched_patterns(self) -> bool:
        """Whether the policy names a test that the run does not have."""
    def markers(self, team: int, toolchain: int) -> list[str | None]:
        """The team's marker for each test, or None for a test that does not run under the toolchain."""
    @property
    def marks(self) -> list[Marks]: ...
    @property
    def packages(self) -> list[Package]: ...
    @property
    def parts(self) -> list[str]:
        """The parts of a mark that this class has, whether or not they have a weight."""
    @property
    def problems(self) -> list[Problem]: ...
    def rate(self, team: int, package: int) -> Fraction | None:
        """The team's share of one package."""
    def rates(self, team: int) -> list[Fraction | None]:
        """The team's share of each package."""
    def result(self, job: JobIndex) -> Result: ...
    @property
    def run_problems(self) -> list[Problem]:
        """What makes the run unfit to grade, unless it is forced."""
    @property
    def sections(self) -> list[Section]: ...
    @property
    def solution(self) -> int | None: ...
    def tallies(self, team: int, toolchain: int, *, submitted: bool = False) -> list[Tally]:
        """The team's jobs in each package: those that count or, if `submitted`, all that were not skipped."""
    @property
    def teams(self) -> list[str]:
        """Every executable, the solution and the faulty builds among them."""
    def tests(self) -> list[GradedTest]: ...
    @property
    def timed(self) -> list[TimedProgram]: ...
    @property
    def toolchains(self) -> list[str]:
        """The first has no name if it stands for the targets that have no toolchain."""
    def unsteady(self, team: int) -> list[UnsteadyJob]:
        """The team's unsteady jobs that count."""
    @property
    def waiting(self) -> list[str]:
        """The teams that have no mark, since their submissions are not settled."""
    @property
    def warnings(self) -> list[Problem]: ...
    @property
    def weights(self) -> dict[str, Fraction]:
        """Of each part and section."""

@final
class Search:
    """A search for the bugs behind a run's failures."""
    def __new__(
        cls,
        plan: Plan,
        record: Record,
        pools: tuple[Pool, Pool],
        without: set[str],
        hidden: set[str],
        bundles: set[str] | None,
    ) -> Search:
        """The last three arguments are the fields of `Scope`."""
    def bugs(self) -> list[FoundBug]:
        """The one with the most executables comes first, and then the one with the most tests."""
    @property
    def folder(self) -> Path:
        """A folder that probes may write in."""
    @property
    def progress(self) -> SearchProgress: ...
    def run(self, seconds: float, tick: Any) -> bool:
        """Calls `tick` now and then. Returns whether an interrupt ended the search early."""
    def smallest_suite(self) -> tuple[list[str], bool]:
        """The fewest tests that show every bug of every executable, and whether fewer are impossible."""
    @property
    def warnings(self) -> list[Problem]: ...

@final
class SearchProgress:
    @property
    def explained(self) -> int: ...
    @property
    def is_cut_short(self) -> bool:
        """The time ran out while an example was being shrunk."""
    @property
    def runs(self) -> int: ...
    @property
    def tokens(self) -> int:
        """The size of the example that is being shrunk."""
    @property
    def total(self) -> int: ...

@final
class Section:
    """A target that is worth points, or a part that is marked by hand."""
    @property
    def is_all_or_nothing(self) -> bool: ...
    @property
    def is_bonus(self) -> bool: ...
    @property
    def is_manual(self) -> bool: ...
    @property
    def name(self) -> str: ...
    @property
    def points(self) -> Fraction: ...
    @property
    def tests(self) -> list[int]:
        """Its tests that count."""

@final
class ServedStep:
    """A step as its config spells it, less the server's paths."""
    @property
    def allows_error(self) -> bool: ...
    @property
    def arguments(self) -> list[str]: ...
    @property
    def name(self) -> str: ...
    @property
    def output(self) -> str | None: ...
    @property
    def program(self) -> str: ...
    @property
    def reads_input(self) -> bool: ...
    @property
    def uses_runtime(self) -> bool: ...

@final
class ServedTarget:
    @property
    def comment(self) -> str | None:
        """The comment marker, if its tests use `CHECK:`."""
    @property
    def feeds_itself(self) -> bool:
        """Each test is its own stdin."""
    @property
    def name(self) -> str: ...
    @property
    def toolchains(self) -> list[str]: ...

@final
class Service:
    def __new__(
        cls,
        path: str | PathLike[str],
        command: str,
        others: SupportsGetItem[int, Project],
        options: Options,
        pool: Pool,
    ) -> Service: ...
    @property
    def executables(self) -> list[str]: ...
    @property
    def jobs(self) -> int: ...
    def publish(self, selector: str, largest: int, pool: Pool) -> tuple[list[PublishedTest], list[Problem]]: ...
    def read_posted(
        self, names: SupportsLenAndGetItem[str], source: bytes, stdin: bytes, expected: bytes
    ) -> PostedTest:
        """The names are an executable's, a toolchain's and a target's."""
    def redacted(self, result: Result) -> Result:
        """What a client may see of its result."""
    def steps(self, toolchain: str) -> list[ServedStep]: ...
    @property
    def targets(self) -> list[ServedTarget]: ...
    @property
    def toolchains(self) -> list[str]: ...
    @property
    def warnings(self) -> list[Problem]: ...

@final
class SingleJob:
    @property
    def earned(self) -> Fraction:
        """These add up to the share."""
    @property
    def is_withheld(self) -> bool: ...
    @property
    def passed(self) -> bool: ...
    @property
    def worth(self) -> Fraction:
        """Its part of the whole. These add up to 1, since that of a bonus is 0."""

@final
class SingleScore:
    def __new__(
        cls,
        record: Record,
        policy: Policy,
        *,
        teams: SupportsGetItem[int, str] = ...,
        is_solution: bool = False,
        excluded: dict[str, str] = ...,
    ) -> SingleScore: ...
    def jobs(self) -> dict[int, SingleJob]:
        """The jobs that count, by their places among the run's results."""
    @property
    def points(self) -> Fraction: ...
    @property
    def sections(self) -> list[Section]: ...
    @property
    def share(self) -> Fraction | None:
        """None if no test counts."""
    def tests(self) -> list[GradedTest]: ...

@final
class SlipDays:
    @property
    def allowed(self) -> int:
        """For the whole course."""
    @property
    def left(self) -> int:
        """After this assignment, for the member who has the fewest."""
    @property
    def used(self) -> int:
        """On this assignment."""

@final
class Spread:
    @property
    def least(self) -> float: ...
    @property
    def median(self) -> float: ...
    @property
    def most(self) -> float: ...

@final
class Standing:
    """A team's points in the tournament."""
    @property
    def coherence(self) -> Fraction: ...
    @property
    def competitive(self) -> Fraction: ...
    @property
    def defence(self) -> Fraction: ...
    @property
    def is_coherent(self) -> bool: ...
    @property
    def offence(self) -> Fraction: ...
    @property
    def points(self) -> Fraction: ...

@final
class Stats:
    """Counts of results. The six from `passed` to `cancelled` add up to `total`."""
    def __eq__(self, value: object, /) -> bool: ...
    def __str__(self) -> str: ...
    @property
    def cancelled(self) -> int: ...
    @property
    def errors(self) -> int: ...
    @property
    def failed(self) -> int: ...
    @property
    def fatals(self) -> int: ...
    @property
    def flaky(self) -> int:
        """How many of the passes came only after a failure."""
    @property
    def invalid(self) -> int: ...
    @property
    def passed(self) -> int: ...
    @property
    def reused(self) -> int:
        """How many of the results came from the journal."""
    @property
    def skipped(self) -> int: ...
    @property
    def suites(self) -> int: ...
    @property
    def total(self) -> int: ...

@final
class Step:
    """One process of a job."""
    def __eq__(self, value: object, /) -> bool: ...
    @property
    def _stderr_tail(self) -> bytes: ...
    @property
    def _stdin(self) -> bytes: ...
    @property
    def _stdin_size(self) -> int: ...
    @property
    def command(self) -> list[str]: ...
    @property
    def cpu_ms(self) -> float | None: ...
    @property
    def duration_ms(self) -> float: ...
    @property
    def exit_status(self) -> int | None: ...
    @property
    def name(self) -> str: ...
    @property
    def peak_memory(self) -> int | None: ...
    @property
    def signal(self) -> str | None: ...
    @property
    def stderr(self) -> bytes: ...
    @property
    def stderr_size(self) -> int: ...
    @property
    def stdout(self) -> bytes: ...
    @property
    def stdout_size(self) -> int: ...

@final
class Stopped:
    @property
    def bundle(self) -> str: ...
    @property
    def folder(self) -> str:
        """The caller removes it."""
    @property
    def step(self) -> str: ...

@final
class Stretch:
    """Jobs that run ahead of a host, which takes their results one at a time."""
    def __new__(cls, plan: Plan, indices: SupportsGetItem[int, int], pool: Pool) -> Stretch:
        """Starts the jobs at these places in the plan, in this order."""
    @staticmethod
    def admits(plan: Plan, index: int) -> bool:
        """Whether this job can be in a stretch with others."""
    def stop(self) -> None:
        """Returns once nothing of its jobs is left running."""
    def take(self, seconds: float) -> Record | None:
        """The record of the next job, or None if it has not ended after this long."""

@final
class Submission:
    def __new__(cls, status: str, state: SubmissionState, late_hours: float) -> Submission:
        """`status` is the word for the state in messages."""

@final
class SubmissionState:
    NO_PROGRAM: Final[SubmissionState]
    """The submission is missing, or its build made no program."""
    READY: Final[SubmissionState]
    TOO_LATE: Final[SubmissionState]
    UNSETTLED: Final[SubmissionState]
    def __int__(self) -> int: ...

@final
class Suite:
    """A subpackage, a listed binary or a worker's file. `stats` is None until it ends."""
    def __eq__(self, value: object, /) -> bool: ...
    @property
    def count(self) -> int: ...
    @property
    def name(self) -> str: ...
    @property
    def package(self) -> str: ...
    @property
    def stats(self) -> Stats | None: ...

@final
class Tally:
    @property
    def passed(self) -> int: ...
    @property
    def timeouts(self) -> int: ...
    @property
    def total(self) -> int: ...
    @property
    def unjudged(self) -> int:
        """The jobs that have no verdict. They are taken as failed."""
    @property
    def unsteady(self) -> int: ...

@final
class TestRunner:
    """The one session that runs the posted tests of every config."""
    def __new__(cls, pool: Pool, jobs: int) -> TestRunner: ...
    def submit(self, test: PostedTest) -> PendingTest: ...

@final
class TimedJob:
    @property
    def excluded(self) -> str | None:
        """Why its test counts for nobody."""
    @property
    def executable(self) -> str | None: ...
    @property
    def id(self) -> str: ...
    @property
    def marker(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def ratio(self) -> float | None:
        """Its time over the fastest team's."""
    @property
    def share(self) -> float | None: ...
    @property
    def status(self) -> Literal["pass", "fail", "invalid", "error", "skip", "cancelled"]: ...
    @property
    def steps(self) -> list[TimedStep]: ...
    @property
    def timeout_ms(self) -> float | None: ...
    @property
    def toolchain(self) -> str | None: ...
    @property
    def wall_samples(self) -> list[float]: ...
    @property
    def within_noise(self) -> bool | None:
        """Whether chance could explain that difference. None for the fastest."""

@final
class TimedProgram:
    """One test of the perf run that a policy names."""
    @property
    def excluded(self) -> str | None: ...
    @property
    def id(self) -> str: ...
    @property
    def shares(self) -> dict[str, float]: ...
    @property
    def times(self) -> dict[str, float]:
        """In milliseconds, for each team that was right."""
    @property
    def toolchain(self) -> str | None: ...

@final
class TimedStep:
    @property
    def cpu_ms(self) -> Spread | None: ...
    @property
    def name(self) -> str: ...
    @property
    def peak_bytes(self) -> Spread | None: ...
    @property
    def runs(self) -> int: ...
    @property
    def wall_ms(self) -> Spread: ...

@final
class Timings:
    def __new__(cls, record: Record) -> Timings: ...
    @property
    def executables(self) -> list[str]: ...
    @property
    def jobs(self) -> list[TimedJob]:
        """Test by test."""
    @property
    def problem(self) -> Problem | None:
        """Why there are no scores."""
    @property
    def scores(self) -> list[tuple[str, float]]: ...
    @staticmethod
    def scores_of_table(rows: SupportsGetItem[int, SupportsGetItem[int, float]]) -> list[float]: ...
    @property
    def solution(self) -> str | None: ...

@final
class Undone:
    """What became of one change."""
    @property
    def copies(self) -> list[tuple[Path, Path]]:
        """Then each of them that was there before the blessing, with its copy."""
    @property
    def files(self) -> list[Path]: ...
    @property
    def obstacle(self) -> str | None:
        """Why they stay as they are, if they do."""

@final
class UnsteadyJob:
    """A job that passed only some of its runs."""
    @property
    def job(self) -> JobIndex: ...
    @property
    def passes(self) -> int: ...
    @property
    def runs(self) -> int: ...

@final
class WatchList:
    def __new__(cls) -> WatchList: ...
    def add_ingredients(self, plan: Plan) -> set[str]: ...
    def add_reads(self, execution: Execution) -> dict[str, str]: ...
    @property
    def programs(self) -> set[str]: ...
    def reset(self, project: Project, debug_package: str | PathLike[str] | None) -> None: ...
    def scan(self) -> Scan: ...

def bless_mode() -> Mode: ...
def check(
    project: Project, team: str | None, minimum_tests: float | None, ignore: SupportsGetItem[int, str]
) -> tuple[list[Problem], int]:
    """The findings, and how many tests were looked at."""

def config_data(file: str | PathLike[str]) -> str: ...
def find_vectors(root: str | PathLike[str]) -> list[Path]: ...
def guess(word: str, valid: SupportsGetItem[int, str]) -> str | None: ...
def hash_file(path: str | PathLike[str]) -> str | None: ...
def memcheck_mode(slowdown: float | None, valgrind: SupportsGetItem[int, str]) -> Mode: ...
def nearest(word: str, valid: SupportsGetItem[int, str]) -> str | None: ...
def perf_mode(warmups: int | None, repeats: int | None) -> Mode: ...
def remove(path: str | PathLike[str]) -> None: ...
def run_builds(
    pool: Pool,
    builds: SupportsGetItem[int, Incomplete],
    options: Options,
    project: Project | None,
    hidden: SupportsGetItem[int, str | PathLike[str]],
    tell: Any,
) -> tuple[list[Built], list[Problem]]:
    """
    Each build's verdict, and any warnings. Of the run options, it uses `timeout`, `jobs` and `sandbox`.

    The builds get the sandbox of `project`, if it is given, and cannot see `hidden`. Now and then, `tell` is given the
    number of each build that has ended since, with whether it passed. What it raises ends the rest.
    """

def run_options() -> list[RunOption]: ...
def run_vector(
    folder: str | PathLike[str], root: str | PathLike[str], hooks: Incomplete, bless: bool | None, switch: str
) -> Result: ...
def seconds(text: str) -> float: ...
def serve(home: str | PathLike[str]) -> None:
    """Becomes a worker, and never returns."""

def spare_other_mode(folder: str | PathLike[str]) -> None:
    """Raises if the folder holds a perf run, which a tournament would overwrite."""

def stop_before_failure(plan: Plan, id: str, pool: Pool) -> Stopped:
    """Runs the test with this id up to its failing step, or else its last."""

def suggest(word: str, valid: SupportsGetItem[int, str]) -> str: ...
def to_toml(project: Project) -> str: ...
def toml_data(file: str | PathLike[str]) -> str:
    """A TOML config as JSON, with every key as it was typed."""

def toml_text(data: str) -> str:
    """The other way: from JSON to the text of a TOML config."""

def tournament_mode(*, verifies: bool, class_record: str | None = None) -> Mode:
    """`class_record` is the JSON text to store in the run file."""

def undo_blessing(root: str | PathLike[str], is_dry: bool) -> list[Undone]: ...
def visible(data: bytes) -> str: ...
def watch_mode() -> Mode: ...

@type_check_only
class Options(TypedDict, total=False):
    package: str | None
    debug_package: str | PathLike[str] | None
    labels: str | Iterable[str]
    exclude: str | Iterable[str]
    exclude_labels: str | Iterable[str]
    failed: bool
    shard: str | None
    shuffle: bool
    seed: int | None
    jobs: int | None
    timeout: float | str | None
    output_limit: int | str | None
    error_match: str | None
    executables: str | Iterable[str] | Mapping[str, str | PathLike[str] | None]
    toolchains: str | Iterable[str]
    fail_fast: bool
    keep: bool
    retries: int | None
    repeat: int | None
    sandbox: str | None
    out: str | PathLike[str] | None
    resume: bool
    cluster: object
