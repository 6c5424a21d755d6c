//! One process, from its start until nothing of it is left.
//!
//! A step ends when its process exits, not when its streams close, which a grandchild can put off for ever.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;

use super::activity::{Activity, Footprint, Notice};
use super::child::Child;
use super::clock::{self, Decision, Stalls};
use super::init::Request;
use super::interactor::Interactor;
use super::lifeline::Lifeline;
use super::sandbox::Sandbox;
use super::sandbox::quota::Quota;
use super::scratch::{self, Scratch};
use super::streams::{self, Capture, Output};
use super::trail::Trail;
use super::{disk, keeper, procfs};
use crate::model::{Breach, Ending, Limits, OWN_FOLDERS, Seconds, Size};
use crate::util::blob::{Blob, CHUNK};
use crate::util::text::json;

/// How often a running step's stdout is measured. A program can write some 10 MiB in this time.
const STDOUT_INTERVAL: Duration = Duration::from_millis(5);
/// How often its other files are measured.
const FILES_INTERVAL: Duration = Duration::from_millis(50);
/// What a scratch folder may hold beyond the output limit.
const SCRATCH_ALLOWANCE: u64 = 1 << 30;

pub struct Launch<'a> {
    pub words: &'a [String],
    pub env: &'a [(String, String)],
    pub cwd: Option<&'a Path>,
    pub stdin: &'a Blob,
    pub merges_stderr: bool,
    pub output_file: Option<&'a Path>,
    pub timeout: Seconds,
    pub output_limit: Size,
    pub alone: bool,
    pub measures_memory: bool,
    pub traces: bool,
    pub starts_a_framework: bool,
    pub sandbox: Option<&'a Sandbox>,
    pub scratch: &'a Scratch,
    pub lifeline: &'a Lifeline,
}

#[derive(Debug)]
pub enum End {
    Exited(Ending),
    NotStarted(io::Error),
    TimedOut {
        overloaded: bool,
    },
    Flooded {
        place: &'static str,
        limit: Size,
    },
    OverLimit(Breach),
    /// Other jobs may have cost it the CPU or the memory that it needed, so nothing about it can be trusted.
    Starved,
    /// The machine was paused for a time, which may have changed how the step ended.
    Paused(Ending),
    /// We ended it because the other side of its conversation had settled the verdict.
    Dismissed,
    /// The coordinator has hung up.
    Abandoned,
}

pub struct Finished {
    pub end: End,
    pub stdout: Blob,
    pub stderr: Blob,
    pub duration: Duration,
    pub cpu: Option<Duration>,
    pub peak_memory: Option<u64>,
    /// Known only for a sandboxed step.
    pub ran_java: bool,
    pub trail: Trail,
}

struct Running<'a, 'i> {
    launch: &'a Launch<'a>,
    child: Child<'a>,
    quota: Option<Quota<'a>>,
    stalls: Stalls,
    activity: Activity,
    stdout: Output,
    stderr: Capture,
    /// It has the step's stdin and stdout.
    interactor: Option<&'a mut Interactor<'i>>,
    started: Instant,
}

/// Why we stopped watching.
enum Stop {
    Exited { in_overtime: bool },
    OutOfTime(Decision),
    Cut(End),
}

/// An error is the machine's fault, never the program's.
pub fn run(launch: &Launch, mut interactor: Option<&mut Interactor>) -> io::Result<Finished> {
    let is_confined = launch.sandbox.is_some_and(|sandbox| sandbox.profile.is_some());
    let their_stdin = streams::input(launch.stdin, is_confined)?;
    let (stdout, their_stdout) = Output::new(launch.output_limit, is_confined)?;
    let (stderr, their_stderr) = Capture::new()?;
    let their_stdout = if launch.merges_stderr { their_stderr.try_clone()? } else { their_stdout };
    let joined = interactor.as_mut().map(|it| it.take_streams()).transpose()?;
    let [their_stdin, their_stdout] = joined.unwrap_or([their_stdin, their_stdout]);
    let start_quota = |sandbox| Quota::start(sandbox, launch.scratch.path(), launch.output_limit);
    let quota = launch.sandbox.map_or(Ok(None), start_quota)?;
    let (request, init) = (launch.request(quota.as_ref()), launch.sandbox.and_then(|sandbox| sandbox.init.as_ref()));
    let started = Instant::now();
    match Child::start(&request, [their_stdin, their_stdout, their_stderr], init) {
        Ok(child) => Running {
            launch,
            activity: Activity::default(),
            child,
            quota,
            stalls: Stalls::since(started),
            stdout,
            stderr,
            interactor,
            started,
        }
        .finish(),
        Err(error) if init.is_some() => Err(error),
        Err(error) => Ok(Finished::not_started(error, started)),
    }
}

