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
        ("extends", Text, "[Another config](grading-a-class.md#a-dragon-runner-config) with the toolchains and tests"),
        ("package", Text, "What the ids of its targets start with. The default is the folder's name"),
        ("timeout", DURATION, "Seconds for each step, or a time such as `500ms`. The default is 2"),
        ("output_limit", Either(&[Text, Number]), "The limit for each output of a step, such as `64M`"),
        ("error_match", Choice(&ErrorMatch::NAMES), "The rule for error tests"),
        ("runtime_errors", TEXTS, "The names of run-time errors, which need no line"),
        ("lineless_errors", TEXTS, "Other error names that need no line"),
        ("inputs", GLOBS, "More files and folders that all jobs need, for the sandbox, autograders and `--resume`"),
        ("solution", Text, "The name of the reference executable"),
        ("faulty", GLOBS, "The names of your [faulty builds](policy.md#faulty-builds) among the executables, or globs"),
        ("executables", Named(&Either(&[Text, Table(&EXECUTABLE)])), "The programs under test, each a `$EXE`"),
        ("toolchains", Named(&List(&Table(&STEP))), "The steps that each test file goes through"),
        ("validity", List(&Table(&STEP)), "Steps that must accept each [smaller test](triage.md#undefined-behaviour)"),
        ("runner", RUNNER_FORMS, "A command to put before every target's binary, such as an emulator"),
        ("sandbox", Table(&SANDBOX), "What a [sandboxed](sandbox.md) job may do"),
        ("check", Table(&CHECK), "What [`gantlet check`](authoring.md#checking-tests) requires"),
        ("test", Named(&Table(&TARGET)), "The targets: where tests come from. Required, unless it `extends` another"),
        ("class", Table(&CLASS), "The [submissions](class.md) that `gantlet grade` marks"),
        ("policy", Table(&POLICY), "How [results become marks](policy.md)"),
    ],
};

pub const SANDBOX: Section = Section {
    title: "The sandbox",
    required: &[],
    keys: &[
        ("mode", Choice(&SandboxMode::NAMES), "As `--sandbox`, which outranks it"),
        ("allow_unconfined", Flag, "Give marks even where programs can read the answers, or change your files"),
        ("read", GLOBS, "More files and folders to read. One may start with `$EXE` or `$RT_PATH`"),
        ("write", GLOBS, "More files and folders to write. All jobs share them"),
        ("hide", GLOBS, "Files and folders to keep from jobs, even under a readable folder"),
        ("env", GLOBS, "The names of more environment variables to pass on"),
        ("memory", Either(&[Text, Number]), "For all of a step's processes. The default is `2G`"),
        ("processes", Number, "A step's processes and threads at once. The default is 512"),
        (
            "file_size",
            Either(&[Text, Number]),
            "For one file. The default is `256M`, or the output limit if that is more",
        ),
        ("disk", Either(&[Text, Number]), "For all that a step writes. The default is `1G` more than the output limit"),
    ],
};

pub const CHECK: Section = Section {
    title: "The check",
    required: &[],
    keys: &[
        ("team", Text, "The name that a package must have. Only that one is checked"),
        ("minimum_tests", Number, "How many tests that count each package must hold"),
        ("ignore", TEXTS, "The codes of findings to leave out"),
    ],
};

pub const EXECUTABLE: Section = Section {
    title: "An executable",
    required: &["path"],
    keys: &[
        ("path", Text, "The program"),
        ("runtime", Text, "A shared library to preload in each of its steps"),
        ("inputs", GLOBS, "More files and folders that make it up, for the sandbox and `--resume`"),
    ],
};

pub const STEP: Section = Section {
    title: "A step",
    required: &["command"],
    keys: &[
        ("command", TEXTS, "The program and its arguments. No shell reads them"),
        ("name", Text, "Its name in reports. The default is the program's"),
        (
            "output",
            Text,
            "The file that it writes. Without one, its output is its stdout, or `$OUTPUT` if it uses that",
        ),
        (
            "stdin",
            Either(&[Flag, Choice(&["$INPUT"])]),
            "With `true` it reads the test's input, and with `$INPUT` that file, as from a pipe. Otherwise its stdin is empty",
        ),
        ("allow_error", Flag, "A test may expect this step to fail"),
    ],
};

pub const RUNNER: Section = Section {
    title: "A runner",
    required: &["command"],
    keys: &[("command", Text, "The program"), ("args", TEXTS, "Its arguments, which come before the binary")],
};
