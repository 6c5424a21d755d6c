//! Which jobs a run holds, and in what order.

mod bundles;
mod jobs;
mod options;
mod select;

use std::sync::Arc;

pub use options::Options;

use crate::diagnostic::{Diagnostic, Refusal};
use crate::discover::files;
use crate::model::{Case, FORMAT, Header, Project, Settings};
use bundles::Setup;
use select::Selection;

pub struct Plan {
    pub project: Arc<Project>,
    pub options: Options,
    settings: Settings,
    pub jobs: Vec<Planned>,
    pub warnings: Vec<Diagnostic>,
}

/// A case in a bundle.
#[derive(Clone)]
pub struct Planned {
    pub setup: Arc<Setup>,
    pub case: Arc<Case>,
}

/// The selected cases, in plan order.
pub fn cases(project: &Project, options: &Options, warnings: &mut Vec<Diagnostic>) -> Result<Vec<Arc<Case>>, Refusal> {
    let selection = Selection::new(options)?;
    let mut found = Vec::new();
    for target in &project.targets {
        found.push((target, files::find(target, options.debug_package.as_deref(), warnings)?));
    }
    selection.check(found.iter().flat_map(|(_, files)| files).map(|file| &file.identity), project, warnings)?;
    let mut cases = Vec::new();
    for (target, mut files) in found {
        files.retain(|file| selection.admits(&file.identity));
        cases.extend(files::read(files, target));
    }
    Ok(cases)
}

impl Plan {
    pub fn new(project: Arc<Project>, options: Options) -> Result<Self, Refusal> {
        let setups = bundles::setups(&project, &options)?;
        let mut warnings = Vec::new();
        let cases = cases(&project, &options, &mut warnings)?;
        let jobs = (setups.iter())
            .flat_map(|setup| cases.iter().map(|case| Planned { setup: setup.clone(), case: case.clone() }))
            .collect();
        let settings = options.settings.or(project.settings);
        Ok(Self { project, options, settings, jobs, warnings })
    }

    pub fn header(&self, planned: usize) -> Header {
        Header {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            config: self.project.file.as_ref().map(|file| file.to_string_lossy().into_owned()),
            planned,
            seed: None,
            options: self.options.for_rerun(),
        }
    }
}
