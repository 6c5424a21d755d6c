//! A warden is a fork of the worker that starts steps for it, when they are to be measured or confined.
//!
//! It is the parent of each step, and answers once nothing of the step is left. Set-up that is too slow to repeat for
//! every step is done to the warden, once, and inherited.

#[cfg(target_os = "linux")]
mod census;
#[cfg(target_os = "linux")]
mod duty;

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

use super::trail::Trail;
use crate::model::{Breach, Env, Limits};

/// A step to start. It travels after its length, which carries the three streams; a length of 0 ends the step.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub words: Vec<String>,
    /// Added to our own, unless the step is sandboxed.
    pub env: Env,
    pub cwd: PathBuf,
    pub measures_memory: bool,
    /// Set if the files that it uses are to be noted: the worker's folder, where they are not.
    pub traces: Option<PathBuf>,
    /// Set for a sandboxed step, with its `file_size` settled.
    pub limits: Option<Limits>,
}

/// What is known of a step once all of its processes are gone.
#[derive(Default, Serialize, Deserialize)]
pub struct Remains {
    /// As wait(2) gives it.
    pub status: i32,
    /// If the program could not start, the error number, or else the cause.
    pub refusal: Option<Result<i32, String>>,
    pub duration: Duration,
    pub cpu: Duration,
    pub peak_memory: Option<u64>,
    pub breach: Option<Breach>,
    pub ran_java: bool,
    pub trail: Option<Trail>,
}

/// What each sandboxed step takes on as it starts, besides what it inherits.
#[cfg(target_os = "linux")]
#[derive(Default)]
pub struct Restraints {
    pub ruleset: Option<OwnedFd>,
}

pub struct Warden {
    pub pid: i32,
    socket: UnixStream,
}

impl Warden {
    pub fn begin(&self, order: &Order, streams: &[OwnedFd; 3]) -> io::Result<()> {
        let body = serde_json::to_vec(order)?;
        let message = [&(body.len() as u32).to_ne_bytes()[..], &body].concat();
        let streams = streams.each_ref().map(AsFd::as_fd);
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
        let mut attached = SendAncillaryBuffer::new(&mut space);
        attached.push(SendAncillaryMessage::ScmRights(&streams));
        let sent = sendmsg(&self.socket, &[IoSlice::new(&message)], &mut attached, SendFlags::empty())?;
        (&self.socket).write_all(&message[sent..])
    }

    /// Becomes readable when the step has ended.
    pub fn exit_notice(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }

    pub fn stop_step(&self) -> io::Result<()> {
        (&self.socket).write_all(&0u32.to_ne_bytes())
    }

    pub fn remains(&self) -> io::Result<Remains> {
        self.answer()
    }

    /// Between steps it has nothing to say, so anything to read is its end.
    pub fn check_alive(&self) -> io::Result<()> {
        let mut socket = [PollFd::new(&self.socket, PollFlags::IN)];
        if poll(&mut socket, Some(&Timespec::default()))? == 0 { Ok(()) } else { self.answer() }
    }

    fn answer<T: DeserializeOwned>(&self) -> io::Result<T> {
        let mut line = String::new();
        if BufReader::new(&self.socket).read_line(&mut line)? == 0 {
            return Err(io::Error::other("the process that starts its steps has died"));
        }
        serde_json::from_str::<Result<T, String>>(&line)?.map_err(io::Error::other)
    }
}
