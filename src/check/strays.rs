//! Files that would run as tests, and were not meant to.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::RegexSet;

use super::{Problems, Test};
use crate::util::files::folded;
use crate::util::problem::Problem;

/// Patterns over a test's id, each with what such a file is.
const KINDS: [(&str, &str); 5] = [
    (r"(^|/)(readme|licen[cs]e|copying|changelog)(\.(md|txt|rst|pdf))?$", "a note"),
    (r"~$|(^|/)#[^/]*#$|\.(bak|orig|rej|swp|swo|tmp|save|autosave)$", "a backup"),
    (r"(^|/)(thumbs\.db|desktop\.ini|__macosx/.*)$|:zone\.identifier$", "a file that a file manager made"),
    (r"(^|/)(makefile|cmakelists\.txt)$", "a build file"),
    (r"(^|/)(core(\.\d+)?|__pycache__/.*)$|\.(o|so|pyc|class|exe|zip|tar|tgz|gz)$", "something that a program made"),
];
/// Files of the first three kinds are never tests. The later kinds may be, in a project that tests such files.
const ALWAYS: usize = 3;

static PATTERNS: LazyLock<RegexSet> =
    LazyLock::new(|| RegexSet::new(KINDS.map(|(pattern, _)| format!("(?i){pattern}"))).unwrap());

pub fn remove(tests: &mut Vec<Test>, problems: &mut Problems) {
    let payloads = tests.iter().flat_map(|test| test.payloads.iter().map(move |(path, _)| (folded(path), test)));
    let owners: HashMap<_, _> = payloads
        .filter(|(path, test)| path != test.path())
        .map(|(path, test)| (path, test.case.identity.name.clone()))
        .collect();
    let sure = tests.iter().filter(|test| test.has_directives && !PATTERNS.is_match(&test.case.identity.id));
    let usual: HashSet<_> = sure.map(kind_of).collect();
    let targets: HashSet<_> = usual.iter().map(|(target, _)| *target).collect();
    tests.retain(|test| {
        let files = test.files;
        // A file can look odd only where the other tests have directives to compare it with.
        let is_odd = !test.has_directives
            && files.include.is_none()
            && files.convention.stdout.is_none()
            && files.convention.judged_output == crate::model::JudgedOutput::All
            && files.convention.reference.is_none()
            && targets.contains(&test.case.target)
            && !usual.contains(&kind_of(test));
        let kind = PATTERNS.matches(&test.case.identity.id).iter().find(|kind| *kind < ALWAYS || is_odd);
        let remove = "remove it, move it out of the tests, or start its name with a dot";
        let (what, help) = match (owners.get(&folded(test.path())), kind) {
            (Some(owner), _) => (format!("is a data file of {owner}"), "end a data file's name with `.out` or `.ins`"),
            (_, Some(kind)) => (format!("looks like {}", KINDS[kind].1), remove),
            _ if is_odd => ("has no directive, and its extension differs from the other tests'".into(), remove),
            _ => return true,
        };
        let message = format!("`{}` would run as a test, but it {what}", test.case.identity.name);
        !problems.add_at(test.path(), 1, Problem::error("stray-file", message, help))
    });
}

fn kind_of(test: &Test) -> (usize, Option<std::ffi::OsString>) {
    (test.case.target, Path::new(&test.case.identity.name).extension().map(Into::into))
}
