//! Turns the outputs that a test gave into edits of its files, and writes them so that they can be undone.

mod change;
mod draft;
mod forms;
pub mod history;
mod lines;
mod preview;
#[cfg(test)]
mod tests;
mod undo;

pub use change::{Change, Edit, Objection, Seen};
pub use draft::expecting;
pub use forms::{pattern_lines, unfit};
pub use preview::{Preview, whole_diff};
pub use undo::{Undone, undo};
