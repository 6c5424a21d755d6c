//! What commands reported when they were last asked for their cases, so that `--resume` need not ask again.
//!
//! It only saves time, so a file that cannot be read or written is passed over.

use serde::{Deserialize, Serialize};

use crate::model::{Found, Marker, Project, Reads, Report};
use crate::util::files::write_atomically;
use crate::util::text::json;

const FORMAT: u32 = 1;
const SUFFIX: &str = "cases.json";
const MOST_KEPT: usize = 64;

#[derive(Default, Serialize, Deserialize)]
pub struct Listings {
    format: u32,
    /// By the hash of the job and its files. The latest is last.
    reports: Vec<(String, Report)>,
    #[serde(skip)]
    has_changed: bool,
}

impl Listings {
    pub fn load(project: &Project) -> Self {
        let text = super::file(project, SUFFIX).and_then(|path| std::fs::read(path).ok());
        let read = text.and_then(|text| serde_json::from_slice::<Self>(&text).ok());
        read.filter(|read| read.format == FORMAT).unwrap_or_default()
    }

    /// None if any file that the job read has been touched since.
    pub fn recall(&self, key: &str) -> Option<Report> {
        let mut report = self.reports.iter().rfind(|(known, _)| known == key)?.1.clone();
        let holds = match report.reads()?.as_deref() {
            Some(Reads::All(found)) => found.iter().all(|(path, then)| Found::at(path, then.lists()) == *then),
            Some(_) => false,
            None => true,
        };
        holds.then_some(report)
    }

    /// A confined job can read little but its own files, which are in the key.
    pub fn keep(&mut self, key: String, report: &Report, is_confined: bool) {
        let mut report = report.clone();
        let Report::Cases { found, whole } = &mut report else { return };
        // A listing that failed may pass once a tool is installed.
        if whole.marker != Marker::Pass || found.is_empty() || !is_confined && whole.why.reads.is_none() {
            return;
        }
        if is_confined {
            whole.why.reads = None;
        }
        // Only the names and the verdicts are needed.
        for outcome in report.outcomes() {
            (outcome.steps, outcome.actual) = Default::default();
        }
        self.reports.retain(|(known, _)| *known != key);
        self.reports.drain(..self.reports.len().saturating_sub(MOST_KEPT));
        self.reports.push((key, report));
        (self.format, self.has_changed) = (FORMAT, true);
    }

    pub fn save(&self, project: &Project) {
        if let Some(path) = super::file(project, SUFFIX).filter(|_| self.has_changed) {
            let _ = super::make_folder_for(&path).and_then(|()| write_atomically(&path, json(self).as_bytes()));
        }
    }
}
