//! A whole class, scored under one policy.

use std::collections::BTreeMap;
use std::path::PathBuf;

use num::Zero;

use super::board::Board;
use super::counted::Counted;
use super::doubts;
use super::exact::{Fraction, Text, decimal, whole};
use super::marks::{self, Grade};
use super::policy::{Part, Placed, Policy};
use super::speed::Speed;
use super::standings::{Entrant, standings};
use crate::diagnostic::{Diagnostic, Refusal};
use crate::run::Run;
use crate::text::suggest;

pub struct Scores {
    pub board: Board,
    pub counted: Counted,
    /// For each package.
    pub padding: Vec<usize>,
    /// One for each of the board's teams.
    pub entrants: Vec<Entrant>,
    pub speed: Option<Speed>,
    pub weights: BTreeMap<Part, Text>,
    pub grades: Vec<Grade>,
    /// With any of these, the grades stand only if the marker insists.
    pub doubts: Vec<Diagnostic>,
    /// With any of these, there are no grades.
    pub problems: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

/// By team, from the file that the policy names.
type LateHours = BTreeMap<String, Fraction>;

impl Scores {
    pub fn of(run: &Run, policy: &Policy, late: &LateHours) -> Result<Self, Refusal> {
        let board = Board::of(run)?;
        let timed = |file: &Placed<PathBuf>| Speed::of(&file.value, policy).map_err(|why| why.at(file.place.clone()));
        let (speed, untimed) = match policy.perf_run.as_ref().map(timed).transpose() {
            Ok(speed) => (speed, None),
            Err(problem) => (None, Some(problem)),
        };
        let counted = Counted::of(run, &board, policy, speed.as_ref().map_or(&[], |speed| &speed.programs))?;
        let mut scores = Self {
            padding: board.packages.iter().map(|package| counted.padding(package, policy.minimum_tests)).collect(),
            doubts: doubts::doubts(run, &board, &counted)?,
            problems: counted.slips.clone(),
            warnings: [policy.warnings.clone(), doubts::warnings(run, &board, &counted)].concat(),
            entrants: Vec::new(),
            weights: BTreeMap::new(),
            grades: Vec::new(),
            board,
            counted,
            speed,
        };
        scores.check_names(policy, late);
        // What the policy names may well be in the rest of the run.
        if scores.doubts.iter().any(|doubt| doubt.code.starts_with("partial-")) {
            scores.warnings.extend(scores.problems.drain(..).map(Diagnostic::into_warning));
        }
        let grades = scores.compete(policy, late);
        scores.weigh(policy, &grades);
        // All else that is wrong may follow from this.
        scores.problems = untimed.map_or(scores.problems, |problem| vec![problem]);
        if let Some(speed) = &scores.speed {
            scores.warnings.extend(grades.iter().filter_map(|grade| speed.warning(&grade.team, &run.header)));
            let mut teams = grades.iter().filter(|grade| run.header.solution.as_ref() != Some(&grade.team));
            scores.warnings.extend(teams.find_map(|grade| speed.steered_by(&grade.team)));
        }
        if scores.problems.is_empty() {
            scores.grades = grades.into_iter().map(|grade| grade.marked(policy, &scores.weights)).collect();
        }
        Ok(scores)
    }

    fn is_graded(&self, team: usize, policy: &Policy) -> bool {
        policy.solution_competes || Some(team) != self.board.solution
    }

    fn check_names(&mut self, policy: &Policy, late: &LateHours) {
        let teams = self.board.teams.iter().enumerate().filter(|(team, _)| self.is_graded(*team, policy));
        let teams: Vec<_> = teams.map(|(_, name)| name.as_str()).collect();
        let inline = policy.late_hours.iter().map(|one| (&one.value.0, &one.place));
        for (name, place) in inline.chain(policy.overrides.iter().map(|one| (&one.team.value, &one.team.place))) {
            if !teams.contains(&name.as_str()) {
                let (message, help) = (format!("there is no team `{name}`"), suggest(name, teams.iter().copied()));
                self.problems.push(Diagnostic::error("no-match", message, help).at(place.clone()));
            }
        }
        let Some(file) = &policy.late_file else { return };
        for (name, _) in late.iter().filter(|(name, hours)| !hours.is_zero() && self.board.team(name).is_none()) {
            let message = format!("{} says that `{name}` is late, but there is no such team", file.display());
            self.problems.push(Diagnostic::error("no-match", message, suggest(name, teams.iter().copied())));
        }
    }

