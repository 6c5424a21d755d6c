//! Confines an init process, and with it every step that it starts.
//!
//! Namespaces give the steps a file system, processes and a network of their own. Landlock guards the same files again,
//! and is the only guard where there are no namespaces. A seccomp filter refuses what neither of them covers, and a
//! supervisor answers the calls that a filter cannot judge.

#[cfg(target_os = "linux")]
mod filter;
mod inodes;
#[cfg(target_os = "linux")]
mod landlock;
#[cfg(target_os = "linux")]
mod mounts;
#[cfg(target_os = "linux")]
mod probe;
pub(super) mod quota;
pub mod rules;
#[cfg(target_os = "linux")]
mod setup;
pub mod supervision;
#[cfg(target_os = "linux")]
pub(super) mod supervisor;
#[cfg(target_os = "linux")]
mod tmpfs;
#[cfg(not(target_os = "linux"))]
mod unsupported;

use std::io;
use std::sync::Arc;

use super::init::Init;
use super::scratch::Scratch;
use crate::model::{Job, Profile};
use crate::util::text::cause;
use inodes::Inodes;
use rules::Rules;
use supervision::Supervision;
#[cfg(not(target_os = "linux"))]
pub use unsupported::{Tmpfs, probe};
#[cfg(target_os = "linux")]
pub use {probe::probe, tmpfs::Tmpfs};

/// What a job's steps start in. It is slow to set up, so it is kept for as long as jobs ask for the same one.
pub struct Sandbox {
    /// None if the job is not confined, and needs an init process only to have its memory measured.
    pub profile: Option<Arc<Profile>>,
    pub rules: Rules,
    /// None except on Linux.
    pub(super) init: Option<Init>,
    /// None without namespaces.
    pub(super) tmpfs: Option<Tmpfs>,
    /// Whether the filter sends calls to the tracer. A filter cannot be changed once it is installed.
    traces: bool,
    inodes: Inodes,
}

impl Sandbox {
    /// Leaves in `slot` the sandbox for this job, or nothing if the worker can start its steps itself.
    pub fn admit(slot: &mut Option<Self>, job: &Job, scratch: &Scratch) -> io::Result<()> {
        let is_needed = job.sandbox.is_some() || job.collect.peak_memory;
        slot.take_if(|old| {
            !is_needed || old.profile != job.sandbox || old.traces != job.collect.reads || old.inodes.changed()
        });
        if is_needed && slot.is_none() {
            let explain = |error| io::Error::other(format!("cannot set up the sandbox: {}", cause(&error)));
            *slot = Some(Self::new(job.sandbox.clone(), job.collect.reads, scratch).map_err(explain)?);
        }
        Ok(())
    }

    fn new(profile: Option<Arc<Profile>>, traces: bool, scratch: &Scratch) -> io::Result<Self> {
        let rules = profile.as_ref().map(|profile| Rules::new(profile, scratch)).unwrap_or_default();
        #[cfg(target_os = "linux")]
        let (init, tmpfs) =
            setup::start(profile.as_deref(), &rules, scratch, traces).map(|(init, tmpfs)| (Some(init), tmpfs))?;
        #[cfg(not(target_os = "linux"))]
        let (init, tmpfs) = (None, None);
        Ok(Self { inodes: Inodes::of(profile.as_deref(), scratch), profile, rules, init, tmpfs, traces })
    }

    /// For a process that runs beside a step.
    pub(super) fn unconfined_init(scratch: &Scratch) -> io::Result<Init> {
        Self::new(None, false, scratch)?.init.ok_or_else(|| io::Error::other("an interactor needs Linux"))
    }

    /// Call after each job. An error must end the worker, so that its keeper kills whatever a dead init process left.
    pub fn clear(slot: &mut Option<Self>) -> io::Result<()> {
        let Some(sandbox) = slot else { return Ok(()) };
        sandbox.init.iter().try_for_each(Init::check_alive)?;
        slot.take_if(|sandbox| sandbox.tmpfs.as_ref().is_some_and(|tmpfs| !tmpfs.clear().unwrap_or(false)));
        Ok(())
    }

    /// Takes the supervisor's report on the last step.
    pub fn supervision(&self) -> Supervision {
        self.init.as_ref().map(|init| init.supervision.take()).unwrap_or_default()
    }
}
