//! The plain data that the stages of a run hand to one another.

mod case;
mod class;
mod event;
mod expectation;
mod finding;
mod job;
mod outcome;
mod output;
mod pattern;
mod project;
mod provenance;
mod reason;
mod requirements;
mod sandbox;
mod target;
mod template;
mod timing;
mod vector;

pub use case::*;
pub use class::*;
pub use event::*;
pub use expectation::*;
pub use finding::*;
pub use job::*;
pub use outcome::*;
pub use output::*;
pub use pattern::*;
pub use project::*;
pub use provenance::*;
pub use reason::*;
pub use requirements::*;
pub use sandbox::*;
pub use target::*;
pub use template::*;
pub use timing::*;
pub use vector::*;
