//! Finds which layers of the sandbox this machine can enforce, by trying them.

use std::io::{self, Read};

use super::rules::Rules;
use super::{landlock, setup};
use crate::model::{Layers, Profile};
use crate::process::scratch::Scratch;
use crate::process::{checked, descendants};
use crate::util::text::cause;

/// The layers that work here, and the reason if namespaces do not.
pub fn probe(scratch: &Scratch) -> (Layers, Option<String>) {
    // This lets the tests cover the older kernels that users have.
    let asked = std::env::var("GANTLET_LANDLOCK_ABI").ok().and_then(|version| version.parse().ok());
    let landlock = landlock::kernel_version().min(landlock::NEWEST).min(asked.unwrap_or(u8::MAX));
    let mut trouble = None;
    for namespaces in [true, false] {
        // Landlock's first version forbids moving a file to another folder. That is too high a price for a second
        // guard.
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

/// This forks first, since a process cannot leave a user namespace, and some systems grant one that allows nothing.
fn attempt(layers: Layers, scratch: &Scratch) -> io::Result<()> {
    let (mut ours, theirs) = io::pipe()?;
    // SAFETY: a worker has a single thread, so the child holds no lock that it cannot release.
    if checked(unsafe { libc::fork() })? == 0 {
        let profile = Profile { layers, ..Profile::default() };
        let started = setup::start(Some(&profile), &Rules::new(&profile, scratch), scratch, false);
        let _ = serde_json::to_writer(theirs, &started.as_ref().err().map(cause));
        // SAFETY: `_exit` has no preconditions.
        unsafe { libc::_exit(0) }
    }
    drop(theirs);
    let mut reply = Vec::new();
    ours.read_to_end(&mut reply)?;
    descendants::kill_all()?;
    match serde_json::from_slice::<Option<String>>(&reply) {
        Ok(None) => Ok(()),
        Ok(Some(failure)) => Err(io::Error::other(failure)),
        Err(_) => Err(io::Error::other("the system ends a process that asks for them")),
    }
}
