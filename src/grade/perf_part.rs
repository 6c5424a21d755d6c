//! The `perf` part of a mark, from the perf run that a policy names.

use std::collections::BTreeMap;
use std::path::Path;

use super::matrix::prefix_of;
use super::perf::{Program, Rules, Timings};
use super::policy::{POINT, Policy, TestPattern, in_millionths, in_points};
use super::run_problems::forceable;
use crate::model::{Header, Identity};
use crate::run::stored;
use crate::util::problem::Problem;

pub struct PerfPart {
    pub scores: BTreeMap<String, f64>,
    pub programs: Vec<TimedProgram>,
    header: std::sync::Arc<Header>,
    prefix: String,
}

/// One test of the perf run that a policy names.
#[cfg_attr(feature = "python", pyo3::pyclass(frozen, get_all, module = "gantlet._core"))]
#[derive(Clone)]
pub struct TimedProgram {
    pub id: String,
    pub toolchain: Option<String>,
    pub excluded: Option<String>,
    /// In milliseconds, for each team that was right.
    pub times: BTreeMap<String, f64>,
    pub shares: BTreeMap<String, f64>,
}

impl PerfPart {
    /// `path` is the run file, or its folder.
    pub fn of(path: &Path, policy: &Policy) -> Result<Self, Problem> {
        let run = stored::open(&if path.is_dir() { path.join(stored::NAME) } else { path.into() })?;
        if run.header.provenance.as_ref().and_then(|made| made.shard).is_some_and(|shard| shard.of > 1) {
            let help = "time every team in one run, on one machine";
            return Err(Problem::error("unscorable", "the perf run is only a shard", help));
        }
        // As in an autograder, tests that have no package of the solution's are all the instructor's.
        let is_solutions = |test: &Identity| Some(&test.package) == run.header.solution.as_ref();
        let has_package = run.verdicts.iter().any(|verdict| is_solutions(&verdict.case));
        let prefix = prefix_of(&run.header, has_package);
        let weigh = |program: &Program| {
            let id = &program.case.id;
            if let Some((_, reason)) = policy.exclusions.iter().rfind(|(tests, _)| tests.matches(&prefix, id)) {
                return Err(reason.clone());
            }
            let points = policy.test_points.iter().rfind(|(tests, _)| tests.matches(&prefix, id));
            let own = program.case.points.filter(|_| is_solutions(&program.case) || !has_package);
            Ok(in_points(points.map(|(_, points)| *points).or(own.map(in_millionths)).unwrap_or(POINT)))
        };
        let (charge_timeout, solution_competes) = (policy.charges_timeout, policy.solution_competes);
        let timings = Timings::of(&run)?;
        let scores = timings.scores(&Rules { charge_timeout, solution_competes, weigh: Some(&weigh) })?;
        let name = |team: &usize| timings.entrants[*team].name.clone();
        let timed = |(program, shares): (&Program, Result<BTreeMap<usize, f64>, String>)| {
            let time = |(team, _): (&usize, &f64)| Some((name(team), program.entries[team].time_ms()?));
            TimedProgram {
                id: program.case.id.clone(),
                toolchain: program.toolchain.clone(),
                times: shares.iter().flatten().filter_map(time).collect(),
                shares: shares.iter().flatten().map(|(team, share)| (name(team), *share)).collect(),
                excluded: shares.err(),
            }
        };
        Ok(Self {
            scores: scores.teams.iter().map(|(team, score)| (name(team), *score)).collect(),
            programs: timings.programs.iter().zip(scores.shares).map(timed).collect(),
            header: run.header,
            prefix,
        })
    }

    pub fn has_any(&self, tests: &TestPattern) -> bool {
        self.programs.iter().any(|program| tests.matches(&self.prefix, &program.id))
    }

    /// A team must have been timed, and with the same files that the tournament ran.
    pub fn problem(&self, team: &str, tournament: &Header) -> Option<Problem> {
        let hash = |header: &Header| header.provenance.as_ref()?.executables.get(team).cloned();
        let message = match hash(&self.header).zip(hash(tournament)) {
            _ if !self.scores.contains_key(team) => {
                format!("`{team}` is not in the perf run, so its `perf` would be 0")
            }
            Some((timed, tested)) if timed != tested => {
                format!("`{team}` was timed with another build than was tested")
            }
            _ => return None,
        };
        Some(forceable("other-perf-run", message, "time the class again with `gantlet perf`"))
    }
}
