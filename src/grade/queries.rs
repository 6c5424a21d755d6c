//! What reports and feedback ask about a scored class.

use std::collections::BinaryHeap;

use super::matrix::{JobIndex, Package, Tally};
use super::scores::Scores;
use crate::model::Marker;

impl Scores {
    /// The team's jobs in each package: those that count or, if `submitted`, all that were not skipped.
    pub fn tallies(&self, team: usize, toolchain: usize, submitted: bool) -> Vec<Tally> {
        let Self { matrix, rubric, .. } = self;
        let is_in =
            |job: &JobIndex| if submitted { matrix.marker(*job) != Marker::Skip } else { rubric.counts(job.test) };
        let tally = |package: &Package| matrix.tally(matrix.jobs(team, toolchain, package.tests.clone()).filter(is_in));
        matrix.packages.iter().map(tally).collect()
    }

    /// Failures of the tests that count or, if `excluded`, of the others. Tests that are withheld from the team are
    /// left out unless `withheld`.
    pub fn failures(
        &self,
        team: usize,
        toolchain: usize,
        excluded: bool,
        withheld: bool,
    ) -> impl Iterator<Item = JobIndex> {
        let Self { matrix, rubric, .. } = self;
        matrix.jobs(team, toolchain, 0..matrix.tests.len()).filter(move |job| {
            matrix.marker(*job).status().is_failure()
                && rubric.counts(job.test) != excluded
                && (withheld || !rubric.is_withheld[job.test] || matrix.package_of(job.test).owner == Some(team))
        })
    }

    /// At most `most` of these jobs, and their total. They are taken in turn from each team, toolchain and package.
    pub fn sample(&self, jobs: impl Iterator<Item = JobIndex>, most: usize) -> (Vec<JobIndex>, usize) {
        let (mut group, mut turn, mut total) = (None, 0, 0);
        let mut best = BinaryHeap::new();
        for job in jobs {
            let own = Some((job.team, job.toolchain, self.matrix.package_of(job.test).tests.start));
            (turn, group, total) = (if own == group { turn + 1 } else { 0 }, own, total + 1);
            if best.len() < most {
                best.push((turn, job));
            } else if let Some(mut worst) = best.peek_mut().filter(|worst| (turn, job) < **worst) {
                *worst = (turn, job);
            }
        }
        (best.into_sorted_vec().into_iter().map(|(_, job)| job).collect(), total)
    }
}