impl Launch<'_> {
    /// Whether more jobs may start while this one is blocked. They must share nothing with it that they could fight over.
    fn may_lend(&self) -> bool {
        let profile = self.sandbox.and_then(|sandbox| sandbox.profile.as_deref());
        !self.alone && !self.measures_memory && profile.is_some_and(|profile| profile.write.is_empty())
    }

    fn tell(&self, blocked: Option<Footprint>) {
        // If the coordinator has gone, the next wait shows it.
        let _ = io::Write::write_all(&mut &self.lifeline.socket, (json(&Notice::Blocked(blocked)) + "\n").as_bytes());
    }

    pub(super) fn request(&self, quota: Option<&Quota>) -> Request {
        let variable = |name: &str, folder: &Path| (name.to_owned(), folder.to_string_lossy().into_owned());
        let profile = self.sandbox.and_then(|sandbox| sandbox.profile.as_deref());
        let mut env = Vec::new();
        if let Some(profile) = profile {
            env.extend(OWN_FOLDERS.map(|name| variable(name, self.scratch.path())));
            env.extend(profile.variables.iter().cloned());
            let passed =
                std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(|name| profile.passes_on(name)));
            env.extend(passed.filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok())));
        }
        env.extend(self.env.iter().cloned().chain(self.cwd.map(|folder| variable("PWD", folder))));
        // The kernel holds stdout to the same limit as any other file.
        let file_size = quota.map(|quota| Size(quota.file_size.0.max(self.output_limit.0)));
        Request {
            words: self.words.into(),
            env,
            cwd: self.cwd.unwrap_or(self.scratch.path()).into(),
            measures_memory: self.measures_memory,
            traces: self.traces.then(|| self.scratch.home().into()),
            limits: profile.map(|profile| Limits { file_size, ..profile.limits }),
        }
    }
}

impl Finished {
    fn not_started(error: io::Error, started: Instant) -> Self {
        let (end, duration) = (End::NotStarted(error), started.elapsed());
        let (stdout, stderr, trail) = Default::default();
        Self { end, stdout, stderr, duration, cpu: None, peak_memory: None, ran_java: false, trail }
    }
}

impl Running<'_, '_> {
    fn finish(&mut self) -> io::Result<Finished> {
        let stop = self.watch();
        let exit = self.child.end(matches!(stop, Ok(Stop::Exited { .. })))?;
        if let Some(error) = exit.start_error {
            let error = error.map_or_else(io::Error::other, io::Error::from_raw_os_error);
            return Ok(Finished::not_started(error, self.started));
        }
        while self.stderr.bytes.size() <= self.launch.output_limit.0 && self.stderr.read_some()? {}
        self.interactor.iter_mut().try_for_each(|it| it.hear_out(self.launch.output_limit.0))?;

        let Launch { alone, timeout, .. } = *self.launch;
        let status = ExitStatus::from_raw(exit.status);
        let was_busy = exit.cpu.as_secs_f64() >= 0.95 * timeout.get();
        if self.quota.is_some() {
            scratch::restore(self.launch.scratch.path())?;
        }
        let end = match stop? {
            Stop::Cut(end) => end,
            Stop::Exited { in_overtime } => match self.ending(status, exit.breach)? {
                End::Exited(ending) if self.stalls.matter(in_overtime) => End::Paused(ending),
                _ if in_overtime && !alone => End::Starved,
                end => end,
            },
            Stop::OutOfTime(decision)
                if alone || decision == Decision::TimedOut || (decision == Decision::Unknown && was_busy) =>
            {
                End::TimedOut { overloaded: decision == Decision::Starved }
            }
            Stop::OutOfTime(_) => End::Starved,
        };
        let mut trail = exit.trail.unwrap_or_else(Trail::untraced);
        // Each traced call takes some microseconds, and some programs make millions. The delay could cause a timeout,
        // or upset a program's own time limit, which is rarely under a second.
        let negligible = match end {
            End::TimedOut { .. } => (timeout.get() / 20.0).min(1.0),
            // pytest makes over 10,000 as it starts, before any test could be timing itself.
            _ if self.launch.starts_a_framework => 5.0,
            _ => 1.0,
        };
        trail.is_disturbed |= clock::delay_of(trail.calls).as_secs_f64() > negligible;
        if matches!(end, End::Exited(_) | End::Paused(_) | End::TimedOut { .. }) {
            self.check_disks()?;
        }
        let (mut stdout, mut stderr) =
            (self.stdout.content(self.launch.output_limit)?, std::mem::take(&mut self.stderr.bytes));
        if let Some(interactor) = &self.interactor {
            stdout = match interactor.heard() {
                Blob::Held(bytes) => Blob::Held(bytes.clone()),
                Blob::Stored { file, size } => Blob::written(file, *size)?,
            };
        } else if self.launch.merges_stderr {
            std::mem::swap(&mut stdout, &mut stderr);
        }
        Ok(Finished {
            end,
            stdout,
            stderr,
            duration: exit.duration.saturating_sub(self.excused()).max(exit.cpu.min(exit.duration)),
            cpu: Some(exit.cpu),
            peak_memory: exit.peak_memory,
            ran_java: exit.ran_java,
            trail,
        })
    }

