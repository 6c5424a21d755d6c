//! Getting jobs to workers, and their reports back. Every job runs through a `Session`.

mod handle;
mod loans;
mod pace;
mod pool;
mod queue;
pub mod remote;
mod session;
mod slot;
#[cfg(test)]
mod tests;

pub use handle::has_workers;
pub use pool::{Pool, TempFolder};
pub use queue::{Feed, Ticket};
pub use session::{Observer, Session};
