//! Telling a machine that ran out of memory from a wrong program.

use std::sync::atomic::{AtomicU64, Ordering};

use super::procfs;

static KILLS: AtomicU64 = AtomicU64::new(0);

/// Whether the kernel has killed any process for want of memory since this was last asked.
pub fn has_run_out() -> bool {
    procfs::kills_for_memory().is_some_and(|now| KILLS.swap(now, Ordering::Relaxed) != now)
}
