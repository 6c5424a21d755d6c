//! A worker is a small process that takes jobs and answers with JSON lines.
//!
//! Steps start from here rather than from the host, which may be large, have threads or own SIGCHLD.

mod advice;
mod batch;
mod checker;
mod dispatch;
mod errands;
mod events;
mod handle;
mod java;
mod judge;
mod linking;
mod memcheck;
mod pool;
pub mod recording;
pub mod slots;
mod status;
mod steps;
mod vectors;
mod verdict;

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;

pub use dispatch::{Dispatch, Progress, Taker, Work};
pub use errands::{Errands, Guest};
pub use handle::{Launcher, Worker};
pub use pool::Pool;

use crate::model::{Job, Message};
use crate::process::sandbox::Sandbox;
use crate::process::{keeper, sandbox};
use batch::Batch;

/// The whole life of a worker process, whose files go under `home`.
pub fn serve(home: &Path) -> ! {
    keeper::run_kept(home, |lifeline, scratch| {
        send(&lifeline.socket, &Message::Ready { pid: std::process::id() as i32 })?;
        let mut requests = BufReader::new(&lifeline.socket);
        let (mut line, mut sandbox) = (String::new(), None);
        while lifeline.await_message()? && requests.read_line(&mut line)? > 0 {
            let batch: Batch<Job> = serde_json::from_str(&std::mem::take(&mut line))?;
            if batch.jobs.is_empty() {
                let (layers, trouble) = sandbox::probe(scratch);
                send(&lifeline.socket, &Message::Layers(layers, trouble))?;
            }
            for (place, job) in batch.jobs.iter().enumerate() {
                if place > 0 && batch.deadline().left().is_none() {
                    send(&lifeline.socket, &Message::Unstarted)?;
                    continue;
                }
                let Some(message) = verdict::answer(job, scratch, &mut sandbox, lifeline) else { return Ok(()) };
                // Before the answer, so that the next job never pays for a folder that cannot be emptied.
                Sandbox::clear(&mut sandbox)?;
                scratch.reset()?;
                send(&lifeline.socket, &message)?;
            }
        }
        Ok(())
    })
}

fn send(mut socket: &UnixStream, message: &impl serde::Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    socket.write_all(&line)
}
