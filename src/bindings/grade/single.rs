//! One program's score, as an autograder gives it.

use std::collections::BTreeMap;

use pyo3::prelude::*;

use super::{GradedTest, Policy};
use crate::bindings::macros::python_methods;
use crate::bindings::record::Record;
use crate::grade::Section;
use crate::grade::exact::Fraction;
use crate::grade::single::{Context, Single, SingleJob};

#[pyclass(frozen, module = "gantlet._core")]
pub struct SingleScore(Single);

python_methods! {
    class SingleScore;

    getters(self) {
        /// None if no test counts.
        share: Option<Fraction> = self.0.share.clone();
        sections: Vec<Section> = self.0.sections.clone();
        points: Fraction = self.0.points.clone();
    }

    #[new]
    #[pyo3(signature = (record, policy, *, teams = Vec::new(), is_solution = false, excluded = BTreeMap::new()))]
    fn new(
        py: Python,
        record: &Record,
        policy: &Policy,
        teams: Vec<String>,
        is_solution: bool,
        excluded: BTreeMap<String, String>,
    ) -> PyResult<Self> {
        let context = Context { teams: teams.into_iter().collect(), is_solution, excluded };
        Ok(Self(py.detach(|| Single::of(&record.run(), &policy.0, &context))?))
    }

    /// The jobs that count, by their places among the run's results.
    fn jobs(&self) -> BTreeMap<usize, SingleJob> {
        self.0.jobs.clone()
    }

    fn tests(&self) -> Vec<GradedTest> {
        GradedTest::all(&self.0.matrix, &self.0.rubric)
    }
}
