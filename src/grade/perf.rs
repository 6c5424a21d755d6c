//! The times of a `perf` run side by side, and the scores that they give.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crate::model::{Header, Identity, Marker, Sample, Spread, Status, TestResult};
use crate::run::{Run, stored};
use crate::util::problem::Problem;
use crate::util::text::count;

pub struct Timings {
    /// In the order of the run. A target that needs no executable stands in for one, and gets no score.
    pub entrants: Vec<Entrant>,
    pub programs: Vec<Program>,
    is_whole: bool,
}

#[derive(PartialEq)]
pub struct Entrant {
    pub name: String,
    pub is_executable: bool,
    pub is_solution: bool,
}

/// A test under one toolchain.
pub struct Program {
    pub case: Arc<Identity>,
    pub toolchain: Option<String>,
    /// By the entrant's place.
    pub entries: BTreeMap<usize, Entry>,
}

pub struct Entry {
    pub marker: Marker,
    pub timeout_ms: Option<f64>,
    /// Each step's name and samples. Empty unless every run was right.
    pub steps: Vec<(String, Vec<Sample>)>,
}

/// The default is the course's published rule, but with nothing for a wrong answer.
#[derive(Default)]
pub struct Rules<'a> {
    /// A wrong answer counts as a run that took the whole timeout.
    pub charge_timeout: bool,
    pub solution_competes: bool,
    /// A test's weight, or why it counts for nobody. Without this, each weighs 1.
    pub weigh: Option<Weigh<'a>>,
}

pub type Weigh<'a> = &'a dyn Fn(&Program) -> Result<f64, String>;

pub struct Scores {
    /// Each team's place among the entrants, and its score from 0 to 1.
    pub teams: BTreeMap<usize, f64>,
    /// For each program, each team's share of the fastest time, or why the program counts for nobody.
    pub shares: Vec<Result<BTreeMap<usize, f64>, String>>,
}

impl Entry {
    fn new(result: &TestResult) -> Self {
        let timing = result.outcome.timing.as_deref();
        let names = result.outcome.steps.iter().map(|step| step.name.clone());
        let steps = names.zip(timing.into_iter().flat_map(|timing| timing.steps.clone())).collect();
        Self { marker: result.outcome.marker, timeout_ms: timing.map(|timing| timing.timeout.get() * 1000.0), steps }
    }

    pub fn wall_times(&self) -> impl Iterator<Item = f64> + Clone {
        self.steps.last().into_iter().flat_map(|(_, samples)| samples).map(|sample| sample.duration_ms)
    }

    /// The median wall time of its last step, if it was right.
    pub fn time_ms(&self) -> Option<f64> {
        Spread::of(self.wall_times()).map(|spread| spread.median)
    }

    /// Whether chance could well have given these two sets of times, by the Mann-Whitney test at the 5% level.
    pub fn is_within_noise_of(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.wall_times(), other.wall_times());
        let (m, n) = (ours.clone().count() as f64, theirs.clone().count() as f64);
        let lead: i64 = ours.flat_map(|a| theirs.clone().map(move |b| a.total_cmp(&b) as i64)).sum();
        // The normal approximation, with a correction for continuity.
        (lead.abs() as f64 - 1.0) / 2.0 < 1.96 * (m * n * (m + n + 1.0) / 12.0).sqrt()
    }
}

impl Program {
    /// The team that was right in the least time, and that time.
    pub fn fastest(&self, teams: &[usize]) -> Option<(usize, f64)> {
        let times = teams.iter().filter_map(|team| Some((*team, self.entries.get(team)?.time_ms()?)));
        times.min_by(|a, b| a.1.total_cmp(&b.1))
    }
}

impl Timings {
    pub fn of(run: &Run) -> Result<Self, Problem> {
        if run.header.mode != Header::PERF {
            return Err(Problem::error("wrong-mode", "this run has no timings", "give a run of `gantlet perf`"));
        }
        let is_whole = run.closing.as_ref().is_some_and(|closing| !closing.interrupted);
        let (mut timings, mut places) = (Self { entrants: Vec::new(), programs: Vec::new(), is_whole }, HashMap::new());
        for verdict in &run.verdicts {
            let result = run.result(verdict).map_err(|error| stored::unreadable("the run", &error))?;
            let (executable, toolchain) = (&verdict.bundle.executable, &verdict.bundle.toolchain);
            let Self { entrants, programs, .. } = &mut timings;
            let entrant = Entrant {
                name: executable.as_ref().unwrap_or(&verdict.bundle.bundle).clone(),
                is_executable: executable.is_some(),
                is_solution: executable.is_some() && *executable == run.header.solution,
            };
            let column = entrants.iter().rposition(|known| *known == entrant).unwrap_or_else(|| {
                entrants.push(entrant);
                entrants.len() - 1
            });
            let row = *places.entry((&verdict.case.id, toolchain)).or_insert_with(|| {
                programs.push(Program { case: verdict.case.clone(), toolchain: toolchain.clone(), entries: [].into() });
                programs.len() - 1
            });
            programs[row].entries.insert(column, Entry::new(&result));
        }
        Ok(timings)
    }

    /// The places of the entrants that get a score. A solution that ran alone gets one.
    pub fn teams(&self, rules: &Rules) -> Vec<usize> {
        let executables = (0..self.entrants.len()).filter(|at| self.entrants[*at].is_executable);
        let is_alone = executables.clone().count() == 1;
        executables.filter(|at| is_alone || rules.solution_competes || !self.entrants[*at].is_solution).collect()
    }

