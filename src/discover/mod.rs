//! Finding a project's cases.

pub mod directives;
pub mod files;
pub mod test_file;
