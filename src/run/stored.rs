//! A run as text: the JSON report, and the run file.

use std::sync::Arc;

use serde::Serialize;

use crate::model::{FORMAT, Fatal, Run, Stats, TestResult};
use crate::text::json;

#[derive(Serialize)]
struct Report<'a> {
    format: u32,
    stats: Stats,
    results: Vec<&'a Arc<TestResult>>,
    fatals: Vec<&'a Arc<Fatal>>,
    duration_ms: Option<f64>,
    seed: Option<u64>,
}

pub fn report(run: &Run) -> String {
    json(&Report {
        format: FORMAT,
        stats: run.stats(),
        results: run.results().collect(),
        fatals: run.fatals().collect(),
        duration_ms: run.closing().map(|closing| closing.duration_ms),
        seed: run.header.seed,
    })
}
