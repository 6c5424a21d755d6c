//! What a run leaves for the next in the folder `.gantlet/` beside its config, which git ignores by itself.

pub mod answers;
mod failed;
pub mod listings;
pub mod timings;

use std::io;
use std::path::{Path, PathBuf};

pub use failed::Failures;

use crate::model::{Options, Planned, Project, Report};
use crate::util::files::write_atomically;
use crate::util::problem::Problem;

pub const FOLDER: &str = ".gantlet";

/// None for a config that was given as data.
pub fn file(project: &Project, suffix: &str) -> Option<PathBuf> {
    Some(project.root.join(FOLDER).join(format!("{}.{suffix}", project.file.as_ref()?.file_name()?.display())))
}

pub fn make_folder_for(file: &Path) -> io::Result<()> {
    let ignore = file.with_file_name(".gitignore");
    if ignore.exists() { Ok(()) } else { write_atomically(&ignore, b"*\n") }
}

/// How the jobs of one run ended, in their order.
#[derive(Default)]
pub struct Notes {
    /// Whether each passed or was skipped. None if it is to keep its record.
    passed: Vec<Option<bool>>,
    /// The index and the milliseconds of each job that was run.
    ran: Vec<(u32, f32)>,
}

impl Notes {
    pub fn add(&mut self, report: &mut Report, options: &Options) {
        let fresh = report.outcomes().into_iter().filter(|outcome| !outcome.reused);
        let taken: f64 = fresh.map(|outcome| outcome.duration_ms).sum();
        self.ran.extend((taken > 0.0).then_some((self.passed.len() as u32, taken as f32)));
        let is_cancelled = report.is_cancelled();
        self.passed
            .push(Some(!is_cancelled && !report.is_failure()).filter(|_| !(is_cancelled && options.rules.is_repeated)));
    }

    /// A project that cannot be written to still runs. Returns a warning if `--failed` will not know of this run.
    pub fn save(self, project: &Project, options: &Options, jobs: &[Planned]) -> Option<Problem> {
        if !options.rules.forgets_timings {
            let _ = timings::record(project, options, jobs, self.ran);
        }
        let recorded =
            (!options.rules.forgets_failures).then(|| Failures::record(project, options, jobs, &self.passed));
        Failures::unsaved(project, &recorded?.err()?)
    }
}
