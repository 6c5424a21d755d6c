//! The jobs that were slow last time, kept in `.gantlet/`. One that starts last would leave the other CPUs idle.
//!
//! This only orders the starts, so a file that cannot be read or written is passed over.

use std::collections::BTreeMap;
use std::io;

use serde::{Deserialize, Serialize};

use crate::model::{Options, Planned, Project};
use crate::util::files::write_atomically;

const FORMAT: u32 = 1;
const SUFFIX: &str = "timings.json";
/// A quicker job is not worth starting out of turn, which delays the report of the jobs before it.
const LEAST_MS: f32 = 50.0;
const LEAST_TIMES_THE_MEAN: f32 = 2.0;
const MOST_ADDED: usize = 256;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Timings {
    format: u32,
    /// Milliseconds, by bundle and id.
    slow: BTreeMap<String, BTreeMap<String, u64>>,
}

impl Timings {
    fn load(project: &Project) -> Self {
        let text = super::file(project, SUFFIX).and_then(|path| std::fs::read(path).ok());
        let read = text.and_then(|text| serde_json::from_slice::<Self>(&text).ok());
        read.filter(|read| read.format == FORMAT).unwrap_or(Self { format: FORMAT, slow: BTreeMap::new() })
    }

    fn of(&self, job: &Planned, project: &Project) -> Option<u64> {
        let (bundle, id) = job.record_key(project);
        self.slow.get(&*bundle)?.get(id).copied()
    }
}

/// With one slot, or a run that may stop early, plan order is best.
pub fn slowest_first(project: &Project, options: &Options, jobs: &[Planned]) -> Vec<usize> {
    if options.fail_fast || jobs.len() <= options.slots() || options.slots() == 1 {
        return Vec::new();
    }
    let timings = Timings::load(project);
    let mut slow: Vec<_> =
        jobs.iter().enumerate().filter_map(|(at, job)| Some((at, timings.of(job, project)?))).collect();
    slow.sort_by_key(|(_, milliseconds)| std::cmp::Reverse(*milliseconds));
    slow.into_iter().map(|(index, _)| index).collect()
}

/// `ran` has the index and the milliseconds of each job that was run. The others keep their record.
pub(super) fn record(
    project: &Project,
    options: &Options,
    jobs: &[Planned],
    mut ran: Vec<(u32, f32)>,
) -> io::Result<()> {
    let Some(path) = super::file(project, SUFFIX) else {
        return Ok(());
    };
    let before = Timings::load(project);
    let mut after = before.clone();
    let mean = (ran.iter().map(|(_, taken)| f64::from(*taken)).sum::<f64>() / ran.len() as f64) as f32;
    ran.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
    let among_many = ran.len() > options.slots();
    for (rank, (index, taken)) in ran.into_iter().enumerate() {
        let job = &jobs[index as usize];
        // With so few jobs the mean says little, so keep the earlier judgement.
        let is_slow = if among_many { taken >= LEAST_TIMES_THE_MEAN * mean } else { before.of(job, project).is_some() };
        let (bundle, id) = job.record_key(project);
        if is_slow && taken >= LEAST_MS && rank < MOST_ADDED {
            after.slow.entry(bundle.into()).or_default().insert(id.into(), taken as u64);
        } else if let Some(ids) = after.slow.get_mut(&*bundle) {
            ids.remove(id);
        }
    }
    after.slow.retain(|_, ids| !ids.is_empty());
    if after == before {
        return Ok(());
    }
    super::make_folder_for(&path)?;
    write_atomically(&path, &serde_json::to_vec_pretty(&after)?)
}
