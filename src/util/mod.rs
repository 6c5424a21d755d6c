//! Plumbing that knows nothing of tests.

pub mod blob;
pub mod digest;
pub mod elf;
pub mod files;
mod opposites;
pub mod problem;
pub mod shebang;
pub mod store;
#[cfg(test)]
pub mod testing;
pub mod text;
pub mod threads;
pub mod tokens;
