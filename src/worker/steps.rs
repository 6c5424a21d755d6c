//! One job through its steps.

use std::fs::OpenOptions;
use std::io::{self, ErrorKind};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::judge::Judge;
use crate::blob::Blob;
use crate::model::{
    Command, Ending, Excerpt, Job, Message, Outcome, Product, Reason, Size, StepRecord, milliseconds, signal_name,
};
use crate::process::lifeline::Lifeline;
use crate::process::scratch::{self, Scratch};
use crate::process::step::{self, End, Finished, Launch};
use crate::text::cause;

/// The status that a step may ask valgrind to exit with on a finding, and the option that asks.
const FINDING: (Ending, &str) = (Ending::Status(111), "--error-exitcode=111");

/// Why a job has no outcome.
enum Halt {
    Starved,
    Abandoned,
    Broken(io::Error),
}

impl From<io::Error> for Halt {
    fn from(error: io::Error) -> Self {
        Self::Broken(error)
    }
}

struct Runner<'a> {
    job: &'a Job,
    scratch: &'a Scratch,
    lifeline: &'a Lifeline,
    records: Vec<StepRecord>,
}

/// None if the coordinator has hung up.
pub fn run(job: &Job, scratch: &Scratch, lifeline: &Lifeline) -> Option<Message> {
    let started = Instant::now();
    let mut runner = Runner { job, scratch, lifeline, records: Vec::new() };
    let mut outcome = match runner.run() {
        Ok(outcome) => outcome,
        Err(Halt::Broken(error)) => Outcome::from(&Reason::Harness(cause(&error))),
        Err(Halt::Starved) => return Some(Message::Starved),
        Err(Halt::Abandoned) => return None,
    };
    outcome.duration_ms = milliseconds(started.elapsed());
    outcome.steps = runner.records;
    if job.keep && outcome.is_failure() {
        keep(scratch, &mut outcome);
    }
    Some(Message::TestResult(Box::new(outcome)))
}

/// The recorded commands follow the folder, so that they can be run again by hand.
fn keep(scratch: &Scratch, outcome: &mut Outcome) {
    let Ok(kept) = scratch.keep() else { return };
    let (from, to) = (scratch.path().to_string_lossy(), kept.to_string_lossy());
    for word in outcome.steps.iter_mut().flat_map(|step| &mut step.command) {
        *word = word.replace(&*from, &to);
    }
    outcome.kept = Some(to.into_owned());
}

