//! What the supervisor has made of a step, or of a job's steps so far.

use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct Supervision {
    /// The step was stopped, and its job must start again with a `/tmp` of its own.
    pub needs_own_tmp: bool,
    /// It answered a call about a file in the kernel's place.
    pub has_helped: bool,
    /// A signal cut short a call that was waiting for it, which may then have failed with `EINTR`.
    pub was_interrupted: bool,
    /// The first thing that it could not do in `/tmp` or `/dev/shm`, though namespaces would have allowed it.
    pub unmet: Option<String>,
}

impl Supervision {
    /// Adds that of a later step.
    pub fn extend(&mut self, later: Self) {
        self.needs_own_tmp |= later.needs_own_tmp;
        self.has_helped |= later.has_helped;
        self.was_interrupted |= later.was_interrupted;
        self.unmet = self.unmet.take().or(later.unmet);
    }
}
