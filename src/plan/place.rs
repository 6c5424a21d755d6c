//! Where a test file's steps run, and what they call the test.

use std::path::{Path, PathBuf};

use super::Plan;
use crate::model::{FileTest, Payload, Planned, TestCopy, Variable, Word};
use crate::util::files::relative;

pub struct Place {
    /// What the steps get in the place of the test's own file.
    pub copy: Option<TestCopy>,
    /// None for the scratch folder, and for a folder beside the copy.
    pub cwd: Option<PathBuf>,
    /// The absolute path of the test or of its copy, and of the folder that holds that.
    pub file: Word,
    pub folder: Word,
    path: PathBuf,
    /// `$TEST`, `$TEST_DIR` and `$TEST_STEM`.
    names: [Word; 3],
}

impl Plan {
    pub(super) fn place(&self, planned @ Planned { case, .. }: &Planned, test: &FileTest) -> Result<Place, String> {
        let (path, target) = (Path::new(&case.identity.path), &self.project.targets[case.target]);
        if test.script.is_none() && planned.setup.toolchain.steps.is_empty() {
            return Err("it has no `CMD:` line, and the config has no toolchain".into());
        }
        let is_beside = target.files().is_some_and(|files| files.runs_beside_test);
        let cwd = if is_beside { path.parent() } else { target.shared.cwd.as_deref() };
        let copy = match &self.confinement {
            Some(confinement) => Some(confinement.copy_of(planned, &test.neighbours, cwd)?),
            None => test.posted.clone().map(|content| TestCopy::new(path, content, test.neighbours.clone(), cwd)),
        };
        let folder_of = |path: &Path| path.parent().unwrap_or(path).to_owned();
        let [file, folder] = match &copy {
            Some(copy) => {
                [copy.place.clone(), folder_of(&copy.place)].map(|it| Word::in_scratch(&it.to_string_lossy()))
            }
            None => [Word::path(path), Word::path(&folder_of(path))],
        };
        let stem = Word::path(path.file_stem().unwrap_or_default().as_ref());
        let names = match cwd {
            Some(cwd) => [from(cwd, path), from(cwd, &folder_of(path)), stem],
            None => [file.clone(), folder.clone(), stem],
        };
        let cwd = cwd.filter(|_| copy.is_none()).map(PathBuf::from);
        Ok(Place { copy, cwd, file, folder, path: path.into(), names })
    }
}

impl Place {
    pub fn value_of(&self, variable: Variable) -> Option<&Word> {
        let at = [Variable::Test, Variable::TestFolder, Variable::TestStem].iter().position(|it| *it == variable)?;
        Some(&self.names[at])
    }

    pub fn has_cwd(&self) -> bool {
        self.cwd.is_some() || self.copy.as_ref().is_some_and(|copy| copy.cwd.is_some())
    }

    /// The test's text, as its steps may see it.
    pub fn text(&self) -> Payload {
        self.copy.as_ref().map_or_else(|| Payload::File(self.path.clone()), |it| Payload::Inline(it.content.clone()))
    }
}

/// The path as a word of a command that runs in `cwd`.
fn from(cwd: &Path, path: &Path) -> Word {
    match relative(path, cwd).to_string_lossy() {
        text if text.is_empty() => Word::new("."),
        // It would be taken for an option.
        text if text.starts_with('-') => Word::new(format!("./{text}")),
        text => Word::new(text),
    }
}
