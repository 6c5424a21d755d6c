//! A job, which is plain data that can be sent to any worker, and the report that it gives.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    Bytes, Call, Checks, Env, ErrorMatch, ErrorNames, Exit, Expectation, Marker, Outcome, Pattern, Payload, Profile,
    Reads, Reason, Seconds, Settings, Shape, Size, StepRecord, TestCopy, Valgrind, VectorJob, Word,
};

/// The script in a kept folder that repeats the job's last step.
pub const STEP_SCRIPT: &str = "gantlet-step.sh";

/// All that a worker needs to run one case in one bundle.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Job {
    pub commands: Vec<Command>,
    pub given: Given,
    pub judging: Judging,
    pub limits: StepLimits,
    pub sandbox: Option<Arc<Profile>>,
    pub collect: Collect,
    /// No other job is running, so a timeout stands.
    pub alone: bool,
}

/// What a job's steps find when they start.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Given {
    pub env: Env,
    /// None for the scratch folder.
    pub cwd: Option<PathBuf>,
    /// Files and folders to link to from the scratch folder.
    pub links: Vec<PathBuf>,
    pub stdin: Payload,
    pub test_copy: Option<TestCopy>,
    /// The whole text of a test that is in no file, such as one that a client of `serve` sent.
    pub posted: Option<Bytes>,
    pub submission: Option<super::Submission>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct StepLimits {
    pub timeout: Seconds,
    /// The timeout is the test's or its target's, which `--timeout` does not move.
    pub is_own_timeout: bool,
    pub output: Size,
}

/// What to collect of a job besides its verdict.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Collect {
    /// The scratch folder, if the job fails.
    pub folder: bool,
    /// The scratch folder as this command would find it, in place of a verdict.
    pub stop_before: Option<usize>,
    /// Each step's peak memory, which takes a slower start.
    pub peak_memory: bool,
    /// Which files its steps read.
    pub reads: bool,
    /// A file that is kept with what it read, so that leaving it behind is no obstacle to reuse.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub product: Option<PathBuf>,
    pub outputs: Option<Recording>,
    /// A file to add each step's command and whole output to. The worker writes it, so no step needs to be able to.
    pub log: Option<PathBuf>,
}

/// Where a job leaves the whole of any output that could be blessed, of which its result keeps only a part.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Recording {
    pub store: PathBuf,
    /// The file for its expected output is not there yet, so no output is right.
    pub lacks_output: bool,
}

impl Job {
    pub fn without_tmp_redirect(&self) -> Self {
        let sandbox =
            self.sandbox.as_deref().map(|profile| Profile { skips_stand_ins: true, ..profile.clone() }.into());
        Self { sandbox, ..self.clone() }
    }

    pub fn new(commands: Vec<Command>, judging: Judging, own_timeout: Option<Seconds>, settings: Settings) -> Self {
        let limits = StepLimits {
            timeout: own_timeout.or(settings.timeout).unwrap_or_default(),
            is_own_timeout: own_timeout.is_some(),
            output: settings.output_limit.unwrap_or_default(),
        };
        let (given, collect) = Default::default();
        Self { commands, given, judging, limits, sandbox: None, collect, alone: false }
    }

    pub fn of_call(call: Call, own_timeout: Option<Seconds>, settings: Settings) -> Self {
        let Call { step, words, env, cwd, judging, .. } = call;
        let command = Command { allow_error: true, under_test: true, ..Command::new(step, words) };
        let given = Given { env, cwd: (!matches!(judging, Judging::Vector(_))).then_some(cwd), ..Given::default() };
        Self { given, ..Self::new(vec![command], judging, own_timeout, settings) }
    }

    /// Where its steps run. None for the scratch folder.
    pub fn cwd(&self, scratch: &Path) -> Option<PathBuf> {
        let in_copy = self.given.test_copy.as_ref().and_then(|copy| copy.cwd.as_ref());
        in_copy.map(|place| scratch.join(place)).or_else(|| self.given.cwd.clone())
    }

    /// The last of its commands that is among these steps. A checker, such as FileCheck, or a hook does not count.
    pub fn last_command(&self, steps: &[StepRecord]) -> Option<usize> {
        let is_checker = |at: usize| match &self.judging {
            Judging::Script(script) => matches!(&script.checks, Checks::Lit { roles, .. } if roles[at].is_checker),
            _ => false,
        };
        let (mut left, mut last) = (0..self.commands.len(), None);
        for step in steps {
            // A lit test may skip a command, and have another of the same name. A word with NUL is not yet a path.
            let is_there = |word: &Word| word.text().contains('\0') || step.command.iter().any(|it| it == word.text());
            let named = left.clone().filter(|at| self.commands[*at].name == step.name);
            let same = named.clone().find(|at| self.commands[*at].words.iter().all(is_there));
            if let Some(at) = same.or(named.min()) {
                left.start = at + 1;
                last = if is_checker(at) { last.or(Some(at)) } else { Some(at) };
            }
        }
        last
    }

