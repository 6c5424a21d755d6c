//! Each way of judging, and the code that runs a job for it.

use super::steps::{Halt, Runner};
use super::{interactor, output, script, units, vectors};
use crate::judge::{Judge, as_known_failure, status};
use crate::model::{Judging, Method, Reason, Report};

pub fn judge(runner: &mut Runner) -> Result<Report, Halt> {
    Ok(match &runner.job.judging {
        Judging::Output { expectation, error_match, error_names, test } => {
            let judge = Judge::new(expectation, *error_match, error_names)?;
            let outcome = match &expectation.comparison.method {
                Method::Checker(checker) if checker.is_interactive => interactor::judge(runner, checker, judge, test)?,
                _ => output::judge(runner, judge, test)?,
            };
            expectation.known_failure.iter().fold(outcome, |outcome, why| as_known_failure(outcome, why)).into()
        }
        Judging::Status { exit, proof } => status::of_case(&runner.run()?, exit, proof)?.into(),
        Judging::Listing(listing) => status::of_listing(&runner.run()?, listing)?,
        Judging::Decoy(proof) => status::of_decoy(&runner.run()?, proof)?,
        Judging::Events { only } => units::judge_file(runner, only)?,
        Judging::Cases(turns) => units::judge(runner, turns)?,
        Judging::Results { .. } => Reason::Harness("a command of unit tests has no turn".into()).into(),
        Judging::Script(job) => job
            .known_failure
            .iter()
            .fold(script::judge(runner, job)?, |outcome, why| as_known_failure(outcome, why))
            .into(),
        Judging::Vector(job) => vectors::judge(runner, job)?.into(),
    })
}
