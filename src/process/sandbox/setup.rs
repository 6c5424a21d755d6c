//! Starts an init process and applies each layer of the sandbox to it.

use std::io;

use rustix::process::{DumpableBehavior, Resource, Rlimit, getrlimit, set_dumpable_behavior, setrlimit};

use super::rules::Rules;
use super::supervisor::Supervisor;
use super::tmpfs::{self, Tmpfs};
use super::{filter, landlock, mounts};
use crate::model::Profile;
use crate::process::init::{Guards, Init};
use crate::process::scratch::Scratch;

const NAMESPACES: i32 = libc::CLONE_NEWNS | libc::CLONE_NEWPID | libc::CLONE_NEWNET | libc::CLONE_NEWIPC;
/// Pipes and sockets hold the kernel's memory, which the limit on memory does not see.
const MOST_OPEN_FILES: u64 = 4096;

/// Without a profile, the init process confines nothing.
pub fn start(
    profile: Option<&Profile>,
    rules: &Rules,
    scratch: &Scratch,
    traces: bool,
) -> io::Result<(Init, Option<Tmpfs>)> {
    let Some(profile) = profile else { return Ok((Init::start(0, || Ok(Guards::default()))?, None)) };
    let mut tmpfs = profile.layers.namespaces.then(|| Tmpfs::mount(scratch)).transpose()?;
    let namespaces = if tmpfs.is_some() { NAMESPACES } else { 0 };
    let init = Init::start(namespaces, || confine(profile, rules, scratch, traces, tmpfs.as_ref()))?;
    tmpfs.iter_mut().try_for_each(Tmpfs::record_mount_points)?;
    Ok((init, tmpfs))
}

/// Runs in the init process.
fn confine(
    profile: &Profile,
    rules: &Rules,
    scratch: &Scratch,
    traces: bool,
    tmpfs: Option<&Tmpfs>,
) -> io::Result<Guards> {
    // If the machine runs out of memory all the same, the kernel picks a step before anything else.
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    lower(Resource::Nofile, MOST_OPEN_FILES)?;
    if let Some(tmpfs) = tmpfs {
        // The cap is well above the limit, so that the monitor sees a step exceed the limit and can report that.
        cap_processes(2 * profile.limits.processes() + 16)?;
        mounts::enter(rules, tmpfs)?;
    }
    let ruleset = landlock::ruleset(rules, profile.layers)?;
    // A step must not read our memory. It is a copy of the worker's, with the environment and earlier expected outputs.
    set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    rustix::thread::set_no_new_privs(true)?;
    let listener = if profile.layers.seccomp { filter::install(profile, traces)? } else { None };
    let supervisor = listener.map(|it| Supervisor::new(it, profile, rules, scratch, ruleset.as_ref())).transpose()?;
    Ok(Guards { ruleset, supervisor })
}

fn lower(resource: Resource, most: u64) -> io::Result<()> {
    let Rlimit { current, maximum } = getrlimit(resource);
    let [current, maximum] = [current, maximum].map(|limit| Some(limit.map_or(most, |limit| limit.min(most))));
    Ok(setrlimit(resource, Rlimit { current, maximum })?)
}

/// On older kernels, the first setting would count the user's other processes, and the second would limit the machine.
fn cap_processes(most: u64) -> io::Result<()> {
    /// Once ids have wrapped around, the kernel gives none below this.
    const RESERVED_IDS: u64 = 300;
    let system = rustix::system::uname();
    let release = system.release().to_string_lossy();
    let version: Vec<u32> = release.split(['.', '-']).take(2).map_while(|part| part.parse().ok()).collect();
    if version[..] >= [5, 14][..] && tmpfs::has_user_namespace() {
        lower(Resource::Nproc, most)?;
    }
    if version[..] >= [6, 14][..] && rustix::process::getpid().is_init() {
        // RLIMIT_NPROC does not apply to root. A container may have made this file read-only.
        let _ = std::fs::write("/proc/sys/kernel/pid_max", (RESERVED_IDS + most).to_string());
    }
    Ok(())
}
