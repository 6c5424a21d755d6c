//! What a search found, in the forms that are shown, written and measured.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::oracle::{Run, Subject, Verdict};
use super::shrink::Obstacle;
use super::test::Program;
use super::{Triage, cover};
use crate::model::{Cause, TestResult};
use crate::snapshot::Objection;

/// How many runs of each kind are made to rank lines.
const MOST_VARIANTS: usize = 8;
const MOST_TESTS: usize = 4;

/// A bug's place among those that were found, with its failures.
pub struct Group {
    pub bug: usize,
    /// Those that it explains best.
    pub failures: Vec<usize>,
    /// All that show it.
    pub caught_by: Vec<usize>,
}

/// A run whose coverage bears on where a bug is.
pub struct Probe {
    pub subject: Arc<Subject>,
    pub program: Program,
    pub fails: bool,
    /// It differs from the example in one token.
    pub is_variant: bool,
}

impl Triage {
    /// The largest group comes first. A test is in one group for each executable, whatever its toolchains.
    pub(super) fn groups(&self) -> Vec<Group> {
        let (bugs, causes) = &*self.found.lock().unwrap();
        let mut groups: Vec<_> =
            (0..bugs.len()).map(|bug| Group { bug, failures: Vec::new(), caught_by: Vec::new() }).collect();
        let key = |at: usize| (&self.failed[at].result.bundle.executable, &self.failed[at].result.identity.id);
        let mut homes = BTreeMap::new();
        for (at, causes) in causes.iter().enumerate() {
            causes.iter().for_each(|bug| groups[*bug].caught_by.push(at));
            homes.entry(key(at)).or_insert((causes[0], at));
        }
        // A bug that always comes second in its tests still needs one of them, for each executable that has it.
        let mut sizes = HashMap::<_, usize>::new();
        homes.iter().for_each(|((executable, _), (bug, _))| *sizes.entry((*bug, *executable)).or_default() += 1);
        for Group { bug, caught_by, .. } in &groups {
            for at in caught_by {
                let (executable, home) = (key(*at).0, homes.get_mut(&key(*at)).expect("each failure has one"));
                if !sizes.contains_key(&(*bug, executable)) && sizes[&(home.0, executable)] > 1 {
                    sizes.entry((home.0, executable)).and_modify(|size| *size -= 1);
                    sizes.insert((*bug, executable), 1);
                    *home = (*bug, *at);
                }
            }
        }
        homes.into_values().for_each(|(bug, at)| groups[bug].failures.push(at));
        groups.retain(|group| !group.failures.is_empty());
        groups.iter_mut().for_each(|group| group.failures.sort());
        groups.sort_by_cached_key(|group| {
            let executables: BTreeSet<_> = group.failures.iter().map(|at| key(*at).0).collect();
            (
                bugs[group.bug].example.is_err(),
                std::cmp::Reverse((executables.len(), group.failures.len())),
                group.failures[0],
            )
        });
        groups
    }

    /// The ids of the fewest tests that show every bug of every executable, and whether fewer are impossible.
    pub(super) fn smallest_suite(&self, groups: &[Group]) -> (Vec<String>, bool) {
        let ids: BTreeSet<_> = self.failed.iter().map(|failed| &failed.result.identity.id).collect();
        let (ids, mut needs) = (Vec::from_iter(ids), BTreeMap::<_, BTreeSet<_>>::new());
        for (group, at) in groups.iter().flat_map(|group| group.caught_by.iter().map(move |at| (group, at))) {
            let result = &self.failed[*at].result;
            needs
                .entry((group.bug, &result.bundle.executable))
                .or_default()
                .extend(ids.binary_search(&&result.identity.id));
        }
        let (chosen, is_least) = cover::smallest(needs.into_values().collect());
        (chosen.into_iter().map(|at| ids[at].clone()).collect(), is_least)
    }

    /// Runs each example once more, to show how it fails. One that no longer fails is given up.
    pub(super) fn run_examples(&self) {
        for bug in &mut self.found.lock().unwrap().0 {
            let (Ok(example), origin) = (&bug.example, &self.failed[bug.origin]) else { continue };
            let is_hang = bug.failure.symptom.is_hang() && origin.failure.symptom.is_hang();
            let result = |holder: &Arc<Subject>| {
                let outcome = self.oracle.judge(holder, example, Run { is_patient: !is_hang, env: None });
                let mut outcome = outcome.filter(|outcome| outcome.is_failure())?;
                // It was seen to hang with its whole timeout, so the reason must not name the short one.
                if is_hang {
                    outcome.why = origin.result.outcome.why.clone();
                }
                let (identity, bundle) = (holder.test.case.identity.clone(), holder.setup.bundle.clone());
                Some(Arc::new(TestResult { identity, bundle, outcome, ..(*origin.result).clone() }))
            };
            bug.results = bug.holders.iter().filter_map(result).collect();
            if bug.results.is_empty() {
                (bug.example, bug.holders) = (Err(Obstacle::Unsteady), Vec::new());
            }
        }
    }

