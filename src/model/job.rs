//! What the coordinator and a worker say to each other, a JSON line at a time.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Shape;
use super::{
    Bytes, Call, Env, ErrorMatch, ErrorNames, Exit, Expectation, Layers, Marker, Outcome, Pattern, Payload, Profile,
    Reads, Reason, Seconds, Settings, Size, StepRecord, TestCopy, VectorJob, Watch, Word,
};

/// All that a worker needs to run one case in one bundle.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Job {
    pub commands: Vec<Command>,
    pub env: Env,
    /// None for the scratch folder.
    pub cwd: Option<PathBuf>,
    pub links: Vec<PathBuf>,
    pub stdin: Payload,
    pub judging: Judging,
    pub timeout: Seconds,
    /// The limit is the test's or its target's, which `--timeout` does not move.
    pub has_own_timeout: bool,
    pub output_limit: Size,
    /// No other job of this run is running, so a timeout stands.
    pub alone: bool,
    /// Keep the scratch folder if the job fails.
    pub keep: bool,
    pub recording: Option<Recording>,
    pub watch: Option<Watch>,
    /// Find each step's peak memory, which takes a slower start.
    pub measures_memory: bool,
    /// Find out which files its steps read.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub traces: bool,
    /// A file to add each step's command and whole output to. The worker writes it, so no step needs to be able to.
    pub log: Option<PathBuf>,
    pub sandbox: Option<Arc<Profile>>,
    pub test_copy: Option<TestCopy>,
    /// The whole text of a test that a client of `serve` sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub posted: Option<Bytes>,
}

/// Where a job leaves the whole of any output that could be blessed, of which its result keeps only a part.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Recording {
    pub store: PathBuf,
    pub name: String,
    /// The file for its expected output is not there yet, so no output is right.
    pub lacks_output: bool,
}

impl Job {
    pub fn without_stand_ins(&self) -> Self {
        let sandbox =
            self.sandbox.as_deref().map(|profile| Profile { skips_stand_ins: true, ..profile.clone() }.into());
        Self { sandbox, ..self.clone() }
    }

    pub fn new(commands: Vec<Command>, judging: Judging, own_timeout: Option<Seconds>, settings: Settings) -> Self {
        Self {
            commands,
            env: Env::new(),
            cwd: None,
            links: Vec::new(),
            stdin: Payload::default(),
            judging,
            timeout: own_timeout.or(settings.timeout).unwrap_or_default(),
            has_own_timeout: own_timeout.is_some(),
            output_limit: settings.output_limit.unwrap_or_default(),
            alone: false,
            keep: false,
            recording: None,
            watch: None,
            measures_memory: false,
            traces: false,
            log: None,
            sandbox: None,
            test_copy: None,
            posted: None,
        }
    }

    pub fn timeout_of(&self, command: &Command) -> Seconds {
        let is_watched = |watch: &&Watch| watch.steps.iter().any(|(at, _)| std::ptr::eq(&self.commands[*at], command));
        self.watch.as_ref().filter(is_watched).map_or(self.timeout, |watch| watch.timeout)
    }

    pub fn longest_timeout(&self) -> Seconds {
        self.watch.as_ref().map_or(self.timeout, |watch| watch.timeout)
    }

    pub fn of_call(call: Call, own_timeout: Option<Seconds>, settings: Settings) -> Self {
        let Call { step: name, words, env, cwd, judging } = call;
        let command =
            Command { name, words, product: Product::Stdout, reads_input: false, allow_error: true, under_test: true };
        let cwd = (!matches!(judging, Judging::Vector(_))).then_some(cwd);
        Self { env, cwd, ..Self::new(vec![command], judging, own_timeout, settings) }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Command {
    pub name: String,
    pub words: Vec<Word>,
    pub product: Product,
    pub reads_input: bool,
    pub allow_error: bool,
    /// The program is the one under test, or was made by it, so a failure to start is its fault.
    pub under_test: bool,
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
}

impl Report {
    pub fn outcomes(&mut self) -> Vec<&mut Outcome> {
        match self {
            Self::One(outcome) => vec![outcome],
            Self::Names(..) => Vec::new(),
            Self::Parts { parts, .. } => parts.iter_mut().map(|(_, outcome)| outcome).collect(),
        }
    }

    /// The place for what a traced job read.
    pub fn reads(&mut self) -> Option<&mut Option<Box<Reads>>> {
        match self {
            Self::Names(_, reads) => Some(reads),
            other => other.outcomes().into_iter().next().map(|first| &mut first.reads),
        }
    }

    pub fn is_cancelled(&self) -> bool {
        matches!(self, Self::One(outcome) if outcome.marker == Marker::Cancelled)
    }

    pub fn is_failure(&self) -> bool {
        match self {
            Self::One(outcome) => outcome.is_failure(),
            Self::Names(..) => false,
            Self::Parts { parts, fatal } => fatal.is_some() || parts.iter().any(|(_, outcome)| outcome.is_failure()),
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

impl From<&Reason> for Report {
    fn from(reason: &Reason) -> Self {
        Outcome::from(reason).into()
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Message {
    Ready {
        pid: i32,
    },
    TestResult(Report),
    /// Other jobs may have cost it time, memory or disk. Only a run alone can judge it.
    Starved,
    /// The jobs before it in its batch took too long.
    Unstarted,
    /// The answer to a probe: what this machine can enforce, and why it has no namespaces.
    Layers(Layers, Option<String>),
}
