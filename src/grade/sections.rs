//! The parts of a mark that are worth points: each target that has some, and each part that is marked by hand.

use std::collections::HashSet;

use num::{One, Zero};

use super::exact::{Fraction, decimal, sum};
use super::matrix::Matrix;
use super::policy::{Part, Policy};
use super::rubric::{Passes, Rubric};
use crate::model::Header;
use crate::util::problem::Problem;

/// The other columns of the table of grades, besides the parts.
const COLUMNS: [&str; 9] =
    ["team", "defence", "offence", "points", "late_hours", "slip_days", "slip_days_left", "mark", "notes"];

/// A target that is worth points, or a part that is marked by hand.
#[cfg_attr(feature = "python", pyo3::pyclass(frozen, get_all, module = "gantlet._core"))]
#[derive(Clone, Default)]
pub struct Section {
    pub name: String,
    pub points: Fraction,
    pub is_bonus: bool,
    pub is_all_or_nothing: bool,
    pub is_manual: bool,
    /// Its tests that count.
    pub tests: Vec<usize>,
}

impl Section {
    /// None if it has no test that earns points.
    pub fn share(&self, matrix: &Matrix, rubric: &Rubric, team: usize, passes: Passes) -> Option<Fraction> {
        let share = rubric.share(matrix, team, &self.tests, passes)?;
        Some(if self.is_all_or_nothing && !share.is_one() { Fraction::zero() } else { share })
    }
}

pub struct Sections {
    /// The targets in the config's order, and then the parts that are marked by hand.
    pub all: Vec<Section>,
    /// The instructor's tests that count, and that are in no section. They make up `solution_tests`.
    pub others: Vec<usize>,
}

impl Sections {
    pub fn of(header: &Header, matrix: &Matrix, rubric: &Rubric, policy: &Policy) -> Self {
        let tests = |name: Option<&str>| tests_in(matrix, name).filter(|test| rubric.counts(*test)).collect();
        let targets = header.sections.iter().map(|section| Section {
            name: section.name.clone(),
            points: decimal(section.points).unwrap_or_default(),
            is_bonus: section.is_bonus,
            is_all_or_nothing: section.is_all_or_nothing,
            is_manual: false,
            tests: tests(Some(&section.name)),
        });
        let by_hand = policy.manual.iter().map(|part| Section {
            name: part.name.clone(),
            points: part.points.clone(),
            is_bonus: part.is_bonus,
            is_manual: true,
            ..Section::default()
        });
        Self { all: targets.chain(by_hand).collect(), others: tests(None) }
    }

    pub fn bonus(&self) -> Fraction {
        sum(self.all.iter().filter(|section| section.is_bonus).map(|section| &section.points))
    }

    pub fn out_of_nothing() -> Problem {
        Problem::error("bad-section", "the mark is out of 0 points", "give points to a section that is not a bonus")
    }

    /// Each way in which some points, or some tests, would have no effect on a mark.
    pub fn problems(&self, matrix: &Matrix, rubric: &Rubric, policy: &Policy) -> Vec<Problem> {
        let mut problems = Vec::new();
        let mut refuse = |message: String, help: &str| problems.push(Problem::error("bad-section", message, help));
        let mut taken: HashSet<_> = COLUMNS.into_iter().chain(Part::ALL.map(Part::name)).collect();
        for section in &self.all {
            let Section { name, tests, .. } = section;
            if !taken.insert(name) {
                refuse(format!("two columns of the grades would be named `{name}`"), "give the section another name");
            }
            if section.is_manual || section.points.is_zero() {
                continue;
            }
            if tests.iter().all(|test| rubric.worth[*test] == 0) {
                let why = match tests_in(matrix, Some(name)).next().map(|at| (&matrix.tests[at].id, at)) {
                    None => "the run has no test of yours in it".into(),
                    Some((id, at)) => match rubric.exclusions[at].as_ref().filter(|_| tests.is_empty()) {
                        Some((_, why)) => format!("none of its tests counts, such as {id} ({why})"),
                        None => "each of its tests is worth 0".into(),
                    },
                };
                let help = "give it a test that counts, or give it `points = 0`";
                refuse(format!("nobody can earn the points of the section `{name}`, since {why}"), help);
            }
            let uneven = tests.windows(2).find(|pair| rubric.worth[pair[0]] != rubric.worth[pair[1]]);
            if let Some(pair) = uneven.filter(|_| section.is_all_or_nothing) {
                let (one, other) = (&matrix.tests[pair[0]].id, &matrix.tests[pair[1]].id);
                let message =
                    format!("`{name}` is all or nothing, so the different points of {one} and {other} have no effect");
                refuse(message, "remove the tests' own points, or `all_or_nothing`");
            }
        }
        let is_unweighted = !self.all.is_empty() && policy.own_weight(Part::SolutionTests).is_none();
        if let Some(test) = self.others.first().filter(|_| is_unweighted) {
            let id = &matrix.tests[*test].id;
            let help = "give its target `points`, which may be 0; or give all such tests their points in the policy, \
                        as with `weights = { solution_tests = 80 }`";
            refuse(format!("the mark is made of points, but the target of {id} has none"), help);
        }
        problems
    }
}

/// The instructor's tests in the section, or in none. A team's own tests are only for the tournament.
fn tests_in<'a>(matrix: &'a Matrix, name: Option<&'a str>) -> impl Iterator<Item = usize> + 'a {
    let own = matrix.packages.iter().filter(|package| package.is_solutions).flat_map(|package| package.tests.clone());
    own.filter(move |test| matrix.tests[*test].section.as_deref() == name)
}
