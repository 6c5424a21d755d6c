//! What the coordinator and a worker say to each other, a JSON line at a time.

use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

use crate::model::{Layers, Report};
use crate::process::activity::Footprint;

/// Jobs to run in turn. A batch without jobs asks what the machine can enforce.
#[derive(Serialize, Deserialize)]
pub struct Batch<J> {
    pub jobs: Vec<J>,
    /// No job but the first starts after this.
    pub last_start: Deadline,
}

/// Unlike an `Instant`, this can go to another process.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Deadline(Duration);

fn now() -> Duration {
    clock_gettime(ClockId::Monotonic).try_into().unwrap_or_default()
}

impl Deadline {
    pub fn after(wait: Duration) -> Self {
        Self(now() + wait)
    }

    /// None once it has passed.
    pub fn left(self) -> Option<Duration> {
        self.0.checked_sub(now())
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Message {
    Ready {
        pid: i32,
    },
    Report(Report),
    /// The running step is blocked, or with None, is at work.
    Blocked(Option<Footprint>),
    /// The jobs before it in its batch took too long.
    Unstarted,
    /// What this machine can enforce, and why it has no namespaces.
    Layers(Layers, Option<String>),
}

pub fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    socket.write_all(&line)
}