    /// The grades, as far as the verdicts decide them.
    fn compete(&mut self, policy: &Policy, late: &LateHours) -> Vec<Grade> {
        let Self { board, counted, padding, speed, .. } = &*self;
        let late_hours = |name: &String| {
            let inline = policy.late_hours.iter().map(|one| &one.value).find(|(team, _)| team == name);
            inline.map(|(_, hours)| hours).or_else(|| late.get(name)).cloned().unwrap_or_default()
        };
        let forfeit = |name: &String| marks::forfeit(policy, name, &late_hours(name));
        let entrant = |(team, name)| Entrant {
            competes: self.is_graded(team, policy) && forfeit(name).is_none(),
            package: board.packages.iter().position(|package| package.owner == Some(team)),
            rates: counted.rates(board, team, padding),
        };
        let entrants: Vec<_> = board.teams.iter().enumerate().map(entrant).collect();
        let solutions = board.packages.iter().position(|package| package.is_solutions);
        let is_held = entrants
            .iter()
            .enumerate()
            .any(|(team, own)| self.is_graded(team, policy) && own.rate(own.package).is_some());
        let mut grades = Vec::new();
        for (team, standing) in standings(&entrants, &policy.points).into_iter().enumerate() {
            let name = &board.teams[team];
            let shares = [
                (Part::SolutionTests, entrants[team].rate(solutions).cloned()),
                (Part::Competitive, is_held.then(|| standing.competitive.clone())),
                (Part::Coherence, is_held.then(|| whole(u8::from(standing.is_coherent)))),
                (
                    Part::Perf,
                    speed.as_ref().map(|speed| speed.scores.get(name).copied().and_then(decimal).unwrap_or_default()),
                ),
            ];
            grades.extend(self.is_graded(team, policy).then(|| Grade {
                team: name.clone(),
                shares: shares.into_iter().filter_map(|(part, share)| Some((part, Text(share?)))).collect(),
                standing,
                late_hours: late_hours(name),
                forfeit: forfeit(name),
                weighted: Fraction::zero(),
                changes: Vec::new(),
                mark: Fraction::zero(),
                unjudged: doubts::unjudged(board, counted, team).filter(|spot| counted.counts(spot.test)).count(),
            }));
        }
        self.entrants = entrants;
        grades
    }

    fn weigh(&mut self, policy: &Policy, grades: &[Grade]) {
        let Some(first) = grades.first() else {
            let help = "list each team's executable in the config";
            return self.problems.push(Diagnostic::error("no-teams", "the run has no team to grade", help));
        };
        for weight in &policy.weights {
            let (part, name) = (weight.value.0, weight.value.0.name());
            let (why, help) = match part {
                Part::SolutionTests => {
                    ("the solution has no test that counts", "name its package as the solution is named")
                }
                Part::Competitive | Part::Coherence => {
                    ("no team has a test that counts", "name each package for its team")
                }
                Part::Perf => ("the policy names no perf run", r#"add [perf] with run = "perf/run.jsonl""#),
            };
            if first.shares.contains_key(&part) {
                self.weights.insert(part, Text(weight.value.1.clone()));
            } else if policy.has_own_weights {
                let problem = Diagnostic::error("no-part", format!("`{name}` has a weight, but {why}"), help);
                self.problems.push(problem.at(weight.place.clone()));
            } else {
                let warning = Diagnostic::error("no-part", format!("{why}, so the marks leave out `{name}`"), help);
                self.warnings.push(warning.into_warning());
            }
        }
        if self.weights.is_empty() && !policy.has_own_weights {
            let help = "name each package exactly as its team's executable, or the solution, is named";
            self.problems.push(Diagnostic::error("no-part", "no test counts, so there is nothing to grade", help));
        }
        if let Some(file) = policy.perf_run.as_ref().filter(|_| !self.weights.contains_key(&Part::Perf)) {
            let warning =
                Diagnostic::error("no-part", "`perf` has no weight in the mark", "give it one under [weights]");
            self.warnings.push(warning.into_warning().at(file.place.clone()));
        }
        let overridden = policy.overrides.iter().flat_map(|one| &one.shares);
        for share in overridden.filter(|share| !self.weights.contains_key(&share.value.0)) {
            let message = format!("`{}` has no weight in the mark, so this changes nothing", share.value.0.name());
            let problem = Diagnostic::error("no-part", message, "give it one under [weights], or use `adjust`");
            self.problems.push(problem.at(share.place.clone()));
        }
    }
}
