//! Threads for work that is large enough to share out.

use rayon::{ThreadPool, ThreadPoolBuilder};

/// Its threads end with it: rayon's global pool would outlive the call, and break a forked host.
pub fn private_pool(is_worth_it: bool) -> Option<ThreadPool> {
    is_worth_it.then(|| ThreadPoolBuilder::new().build().ok()).flatten()
}
