//! The job of a test that brings its own commands.

use super::Plan;
use super::place::Place;
use crate::model::{FileTest, Job, Planned};

impl Plan {
    pub(super) fn with_script(&self, job: Job, _: &Planned, _: &FileTest, _: &Place) -> Job {
        job
    }
}
