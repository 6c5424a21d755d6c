//! From a run to marks. It reads a `Run`, and launches nothing.

mod board;
mod counted;
mod doubts;
pub mod exact;
mod marks;
pub mod perf;
mod policy;
mod policy_file;
mod scores;
mod speed;
mod standings;
pub mod tables;

pub use board::{Package, Spot};
pub use doubts::rejects_solution;
pub use policy::{POINT, Policy};
pub use scores::Scores;
