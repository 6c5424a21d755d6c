//! Whether a program waits for its input, from the names of the kernel's functions in which its threads sleep.

use super::procfs;

/// At most this many of its processes are looked at.
const MOST_PROCESSES: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Waiting {
    No,
    /// It may as well be waiting for a timer, as in `poll`. This is also the answer where the kernel names nothing.
    Perhaps,
    Surely,
}

/// For the descendants of `ancestor`, and the pipe with this inode.
pub fn for_pipe(ancestor: i32, pipe: u64) -> Waiting {
    let (mut is_reading, mut may_be_reading, mut has_timer) = (false, false, false);
    for process in procfs::descendants(ancestor, MOST_PROCESSES) {
        let Some(places) = procfs::sleeping_places(process.pid) else { return Waiting::No };
        let is_in = |words: &[&str]| places.iter().any(|place| words.iter().any(|word| place.contains(word)));
        if is_in(&["pipe_read", "pipe_wait"]) {
            // A shell that waits for `$(command)` reads another pipe.
            let pipes = procfs::readable_pipes(process.pid);
            is_reading |= !pipes.is_empty() && pipes.iter().all(|inode| *inode == pipe);
            may_be_reading |= pipes.contains(&pipe);
        }
        may_be_reading |= is_in(&["poll", "select"]) || places.iter().all(|place| place == "0") && !places.is_empty();
        has_timer |= is_in(&["nanosleep"]);
    }
    match (is_reading, may_be_reading && !has_timer) {
        (true, _) => Waiting::Surely,
        (_, true) => Waiting::Perhaps,
        _ => Waiting::No,
    }
}
