//! The keys of a `[test.NAME]` table.

use super::Kind::*;
use super::{DURATION, EXPECT, GLOBS, RUNNER_FORMS, STATUSES, Section, TEST_OVERRIDE, TEXTS};

pub const TARGET: Section = Section {
    title: "A target",
    required: &[],
    keys: &[
        ("dir", Text, "A source: a folder of test files"),
        ("packages", Flag, "With `dir`: each folder in it is a package, and files directly in it do not run"),
        ("include", GLOBS, "With `dir`: only the files that match"),
        ("exclude", GLOBS, "With `dir`: not the files that match"),
        ("exclude_if", Text, "With `dir`: a pattern. A file with a line that matches is a helper, and no test"),
        ("comment", Text, "With `dir`: the comment marker. The default is `//`"),
        ("features", TEXTS, "With `dir`: the names that hold in its tests' [conditions](tests.md#conditions)"),
        ("toolchains", TEXTS, "With `dir`: the toolchains to run under. The default is all"),
        ("expect", Table(&EXPECT), "With `dir`: another convention for tests, or another comparison"),
        (
            "format",
            Choice(&crate::model::Format::NAMES),
            "With `dir`: its tests are written for [this runner](moving.md)",
        ),
        (
            "substitutions",
            Named(&Text),
            "With `lit`: texts to replace in `RUN:` lines, in this order. A value may hold `$EXE` and `$CONFIG_DIR`",
        ),
        (
            "shell",
            Either(&[Text, TEXTS]),
            "With `cram`: the shell, by default `/bin/sh`. With `lit`: one to use in place of lit's own rules",
        ),
        ("indent", Number, "With `cram`: the spaces before a command. The default is 2"),
        ("args", TEXTS, "With `turnt`: the arguments of a test that has no `ARGS:`"),
        ("binary", Text, "A source: a test program that is ready"),
        ("sources", GLOBS, "A source: files to build a test program from"),
        (
            "build",
            TEXTS,
            "With `sources`: the command, by default `cc $SOURCES -o $OUTPUT`. With `command`: one to run first",
        ),
        ("build_timeout", DURATION, "With `sources` or `command`: seconds for the build. The default is 600"),
        ("runner", RUNNER_FORMS, "With a program: in place of the top level's. `[]` means none"),
        ("harness", Table(&HARNESS), "With a program: how to ask it for its cases"),
        ("cases", Named(&Table(&CASE)), "With a program: its cases, by name"),
        ("worker", Table(&WORKER), "A source: files that each report their own tests"),
        ("vectors", Text, "A source: a folder of [test vectors](vectors.md)"),
        (
            "command",
            TEXTS,
            "A source: it runs [unit tests](unit-tests.md). With `vectors`: the subject, with `$NAME`, `$CONFIG` and `$ARGS`",
        ),
        ("results", Choice(&crate::config::units::FORMATS), "With `command`: the format in which it reports its cases"),
        (
            "materializers",
            Named(&TEXTS),
            "With `vectors`: for each suffix, a command that builds `$OUTPUT` from `$INPUT`",
        ),
        ("prepare", TEXTS, "With `vectors`: a command to run once the inputs are built"),
        (
            "cwd",
            Text,
            "The working directory, by default the config's folder. With `dir`: `$TEST_DIR` is each test's folder, and `$TMPDIR`, the default, an empty one",
        ),
        ("timeout", DURATION, "Seconds for each step of its tests"),
        (
            "env",
            Named(&Text),
            "Environment variables for its tests, and for the words of its commands. `$CONFIG_DIR` is the config's folder",
        ),
        ("labels", TEXTS, "Labels for its tests"),
        ("override", Named(&Table(&TEST_OVERRIDE)), "More about its tests, each under an id or a glob"),
        (
            "known_failures",
            Text,
            "A file of the ids or globs of [tests that are known to fail](upkeep.md), one on each line",
        ),
        ("retries", Number, "How many times to run a failing test again. If it then passes, it is marked FLAKY"),
        ("points", Number, "It is a section of the mark, and its tests share these points"),
        ("bonus", Flag, "With `points`: they add to a mark, and not to what it is out of"),
        ("all_or_nothing", Flag, "With `points`: they are earned only if every test passes"),
    ],
};

pub const HARNESS: Section = Section {
    title: "A harness",
    required: &["list"],
    keys: &[
        ("list", TEXTS, "The arguments that make the program print its cases' names"),
        ("run", TEXTS, "The arguments that run one case. Its name comes last, unless one holds `$NAME`"),
        (
            "name_pattern",
            Text,
            "A pattern that takes a name from a line. A group called `prefix` starts the later names",
        ),
        ("list_exit", STATUSES, "The listing's exit status. The default is 0"),
        ("escape", Text, "The characters that get a backslash when a name is passed"),
        ("ran_pattern", Text, "A pattern that a case's stdout or stderr must match, to show that it ran"),
        ("skip_pattern", Text, "A pattern that a case's stdout or stderr matches if it was skipped"),
        ("timeout", DURATION, "Seconds for the listing, and for each case"),
        ("env", Named(&Text), "Environment variables for the listing, and for each case"),
        ("labels", TEXTS, "Labels for each case"),
    ],
};

pub const CASE: Section = Section {
    title: "A declared case",
    required: &[],
    keys: &[
        ("args", TEXTS, "The program's arguments, as typed"),
        ("should_fail", Flag, "It must exit non-zero. A signal or a timeout still fails"),
        ("cwd", Text, "The working directory"),
        ("timeout", DURATION, "Its limit in seconds"),
        ("env", Named(&Text), "More environment variables"),
        ("labels", TEXTS, "More labels"),
    ],
};

pub const WORKER: Section = Section {
    title: "A worker",
    required: &["files"],
    keys: &[
        ("files", GLOBS, "The files. Each gets one process"),
        ("command", TEXTS, "The command, with the file as `$INPUT` or else last. Without one, the file itself is run"),
        (
            "results",
            Choice(&crate::config::units::FORMATS),
            "Each process writes this in place of events: to `$RESULTS` if the command holds that, or else to stdout",
        ),
    ],
};
