//! Every key of `gantlet.toml`. The reader takes no others, and the schema and the reference page are made from these.

// Only the generator reads more than the names.
#![cfg_attr(not(test), allow(dead_code))]

mod class;
mod expect;
mod policy;
mod target;

use Kind::*;
pub use class::*;
pub use expect::*;
pub use policy::*;
pub use target::*;

use crate::model::{ErrorMatch, SandboxMode};

pub enum Kind {
    Text,
    Flag,
    Number,
    Choice(&'static [&'static str]),
    List(&'static Kind),
    /// A table whose keys are the user's own names.
    Named(&'static Kind),
    Table(&'static Section),
    Either(&'static [Kind]),
}

pub struct Section {
    pub title: &'static str,
    pub required: &'static [&'static str],
    /// Each key's name, kind and meaning.
    pub keys: &'static [(&'static str, Kind, &'static str)],
}

impl Section {
    pub fn names(&self) -> Vec<&'static str> {
        self.keys.iter().map(|(name, ..)| *name).collect()
    }
}

const TEXTS: Kind = List(&Text);
const GLOBS: Kind = Either(&[Text, TEXTS]);
const DURATION: Kind = Either(&[Number, Text]);
const STATUSES: Kind = Either(&[Number, List(&Number), Choice(&["nonzero", "any"])]);
const RUNNER_FORMS: Kind = Either(&[TEXTS, Table(&RUNNER)]);

pub const TOP: Section = Section {
    title: "The top level",
    required: &[],
    keys: &[
        (
            "extends",
            Text,
            "The path of [another config](grading-a-class.md), such as a JSON one, to take the executables, \
             toolchains and tests from",
        ),
        (
            "package",
            Text,
            "The name that comes before the colon in test ids such as `calc:unit/adds`. The default is the name of \
             the config's folder",
        ),
        (
            "timeout",
            DURATION,
            "The time limit for each step, in seconds or with a unit, such as `500ms`. The default is 2",
        ),
        (
            "output_limit",
            Either(&[Text, Number]),
            "The most that a step may write to each of its outputs, such as `64M`. The default is `32M`",
        ),
        (
            "error_match",
            Choice(&ErrorMatch::NAMES),
            "How closely a program's error must match the one that [a test expects](tests.md#error-tests). The \
             default is `name-and-line`",
        ),
        (
            "runtime_errors",
            TEXTS,
            "The names of run-time errors, for which a line number is not compared. The default is `SizeError`, \
             `IndexError`, `MathError` and `StrideError`",
        ),
        (
            "lineless_errors",
            TEXTS,
            "The names of other errors for which a line number is not compared. The default is `MainError`",
        ),
        (
            "inputs",
            GLOBS,
            "Extra files and folders that every test depends on. Sandboxed steps may read them, autograders include \
             them, and `--resume` reruns the tests when they change",
        ),
        ("solution", Text, "The name of the executable that gives the right answers"),
        (
            "faulty",
            GLOBS,
            "The names of the executables that you gave [bugs on purpose](policy.md#faulty-builds), to measure \
             students' tests. Globs are allowed",
        ),
        (
            "executables",
            Named(&Either(&[Text, Table(&EXECUTABLE)])),
            "A name and a path for each program under test. In a step, `$EXE` is the program's path",
        ),
        ("toolchains", Named(&List(&Table(&STEP))), "A name and a list of steps for each way to run a test file"),
        (
            "validity",
            List(&Table(&STEP)),
            "Steps that check each smaller test that [triage](triage.md) makes, for example for undefined \
             behaviour. A test that they reject is not used",
        ),
        ("runner", RUNNER_FORMS, "A command to put in front of every test program, such as an emulator"),
        ("sandbox", Table(&SANDBOX), "What a program may do in [the sandbox](sandbox.md)"),
        ("check", Table(&CHECK), "Extra requirements for [`gantlet check`](authoring.md)"),
        (
            "test",
            Named(&Table(&TARGET)),
            "A table for each target, which is a group of tests that share their settings. It is required unless \
             the config has `extends`",
        ),
        ("class", Table(&CLASS), "Where the [submissions](class.md) are and how to build them, for `gantlet grade`"),
        ("policy", Table(&POLICY), "The rules for [turning results into marks](policy.md)"),
    ],
};

pub const SANDBOX: Section = Section {
    title: "The sandbox",
    required: &[],
    keys: &[
        ("mode", Choice(&SandboxMode::NAMES), "Whether to confine programs. The `--sandbox` option overrides it"),
        (
            "allow_unconfined",
            Flag,
            "Give marks even when programs cannot be confined, and so could read the answers or change your files",
        ),
        ("read", GLOBS, "Extra files and folders that programs may read. A path may start with `$EXE` or `$RT_PATH`"),
        ("write", GLOBS, "Extra files and folders that programs may write. All tests share them"),
        ("hide", GLOBS, "Files and folders that programs may not read, even inside a folder that they may read"),
        ("env", GLOBS, "The names of extra environment variables to pass on to programs"),
        ("memory", Either(&[Text, Number]), "The memory limit for all the processes of one step. The default is `2G`"),
        ("processes", Number, "The most processes and threads that a step may have at once. The default is 512"),
        (
            "file_size",
            Either(&[Text, Number]),
            "The size limit for each file that a step writes. The default is `256M`, or the output limit if that is \
             larger",
        ),
        (
            "disk",
            Either(&[Text, Number]),
            "The size limit for everything that a step writes. The default is the output limit plus `1G`",
        ),
    ],
};

pub const CHECK: Section = Section {
    title: "The check",
    required: &[],
    keys: &[
        ("team", Text, "The name of the one package of tests to check. It is an error if no package has this name"),
        ("minimum_tests", Number, "The number of usable tests that each package must have"),
        ("ignore", TEXTS, "The codes of the findings to leave out, such as `git-untracked`"),
    ],
};

pub const EXECUTABLE: Section = Section {
    title: "An executable",
    required: &["path"],
    keys: &[
        ("path", Text, "The path of the program"),
        ("runtime", Text, "The path of a shared library to preload in every step that runs for this executable"),
        (
            "inputs",
            GLOBS,
            "Extra files and folders that the program needs. Sandboxed steps may read them, and `--resume` reruns \
             the tests when they change",
        ),
    ],
};

pub const STEP: Section = Section {
    title: "A step",
    required: &["command"],
    keys: &[
        ("command", TEXTS, "The program to run, followed by its arguments. They are passed directly, without a shell"),
        ("name", Text, "The step's name in reports. The default is the name of its program"),
        (
            "output",
            Text,
            "The name of the file that the step writes. By default, the step's output is `$OUTPUT` if the command \
             uses that variable, and otherwise its stdout",
        ),
        (
            "stdin",
            Either(&[Flag, Choice(&["$INPUT"])]),
            "With `true`, the step reads the test's input from stdin. With `$INPUT`, it reads the test file or the \
             previous step's output. By default, stdin is empty",
        ),
        ("allow_error", Flag, "Lets a test expect this step to exit with an error"),
    ],
};

pub const RUNNER: Section = Section {
    title: "A runner",
    required: &["command"],
    keys: &[
        ("command", Text, "The program that runs each test program, such as an emulator"),
        ("args", TEXTS, "The arguments that come before the test program's path"),
    ],
};
