//! All that a whole run rests on, so that a repeat can check each thing once and take the run as it is.
//!
//! A test file's job is made from its case and its bundle. So one job of each case and one of each bundle, the
//! *witnesses*, show a change to any of them. A job of any other kind is its own witness.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::readings::{Reading, Readings};
use super::{Run, stored};
use crate::model::{Body, Planned, Report, Setup, milliseconds};
use crate::plan::Plan;
use crate::util::digest::{Hash, Hasher, add, short};
use crate::util::text::json;

#[derive(Serialize, Deserialize)]
pub struct Basis {
    /// The hash of the plan, and that of its witnesses' keys.
    plan: String,
    jobs: String,
    /// Each path that any job looked at, and the hash of what was there and of the variables.
    read: Reading,
    state: String,
    /// The places of the results for which nothing was run.
    unrun: Vec<Range<usize>>,
}

/// What a run notes for its basis as it goes.
pub struct Evidence {
    /// Each witness, with its key once its job has been made.
    keys: Mutex<BTreeMap<usize, Option<Hash>>>,
    unrun: Mutex<Vec<usize>>,
    is_spoilt: AtomicBool,
}

fn witnesses(plan: &Plan) -> Vec<usize> {
    let (mut cases, mut bundles) = (HashSet::new(), HashSet::new());
    let is_witness = |index: &usize| {
        let Planned { setup, case, .. } = &plan.jobs[*index];
        match &case.body {
            Body::File(test) => {
                let is_new_case = setup.absence.is_none() && cases.insert((Arc::as_ptr(case), &setup.toolchain.name));
                bundles.insert((Arc::as_ptr(setup), case.target, test.script.is_some())) || is_new_case
            }
            Body::Settled(_) => cases.insert((Arc::as_ptr(case), &setup.toolchain.name)),
            _ => !plan.follows(*index),
        }
    };
    (0..plan.jobs.len()).filter(is_witness).collect()
}

/// All that makes a result out of a report. The header has the hashes of the tests and the programs.
fn hash_of_plan(plan: &Plan) -> String {
    let (project, mut hasher) = (&plan.project, Hasher::new());
    let mut note = |text: String| add(&mut hasher, text.as_bytes());
    note(json(&plan.header(plan.jobs.len())));
    for file in project.file.iter().chain(&project.extended).chain([&plan.engine]) {
        note(format!("{:?}", plan.digests.of_file(file)));
    }
    for list in project.targets.iter().filter_map(|target| target.upkeep.known.as_ref()) {
        list.entries.iter().for_each(|entry| note(json(&(&entry.pattern, &entry.why, entry.line))));
    }
    for bundle in plan.jobs.chunk_by(|a, b| Arc::ptr_eq(&a.setup, &b.setup)) {
        let Setup { bundle, executable, runtime, env, absence, .. } = &*bundle[0].setup;
        note(json(&(bundle, executable, runtime, env, absence)));
    }
    for Planned { case, .. } in plan.distinct() {
        note(json(&(&case.identity, case.line)));
        match &case.body {
            Body::File(test) => note(json(&test.expected_lines)),
            Body::Part(_, part) => note(format!("{part:?}")),
            _ => {}
        }
    }
    short(hasher.finalize())
}

fn key_of_unrun(report: &Report) -> Hash {
    blake3::hash(json(report).as_bytes())
}

fn hash_of_keys(keys: impl Iterator<Item = Option<Hash>>) -> Option<String> {
    let mut hasher = Hasher::new();
    for key in keys {
        hasher.update(key?.as_bytes());
    }
    Some(short(hasher.finalize()))
}

impl Evidence {
    pub fn new(plan: &Plan) -> Self {
        let keys = Mutex::new(witnesses(plan).into_iter().map(|index| (index, None)).collect());
        Self { keys, unrun: Mutex::default(), is_spoilt: AtomicBool::new(false) }
    }

    pub fn note_key(&self, index: usize, key: Hash) {
        self.keys.lock().unwrap().entry(index).and_modify(|known| _ = known.get_or_insert(key));
    }

    pub fn note_unrun(&self, index: usize, report: &Report) {
        self.unrun.lock().unwrap().push(index);
        self.keys.lock().unwrap().entry(index).and_modify(|known| *known = Some(key_of_unrun(report)));
    }

    /// Says that some result holds for no later run.
    pub fn spoil(&self) {
        self.is_spoilt.store(true, Ordering::SeqCst);
    }

    /// None unless a repeat would reuse every result of `run`, which has ended.
    pub fn basis(&self, readings: &Readings, run: &Run) -> Option<Basis> {
        let (plan, closing) = (&readings.plan, run.closing.as_ref()?);
        let is_whole = !closing.interrupted && run.stats.cancelled + run.stats.errors == 0;
        if !is_whole || !closing.changed.is_empty() || self.is_spoilt.load(Ordering::SeqCst) {
            return None;
        }
        let (read, state) = readings.all_as_found()?;
        let jobs = hash_of_keys(self.keys.lock().unwrap().values().copied())?;
        Some(Basis { plan: hash_of_plan(plan), jobs, read, state: short(state), unrun: self.unrun_in(plan, run) })
    }

    fn unrun_in(&self, plan: &Plan, run: &Run) -> Vec<Range<usize>> {
        let unrun = self.unrun.lock().unwrap();
        let jobs = unrun.iter().flat_map(|index| &plan.jobs[plan.sharing(*index)]);
        let jobs: HashSet<_> = jobs.map(|it| (Arc::as_ptr(&it.setup.bundle), Arc::as_ptr(&it.case.identity))).collect();
        let is_unrun = |at: &usize| {
            let verdict = &run.verdicts[*at];
            jobs.contains(&(Arc::as_ptr(&verdict.bundle), Arc::as_ptr(&verdict.case)))
        };
        let places: Vec<_> = (0..run.verdicts.len()).filter(is_unrun).collect();
        places.chunk_by(|a, b| a + 1 == *b).map(|places| places[0]..places[0] + places.len()).collect()
    }
}

impl Basis {
    /// The run in `file`, with its results marked as reused, if the plan would only repeat it. It starts no program.
    pub fn repeated(&self, plan: &Arc<Plan>, file: &Path) -> Option<Run> {
        let key = |index: usize| {
            let planned = &plan.jobs[index];
            let made = match planned.is_shared() {
                true => plan.job_for_all(&plan.jobs[plan.sharing(index)]),
                false => plan.job_without_asking(planned)?,
            };
            Some(made.map_or_else(|report| key_of_unrun(&report), |job| plan.key(planned, &job).0))
        };
        let holds = hash_of_plan(plan) == self.plan
            && hash_of_keys(witnesses(plan).into_iter().map(key))? == self.jobs
            && short(Readings::new(plan.clone()).all_now(&self.read)?) == self.state;
        if !holds {
            return None;
        }
        let was_run = |place: usize| {
            let next = self.unrun.partition_point(|places| places.end <= place);
            self.unrun.get(next).is_none_or(|places| place < places.start)
        };
        let duration_ms = milliseconds(plan.began.elapsed().unwrap_or_default());
        stored::open_as(file, Some(stored::Repeat { was_run: &was_run, duration_ms })).ok()
    }
}
