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

use super::child::Child;
use super::clock::{self, Ruling, Stalls};
use super::lifeline::Lifeline;
use super::sandbox::Sandbox;
use super::sandbox::gauge::Gauge;
use super::scratch::{self, Scratch};
use super::streams::{self, Capture, Output};
use super::trail::Trail;
use super::warden::Order;
use super::{disk, keeper, memory};
use crate::model::{Breach, Ending, Limits, OWN_FOLDERS, Seconds, Size};
use crate::util::blob::{Blob, CHUNK};

/// How often a running step's stdout is measured. A program can write some 10 MiB in this time.
const GLANCE: Duration = Duration::from_millis(5);
/// How often its other files are.
const TICK: Duration = Duration::from_millis(50);
/// What a scratch folder may hold beyond the output limit.
const SCRATCH_ALLOWANCE: u64 = 1 << 30;

pub struct Launch<'a> {
    pub words: &'a [String],
    pub env: &'a [(String, String)],
    pub cwd: Option<&'a Path>,
    pub stdin: &'a Blob,
    pub output_file: Option<&'a Path>,
    pub timeout: Seconds,
    pub output_limit: Size,
    pub alone: bool,
    pub measures_memory: bool,
    pub traces: bool,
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
    /// The machine stood still for a time, which may have changed how it ended.
    Paused(Ending),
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
    /// Known only of a sandboxed step.
    pub ran_java: bool,
    pub trail: Trail,
}

struct Running<'a> {
    launch: &'a Launch<'a>,
    child: Child<'a>,
    gauge: Option<Gauge<'a>>,
    stalls: Stalls,
    stdout: Output,
    stderr: Capture,
    started: Instant,
}

/// Why we stopped watching.
enum Stop {
    Exited { in_overtime: bool },
    OutOfTime(Ruling),
    Cut(End),
}

/// An error is the machine's fault, never the program's.
pub fn run(launch: &Launch) -> io::Result<Finished> {
    let is_confined = launch.sandbox.is_some_and(|sandbox| sandbox.profile.is_some());
    let their_stdin = streams::input(launch.stdin, is_confined)?;
    let (stdout, their_stdout) = Output::new(launch.output_limit, is_confined)?;
    let (stderr, their_stderr) = Capture::new()?;
    let gauge =
        launch.sandbox.map(|sandbox| sandbox.gauge(launch.scratch.path(), launch.output_limit)).transpose()?.flatten();
    let (order, warden) = (launch.order(gauge.as_ref()), launch.sandbox.and_then(|sandbox| sandbox.warden.as_ref()));
    let started = Instant::now();
    match Child::start(&order, [their_stdin, their_stdout, their_stderr], warden) {
        Ok(child) => Running { launch, child, gauge, stalls: Stalls::since(started), stdout, stderr, started }.finish(),
        Err(error) if warden.is_some() => Err(error),
        Err(error) => Ok(Finished::not_started(error, started)),
    }
}

impl Launch<'_> {
    fn order(&self, gauge: Option<&Gauge>) -> Order {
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
        let file_size = gauge.map(|gauge| Size(gauge.file_size.0.max(self.output_limit.0)));
        Order {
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
        let (stdout, stderr, cpu, peak_memory, ran_java, trail) = Default::default();
        Self {
            end: End::NotStarted(error),
            stdout,
            stderr,
            duration: started.elapsed(),
            cpu,
            peak_memory,
            ran_java,
            trail,
        }
    }
}

