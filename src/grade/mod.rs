//! From a run to marks. It reads a `Run`, and launches nothing.

pub mod exact;
pub mod perf;
