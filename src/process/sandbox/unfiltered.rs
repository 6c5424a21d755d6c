//! Other processors name and lay out their system calls differently, so they get no filter and no supervisor.

pub mod filter {
    use std::io;

    use crate::model::Policy;
    use crate::process::notify::Listener;

    pub fn install(_: &Policy) -> io::Result<Option<Listener>> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

pub mod supervisor {
    use std::io;
    use std::os::fd::OwnedFd;

    use crate::model::Policy;
    use crate::process::notify::{Call, Listener};
    use crate::process::sandbox::rules::Rules;
    use crate::process::scratch::Scratch;

    pub enum Supervisor {}

    impl Supervisor {
        pub fn new(_: &Policy, _: &Rules, _: &Scratch, _: Option<&OwnedFd>) -> io::Result<Self> {
            Err(io::ErrorKind::Unsupported.into())
        }

        pub fn attend(&self, _: &Listener, _: Option<Call>) -> io::Result<bool> {
            match *self {}
        }

        pub fn conclude(&self, _: &Listener) -> io::Result<(bool, bool)> {
            match *self {}
        }
    }
}
