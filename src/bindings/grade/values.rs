//! The figures of a graded class, as Python values.

use std::collections::BTreeMap;

use pyo3::prelude::*;

use crate::grade::exact::Fraction;
use crate::grade::{self, Matrix, Part, Rubric};

#[pyclass(frozen, get_all, eq, hash, module = "gantlet._core")]
#[derive(Clone, PartialEq, Hash)]
pub struct JobIndex {
    pub team: usize,
    pub toolchain: usize,
    pub test: usize,
}

impl From<grade::JobIndex> for JobIndex {
    fn from(grade::JobIndex { team, toolchain, test }: grade::JobIndex) -> Self {
        Self { team, toolchain, test }
    }
}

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

#[pyclass(frozen, get_all, module = "gantlet._core")]
#[derive(Clone)]
pub struct Tally {
    total: usize,
    passed: usize,
    timeouts: usize,
    unjudged: usize,
    unsteady: usize,
}

impl From<&grade::Tally> for Tally {
    fn from(&grade::Tally { total, passed, timeouts, unjudged, unsteady }: &grade::Tally) -> Self {
        Self { total, passed, timeouts, unjudged, unsteady }
    }
}

/// A team's points in the tournament.
#[pyclass(frozen, get_all, module = "gantlet._core")]
#[derive(Clone)]
pub struct Standing {
    defence: Fraction,
    offence: Fraction,
    coherence: Fraction,
    points: Fraction,
    competitive: Fraction,
    is_coherent: bool,
}

impl From<&grade::Standing> for Standing {
    fn from(standing: &grade::Standing) -> Self {
        let grade::Standing { defence, offence, coherence, points, competitive, is_coherent } = standing.clone();
        Self { defence, offence, coherence, points, competitive, is_coherent }
    }
}

#[pyclass(frozen, get_all, module = "gantlet._core")]
#[derive(Clone)]
pub struct MarkChange {
    /// The part whose share it replaces, or None if it changes the mark itself.
    part: Option<&'static str>,
    before: Fraction,
    after: Fraction,
    why: String,
}

/// One team's exact figures.
#[pyclass(frozen, get_all, module = "gantlet._core")]
pub struct Marks {
    team: String,
    standing: Standing,
    shares: BTreeMap<&'static str, Fraction>,
    late_hours: Fraction,
    forfeit: Option<String>,
    weighted: Fraction,
    changes: Vec<MarkChange>,
    mark: Fraction,
    tally: Tally,
    /// The lowest and the highest mark that chance could have given, if they differ.
    range: Option<(Fraction, Fraction)>,
    /// The team's index.
    place: usize,
}

impl Marks {
    pub fn new(grade: &grade::Grade, place: usize) -> Self {
        let change = |grade::Change { part, before, after, why }: &grade::Change| MarkChange {
            part: part.map(Part::name),
            before: before.clone(),
            after: after.clone(),
            why: why.clone(),
        };
        Self {
            team: grade.team.clone(),
            standing: (&grade.standing).into(),
            shares: by_name(&grade.shares),
            late_hours: grade.late_hours.clone(),
            forfeit: grade.forfeit.clone(),
            weighted: grade.weighted.clone(),
            changes: grade.changes.iter().map(change).collect(),
            mark: grade.mark.clone(),
            tally: (&grade.tally).into(),
            range: grade.range.clone(),
            place,
        }
    }
}

/// The parts are then in alphabetical order, which stored gradings and feedback keep.
pub fn by_name(parts: &BTreeMap<Part, Fraction>) -> BTreeMap<&'static str, Fraction> {
    parts.iter().map(|(part, amount)| (part.name(), amount.clone())).collect()
}

/// One test of the perf run that a policy names.
#[pyclass(frozen, get_all, module = "gantlet._core")]
pub struct TimedProgram {
    id: String,
    toolchain: Option<String>,
    excluded: Option<String>,
    /// In milliseconds, for each team that was right.
    times: BTreeMap<String, f64>,
    shares: BTreeMap<String, f64>,
}

impl From<&grade::TimedProgram> for TimedProgram {
    fn from(program: &grade::TimedProgram) -> Self {
        let grade::TimedProgram { id, toolchain, excluded, times, shares } = program.clone();
        Self { id, toolchain, excluded, times, shares }
    }
}
