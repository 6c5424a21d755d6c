//! Where a job's steps start from. It is slow to set up, so it lasts for as long as the jobs ask for the same.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Room;
use super::gauge::Gauge;
use super::rules::Rules;
use super::supervision::Supervision;
use crate::model::{Job, Profile, Size};
use crate::process::scratch::Scratch;
use crate::process::warden::Warden;

pub struct Sandbox {
    pub profile: Option<Arc<Profile>>,
    pub rules: Rules,
    pub(in crate::process) warden: Option<Warden>,
    room: Option<Room>,
    /// A warden's filter is for good, and says which calls a tracer hears of.
    traces: bool,
    inodes: Inodes,
}

/// A mount or a rule holds on to the file that it was made for, even once a new build has taken its name.
#[derive(Default)]
struct Inodes {
    /// Those of toolchains come last.
    known: Vec<(PathBuf, Option<(u64, u64)>)>,
    /// How many are not of a toolchain.
    of_the_work: usize,
    last_full_check: Option<Instant>,
}

fn inode(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|facts| (facts.dev(), facts.ino()))
}

impl Inodes {
    fn of(job: &Job, scratch: &Scratch) -> Self {
        let paths = job.sandbox.iter().flat_map(|profile| [&profile.read, &profile.write, &profile.hide]).flatten();
        let tops: Vec<_> = job.sandbox.iter().flat_map(|profile| &profile.installations).collect();
        let (tools, work): (Vec<_>, Vec<_>) = paths.map(PathBuf::as_path).chain([scratch.path()]).partition(|path| {
            let is_tested = job.sandbox.iter().flat_map(|profile| &profile.executable).any(|own| own == path);
            !is_tested && tops.iter().any(|top| path.starts_with(top))
        });
        let known = work.iter().chain(&tools).map(|path| (path.into(), inode(path))).collect();
        Self { known, of_the_work: work.len(), last_full_check: None }
    }

    /// Toolchains have dozens of paths and seldom change, so a stream of quick jobs checks them only now and then.
    fn have_changed(&mut self) -> bool {
        const PAUSE: Duration = Duration::from_millis(20);
        let is_full = self.last_full_check.is_none_or(|then| then.elapsed() > PAUSE);
        if is_full {
            self.last_full_check = Some(Instant::now());
        }
        let count = if is_full { self.known.len() } else { self.of_the_work };
        self.known[..count].iter().any(|(path, then)| inode(path) != *then)
    }
}

impl Sandbox {
    /// Leaves in `slot` the sandbox for this job, or nothing if the worker can start its steps itself.
    pub fn admit(slot: &mut Option<Self>, job: &Job, scratch: &Scratch) -> io::Result<()> {
        let is_needed = job.sandbox.is_some() || job.measures_memory;
        slot.take_if(|sandbox| {
            !is_needed
                || sandbox.profile != job.sandbox
                || sandbox.traces != job.traces
                || sandbox.inodes.have_changed()
        });
        if is_needed && slot.is_none() {
            let rules = job.sandbox.as_ref().map(|profile| Rules::new(profile, scratch)).unwrap_or_default();
            let sandbox = Self {
                profile: job.sandbox.clone(),
                rules,
                warden: None,
                room: None,
                traces: job.traces,
                inodes: Inodes::default(),
            };
            #[cfg(target_os = "linux")]
            let sandbox = sandbox.staffed(scratch).map_err(|error| {
                io::Error::other(format!("cannot set up the sandbox: {}", crate::util::text::cause(&error)))
            })?;
            *slot = Some(Self { inodes: Inodes::of(job, scratch), ..sandbox });
        }
        Ok(())
    }

    #[cfg(target_os = "linux")]
    fn staffed(mut self, scratch: &Scratch) -> io::Result<Self> {
        self.warden = Some(match &self.profile {
            None => Warden::start(0, || Ok(Default::default()))?,
            Some(profile) => {
                self.room = profile.layers.namespaces.then(|| Room::open(scratch)).transpose()?;
                super::start_warden(profile, &self.rules, scratch, self.traces, self.room.as_mut())?
            }
        });
        Ok(self)
    }

    /// Call after each job. An error must end the worker, so that its keeper sweeps up what a lost warden left.
    pub fn clear(slot: &mut Option<Self>) -> io::Result<()> {
        let Some(sandbox) = slot else { return Ok(()) };
        sandbox.warden.iter().try_for_each(Warden::check_alive)?;
        if sandbox.room.as_ref().is_some_and(|room| !room.clear().unwrap_or(false)) {
            *slot = None;
        }
        Ok(())
    }

    /// What the supervisor made of the last step. Ask once.
    pub fn supervision(&self) -> Supervision {
        self.warden.as_ref().map(|warden| warden.supervision.take()).unwrap_or_default()
    }

    /// Whether the scratch folder is in memory of its own.
    pub(in crate::process) fn has_room(&self) -> bool {
        self.room.is_some()
    }

    /// None unless the job is sandboxed.
    pub(in crate::process) fn gauge<'a>(
        &'a self,
        scratch: &'a Path,
        output_limit: Size,
    ) -> io::Result<Option<Gauge<'a>>> {
        let Some(Profile { write, limits, .. }) = self.profile.as_deref() else { return Ok(None) };
        let limits = [limits.file_size(output_limit), limits.disk(output_limit)];
        Gauge::start(self.room.as_ref(), scratch, write, limits).map(Some)
    }
}
