//! Lets a step use Unix sockets, but only those of its own job.
//!
//! Docker does not let us borrow a step's socket. So we bind or connect a new one, which then replaces the step's.

use std::ffi::OsStr;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use libc::*;
use rustix::io::Errno;
use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType};

use super::Answer;
use super::paths::{Paths, absolute, path_of};
use crate::model::Layers;
use crate::process::seccomp::{Call, Listener, Rule, Test::*};
use crate::process::{checked, procfs};

/// Only streams are allowed, since a stream sends only to what it is connected to. The type is in the low four bits.
pub const RULES: [Rule; 4] = [
    (SYS_socket, &[], Some(IsNot(0, AF_UNIX as u32)), SECCOMP_RET_ERRNO | EACCES as u32),
    (SYS_socket, &[], Some(Masked(1, 0xf, SOCK_STREAM as u32)), SECCOMP_RET_ALLOW),
    (SYS_socket, &[], None, SECCOMP_RET_ERRNO | EACCES as u32),
    // Without namespaces, an earlier rule intercepts `bind`. With them, the job's files and abstract names are its own.
    (SYS_bind, &[], None, SECCOMP_RET_ALLOW),
];

enum Name {
    Path { typed: PathBuf, resolved: PathBuf },
    Abstract(SocketAddrUnix),
}

pub struct Sockets {
    /// Added to each abstract name if there is no network namespace, since the whole machine then shares those names.
    prefix: String,
    ruleset: Option<OwnedFd>,
}

impl Sockets {
    pub fn new(layers: Layers, ruleset: Option<&OwnedFd>) -> io::Result<Self> {
        let random = RandomState::new().hash_one(std::process::id());
        let prefix = if layers.namespaces { String::new() } else { format!("{random:016x}") };
        Ok(Self { prefix, ruleset: ruleset.map(OwnedFd::try_clone).transpose()? })
    }

    pub fn connect(&self, listener: &Listener, call: &Call, paths: &Paths) -> io::Result<Answer> {
        let flags = flags_of(call)?;
        // Connecting through this descriptor keeps the step from swapping in a link after the check.
        let file;
        let address = match self.name(listener, call)? {
            Name::Abstract(address) => address,
            Name::Path { resolved, .. } => {
                file = paths.own(&paths.redirect(&resolved).map_or(resolved, |(own, _)| own))?.pin()?;
                SocketAddrUnix::new(path_of(&file))?
            }
        };
        let socket = new_socket()?;
        match rustix::net::connect(&socket, &address) {
            Err(Errno::AGAIN) if flags & O_NONBLOCK == 0 => Ok(Answer::Later),
            Err(error) => Err(error.into()),
            Ok(()) => replace(listener, call, socket, flags),
        }
    }

    pub fn bind(&self, listener: &Listener, call: &Call, paths: &Paths) -> io::Result<Answer> {
        let (flags, socket) = (flags_of(call)?, new_socket()?);
        match self.name(listener, call)? {
            Name::Abstract(address) => rustix::net::bind(&socket, &address)?,
            Name::Path { typed, resolved } => match paths.redirect(&resolved) {
                Some((own, _)) => match SocketAddrUnix::new(&own) {
                    Ok(address) => self.bind_confined(&socket, Path::new("/"), &address)?,
                    Err(_) => {
                        let (folder, name) = own.parent().zip(own.file_name()).ok_or(Errno::INVAL)?;
                        self.bind_confined(&socket, folder, &SocketAddrUnix::new(name)?)?
                    }
                },
                // Programs read the name back, so it must be the one that they gave.
                None => {
                    self.bind_confined(&socket, &absolute(call, AT_FDCWD, ".".as_ref())?, &SocketAddrUnix::new(typed)?)?
                }
            },
        }
        replace(listener, call, socket, flags)
    }

    /// Binds under the steps' Landlock rules. A thread cannot drop those again, so this uses a new thread.
    fn bind_confined(&self, socket: &OwnedFd, from: &Path, address: &SocketAddrUnix) -> io::Result<()> {
        let confined = || {
            if let Some(ruleset) = &self.ruleset {
                // SAFETY: the call touches no memory.
                checked(unsafe { syscall(SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) })?;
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
                let typed = Path::new(OsStr::from_bytes(path.split(|byte| *byte == 0).next().unwrap_or(path)));
                Name::Path { resolved: absolute(call, AT_FDCWD, typed)?, typed: typed.into() }
            }
        };
        listener.check_waiting(call).map(|()| name)
    }
}

fn new_socket() -> io::Result<OwnedFd> {
    let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
    Ok(rustix::net::socket_with(AddressFamily::UNIX, SocketType::STREAM, flags, None)?)
}

/// The open(2) flags of the caller's socket.
fn flags_of(call: &Call) -> io::Result<i32> {
    procfs::descriptor_flags(call.pid, call.data.args[0] as i32).ok_or(Errno::BADF.into())
}

/// Puts `socket` in the place of the caller's.
fn replace(listener: &Listener, call: &Call, socket: OwnedFd, flags: i32) -> io::Result<Answer> {
    rustix::io::ioctl_fionbio(&socket, flags & O_NONBLOCK != 0)?;
    listener.add_descriptor(call, &socket, Some(call.data.args[0] as i32), flags).map(|_| Answer::Return(0))
}