    pub fn timeout_of(&self, command: &Command) -> Seconds {
        command.valgrind.as_ref().map_or(command.timeout.unwrap_or(self.limits.timeout), |valgrind| valgrind.timeout)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Command {
    pub name: String,
    pub words: Vec<Word>,
    pub product: Product,
    pub stdin: Stdin,
    /// Its stderr goes where its stdout does, in the order that they were written.
    pub merges_stderr: bool,
    pub allow_error: bool,
    /// The program is the one under test, or was made by it, so a failure to start is its fault.
    pub under_test: bool,
    pub valgrind: Option<Valgrind>,
    /// In place of the job's.
    pub timeout: Option<Seconds>,
}

impl Command {
    pub fn new(name: impl Into<String>, words: Vec<Word>) -> Self {
        let (stdin, merges_stderr, allow_error, under_test, valgrind, timeout) = Default::default();
        Self {
            name: name.into(),
            words,
            product: Product::Stdout,
            stdin,
            merges_stderr,
            allow_error,
            under_test,
            valgrind,
            timeout,
        }
    }
}

/// What a step reads.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub enum Stdin {
    #[default]
    Empty,
    /// The test's input.
    Given,
    /// What the step before it handed on.
    Product,
    Own(Payload),
}

/// What a step hands on.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Product {
    Stdout,
    /// Its stdout, saved as this executable file for the next step.
    SavedStdout(Word),
    File(Word),
}

/// How a job's end is read.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Judging {
    Output {
        expectation: Box<Expectation>,
        error_match: ErrorMatch,
        error_names: ErrorNames,
        test: Word,
    },
    Status {
        exit: Exit,
        proof: Proof,
    },
    Listing(Listing),
    /// A harness's program is asked for a case that it does not have.
    Decoy(Proof),
    /// Its stdout holds events. If `only` names any tests, the others are left out.
    Events {
        only: Vec<String>,
    },
    Vector(Box<VectorJob>),
    Script(Box<super::ScriptJob>),
    /// It reports cases in this format. `names_file` says that its words hold `$RESULTS`.
    Results {
        format: super::ResultsFormat,
        names_file: bool,
    },
    /// The job's last commands each have a turn. Those before them are builds.
    Cases(Vec<super::Turn>),
}

/// What a case's output must show, since a framework exits with 0 when it runs nothing.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Proof {
    pub ran: Option<Pattern>,
    pub skipped: Option<Pattern>,
    /// What the program would print if it had no such case, where it would exit with 0 all the same.
    pub unlike: Option<Shape>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Listing {
    pub exit: Exit,
    pub names: Option<Pattern>,
}

/// All that a job gives.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Report {
    One(Box<Outcome>),
    /// A listing's names, or the lines with which a decoy passed.
    Names(Vec<String>, Option<Box<Reads>>),
    /// An event worker's tests by name, and any trouble with the whole.
    Parts {
        parts: Vec<(String, Outcome)>,
        fatal: Option<(String, Box<StepRecord>)>,
    },
    /// The cases that a shared job reported, by their keys, and the verdict on its process as a whole.
    Cases {
        found: Vec<(String, Outcome)>,
        whole: Box<Outcome>,
    },
}

impl Report {
    pub fn outcomes(&mut self) -> Vec<&mut Outcome> {
        match self {
            Self::One(outcome) => vec![outcome],
            Self::Names(..) => Vec::new(),
            Self::Parts { parts, .. } => parts.iter_mut().map(|(_, outcome)| outcome).collect(),
            Self::Cases { found, whole } => {
                [&mut **whole].into_iter().chain(found.iter_mut().map(|it| &mut it.1)).collect()
            }
        }
    }

    /// The place for what a traced job read.
    pub fn reads(&mut self) -> Option<&mut Option<Box<Reads>>> {
        match self {
            Self::Names(_, reads) => Some(reads),
            other => other.outcomes().into_iter().next().map(|first| &mut first.why.reads),
        }
    }

    /// The scratch folders that it points to.
    pub fn kept(&mut self) -> std::collections::BTreeSet<String> {
        let of = |outcome: &mut Outcome| -> Vec<_> {
            outcome.failed_tries.iter().map(|it| &it.kept).chain([&outcome.kept]).flatten().cloned().collect()
        };
        self.outcomes().into_iter().flat_map(of).collect()
    }

    pub fn is_cancelled(&self) -> bool {
        matches!(self, Self::One(outcome) if outcome.marker == Marker::Cancelled)
    }

    pub fn is_starved(&self) -> bool {
        matches!(self, Self::One(outcome) if outcome.why.reason == Some(Reason::Starved))
    }

    pub fn is_failure(&self) -> bool {
        match self {
            Self::One(outcome) => outcome.is_failure(),
            Self::Names(..) => false,
            Self::Parts { parts, fatal } => fatal.is_some() || parts.iter().any(|(_, outcome)| outcome.is_failure()),
            Self::Cases { found, whole } => whole.is_failure() || found.iter().any(|(_, outcome)| outcome.is_failure()),
        }
    }
}

impl Judging {
    pub fn by_status(exit: Exit) -> Self {
        Self::Status { exit, proof: Proof::default() }
    }
}

impl From<Outcome> for Report {
    fn from(outcome: Outcome) -> Self {
        Self::One(Box::new(outcome))
    }
}

impl From<Reason> for Report {
    fn from(reason: Reason) -> Self {
        Outcome::from(reason).into()
    }
}
