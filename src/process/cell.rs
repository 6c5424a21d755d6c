//! Where a job's steps start from. It is slow to set up, so it lasts for as long as the jobs ask for the same.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::sandbox::Room;
use super::sandbox::gauge::Gauge;
use super::sandbox::rules::Rules;
use super::sandbox::supervision::Supervision;
use super::scratch::Scratch;
use super::warden::Warden;
use crate::model::{Job, Policy, Size};

pub struct Cell {
    pub policy: Option<Arc<Policy>>,
    pub rules: Rules,
    pub(super) warden: Option<Warden>,
    room: Option<Room>,
    /// A warden's filter is for good, and says which calls a tracer hears of.
    traces: bool,
    /// A mount or a rule holds on to the file that it was made for, even once a new build has taken its name.
    inodes: Vec<Option<(u64, u64)>>,
}

fn inodes(job: &Job, scratch: &Scratch) -> Vec<Option<(u64, u64)>> {
    let paths = job.sandbox.iter().flat_map(|policy| [&policy.read, &policy.write, &policy.hide]).flatten();
    paths
        .map(PathBuf::as_path)
        .chain([scratch.path()])
        .map(|path| path.metadata().ok().map(|facts| (facts.dev(), facts.ino())))
        .collect()
}

impl Cell {
    /// Leaves in `slot` the cell for this job, or nothing if the worker can start its steps itself.
    pub fn admit(slot: &mut Option<Self>, job: &Job, scratch: &Scratch) -> io::Result<()> {
        let is_needed = job.sandbox.is_some() || job.measures_memory;
        slot.take_if(|cell| {
            !is_needed || cell.policy != job.sandbox || cell.traces != job.traces || cell.inodes != inodes(job, scratch)
        });
        if is_needed && slot.is_none() {
            let rules = job.sandbox.as_ref().map(|policy| Rules::new(policy, scratch)).unwrap_or_default();
            let cell = Self {
                policy: job.sandbox.clone(),
                rules,
                warden: None,
                room: None,
                traces: job.traces,
                inodes: Vec::new(),
            };
            #[cfg(target_os = "linux")]
            let cell = cell.staffed(scratch).map_err(|error| {
                io::Error::other(format!("cannot set up the sandbox: {}", crate::text::cause(&error)))
            })?;
            *slot = Some(Self { inodes: inodes(job, scratch), ..cell });
        }
        Ok(())
    }

    #[cfg(target_os = "linux")]
    fn staffed(mut self, scratch: &Scratch) -> io::Result<Self> {
        self.warden = Some(match &self.policy {
            None => Warden::start(0, || Ok(Default::default()))?,
            Some(policy) => {
                self.room = policy.layers.namespaces.then(|| Room::open(scratch)).transpose()?;
                super::sandbox::start_warden(policy, &self.rules, scratch, self.traces, self.room.as_mut())?
            }
        });
        Ok(self)
    }

    /// Call after each job. An error must end the worker, so that its keeper sweeps up what a lost warden left.
    pub fn clear(slot: &mut Option<Self>) -> io::Result<()> {
        let Some(cell) = slot else { return Ok(()) };
        cell.warden.iter().try_for_each(Warden::check_alive)?;
        if cell.room.as_ref().is_some_and(|room| !room.clear().unwrap_or(false)) {
            *slot = None;
        }
        Ok(())
    }

    /// What the supervisor made of the last step. Ask once.
    pub fn supervision(&self) -> Supervision {
        self.warden.as_ref().map(|warden| warden.supervision.take()).unwrap_or_default()
    }

    /// Whether the scratch folder is in memory of its own.
    pub(super) fn has_room(&self) -> bool {
        self.room.is_some()
    }

    /// None unless the job is sandboxed.
    pub(super) fn gauge<'a>(&'a self, scratch: &'a Path, output_limit: Size) -> io::Result<Option<Gauge<'a>>> {
        let Some(Policy { write, limits, .. }) = self.policy.as_deref() else { return Ok(None) };
        let limits = [limits.file_size(output_limit), limits.disk(output_limit)];
        Gauge::start(self.room.as_ref(), scratch, write, limits).map(Some)
    }
}
