//! The files that a run leaves: its run file and its journal.

use std::path::Path;
use std::sync::LazyLock;

use super::{unless_refused, write};
use crate::grade::{Class, Policy, Scores};
use crate::judge::diff;
use crate::run::{Journal, stored};

pub fn runs(input: &[u8]) {
    if input.starts_with(b"{\"journal\"") { journal(input) } else { run_file(input) }
}

/// A file that opens has counts that agree, and can be shown and graded, or is refused then.
fn run_file(input: &[u8]) {
    static POLICY: LazyLock<Policy> = LazyLock::new(|| Policy::load(Path::new("default")).unwrap());
    let Some(run) = unless_refused(stored::read(input, "run")) else { return };
    assert_eq!(run.stats.total, run.verdicts.len());
    let _ = stored::report(&run);
    for result in run.verdicts.iter().filter_map(|verdict| run.result(verdict).ok()) {
        if let Some(at) = result.outcome.first_difference {
            diff::lay_out(&diff::rows(&result.outcome.expected, &result.outcome.actual, at), false);
        }
    }
    let _ = Scores::of(&run, &POLICY, &Class::default());
}

/// No report is given back under a key that it was not made under.
fn journal(input: &[u8]) {
    write("journal.jsonl", input);
    let Some(journal) = unless_refused(Journal::open(Path::new("journal.jsonl"), true)) else { return };
    let name = |at: usize| u64::from_str_radix(str::from_utf8(input.get(at + 7..at + 23)?).ok()?, 16).ok();
    for job in memchr::memmem::find_iter(input, b"\"job\":\"").filter_map(name) {
        journal.reading(job);
        assert!(journal.recall(job).and_then(|entry| entry.under(blake3::hash(b"another"))).is_none());
    }
}
