//! The keys of a target's `expect` and `override` tables.

use super::Kind::*;
use super::{DURATION, STATUSES, Section, TEXTS};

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
        ("env", Named(&Text), "More environment variables"),
        ("stdin", Text, "Its input, in place of its own"),
        ("stdout", Text, "Its expected output, in place of its own, or `ignore`"),
        ("exit", STATUSES, "Its exit status, in place of its own"),
        ("skip", Either(&[Flag, Text]), "It does not run, for this reason"),
        ("xfail", Either(&[Flag, Text]), "It is known to fail, for this reason or under this condition"),
        ("requires", Text, "It runs only if this [condition](tests.md#conditions) holds"),
        ("unsupported", Text, "It does not run if this condition holds"),
        ("toolchains", TEXTS, "The toolchains to run it under, in place of its target's"),
        ("redact", REDACTIONS, "More patterns to replace before outputs are compared"),
        ("patterns", PATTERN_FORMS, "As in `expect`, and in place of that"),
    ],
};

pub const EXPECT: Section = Section {
    title: "What test files expect",
    required: &[],
    keys: &[
        (
            "stdout",
            Choice(&["compare", "if-stated", "ignore"]),
            "Whether the output is compared in every test, in those that state one, or in none",
        ),
        ("stderr", Choice(&["merge", "ignore"]), "Stderr is a part of the output, or has no bearing on the verdict"),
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
        (
            "interactor",
            TEXTS,
            "The command of a program that [talks with the last step](interactive.md), and judges it",
        ),
        ("accept", STATUSES, "With a checker: its status for a right output. The default is 42"),
        ("reject", STATUSES, "With a checker: its status for a wrong output. The default is 43"),
        ("redact", REDACTIONS, "Patterns to replace before outputs are compared"),
        ("patterns", PATTERN_FORMS, "Parts of the expected output are patterns. With `true`, those in `{{` and `}}`"),
        (
            "diagnostics",
            Either(&[Table(&DIAGNOSTICS), List(&Table(&DIAGNOSTICS))]),
            "Messages that must come for the marked lines of a test, and for no other",
        ),
        ("skip", Table(&SKIP), "How a test skips itself"),
        ("reference", Text, "The executable whose output and status are expected where a test states no output"),
    ],
};

const REDACTIONS: super::Kind = List(&Either(&[Text, Table(&REDACTION)]));
const PATTERN_FORMS: super::Kind = Either(&[Flag, Table(&PATTERNS)]);

pub const PATTERNS: Section = Section {
    title: "Patterns in expected output",
    required: &[],
    keys: &[
        ("regex", Text, "A pattern that finds a part of a line. What it captures is a regular expression"),
        ("wildcards", Named(&Text), "Texts, each with the regular expression that it stands for"),
        ("any_lines", Text, "A line that stands for any number of lines"),
    ],
};

pub const DIAGNOSTICS: Section = Section {
    title: "A rule for diagnostics",
    required: &["expect", "actual"],
    keys: &[
        ("expect", Text, "A pattern. Each match in a test expects a diagnostic on its line, or on its group `line`"),
        ("actual", Text, "A pattern with a group `line`. Each match in what the program prints is a diagnostic"),
    ],
};

pub const SKIP: Section = Section {
    title: "A test that skips itself",
    required: &[],
    keys: &[("exit", STATUSES, "It exits with this status"), ("stdout", Text, "Its output matches this pattern")],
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
