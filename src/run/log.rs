//! A list of events of any length in little memory: the latest are held, and the rest are lines in a file.

use std::collections::VecDeque;
use std::io;

use crate::model::Event;
use crate::util::blob::{Blob, CHUNK};
use crate::util::text::json;

/// Enough that a reporter which keeps up never reads an event back, and that most runs never write one.
const MOST_HELD: usize = 16 << 20;

#[derive(Default)]
pub struct Log {
    stored: Blob,
    /// The lines that follow those of `stored`. A write for each would take most of the time to open a run.
    unwritten: Vec<u8>,
    /// Where each stored line ends.
    ends: Vec<u64>,
    held: VecDeque<Event>,
    held_size: usize,
    is_disk_full: bool,
}

fn rough_size(event: &Event) -> usize {
    let Event::TestResult(result) = event else { return 200 };
    let steps = result.outcome.steps.iter().flat_map(|step| [&step.stdout, &step.stderr]);
    let findings = result.outcome.memcheck.as_ref().map_or(0, |memcheck| memcheck.findings.len() * 4000);
    let outputs = steps.chain([&result.outcome.expected, &result.outcome.actual]);
    findings + outputs.map(|output| output.bytes().len() + 250).sum::<usize>()
}

impl Log {
    pub fn len(&self) -> usize {
        self.ends.len() + self.held.len()
    }

    pub fn push(&mut self, event: Event) {
        self.held_size += rough_size(&event);
        self.held.push_back(event);
        while self.held_size > MOST_HELD {
            self.store_oldest();
        }
    }

    pub fn push_line(&mut self, line: &str) {
        while !self.held.is_empty() {
            self.store_oldest();
        }
        self.store(line);
    }

    fn store_oldest(&mut self) {
        self.store(&json(&self.held[0]));
        self.held_size -= self.held.pop_front().map_or(0, |event| rough_size(&event));
    }

    fn store(&mut self, line: &str) {
        // On a full disk they stay in memory, and nothing is lost.
        if self.unwritten.len() >= CHUNK && !self.is_disk_full {
            match self.stored.append(&self.unwritten) {
                Ok(()) => self.unwritten.clear(),
                Err(_) => self.is_disk_full = true,
            }
        }
        self.unwritten.extend_from_slice(line.as_bytes());
        self.ends.push(self.stored.size() + self.unwritten.len() as u64);
    }

    /// The event as its line of the run file, without the newline.
    pub fn line(&self, index: usize) -> io::Result<String> {
        let Some(end) = self.ends.get(index) else { return Ok(json(&self.held[index - self.ends.len()])) };
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        let bytes = match start.checked_sub(self.stored.size()) {
            Some(within) => self.unwritten[within as usize..][..(end - start) as usize].to_vec(),
            None => self.stored.read(start, (end - start) as usize)?.into_owned(),
        };
        String::from_utf8(bytes).map_err(io::Error::other)
    }

    pub fn event(&self, index: usize) -> io::Result<Event> {
        match index.checked_sub(self.ends.len()) {
            Some(held) => Ok(self.held[held].clone()),
            None => serde_json::from_str(&self.line(index)?)
                .map_err(|error| io::Error::other(format!("event {} is damaged: {error}", index + 1))),
        }
    }
}
