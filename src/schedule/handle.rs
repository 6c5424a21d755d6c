//! The coordinator's end of one worker.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, WaitOptions, waitpid};

use super::pace::LONGEST_WAIT;
use crate::model::{Job, Layers, Reason};
use crate::process::{clock, descendants, fork, scratch};
use crate::util::blob::CHUNK;
use crate::worker::protocol::{Batch, Deadline, Message, send};

/// How long a worker may take beyond its steps' limits, to start, or to clean up.
const PATIENCE: Duration = Duration::from_secs(60);

static LIVING: AtomicUsize = AtomicUsize::new(0);

/// Whether this process holds any worker. If it exits so, that worker and its files outlive it for a moment.
pub fn has_workers() -> bool {
    LIVING.load(Ordering::SeqCst) > 0
}

/// How to start a worker. The environment is read once, so that the host may change its own meanwhile.
#[derive(Debug)]
pub struct Launcher {
    pub command: Vec<OsString>,
    pub env: Vec<(OsString, OsString)>,
    pub scratch_base: PathBuf,
}

/// Tells a worker, from any thread, to end its job and exit.
#[derive(Clone)]
pub struct Hangup(Arc<UnixStream>);

impl Hangup {
    pub fn hang_up(&self) {
        // Unlike closing, this works while a fork of the host holds the descriptor too.
        let _ = self.0.shutdown(Shutdown::Write);
    }
}

pub struct Worker {
    keeper: Pid,
    socket: Hangup,
    replies: BufReader<UnixStream>,
    pub home: PathBuf,
    /// The worker leads a session of its own, which every step starts in.
    session: Option<i32>,
    is_lost: bool,
    owner: u32,
}

impl Worker {
    /// Returns at once; the first job waits for the process to be ready.
    pub fn start(launcher: &Launcher) -> io::Result<Self> {
        Self::connect(launcher, |socket, home| {
            let mut command = Command::new(&launcher.command[0]);
            command.args(&launcher.command[1..]).arg(home);
            command.env_clear().envs(launcher.env.iter().map(|(name, value)| (name, value)));
            command.stdin(socket.try_clone()?).stdout(socket.try_clone()?).stderr(socket);
            // Signals meant for the host's group must not reach what cleans up after it.
            Ok(Pid::from_child(&command.process_group(0).spawn()?))
        })
    }

    /// As `start`, but by a copy of this process, which spares the start of an interpreter.
    pub fn fork(launcher: &Launcher) -> io::Result<Self> {
        Self::connect(launcher, |socket, home| {
            fork::fork_as(&launcher.command, &launcher.env, socket, || crate::worker::serve(home))
        })
    }

