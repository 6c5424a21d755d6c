//! Grading. Teams, toolchains and tests are named by their indices in `Scores`.

mod inputs;
mod policy;
mod scores;
mod single;
mod values;

pub use inputs::{Entrant, Submission, SubmissionState};
pub use policy::Policy;
pub use scores::Scores;
pub use single::{SingleJob, SingleScore};
pub use values::{GradedTest, JobIndex, MarkChange, Marks, Package, Standing, Tally, TimedProgram, UnsteadyJob};
