//! Keeping a submitted test to its own package, so that it cannot name another's answers or the marker's files.

use std::path::{Path, PathBuf};

use super::LineProblem;
use super::directives::{Directive, Kind};
use super::stated;
use crate::model::{Convention, Files};
use crate::util::files::{folded, real_path};

/// The real path of a package. The package's folder may itself be a link, because only the marker can have made that.
pub struct Boundary(Option<PathBuf>);

impl Boundary {
    pub const NONE: Self = Self(None);

    pub fn around(test: &Path, suite: &str, files: &Files) -> Self {
        let package = match test.parent().map(|folder| folder.strip_prefix(&files.folder)) {
            Some(Ok(under)) => files.folder.components().chain(under.components().take(1)).collect(),
            // The test lies outside the target's folder, as one from `--debug-package` may.
            _ => test.ancestors().nth(suite.split('/').count()).unwrap_or(test).to_path_buf(),
        };
        Self::at(&package)
    }

    pub fn at(package: &Path) -> Self {
        Self(Some(real_path(package)))
    }

    pub fn check_payloads(
        &self,
        test: &Path,
        directives: &[Directive],
        convention: &Convention,
    ) -> Result<(), LineProblem> {
        // Only the first of each kind matters: a test with two is invalid, and neither file is opened.
        let first = |kind| directives.iter().find(|found| found.kind == kind && kind.has_effect(convention));
        for found in [Kind::CheckFile, Kind::InputFile].into_iter().filter_map(first) {
            let name = found.file_name();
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

    /// `what` names the file in the message. The answer does not depend on whether the file exists, so that a test
    /// cannot probe for files.
    pub fn check(&self, path: &Path, line: usize, what: impl FnOnce() -> String) -> Result<(), LineProblem> {
        match &self.0 {
            Some(package) if !real_path(path).starts_with(package) => {
                let help = "when grading or in the sandbox, a test may use only its own package; copy the file into it";
                Err(LineProblem::new(line, format!("{} lies outside the test's package", what()), help))
            }
            _ => Ok(()),
        }
    }
}
