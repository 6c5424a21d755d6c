//! Unix sockets that reach only the job's own.
//!
//! Docker does not let us borrow a step's socket. So we bind or connect a new one, which then takes its place.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use libc::*;
use rustix::io::Errno;
use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType};

use super::Answer;
use super::places::{Places, absolute, path_of};
use crate::model::Layers;
use crate::process::notify::{Call, Listener};
use crate::process::seccomp::{Rule, Test::*};

/// A stream sends only to what it is connected to. The low four bits of the second argument are the type.
pub const RULES: [Rule; 4] = [
    (SYS_socket, &[], Some(IsNot(0, AF_UNIX as u32)), SECCOMP_RET_ERRNO | EACCES as u32),
    (SYS_socket, &[], Some(Masked(1, 0xf, SOCK_STREAM as u32)), SECCOMP_RET_ALLOW),
    (SYS_socket, &[], None, SECCOMP_RET_ERRNO | EACCES as u32),
    // If we are not to hear of it, the job has its own files and its own abstract names.
    (SYS_bind, &[], None, SECCOMP_RET_ALLOW),
];

enum Name {
    Path { typed: Vec<u8>, meant: PathBuf },
    Abstract(SocketAddrUnix),
}

pub struct Sockets {
    /// Starts each abstract name, where the whole machine shares them.
    prefix: String,
    ruleset: Option<OwnedFd>,
}

impl Sockets {
    pub fn new(layers: Layers, ruleset: Option<&OwnedFd>) -> io::Result<Self> {
        let random = RandomState::new().hash_one(std::process::id());
        let prefix = if layers.namespaces { String::new() } else { format!("{random:016x}") };
        Ok(Self { prefix, ruleset: ruleset.map(OwnedFd::try_clone).transpose()? })
    }

    pub fn connect(&self, listener: &Listener, call: &Call, places: &Places) -> io::Result<Answer> {
        let (flags, pinned) = (flags_of(call)?, std::cell::OnceCell::new());
        let address = match self.name(listener, call)? {
            Name::Abstract(address) => address,
            Name::Path { meant, .. } => {
                let file = places.own(&places.stand_in(&meant).map_or(meant, |(own, _)| own))?.pin()?;
                SocketAddrUnix::new(path_of(pinned.get_or_init(|| file)))?
            }
        };
        let socket = new_socket()?;
        match rustix::net::connect(&socket, &address) {
            Err(Errno::AGAIN) if flags & O_NONBLOCK == 0 => Ok(Answer::Later),
            Err(error) => Err(error.into()),
            Ok(()) => replace(call, socket, flags),
        }
    }

    pub fn bind(&self, listener: &Listener, call: &Call, places: &Places) -> io::Result<Answer> {
        let (flags, socket) = (flags_of(call)?, new_socket()?);
        match self.name(listener, call)? {
            Name::Abstract(address) => rustix::net::bind(&socket, &address)?,
            Name::Path { typed, meant } => match places.stand_in(&meant) {
                Some((own, _)) => match SocketAddrUnix::new(&own) {
                    Ok(address) => self.bind_as_a_step(&socket, Path::new("/"), &address)?,
                    Err(_) => {
                        let (folder, name) = own.parent().zip(own.file_name()).ok_or(Errno::INVAL)?;
                        self.bind_as_a_step(&socket, folder, &SocketAddrUnix::new(name)?)?
                    }
                },
                // Programs read the name back, so it must be the one that they gave.
                None => self.bind_as_a_step(&socket, &absolute(call, AT_FDCWD, b".")?, &SocketAddrUnix::new(typed)?)?,
            },
        }
        replace(call, socket, flags)
    }

    /// Landlock binds one thread, and for good.
    fn bind_as_a_step(&self, socket: &OwnedFd, from: &Path, address: &SocketAddrUnix) -> io::Result<()> {
        let confined = || {
            // SAFETY: the call touches no memory.
            let restrict = |ruleset: &OwnedFd| unsafe { syscall(SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) };
            if self.ruleset.as_ref().is_some_and(|ruleset| restrict(ruleset) != 0) {
                return Err(io::Error::last_os_error());
            }
            Ok(rustix::net::bind(socket, address)?)
        };
        std::env::set_current_dir(from)?;
        let bound = std::thread::scope(|scope| {
            std::thread::Builder::new().spawn_scoped(scope, confined)?.join().unwrap_or(Err(Errno::ACCESS.into()))
        });
        std::env::set_current_dir("/").and(bound)
    }

    fn name(&self, listener: &Listener, call: &Call) -> io::Result<Name> {
        let [_, address, length, ..] = call.data.args;
        let mut buffer = [0; size_of::<sockaddr_un>()];
        let address = call.read(address, buffer.get_mut(..length as u32 as usize).ok_or(Errno::INVAL)?)?;
        let name = match address.strip_prefix(&(AF_UNIX as sa_family_t).to_ne_bytes()).ok_or(Errno::INVAL)? {
            [] => return Err(Errno::INVAL.into()),
            [0, name @ ..] => {
                // A name that was read back has the prefix already, and one may be padded with zeroes.
                let mut whole =
                    [self.prefix.as_bytes(), name.strip_prefix(self.prefix.as_bytes()).unwrap_or(name)].concat();
                while whole.len() > size_of::<sockaddr_un>() - 3 && whole.pop_if(|last| *last == 0).is_some() {}
                Name::Abstract(SocketAddrUnix::new_abstract_name(&whole)?)
            }
            path => {
                let typed = path.split(|byte| *byte == 0).next().unwrap_or(path);
                Name::Path { meant: absolute(call, AT_FDCWD, typed)?, typed: typed.into() }
            }
        };
        listener.check_waiting(call).map(|()| name)
    }
}

fn new_socket() -> io::Result<OwnedFd> {
    let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
    Ok(rustix::net::socket_with(AddressFamily::UNIX, SocketType::STREAM, flags, None)?)
}

/// Those of the caller's socket, as open(2) spells them.
fn flags_of(call: &Call) -> io::Result<i32> {
    let facts = std::fs::read_to_string(format!("/proc/{}/fdinfo/{}", call.pid, call.data.args[0] as i32));
    let flags =
        |facts: String| i32::from_str_radix(facts.lines().find_map(|line| line.strip_prefix("flags:"))?.trim(), 8).ok();
    facts.ok().and_then(flags).ok_or(Errno::BADF.into())
}

fn replace(call: &Call, socket: OwnedFd, flags: i32) -> io::Result<Answer> {
    rustix::io::ioctl_fionbio(&socket, flags & O_NONBLOCK != 0)?;
    Ok(Answer::Replace(call.data.args[0] as i32, socket, flags & O_CLOEXEC != 0))
}
