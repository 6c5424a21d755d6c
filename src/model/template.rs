//! Words of a command, with holes for what is known only later.

use std::path::Path;

use serde::{Deserialize, Serialize};

/// The variables that load a runtime.
pub const PRELOAD: &str = if cfg!(target_os = "macos") { "DYLD_INSERT_LIBRARIES" } else { "LD_PRELOAD" };
/// Every step's locale. Systems other than Linux may lack `C.UTF-8`.
pub const LANG: &str = if cfg!(target_os = "linux") { "C.UTF-8" } else { "en_US.UTF-8" };

/// Whether the variable would override `LANG`. Steps do not inherit these.
pub fn outranks_lang(variable: &str) -> bool {
    variable == "LANGUAGE" || variable.starts_with("LC_")
}

/// Whether the variable differs between terminals or steps, and so is no reason to run a job again.
pub fn is_of_the_terminal(variable: &str) -> bool {
    const NAMES: &str = "_ COLORTERM COLUMNS DISPLAY LANG LANGUAGE LINES OLDPWD PWD PYTEST_CURRENT_TEST SHLVL STY TERM TMPDIR TMUX WINDOWID";
    NAMES.split(' ').any(|name| name == variable)
        || ["LC_", "SSH_", "TERM_", "TMUX_", "XDG_SESSION_"].iter().any(|start| variable.starts_with(start))
}

pub const LIBRARY_PATH: &str = if cfg!(target_os = "macos") { "DYLD_LIBRARY_PATH" } else { "LD_LIBRARY_PATH" };

/// A word of a config's command. The environment's variables are already filled in, but for the job's folders.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Template(pub Vec<Piece>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Piece {
    Text(String),
    /// A file in the job's scratch folder.
    Scratch(String),
    Folder(Folder),
    /// `otherwise` stands where the job has no value for the variable.
    Variable {
        variable: Variable,
        otherwise: String,
    },
}

/// A folder that only the worker knows.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Folder {
    Temporary,
    Working,
    Home,
}

impl Folder {
    /// No argument can hold NUL, so these are free to stand for the folders in a word.
    fn mark(self) -> &'static str {
        match self {
            Self::Temporary => "\0",
            Self::Working => "\0\u{1}",
            Self::Home => "\0\u{2}",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Variable {
    Exe,
    Input,
    Output,
    RuntimeFolder,
    RuntimeName,
    Preload,
    LibraryPath,
    Name,
    Stdin,
    Expected,
    Feedback,
    Config,
    Results,
    Test,
    TestFolder,
    TestStem,
    /// This and the next stand alone, for any number of words.
    Arguments,
    Sources,
}

/// A command's words, with `list` in the place of the variable that stands for many.
pub fn fill_all<'a, 't>(
    words: impl IntoIterator<Item = &'t Template>,
    list: &[String],
    value_of: impl Fn(Variable) -> Option<&'a Word>,
) -> Vec<Word> {
    let fill = |word: &Template| match word.uses(Variable::Arguments) || word.uses(Variable::Sources) {
        true => list.iter().map(Word::new).collect(),
        false => vec![word.fill(&value_of)],
    };
    words.into_iter().flat_map(fill).collect()
}

impl Template {
    pub fn text(text: impl Into<String>) -> Self {
        Self(vec![Piece::Text(text.into())])
    }

    pub fn variable(variable: Variable) -> Self {
        Self(vec![Piece::Variable { variable, otherwise: String::new() }])
    }

    /// The whole word, if it has no holes.
    pub fn as_text(&self) -> Option<&str> {
        match self.0.as_slice() {
            [] => Some(""),
            [Piece::Text(text)] => Some(text),
            _ => None,
        }
    }

    pub fn has_variables(&self) -> bool {
        self.0.iter().any(|piece| matches!(piece, Piece::Variable { .. }))
    }

    pub fn uses(&self, wanted: Variable) -> bool {
        self.0.iter().any(|piece| matches!(piece, Piece::Variable { variable, .. } if *variable == wanted))
    }

    /// Fills every hole in one pass, so that a value is never read as a template.
    pub fn fill<'a>(&self, value_of: impl Fn(Variable) -> Option<&'a Word>) -> Word {
        let mut word = String::new();
        for piece in &self.0 {
            match piece {
                Piece::Text(text) => word.push_str(text),
                Piece::Scratch(name) => word.push_str(&Word::in_scratch(name).0),
                Piece::Folder(folder) => word.push_str(folder.mark()),
                Piece::Variable { variable, otherwise } => {
                    word.push_str(value_of(*variable).map_or(otherwise, |value| &value.0));
                }
            }
        }
        Word(word)
    }
}

/// A word of a job's command: complete but for the job's folders, which the worker chooses.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Word(String);

impl Word {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn path(path: &Path) -> Self {
        Self(path.to_string_lossy().into_owned())
    }

    pub fn scratch() -> Self {
        Self(Folder::Temporary.mark().into())
    }

    pub fn in_scratch(name: &str) -> Self {
        Self(format!("{}/{name}", Folder::Temporary.mark()))
    }

    /// A place in the job's copy of a submission.
    pub fn in_submission(place: &Path) -> Self {
        Self::in_scratch(Path::new(super::Submission::FOLDER).join(place).to_string_lossy().trim_end_matches('/'))
    }

    /// It stands for `$EXE` in a case that is found once, and then runs for each executable.
    pub fn executable() -> Self {
        Self("\0\u{3}".into())
    }

    pub fn names_executable(&self) -> bool {
        self.0.contains(&Self::executable().0)
    }

    pub fn with_executable(&self, executable: Option<&Self>) -> Self {
        Self(self.0.replace(&Self::executable().0, executable.map_or("$EXE", Self::text)))
    }

    /// With NUL in the place of the scratch folder.
    pub fn text(&self) -> &str {
        &self.0
    }

    /// The absolute path that it is, or that follows its `=` or `@`.
    pub fn as_path(&self) -> Option<&Path> {
        let text = if self.0.starts_with('/') { &self.0 } else { self.0.split_once(['=', '@'])?.1 };
        text.starts_with('/').then(|| Path::new(text))
    }

    pub fn resolve(&self, scratch: &Path) -> String {
        self.resolve_for(scratch, None, true)
    }

    /// Each folder is what its variable names in the environment of a step that runs in `cwd`.
    pub fn resolve_for(&self, scratch: &Path, cwd: Option<&Path>, is_sandboxed: bool) -> String {
        let home = if is_sandboxed { scratch.into() } else { std::env::var_os("HOME").unwrap_or("$HOME".into()) };
        (self.0.replace(Folder::Home.mark(), &home.to_string_lossy()))
            .replace(Folder::Working.mark(), &cwd.unwrap_or(scratch).to_string_lossy())
            .replace(Folder::Temporary.mark(), &scratch.to_string_lossy())
    }
}
