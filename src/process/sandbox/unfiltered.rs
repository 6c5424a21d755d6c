//! Other processors name and lay out their system calls differently, so they get no filter and no supervisor.

pub mod filter {
    use std::io;

    use crate::model::Profile;
    use crate::process::notify::Listener;

    pub fn install(_: &Profile, _traces: bool) -> io::Result<Option<Listener>> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

pub mod supervisor {
    use std::io;
    use std::os::fd::OwnedFd;
    use std::rc::Rc;

    use crate::model::Profile;
    use crate::process::notify::{Call, Listener};
    use crate::process::sandbox::rules::Rules;
    use crate::process::sandbox::supervision::Supervision;
    use crate::process::scratch::Scratch;

    pub enum Supervisor {}

    impl Supervisor {
        pub fn new(_: Listener, _: &Profile, _: &Rules, _: &Scratch, _: Option<&OwnedFd>) -> io::Result<Self> {
            Err(io::ErrorKind::Unsupported.into())
        }

        pub fn listener(&self) -> &Rc<Listener> {
            match *self {}
        }

        pub fn attend(&self, _: Option<Call>) -> io::Result<()> {
            match *self {}
        }

        pub fn conclude(&self) -> io::Result<Supervision> {
            match *self {}
        }
    }
}
