//! The variables that keep a framework's finished cases from being lost when a later one hangs or crashes.

use std::path::Path;

use memchr::memmem;

use super::pytest;
use crate::model::{Ending, Env, Job, PRELOAD, Reason, ResultsFormat, Seconds, StepRecord};

/// Where coreutils keeps the library behind `stdbuf`.
const STDBUF: [&str; 2] = ["/usr/libexec/coreutils/libstdbuf.so", "/usr/lib/coreutils/libstdbuf.so"];
const JAVA_OPTIONS: &str = "JDK_JAVA_OPTIONS";
const JUNIT_TIMEOUT: &str = "-Djunit.jupiter.execution.timeout";

/// What the step would get for the variable.
fn value(job: &Job, env: &Env, name: &str) -> Option<String> {
    let is_inherited = job.sandbox.as_ref().is_none_or(|profile| profile.passes_on(name));
    let own = env.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.clone());
    own.or_else(|| std::env::var(name).ok().filter(|_| is_inherited)).filter(|value| !value.is_empty())
}

fn put_first(job: &Job, env: &mut Env, name: &str, ours: &str, separator: char) {
    let joined = value(job, env, name).map_or(ours.into(), |theirs| format!("{ours}{separator}{theirs}"));
    env.retain(|(key, _)| key != name);
    env.push((name.into(), joined));
}

pub fn prepare(job: &Job, env: &mut Env, format: ResultsFormat) {
    if format == ResultsFormat::Junit {
        return put_first(job, env, "PYTHONPATH", pytest::folder().text(), ':');
    }
    // Stdout is a file, so C and Python would hold its lines back, and a crash would lose them.
    env.push(("PYTHONUNBUFFERED".into(), "1".into()));
    let library = STDBUF.into_iter().find(|path| Path::new(path).is_file());
    if let Some(library) = library.filter(|_| value(job, env, PRELOAD).is_none()) {
        env.extend([(PRELOAD.into(), library.into()), ("_STDBUF_O".into(), "L".into())]);
        // AddressSanitizer would refuse to start after any other library.
        put_first(job, env, "ASAN_OPTIONS", "verify_asan_link_order=0", ':');
    }
}

/// JUnit 5 writes nothing before its end. If it ran out of time, this gives each case a limit for a second run.
pub fn limit_each_case(
    job: &Job,
    ending: &Result<Ending, Reason>,
    step: &StepRecord,
    has_no_cases: bool,
    env: &mut Env,
) -> bool {
    let is_junit = memmem::find(step.command.join(" ").to_lowercase().as_bytes(), b"junit-platform").is_some()
        || step.command.iter().any(|word| word.contains("org.junit.platform") || word.contains("--reports-dir"));
    let is_limited = value(job, env, JAVA_OPTIONS).is_some_and(|options| options.contains(JUNIT_TIMEOUT));
    let is_worth_it = matches!(ending, Err(Reason::Timeout { .. })) && has_no_cases && is_junit && !is_limited;
    if is_worth_it {
        // A loop that never looks at its thread's interrupt can only be left behind in a thread of its own.
        let limit = (job.limits.timeout.get() * 1e3).ceil();
        let ours = format!("{JUNIT_TIMEOUT}.default={limit}ms {JUNIT_TIMEOUT}.thread.mode.default=SEPARATE_THREAD");
        put_first(job, env, JAVA_OPTIONS, &ours, ' ');
    }
    is_worth_it
}

/// The limit for that second run.
pub fn for_all_cases(each: Seconds) -> Seconds {
    Seconds::new((each.get() * f64::from(pytest::MOST_STARTS)).min(Seconds::MOST)).unwrap_or(each)
}
