//! The keys of a target's `expect` and `override` tables.

use super::Kind::*;
use super::{DURATION, STATUSES, Section, TEXTS};

pub const TEST_OVERRIDE: Section = Section {
    title: "An override of tests",
    required: &[],
    keys: &[
        ("name", Text, "The name to show for the test in feedback"),
        ("hint", Text, "Advice to show to a student who fails the test"),
        ("points", Number, "The test's weight in a mark"),
        ("labels", TEXTS, "Labels to add to the test"),
        ("timeout", DURATION, "The time limit for each step of the test, in seconds or with a unit"),
        ("args", TEXTS, "The test's arguments, in place of any that the test states"),
        ("env", Named(&Text), "Extra environment variables for the test"),
        ("stdin", Text, "The test's input, in place of any that the test states"),
        (
            "stdout",
            Text,
            "The test's expected output, in place of any that the test states. With `ignore`, the output is not \
             compared",
        ),
        ("exit", STATUSES, "The exit status that the test expects, in place of any that the test states"),
        ("skip", Either(&[Flag, Text]), "Skips the test. Give `true`, or the reason as text"),
        (
            "xfail",
            Either(&[Flag, Text]),
            "Marks the test as known to fail. Give `true`, the reason, or the condition under which it fails",
        ),
        ("requires", Text, "A [condition](tests.md#conditions) that must be true for the test to run"),
        ("unsupported", Text, "A condition under which the test is skipped"),
        ("toolchains", TEXTS, "The toolchains to run the test with, in place of the target's"),
        ("redact", REDACTIONS, "Extra regular expressions whose matches are replaced before outputs are compared"),
        (
            "patterns",
            PATTERN_FORMS,
            "How patterns are written in the test's expected output, in place of the target's `expect.patterns`",
        ),
    ],
};

pub const EXPECT: Section = Section {
    title: "What test files expect",
    required: &[],
    keys: &[
        (
            "stdout",
            Choice(&["compare", "if-stated", "ignore"]),
            "With `compare`, the output of every test is compared. With `if-stated`, it is compared only in tests \
             that state an expected output. With `ignore`, it is never compared",
        ),
        (
            "stderr",
            Choice(&["merge", "ignore"]),
            "With `merge`, stderr becomes part of the output. With `ignore`, it has no effect on the result",
        ),
        ("stdout_line", Text, "A regular expression. Each match in a test gives one line of the expected output"),
        (
            "stdout_file",
            Text,
            "The name of the file beside the test that holds the expected output. `{name}` is the test's file name, \
             and `{stem}` is that name without its extension",
        ),
        ("stdin_line", Text, "A regular expression. Each match in a test gives one line of the input"),
        (
            "stdin_file",
            Text,
            "The name of the file beside the test that holds the input. If the file is missing, the input is empty. \
             Use `{name}` to give the test itself as the input",
        ),
        ("stderr_line", Text, "A regular expression. Each match in a test gives text that must appear in stderr"),
        (
            "stderr_file",
            Text,
            "The name of the file beside the test that holds the exact expected stderr. If the file is missing, \
             stderr must be empty",
        ),
        (
            "files",
            Named(&Text),
            "The name of each file that the program must write, with the name of the file beside the test that it \
             must equal",
        ),
        (
            "args_line",
            Text,
            "A regular expression. Each match in a test gives arguments for `$ARGS`, which are split as a shell \
             would split them",
        ),
        (
            "exit",
            Either(&[STATUSES, List(&Table(&EXIT_RULE))]),
            "The exit status that tests expect, or a list of rules that read it from each test. The default is 0",
        ),
        (
            "compare",
            Either(&[Choice(&["exact", "tokens"]), TEXTS]),
            "`exact` compares the output byte by byte, and is the default. `tokens` compares it word by word. A \
             list is the command of a checker, which is your own program that judges the output",
        ),
        (
            "float_tolerance",
            Either(&[Number, Table(&TOLERANCE)]),
            "With `tokens`: how far a number may be from the expected one. If you give one number, either the \
             absolute or the relative error must be within it",
        ),
        ("ignore_case", Flag, "With `tokens`: treat upper-case and lower-case ASCII letters as equal"),
        (
            "interactor",
            TEXTS,
            "The command of a program that [talks with the last step](interactive.md) and decides whether it passes",
        ),
        ("accept", STATUSES, "With a checker: the exit status by which it accepts an output. The default is 42"),
        ("reject", STATUSES, "With a checker: the exit status by which it rejects an output. The default is 43"),
        (
            "redact",
            REDACTIONS,
            "Regular expressions whose matches are replaced before outputs are compared, for text that changes from \
             run to run",
        ),
        (
            "patterns",
            PATTERN_FORMS,
            "Lets the expected output contain patterns. With `true`, text between `{{` and `}}` is a regular \
             expression",
        ),
        (
            "diagnostics",
            Either(&[Table(&DIAGNOSTICS), List(&Table(&DIAGNOSTICS))]),
            "Rules for checking that the program reports a message for each marked line of a test, and for no other \
             line",
        ),
        ("skip", Table(&SKIP), "How gantlet can tell that a test skipped itself while it ran"),
        (
            "reference",
            Text,
            "The name of an executable. If a test states no expected output, the program must give the same output \
             and exit status as this executable",
        ),
    ],
};

const REDACTIONS: super::Kind = List(&Either(&[Text, Table(&REDACTION)]));
const PATTERN_FORMS: super::Kind = Either(&[Flag, Table(&PATTERNS)]);

pub const PATTERNS: Section = Section {
    title: "Patterns in expected output",
    required: &[],
    keys: &[
        (
            "regex",
            Text,
            "A regular expression that finds each pattern in a line of expected output. The text that it captures \
             is used as a regular expression",
        ),
        ("wildcards", Named(&Text), "Pieces of text such as `[..]`, each with the regular expression that it means"),
        ("any_lines", Text, "The text of a line, such as `...`, that matches any number of lines"),
    ],
};

pub const DIAGNOSTICS: Section = Section {
    title: "A rule for diagnostics",
    required: &["expect", "actual"],
    keys: &[
        (
            "expect",
            Text,
            "A regular expression that finds the marks in a test. Each mark expects a message about its own line, \
             or about the line that the group `line` captures",
        ),
        (
            "actual",
            Text,
            "A regular expression that finds the messages that the program prints. Its group `line` must capture \
             the line number",
        ),
    ],
};

pub const SKIP: Section = Section {
    title: "A test that skips itself",
    required: &[],
    keys: &[
        ("exit", STATUSES, "The exit status that means that the test was skipped"),
        ("stdout", Text, "A regular expression. If the output matches it, the test was skipped"),
    ],
};

pub const EXIT_RULE: Section = Section {
    title: "An exit rule",
    required: &[],
    keys: &[
        (
            "when",
            Text,
            "A regular expression. gantlet uses the first rule that matches a line of the test. A rule without \
             `when` matches every test",
        ),
        ("code", STATUSES, "The exit status to expect. The default is the number that `when` captures"),
    ],
};

pub const TOLERANCE: Section = Section {
    title: "A tolerance",
    required: &[],
    keys: &[
        ("absolute", Number, "The most that a number may differ from the expected one"),
        (
            "relative",
            Number,
            "The most that a number may differ from the expected one, as a fraction of the expected one",
        ),
    ],
};

pub const REDACTION: Section = Section {
    title: "A redaction",
    required: &["pattern"],
    keys: &[
        ("pattern", Text, "A regular expression for the text to replace"),
        ("with", Text, "The text to put in its place. The default is `[redacted]`"),
    ],
};
