//! Confining a warden, and with it every step that it starts.
//!
//! Namespaces give the steps a file system, processes and a network of their own. Landlock guards the same files again,
//! and alone where there are no namespaces. A seccomp filter refuses what neither of them covers,
//! and a supervisor answers the calls that a filter cannot judge.

pub mod gauge;
mod instance;
pub mod rules;
pub mod supervision;

#[cfg(all(target_os = "linux", target_pointer_width = "64", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod filter;
#[cfg(target_os = "linux")]
mod lock;
#[cfg(target_os = "linux")]
mod probe;
#[cfg(target_os = "linux")]
mod room;
#[cfg(target_os = "linux")]
mod ruleset;
#[cfg(all(target_os = "linux", target_pointer_width = "64", any(target_arch = "x86_64", target_arch = "aarch64")))]
pub mod supervisor;
#[cfg(all(
    target_os = "linux",
    not(all(target_pointer_width = "64", any(target_arch = "x86_64", target_arch = "aarch64")))
))]
mod unfiltered;
#[cfg(target_os = "linux")]
mod view;

#[cfg(all(
    target_os = "linux",
    not(all(target_pointer_width = "64", any(target_arch = "x86_64", target_arch = "aarch64")))
))]
pub use unfiltered::{filter, supervisor};

pub use instance::Sandbox;

#[cfg(not(target_os = "linux"))]
pub use elsewhere::{Room, probe};
#[cfg(target_os = "linux")]
pub use {lock::start_warden, probe::probe, room::Room};

/// Other systems have none of these means.
#[cfg(not(target_os = "linux"))]
mod elsewhere {
    use std::io;
    use std::path::Path;

    use crate::model::Layers;
    use crate::process::scratch::Scratch;

    pub fn probe(_: &Scratch) -> (Layers, Option<String>) {
        (Layers::default(), Some("they need Linux".into()))
    }

    pub enum Room {}

    impl Room {
        pub fn path(&self) -> &Path {
            match *self {}
        }

        pub fn cap(&self, _: Option<(u64, u64)>) -> io::Result<()> {
            match *self {}
        }

        pub fn clear(&self) -> io::Result<bool> {
            match *self {}
        }
    }
}
