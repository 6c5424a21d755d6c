//! Keeping a submitted test to its own package, so that it cannot name another's answers or the marker's files.

use std::path::{Path, PathBuf};

use super::directives::{Directive, Kind};
use super::flaw::Flaw;
use super::stated;
use super::test_file::payload_name;
use crate::model::{Convention, Files};
use crate::util::files::{folded, real_path};

/// Where a package really is. Its folder may itself be a link, which only the marker can have put there.
pub struct Fence(Option<PathBuf>);

impl Fence {
    pub const NONE: Self = Self(None);

    pub fn around(test: &Path, suite: &str, files: &Files) -> Self {
        let package = match test.parent().map(|folder| folder.strip_prefix(&files.folder)) {
            Some(Ok(under)) => files.folder.components().chain(under.components().take(1)).collect(),
            // A debug package from elsewhere.
            _ => test.ancestors().nth(suite.split('/').count()).unwrap_or(test).to_path_buf(),
        };
        Self::at(&package)
    }

    pub fn at(package: &Path) -> Self {
        Self(Some(real_path(package)))
    }

    pub fn check_payloads(&self, test: &Path, directives: &[Directive], convention: &Convention) -> Result<(), Flaw> {
        // A test that gives either twice is invalid, and opens neither file.
        let first = |kind| directives.iter().find(|found| found.kind == kind && kind.is_heeded(convention));
        for found in [Kind::CheckFile, Kind::InputFile].into_iter().filter_map(first) {
            let name = payload_name(found);
            self.check(&test.with_file_name(&name), found.line, || {
                format!("`{name}`, which `{}` names,", found.kind.spelling())
            })?;
        }
        // Where the config's own pattern leads out of the package, the files there are the marker's.
        let is_near = |path: &PathBuf| {
            path.parent().is_some_and(|folder| folded(folder).starts_with(folded(test.parent().unwrap_or(test))))
        };
        stated::siblings(test, convention, false).into_iter().filter(is_near).try_for_each(|path| {
            self.check(&path, 1, || {
                format!("`{}` is a link, and what it leads to", path.file_name().unwrap_or_default().display())
            })
        })
    }

    /// `what` is how a message calls the file. Whether it exists makes no difference, so a test cannot find that out.
    pub fn check(&self, path: &Path, line: usize, what: impl FnOnce() -> String) -> Result<(), Flaw> {
        match &self.0 {
            Some(package) if !real_path(path).starts_with(package) => {
                let help = "when grading or in the sandbox, a test may use only its own package; copy the file into it";
                Err(Flaw::new(line, format!("{} lies outside the test's package", what()), help))
            }
            _ => Ok(()),
        }
    }
}
