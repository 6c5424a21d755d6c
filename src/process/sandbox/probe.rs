//! Finding what this machine can enforce, by trying it.

use std::io::{self, Read, Write};

use super::room::Room;
use super::rules::Rules;
use super::{ruleset, start_warden};
use crate::model::{Layers, Profile};
use crate::process::descendants;
use crate::process::scratch::Scratch;
use crate::util::text::cause;

/// The layers that work here, and why namespaces do not.
pub fn probe(scratch: &Scratch) -> (Layers, Option<String>) {
    // So that the tests can cover the kernels that users have.
    let asked = std::env::var("GANTLET_LANDLOCK_ABI").ok().and_then(|version| version.parse().ok());
    let landlock = ruleset::kernels_version().min(ruleset::NEWEST).min(asked.unwrap_or(u8::MAX));
    let mut trouble = None;
    for namespaces in [true, false] {
        // The first version forbids moving a file to another folder, which is not worth it for a second guard.
        let landlock = if namespaces && landlock == 1 { 0 } else { landlock };
        for (landlock, seccomp) in [(landlock, true), (0, true), (landlock, false), (0, false)] {
            let layers = Layers { namespaces, landlock, seccomp };
            match attempt(layers, scratch) {
                Ok(()) => return (layers, trouble.filter(|_| !namespaces)),
                Err(error) if namespaces => trouble = Some(cause(&error)),
                Err(_) => {}
            }
        }
    }
    (Layers::default(), trouble)
}

/// In a fork, since a user namespace cannot be left, and some systems grant one in which nothing is allowed.
fn attempt(layers: Layers, scratch: &Scratch) -> io::Result<()> {
    let (mut ours, mut theirs) = io::pipe()?;
    // SAFETY: a worker has a single thread, so the child holds no lock that it cannot release.
    match unsafe { libc::fork() } {
        -1 => return Err(io::Error::last_os_error()),
        0 => {
            let profile = Profile { layers, ..Profile::default() };
            let started = layers.namespaces.then(|| Room::open(scratch)).transpose().and_then(|mut room| {
                start_warden(&profile, &Rules::new(&profile, scratch), scratch, false, room.as_mut())
                    .map(|_| std::mem::forget(room))
            });
            let _ = theirs.write_all(started.map_or_else(|error| cause(&error), |()| "ready".into()).as_bytes());
            // SAFETY: `_exit` has no preconditions.
            unsafe { libc::_exit(0) }
        }
        _ => drop(theirs),
    }
    let mut said = String::new();
    ours.read_to_string(&mut said)?;
    descendants::sweep()?;
    match said.as_str() {
        "ready" => Ok(()),
        "" => Err(io::Error::other("the system ends a process that asks for them")),
        _ => Err(io::Error::other(said)),
    }
}