    /// `launch` starts the keeper, given its end of the socket and its folder.
    fn connect(launcher: &Launcher, launch: impl FnOnce(OwnedFd, &Path) -> io::Result<Pid>) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let home = scratch::fresh_name(&launcher.scratch_base, "gantlet");
        let replies = BufReader::with_capacity(CHUNK, ours.try_clone()?);
        ours.set_write_timeout(Some(PATIENCE))?;
        let keeper = launch(theirs.into(), &home)?;
        let (socket, owner) = (Hangup(Arc::new(ours)), std::process::id());
        LIVING.fetch_add(1, Ordering::SeqCst);
        Ok(Self { keeper, socket, replies, home, session: None, is_lost: false, owner })
    }

    /// Waits until the worker has made its folder.
    pub fn await_ready(&mut self) -> io::Result<()> {
        // macOS refuses this once the worker has ended, and its last words are still worth reading.
        let _ = self.socket.0.set_read_timeout(Some(PATIENCE));
        let mut line = String::new();
        self.replies.read_line(&mut line)?;
        match serde_json::from_str(&line) {
            Ok(Message::Ready { .. }) => Ok(()),
            _ => Err(io::Error::other(line.trim().to_owned())),
        }
    }

    /// What this machine can enforce, and why it has no namespaces.
    pub fn probe(&mut self) -> Result<(Layers, Option<String>), Reason> {
        self.begin(Vec::new());
        match self.message(PATIENCE)? {
            Message::Layers(layers, trouble) => Ok((layers, trouble)),
            _ => Err(Reason::Harness("a worker did not answer a probe".into())),
        }
    }

    pub fn hangup(&self) -> Hangup {
        self.socket.clone()
    }

    /// Sends a batch. The worker will answer once for each job.
    pub fn begin(&mut self, jobs: Vec<&Job>) -> Deadline {
        let batch = Batch { jobs, last_start: Deadline::after(LONGEST_WAIT) };
        // If this fails the worker is gone, and what it last wrote says why.
        if send(&self.socket.0, &batch).is_err() {
            self.socket.hang_up();
        }
        batch.last_start
    }

    /// False only if there was nothing to read at some moment after the deadline.
    pub fn answers_by(&self, deadline: Deadline) -> bool {
        while self.replies.buffer().is_empty() {
            let left = deadline.left();
            let wait = Timespec::try_from(left.unwrap_or_default()).unwrap_or_default();
            match poll(&mut [PollFd::new(&self.socket.0, PollFlags::IN)], Some(&wait)) {
                Ok(0) if left.is_none() => return false,
                Ok(0) | Err(rustix::io::Errno::INTR) => {}
                _ => break,
            }
        }
        true
    }

    /// The next that it says of the job. After an error this worker is of no more use.
    pub fn answer(&mut self, job: &Job) -> Result<Message, Reason> {
        let timeout =
            job.commands.iter().map(|step| job.timeout_of(step).get()).fold(job.limits.timeout.get(), f64::max);
        let longest = timeout * clock::LONGEST_STRETCH * (job.commands.len() + 1) as f64;
        self.message(PATIENCE + Duration::from_secs_f64(longest))
    }

    /// Reads the answers for jobs that were taken back. Says whether the worker is still of use.
    pub fn declines(&mut self, jobs: usize) -> bool {
        (0..jobs).all(|_| matches!(self.message(PATIENCE), Ok(Message::Unstarted)))
    }

    fn message(&mut self, patience: Duration) -> Result<Message, Reason> {
        if !self.replies.buffer().contains(&b'\n') {
            let _ = self.socket.0.set_read_timeout(Some(patience));
        }
        let mut last_line = String::new();
        let (mut line, mut has_waited) = (Vec::new(), false);
        loop {
            match self.replies.read_until(b'\n', &mut line) {
                Ok(1..) => {}
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                    // The first wait may have passed while the whole machine was paused.
                    if !std::mem::replace(&mut has_waited, true) {
                        continue;
                    }
                    last_line = "it stopped answering".into();
                    break;
                }
                _ => break,
            }
            match serde_json::from_slice(&line) {
                Ok(Message::Ready { pid }) => self.session = Some(pid),
                Ok(message) => return Ok(message),
                Err(_) => last_line = String::from_utf8_lossy(line.trim_ascii()).into_owned(),
            }
            line.clear();
        }
        self.is_lost = true;
        Err(match (self.session, last_line.is_empty()) {
            (None, false) => Reason::Harness(format!("a worker could not start: {last_line}")),
            (_, false) => Reason::WorkerDied(format!(": {last_line}")),
            (_, true) => Reason::WorkerDied(String::new()),
        })
    }

    /// Whether an idle worker is still there.
    pub fn is_alive(&self) -> bool {
        // Linux reports a hang-up unasked, but macOS does not.
        let mut socket = [PollFd::new(&self.socket.0, PollFlags::HUP)];
        self.owner == std::process::id() && poll(&mut socket, Some(&Timespec::default())) == Ok(0)
    }
}

impl Drop for Worker {
    /// Returns once the worker's processes and files are gone.
    fn drop(&mut self) {
        if self.owner != std::process::id() {
            return;
        }
        LIVING.fetch_sub(1, Ordering::SeqCst);
        self.socket.hang_up();
        let _ = self.socket.0.set_read_timeout(Some(if self.is_lost { Duration::from_secs(1) } else { PATIENCE }));
        let drained = io::copy(&mut self.replies, &mut io::sink());
        if drained.is_err_and(|error| error.kind() != ErrorKind::ConnectionReset) {
            descendants::kill(self.keeper.as_raw_pid());
        }
        if self.home.exists() {
            self.session.into_iter().for_each(descendants::kill_session);
            let _ = scratch::remove(&self.home);
        }
        // This fails, harmlessly, in a host that ignores SIGCHLD or reaps children itself.
        let _ = retry_on_intr(|| waitpid(Some(self.keeper), WaitOptions::empty()));
    }
}