impl Running<'_> {
    fn finish(&mut self) -> io::Result<Finished> {
        let stop = self.watch();
        let remains = self.child.end(matches!(stop, Ok(Stop::Exited { .. })))?;
        if let Some(refusal) = remains.refusal {
            let error = refusal.map_or_else(io::Error::other, io::Error::from_raw_os_error);
            return Ok(Finished::not_started(error, self.started));
        }
        while self.stderr.bytes.size() <= self.launch.output_limit.0 && self.stderr.advance()? {}

        let Launch { alone, timeout, .. } = *self.launch;
        let status = ExitStatus::from_raw(remains.status);
        let was_busy = remains.cpu.as_secs_f64() >= 0.95 * timeout.get();
        if self.gauge.is_some() {
            scratch::restore(self.launch.scratch.path())?;
        }
        let end = match stop? {
            Stop::Cut(end) => end,
            Stop::Exited { in_overtime } => match self.ending(status, remains.breach)? {
                End::Exited(ending) if self.stalls.matter(in_overtime) => End::Paused(ending),
                _ if in_overtime && !alone => End::Starved,
                end => end,
            },
            Stop::OutOfTime(ruling)
                if alone || ruling == Ruling::TimedOut || (ruling == Ruling::Unknown && was_busy) =>
            {
                End::TimedOut { overloaded: ruling == Ruling::Starved }
            }
            Stop::OutOfTime(_) => End::Starved,
        };
        let mut trail = remains.trail.unwrap_or_else(Trail::untold);
        // Each call that we hear of takes some microseconds, and some programs make millions. A program may also have a
        // time limit of its own, which is hardly under a second.
        let negligible = if matches!(end, End::TimedOut { .. }) { timeout.get() / 20.0 } else { 1.0 };
        trail.is_disturbed |= clock::delay_of(trail.calls).as_secs_f64() > negligible.min(1.0);
        if matches!(end, End::Exited(_) | End::Paused(_) | End::TimedOut { .. }) {
            self.check_disks()?;
        }
        Ok(Finished {
            end,
            stdout: self.stdout.content(self.launch.output_limit)?,
            stderr: std::mem::take(&mut self.stderr.bytes),
            duration: remains.duration,
            cpu: Some(remains.cpu),
            peak_memory: remains.peak_memory,
            ran_java: remains.ran_java,
            trail,
        })
    }

    /// What a step did on a full disk says nothing of its program.
    fn check_disks(&self) -> io::Result<()> {
        let Launch { scratch, sandbox, cwd, output_limit, .. } = *self.launch;
        let is_blamed = |folder: &Path| disk::is_blamed(folder, &self.stderr.bytes, output_limit.0 + SCRATCH_ALLOWANCE);
        if !sandbox.is_some_and(Sandbox::has_room) && (disk::is_used_up(scratch.home()) || is_blamed(scratch.home())) {
            return Err(disk::full_scratch(scratch.home()));
        }
        let elsewhere = cwd.filter(|folder| !folder.starts_with(scratch.home()) && is_blamed(folder));
        elsewhere.map_or(Ok(()), |folder| Err(disk::full(folder, "free some")))
    }

    /// For a step that we did not end.
    fn ending(&self, status: ExitStatus, breach: Option<Breach>) -> io::Result<End> {
        let flood = self.flooded_stream()?.or_else(|| self.flooded_output_file());
        if let Some(end) = flood.or(breach.map(End::OverLimit)) {
            return Ok(end);
        }
        if let Some(breach) = self.gauge.as_ref().map(Gauge::breach).transpose()?.flatten() {
            return Ok(End::OverLimit(breach));
        }
        let ending = status.code().map_or(Ending::Signal(status.signal().unwrap_or(0)), Ending::Status);
        // A shell passes on the signal that ended its command in this way.
        let signal = status.signal().or(status.code().map(|code| code - 128));
        match (signal, &self.gauge) {
            (Some(libc::SIGXFSZ), Some(gauge)) if status.signal().is_some() => {
                Ok(End::OverLimit(Breach::FileSize(gauge.file_size)))
            }
            // It may be the one that the kernel chose when the jobs together ran the machine out of memory.
            (Some(libc::SIGKILL), _) if !self.launch.alone => Ok(End::Starved),
            (Some(libc::SIGKILL), Some(_)) if memory::has_run_out() => Err(io::Error::other(
                "the machine ran out of memory while the step was within its limit; free some, or lower `sandbox.memory`",
            )),
            _ => signal.and_then(keeper::shortfall).map_or(Ok(End::Exited(ending)), |why| Err(io::Error::other(why))),
        }
    }

    fn watch(&mut self) -> io::Result<Stop> {
        let limit = Duration::from_secs_f64(self.launch.timeout.get());
        let (mut deadline, mut next_tick, mut relied_since) = (limit, TICK, None);
        loop {
            let wait = deadline.saturating_sub(self.started.elapsed()).min(GLANCE);
            let (exited, abandoned) = self.wait(wait)?;
            let elapsed = self.stalls.mark() - self.started;
            if exited {
                return Ok(Stop::Exited { in_overtime: elapsed > limit });
            }
            if abandoned {
                return Ok(Stop::Cut(End::Abandoned));
            }
            self.stderr.advance()?;
            relied_since = relied_since.or_else(|| (self.stderr.bytes.size() >= CHUNK as u64).then(clock::own_wait));
            let mut flood = self.flooded_stream()?;
            if elapsed >= next_tick {
                flood = flood.or_else(|| self.flooded_output_file()).or(self.flooded_scratch()?);
                // A build's checkout takes long to measure.
                next_tick = self.started.elapsed() + (5 * self.stalls.after_work()).max(TICK);
            }
            if let Some(flood) = flood {
                return Ok(Stop::Cut(flood));
            }
            if elapsed >= deadline {
                let (alone, ancestor) = (self.launch.alone, self.child.ancestor());
                let had = elapsed.saturating_sub(self.stalls.settle());
                match clock::rule(had.as_secs_f64(), limit.as_secs_f64(), alone, ancestor, relied_since) {
                    Ruling::Overtime(owed) => deadline = elapsed + owed,
                    ruling => return Ok(Stop::OutOfTime(ruling)),
                }
            }
        }
    }

    /// Waits for anything to do. Says whether the process has exited, and whether the coordinator has gone.
    fn wait(&mut self, longest: Duration) -> io::Result<(bool, bool)> {
        let mut watched: Vec<PollFd> = self.launch.lifeline.watched().collect();
        let lifelines = watched.len();
        watched.extend(self.child.call_notice().map(|notice| PollFd::from_borrowed_fd(notice, PollFlags::IN)));
        let calls = watched.len();
        watched.extend(self.stderr.watched());
        let has_pipe = watched.len() > calls;
        watched.extend(self.child.exit_notice().map(|notice| PollFd::from_borrowed_fd(notice, PollFlags::IN)));

        // With no descriptor for the exit, watch the pipe while it is open, and then the process.
        let (on_pipe, on_process) = match (self.child.exit_notice(), has_pipe) {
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
        let sizes = [("stdout", self.stdout.size()?), ("stderr", self.stderr.bytes.size())];
        Ok(sizes.into_iter().find(|(_, size)| *size > limit.0).map(|(place, _)| End::Flooded { place, limit }))
    }

    fn flooded_output_file(&self) -> Option<End> {
        let limit = self.launch.output_limit;
        let size = self.launch.output_file?.symlink_metadata().ok()?.len();
        (size > limit.0).then_some(End::Flooded { place: "its output file", limit })
    }

    fn flooded_scratch(&self) -> io::Result<Option<End>> {
        if let Some(gauge) = &self.gauge {
            return Ok(gauge.breach()?.map(End::OverLimit));
        }
        let limit = Size(self.launch.output_limit.0 + SCRATCH_ALLOWANCE);
        Ok(self.launch.scratch.holds_more_than(limit.0).then_some(End::Flooded { place: "its scratch folder", limit }))
    }
}
