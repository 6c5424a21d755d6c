//! A whole class, scored under one policy.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use num::Zero;

use super::class::{Class, Lateness, State, listed};
use super::exact::{decimal, whole};
use super::marks::{self, Grade, Weights};
use super::matrix::{JobIndex, Matrix};
use super::perf_part::PerfPart;
use super::policy::{Part, Placed, Policy};
use super::rubric::{Passes, Rubric};
use super::sections::{Section, Sections};
use super::standings::{Entrant, standings};
use super::{faults, run_problems, warnings};
use crate::run::Run;
use crate::util::problem::{Problem, RunError};
use crate::util::text::suggest;

pub struct Scores {
    pub matrix: Matrix,
    pub rubric: Rubric,
    pub sections: Sections,
    /// For each package.
    pub padding: Vec<usize>,
    /// One for each of the matrix's teams.
    pub entrants: Vec<Entrant>,
    pub perf: Option<PerfPart>,
    /// Why the faulty builds cannot measure the teams' tests.
    faults_problem: Option<Problem>,
    /// The parts that this class has, whether or not they have a weight.
    pub parts: Vec<Part>,
    pub weights: Weights,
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
        let matrix = Matrix::of(run, policy)?;
        let timed =
            |file: &Placed<PathBuf>| PerfPart::of(&file.value, policy).map_err(|why| why.at(file.place.clone()));
        let (perf, perf_problem) = match policy.perf_run.as_ref().map(timed).transpose() {
            Ok(perf) => (perf, None),
            Err(problem) => (None, Some(problem)),
        };
        let rubric = Rubric::of(run, &matrix, policy, perf.as_ref())?;
        let is_listed = |team: usize| class.state(&matrix.teams[team]) != State::Ready;
        let mut scores = Self {
            padding: matrix.packages.iter().map(|package| rubric.padding(package, policy.minimum_tests)).collect(),
            run_problems: run_problems::find(run, &matrix, &rubric)?,
            problems: rubric.unmatched.clone(),
            warnings: [policy.warnings.clone(), warnings::find(run, &matrix, &rubric, is_listed)].concat(),
            entrants: Vec::new(),
            faults_problem: faults::problem(run, &matrix, &rubric)?,
            parts: Vec::new(),
            weights: Weights::default(),
            sections: Sections::of(&run.header, &matrix, &rubric, policy),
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
        if scores.weights.each.keys().eq([Part::Perf.name()]) {
            scores.run_problems.retain(|problem| !["no-solution", "unowned-package"].contains(&&*problem.code));
        }
        scores.problems.extend(class.unchosen_penalty(policy));
        scores.check_settled(policy, class);
        // An unreadable perf run is reported alone, because the other problems may follow from it.
        scores.problems = perf_problem.map_or(scores.problems, |problem| vec![problem]);
        if let Some(perf) = scores.perf.as_ref().filter(|_| scores.weighs(Part::Perf)) {
            let is_given = |grade: &&Grade| policy.overrides_of(&grade.team).any(|one| one.gives(Part::Perf.name()));
            let teams = grades.iter().filter(|grade| !is_given(grade));
            scores.run_problems.extend(teams.filter_map(|grade| perf.problem(&grade.team, &run.header)));
        }
        if scores.problems.is_empty() {
            scores.grades = scores.marked(policy, grades);
            scores.find_ranges(policy, class);
        }
        Ok(scores)
    }

