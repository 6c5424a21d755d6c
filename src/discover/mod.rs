//! Finding a project's cases.

pub mod binaries;
pub mod blank;
pub mod boundary;
mod condition;
pub mod copies;
pub mod diagnostics;
pub mod directives;
mod expectation;
pub mod files;
pub mod kept_programs;
pub mod overrides;
pub mod posted;
pub mod script;
pub mod stated;
pub mod test_file;
pub mod units;
pub mod vectors;
pub mod walk;
pub mod workers;

use std::sync::Arc;

use rayon::prelude::*;

use crate::model::{Body, Case, Identity, Outcome, Project, Shared};

/// A case that the config declares, or that a program lists. Without a name, it stands for the whole target.
pub fn named_case(project: &Project, target: usize, name: Option<&str>, shared: &Shared, body: Body) -> Case {
    let (label, own) = (project.label(&project.targets[target]), &project.targets[target]);
    let identity = Identity {
        id: name.map_or(label.clone(), |name| format!("{label}/{name}")),
        name: name.unwrap_or(&own.name).into(),
        suite: label,
        package: project.package.clone(),
        path: project.file.as_ref().unwrap_or(&project.root).to_string_lossy().into_owned(),
        labels: shared.labels.clone(),
        section: own.section.as_ref().map(|section| section.name.clone()),
        ..Identity::default()
    };
    Case { identity: Arc::new(identity), line: own.line, target, timeout: shared.timeout, body }
}

/// The one failure that stands for a target whose cases could not be found.
pub fn broken(project: &Project, target: usize, outcome: Outcome) -> Case {
    named_case(project, target, None, &project.targets[target].shared, Body::Broken(Box::new(outcome)))
}

pub fn in_parallel(cases: &mut [Case], work: impl Fn(&mut Case) + Sync) {
    /// Below this many files, starting threads costs more than it saves.
    const WORTH_THREADS: usize = 200;
    match crate::util::threads::private_pool(cases.len() >= WORTH_THREADS) {
        Some(pool) => pool.install(|| cases.par_iter_mut().for_each(&work)),
        None => cases.iter_mut().for_each(work),
    }
}

/// What is wrong with a test file, and on which line.
pub struct LineProblem {
    pub line: usize,
    pub message: String,
    pub help: String,
}

impl LineProblem {
    pub fn new(line: usize, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { line, message: message.into(), help: help.into() }
    }
}
