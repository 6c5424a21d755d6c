//! One job through its steps.

use std::fs::OpenOptions;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};

use super::java;
use crate::judge::LastStep;
use crate::model::{
    Command, Ending, Excerpt, Job, Product, Reason, Seconds, Size, Stdin, StepRecord, TestCopy, milliseconds,
};
use crate::process::interactor::Interactor;
use crate::process::lifeline::Lifeline;
use crate::process::sandbox::Sandbox;
use crate::process::sandbox::supervision::Supervision;
use crate::process::scratch::{self, Scratch};
use crate::process::step::{self, End, Finished, Launch};
use crate::process::trail::Trail;
use crate::util::blob::Blob;
use crate::util::shebang::shebang;
use crate::util::text::cause;

/// A machine may be so busy that it seems to pause all the time.
const MOST_TRIES: u32 = 2;

/// Why a job has no outcome.
pub enum Halt {
    Starved,
    Abandoned,
    /// The machine stood still while a step ran.
    Paused,
    /// A JVM met the memory limit without knowing of it.
    JavaUntold,
    Broken(io::Error),
}

impl From<io::Error> for Halt {
    fn from(error: io::Error) -> Self {
        Self::Broken(error)
    }
}

/// How a step ended, its stdout and its stderr.
pub type Ran = (Result<Ending, Reason>, Blob, Blob);

pub struct Runner<'a> {
    pub job: &'a Job,
    pub scratch: &'a Scratch,
    pub sandbox: Option<&'a Sandbox>,
    pub lifeline: &'a Lifeline,
    pub output_limit: Size,
    /// How many times the job has been started before.
    pub tries: u32,
    pub records: Vec<StepRecord>,
    pub trail: Trail,
    pub supervision: Supervision,
}

