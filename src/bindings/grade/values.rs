//! The figures of a graded class, as Python values.

use std::collections::BTreeMap;

use pyo3::prelude::*;

use crate::bindings::macros::python_methods;
use crate::grade::exact::Fraction;
use crate::grade::{self, JobIndex, MarkChange, Matrix, Part, Rubric, Standing, Tally};

/// A job that passed only some of its runs.
#[pyclass(frozen, get_all, module = "gantlet._core")]
pub struct UnsteadyJob {
    pub job: JobIndex,
    pub passes: u32,
    pub runs: u32,
}

#[pyclass(frozen, get_all, module = "gantlet._core")]
pub struct Package {
    name: String,
    /// Its tests are those from `first` up to `end`.
    first: usize,
    end: usize,
    owner: Option<usize>,
    is_solutions: bool,
    /// How many trivial tests are added to reach the policy's minimum.
    padding: usize,
}

impl Package {
    pub fn new(&grade::Package { ref name, ref tests, owner, is_solutions }: &grade::Package, padding: usize) -> Self {
        Self { name: name.clone(), first: tests.start, end: tests.end, owner, is_solutions, padding }
    }
}

#[pyclass(frozen, get_all, module = "gantlet._core")]
pub struct GradedTest {
    id: String,
    package: String,
    path: String,
    hash: Option<String>,
    points: f64,
    /// Why it counts for nobody.
    excluded: Option<String>,
    is_withheld: bool,
    is_invalid: bool,
}

impl GradedTest {
    pub fn all(matrix: &Matrix, rubric: &Rubric) -> Vec<Self> {
        let tests = matrix.tests.iter().enumerate().map(|(at, test)| Self {
            id: test.id.clone(),
            package: test.package.clone(),
            path: test.path.clone(),
            hash: test.hash.clone(),
            points: rubric.points(at),
            excluded: rubric.exclusions[at].as_ref().map(|(_, words)| words.clone()),
            is_withheld: rubric.is_withheld[at],
            is_invalid: !rubric.counts(at) && matrix.is_invalid(at),
        });
        tests.collect()
    }
}

/// One team's exact figures.
#[pyclass(frozen, module = "gantlet._core")]
pub struct Marks {
    pub grade: grade::Grade,
    pub place: usize,
}

python_methods! {
    class Marks;

    getters(self) {
        team: &str = &self.grade.team;
        standing: Standing = self.grade.standing.clone();
        shares: BTreeMap<&'static str, Fraction> = by_name(&self.grade.shares);
        /// For each faulty build, the first of the team's tests that catches it. Empty without `faults_caught`.
        catches: Vec<Option<usize>> = self.grade.catches.clone();
        late_hours: Fraction = self.grade.late_hours.clone();
        forfeit: Option<&str> = self.grade.forfeit.as_deref();
        weighted: Fraction = self.grade.weighted.clone();
        changes: Vec<MarkChange> = self.grade.changes.clone();
        mark: Fraction = self.grade.mark.clone();
        tally: Tally = self.grade.tally;
        /// The lowest and the highest mark that chance could have given, if they differ.
        range: Option<(Fraction, Fraction)> = self.grade.range.clone();
        /// The team's index.
        place: usize = self.place;
    }
}

/// This sorts the parts by name, which is their order in stored gradings and in feedback.
pub fn by_name(parts: &BTreeMap<Part, Fraction>) -> BTreeMap<&'static str, Fraction> {
    parts.iter().map(|(part, amount)| (part.name(), amount.clone())).collect()
}