    fn weighs(&self, part: Part) -> bool {
        self.weights.each.contains_key(part.name())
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
        let is_out = |team: &str| marks::forfeit(policy, team, &Lateness::default()).is_some();
        let matters = |team: &&String| {
            let is_rival = self.weighs(Part::Competitive) && !is_out(team);
            is_rival || self.weighs(Part::Perf)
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
        let Self { matrix, rubric, padding, perf, sections, .. } = self;
        let forfeit = |name: &String| match class.state(name) {
            State::Unsettled => Some("its submission is not settled".into()),
            _ => marks::forfeit(policy, name, &class.lateness(name, policy)),
        };
        let entrant = |(team, name)| Entrant {
            competes: self.is_graded(team, policy) && forfeit(name).is_none(),
            package: matrix.packages.iter().position(|package| package.owner == Some(team)),
            rates: rubric.rates(matrix, team, padding, passes),
        };
        let entrants: Vec<_> = matrix.teams.iter().enumerate().map(entrant).collect();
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
                (Part::SolutionTests, rubric.share(matrix, team, &sections.others, passes)),
                (Part::Competitive, has_tournament.then(|| standing.competitive.clone())),
                (Part::Coherence, has_tournament.then(|| whole(u8::from(standing.is_coherent)))),
                (
                    Part::Perf,
                    perf.as_ref().map(|perf| perf.scores.get(name).copied().and_then(decimal).unwrap_or_default()),
                ),
                (Part::FaultsCaught, faults::share(&catches)),
            ];
            let mut shares: BTreeMap<_, _> =
                shares.into_iter().filter_map(|(part, share)| Some((part.name().to_string(), share?))).collect();
            let (mut comments, mut lacks) = (BTreeMap::new(), Vec::new());
            for section @ Section { name: part, .. } in &sections.all {
                let by_hand = class.by_hand.get(part).and_then(|marks| marks.get(name)).filter(|_| section.is_manual);
                let share = by_hand.map(|mark| &mark.points / &section.points);
                if section.is_manual && share.is_none() && !policy.overrides_of(name).any(|one| one.gives(part)) {
                    lacks.push(part.clone());
                    continue;
                }
                let share = share.or_else(|| section.share(matrix, rubric, team, passes));
                shares.insert(part.clone(), share.unwrap_or_default());
                let comment = by_hand.map(|mark| &mark.comment).filter(|comment| !comment.is_empty());
                comments.extend(comment.map(|comment| (part.clone(), comment.clone())));
            }
            grades.extend(self.is_graded(team, policy).then(|| Grade {
                team: name.clone(),
                shares,
                comments,
                lacks,
                standing,
                catches,
                lateness: class.lateness(name, policy),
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
        self.parts = Part::ALL.into_iter().filter(|part| first.shares.contains_key(part.name())).collect();
        let has_sections = !self.sections.all.is_empty();
        let weighs_faults = policy.weights.iter().any(|weight| weight.value.0 == Part::FaultsCaught);
        if !weighs_faults && self.run_problems.is_empty() {
            self.warnings.extend(self.faults_problem.clone().map(Problem::into_warning));
        }
        // Beside sections a weight is a number of points, and the built-in ones were not chosen as such.
        for weight in policy.weights.iter().filter(|_| policy.has_own_weights || !has_sections) {
            let (part, name) = (weight.value.0, weight.value.0.name());
            let (why, help) = match part {
                Part::SolutionTests if has_sections => {
                    ("each of your tests that counts is in a section, with its points", "remove this weight")
                }
                Part::SolutionTests => {
                    ("the solution has no test that counts", "name its package as the solution is named")
                }
                Part::FaultsCaught if self.matrix.faulty.is_empty() => (
                    "the run has no faulty build",
                    "name some under `faulty` in a gantlet.toml, and run the tournament again",
                ),
                Part::Competitive | Part::Coherence | Part::FaultsCaught => {
                    ("no team has a test that counts", "name each package for its team")
                }
                Part::Perf => ("the policy names no perf run", r#"add [perf] with run = "perf/run.jsonl""#),
            };
            if self.parts.contains(&part) {
                self.weights.each.insert(name.into(), weight.value.1.clone());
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
        if has_sections {
            self.weigh_sections(policy);
        } else if self.weights.each.is_empty() && !policy.has_own_weights {
            let help = "name each package exactly as its team's executable, or the solution, is named";
            self.problems.push(Problem::error("no-part", "no test counts, so there is nothing to grade", help));
        }
        let overridden = policy.overrides.iter().flat_map(|one| &one.shares);
        // A part that has a weight and is missing has its own problem.
        for Placed { value: (name, _), place } in overridden.filter(|share| {
            let name = &share.value.0;
            self.weights.each.get(name).is_none_or(Zero::is_zero)
                && !(weighs_faults && name == Part::FaultsCaught.name())
        }) {
            let problem = if self.weights.each.contains_key(name) || Part::ALL.map(Part::name).contains(&name.as_str())
            {
                let message = format!("`{name}` has no weight in the mark, so this changes nothing");
                Problem::error("no-part", message, "give it one under [weights], or use `adjust`")
            } else {
                let help = suggest(name, self.sections.all.iter().map(|section| section.name.as_str()));
                Problem::error("no-match", format!("there is no section `{name}`"), help)
            };
            self.problems.push(problem.at(place.clone()));
        }
    }

    fn weigh_sections(&mut self, policy: &Policy) {
        self.problems.extend(self.sections.problems(&self.matrix, &self.rubric, policy));
        self.weights.each.extend(self.sections.all.iter().map(|one| (one.name.clone(), one.points.clone())));
        self.weights.bonus = self.sections.bonus();
        if self.parts.contains(&Part::Competitive) && !policy.has_own_weights {
            let message = "the mark is made of points, but the tournament of the teams' own tests has none";
            let help = "give it some in the policy, as with `weights = { competitive = 20 }`";
            self.problems.push(Problem::error("bad-section", message, help));
        }
        if self.problems.is_empty() && self.weights.available().is_zero() {
            self.problems.push(Sections::out_of_nothing());
        }
    }
}
