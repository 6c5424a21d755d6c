//! A test file that is judged by what its steps print and write.

use super::steps::{Halt, Runner};
use super::{checker, recording, written};
use crate::judge::{Judge, LastStep};
use crate::model::{Outcome, Size, Word};
use crate::util::blob::Blob;

pub fn judge(runner: &mut Runner, judge: Judge, test: &Word) -> Result<Outcome, Halt> {
    runner.output_limit = Size(runner.output_limit.0.max(judge.least_output_limit()));
    let _claim = match written::Claim::new(runner, &judge.expectation.files) {
        Ok(claim) => claim,
        Err(reason) => return Ok(reason.into()),
    };
    let mut last = runner.run()?;
    if judge.expectation.merges_stderr {
        merge(&mut last)?;
    }
    if let Some(outcome) = judge.skipped(&last)? {
        return Ok(outcome);
    }
    // No output could be blessed in their place, so nothing is recorded.
    if let Some(outcome) = judge.diagnostics(&last, &runner.records[..runner.records.len() - 1])? {
        runner.record_input()?;
        return Ok(outcome);
    }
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

/// An earlier step hands on its stdout alone. So if it fails, its streams are apart, and stderr goes last.
fn merge(last: &mut LastStep) -> std::io::Result<()> {
    if last.stderr.size() > 0 {
        let mut both = Blob::default();
        both.append(&last.product.read_all()?)?;
        both.append(&std::mem::take(&mut last.stderr).read_all()?)?;
        last.product = both;
    }
    Ok(())
}
