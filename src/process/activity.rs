//! Whether a running step is blocked: asleep, and using no CPU.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::procfs;

/// A step that is quicker is never looked at, and one must be still for this long to count as blocked.
const FIRST_INTERVAL: Duration = Duration::from_millis(15);
/// A look costs some hundred microseconds, so later ones are further apart.
const LONGEST_INTERVAL: Duration = Duration::from_millis(100);
/// A runtime wakes for its timers even when its program is blocked.
const IDLE_SHARE: f64 = 0.02;
/// A step with more is not looked into.
const MOST_PROCESSES: usize = 32;

/// What a blocked step holds on to.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Footprint {
    pub memory: u64,
    pub threads: u64,
}

/// What a worker tells the coordinator during a step. It is read as the variant of `Message` that has the same name.
#[derive(Serialize)]
pub enum Notice {
    Blocked(Option<Footprint>),
}

#[derive(Default)]
pub struct Activity {
    /// When it was last looked at.
    last: Duration,
    /// If it was asleep then, its processes, and the seconds for which their threads had run.
    asleep: Option<(Vec<i32>, f64)>,
    /// None before the first look, since the step before it may have been blocked.
    is_blocked: Option<bool>,
}

impl Activity {
    /// Some if it has changed since the last look: with a footprint if it is now blocked, and without if it works again.
    pub fn change(&mut self, elapsed: Duration, ancestor: i32) -> Option<Option<Footprint>> {
        let interval = elapsed.checked_sub(self.last)?;
        (interval >= (self.last / 2).clamp(FIRST_INTERVAL, LONGEST_INTERVAL)).then_some(())?;
        let processes = procfs::descendants(ancestor, MOST_PROCESSES);
        let ids: Vec<_> = processes.iter().map(|process| process.pid).collect();
        let is_asleep = (1..=MOST_PROCESSES).contains(&ids.len()) && !ids.iter().any(|id| procfs::is_at_work(*id));
        let ran = || ids.iter().flat_map(|id| procfs::threads(*id)).map(|thread| thread.ran).sum();
        let now = is_asleep.then(|| (ids.clone(), ran()));
        let is_blocked = matches!((&self.asleep, &now), (Some(then), Some(now))
            if then.0 == now.0 && now.1 - then.1 <= IDLE_SHARE * interval.as_secs_f64());
        (self.last, self.asleep) = (elapsed, now);
        let footprint = || Footprint {
            memory: ids.iter().map(|id| procfs::memory(*id)).sum(),
            threads: processes.iter().map(|process| process.threads).sum(),
        };
        (self.is_blocked.replace(is_blocked) != Some(is_blocked)).then(|| is_blocked.then(footprint))
    }
}
