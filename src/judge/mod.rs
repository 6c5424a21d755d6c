//! From what a step did to a verdict. Nothing here starts a process or writes a file.
//!
//! Bytes decide whether an output is the expected one. The diffs and the words only explain.

mod course;
mod decimal;
mod diagnostics;
pub mod diff;
pub mod errors;
pub mod events;
pub mod exact;
pub mod explain;
mod known;
mod layout;
pub mod leaks;
mod mention;
mod output;
pub mod patterns;
pub mod reports;
pub mod status;
#[cfg(test)]
mod tests;
mod tokens;
pub mod transcript;
pub mod valgrind_xml;
mod words;

pub use known::as_known_failure;
pub use output::Judge;

use crate::model::{Command, Ending, Reason};
use crate::util::blob::Blob;

/// The last step that ran, which is the one that is judged.
pub struct LastStep<'a> {
    pub command: &'a Command,
    /// An error if it did not end by itself, or ended with 0 but without its product.
    pub ending: Result<Ending, Reason>,
    pub product: Blob,
    pub stderr: Blob,
    /// No step comes after it.
    pub is_final: bool,
}
