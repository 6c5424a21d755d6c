//! A worker is a small process that takes jobs and answers with JSON lines.
//!
//! Steps start from here rather than from the host, which may be large, have threads or own SIGCHLD.

mod advice;
mod checker;
mod java;
mod job;
mod interactor;
mod judging;
mod output;
mod linking;
pub mod protocol;
mod recording;
mod script;
mod replay;
mod steps;
mod units;
mod valgrind;
mod vectors;
mod written;

use std::io::{BufRead, BufReader};
use std::path::Path;

use crate::model::Job;
use crate::process::{keeper, sandbox};
use job::Workspace;
use protocol::{Batch, Message, send};

/// The whole life of a worker process, whose files go under `home`.
pub fn serve(home: &Path) -> ! {
    keeper::run_kept(home, |lifeline, scratch| {
        send(&lifeline.socket, &Message::Ready { pid: std::process::id() as i32 })?;
        let (mut requests, mut line) = (BufReader::new(&lifeline.socket), String::new());
        let mut workspace = Workspace { scratch, lifeline, sandbox: None };
        while lifeline.await_message()? && requests.read_line(&mut line)? > 0 {
            let batch: Batch<Job> = serde_json::from_str(&std::mem::take(&mut line))?;
            if batch.jobs.is_empty() {
                let (layers, trouble) = sandbox::probe(scratch);
                send(&lifeline.socket, &Message::Layers(layers, trouble))?;
            }
            for (place, job) in batch.jobs.iter().enumerate() {
                if place > 0 && batch.last_start.left().is_none() {
                    send(&lifeline.socket, &Message::Unstarted)?;
                    continue;
                }
                let Some(report) = workspace.run(job, 0) else { return Ok(()) };
                // Clear up before answering, so that a folder which cannot be emptied fails this job and not the next.
                workspace.clear()?;
                send(&lifeline.socket, &Message::Report(report))?;
            }
        }
        Ok(())
    })
}
