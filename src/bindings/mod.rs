//! The classes and functions that Python sees. They convert values and release the interpreter; they decide nothing.

pub mod authoring;
pub mod findings;
pub mod grade;
pub mod macros;
pub mod options;
pub mod plan;
pub mod problems;
pub mod project;
pub mod record;
pub mod remote;
pub mod results;
pub mod run;
pub mod util;
pub mod values;
pub mod vectors;