impl Runner<'_> {
    fn run(&mut self) -> Result<Outcome, Halt> {
        let job = self.job;
        let judge = Judge::new(&job.expectation)?;
        let (input, no_input) = (Blob::of(&job.stdin)?, Blob::default());
        let output_limit = Size(job.output_limit.0.max(judge.room_needed()));
        for link in &job.links {
            symlink(link, self.scratch.path().join(link.file_name().unwrap_or_default()))?;
        }
        let mut output = Blob::default();
        for command in &job.commands {
            let stdin = if command.reads_input { &input } else { &no_input };
            let words: Vec<_> = command.words.iter().map(|word| word.resolve(self.scratch.path())).collect();
            let Finished { end, stdout, stderr, .. } = self.run_step(command, &words, stdin, output_limit)?;
            let step = command.name.clone();
            let reason = match end {
                End::Starved => return Err(Halt::Starved),
                End::Abandoned => return Err(Halt::Abandoned),
                End::TimedOut { overloaded } => Reason::Timeout { step, limit: job.timeout, overloaded },
                End::Flooded { place, limit } => Reason::OutputLimit { step, place: place.into(), limit },
                End::NotStarted(error) => not_started(command, &words[0], &error),
                End::Exited(Ending::Status(0)) => match self.hand_on(command, stdout)? {
                    Ok(product) => {
                        output = product;
                        continue;
                    }
                    Err(reason) => return Ok(judge.cut_short(&reason, &Blob::default())?),
                },
                End::Exited(ending) if ending == FINDING.0 && words.iter().any(|word| word == FINDING.1) => {
                    let product = self.hand_on(command, stdout)?.unwrap_or_default();
                    return Ok(judge.finding(command, &product, &stderr)?);
                }
                End::Exited(ending) => return Ok(judge.error(command, ending, &stderr)?),
            };
            return Ok(judge.cut_short(&reason, &stdout)?);
        }
        Ok(judge.output(&output)?)
    }

    fn output_file(&self, command: &Command) -> Option<PathBuf> {
        let Product::File(file) = &command.product else { return None };
        Some(file.resolve(self.scratch.path()).into())
    }

    fn run_step(
        &mut self,
        command: &Command,
        words: &[String],
        stdin: &Blob,
        output_limit: Size,
    ) -> io::Result<Finished> {
        let output_file = self.output_file(command);
        if let Some(folder) = output_file.as_deref().and_then(Path::parent).filter(|at| *at != self.scratch.path()) {
            std::fs::create_dir_all(folder)?;
        }
        let finished = step::run(&Launch {
            words,
            env: &self.job.env,
            stdin,
            output_file: output_file.as_deref(),
            timeout: self.job.timeout,
            output_limit,
            alone: self.job.alone,
            scratch: self.scratch,
            lifeline: self.lifeline,
        })?;
        let (exit_status, signal) = match finished.end {
            End::Exited(Ending::Status(status)) => (Some(status), None),
            End::Exited(Ending::Signal(signal)) => (None, Some(signal_name(signal))),
            _ => (None, None),
        };
        self.records.push(StepRecord {
            name: command.name.clone(),
            command: words.to_vec(),
            exit_status,
            signal,
            duration_ms: milliseconds(finished.duration),
            stdout: finished.stdout.head(Excerpt::OF_STEP)?,
            stderr: finished.stderr.head(Excerpt::OF_STEP)?,
        });
        Ok(finished)
    }

    /// The step's product, or why it has none.
    fn hand_on(&self, command: &Command, stdout: Blob) -> io::Result<Result<Blob, Reason>> {
        if let Product::SavedStdout(file) = &command.product {
            let path = PathBuf::from(file.resolve(self.scratch.path()));
            scratch::remove(&path)?;
            stdout.copy_to(&mut OpenOptions::new().write(true).create_new(true).mode(0o755).open(path)?)?;
        }
        let Some(path) = self.output_file(command) else { return Ok(Ok(stdout)) };
        Ok(Blob::open_untrusted(&path).map_err(|error| {
            let detail = match error.kind() {
                ErrorKind::NotFound if stdout.size() > 0 => "; it printed to stdout instead".into(),
                ErrorKind::NotFound => String::new(),
                _ if path.is_symlink() => ": it is a symbolic link".into(),
                _ => format!(": {}", cause(&error)),
            };
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            Reason::NoOutputFile { step: command.name.clone(), name, detail }
        }))
    }
}

fn not_started(command: &Command, program: &str, error: &io::Error) -> Reason {
    let help = match error.raw_os_error() {
        Some(libc::ENOENT) if Path::new(program).exists() => {
            Some("the file is there, but the interpreter on its `#!` line is not; Windows line endings cause this too")
        }
        Some(libc::ENOENT) => Some("build or install it, or correct its path in the config"),
        Some(libc::EACCES) => {
            Some("make it executable with `chmod +x`; a scratch folder needs a TMPDIR that allows exec")
        }
        Some(libc::ENOEXEC) => Some("a script needs a `#!` line, and a binary must be built for this machine"),
        _ => None,
    };
    Reason::NotStarted {
        step: command.name.clone(),
        program: program.into(),
        cause: cause(error),
        help: help.map(String::from),
        // Any other error, such as a full process table, is the machine's.
        under_test: command.under_test && help.is_some(),
    }
}
