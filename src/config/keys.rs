//! Every key of `gantlet.toml`. The reader takes no others, and the schema and the reference page are made from these.

// Only the generator reads more than the names.
#![cfg_attr(not(test), allow(dead_code))]

use Kind::*;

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
        ("stdin", Flag, "It gets the test's input. Other steps get an empty stdin"),
        ("allow_error", Flag, "A test may expect this step to fail"),
    ],
};

pub const RUNNER: Section = Section {
    title: "A runner",
    required: &["command"],
    keys: &[("command", Text, "The program"), ("args", TEXTS, "Its arguments, which come before the binary")],
};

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
        ("build", TEXTS, "With `sources`: the command. The default is `cc $SOURCES -o $OUTPUT`"),
        ("build_timeout", DURATION, "With `sources`: seconds for the build. The default is 600"),
        ("runner", RUNNER_FORMS, "With a program: in place of the top level's. `[]` means none"),
        ("harness", Table(&HARNESS), "With a program: how to ask it for its cases"),
        ("cases", Named(&Table(&CASE)), "With a program: its cases, by name"),
        ("worker", Table(&WORKER), "A source: files that each report their own tests"),
        ("vectors", Text, "A source: a folder of [test vectors](vectors.md)"),
        ("command", TEXTS, "With `vectors`: the subject. It may hold `$NAME`, `$CONFIG` and `$ARGS`"),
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

pub const CLASS: Section = Section {
    title: "The class",
    required: &[],
    keys: &[
        ("roster", Text, "A table of who is in which team"),
        ("submissions", Text, "A folder of repositories, or a download from Canvas or Moodle"),
        ("prefix", Text, "What comes before the team in each repository's name"),
        ("deadline", Text, "When the work is due, with its time zone"),
        ("late", Text, "How long after the deadline work is still taken, such as `3d`"),
        ("branch", Text, "The branch to grade. The default is the one that is checked out"),
        ("build", Either(&[Text, List(&GLOBS)]), "The command that builds each submission, or a list of commands"),
        ("build_timeout", DURATION, "Seconds for each of those commands. The default is 600"),
        ("executable", Text, "The program, from the top of each submission"),
        ("runtime", Text, "Its shared library, from the top of each submission"),
        ("tests", Text, "The folder of each team's own tests. Without it, there is no tournament"),
        ("gradebook", Text, "Your export from Canvas or Moodle, to be filled in"),
        ("column", Text, "The assignment's column in the gradebook"),
        ("out_of", Number, "Its full score, if the export does not say"),
        ("id_column", Text, "The gradebook's column of ids. The default is the one that holds most of them"),
    ],
};

/// A share from 0 to 1 that a mark may weigh. Each is a key of the weights, and of an override.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    SolutionTests,
    Competitive,
    Coherence,
    Perf,
    FaultsCaught,
}

impl Part {
    pub const ALL: [Self; 5] =
        [Self::SolutionTests, Self::Competitive, Self::Coherence, Self::Perf, Self::FaultsCaught];

    pub const fn name(self) -> &'static str {
        ["solution_tests", "competitive", "coherence", "perf", "faults_caught"][self as usize]
    }
}

pub const POLICY: Section = Section {
    title: "The policy",
    required: &[],
    keys: &[
        ("weights", Table(&WEIGHTS), "The parts of the mark. Only their ratios matter"),
        ("points", Table(&POINTS), "What a whole package is worth in the tournament"),
        ("solution_competes", Flag, "The solution is a rival too, and gets a grade"),
        ("minimum_tests", Number, "A team's package with fewer tests that count is padded with trivial ones"),
        ("test_points", Named(&Number), "Points by test, folder or glob. Of two entries for a test, the later stands"),
        ("exclude", Either(&[Table(&EXCLUSION), List(&Table(&EXCLUSION))]), "Tests that count for nobody"),
        ("late", Table(&LATE), "What late work loses. It is required if any work is late"),
        ("override", Either(&[Table(&OVERRIDE), List(&Table(&OVERRIDE))]), "Your decisions about single teams"),
        ("perf", Table(&PERF), "Where the `perf` part comes from"),
        ("feedback", Table(&FEEDBACK), "What feedback hides"),
    ],
};

