//! The record of a run: its results in plan order, counted once, and the journal and files that keep them.

mod basis;
mod execution;
mod journal;
mod keys;
mod log;
pub mod merge;
mod order;
pub mod readings;
mod record;
mod reuse;
mod sampler;
pub mod stored;
mod stretch;
mod tries;
mod twins;

pub use basis::Basis;
pub use execution::{Execution, Progress};
#[cfg(any(fuzzing, clippy))]
pub use journal::Journal;
pub use record::{Run, Verdict};
pub use stretch::Stretch;