    /// For each program, the fastest right time over the team's own; the mean of those; then the mean over toolchains.
    pub fn scores(&self, rules: &Rules) -> Result<Scores, Problem> {
        let teams = self.teams(rules);
        let weights: Vec<_> = self.programs.iter().map(|program| self.weight(program, rules)).collect();
        let mut scored: Vec<_> = (0..weights.len()).filter_map(|at| Some((at, *weights[at].as_ref().ok()?))).collect();
        self.check_whole(scored.iter().map(|(at, _)| &self.programs[*at]))?;
        scored.retain(|(_, weight)| *weight > 0.0);
        if scored.is_empty() {
            let help = "time an executable on tests that no team wrote, that are valid, and that the solution passes if there is one";
            return Err(Problem::error("unscorable", "there are no scores, as no test counts", help));
        }
        let shares_of = |program: &Program| {
            let fastest = program.fastest(&teams).map(|(_, time)| time);
            let charged = |entry: &Entry| entry.time_ms().or(entry.timeout_ms.filter(|_| rules.charge_timeout));
            let share = |team| fastest.zip(charged(&program.entries[team])).map_or(0.0, |(best, own)| share(best, own));
            teams.iter().map(|team| (*team, share(team))).collect::<BTreeMap<_, _>>()
        };
        let shares: Vec<_> = weights
            .into_iter()
            .zip(&self.programs)
            .map(|(weight, program)| weight.map(|_| shares_of(program)))
            .collect();

        // The order is fixed, because a sum of floats depends on it.
        scored.sort_by_key(|(at, _)| (&self.programs[*at].toolchain, &self.programs[*at].case.id));
        let toolchains = scored.chunk_by(|a, b| self.programs[a.0].toolchain == self.programs[b.0].toolchain);
        let score = |team: &usize| {
            let weighed = |(at, weight): &(usize, f64)| (shares[*at].as_ref().map_or(0.0, |of| of[team]), *weight);
            mean(toolchains.clone().map(|programs| (mean(programs.iter().map(weighed)), 1.0)))
        };
        Ok(Scores { teams: teams.iter().map(|team| (*team, score(team))).collect(), shares })
    }

    fn weight(&self, program: &Program, rules: &Rules) -> Result<f64, String> {
        let weight = rules.weigh.map_or(Ok(1.0), |weigh| weigh(program))?;
        // Every program weighs the same, so a team could otherwise move everyone's score by handing in tests.
        let mut teams = self.entrants.iter().filter(|entrant| entrant.is_executable && !entrant.is_solution);
        if teams.clone().count() > 1 && teams.any(|team| team.name == program.case.package) {
            return Err("a team wrote it".into());
        }
        for (entrant, entry) in program.entries.iter().map(|(at, entry)| (&self.entrants[*at], entry)) {
            return Err(String::from(match entry.marker.status() {
                _ if !entrant.is_executable => "it needs no executable",
                Status::Invalid => "it is invalid",
                Status::Skip => "it is skipped",
                Status::Pass if entry.steps.is_empty() => "it is known to fail",
                Status::Fail if entrant.is_solution => "the solution fails it",
                _ => continue,
            }));
        }
        Ok(weight)
    }

    fn check_whole<'a>(&self, scored: impl Iterator<Item = &'a Program>) -> Result<(), Problem> {
        let refuse =
            |why: &str, help| Err(Problem::error("unscorable", format!("there are no scores, as {why}"), help));
        if !self.is_whole {
            return refuse("the run did not finish", "run it again");
        }
        let executables = || self.entrants.iter().enumerate().filter(|(_, entrant)| entrant.is_executable);
        let lacks = |entry: &Entry| matches!(entry.marker.status(), Status::Error | Status::Cancelled);
        let gaps = scored.flat_map(|program| {
            let lacking = executables().filter(|(at, _)| program.entries.get(at).is_none_or(lacks));
            lacking.map(|(_, entrant)| format!("{} for {}", program.case.id, entrant.name))
        });
        match &gaps.collect::<Vec<_>>()[..] {
            [] => Ok(()),
            gaps => {
                let why = format!("a verdict is missing from {}, such as {}", count(gaps.len() as u64, "job"), gaps[0]);
                refuse(&why, "fix what made it an ERROR or cancelled it, and run every executable again")
            }
        }
    }
}

/// The share is at most 1, because a charged timeout can be shorter than a right answer that was given extra time.
fn share(fastest: f64, own: f64) -> f64 {
    if own <= fastest { 1.0 } else { fastest / own }
}

/// The weighted mean of pairs of a value and its weight.
fn mean(values: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (sum, weights) = values.fold((0.0, 0.0), |(sum, all), (value, weight)| (sum + value * weight, all + weight));
    sum / weights
}

/// The scores of a bare table of times, with a row for each program, as `script grade-perf` gives them.
pub fn of_table(rows: &[Vec<f64>]) -> Vec<f64> {
    let fastest: Vec<_> = rows.iter().map(|row| row.iter().copied().fold(f64::INFINITY, f64::min)).collect();
    let score = |team: usize| mean(rows.iter().zip(&fastest).map(|(row, fastest)| (share(*fastest, row[team]), 1.0)));
    (0..rows.iter().map(Vec::len).min().unwrap_or(0)).map(score).collect()
}

#[cfg(test)]
mod tests;
