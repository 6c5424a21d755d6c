//! Starting, confining and ending processes.
//!
//! All of this runs in a worker process, except `fork`, `scratch` and `descendants::kill_session`.

#![allow(unsafe_code)]
// Other systems use only the portable parts.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

pub mod activity;
mod child;
pub mod clock;
pub mod descendants;
pub mod disk;
pub mod fork;
mod init;
pub mod interactor;
pub mod keeper;
pub mod lifeline;
pub mod procfs;
mod relay;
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
mod waiting;

/// The result of a libc call that returns -1 and sets `errno` when it fails.
fn checked<T: PartialEq + From<i8>>(result: T) -> std::io::Result<T> {
    if result == T::from(-1) { Err(std::io::Error::last_os_error()) } else { Ok(result) }
}
