//! The plain data that the stages of a run hand to one another.

mod case;
mod event;
mod job;
mod outcome;
mod output;
mod project;
mod reason;
mod template;

pub use case::*;
pub use event::*;
pub use job::*;
pub use outcome::*;
pub use output::*;
pub use project::*;
pub use reason::*;
pub use template::*;
