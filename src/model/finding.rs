//! Running a step under valgrind, and what valgrind found.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Seconds, Word};
use crate::util::text::{count, visible};

/// How a step runs under valgrind.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Valgrind {
    /// The program's index in the step's command, after valgrind's options.
    pub program_at: usize,
    /// The step's limit, in place of the job's.
    pub timeout: Seconds,
    /// The executable under test. Its faults count even if it is installed in a system folder.
    pub tested: Option<Word>,
}

/// The programs that valgrind watched in one job, and what it found.
#[cfg_attr(feature = "python", pyo3::pyclass(frozen, get_all, module = "gantlet._core"))]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Memcheck {
    /// The names of the programs that valgrind watched to their end.
    pub programs: Vec<String>,
    /// Only the first few are kept. `count` and `leaked_bytes` cover them all.
    pub findings: Vec<Finding>,
    pub count: usize,
    pub leaked_bytes: u64,
}

/// One leak or invalid access. `function`, `file` and `line` give the innermost frame in the user's code.
#[cfg_attr(feature = "python", pyo3::pyclass(frozen, eq, module = "gantlet"))]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// Valgrind's own name for it, such as `InvalidWrite` or `Leak_DefinitelyLost`.
    pub kind: String,
    pub what: String,
    /// How many bytes were lost, or read or written.
    pub bytes: Option<u64>,
    pub step: String,
    pub program: String,
    pub stack: Vec<Frame>,
    /// More about it, such as where the block was freed.
    pub notes: Vec<Note>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub what: String,
    pub stack: Vec<Frame>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u64>,
    /// The program or library. Code that was compiled as the program ran has none.
    pub object: Option<String>,
}

pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether a program or a library came with the system.
pub fn is_system_file(path: &str) -> bool {
    let within = path.strip_prefix("/usr").unwrap_or(path);
    ["/bin/", "/sbin/", "/lib/", "/lib32/", "/lib64/", "/libexec/"].iter().any(|folder| within.starts_with(folder))
}

impl Frame {
    /// Whether it is neither the system's code nor valgrind's.
    pub fn is_user_code(&self) -> bool {
        !self
            .object
            .as_deref()
            .is_some_and(|object| is_system_file(object) || base_name(object).starts_with("vgpreload_"))
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let function = self.function.as_deref().unwrap_or("???");
        let text = match (&self.file, self.line, self.object.as_deref().map(base_name)) {
            (.., Some(object)) if object.starts_with("vgpreload_") => function.into(),
            (Some(file), Some(line), _) => format!("{function} ({file}:{line})"),
            (.., Some(object)) => format!("{function} (in {object})"),
            _ => format!("{function} (in no file: generated code, or a wild jump)"),
        };
        out.write_str(&visible(text.as_bytes()))
    }
}

impl Finding {
    /// The innermost frame that the user can do something about.
    pub fn place(&self) -> Option<&Frame> {
        self.stack.iter().find(|frame| frame.is_user_code()).or(self.stack.last())
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let notes = self.notes.iter().map(|note| ("\n  ", &note.what, &note.stack));
        for (start, what, stack) in [("", &self.what, &self.stack)].into_iter().chain(notes) {
            write!(out, "{start}{}", visible(what.as_bytes()))?;
            for (depth, frame) in stack.iter().enumerate() {
                write!(out, "\n    {} {frame}", if depth == 0 { "at" } else { "by" })?;
            }
        }
        Ok(())
    }
}

impl Memcheck {
    /// A one-line summary of the findings, if there are any.
    pub fn gist(&self) -> Option<String> {
        let first = self.findings.first()?;
        let place = first.place().filter(|frame| frame.function.is_some()).map(|frame| format!(", in {frame}"));
        let more = (self.count > 1).then(|| format!(", and {}", count(self.count as u64 - 1, "more finding")));
        Some(format!("{}{}{}", first.what, place.unwrap_or_default(), more.unwrap_or_default()))
    }
}
