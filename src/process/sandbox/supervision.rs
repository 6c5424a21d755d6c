//! The supervisor's report on a step, or on a job's steps so far.

use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct Supervision {
    /// How many file system calls it intercepted.
    pub calls: u32,
    /// It answered one of those itself, instead of passing it to the kernel.
    pub has_helped: bool,
    /// A signal interrupted an intercepted call, which may then have failed with `EINTR`.
    pub was_interrupted: bool,
    /// That happened in the last of the steps, and the signal was not ours.
    pub last_was_interrupted: bool,
    /// The first thing that it could not do in `/tmp` or `/dev/shm`, though namespaces would have allowed it.
    pub unmet: Option<String>,
}

impl Supervision {
    /// Adds the report on a later step.
    pub fn extend(&mut self, later: Self) {
        self.calls = self.calls.saturating_add(later.calls);
        self.has_helped |= later.has_helped;
        self.was_interrupted |= later.was_interrupted;
        self.last_was_interrupted = later.last_was_interrupted;
        self.unmet = self.unmet.take().or(later.unmet);
    }
}
