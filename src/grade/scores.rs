//! A whole class, scored under one policy.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use num::Zero;

use super::class::{Class, State, listed};
use super::exact::{Fraction, decimal, whole};
use super::marks::{self, Grade};
use super::matrix::{JobIndex, Matrix};
use super::perf_part::PerfPart;
use super::policy::{Part, Placed, Policy};
use super::rubric::{Passes, Rubric};
use super::standings::{Entrant, standings};
use super::{faults, run_problems, warnings};
use crate::run::Run;
use crate::util::problem::{Problem, RunError};
use crate::util::text::suggest;

pub struct Scores {
    pub matrix: Matrix,
    pub rubric: Rubric,
    /// For each package.
    pub padding: Vec<usize>,
    /// One for each of the matrix's teams.
    pub entrants: Vec<Entrant>,
    pub perf: Option<PerfPart>,
    /// Why the faulty builds cannot measure the teams' tests.
    faults_problem: Option<Problem>,
    /// The parts that this class has, whether or not they have a weight.
    pub parts: Vec<Part>,
    pub weights: BTreeMap<Part, Fraction>,
    pub grades: Vec<Grade>,
    /// The teams that have no grade, since their submissions are not settled.
    pub waiting: Vec<String>,
    /// If there are any, the grades are used only with `--force`.
    pub run_problems: Vec<Problem>,
    /// If there are any, there are no grades.
    pub problems: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

impl Scores {
    pub fn of(run: &Run, policy: &Policy, class: &Class) -> Result<Self, RunError> {
        let matrix = Matrix::of(run)?;
        let timed =
            |file: &Placed<PathBuf>| PerfPart::of(&file.value, policy).map_err(|why| why.at(file.place.clone()));
        let (perf, perf_problem) = match policy.perf_run.as_ref().map(timed).transpose() {
            Ok(perf) => (perf, None),
            Err(problem) => (None, Some(problem)),
        };
        let rubric = Rubric::of(run, &matrix, policy, perf.as_ref().map_or(&[], |perf| &perf.programs))?;
        let is_listed = |team: usize| class.state(&matrix.teams[team]) != State::Ready;
        let mut scores = Self {
            padding: matrix.packages.iter().map(|package| rubric.padding(package, policy.minimum_tests)).collect(),
            run_problems: run_problems::find(run, &matrix, &rubric)?,
            problems: rubric.unmatched.clone(),
            warnings: [policy.warnings.clone(), warnings::find(run, &matrix, &rubric, is_listed)].concat(),
            entrants: Vec::new(),
            faults_problem: faults::problem(run, &matrix, &rubric)?,
            parts: Vec::new(),
            weights: BTreeMap::new(),
            grades: Vec::new(),
            waiting: matrix.teams.iter().filter(|team| class.waits(team, policy)).cloned().collect(),
            matrix,
            rubric,
            perf,
        };
        scores.check_names(policy, class);
        // The teams and tests that the policy names may be in the part that was not run.
        if run.header.is_partial() {
            scores.warnings.extend(scores.problems.drain(..).map(Problem::into_warning));
        }
        let (entrants, grades) = scores.compete(policy, class, &|job| scores.matrix.passes(job));
        scores.entrants = entrants;
        scores.weigh(policy, &grades);
        if scores.weights.keys().eq([&Part::Perf]) {
            scores.run_problems.retain(|problem| !["no-solution", "unowned-package"].contains(&&*problem.code));
        }
        scores.problems.extend(class.unchosen_penalty(policy));
        scores.check_settled(policy, class);
        // An unreadable perf run is reported alone, because the other problems may follow from it.
        scores.problems = perf_problem.map_or(scores.problems, |problem| vec![problem]);
        if let Some(perf) = scores.perf.as_ref().filter(|_| scores.weights.contains_key(&Part::Perf)) {
            let is_given = |grade: &&Grade| policy.overrides_of(&grade.team).any(|one| one.gives(Part::Perf));
            let teams = grades.iter().filter(|grade| !is_given(grade));
            scores.run_problems.extend(teams.filter_map(|grade| perf.problem(&grade.team, &run.header)));
        }
        if scores.problems.is_empty() {
            scores.grades = scores.marked(policy, grades);
            scores.find_ranges(policy, class);
        }
        Ok(scores)
    }

    fn marked(&self, policy: &Policy, grades: Vec<Grade>) -> Vec<Grade> {
        let settled = grades.into_iter().filter(|grade| !self.waiting.contains(&grade.team));
        settled.map(|grade| grade.marked(policy, &self.weights)).collect()
    }

