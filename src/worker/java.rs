//! Telling a JVM of the memory limit.
//!
//! It sizes its heap by the machine, and so fills gigabytes with garbage that it could have collected. The one way to
//! tell a JVM that a script starts is a variable, which it announces on stderr. So only a job that has met the limit is
//! given that, in a second run.

use std::io;

use memchr::memmem;

use crate::model::{Breach, Ending, Job};
use crate::process::step::{End, Finished};
use crate::util::blob::Blob;

const VARIABLE: &str = "JAVA_TOOL_OPTIONS";

fn setting(job: &Job) -> Option<(String, String)> {
    /// For its code, stacks and the collector's tables.
    const BESIDE_THE_HEAP: u64 = 128;
    let megabytes = job.sandbox.as_ref()?.limits.memory().0 >> 20;
    Some((VARIABLE.into(), format!("-Xmx{}m", (megabytes.saturating_sub(BESIDE_THE_HEAP) * 4 / 5).max(16))))
}

/// Whether a JVM met the limit without knowing of it. If the user has set the variable, it is left alone.
pub fn deserves_second_run(job: &Job, step: &Finished) -> bool {
    let is_inherited = job.sandbox.as_ref().is_some_and(|profile| profile.passes_on(VARIABLE));
    let is_told = is_inherited || job.given.env.iter().any(|(name, _)| name == VARIABLE);
    step.ran_java && matches!(step.end, End::OverLimit(Breach::Memory(_))) && !is_told
}

pub fn second_run(job: &Job) -> Job {
    let mut second = job.clone();
    second.given.env.extend(setting(job));
    second
}

/// Removes the JVM's announcement from stderr, and reports a full heap as the memory limit.
pub fn tidy(job: &Job, step: &mut Finished) -> io::Result<()> {
    let Some((profile, (_, value))) =
        job.sandbox.as_ref().zip(setting(job).filter(|ours| job.given.env.contains(ours)))
    else {
        return Ok(());
    };
    let (announcement, mut rest) = (format!("Picked up {VARIABLE}: {value}\n"), Blob::default());
    let stderr = step.stderr.read_all()?;
    let mut lines = stderr.split_inclusive(|byte| *byte == b'\n').filter(|line| *line != announcement.as_bytes());
    lines.try_for_each(|line| rest.append(line))?;
    let has_failed = matches!(step.end, End::Exited(ending) if ending != Ending::Status(0));
    if has_failed && memmem::find(&stderr, b"java.lang.OutOfMemoryError").is_some() {
        step.end = End::OverLimit(Breach::Memory(profile.limits.memory()));
    }
    step.stderr = rest;
    Ok(())
}