    /// The time that the step has had to wait for its interactor.
    fn excused(&self) -> Duration {
        self.interactor.as_ref().map_or(Duration::ZERO, |it| it.time_taken() + it.time_relaying())
    }

    /// Fails if the step met a full disk, since its result then says nothing about the program.
    fn check_disks(&self) -> io::Result<()> {
        let Launch { scratch, sandbox, cwd, output_limit, .. } = *self.launch;
        let was_full =
            |folder: &Path| disk::was_reported_full(folder, &self.stderr.bytes, output_limit.0 + SCRATCH_ALLOWANCE);
        let is_on_disk = sandbox.is_none_or(|sandbox| sandbox.tmpfs.is_none());
        if is_on_disk && (disk::is_nearly_full(scratch.home()) || was_full(scratch.home())) {
            return Err(disk::full_scratch(scratch.home()));
        }
        let elsewhere = cwd.filter(|folder| !folder.starts_with(scratch.home()) && was_full(folder));
        elsewhere.map_or(Ok(()), |folder| Err(disk::full(folder, "free some")))
    }

    /// How a step ended, if it exited by itself.
    fn ending(&self, status: ExitStatus, breach: Option<Breach>) -> io::Result<End> {
        let flood = self.flooded_stream()?.or_else(|| self.flooded_output_file());
        if let Some(end) = flood.or(breach.map(End::OverLimit)) {
            return Ok(end);
        }
        if let Some(breach) = self.quota.as_ref().map(Quota::breach).transpose()?.flatten() {
            return Ok(End::OverLimit(breach));
        }
        let ending = Ending::of(status);
        // A shell exits with 128 plus the number of the signal that ended its command.
        let signal = status.signal().or(status.code().map(|code| code - 128));
        match (signal, &self.quota) {
            (Some(libc::SIGXFSZ), Some(quota)) if status.signal().is_some() => {
                Ok(End::OverLimit(Breach::FileSize(quota.file_size)))
            }
            // The kernel may have killed it because all the jobs together ran the machine out of memory.
            (Some(libc::SIGKILL), _) if !self.launch.alone => Ok(End::Starved),
            (Some(libc::SIGKILL), Some(_)) if procfs::ran_out_of_memory() => Err(io::Error::other(
                "the machine ran out of memory while the step was within its limit; free some, or lower `sandbox.memory`",
            )),
            _ => signal
                .and_then(keeper::inherited_limit)
                .map_or(Ok(End::Exited(ending)), |why| Err(io::Error::other(why))),
        }
    }

