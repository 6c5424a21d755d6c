//! Detects that the machine ran out of memory, so that a program is not blamed for it.

use std::sync::atomic::{AtomicU64, Ordering};

use super::procfs;

static KILLS: AtomicU64 = AtomicU64::new(0);

/// Whether the OOM killer has ended any process since this was last asked.
pub fn has_run_out() -> bool {
    procfs::oom_kills().is_some_and(|now| KILLS.swap(now, Ordering::Relaxed) != now)
}
