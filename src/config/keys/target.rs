//! The keys of a `[test.NAME]` table.

use super::Kind::*;
use super::{DURATION, GLOBS, RUNNER_FORMS, STATUSES, Section, TEXTS};

pub const TARGET: Section = Section {
    title: "A target",
    required: &[],
    keys: &[
        ("dir", Text, "A source: a folder of test files"),
        ("packages", Flag, "With `dir`: each folder in it is a package, and files directly in it do not run"),
        ("include", GLOBS, "With `dir`: only the files that match"),
        ("exclude", GLOBS, "With `dir`: not the files that match"),
        ("comment", Text, "With `dir`: the comment marker. The default is `//`"),
        ("features", TEXTS, "With `dir`: the names that hold in its tests' [conditions](tests.md#conditions)"),
        ("toolchains", TEXTS, "With `dir`: the toolchains to run under. The default is all"),
        ("expect", Table(&EXPECT), "With `dir`: another convention for tests, or another comparison"),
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
        ("cwd", Text, "With a program or a worker: the working directory. The default is the config's folder"),
        ("timeout", DURATION, "Seconds for each step of its tests"),
        ("env", Named(&Text), "Environment variables for its tests, and for the words of its commands"),
        ("labels", TEXTS, "Labels for its tests"),
        ("override", Named(&Table(&TEST_OVERRIDE)), "More about its tests, each under an id or a glob"),
        ("points", Number, "It is a section of the mark, and its tests share these points"),
        ("bonus", Flag, "With `points`: they add to a mark, and not to what it is out of"),
        ("all_or_nothing", Flag, "With `points`: they are earned only if every test passes"),
    ],
};

pub const TEST_OVERRIDE: Section = Section {
    title: "An override of tests",
    required: &[],
    keys: &[
        ("name", Text, "What feedback calls the test"),
        ("hint", Text, "What feedback tells a student who fails it"),
        ("points", Number, "Its weight in a grade"),
        ("labels", TEXTS, "More labels"),
        ("timeout", DURATION, "Its limit in seconds"),
        ("args", TEXTS, "Its arguments, in place of its own"),
    ],
};

pub const EXPECT: Section = Section {
    title: "What test files expect",
    required: &[],
    keys: &[
        ("stdout_line", Text, "A pattern. Each match is one line of the expected output, with its newline"),
        ("stdout_file", Text, "The expected output is this file beside the test. It may hold `{name}` and `{stem}`"),
        ("stdin_line", Text, "A pattern. Each match is one line of stdin, with its newline"),
        ("stdin_file", Text, "Stdin is this file beside the test, if there is one. `{name}` is the test itself"),
        ("stderr_line", Text, "A pattern. Each match must occur in stderr"),
        ("stderr_file", Text, "Stderr must equal this file beside the test, or be empty if there is none"),
        ("files", Named(&Text), "Files that the program writes, each with the file beside the test that it must equal"),
        ("args_line", Text, "A pattern. Each match adds to `$ARGS`, and is split as a shell would"),
        ("exit", Either(&[STATUSES, List(&Table(&EXIT_RULE))]), "The exit status. The default is 0"),
        ("compare", Either(&[Choice(&["exact", "tokens"]), TEXTS]), "How output is compared, or a checker's command"),
        ("float_tolerance", Either(&[Number, Table(&TOLERANCE)]), "With `tokens`. One number is absolute or relative"),
        ("ignore_case", Flag, "With `tokens`: ASCII letter case is free"),
        ("accept", STATUSES, "With a checker: its status for a right output. The default is 42"),
        ("reject", STATUSES, "With a checker: its status for a wrong output. The default is 43"),
        ("redact", List(&Either(&[Text, Table(&REDACTION)])), "Patterns to replace before outputs are compared"),
    ],
};

pub const EXIT_RULE: Section = Section {
    title: "An exit rule",
    required: &[],
    keys: &[
        (
            "when",
            Text,
            "A pattern. The first rule that matches a line of the test counts. Without one, any test matches",
        ),
        ("code", STATUSES, "The status. Without one, it is the number that `when` captures"),
    ],
};

pub const TOLERANCE: Section = Section {
    title: "A tolerance",
    required: &[],
    keys: &[
        ("absolute", Number, "A number may differ by this much"),
        ("relative", Number, "A number may differ by this share of the expected one"),
    ],
};

pub const REDACTION: Section = Section {
    title: "A redaction",
    required: &["pattern"],
    keys: &[("pattern", Text, "What to replace"), ("with", Text, "The text in its place. The default is `[redacted]`")],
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
    ],
};