    /// A mark uses each job's first verdict. If some jobs are unsteady, this finds how far chance could have moved it.
    fn find_ranges(&mut self, policy: &Policy, class: &Class) {
        let unsteady = self.grades.iter().filter(|grade| grade.tally.unsteady > 0);
        let Self { matrix, rubric, .. } = self;
        let is_measuring = |job: &&JobIndex| {
            self.parts.contains(&Part::FaultsCaught) && matrix.faulty.contains(&job.team) && rubric.counts(job.test)
        };
        let builds: BTreeSet<_> = matrix.unsteady.keys().filter(is_measuring).map(|job| job.team).collect();
        let named = [
            ("unsteady-team", "teams", listed(unsteady.map(|grade| grade.team.clone()))),
            ("unsteady-faulty-build", "faulty builds", listed(builds.iter().map(|at| matrix.teams[*at].clone()))),
        ];
        if named.iter().all(|(.., names)| names.is_none()) {
            return;
        }
        let [worst, best] = [false, true].map(|luck| {
            // A team is in luck when a faulty build fails.
            let lucky = |job: JobIndex| luck != self.matrix.faulty.contains(&job.team);
            let passes =
                |job| if self.matrix.unsteady.contains_key(&job) { lucky(job) } else { self.matrix.passes(job) };
            self.marked(policy, self.compete(policy, class, &passes).1)
        });
        for ((grade, worst), best) in self.grades.iter_mut().zip(worst).zip(best) {
            let mut marks = [worst.mark, grade.mark.clone(), best.mark];
            marks.sort();
            let [least, _, most] = marks;
            grade.range = (least != most).then_some((least, most));
        }
        let help = "each test's first verdict counts; grades.csv gives the range of each mark that chance could move";
        for (code, what, names) in named {
            let message =
                |names| format!("these {what} are unsteady, and pass some tests only some of the time: {names}");
            self.warnings.extend(names.map(|names| Problem::warning(code, message(names), help)));
        }
    }

    /// If teams are marked against one another, no mark is known until every rival's submission is settled.
    fn check_settled(&mut self, policy: &Policy, class: &Class) {
        let is_out = |team: &str| marks::forfeit(policy, team, &Fraction::zero()).is_some();
        let matters = |team: &&String| {
            let is_rival = self.weights.contains_key(&Part::Competitive) && !is_out(team);
            is_rival || self.weights.contains_key(&Part::Perf)
        };
        let named = |team: &String| format!("{team} ({})", class.submissions[team].status);
        if let Some(teams) = listed(self.waiting.iter().filter(matters).map(named)) {
            let message = format!("every mark depends on submissions that are not settled: {teams}");
            let help = "the class's submissions.csv says what each needs; or give the team an override with a `mark`";
            self.problems.push(Problem::error("unsettled", message, help));
        }
    }

    fn is_graded(&self, team: usize, policy: &Policy) -> bool {
        self.matrix.is_team(team) || (policy.solution_competes && Some(team) == self.matrix.solution)
    }

    fn check_names(&mut self, policy: &Policy, class: &Class) {
        let teams = self.matrix.teams.iter().enumerate().filter(|(team, _)| self.is_graded(*team, policy));
        let teams: Vec<_> = teams.map(|(_, name)| name.as_str()).collect();
        let inline = policy.late_hours.iter().map(|one| (&one.value.0, &one.place));
        for (name, place) in inline.chain(policy.overrides.iter().map(|one| (&one.team.value, &one.team.place))) {
            if !teams.contains(&name.as_str()) {
                let (message, help) = (format!("there is no team `{name}`"), suggest(name, teams.iter().copied()));
                self.problems.push(Problem::error("no-match", message, help).at(place.clone()));
            }
        }
        let Some(file) = &policy.late_file else { return };
        for (name, _) in
            class.late_file.iter().filter(|(name, hours)| **hours > 0.0 && self.matrix.team(name).is_none())
        {
            let message = format!("{} says that `{name}` is late, but there is no such team", file.display());
            self.problems.push(Problem::error("no-match", message, suggest(name, teams.iter().copied())));
        }
    }

