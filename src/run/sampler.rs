//! Choosing jobs to run again, so that a verdict which is a matter of chance is noticed at small cost.
//!
//! The first wave repeats all of a small class, and of a large one, the solution and a few of each team's jobs. More
//! follow only where a verdict has differed. Targets that run for each team are repeated in the first wave alone.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::Run;
use super::order::split;
use super::record::Verdict;
use super::reuse::Sample;
use crate::model::{Circumstance, Marker, Planned, Report, Status, Unsteady};
use crate::plan::Plan;

/// Extra runs that any class can afford. They are spread over every job, up to `MOST_ROUNDS` each. With that many, a
/// verdict that is a coin toss goes unnoticed in one grading of 128.
const SPARE_RUNS: usize = 1000;
const MOST_ROUNDS: usize = 7;
/// In the first wave, the solution runs once more for each so many teams, and at most so many times.
const TEAMS_A_REPEAT: usize = 8;
const MOST_REPEATS: u32 = 5;
/// More runs of a test that the solution failed, to tell a wrong test from an unsteady solution.
const OF_SOLUTIONS_FAILURE: u32 = 3;
/// An unsteady solution goes on until this many waves in a row find no more such tests.
const QUIET_WAVES: u32 = 2;
const MOST_WAVES: u32 = 9;
/// The runs of each job in a later wave.
const IN_A_WAVE: u32 = 5;
/// How many of a team's failed processes run once more, in targets other than test files.
const FAILED_PROCESSES: usize = 6;

/// A team's jobs are sampled by how they ended. Each kind has its least number, and one in so many jobs beyond that.
/// A chance verdict is likeliest among the failures, and a timeout costs most to repeat.
fn quota(marker: Marker) -> (usize, usize) {
    match marker {
        Marker::Timeout => (1, 200),
        Marker::Pass | Marker::ErrorPass => (2, 50),
        _ => (6, 25),
    }
}

#[derive(Clone, Copy)]
struct Tally {
    passes: u32,
    /// The runs that gave a verdict.
    runs: u32,
    tries: u32,
}

impl Tally {
    fn differs(self) -> bool {
        0 < self.passes && self.passes < self.runs
    }
}

pub struct Sampler {
    plan: Arc<Plan>,
    /// Each job's first marker, if that says something of a program, on a test that may count.
    first: Vec<Option<Marker>>,
    /// How many jobs are test files. They come first.
    files: usize,
    /// By the job's index.
    tallies: BTreeMap<usize, Tally>,
    /// The jobs of the last wave, and how many of them have run.
    wave: Vec<Sample>,
    counted: usize,
    /// How many of the solution's jobs were known to be unsteady before that wave.
    known_unsteady: usize,
    waves: u32,
    quiet_waves: u32,
}

fn has_verdict(marker: Marker) -> bool {
    matches!(marker.status(), Status::Pass | Status::Fail)
}

fn is_solutions(plan: &Plan, job: &Planned) -> bool {
    job.setup.bundle.executable.is_some() && job.setup.bundle.executable == plan.project.solution
}

/// As `Sampler::first`, for the jobs after the test files. A worker may have many results, so they are found by name.
fn first_of_others(plan: &Plan, jobs: &[Planned], verdicts: &[Verdict]) -> Vec<Option<Marker>> {
    let markers: HashMap<_, _> = verdicts.iter().map(|it| ((&it.bundle.bundle, &it.case.id), it.marker)).collect();
    let marker = |job: &Planned| markers.get(&(&job.setup.bundle.bundle, &job.case.identity.id)).copied();
    let passes = |job: &Planned| marker(job).is_some_and(|it| it.status() == Status::Pass);
    let failed = jobs.iter().filter(|job| is_solutions(plan, job) && !passes(job));
    let failed: HashSet<_> = failed.map(|job| &job.case.identity.id).collect();
    let may_count = |job: &Planned| {
        let is_run = job.setup.source.is_some() && job.setup.absence.is_none();
        is_run && (is_solutions(plan, job) || !failed.contains(&job.case.identity.id))
    };
    jobs.iter().map(|job| marker(job).filter(|marker| has_verdict(*marker) && may_count(job))).collect()
}

