//! A step's three streams, as a shell gives them to `prog < input > output`. Nothing here blocks.
//!
//! Stdin and stdout are files, which can be sought in and never make a program wait. Stderr is a pipe, which is nearer
//! to a terminal: `echo > /dev/stderr` would empty a file.

use std::fs::File;
use std::io::{self, PipeReader, Seek};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;

use rustix::event::{PollFd, PollFlags};
use rustix::io::{Errno, ioctl_fionbio};

use crate::model::Size;
use crate::util::blob::{Blob, CHUNK};

/// A stream that may be longer is not kept in memory.
const MOST_IN_MEMORY: u64 = 256 << 20;

/// A memfd, on Linux. It is in no folder, so a sandboxed step can open it again as `/dev/stdin` or `/dev/stdout`, and
/// learns no path from it.
#[cfg(target_os = "linux")]
fn in_memory(is_input: bool) -> Option<File> {
    use rustix::fs::{MemfdFlags, memfd_create};
    let (name, flags) = if is_input { ("stdin", MemfdFlags::ALLOW_SEALING) } else { ("stdout", MemfdFlags::empty()) };
    memfd_create(name, flags | MemfdFlags::CLOEXEC).ok().map(File::from)
}

#[cfg(not(target_os = "linux"))]
fn in_memory(_: bool) -> Option<File> {
    None
}

/// A confined step gets a copy, since whoever holds a file can find its path and change its mode.
pub fn input(content: &Blob, is_confined: bool) -> io::Result<OwnedFd> {
    let mut file = match content {
        Blob::Stored { file, size } if *size > MOST_IN_MEMORY && !is_confined => file.try_clone()?,
        _ => {
            let file = (content.size() <= MOST_IN_MEMORY).then(|| in_memory(true)).flatten();
            let mut file = file.map_or_else(tempfile::tempfile, Ok)?;
            content.copy_to(&mut file)?;
            #[cfg(target_os = "linux")]
            let _ = rustix::fs::fcntl_add_seals(&file, {
                use rustix::fs::SealFlags;
                SealFlags::GROW | SealFlags::SHRINK | SealFlags::WRITE
            });
            file
        }
    };
    if content.size() > 0 {
        file.rewind()?;
    }
    Ok(file.into())
}

/// Stdout. Nothing limits its size, so the worker must keep checking it.
pub struct Output(File);

impl Output {
    pub fn new(limit: Size, is_confined: bool) -> io::Result<(Self, OwnedFd)> {
        let file = (is_confined || limit.0 <= MOST_IN_MEMORY).then(|| in_memory(false)).flatten();
        let file = file.map_or_else(tempfile::tempfile, Ok)?;
        let theirs = file.try_clone()?.into();
        Ok((Self(file), theirs))
    }

    pub fn size(&self) -> io::Result<u64> {
        Ok(rustix::fs::fstat(&self.0)?.st_size as u64)
    }

    /// At most one byte more than `limit`. Call it once the step has ended.
    pub fn content(&self, limit: Size) -> io::Result<Blob> {
        Blob::written(&self.0, self.size()?.min(limit.0.saturating_add(1)))
    }
}

/// Collects what comes through a pipe.
pub struct Capture {
    pipe: Option<PipeReader>,
    /// Without it, the pipe's end would wake the worker just before the step's exit does.
    _writer: Option<OwnedFd>,
    pub bytes: Blob,
}

impl Capture {
    pub fn new() -> io::Result<(Self, OwnedFd)> {
        let (ours, theirs) = Self::small()?;
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&theirs, *PIPE_SIZE);
        let _writer = super::lifeline::HAS_PIDFDS.then(|| theirs.try_clone()).transpose()?;
        Ok((Self { _writer, ..ours }, theirs))
    }

    /// With a pipe of the usual size.
    pub fn small() -> io::Result<(Self, OwnedFd)> {
        let (ours, theirs) = io::pipe()?;
        ioctl_fionbio(&ours, true)?;
        Ok((Self { pipe: Some(ours), _writer: None, bytes: Blob::default() }, theirs.into()))
    }

    pub fn close(&mut self) {
        self.pipe = None;
    }

    pub fn watched(&self) -> Option<PollFd<'_>> {
        self.pipe.as_ref().map(|pipe| PollFd::new(pipe, PollFlags::IN))
    }

    /// Reads once, and says whether there may be more to read now.
    pub fn read_some(&mut self) -> io::Result<bool> {
        let Some(pipe) = &self.pipe else { return Ok(false) };
        match rustix::io::read(pipe, &mut [MaybeUninit::uninit(); CHUNK]) {
            Ok(([], _)) => self.pipe = None,
            Ok((bytes, _)) => self.bytes.append(bytes)?,
            Err(Errno::AGAIN) => return Ok(false),
            Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        Ok(self.pipe.is_some())
    }
}

/// The pipe is large because some runtimes, when they exit, drop the output that does not fit in it. All of a user's
/// pipes share 64 MiB (pipe(7)), and one job for each CPU takes at most half of that.
#[cfg(target_os = "linux")]
static PIPE_SIZE: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| {
    let cpus = std::thread::available_parallelism().map_or(1, |cpus| cpus.get().next_power_of_two());
    ((32 << 20) / cpus).clamp(CHUNK, 1 << 20)
});
