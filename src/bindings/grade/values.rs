//! The figures of a graded class, as Python values.

use std::collections::BTreeMap;

use pyo3::prelude::*;

use crate::bindings::macros::python_methods;
use crate::grade::exact::Fraction;
use crate::grade::{self, JobIndex, MarkChange, Matrix, Rubric, SlipDays, Standing, Tally};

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

/// A part of the mark that is given by hand.
#[pyclass(frozen, get_all, module = "gantlet._core")]
pub struct ManualPart {
    name: String,
    file: std::ffi::OsString,
    points: Fraction,
}

impl ManualPart {
    pub fn new(part: &grade::ManualPart) -> Self {
        Self { name: part.name.clone(), file: part.file.clone().into(), points: part.points.clone() }
    }
}

#[pyclass(frozen, get_all, module = "gantlet._core")]
pub struct GradedTest {
    id: String,
    package: String,
    path: String,
    hash: Option<String>,
    points: f64,
    section: Option<String>,
    title: Option<String>,
    hint: Option<String>,
    has_toolchain: bool,
    /// Why it counts for nobody.
    excluded: Option<String>,
    is_withheld: bool,
    is_invalid: bool,
}

impl GradedTest {
    pub fn all(matrix: &Matrix, rubric: &Rubric) -> Vec<Self> {
        let tests = matrix.tests.iter().enumerate().map(|(at, test)| Self {
            id: test.id.clone(),
            package: matrix.package_of(at).name.clone(),
            path: test.path.clone(),
            hash: test.hash.clone(),
            points: rubric.points(at),
            section: test.section.clone().filter(|_| matrix.package_of(at).is_solutions),
            title: test.title.clone(),
            hint: test.hint.clone(),
            has_toolchain: matrix.has_toolchain(at),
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
        shares: BTreeMap<String, Fraction> = self.grade.shares.clone();
        /// Its points in each section, and in each part that has a weight.
        earned: BTreeMap<String, Fraction> = self.grade.earned.clone();
        /// For each part that is marked by hand and has a comment.
        comments: BTreeMap<String, String> = self.grade.comments.clone();
        /// The parts that are yet to be marked by hand. If there are any, the team has no mark.
        lacks: Vec<String> = self.grade.lacks.clone();
        slip_days: Option<SlipDays> = self.grade.lateness.slip_days;
        /// For each faulty build, the first of the team's tests that catches it. Empty without `faults_caught`.
        catches: Vec<Option<usize>> = self.grade.catches.clone();
        late_hours: Fraction = self.grade.lateness.hours.clone();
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
