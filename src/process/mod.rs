//! Starting, watching and ending processes. All but `descendants::kill_session` and `scratch` runs in a worker only.

#![allow(unsafe_code)]

mod child;
pub mod clock;
pub mod descendants;
pub mod disk;
pub mod keeper;
pub mod lifeline;
pub mod memory;
#[cfg(target_os = "linux")]
mod notify;
mod procfs;
pub mod sandbox;
pub mod scratch;
#[cfg(target_os = "linux")]
mod seccomp;
#[cfg(target_os = "linux")]
mod spawn;
pub mod step;
mod streams;
#[cfg(target_os = "linux")]
mod tracer;
pub mod trail;
mod warden;