impl<'a> Runner<'a> {
    /// Runs the steps until one does not exit with 0.
    pub fn run(&mut self) -> Result<LastStep<'a>, Halt> {
        let cwd = self.prepare()?;
        Ok(self
            .run_in_turn(&self.job.commands, cwd.as_deref())?
            .ok_or_else(|| io::Error::other("the job has no steps"))?)
    }

    /// As `run`, for the job's first steps. None if there are none.
    pub fn run_in_turn(&mut self, commands: &'a [Command], cwd: Option<&Path>) -> Result<Option<LastStep<'a>>, Halt> {
        let (job, mut last) = (self.job, None::<LastStep>);
        for (index, command) in commands.iter().enumerate() {
            let stdin = match &command.stdin {
                Stdin::Empty => Blob::default(),
                Stdin::Given => Blob::of(&job.given.stdin)?,
                Stdin::Product => last.map(|before| before.product).unwrap_or_default(),
                Stdin::Own(payload) => Blob::of(payload)?,
            };
            let (mut ending, mut product, stderr) = self.run_step(command, &stdin, &job.given.env, cwd)?;
            let is_final = index + 1 == job.commands.len();
            // What an early step leaves of its output file when it fails is not the test's output.
            if let Some(exit) = ending.clone().ok().filter(|exit| is_final || *exit == Ending::Status(0)) {
                product = self.hand_on(command, product)?.unwrap_or_else(|reason| {
                    ending = if exit == Ending::Status(0) { Err(reason) } else { Ok(exit) };
                    Blob::default()
                });
            }
            let has_failed = ending != Ok(Ending::Status(0));
            last = Some(LastStep { command, ending, product, stderr, is_final });
            if has_failed {
                break;
            }
        }
        Ok(last)
    }

    /// Lays out what the job is given, and says where its steps run.
    pub fn prepare(&self) -> io::Result<Option<PathBuf>> {
        for link in &self.job.given.links {
            symlink(link, self.scratch.path().join(link.file_name().unwrap_or_default()))?;
        }
        self.job.given.test_copy.iter().try_for_each(|copy| self.lay_out(copy))?;
        Ok(self.job.cwd(self.scratch.path()))
    }

    /// Feedback shows a failure's input, which may come from a directive or from a file that is gone by a regrade.
    pub fn record_input(&mut self) -> io::Result<()> {
        let reader = self.job.commands.iter().position(|command| matches!(command.stdin, Stdin::Given));
        if let Some(record) = reader.and_then(|at| self.records.get_mut(at)) {
            record.stdin = Some(Blob::of(&self.job.given.stdin)?.head(Excerpt::OF_INPUT)?).filter(|it| it.size > 0);
        }
        Ok(())
    }

    fn lay_out(&self, TestCopy { place, content, neighbours, cwd }: &TestCopy) -> io::Result<()> {
        cwd.iter().try_for_each(|folder| std::fs::create_dir_all(self.scratch.path().join(folder)))?;
        let ready = |place: &Path| {
            let path = self.scratch.path().join(place);
            path.parent().map_or(Ok(()), std::fs::create_dir_all).map(|()| path)
        };
        // A toolchain may run the test itself.
        OpenOptions::new().write(true).create_new(true).mode(0o755).open(ready(place)?)?.write_all(&content.0)?;
        neighbours.iter().try_for_each(|(place, target)| symlink(target, ready(place)?))
    }

    /// The folder under the scratch folder that an output goes in, which an earlier step may have made a link.
    fn subfolder<'p>(&self, output_file: &'p Path) -> Option<&'p Path> {
        output_file.parent().filter(|folder| *folder != self.scratch.path() && folder.starts_with(self.scratch.path()))
    }

    fn output_file(&self, command: &Command) -> Option<PathBuf> {
        let Product::File(file) = &command.product else { return None };
        Some(file.resolve(self.scratch.path()).into())
    }

    pub fn run_step(
        &mut self,
        command: &Command,
        stdin: &Blob,
        env: &[(String, String)],
        cwd: Option<&Path>,
    ) -> Result<Ran, Halt> {
        self.run_joined(command, stdin, env, cwd, None)
    }

    /// As `run_step`. An interactor takes the place of its stdin and stdout.
    pub fn run_joined(
        &mut self,
        command: &Command,
        stdin: &Blob,
        env: &[(String, String)],
        cwd: Option<&Path>,
        interactor: Option<&mut Interactor>,
    ) -> Result<Ran, Halt> {
        let is_sandboxed = self.sandbox.is_some_and(|sandbox| sandbox.profile.is_some());
        let words: Vec<_> =
            command.words.iter().map(|word| word.resolve_for(self.scratch.path(), cwd, is_sandboxed)).collect();
        let output_file = self.output_file(command);
        if let Some(folder) = output_file.as_deref().and_then(|file| self.subfolder(file)) {
            if folder.is_symlink() || !folder.is_dir() {
                scratch::remove(folder)?;
            }
            std::fs::create_dir_all(folder)?;
        }
        let timeout = self.job.timeout_of(command);
        let launch = Launch {
            words: &words,
            env,
            cwd,
            stdin,
            merges_stderr: command.merges_stderr && interactor.is_none(),
            output_file: output_file.as_deref(),
            timeout,
            output_limit: self.output_limit,
            alone: self.job.alone,
            measures_memory: self.job.collect.peak_memory,
            traces: self.job.collect.reads,
            starts_a_framework: matches!(self.job.judging, crate::model::Judging::Cases(_)),
            sandbox: self.sandbox,
            scratch: self.scratch,
            lifeline: self.lifeline,
        };
        let mut finished = step::run(&launch, interactor)?;
        if java::deserves_second_run(self.job, &finished) {
            return Err(Halt::JavaUntold);
        }
        self.supervision.extend(self.sandbox.map(Sandbox::supervision).unwrap_or_default());
        java::tidy(self.job, &mut finished)?;
        self.record(command, words, cwd.unwrap_or(self.scratch.path()), timeout, finished)
    }

    /// Adds a step that ran in `folder` to the job's records.
    pub fn record(
        &mut self,
        command: &Command,
        words: Vec<String>,
        folder: &Path,
        timeout: Seconds,
        finished: Finished,
    ) -> Result<Ran, Halt> {
        let Finished { end, stdout, stderr, duration, cpu, peak_memory, trail, .. } = finished;
        self.trail.extend(trail);
        if let Some(path) = &self.job.collect.log {
            let logged = OpenOptions::new().create(true).append(true).open(path).and_then(|mut log| {
                writeln!(log, "$ {}", words.join(" "))?;
                [&stdout, &stderr].iter().try_for_each(|stream| stream.copy_to(&mut log))
            });
            logged.map_err(|error| io::Error::other(format!("cannot write {}: {}", path.display(), cause(&error))))?;
        }
        let step = command.name.clone();
        let ending = match end {
            End::Starved => return Err(Halt::Starved),
            End::Abandoned => return Err(Halt::Abandoned),
            End::Dismissed => Err(Reason::Cancelled),
            End::TimedOut { overloaded } => {
                Err(Reason::Timeout { step, limit: timeout, overloaded, is_own: self.job.limits.is_own_timeout })
            }
            End::Flooded { place, limit } => Err(Reason::OutputLimit { step, place: place.into(), limit }),
            End::OverLimit(breach) => {
                let spelling = self.job.sandbox.as_ref().map(|profile| profile.spelling).unwrap_or_default();
                Err(Reason::OverLimit { step, breach, spelling })
            }
            End::NotStarted(error) => Err(not_started(command, &words[0], folder, &error)),
            End::Paused(_) if self.tries < MOST_TRIES => return Err(Halt::Paused),
            // This is how `env` says that it found no such interpreter.
            End::Exited(Ending::Status(127)) if has_windows_shebang(&folder.join(&words[0])) => {
                Err(not_started(command, &words[0], folder, &io::Error::from_raw_os_error(libc::ENOENT)))
            }
            End::Exited(ending) | End::Paused(ending) => Ok(ending),
        };
        let kept = if self.job.given.posted.is_some() { Excerpt::OF_POSTED_STEP } else { Excerpt::OF_STEP };
        let record = StepRecord::new(&command.name, ending.clone().ok(), [&stdout, &stderr], kept)?;
        let (duration_ms, cpu_ms) = (milliseconds(duration), cpu.map(milliseconds));
        self.records.push(StepRecord { command: words, duration_ms, cpu_ms, peak_memory, ..record });
        Ok((ending, stdout, stderr))
    }

    /// The step's product, or why it has none.
    fn hand_on(&self, command: &Command, stdout: Blob) -> io::Result<Result<Blob, Reason>> {
        if let Product::SavedStdout(file) = &command.product {
            let path = PathBuf::from(file.resolve(self.scratch.path()));
            scratch::remove(&path)?;
            stdout.copy_to(&mut OpenOptions::new().write(true).create_new(true).mode(0o755).open(path)?)?;
        }
        let Some(path) = self.output_file(command) else { return Ok(Ok(stdout)) };
        let opened = match self.subfolder(&path).is_some_and(Path::is_symlink) {
            true => Err(io::Error::other("its folder is a symbolic link")),
            false => Blob::open_untrusted(&path),
        };
        Ok(opened.map_err(|error| {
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

/// The kernel takes the carriage return for a part of the interpreter's name, or of its argument.
fn has_windows_shebang(program: &Path) -> bool {
    Blob::open(program).ok().and_then(|file| shebang(&file)).is_some_and(|line| line.ends_with(b"\r"))
}

fn not_started(command: &Command, program: &str, folder: &Path, error: &io::Error) -> Reason {
    /// Errors such as a full process table, which nothing in the program's file can bring about.
    const NOT_THE_FILES: [i32; 7] =
        [libc::EAGAIN, libc::ENOMEM, libc::EMFILE, libc::ENFILE, libc::E2BIG, libc::ETXTBSY, libc::ESTALE];
    let help = match error.raw_os_error() {
        Some(libc::ENOENT) if has_windows_shebang(&folder.join(program)) => {
            Some("its `#!` line has a Windows line ending (CRLF); save it with LF, or run `dos2unix` on it")
        }
        Some(libc::ENOENT) if folder.join(program).exists() => {
            Some("the file is there, but the interpreter or the loader that it names is not")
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
        under_test: command.under_test && error.raw_os_error().is_some_and(|number| !NOT_THE_FILES.contains(&number)),
    }
}