impl Sampler {
    /// `run` has the plan's results.
    pub fn new(plan: Arc<Plan>, run: &Run) -> Self {
        // Test files come first, and have one result each.
        let pairs = plan.jobs.iter().zip(&run.verdicts).take_while(|(job, _)| job.case.is_file());
        let failed = pairs.clone().filter(|(job, it)| is_solutions(&plan, job) && it.marker.status() != Status::Pass);
        let failed: HashSet<_> = failed.map(|(job, _)| Arc::as_ptr(&job.case)).collect();
        let may_count = |job: &Planned| is_solutions(&plan, job) || !failed.contains(&Arc::as_ptr(&job.case));
        let first = pairs.map(|(job, it)| {
            Some(it.marker).filter(|marker| has_verdict(*marker) && job.setup.absence.is_none() && may_count(job))
        });
        let mut first: Vec<_> = first.collect();
        let files = first.len();
        first.extend(first_of_others(&plan, &plan.jobs[files..], &run.verdicts[files..]));
        Self {
            plan,
            first,
            files,
            tallies: BTreeMap::new(),
            wave: Vec::new(),
            counted: 0,
            known_unsteady: 0,
            waves: 0,
            quiet_waves: 0,
        }
    }

    /// The jobs to run next, once those of the last wave are counted. There are none if sampling is over.
    pub fn next_wave(&mut self) -> Vec<Sample> {
        if self.is_cut_short() {
            return Vec::new();
        }
        let now = self
            .unsteady_jobs()
            .filter(|at| *at < self.files && is_solutions(&self.plan, &self.plan.jobs[*at]))
            .count();
        let known = std::mem::replace(&mut self.known_unsteady, now);
        self.quiet_waves = if now > known { 0 } else { self.quiet_waves + 1 };
        let suspects_solution = now > 0 && self.quiet_waves < QUIET_WAVES && self.waves < MOST_WAVES;

        let rounds = (SPARE_RUNS / self.first[..self.files].iter().flatten().count().max(1)).min(MOST_ROUNDS) as u32;
        let least = |index: usize| if self.first[index] == Some(Marker::Timeout) { 0 } else { rounds };
        let (mut again, mut start) = (Vec::new(), 0);
        let of_files = &self.plan.jobs[..self.files];
        for jobs in of_files.chunk_by(|a, b| a.setup.bundle.executable == b.setup.bundle.executable) {
            let own = start..start + jobs.len();
            let judged = own.clone().filter_map(|index| Some((index, self.first[index]?)));
            match (is_solutions(&self.plan, &jobs[0]), self.waves) {
                (true, 0) => {
                    again.extend(judged.map(|(index, marker)| (index, self.of_solution(marker).max(least(index)))))
                }
                (true, _) if suspects_solution => {
                    let steady = |index: &usize| self.tallies.get(index).is_some_and(|it| it.passes == it.runs);
                    again.extend(own.clone().filter(steady).map(|index| (index, IN_A_WAVE)));
                }
                (false, 0) => {
                    let chosen = self.some_of(judged.clone().collect());
                    let runs = |index| least(index).max(chosen.get(&index).copied().unwrap_or(0));
                    again.extend(judged.map(|(index, _)| (index, runs(index))).filter(|(_, runs)| *runs > 0));
                }
                (false, 1) if self.tallies.range(own.clone()).any(|(_, tally)| tally.differs()) => {
                    again.extend(judged.map(|(index, it)| (index, if it == Marker::Timeout { 1 } else { IN_A_WAVE })));
                }
                _ => {}
            }
            start = own.end;
        }
        if self.waves == 0 {
            again.extend(self.of_others());
        }
        self.start_wave(again)
    }

    /// The repeats in targets that run for each team. The first of the cases that share a process stands for them all.
    fn of_others(&self) -> Vec<(usize, u32)> {
        let plan = &self.plan;
        let markers = |index: usize| self.first[plan.sharing(index)].iter().flatten();
        let judged = (self.files..plan.jobs.len()).filter(|at| !plan.follows(*at) && markers(*at).next().is_some());
        let (own, of_teams): (Vec<_>, Vec<_>) = judged.partition(|at| is_solutions(plan, &plan.jobs[*at]));
        let rounds = (SPARE_RUNS / own.len().max(1)).clamp(1, MOST_ROUNDS) as u32;
        let mut again: Vec<_> = own.into_iter().map(|index| (index, rounds)).collect();
        let mut taken = HashMap::<_, usize>::new();
        for index in of_teams {
            let has_failed = markers(index).any(|it| it.status() == Status::Fail);
            let taken = taken.entry(&plan.jobs[index].setup.bundle.executable).or_default();
            if has_failed && *taken < FAILED_PROCESSES && markers(index).all(|it| *it != Marker::Timeout) {
                *taken += 1;
                again.push((index, 1));
            }
        }
        again
    }

