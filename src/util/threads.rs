//! Threads for work that is large enough to share out.

use rayon::{ThreadPool, ThreadPoolBuilder};

/// A pool whose threads end when it is dropped. Rayon's global pool would live on, and break a host that forks.
pub fn private_pool(is_worth_it: bool) -> Option<ThreadPool> {
    is_worth_it.then(|| ThreadPoolBuilder::new().build().ok()).flatten()
}
