//! From a run to marks. It reads a `Run`, and launches nothing.

mod board;
mod class;
mod counted;
mod doubts;
pub mod exact;
mod marks;
pub mod perf;
mod policy;
mod policy_file;
mod scores;
pub mod single;
mod speed;
mod standings;
pub mod tables;
pub mod trial;

pub use board::{Package, Spot};
pub use class::Class;
pub use doubts::rejects_solution;
pub use policy::{POINT, Policy, Tests};
pub use scores::Scores;