    /// The grades with their shares, but without marks yet.
    fn compete(&self, policy: &Policy, class: &Class, passes: Passes) -> (Vec<Entrant>, Vec<Grade>) {
        let Self { matrix, rubric, padding, perf, .. } = self;
        let forfeit = |name: &String| match class.state(name) {
            State::Unsettled => Some("its submission is not settled".into()),
            _ => marks::forfeit(policy, name, &class.late_hours(name, policy)),
        };
        let entrant = |(team, name)| Entrant {
            competes: self.is_graded(team, policy) && forfeit(name).is_none(),
            package: matrix.packages.iter().position(|package| package.owner == Some(team)),
            rates: rubric.rates(matrix, team, padding, passes),
        };
        let entrants: Vec<_> = matrix.teams.iter().enumerate().map(entrant).collect();
        let solutions = matrix.packages.iter().position(|package| package.is_solutions);
        let has_tournament = entrants
            .iter()
            .enumerate()
            .any(|(team, own)| self.is_graded(team, policy) && own.rate(own.package).is_some());
        let mut grades = Vec::new();
        for (team, standing) in standings(&entrants, &policy.points).into_iter().enumerate() {
            let name = &matrix.teams[team];
            let has_faults = has_tournament && self.faults_problem.is_none();
            let catches = if has_faults { faults::catches(matrix, rubric, team, passes) } else { Vec::new() };
            let shares = [
                (Part::SolutionTests, entrants[team].rate(solutions).cloned()),
                (Part::Competitive, has_tournament.then(|| standing.competitive.clone())),
                (Part::Coherence, has_tournament.then(|| whole(u8::from(standing.is_coherent)))),
                (
                    Part::Perf,
                    perf.as_ref().map(|perf| perf.scores.get(name).copied().and_then(decimal).unwrap_or_default()),
                ),
                (Part::FaultsCaught, faults::share(&catches)),
            ];
            grades.extend(self.is_graded(team, policy).then(|| Grade {
                team: name.clone(),
                shares: shares.into_iter().filter_map(|(part, share)| Some((part, share?))).collect(),
                standing,
                catches,
                late_hours: class.late_hours(name, policy),
                forfeit: forfeit(name),
                tally: matrix.tally(rubric.jobs(matrix, team)),
                ..Grade::default()
            }));
        }
        (entrants, grades)
    }

    fn weigh(&mut self, policy: &Policy, grades: &[Grade]) {
        let Some(first) = grades.first() else {
            let help = "list each team's executable in the config";
            return self.problems.push(Problem::error("no-teams", "the run has no team to grade", help));
        };
        self.parts = first.shares.keys().copied().collect();
        let weighs_faults = policy.weights.iter().any(|weight| weight.value.0 == Part::FaultsCaught);
        if !weighs_faults && self.run_problems.is_empty() {
            self.warnings.extend(self.faults_problem.clone().map(Problem::into_warning));
        }
        for weight in &policy.weights {
            let (part, name) = (weight.value.0, weight.value.0.name());
            let (why, help) = match part {
                Part::SolutionTests => {
                    ("the solution has no test that counts", "name its package as the solution is named")
                }
                Part::FaultsCaught if self.matrix.faulty.is_empty() => (
                    "the run has no faulty build",
                    "name some under `faulty` in the config, and run the tournament again",
                ),
                Part::Competitive | Part::Coherence | Part::FaultsCaught => {
                    ("no team has a test that counts", "name each package for its team")
                }
                Part::Perf => ("the policy names no perf run", r#"add [perf] with run = "perf/run.jsonl""#),
            };
            if first.shares.contains_key(&part) {
                self.weights.insert(part, weight.value.1.clone());
            } else if let Some(problem) = self.faults_problem.clone().filter(|_| part == Part::FaultsCaught) {
                self.problems.push(problem.at(weight.place.clone()));
            } else if policy.has_own_weights {
                let problem = Problem::error("no-part", format!("`{name}` has a weight, but {why}"), help);
                self.problems.push(problem.at(weight.place.clone()));
            } else if part == Part::SolutionTests || self.matrix.packages.iter().any(|package| !package.is_solutions) {
                let warning = Problem::error("no-part", format!("{why}, so the marks leave out `{name}`"), help);
                self.warnings.push(warning.into_warning());
            }
        }
        if self.weights.is_empty() && !policy.has_own_weights {
            let help = "name each package exactly as its team's executable, or the solution, is named";
            self.problems.push(Problem::error("no-part", "no test counts, so there is nothing to grade", help));
        }
        let overridden = policy.overrides.iter().flat_map(|one| &one.shares);
        // A part that has a weight and is missing has its own problem.
        for share in overridden.filter(|share| {
            !self.weights.contains_key(&share.value.0) && !(weighs_faults && share.value.0 == Part::FaultsCaught)
        }) {
            let message = format!("`{}` has no weight in the mark, so this changes nothing", share.value.0.name());
            let problem = Problem::error("no-part", message, "give it one under [weights], or use `adjust`");
            self.problems.push(problem.at(share.place.clone()));
        }
    }
}
