//! From a run to marks. It reads a `Run`, and launches nothing.

mod class;
pub mod exact;
mod faults;
mod marks;
mod matrix;
pub mod perf;
mod perf_part;
mod policy;
mod policy_file;
mod queries;
mod rubric;
mod run_problems;
mod scores;
mod sections;
pub mod single;
pub mod solution;
mod standings;
#[cfg(test)]
mod tests;
mod warnings;

pub use class::{Class, HandMark, SlipDays, State, Submission};
pub use marks::{Grade, MarkChange};
pub use matrix::{JobIndex, Matrix, Package, Tally};
pub use perf_part::TimedProgram;
pub use policy::{ManualPart, Policy, TestPattern};
pub use rubric::Rubric;
pub use scores::Scores;
pub use sections::Section;
pub use standings::{Entrant, Standing, standings};
