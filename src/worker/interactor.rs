//! A test whose last step talks with a judge's program.

use super::steps::{Halt, Runner};
use crate::judge::Judge;
use crate::model::{Checker, Outcome, Reason, Word};

pub fn judge(_: &mut Runner, _: &Checker, _: Judge, _: &Word) -> Result<Outcome, Halt> {
    Ok(Reason::Harness("`interactor` is not supported yet".into()).into())
}
