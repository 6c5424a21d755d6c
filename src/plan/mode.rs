//! How a mode takes part in a run. The engine calls these hooks, and never asks which mode it is serving.

use std::ops::Range;
use std::sync::Arc;

use super::Plan;
use crate::model::{Case, Header, Job, ModeRules, Options, Planned, Project};
use crate::schedule::Feed;
use crate::util::problem::{Problem, RunError};

/// The hooks are in the order in which they are called. Their defaults make a regular run.
pub trait Mode: Send + Sync {
    fn rules(&self, project: &Project) -> ModeRules;

    /// Refuses or changes the options that do not suit it. Returns a warning, if any.
    fn check_options(&self, _: &mut Options, _: &Project) -> Result<Option<Problem>, Problem> {
        Ok(None)
    }

    /// Leaves out selected cases, before they are read.
    fn choose(&self, _cases: &mut Vec<Case>, _: &Plan) {}

    /// Narrows the plan's jobs to its shard, and to earlier failures.
    fn narrow(&self, plan: &mut Plan) -> Result<(), RunError> {
        plan.narrow(None)
    }

    /// Puts the jobs in the order in which they are reported.
    fn order(&self, _: &mut Plan) {}

    /// Refuses a plan that lacks something that the mode needs.
    fn check_ready(&self, _: &Plan) -> Result<(), Problem> {
        Ok(())
    }

    /// Adds to the first line of the run file.
    fn describe(&self, _: &mut Header, _: &Plan) {}

    /// The jobs to start before their turn, in order.
    fn urgent_jobs(&self, _: &Plan) -> Vec<usize> {
        Vec::new()
    }

    /// What to run in place of the plan's jobs, with its numbers. It must finish with one report for each of them.
    fn feed(&self, _: &Arc<Plan>) -> Option<(Arc<dyn Feed>, Range<usize>)> {
        None
    }

    /// Changes a job as it is made.
    fn adapt(&self, job: Job, _: &Planned) -> Result<Job, Problem> {
        Ok(job)
    }
}

/// Rules are all that some modes need, and the default rules make a regular run.
impl Mode for ModeRules {
    fn rules(&self, _: &Project) -> ModeRules {
        self.clone()
    }
}
