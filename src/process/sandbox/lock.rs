//! Starting a warden under a profile.

use std::io;

use rustix::process::{DumpableBehavior, Resource, Rlimit, getrlimit, set_dumpable_behavior, setrlimit};

use super::room::{self, Room};
use super::rules::Rules;
use super::supervisor::Supervisor;
use super::{filter, ruleset, view};
use crate::model::Profile;
use crate::process::scratch::Scratch;
use crate::process::warden::{Restraints, Warden};

const NAMESPACES: i32 = libc::CLONE_NEWNS | libc::CLONE_NEWPID | libc::CLONE_NEWNET | libc::CLONE_NEWIPC;
/// Pipes and sockets hold the kernel's memory, which the limit on memory does not see.
const MOST_OPEN_FILES: u64 = 4096;

/// There must be a room if the profile has namespaces.
pub fn start_warden(
    profile: &Profile,
    rules: &Rules,
    scratch: &Scratch,
    traces: bool,
    mut room: Option<&mut Room>,
) -> io::Result<Warden> {
    let warden = Warden::start(if room.is_some() { NAMESPACES } else { 0 }, || {
        lock(profile, rules, scratch, traces, room.as_deref())
    })?;
    room.iter_mut().try_for_each(|room| room.note_fixtures())?;
    Ok(warden)
}

fn lock(
    profile: &Profile,
    rules: &Rules,
    scratch: &Scratch,
    traces: bool,
    room: Option<&Room>,
) -> io::Result<Restraints> {
    // If the machine runs out of memory all the same, the kernel picks a step before anything else.
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    lower(Resource::Nofile, MOST_OPEN_FILES)?;
    if let Some(room) = room {
        // Well above the limit, so that the warden sees that passed and can give it as the reason.
        cap_processes(2 * profile.limits.processes() + 16)?;
        view::enter(rules, room)?;
    }
    let ruleset = ruleset::build(rules, profile.layers)?;
    // Its memory is a copy of the worker's, with the environment and earlier answers.
    set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    rustix::thread::set_no_new_privs(true)?;
    let listener = if profile.layers.seccomp { filter::install(profile, traces)? } else { None };
    let supervisor = listener.map(|it| Supervisor::new(it, profile, rules, scratch, ruleset.as_ref())).transpose()?;
    Ok(Restraints { ruleset, supervisor })
}

fn lower(resource: Resource, most: u64) -> io::Result<()> {
    let Rlimit { current, maximum } = getrlimit(resource);
    let [current, maximum] = [current, maximum].map(|limit| Some(limit.map_or(most, |limit| limit.min(most))));
    Ok(setrlimit(resource, Rlimit { current, maximum })?)
}

/// Before these versions, each of the two settings would count the user's other processes, or bind the whole machine.
fn cap_processes(most: u64) -> io::Result<()> {
    /// Once ids have wrapped around, the kernel gives none below this.
    const RESERVED_IDS: u64 = 300;
    let system = rustix::system::uname();
    let release = system.release().to_string_lossy();
    let version: Vec<u32> = release.split(['.', '-']).take(2).map_while(|part| part.parse().ok()).collect();
    if version[..] >= [5, 14][..] && room::has_user_namespace() {
        lower(Resource::Nproc, most)?;
    }
    if version[..] >= [6, 14][..] && rustix::process::getpid().is_init() {
        // RLIMIT_NPROC does not bind root. A container may have made this file read-only.
        let _ = std::fs::write("/proc/sys/kernel/pid_max", (RESERVED_IDS + most).to_string());
    }
    Ok(())
}
