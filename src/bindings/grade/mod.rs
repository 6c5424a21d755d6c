//! Grading. Teams, toolchains and tests are named by their indices in `Scores`.

mod inputs;
mod policy;
mod scores;
mod single;
mod values;

pub use policy::Policy;
pub use scores::Scores;
pub use single::SingleScore;
pub use values::{GradedTest, ManualPart, Marks, Package, UnsteadyJob};

pub use crate::grade::single::SingleJob;
pub use crate::grade::{
    Entrant, HandMark, JobIndex, MarkChange, Section, SlipDays, Standing, State as SubmissionState, Submission, Tally,
    TimedProgram,
};