    fn of_solution(&self, marker: Marker) -> u32 {
        match marker {
            Marker::Timeout => 1,
            _ if marker.status() == Status::Fail => OF_SOLUTIONS_FAILURE,
            _ => ((self.plan.project.teams().count() / TEAMS_A_REPEAT) as u32).clamp(1, MOST_REPEATS),
        }
    }

    /// The runs of each job that is chosen. A kind with fewer jobs than its quota repeats each more often.
    ///
    /// They are chosen by a hash of their names, so that a repeat picks the same ones, and finds them in the journal.
    fn some_of(&self, mut judged: Vec<(usize, Marker)>) -> BTreeMap<usize, u32> {
        let all = judged.len();
        judged.sort_by_cached_key(|(index, marker)| {
            (quota(*marker), self.plan.jobs[*index].number(&self.plan.project, 0))
        });
        let kinds = judged.chunk_by(|a, b| quota(a.1) == quota(b.1));
        let chosen = kinds.flat_map(|kind| {
            let (least, one_in) = quota(kind[0].1);
            let runs = least.max(all / one_in);
            let each = if kind[0].1 == Marker::Timeout { 1 } else { (runs / kind.len()).clamp(1, MOST_ROUNDS) };
            kind.iter().take(runs).map(move |(index, _)| (*index, each as u32))
        });
        chosen.collect()
    }

    /// `again` has each job's index, and how many more runs it is to have.
    fn start_wave(&mut self, again: Vec<(usize, u32)>) -> Vec<Sample> {
        (self.wave, self.counted) = (Vec::new(), 0);
        for (index, more) in again {
            let tried = self.tallies.get(&index).map_or(1, |tally| tally.tries);
            self.wave.extend((tried..tried + more).map(|tries| (index, tries)));
            for case in self.plan.sharing(index) {
                let passes = self.first[case].is_some_and(|marker| marker.status() == Status::Pass).into();
                self.tallies.entry(case).or_insert(Tally { passes, runs: 1, tries: 1 }).tries += more;
            }
        }
        self.waves += 1;
        self.wave.clone()
    }

    /// Takes the report of the job at this place in the last wave.
    pub fn count(&mut self, place: usize, report: Report) {
        self.counted += usize::from(!report.is_cancelled());
        let cases = self.plan.sharing(self.wave[place].0);
        for (case, mut report) in cases.clone().zip(split(report, cases.len())) {
            let Some(outcome) = report.outcomes().pop().filter(|_| self.first[case].is_some()) else { continue };
            let is_telling = has_verdict(outcome.marker) && outcome.why.circumstance != Some(Circumstance::Overload);
            if let Some(tally) = self.tallies.get_mut(&case).filter(|_| is_telling) {
                tally.runs += 1;
                tally.passes += u32::from(outcome.marker.status() == Status::Pass);
            }
        }
    }

    pub fn is_cut_short(&self) -> bool {
        self.counted < self.wave.len()
    }

    fn unsteady_jobs(&self) -> impl Iterator<Item = usize> {
        self.tallies.iter().filter(|(_, tally)| tally.differs()).map(|(index, _)| *index)
    }

    /// How many more runs gave a verdict.
    pub fn samples(&self) -> usize {
        self.tallies.values().map(|tally| tally.runs as usize - 1).sum()
    }

    pub fn unsteady(&self) -> Vec<Unsteady> {
        let named = |index: usize| {
            let (Planned { setup, case, .. }, Tally { passes, runs, .. }) =
                (&self.plan.jobs[index], self.tallies[&index]);
            let (executable, toolchain) =
                (setup.bundle.executable.clone()?, setup.bundle.toolchain.clone().unwrap_or_default());
            Some(Unsteady { executable, toolchain, id: case.identity.id.clone(), passes, runs })
        };
        self.unsteady_jobs().filter_map(named).collect()
    }
}
