//! The jobs that did not pass when they were last planned, kept in `.gantlet/` beside the config.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::model::{Options, Planned, Project};
use crate::util::files::{is_full, write_atomically};
use crate::util::problem::Problem;
use crate::util::text::cause;

const FORMAT: u32 = 1;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Failures {
    format: u32,
    /// The ids in each bundle.
    failed: BTreeMap<String, BTreeSet<String>>,
}

/// The bundle's second name, for a mode that has a `failure_suffix`.
fn with_suffix(bundle: &str, options: &Options) -> Option<String> {
    options.rules.failure_suffix.map(|suffix| format!("{bundle} {suffix}"))
}

fn path(project: &Project) -> Option<PathBuf> {
    super::file(project, "failed.json")
}

impl Failures {
    fn none() -> Self {
        Self { format: FORMAT, failed: BTreeMap::new() }
    }

    pub fn load(project: &Project) -> Result<Self, Problem> {
        let path = path(project).ok_or_else(|| {
            Problem::error(
                "bad-value",
                "a config given as data keeps no record of failures",
                "select `run.failures` instead",
            )
        })?;
        let problem =
            |why: &str, help| Problem::error("bad-state", format!("cannot read {}: {why}", path.display()), help);
        let help = "run the tests without --failed, which writes it afresh";
        let text = match fs::read(&path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(Self::none());
            }
            read => read.map_err(|error| problem(&cause(&error), help))?,
        };
        let value: serde_json::Value = serde_json::from_str(&encoding_rs::UTF_8.decode(&text).0)
            .map_err(|error| problem(&error.to_string(), help))?;
        if value["format"].as_u64() > Some(FORMAT.into()) {
            return Err(problem("a later gantlet wrote it", "upgrade gantlet, or run the tests without --failed"));
        }
        serde_json::from_value(value).map_err(|error| problem(&error.to_string(), help))
    }

    fn has(&self, bundle: &str, id: &str) -> bool {
        self.failed.get(bundle).is_some_and(|ids| ids.contains(id))
    }

    /// After a failed build or listing, every case of that target is still to run.
    pub fn holds(&self, job: &Planned, project: &Project, options: &Options) -> bool {
        let label = project.label(&project.targets[job.case.target]);
        let (bundle, id) = job.record_key(project);
        // Another build may be tried on what the config's own failed.
        let bundles = [&*bundle, &job.setup.bundle.bundle].map(Some);
        let second = with_suffix(&bundle, options);
        self.has(&label, &label) || bundles.into_iter().chain([second.as_deref()]).flatten().any(|it| self.has(it, id))
    }

    fn merge(&mut self, project: &Project, options: &Options, jobs: &[Planned], passed: &[Option<bool>]) {
        for jobs in jobs.chunk_by(|a, b| a.case.target == b.case.target) {
            let label = project.label(&project.targets[jobs[0].case.target]);
            self.failed.get_mut(&label).map(|ids| ids.remove(&label));
        }
        for (job, passed) in jobs.iter().zip(passed).filter_map(|(job, passed)| Some((job, (*passed)?))) {
            let (bundle, id) = job.record_key(project);
            let checked = with_suffix(&bundle, options);
            for bundle in [&*bundle].into_iter().chain(checked.as_deref()) {
                if !passed {
                    self.failed.entry(bundle.into()).or_default().insert(id.into());
                } else if let Some(ids) = self.failed.get_mut(bundle).filter(|_| !job.case.is_partial()) {
                    ids.remove(id);
                }
            }
        }
        self.failed.retain(|_, ids| !ids.is_empty());
    }

    /// The warning for an error of `record`. A read-only project gets none, unless it has a record that is now stale.
    pub(super) fn unsaved(project: &Project, error: &io::Error) -> Option<Problem> {
        let path = path(project).filter(|path| path.exists() || is_full(error))?;
        let message =
            format!("cannot write {}: {}, so --failed will not know of this run", path.display(), cause(error));
        Some(Problem::warning("unwritable", message, "free some space, or make its folder writable"))
    }

    /// Jobs that have no verdict here keep their record. A project that has never failed gets no file.
    pub(super) fn record(
        project: &Project,
        options: &Options,
        jobs: &[Planned],
        passed: &[Option<bool>],
    ) -> io::Result<()> {
        let Some(path) = path(project).filter(|path| passed.contains(&Some(false)) || path.exists()) else {
            return Ok(());
        };
        super::make_folder_for(&path)?;
        // Shards may end at the same moment. Some network file systems have no locks.
        let turn = File::open(path.parent().unwrap_or(&path))?;
        let _ = turn.lock();
        let before = Self::load(project).ok();
        let mut after = before.clone().unwrap_or_else(Self::none);
        after.merge(project, options, jobs, passed);
        if before.as_ref() == Some(&after) {
            Ok(())
        } else {
            write_atomically(&path, &serde_json::to_vec_pretty(&after)?)
        }
    }
}
