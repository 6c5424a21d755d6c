//! The init process: a fork of the worker that starts the steps which are confined or have their memory measured.
//!
//! It is the parent of each step, adopts its orphans, and replies once nothing of the step is left. With namespaces it
//! is PID 1. Set-up that is too slow to repeat is done to it once, and each step inherits that. This file is the
//! worker's side.

#[cfg(target_os = "linux")]
mod monitor;
#[cfg(target_os = "linux")]
mod serve;

use std::io::{self, BufRead, BufReader, IoSlice, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::sandbox::supervision::Supervision;
use super::trail::Trail;
use crate::model::{Breach, Env, Limits};

/// A step to start. It is sent after its length, which has the three streams attached. A length of 0 stops the step.
#[derive(Serialize, Deserialize)]
pub struct Request {
    pub words: Vec<String>,
    /// Added to our own, unless the step is sandboxed.
    pub env: Env,
    pub cwd: PathBuf,
    pub measures_memory: bool,
    /// The worker's folder, if the step is to be traced.
    pub traces: Option<PathBuf>,
    /// Set for a sandboxed step, and then always has a `file_size`.
    pub limits: Option<Limits>,
}

/// What is known of a step once all of its processes are gone.
#[derive(Default, Serialize, Deserialize)]
pub struct Exit {
    /// As wait(2) gives it.
    pub status: i32,
    /// Why the program could not start: an error number if it may be at fault, and otherwise a message.
    pub start_error: Option<Result<i32, String>>,
    pub duration: Duration,
    pub cpu: Duration,
    pub peak_memory: Option<u64>,
    pub breach: Option<Breach>,
    pub ran_java: bool,
    pub trail: Option<Trail>,
    pub supervision: Supervision,
}

/// The parts of the sandbox that a step does not simply inherit.
#[cfg(target_os = "linux")]
#[derive(Default)]
pub struct Guards {
    pub ruleset: Option<OwnedFd>,
    pub supervisor: Option<super::sandbox::supervisor::Supervisor>,
}

pub struct Init {
    pub pid: i32,
    socket: UnixStream,
    /// The supervisor's report on the last step.
    pub supervision: std::cell::Cell<Supervision>,
}

impl Init {
    pub fn start_step(&self, request: &Request, streams: &[OwnedFd; 3]) -> io::Result<()> {
        let body = serde_json::to_vec(request)?;
        let message = [&(body.len() as u32).to_ne_bytes()[..], &body].concat();
        let streams = streams.each_ref().map(AsFd::as_fd);
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
        let mut attached = SendAncillaryBuffer::new(&mut space);
        attached.push(SendAncillaryMessage::ScmRights(&streams));
        let sent = sendmsg(&self.socket, &[IoSlice::new(&message)], &mut attached, SendFlags::empty())?;
        (&self.socket).write_all(&message[sent..])
    }

    /// Becomes readable when the step has ended.
    pub fn exit_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }

    pub fn stop_step(&self) -> io::Result<()> {
        (&self.socket).write_all(&0u32.to_ne_bytes())
    }

    /// Makes it exit, and returns once it has ended its descendants.
    pub fn hang_up(&self) {
        let _ = self.socket.shutdown(std::net::Shutdown::Write);
        let _ = io::copy(&mut &self.socket, &mut io::sink());
    }

    pub fn wait(&self) -> io::Result<Exit> {
        let mut exit: Exit = self.receive()?;
        self.supervision.set(std::mem::take(&mut exit.supervision));
        Ok(exit)
    }

    /// Between steps it sends nothing, so anything to read means that it has failed or died.
    pub fn check_alive(&self) -> io::Result<()> {
        let mut socket = [PollFd::new(&self.socket, PollFlags::IN)];
        if poll(&mut socket, Some(&Timespec::default()))? == 0 { Ok(()) } else { self.receive() }
    }

    fn receive<T: DeserializeOwned>(&self) -> io::Result<T> {
        let mut line = String::new();
        if BufReader::new(&self.socket).read_line(&mut line)? == 0 {
            return Err(io::Error::other("the process that starts its steps has died"));
        }
        serde_json::from_str::<Result<T, String>>(&line)?.map_err(io::Error::other)
    }
}
