//! Plumbing that knows nothing of tests.

pub mod blob;
pub mod digest;
pub mod elf;
pub mod files;
pub mod problem;
pub mod text;
pub mod threads;