    fn watch(&mut self) -> io::Result<Stop> {
        let limit = Duration::from_secs_f64(self.launch.timeout.get());
        let (mut deadline, mut next_files_check, mut wait_before) = (limit, FILES_INTERVAL, None);
        loop {
            let wait = deadline.saturating_sub(self.started.elapsed()).min(STDOUT_INTERVAL);
            let (exited, abandoned) = self.wait(wait)?;
            let elapsed = self.stalls.mark() - self.started;
            if exited {
                return Ok(Stop::Exited { in_overtime: elapsed > limit + self.excused() });
            }
            if abandoned {
                return Ok(Stop::Cut(End::Abandoned));
            }
            self.stderr.read_some()?;
            if let Some(interactor) = &mut self.interactor {
                interactor.pump()?;
                if interactor.has_dismissed() {
                    return Ok(Stop::Cut(End::Dismissed));
                }
                if interactor.is_endless(limit) {
                    return Ok(Stop::OutOfTime(Decision::Unknown));
                }
            }
            // A step that writes this much may block on the pipe whenever the worker is waiting for a CPU.
            let needs_us =
                self.stderr.bytes.size() >= CHUNK as u64 || self.interactor.iter().any(|it| it.is_talkative());
            wait_before = wait_before.or_else(|| needs_us.then(clock::own_wait));
            if self.launch.may_lend() && self.interactor.is_none() {
                self.activity.change(elapsed, self.child.ancestor()).into_iter().for_each(|now| self.launch.tell(now));
            }
            let mut flood = self.flooded_stream()?;
            if elapsed >= next_files_check {
                flood = flood.or_else(|| self.flooded_output_file()).or(self.flooded_scratch()?);
                // A build's checkout is slow to measure, so wait five times as long as measuring took.
                next_files_check = self.started.elapsed() + (5 * self.stalls.after_work()).max(FILES_INTERVAL);
            }
            if let Some(flood) = flood {
                return Ok(Stop::Cut(flood));
            }
            if elapsed >= deadline {
                let (alone, ancestor) = (self.launch.alone, self.child.ancestor());
                let had = elapsed.saturating_sub(self.stalls.total() + self.excused());
                match clock::decide(had.as_secs_f64(), limit.as_secs_f64(), alone, ancestor, wait_before) {
                    Decision::Overtime(owed) => deadline = elapsed + owed,
                    decision => return Ok(Stop::OutOfTime(decision)),
                }
            }
        }
    }

    /// Waits for anything to do. Says whether the process has exited, and whether the coordinator has gone.
    fn wait(&mut self, longest: Duration) -> io::Result<(bool, bool)> {
        let mut watched: Vec<PollFd> = self.launch.lifeline.watched().collect();
        let lifelines = watched.len();
        watched.extend(self.child.listener_fd().map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)));
        let calls = watched.len();
        watched.extend(self.stderr.watched());
        watched.extend(self.interactor.iter().flat_map(|it| it.watched()));
        let has_pipe = watched.len() > calls;
        watched.extend(self.child.exit_fd().map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)));

        // With no descriptor for the exit, watch the pipe while it is open, and then the process.
        let (on_pipe, on_process) = match (self.child.exit_fd(), has_pipe) {
            (Some(_), _) => (longest, None),
            (None, true) => (longest, Some(Duration::ZERO)),
            (None, false) => (Duration::ZERO, Some(longest)),
        };
        let on_pipe = Timespec::try_from(on_pipe).map_err(io::Error::other)?;
        retry_on_intr(|| poll(&mut watched, Some(&on_pipe)))?;
        let is_ready = |fd: &PollFd| !fd.revents().is_empty();
        let abandoned = watched[..lifelines].iter().any(is_ready);
        let has_call = watched[lifelines..calls].iter().any(|fd| fd.revents().contains(PollFlags::IN));
        let exited = match on_process {
            None => watched.last().is_some_and(is_ready),
            Some(longest) => self.child.exits_within(longest)?,
        };
        if has_call {
            self.child.answer()?;
        }
        Ok((exited, abandoned))
    }

    fn flooded_stream(&self) -> io::Result<Option<End>> {
        let limit = self.launch.output_limit;
        let piped = if self.launch.merges_stderr { "stdout and stderr" } else { "stderr" };
        let printed = self.interactor.as_ref().map_or_else(|| self.stdout.size(), |it| Ok(it.heard().size()))?;
        let sizes = [("stdout", printed), (piped, self.stderr.bytes.size())];
        Ok(sizes.into_iter().find(|(_, size)| *size > limit.0).map(|(place, _)| End::Flooded { place, limit }))
    }

    fn flooded_output_file(&self) -> Option<End> {
        let limit = self.launch.output_limit;
        let size = self.launch.output_file?.symlink_metadata().ok()?.len();
        (size > limit.0).then_some(End::Flooded { place: "its output file", limit })
    }

    fn flooded_scratch(&self) -> io::Result<Option<End>> {
        if let Some(quota) = &self.quota {
            return Ok(quota.breach()?.map(End::OverLimit));
        }
        let limit = Size(self.launch.output_limit.0 + SCRATCH_ALLOWANCE);
        Ok(self.launch.scratch.holds_more_than(limit.0).then_some(End::Flooded { place: "its scratch folder", limit }))
    }
}