pub const WEIGHTS: Section = Section {
    title: "The weights",
    required: &[],
    keys: &[
        (Part::SolutionTests.name(), Number, "The share of your tests that a team passes. Without this table, 50"),
        (Part::Competitive.name(), Number, "Its tournament points, over the best team's. Without this table, 20"),
        (Part::Coherence.name(), Number, "Whether it passes all of its own tests"),
        (Part::Perf.name(), Number, "Its score in a perf run"),
        (
            Part::FaultsCaught.name(),
            Number,
            "The share of your [faulty builds](policy.md#faulty-builds) that its tests catch",
        ),
    ],
};

pub const POINTS: Section = Section {
    title: "Tournament points",
    required: &[],
    keys: &[
        ("defence", Number, "For passing all of a rival's tests. The default is 1"),
        ("offence", Number, "For a rival that fails all of the team's tests. The default is 1"),
        ("coherence", Number, "For passing all of its own tests. The default is 1"),
    ],
};

pub const EXCLUSION: Section = Section {
    title: "An exclusion",
    required: &["tests", "reason"],
    keys: &[("tests", GLOBS, "Ids, folders of ids, or globs"), ("reason", Text, "Why they do not count")],
};

pub const LATE: Section = Section {
    title: "Lateness",
    required: &[],
    keys: &[
        ("rules", List(&Table(&LATE_RULE)), "The penalties. `[]` means none"),
        ("hours", Named(&Number), "Hours late by team, in place of any others"),
        ("file", Text, "A table of `team` and `late_hours`, in place of the hours that the class recorded"),
    ],
};

pub const LATE_RULE: Section = Section {
    title: "A late rule",
    required: &["after"],
    keys: &[
        ("after", Number, "It applies to work that is more than this many hours late"),
        ("forfeit", Flag, "The team is out of the tournament"),
        ("deduct", Number, "Marks off, out of 100"),
        ("every", Number, "The deduction is made for each period of this many hours that has begun"),
        ("cap", Number, "The most that the mark can be, after all deductions"),
    ],
};

pub const OVERRIDE: Section = Section {
    title: "An override",
    required: &["team", "reason"],
    keys: &[
        ("team", Text, "Whose mark it changes"),
        ("reason", Text, "Why. The team is told"),
        ("mark", Number, "Replaces the mark"),
        ("adjust", Number, "Adds to the mark, after lateness"),
        ("forfeit", Flag, "`true` takes the team out of the tournament. `false` keeps it in, however late it is"),
        (Part::SolutionTests.name(), Number, "Replaces that share, from 0 to 1, before it is weighted"),
        (Part::Competitive.name(), Number, "Replaces that share. Other teams' marks do not change"),
        (Part::Coherence.name(), Number, "Replaces that share"),
        (Part::Perf.name(), Number, "Replaces that share"),
        (Part::FaultsCaught.name(), Number, "Replaces that share"),
    ],
};

pub const PERF: Section = Section {
    title: "The perf part",
    required: &["run"],
    keys: &[
        ("run", Text, "The run file of `gantlet perf`, or its folder"),
        ("charge_timeout", Flag, "A wrong answer counts as taking the whole timeout, and not as 0"),
    ],
};

pub const FEEDBACK: Section = Section {
    title: "Feedback",
    required: &[],
    keys: &[
        ("anonymise", Flag, "Hide which classmates wrote a test. The default is `true`"),
        (
            "bugs",
            Flag,
            "Open each team's feedback with its [bugs](triage.md#a-class), each with a small example. The default is `true`",
        ),
        ("show_hidden", Flag, "Show the tests that are labelled `hidden` too"),
        ("withhold", Either(&[Flag, Text, TEXTS]), "More tests to hide: all of the solution's, or those named"),
    ],
};
