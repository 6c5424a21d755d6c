//! The keys of a `[test.NAME]` table.

use super::Kind::*;
use super::{DURATION, EXPECT, GLOBS, RUNNER_FORMS, STATUSES, Section, TEST_OVERRIDE, TEXTS};

pub const TARGET: Section = Section {
    title: "A target",
    required: &[],
    keys: &[
        (
            "dir",
            Text,
            "The folder of test files. A target has one of `dir`, `binary`, `sources`, `worker`, `vectors` and \
             `command`",
        ),
        (
            "packages",
            Flag,
            "With `dir`: treat each folder in it as one author's package of tests. Files that are directly in `dir` \
             do not run",
        ),
        ("include", GLOBS, "With `dir`: only the files that match these patterns are tests"),
        ("exclude", GLOBS, "With `dir`: the files that match these patterns are not tests"),
        (
            "exclude_if",
            Text,
            "With `dir`: a regular expression. A file with a matching line is a helper for other tests, and is not \
             run",
        ),
        ("comment", Text, "With `dir`: the comment marker that directives follow. The default is `//`"),
        ("features", TEXTS, "With `dir`: the names that are true in the tests' [conditions](tests.md#conditions)"),
        ("toolchains", TEXTS, "With `dir`: the toolchains to run the tests with. The default is all of them"),
        ("expect", Table(&EXPECT), "With `dir`: where the tests state what they expect, and how output is compared"),
        (
            "format",
            Choice(&crate::model::Format::NAMES),
            "With `dir`: the [other test runner](moving.md) that the tests were written for",
        ),
        (
            "substitutions",
            Named(&Text),
            "With the format `lit`: the texts to replace in `RUN:` lines, in this order. A value may use `$EXE` and \
             `$CONFIG_DIR`",
        ),
        (
            "shell",
            Either(&[Text, TEXTS]),
            "With the format `cram`: the shell that runs the commands, which is `/bin/sh` by default. With `lit`: a \
             shell to use in place of lit's built-in one",
        ),
        ("indent", Number, "With the format `cram`: the number of spaces before each command. The default is 2"),
        ("args", TEXTS, "With the format `turnt`: the arguments for a test that has no `ARGS:` line"),
        ("binary", Text, "The path of a [test program](test-programs.md) that is already built"),
        ("sources", GLOBS, "The source files to build a test program from"),
        (
            "build",
            TEXTS,
            "With `sources`: the command that builds the program, which is `cc $SOURCES -o $OUTPUT` by default. \
             With `command`: a command to run before it",
        ),
        (
            "build_timeout",
            DURATION,
            "With `sources` or `command`: the time limit for the build, in seconds or with a unit. The default is \
             600",
        ),
        (
            "runner",
            RUNNER_FORMS,
            "With a test program: a command to put in front of it, in place of the top-level `runner`. Write `[]` \
             for none",
        ),
        ("harness", Table(&HARNESS), "With a test program: how to make it list its cases and run one of them"),
        ("cases", Named(&Table(&CASE)), "With a test program: a name and the settings for each case to run"),
        ("worker", Table(&WORKER), "Files that each run several tests and report their own results"),
        ("vectors", Text, "A folder of [test vectors](vectors.md)"),
        (
            "command",
            TEXTS,
            "A command that runs [unit tests](unit-tests.md). With `vectors`: the command to test, which may use \
             `$NAME`, `$CONFIG` and `$ARGS`",
        ),
        (
            "results",
            Choice(&crate::config::units::FORMATS),
            "With `command`: the format in which the command reports its results",
        ),
        (
            "materializers",
            Named(&TEXTS),
            "With `vectors`: for each suffix of an input's name, a command that builds the file `$OUTPUT` from the \
             folder `$INPUT`",
        ),
        (
            "prepare",
            TEXTS,
            "With `vectors`: a command to run after a vector's inputs are built, and before it is tested",
        ),
        (
            "cwd",
            Text,
            "The folder that the tests run in. With `dir`, the default is usually an empty folder, and \
             `$TEST_DIR` means the folder of each test. For other targets, the default is the config's folder",
        ),
        ("timeout", DURATION, "The time limit for each step of this target's tests, in seconds or with a unit"),
        (
            "env",
            Named(&Text),
            "Environment variables for this target's tests, which its commands can also use. In a value, \
             `$CONFIG_DIR` is the config's folder",
        ),
        ("labels", TEXTS, "Labels to give all of this target's tests"),
        ("override", Named(&Table(&TEST_OVERRIDE)), "Settings for particular tests, each under a test's id or a glob"),
        (
            "known_failures",
            Text,
            "A file that lists the [tests that are known to fail](upkeep.md), with an id or a glob on each line",
        ),
        (
            "retries",
            Number,
            "How many more times to run a test that fails. If it then passes, it is reported as `FLAKY`",
        ),
        ("points", Number, "Makes this target a section of the mark. Its tests share this many points"),
        (
            "bonus",
            Flag,
            "With `points`: make the section extra credit. It adds to the points earned, but not to the points \
             available",
        ),
        ("all_or_nothing", Flag, "With `points`: give the points only if every test in the section passes"),
    ],
};

pub const HARNESS: Section = Section {
    title: "A harness",
    required: &["list"],
    keys: &[
        ("list", TEXTS, "The arguments that make the program print the names of its cases"),
        (
            "run",
            TEXTS,
            "The arguments that make the program run one case. The case's name is added at the end, unless an \
             argument contains `$NAME`",
        ),
        (
            "name_pattern",
            Text,
            "A regular expression that captures a case's name from a line of the list. Text that a group called \
             `prefix` captures is put in front of the names that follow",
        ),
        ("list_exit", STATUSES, "The exit status that the program gives after it lists its cases. The default is 0"),
        ("escape", Text, "The characters to put a backslash before when a name is passed to the program"),
        (
            "ran_pattern",
            Text,
            "A regular expression that a case's stdout or stderr must match, to prove that the case ran",
        ),
        ("skip_pattern", Text, "A regular expression. If a case's stdout or stderr matches it, the case was skipped"),
        (
            "timeout",
            DURATION,
            "The time limit for listing the cases and for running each one, in seconds or with a unit",
        ),
        ("env", Named(&Text), "Environment variables for listing the cases and for running each one"),
        ("labels", TEXTS, "Labels to give every case"),
    ],
};

pub const CASE: Section = Section {
    title: "A declared case",
    required: &[],
    keys: &[
        ("args", TEXTS, "The arguments to pass to the program. Variables in them are not expanded"),
        (
            "should_fail",
            Flag,
            "The program must exit with a status other than 0. A crash or a timeout is still a failure",
        ),
        ("cwd", Text, "The folder that the case runs in, in place of the target's"),
        ("timeout", DURATION, "The time limit for the case, in seconds or with a unit"),
        ("env", Named(&Text), "Environment variables to add to the target's"),
        ("labels", TEXTS, "Labels to add to the target's"),
    ],
};

pub const WORKER: Section = Section {
    title: "A worker",
    required: &["files"],
    keys: &[
        ("files", GLOBS, "The files to run, which may be globs. Each file runs in a process of its own"),
        (
            "command",
            TEXTS,
            "The command that runs each file. The file's path replaces `$INPUT`, or else is added at the end. By \
             default, the file itself is run",
        ),
        (
            "results",
            Choice(&crate::config::units::FORMATS),
            "The format that each process reports in, in place of JSON events. It writes to the file `$RESULTS` if \
             the command uses that variable, and otherwise to stdout",
        ),
    ],
};
