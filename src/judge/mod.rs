//! Whether an output is the expected one, and how it differs. Bytes decide; the rest only explains.

mod course;
mod decimal;
pub mod diff;
pub mod errors;
pub mod exact;
pub mod explain;
mod layout;
pub mod mention;
pub mod redact;
pub mod tokens;
pub mod valgrind;
mod words;
