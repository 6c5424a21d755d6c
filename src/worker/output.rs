//! A test file that is judged by what its steps print and write.

use super::steps::{Halt, Runner};
use super::{checker, recording, written};
use crate::judge::Judge;
use crate::model::{Outcome, Size, Word};

pub fn judge(runner: &mut Runner, judge: Judge, test: &Word) -> Result<Outcome, Halt> {
    runner.output_limit = Size(runner.output_limit.0.max(judge.least_output_limit()));
    let last = runner.run()?;
    let mut outcome = judge.verdict(&last, |checker| checker::ask(runner, checker, &judge, test, &last.product))?;
    let has_right_output = !outcome.is_failure();
    if has_right_output || outcome.score.is_some() {
        outcome = written::failure(runner, &judge, &last.command.name)?.unwrap_or(outcome);
    }
    if outcome.is_failure() {
        runner.record_input()?;
    }
    outcome.why.recorded = recording::of_test(runner, judge, test, &last, &outcome, has_right_output)?;
    Ok(outcome)
}