    /// The example as a whole test at `path`, with any files that go beside it.
    pub(super) fn whole_test(&self, bug: usize, path: &Path) -> Result<Vec<(PathBuf, Vec<u8>)>, Objection> {
        let found = self.found.lock().unwrap();
        let (Ok(example), [subject, ..]) = (&found.0[bug].example, &found.0[bug].holders[..]) else {
            return Err(Objection::new("it was not shrunk", ""));
        };
        let project = &self.oracle.plan.project;
        let mut run = example.clone();
        // The added lines may move an error at the end of the file, so the answer is that for the whole test.
        for _ in 0..3 {
            let answer = self.oracle.answer(subject, &run).map(|answer| answer.outputs).unwrap_or_default();
            let outputs = answer.iter().map(|(stream, hash)| Ok((stream.clone(), self.oracle.store.get(hash)?)));
            let writes = subject.test.written(example, outputs.collect::<std::io::Result<_>>()?, path, project)?;
            run.source = writes[writes.len() - 1].1.clone();
            let now = self.oracle.answer(subject, &run).map(|answer| answer.outputs).unwrap_or_default();
            if now == answer && self.oracle.verdict(subject, &run).failure().is_some() {
                return Ok(writes);
            }
        }
        let help = "check that the target's `comment` starts a comment in this language";
        Err(Objection::new("with its directives added, the small test no longer fails in the same way", help))
    }

    /// The example, its variants, some other tests that show the bug, and some that pass.
    pub(super) fn probes(&self, group: &Group, all: bool) -> Vec<Probe> {
        let found = self.found.lock().unwrap();
        let bug = &found.0[group.bug];
        let own = |at: &usize| self.failed[*at].subject.clone();
        let Some(subject) = bug.holders.first().cloned().or_else(|| own(&bug.origin)) else { return Vec::new() };
        let (example, bundle) = (bug.example.as_ref().unwrap_or(&subject.test.program), &subject.setup.bundle);
        let probe = |subject: &Arc<Subject>, program: &Program, fails, is_variant| Probe {
            subject: subject.clone(),
            program: program.clone(),
            fails,
            is_variant,
        };
        let mut probes = vec![probe(&subject, example, true, false)];
        if !all {
            return probes;
        }
        let variants = if bug.example.is_ok() { self.suite(&bundle.bundle).variants(example) } else { Vec::new() };
        // Without a solution, a variant that ends well is as near to a pass as can be known.
        let passes = |program: &&Program| match self.oracle.verdict(&subject, program) {
            Verdict::Fails(failure) => subject.solution.is_none() && failure.symptom.is_wrong_output(),
            verdict => verdict == Verdict::Passes,
        };
        // The rarest token is what the bug is about, so it gets the most variants.
        let amounts = [MOST_VARIANTS].into_iter().chain(std::iter::repeat(1));
        let passing = variants.iter().zip(amounts).flat_map(|(choices, most)| choices.iter().filter(passes).take(most));
        probes.extend(passing.take(2 * MOST_VARIANTS).map(|program| probe(&subject, program, false, true)));
        // A rightly rejected variant reaches the lines that report any error, which are not the bug's.
        if bug.failure.symptom.cause == Some(Cause::ExitStatus) {
            let is_rejected = |program: &&Program| self.oracle.verdict(&subject, program) == Verdict::Invalid;
            probes.extend(
                variants.iter().flatten().find(is_rejected).map(|program| probe(&subject, program, false, true)),
            );
        }
        // A group that only looks alike may hold several bugs, so its other tests say nothing of this one.
        let others = group
            .failures
            .iter()
            .filter(|_| bug.example.is_ok())
            .filter_map(own)
            .filter(|it| it.setup.bundle == *bundle);
        probes.extend(others.take(MOST_TESTS).map(|other| probe(&other, &other.test.program, true, false)));
        let passed = self.passed.get(&bundle.bundle).into_iter().flatten().take(2 * MOST_TESTS);
        let passed = passed.filter_map(|test| self.oracle.subject(test.clone(), &bundle.bundle, None)).map(Arc::new);
        probes.extend(passed.map(|other| probe(&other, &other.test.program, false, false)));
        probes
    }
}
